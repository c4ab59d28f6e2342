/* The loops of a marking worker: scanning objects, roots and grey cards. */
#include "marker_private.h"

static constexpr size_t GREY_CARD_GROUPS_PER_CLAIM = TRI_BATCH(8, 1);

/* The offset from an object's header that is prefetched, in case the object spans two cache lines. */
static constexpr size_t PREFETCHED_WORDS = 3;

/* The state that the slot visitors need, copied to a local so that the compiler can keep it in registers. */
struct scan {
    struct tri_mark_worker *worker;
    struct tri_objects objects;
    struct tri_bitmap marks;
    const size_t *mark_limits;
    unsigned region_shift;
    bool has_shared_marks;
    bool has_encoded_slots;
    /* The marking has no regions, handles, colours or compactor. Where this is a compile-time constant, the
     * tests for those features are compiled away. */
    bool is_plain;
    size_t end_word;
    struct tri_bitmap live_words;
    struct tri_range live_words_range;
    bool is_parallel;
};

TRI_INLINE struct scan begin_scan(struct tri_mark_worker *worker) {
    const struct tri_marker *const marker = worker->marker;
    return (struct scan){.worker = worker,
                         .objects = marker->objects,
                         .marks = marker->marks,
                         .mark_limits = marker->mark_limits,
                         .region_shift = marker->region_shift,
                         .has_shared_marks = marker->pass.has_shared_marks,
                         .has_encoded_slots = marker->handles || marker->colour_mask,
                         .end_word = marker->end_word,
                         .live_words = marker->live_words,
                         .live_words_range = marker->live_words_range,
                         .is_parallel = marker->pass.is_parallel};
}

TRI_INLINE bool is_markable(const struct scan *scan, tri_ref object) {
    return scan->is_plain ? (size_t)object.bits - 1 < scan->end_word - 1
                          : tri_is_below_mark_limit(scan->mark_limits, scan->region_shift, object);
}

TRI_INLINE const struct tri_compactor *get_compactor(const struct scan *scan) {
    return scan->is_plain ? nullptr : scan->worker->marker->options.compactor;
}

TRI_INLINE tri_ref load_target(const struct scan *scan, tri_slot *slot) {
    const tri_ref value = tri_slot_read(slot);
    if (scan->is_plain || TRI_LIKELY(!scan->has_encoded_slots))
        return value;
    const struct tri_marker *const marker = scan->worker->marker;
    if (marker->handles)
        return tri_ref_at(marker->handles[value.bits].bits);
    return value.bits & marker->options.stale_colour ? tri_heap_heal_slot(marker->heap, slot, value)
                                                     : tri_ref_at(value.bits & ~marker->colour_mask);
}

/* ---- Scanning ---- */

/* Pushes the target without testing its mark. The test occurs when the task is popped (edge-order marking;
 * Garner, Blackburn and Frampton 2007). */
TRI_INLINE void push_target(void *context, tri_slot *slot) {
    const struct scan *const scan = context;
    const tri_ref target = load_target(scan, slot);
    if (!is_markable(scan, target))
        return;
    __builtin_prefetch(&scan->marks.words[target.bits / TRI_BITS_PER_BITMAP_WORD]);
    tri_work_push(&scan->worker->list, tri_make_object_task(target));
}

/* The visitor for slots that are rescanned, most of whose targets are already marked. */
TRI_INLINE void push_target_if_white(void *context, tri_slot *slot) {
    const struct scan *const scan = context;
    const tri_ref target = load_target(scan, slot);
    if (is_markable(scan, target) && !tri_bitmap_test(scan->marks, target.bits))
        tri_work_push(&scan->worker->list, tri_make_object_task(target));
}

/* Scans the slots with indexes from `first_slot` up to `end_slot`. A reference object whose referent is not
 * white is scanned as a strong one, which leaves less work for the final pause. */
TRI_INLINE void scan_slots(struct scan *scan, tri_ref object, tri_header header, size_t first_slot,
                           size_t end_slot, tri_visit_fn *visit) {
    const struct tri_type_info *const type = tri_get_type_info(scan->objects, header);
    tri_slot *const slots = tri_get_first_slot(scan->objects, object);
    if (TRI_UNLIKELY(type->needs_slow_scan) && !type->is_loaded &&
        !tri_is_white(scan->worker->marker, load_target(scan, slots)))
        tri_scan_slots(slots, first_slot, tri_min(end_slot, type->run.count), visit, scan);
    else
        tri_trace_part(&scan->worker->discovery, scan->objects, object, header, first_slot, end_slot, visit,
                       scan);
}

static TRI_NOINLINE void scan_array_slice(struct tri_mark_worker *worker, tri_task slice) {
    struct scan scan = begin_scan(worker);
    const tri_ref array = tri_get_slice_array(slice);
    const struct tri_range slots =
        tri_work_split_slice(&worker->list, slice, tri_get_header_length(tri_header_at(scan.objects, array)));
    tri_scan_slots(tri_get_first_slot(scan.objects, array), slots.start, slots.end, push_target, &scan);
}

static TRI_NOINLINE void scan_long_array(struct tri_mark_worker *worker, tri_ref array, tri_header header) {
    struct scan scan = begin_scan(worker);
    if (tri_get_type_info(scan.objects, header)->is_loaded)
        push_target(&scan, tri_get_class_root(worker->marker->heap, header));
    scan_array_slice(worker, tri_make_array_task(array, tri_get_header_length(header)));
}

TRI_INLINE void scan_object(struct scan *scan, tri_ref object, tri_header header, tri_visit_fn *visit) {
    const size_t size_words = tri_size_words(scan->objects, header);
    if (get_compactor(scan))
        tri_compactor_record_object(get_compactor(scan), object, size_words, scan->has_shared_marks);
    else if (tri_range_contains(scan->live_words_range, object.bits))
        tri_bitmap_set_range(scan->live_words, tri_range(object.bits, object.bits + size_words),
                             scan->is_parallel);
    tri_notify_reached(&scan->worker->discovery, object);
    if (TRI_UNLIKELY(tri_is_long_array(tri_get_type_info(scan->objects, header), header)))
        scan_long_array(scan->worker, object, header);
    else
        scan_slots(scan, object, header, 0, SIZE_MAX, visit);
}

TRI_INLINE void mark_and_scan(struct scan *scan, tri_ref object, tri_header header) {
    if (!tri_bitmap_claim(scan->marks, object.bits, scan->has_shared_marks))
        return;
    if (!scan->is_plain && scan->worker->liveness) {
        struct tri_liveness *const liveness =
            &scan->worker->liveness[(size_t)object.bits >> scan->region_shift];
        liveness->words += tri_size_words(scan->objects, header);
        liveness->object_count++;
    }
    scan_object(scan, object, header, push_target);
}

/* Pops up to TRI_TASKS_PER_CHECK objects into `batch`, stopping at an array slice. Returns their count. */
TRI_INLINE size_t pop_batch(struct tri_worklist *list, tri_slot batch[TRI_TASKS_PER_CHECK]) {
    const uint64_t *const top = list->stack.items + list->stack.count;
    const size_t max_count = tri_min(list->stack.count - list->bottom, TRI_TASKS_PER_CHECK);
    size_t count = 0;
    for (; count < max_count && !tri_task_is_slice((tri_task){*(top - count - 1)}); count++)
        batch[count].bits = tri_get_task_object((tri_task){*(top - count - 1)}).bits;
    list->stack.count -= count;
    return count;
}

/* Returns the header, and prefetches the other memory that scanning will access. The header is loaded, not
 * prefetched, because a processor may drop a prefetch. */
TRI_INLINE tri_header prefetch_object(const struct scan *scan, tri_ref object) {
    __builtin_prefetch(scan->objects.base + object.bits + PREFETCHED_WORDS);
    if (get_compactor(scan))
        __builtin_prefetch(&get_compactor(scan)->plans[object.bits / TRI_CARD_WORDS]);
    if (scan->live_words.words)
        __builtin_prefetch(&scan->live_words.words[object.bits / TRI_BITS_PER_BITMAP_WORD]);
    return tri_header_acquire(scan->objects, object);
}

/* Applies each step to the whole batch, so that the cache misses of the step overlap. Filtering also drops
 * any object that was freed after it was pushed, because the mark limit of its region is now below it.
 * Returns the amount of work done, in tasks. */
TRI_INLINE size_t scan_batch(struct scan *scan) {
    struct tri_worklist *const list = &scan->worker->list;
    tri_slot batch[TRI_TASKS_PER_CHECK];
    tri_header headers[TRI_TASKS_PER_CHECK];
    const size_t popped_count = pop_batch(list, batch);
    if (TRI_UNLIKELY(!popped_count)) {
        scan_array_slice(scan->worker, (tri_task){list->stack.items[--list->stack.count]});
        return TRI_TASKS_PER_CHECK;
    }
    /* Along a linked list each batch has one object, and only this prefetch overlaps with the mark test. */
    __builtin_prefetch(scan->objects.base + batch[0].bits);
    const size_t count =
        tri_marker_filter_unmarked(scan->worker->marker, batch, popped_count, scan->is_plain);
    for (size_t i = 0; i < count; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `count` is at most `popped`
        headers[i] = prefetch_object(scan, tri_ref_at(batch[i].bits));
    for (size_t i = 0; i < count; i++)
        mark_and_scan(scan, tri_ref_at(batch[i].bits), headers[i]);
    return popped_count;
}

static TRI_NOINLINE bool poll_slow(struct tri_mark_worker *worker) {
    worker->tasks_since_poll = 0;
    tri_work_share_tasks(&worker->list);
    if (worker->marker->pass.is_concurrent && !tri_yield(worker->marker->heap)) {
        TRI_COVER("marking is aborted during a trace");
        worker->is_aborted = true;
    }
    return !worker->is_aborted;
}

/* Counts `task_count` tasks of work. Every TRI_TASKS_PER_CHECK tasks, shares work with idle workers and
 * yields to a pending pause. Returns false if the cycle was aborted. */
TRI_INLINE bool poll_after_tasks(struct tri_mark_worker *worker, size_t task_count) {
    return (worker->tasks_since_poll += task_count) < TRI_TASKS_PER_CHECK || poll_slow(worker);
}

/* How many tasks may remain on the stack after draining. A worker that is about to push more tasks leaves an
 * incomplete batch. */
enum drain_target { DRAIN_ALL = 0, DRAIN_FULL_BATCHES = TRI_TASKS_PER_CHECK - 1 };

TRI_INLINE bool drain_stack_specialised(struct tri_mark_worker *worker, enum drain_target target,
                                        bool is_plain) {
    struct scan scan = begin_scan(worker);
    scan.is_plain = is_plain;
    while (worker->list.stack.count - worker->list.bottom > target)
        if (!poll_after_tasks(worker, scan_batch(&scan)))
            return false;
    return true;
}

/* Returns false if the cycle was aborted. */
static bool drain_stack(struct tri_mark_worker *worker, enum drain_target target) {
    const struct tri_marker *const marker = worker->marker;
    return marker->region_count || marker->handles || marker->colour_mask || marker->options.compactor
               ? drain_stack_specialised(worker, target, false)
               : drain_stack_specialised(worker, target, true);
}

/* Runs after root scanning that cost about `task_count` tasks. Returns false if the cycle was aborted. */
TRI_INLINE bool poll_and_drain(struct tri_mark_worker *worker, size_t task_count) {
    return poll_after_tasks(worker, task_count) &&
           (worker->list.stack.count <= DRAIN_FULL_BATCHES || drain_stack(worker, DRAIN_FULL_BATCHES));
}

/* ---- Root scanning ---- */

bool tri_mark_slots(struct tri_mark_worker *worker, struct tri_slots slots) {
    struct scan scan = begin_scan(worker);
    for (size_t start = 0; start < slots.count; start += TRI_SLICE_SLOTS) {
        const size_t end = tri_min(start + TRI_SLICE_SLOTS, slots.count);
        tri_scan_slots(slots.first, start, end, push_target, &scan);
        if (!poll_and_drain(worker, end - start))
            return false;
    }
    return true;
}

void tri_mark_push_if_white(struct tri_mark_worker *worker, tri_slot *slot) {
    struct scan scan = begin_scan(worker);
    push_target_if_white(&scan, slot);
}

void tri_mark_rescan_object(struct tri_mark_worker *worker, tri_ref object) {
    struct scan scan = begin_scan(worker);
    scan_slots(&scan, object, tri_header_at(scan.objects, object), 0, SIZE_MAX, push_target_if_white);
    poll_and_drain(worker, 1);
}

bool tri_mark_drain_stack(struct tri_mark_worker *worker) {
    return drain_stack(worker, DRAIN_ALL);
}

void tri_mark_roots(struct tri_mark_worker *worker, struct tri_root_cursor *cursor) {
    struct scan scan = begin_scan(worker);
    tri_scan_roots(worker->marker->heap, cursor, push_target, &scan);
}

void tri_mark_from_range(struct tri_mark_worker *worker, struct tri_range range) {
    struct scan scan = begin_scan(worker);
    for (size_t word = range.start; word < range.end;) {
        const tri_header header = tri_header_at(scan.objects, tri_ref_at(word));
        scan_slots(&scan, tri_ref_at(word), header, 0, SIZE_MAX, push_target_if_white);
        word += tri_size_words(scan.objects, header);
        if (!poll_and_drain(worker, 1))
            return;
    }
}

TRI_INLINE void scan_object_in_card(void *context, tri_ref object, struct tri_range card) {
    struct scan *const scan = context;
    const struct tri_range slots = tri_get_slot_range(object, card);
    scan_slots(scan, object, tri_header_acquire(scan->objects, object), slots.start, slots.end,
               push_target_if_white);
}

void tri_mark_from_cards(struct tri_mark_worker *worker, struct tri_card_walk *walk) {
    struct scan scan = begin_scan(worker);
    for (struct tri_card_reader reader = {}; !worker->is_aborted && tri_card_walk_claim(walk, &reader);) {
        tri_card_walk_visit(walk, &reader, scan_object_in_card, &scan);
        poll_and_drain(worker, TRI_TASKS_PER_CHECK);
    }
}

/* ---- Passes ---- */

static bool scan_grey_card(struct tri_mark_worker *worker, size_t card) {
    struct scan scan = begin_scan(worker);
    for (uint64_t marks = tri_bitmap_cell(scan.marks, card); marks;) {
        const tri_ref object = tri_ref_at(card * TRI_CARD_WORDS + tri_pop_bit(&marks));
        scan_object(&scan, object, tri_header_acquire(scan.objects, object), push_target_if_white);
    }
    return poll_and_drain(worker, 1);
}

/* The exchange that claims a word of `grey_cards` pairs with the release in tri_bitmap_set, so the worker
 * sees the marks of the threads that set those bits. */
static bool scan_grey_cards(struct tri_mark_worker *worker) {
    struct tri_marker *const marker = worker->marker;
    for (struct tri_range groups;
         tri_dispense(&marker->pass.grey_card_groups, GREY_CARD_GROUPS_PER_CLAIM, &groups);) {
        for (size_t group = groups.start; group < groups.end; group++) {
            uint64_t cards = tri_bitmap_cell(marker->grey_cards, group)
                                 ? __atomic_exchange_n(&marker->grey_cards.words[group], 0, __ATOMIC_ACQUIRE)
                                 : 0;
            while (cards)
                if (!scan_grey_card(worker, group * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&cards)))
                    return false;
        }
        if (!poll_after_tasks(worker, 1))
            return false;
    }
    return true;
}

void tri_mark_run_worker(void *context, unsigned worker_id) {
    struct tri_marker *const marker = context;
    struct tri_mark_worker *const worker = &marker->workers[worker_id];
    worker->is_aborted = false;
    worker->tasks_since_poll = 0;
    tri_work_enter(&worker->list);
    if (marker->pass.scan_roots)
        marker->pass.scan_roots(marker->pass.root_context, worker);
    if (!worker->is_aborted && scan_grey_cards(worker))
        while (drain_stack(worker, DRAIN_ALL))
            if (!tri_work_steal_or_terminate(&worker->list, marker->pass.is_concurrent ? TRI_GANG_OF_CYCLES
                                                                                       : TRI_GANG_OF_PAUSES))
                return;
    tri_work_leave(&worker->list);
}
