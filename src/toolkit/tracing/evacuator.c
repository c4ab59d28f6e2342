/* A worker may promote an object into a card that another worker is scanning. The scanner finds objects
 * through `starts`, in which the bit of the free chunk that became the LAB is already set. The copier
 * therefore writes the body before the header (tri_header_publish pairs with tri_header_acquire in
 * scan_object_in_card), and the header before the bit in `starts`. The scanner then sees a filler, no object,
 * or the complete copy. In the last case two workers update the same slots with the same values, which is
 * harmless. The order does not matter for an object without slots, because no scanner reads its body.
 *
 * If a work stack cannot grow, the worker forwards the slot's target immediately, and defers the scan of that
 * target in a way that needs no memory:
 *
 *  - A copied object joins the worker's `deferred_originals` list, whose link is the first payload word of
 * the original. Other workers read only the header of a forwarded original.
 *  - A self-forwarded object has no unused word, so it gets TRI_SCAN_DEFERRED in its header, and extends the
 *    worker's `deferred_range`. The worker later finds it through `starts`. The ranges of workers may
 * overlap, and the worker that atomically clears the bit scans the object.
 *
 * A worker scans all of its deferred objects before it becomes idle, so termination is unaffected. */
#include <tricolor/toolkit/evacuator.h>

#include "stream.h"

/* An object larger than 1/LAB_WASTE_FRACTION of a LAB is allocated outside the LAB. This bounds the space
 * that a refill wastes. */
static constexpr size_t LAB_WASTE_FRACTION = TRI_BATCH(8, 2);

/* An object without slots of at least this size is copied with non-temporal stores. A smaller one would not
 * benefit, because its first and last cache lines are shared with its neighbours. */
static constexpr size_t MIN_STREAMED_WORDS = TRI_BATCH(64, 6);

static constexpr size_t MAX_PENDING_COPIES = TRI_BATCH(32, 2);

/* A worker's local allocation buffer for one destination. */
struct lab {
    struct tri_range free;

    /* The total size of this pause's buffers. Buffers start small and grow with it, which limits the space
     * that is unused at the end of the pause. */
    size_t allocated_words;

    size_t min_failed_words; /* The smallest request that failed. No request of this size or more is made
                                again. */
    size_t starts_card;      /* The card that `starts` describes. */
    uint64_t starts;         /* Starts of promoted objects that are not yet in the bitmap. */
};

/* An object without slots that has been forwarded, and whose copy is deferred. */
struct pending_copy {
    tri_header header;
    size_t from;
    size_t to;
    size_t size_words;
    bool is_promoted;
};

struct tri_evacuation_worker {
    struct tri_worklist list;
    struct tri_evacuator *evacuator;
    uint64_t subphase_start_ns; /* 0 if the worker has not joined this evacuation. */
    unsigned task_count;        /* Completed tasks. It may wrap around. */
    size_t deferred_originals;  /* The newest original whose copy is not scanned, or 0. */
    struct tri_range
        deferred_range; /* Contains the headers in which this worker has set TRI_SCAN_DEFERRED. */
    struct lab labs[TRI_DESTINATION_COUNT];
    size_t pending_copy_count;
    struct pending_copy pending_copies[MAX_PENDING_COPIES];
    struct tri_evacuation_totals totals;
    struct tri_discovery discovery;
};

/* A slot and its target, with the attributes of the target's region. */
struct edge {
    tri_slot *slot;
    tri_ref target;
    unsigned attributes;
};

/* The state that the slot visitors need, copied to a local so that the compiler can keep it in registers. */
struct scan {
    struct tri_evacuation_worker *worker;
    struct tri_objects objects;
    const uint8_t *region_attributes;
    unsigned region_shift;
    tri_ref source;        /* The original address of the object that is being scanned. */
    ptrdiff_t copy_offset; /* The distance from `source` to its copy, in slots. */
    struct edge next_edge; /* Caches the top of the work stack, unless its `slot` is null. */
    bool defers_scans;     /* The work stack has overflowed. It is a constant in each inlined call. */
};

TRI_INLINE struct scan begin_scan(struct tri_evacuation_worker *worker) {
    const struct tri_evacuator *const evacuator = worker->evacuator;
    return (struct scan){.worker = worker,
                         .objects = evacuator->objects,
                         .region_attributes = evacuator->region_attributes,
                         .region_shift = evacuator->region_shift};
}

/* The load is relaxed, so a worker that reads a slot which another worker has just updated may see stale
 * attributes for a newly allocated region. That is harmless, because the worker that updated the slot marks
 * its card. */
TRI_INLINE unsigned get_attributes(const struct scan *scan, size_t word) {
    return __atomic_load_n(&scan->region_attributes[word >> scan->region_shift], __ATOMIC_RELAXED);
}

/* ---- Allocation of copies ---- */

static void flush_starts(const struct tri_evacuation_worker *worker, enum tri_destination destination) {
    const struct tri_evacuator *const evacuator = worker->evacuator;
    const struct lab *const lab = &worker->labs[destination];
    if (!lab->starts)
        return;
    tri_bitmap_or_word_atomic(evacuator->options.starts, lab->starts_card, lab->starts);
    if (evacuator->options.marks.words)
        tri_bitmap_or_word_atomic(evacuator->options.marks, lab->starts_card, lab->starts);
    if (evacuator->options.grey_cards.words && destination != TRI_TO_OLD_DATA)
        tri_bitmap_claim(evacuator->options.grey_cards, lab->starts_card, true);
}

TRI_INLINE void record_start(struct tri_evacuation_worker *worker, enum tri_destination destination,
                             size_t start) {
    struct lab *const lab = &worker->labs[destination];
    if (start / TRI_CARD_WORDS != lab->starts_card) {
        flush_starts(worker, destination);
        lab->starts_card = start / TRI_CARD_WORDS;
        lab->starts = 0;
    }
    lab->starts |= tri_get_bit_mask(start);
}

static void retire_buffer(const struct tri_evacuation_worker *worker, enum tri_destination destination,
                          struct tri_range unused) {
    const struct tri_evacuation_hooks *const hooks = &worker->evacuator->hooks;
    if (tri_range_words(unused))
        hooks->retire_buffer(hooks->context, worker->list.worker_id, destination, unused);
}

static size_t get_max_lab_words(const struct tri_evacuator *evacuator, enum tri_destination destination) {
    return tri_is_old_destination(destination) ? evacuator->options.old_lab_words
                                               : evacuator->options.survivor_lab_words;
}

static bool should_bypass_lab(const struct tri_evacuator *evacuator, enum tri_destination destination,
                              size_t size_words) {
    return size_words > get_max_lab_words(evacuator, destination) / LAB_WASTE_FRACTION;
}

static TRI_NOINLINE size_t allocate_copy_slow(struct tri_evacuation_worker *worker,
                                              enum tri_destination destination, size_t size_words) {
    const struct tri_evacuator *const evacuator = worker->evacuator;
    struct lab *const lab = &worker->labs[destination];
    const size_t max_lab_words = get_max_lab_words(evacuator, destination);
    const bool bypasses_lab = should_bypass_lab(evacuator, destination, size_words);
    const struct tri_range buffer =
        TRI_FAILPOINT()
            ? tri_range(0, 0)
            : evacuator->hooks.allocate_buffer(
                  evacuator->hooks.context, worker->list.worker_id, destination, size_words,
                  bypasses_lab
                      ? size_words
                      : tri_clamp(lab->allocated_words, max_lab_words / LAB_WASTE_FRACTION, max_lab_words));
    if (!buffer.start) {
        lab->min_failed_words = size_words;
    } else if (!bypasses_lab) {
        retire_buffer(worker, destination, lab->free);
        lab->free = tri_range(buffer.start + size_words, buffer.end);
        lab->allocated_words += tri_range_words(buffer);
    }
    return buffer.start;
}

/* Returns the first word of the allocation, or 0 if the destination is full. */
TRI_INLINE size_t allocate_copy(struct tri_evacuation_worker *worker, enum tri_destination destination,
                                size_t size_words) {
    struct lab *const lab = &worker->labs[destination];
    const size_t start = lab->free.start;
    if (TRI_UNLIKELY(start + size_words > lab->free.end))
        return size_words < lab->min_failed_words ? allocate_copy_slow(worker, destination, size_words) : 0;
    lab->free.start += size_words;
    return start;
}

static TRI_NOINLINE void undo_allocation(struct tri_evacuation_worker *worker,
                                         enum tri_destination destination, struct tri_range allocation) {
    struct lab *const lab = &worker->labs[destination];
    /* An allocation that bypassed the LAB may happen to end where `lab->free` starts. Merging the two would
     * leave the start bit of the LAB's chunk in the interior of a later copy. */
    if (lab->free.start == allocation.end &&
        !should_bypass_lab(worker->evacuator, destination, tri_range_words(allocation)))
        lab->free.start = allocation.start;
    else
        retire_buffer(worker, destination, allocation);
}

static void init_labs(struct tri_evacuation_worker *worker) {
    for (enum tri_destination destination = 0; destination < TRI_DESTINATION_COUNT; destination++)
        worker->labs[destination] = (struct lab){.min_failed_words = SIZE_MAX};
}

static void retire_labs(const struct tri_evacuation_worker *worker) {
    for (enum tri_destination destination = 0; destination < TRI_DESTINATION_COUNT; destination++) {
        flush_starts(worker, destination);
        retire_buffer(worker, destination, worker->labs[destination].free);
    }
}

/* ---- Edges ---- */

TRI_INLINE void mark_slot_card(const struct scan *scan, const tri_slot *slot) {
    const struct tri_evacuator *const evacuator = scan->worker->evacuator;
    const size_t word = tri_get_slot_word(scan->objects, slot);
    if (word < evacuator->extent_words &&
        !(get_attributes(scan, word) &
          (TRI_REGION_SURVIVOR | (TRI_FAULT("redirty-races-region-free") ? TRI_REGION_COLLECTED : 0))))
        tri_cards_set_state(evacuator->options.cards, word, evacuator->card_state);
}

TRI_INLINE void update_slot(const struct scan *scan, tri_slot *slot, tri_ref target) {
    tri_slot_write(slot, target);
    if (get_attributes(scan, target.bits) & TRI_REGION_SURVIVOR)
        mark_slot_card(scan, slot);
}

TRI_INLINE void record_tracked_edge(const struct scan *scan, const tri_slot *slot, tri_ref target) {
    const struct tri_evacuation_hooks *const hooks = &scan->worker->evacuator->hooks;
    hooks->record_edge(hooks->context, slot, target);
}

TRI_INLINE tri_task make_slot_task(tri_slot *slot) {
    return (tri_task){(uintptr_t)slot};
}

/* Sets `edge->attributes`, and reports the edge if its target is tracked. Returns whether the target is in a
 * collected region. */
TRI_INLINE bool classify_edge(const struct scan *scan, struct edge *edge) {
    edge->attributes = get_attributes(scan, edge->target.bits);
    if (edge->attributes & TRI_REGION_COLLECTED)
        return true;
    if (TRI_UNLIKELY(edge->attributes & TRI_REGION_TRACKED))
        record_tracked_edge(scan, edge->slot, edge->target);
    return false;
}

static void handle_overflow(struct tri_worklist *list, tri_task task);

/* Returns whether a failpoint has passed `task` to handle_overflow, as if the work stack could not grow. */
TRI_INLINE bool inject_overflow(const struct scan *scan, tri_task task) {
    if (!TRI_FAILPOINT())
        return false;
    handle_overflow(&scan->worker->list, task);
    return true;
}

TRI_INLINE void enqueue_slot(void *context, tri_slot *slot) {
    const struct scan *const scan = context;
    struct edge edge = {slot, tri_slot_read(slot), 0};
    if (classify_edge(scan, &edge) && !inject_overflow(scan, make_slot_task(slot)))
        tri_work_push_prefetched(&scan->worker->list, make_slot_task(slot), scan->objects, edge.target);
}

/* Enqueues the slot of the copy that corresponds to `slot` in the original. Reading the original avoids a
 * stall on the stores that have just written the copy. */
TRI_INLINE void enqueue_copied_slot(void *context, tri_slot *slot) {
    struct scan *const scan = context;
    struct edge edge = {slot + scan->copy_offset, tri_slot_read(slot), 0};
    if (!classify_edge(scan, &edge) || inject_overflow(scan, make_slot_task(edge.slot)))
        return;
    if (!tri_prefetch_if_near(scan->objects, scan->source, edge.target)) {
        tri_work_push_prefetched(&scan->worker->list, make_slot_task(edge.slot), scan->objects, edge.target);
        return;
    }
    if (scan->next_edge.slot)
        tri_work_push(&scan->worker->list, make_slot_task(scan->next_edge.slot));
    scan->next_edge = edge;
}

static TRI_NOINLINE void scan_array_slice(struct tri_evacuation_worker *worker, tri_task slice) {
    struct scan scan = begin_scan(worker);
    const tri_ref array = tri_get_slice_array(slice);
    const struct tri_range slots =
        tri_work_split_slice(&worker->list, slice, tri_get_header_length(tri_header_at(scan.objects, array)));
    tri_scan_slots(tri_get_first_slot(scan.objects, array), slots.start, slots.end, enqueue_slot, &scan);
}

static bool is_object_live(void *worker, tri_ref object) {
    const struct scan scan = begin_scan(worker);
    return !(get_attributes(&scan, object.bits) & TRI_REGION_COLLECTED) ||
           (tri_header_at(scan.objects, object).bits & (TRI_FORWARDED | TRI_SELF_FORWARDED));
}

/* If the referent is already known to be live, the reference object is scanned as a strong one. That leaves
 * less work for reference processing, which is single-threaded. */
static TRI_NOINLINE void scan_reference(struct tri_evacuation_worker *worker, tri_ref copy,
                                        tri_header header) {
    struct scan scan = begin_scan(worker);
    if (is_object_live(worker, tri_slot_read(tri_get_first_slot(scan.objects, copy))))
        tri_scan_object(scan.objects, copy, header, enqueue_slot, &scan);
    else
        tri_trace_part(&worker->discovery, scan.objects, copy, header, 0, SIZE_MAX, enqueue_slot, &scan);
}

/* Class roots are part of TRI_ALL_ROOTS, so an instance of a loaded type need not visit its class root. */
TRI_INLINE void scan_copy(struct scan *scan, tri_ref original, tri_ref copy, tri_header header,
                          tri_visit_fn *visit) {
    struct tri_evacuation_worker *const worker = scan->worker;
    const struct tri_type_info *const type = tri_get_type_info(scan->objects, header);
    scan->source = original;
    scan->copy_offset = tri_get_first_slot(scan->objects, copy) - tri_get_first_slot(scan->objects, original);
    if (TRI_UNLIKELY(tri_is_long_array(type, header)))
        tri_work_push(&worker->list, tri_make_array_task(copy, tri_get_header_length(header)));
    else if (TRI_UNLIKELY(type->shape == TRI_SHAPE_WEAK))
        scan_reference(worker, copy, header);
    else
        tri_scan_object(scan->objects, original, header, visit, scan);
}

/* ---- Objects ---- */

TRI_INLINE tri_ref get_forwarded_address(tri_ref object, tri_header header) {
    return header.bits & TRI_FORWARDED ? tri_get_forwardee(header) : object;
}

/* Installs `new_header`. If another worker claimed the object first, stores that worker's header in `header`
 * and returns false. The loser reads nothing through the new address, but it does read the attributes of that
 * address's region, which may be newly allocated. Its acquire pairs with the winner's release to make them
 * visible. */
TRI_INLINE bool claim_object(const struct scan *scan, tri_ref object, tri_header *header,
                             tri_header new_header) {
    uint64_t *const bits = &scan->objects.base[object.bits].bits;
    if (TRI_FAULT("forward-twice"))
        *header = tri_header_at(scan->objects, object);
    if (scan->worker->evacuator->is_parallel)
        return __atomic_compare_exchange_n(bits, &header->bits, new_header.bits, false, __ATOMIC_ACQ_REL,
                                           __ATOMIC_ACQUIRE);
    __atomic_store_n(bits, new_header.bits, __ATOMIC_RELAXED);
    return true;
}

static void extend_deferred_range(struct tri_evacuation_worker *worker, tri_ref object) {
    struct tri_range *const range = &worker->deferred_range;
    range->start = range->end ? tri_min(range->start, object.bits) : object.bits;
    range->end = tri_max(range->end, (size_t)object.bits + 1);
}

static TRI_NOINLINE tri_ref forward_to_self(struct tri_evacuation_worker *worker, tri_ref object,
                                            tri_header header, bool defers_scan) {
    struct scan scan = begin_scan(worker);
    const uint64_t state = TRI_SELF_FORWARDED | (defers_scan ? TRI_SCAN_DEFERRED : 0);
    if (!claim_object(&scan, object, &header, (tri_header){header.bits | state}))
        return get_forwarded_address(object, header);
    TRI_COVER("an object cannot be copied and is forwarded to itself");
    worker->totals.failed_words += tri_size_words(scan.objects, header);
    worker->totals.object_count++;
    tri_bitmap_set(worker->evacuator->options.starts, object.bits);
    tri_notify_reached(&worker->discovery, object);
    if (defers_scan)
        extend_deferred_range(worker, object);
    else
        scan_copy(&scan, object, object, header, enqueue_slot);
    return object;
}

TRI_INLINE void copy_words(tri_header *to, const tri_header *from, size_t count) {
    if (count - 2 <= 2) { /* Two fixed-size copies, which may overlap, cover 2 to 4 words. */
        memcpy(to, from, 2 * TRI_WORD_BYTES);
        memcpy(to + count - 2, from + count - 2, 2 * TRI_WORD_BYTES);
    } else if (count == 1) {
        *to = *from;
    } else {
        memcpy(to, from, count * TRI_WORD_BYTES);
    }
}

/* Non-temporal stores would stall the compare-and-swap of the next claim, so they are batched. Until a copy
 * is flushed, its destination has no bit in `starts`, or has the bit of a filler. */
static TRI_NOINLINE void flush_pending_copies(struct tri_evacuation_worker *worker) {
    tri_header *const base = worker->evacuator->objects.base;
    const struct pending_copy *const end = worker->pending_copies + worker->pending_copy_count;
    for (const struct pending_copy *copy = worker->pending_copies; copy < end; copy++) {
        tri_stream_header(base + copy->to, copy->header);
        tri_stream_words(base + copy->to + 1, base + copy->from + 1, copy->size_words - 1);
    }
    tri_stream_fence();
    for (const struct pending_copy *copy = worker->pending_copies; copy < end; copy++)
        if (copy->is_promoted)
            record_start(worker, TRI_TO_OLD_DATA, copy->to);
    worker->pending_copy_count = 0;
}

/* `has_slots` and `is_promoted` are constants in each inlined call, so the address of the LAB does not depend
 * on a load from the type table. */
TRI_INLINE enum tri_destination select_destination(tri_header header, bool has_slots, bool is_promoted) {
    if (!is_promoted)
        return has_slots ? TRI_TO_SURVIVOR_SLOTS : TRI_TO_SURVIVOR_DATA;
    return has_slots ? TRI_TO_OLD_SLOTS + tri_get_header_type(header) % TRI_OLD_SLOTS_DESTINATION_COUNT
                     : TRI_TO_OLD_DATA;
}

/* Returns the object's new address, or null if the selected destination is full. */
TRI_INLINE tri_ref try_copy_object(struct scan *scan, struct edge edge, tri_header header, bool has_slots,
                                   bool is_promoted) {
    struct tri_evacuation_worker *const worker = scan->worker;
    const tri_ref object = edge.target;
    const size_t size_words = tri_size_words(scan->objects, header);
    const enum tri_destination destination = select_destination(header, has_slots, is_promoted);
    const size_t start = allocate_copy(worker, destination, size_words);
    if (TRI_UNLIKELY(!start))
        return tri_null();

    const tri_ref copy = tri_ref_at(start);
    if (TRI_UNLIKELY(!claim_object(scan, object, &header, tri_make_forwarding_header(copy)))) {
        TRI_COVER("a worker loses the race to copy an object");
        undo_allocation(worker, destination, tri_range(start, start + size_words));
        return get_forwarded_address(object, header);
    }
    if (is_promoted) {
        worker->totals.promoted_words += size_words;
        if (edge.attributes & TRI_REGION_TENURED)
            worker->totals.tenured_words += size_words;
    } else {
        header.bits += (uint64_t)(tri_get_header_age(header) < TRI_MAX_AGE) << TRI_AGE_SHIFT;
        worker->totals.ages.words[tri_get_header_age(header)] += size_words;
    }
    worker->totals.object_count++;
    tri_notify_reached(&worker->discovery, object);

    if (!has_slots && size_words >= MIN_STREAMED_WORDS) {
        worker->pending_copies[worker->pending_copy_count++] =
            (struct pending_copy){header, object.bits, start, size_words, is_promoted};
        if (worker->pending_copy_count == MAX_PENDING_COPIES)
            flush_pending_copies(worker);
        return copy;
    }
    copy_words(scan->objects.base + start + 1, scan->objects.base + object.bits + 1, size_words - 1);
    tri_header_publish(scan->objects, copy, header);
    if (is_promoted)
        record_start(worker, destination, start);
    if (has_slots && !scan->defers_scans) {
        scan_copy(scan, object, copy, header, enqueue_copied_slot);
    } else if (has_slots && size_words > 1) { /* An object that has no word for the link has no slot. */
        scan->objects.base[object.bits + 1].bits = worker->deferred_originals;
        worker->deferred_originals = object.bits;
    }
    return copy;
}

TRI_INLINE tri_ref copy_object(struct scan *scan, struct edge edge, tri_header header, bool has_slots) {
    tri_ref copy = tri_null();
    if (tri_get_header_age(header) < scan->worker->evacuator->options.tenuring_threshold &&
        !(edge.attributes & TRI_REGION_TENURED))
        copy = try_copy_object(scan, edge, header, has_slots, false);
    if (tri_is_null(copy))
        copy = try_copy_object(scan, edge, header, has_slots, true);
    return TRI_UNLIKELY(tri_is_null(copy))
               ? forward_to_self(scan->worker, edge.target, header, scan->defers_scans)
               : copy;
}

TRI_INLINE tri_ref forward_object(struct scan *scan, struct edge edge) {
    const tri_header header = tri_header_acquire(scan->objects, edge.target);
    if (header.bits & (TRI_FORWARDED | TRI_SELF_FORWARDED))
        return get_forwarded_address(edge.target, header);
    return tri_get_type_info(scan->objects, header)->shape == TRI_SHAPE_DATA
               ? copy_object(scan, edge, header, false)
               : copy_object(scan, edge, header, true);
}

/* Loads the edge of a slot task. Returns false if a worker that scanned the slot's card has updated the slot
 * already. */
TRI_INLINE bool load_edge(const struct scan *scan, tri_task task, struct edge *edge) {
    edge->slot = (tri_slot *)(uintptr_t)task.bits;
    edge->target = tri_slot_read(edge->slot);
    edge->attributes = get_attributes(scan, edge->target.bits);
    return edge->attributes & TRI_REGION_COLLECTED;
}

/* Pops the next edge into a collected region, and scans any array slices that precede it. Returns false if no
 * edge remains. */
TRI_INLINE bool pop_edge(struct scan *scan, bool include_prefetch_queue, struct edge *edge) {
    if (scan->next_edge.slot) {
        *edge = scan->next_edge;
        scan->next_edge.slot = nullptr;
        return true;
    }
    for (tri_task task; tri_work_pop(&scan->worker->list, include_prefetch_queue, &task);) {
        if (TRI_UNLIKELY(tri_task_is_slice(task))) {
            scan_array_slice(scan->worker, task);
            tri_work_share_tasks(&scan->worker->list);
            continue;
        }
        if (TRI_LIKELY(load_edge(scan, task, edge)))
            return true;
    }
    return false;
}

static void drain_work_list(struct tri_evacuation_worker *worker, bool include_prefetch_queue) {
    struct scan scan = begin_scan(worker);
    for (struct edge edge; pop_edge(&scan, include_prefetch_queue, &edge);) {
        update_slot(&scan, edge.slot, forward_object(&scan, edge));
        if (TRI_UNLIKELY(++worker->task_count % TRI_TASKS_PER_CHECK == 0))
            tri_work_share_tasks(&worker->list);
    }
    if (include_prefetch_queue)
        flush_pending_copies(worker);
}

/* ---- Work stack overflow ---- */

/* Handling a slot pushes no task, so the recursion through scan_array_slice has depth 1. */
[[gnu::cold]] static void handle_overflow(struct tri_worklist *list, tri_task task) {
    struct tri_evacuation_worker *const worker = (struct tri_evacuation_worker *)list;
    struct scan scan = begin_scan(worker);
    struct edge edge;
    TRI_COVER("an evacuation's work stack overflows");
    scan.defers_scans = true;
    if (tri_task_is_slice(task))
        scan_array_slice(worker, task);
    else if (load_edge(&scan, task, &edge))
        update_slot(&scan, edge.slot, forward_object(&scan, edge));
}

static void scan_deferred_object(struct tri_evacuation_worker *worker, tri_ref object) {
    struct scan scan = begin_scan(worker);
    scan_copy(&scan, object, object, tri_header_at(scan.objects, object), enqueue_slot);
    drain_work_list(worker, true);
}

static bool claim_deferred_scan(const struct scan *scan, tri_ref object) {
    return (get_attributes(scan, object.bits) & TRI_REGION_COLLECTED) &&
           (tri_header_at(scan->objects, object).bits & TRI_SCAN_DEFERRED) &&
           (__atomic_fetch_and(&scan->objects.base[object.bits].bits, ~(uint64_t)TRI_SCAN_DEFERRED,
                               __ATOMIC_ACQ_REL) &
            TRI_SCAN_DEFERRED);
}

/* Makes one pass over `deferred_range`. The objects that it scans may make that range non-empty again. */
static void scan_deferred_range(struct tri_evacuation_worker *worker) {
    const struct scan scan = begin_scan(worker);
    struct tri_range words = worker->deferred_range;
    worker->deferred_range = tri_range(0, 0);
    TRI_COVER("the scan of a self-forwarded object is deferred");
    for (; (words.start = tri_bitmap_find_first(worker->evacuator->options.starts, words)) < words.end;
         words.start++)
        if (claim_deferred_scan(&scan, tri_ref_at(words.start)))
            scan_deferred_object(worker, tri_ref_at(words.start));
}

/* Runs the worker's tasks and deferred scans until none remains. */
static void drain_all_work(void *context) {
    struct tri_evacuation_worker *const worker = context;
    const struct tri_objects objects = worker->evacuator->objects;
    drain_work_list(worker, true);
    while (worker->deferred_originals || worker->deferred_range.end)
        if (worker->deferred_originals) {
            const tri_ref original = tri_ref_at(worker->deferred_originals);
            worker->deferred_originals = objects.base[original.bits + 1].bits;
            scan_deferred_object(worker, tri_get_forwardee(tri_header_at(objects, original)));
        } else {
            scan_deferred_range(worker);
        }
}

/* ---- Roots and cards ---- */

TRI_INLINE void scan_object_in_card(void *context, tri_ref object, struct tri_range card) {
    struct scan *const scan = context;
    const struct tri_evacuator *const evacuator = scan->worker->evacuator;
    /* The concurrent sweep has yet to free this object, and its words may be overwritten at any time. */
    if (TRI_UNLIKELY(tri_range_contains(evacuator->options.unswept, object.bits)) &&
        !tri_bitmap_test(evacuator->options.unswept_marks, object.bits))
        return;
    const struct tri_range slots = tri_get_slot_range(object, card);
    tri_scan_object_part(scan->objects, object, tri_header_acquire(scan->objects, object), slots.start,
                         slots.end, enqueue_slot, scan);
}

/* Adds the time since the previous call to `subphase`. */
static void end_subphase(struct tri_evacuation_worker *worker, enum tri_evacuation_subphase subphase) {
    const uint64_t now_ns = tri_now_ns();
    worker->totals.subphase_ns[subphase] += now_ns - worker->subphase_start_ns;
    worker->subphase_start_ns = now_ns;
}

/* Copies the targets of a batch of slots in slot order, which is often also the address order of the targets.
 * The time spent on finding the slots is added to `scan_subphase`. */
static void drain_batch(struct tri_evacuation_worker *worker, enum tri_evacuation_subphase scan_subphase) {
    if (!tri_work_has_stack_tasks(&worker->list))
        return;
    end_subphase(worker, scan_subphase);
    tri_work_reverse_stack(&worker->list);
    drain_work_list(worker, false);
    end_subphase(worker, TRI_EVACUATION_COPYING);
}

static void scan_roots(struct tri_evacuation_worker *worker) {
    struct scan scan = begin_scan(worker);
    for (struct tri_slots roots; tri_roots_claim(worker->evacuator->heap, &worker->evacuator->roots, &roots);)
        for (size_t first = 0; first < roots.count; first += TRI_SLICE_SLOTS) {
            tri_scan_slots(roots.first, first, tri_min(first + TRI_SLICE_SLOTS, roots.count), enqueue_slot,
                           &scan);
            drain_batch(worker, TRI_EVACUATION_ROOTS);
        }
    end_subphase(worker, TRI_EVACUATION_ROOTS);
}

static void scan_cards(struct tri_evacuation_worker *worker) {
    struct scan scan = begin_scan(worker);
    struct tri_card_walk *const walk = &worker->evacuator->walk;
    for (struct tri_card_reader reader = {}; tri_card_walk_claim(walk, &reader);) {
        tri_card_walk_visit(walk, &reader, scan_object_in_card, &scan);
        drain_batch(worker, TRI_EVACUATION_CARDS);
    }
    end_subphase(worker, TRI_EVACUATION_CARDS);
}

static void run_worker(void *context, unsigned worker_id) {
    struct tri_evacuation_worker *const worker = &((struct tri_evacuator *)context)->workers[worker_id];
    init_labs(worker);
    worker->subphase_start_ns = tri_now_ns();
    tri_work_enter(&worker->list);
    scan_roots(worker);
    scan_cards(worker);
    for (bool has_tasks = true; has_tasks; end_subphase(worker, TRI_EVACUATION_TERMINATION)) {
        drain_all_work(worker);
        end_subphase(worker, TRI_EVACUATION_COPYING);
        has_tasks = tri_work_steal_or_terminate(&worker->list, TRI_GANG_OF_PAUSES);
    }
    retire_labs(worker);
}

/* ---- References ---- */

static void keep_slot_alive(void *worker, tri_slot *slot) {
    struct scan scan = begin_scan(worker);
    enqueue_slot(&scan, slot);
}

static void process_references(struct tri_evacuation_worker *worker) {
    init_labs(worker);
    tri_process_references(
        &(struct tri_tracer){&worker->discovery, worker, is_object_live, keep_slot_alive, drain_all_work});
    retire_labs(worker);
}

/* ---- Evacuation ---- */

static void add_totals(struct tri_evacuation_totals *sum, const struct tri_evacuation_totals *addend) {
    for (size_t age = 0; age < TRI_COUNT(sum->ages.words); age++)
        sum->ages.words[age] += addend->ages.words[age];
    sum->promoted_words += addend->promoted_words;
    sum->tenured_words += addend->tenured_words;
    sum->failed_words += addend->failed_words;
    sum->object_count += addend->object_count;
    for (size_t i = 0; i < TRI_EVACUATION_SUBPHASE_COUNT; i++)
        sum->subphase_ns[i] += addend->subphase_ns[i];
}

static void report_times(struct tri_evacuation_worker *worker) {
    static const struct tri_phase subphases[TRI_EVACUATION_SUBPHASE_COUNT] = {
        {.name = "roots", .title = "Ext Root Scanning"},
        {.name = "remembered-sets", .title = "Scan RS"},
        {.name = "copying", .title = "Object Copy"},
        {.name = "termination", .title = "Termination"},
    };
    for (size_t i = 0; worker->subphase_start_ns && i < TRI_EVACUATION_SUBPHASE_COUNT; i++)
        tri_report_worker(worker->evacuator->heap, &subphases[i], worker->list.worker_id,
                          worker->totals.subphase_ns[i]);
    worker->subphase_start_ns = 0;
}

struct tri_evacuation_totals tri_evacuate_regions(struct tri_evacuator *evacuator, struct tri_gang *gang,
                                                  unsigned worker_count, struct tri_card_walk walk,
                                                  const struct tri_evacuation_options *options) {
    evacuator->is_parallel = worker_count > 1;
    evacuator->roots = (struct tri_root_cursor){.scope = TRI_ALL_ROOTS};
    evacuator->walk = walk;
    evacuator->options = *options;
    tri_gang_run(gang, worker_count, run_worker, evacuator);
    evacuator->is_parallel = false;
    process_references(&evacuator->workers[0]);

    struct tri_evacuation_totals totals = {};
    for (struct tri_evacuation_worker *worker = evacuator->workers;
         worker < evacuator->workers + worker_count; worker++) {
        report_times(worker);
        add_totals(&totals, &worker->totals);
        worker->totals = (struct tri_evacuation_totals){};
    }
    tri_work_pool_reset(&evacuator->pool);
    const size_t copied_words = totals.promoted_words + tri_ages_sum_words(&totals.ages);
    tri_count(evacuator->heap, &TRI_COPIED, copied_words * TRI_WORD_BYTES);
    tri_count(evacuator->heap, &TRI_PROMOTED,
              (totals.promoted_words - totals.tenured_words) * TRI_WORD_BYTES);
    return totals;
}

size_t tri_evacuator_restore_self_forwarded(const struct tri_evacuator *evacuator, struct tri_range words) {
    const struct tri_range cards = tri_cards_over(words);
    size_t restored_words = 0;
    for (size_t card = cards.start; card < cards.end; card++) {
        uint64_t restored_starts = 0;
        for (uint64_t starts = tri_bitmap_cell(evacuator->options.starts, card); starts;) {
            const tri_ref object = tri_ref_at(card * TRI_CARD_WORDS + tri_pop_bit(&starts));
            tri_header header = tri_header_at(evacuator->objects, object);
            if (!(header.bits & TRI_SELF_FORWARDED))
                continue;
            if (!TRI_FAULT("evac-fail-self-forward-left"))
                header.bits -= TRI_SELF_FORWARDED;
            tri_header_publish(evacuator->objects, object, header);
            restored_starts |= tri_get_bit_mask(object.bits);
            restored_words += tri_size_words(evacuator->objects, header);
        }
        tri_bitmap_store_word(evacuator->options.starts, card, restored_starts);
    }
    return restored_words;
}

/* ---- Configuration ---- */

void tri_evacuator_set_attributes(struct tri_evacuator *evacuator, struct tri_range words,
                                  unsigned attributes) {
    for (size_t region_index = words.start >> evacuator->region_shift;
         region_index < words.end >> evacuator->region_shift; region_index++)
        __atomic_store_n(&evacuator->region_attributes[region_index], (uint8_t)attributes, __ATOMIC_RELAXED);
}

bool tri_evacuator_init(struct tri_evacuator *evacuator, struct tri_heap *heap,
                        const struct tri_evacuator_config *config, struct tri_error *error) {
    *evacuator = (struct tri_evacuator){.heap = heap,
                                        .objects = tri_heap_objects(heap),
                                        .extent_words = tri_heap_extent_words(heap),
                                        .region_shift = tri_log2(config->region_words),
                                        .hooks = config->hooks,
                                        .card_state = config->card_state};
    TRI_IN_USE();
    evacuator->region_attributes =
        tri_heap_allocate_table(heap, tri_divide_up(evacuator->extent_words, config->region_words), error);
    if (!evacuator->region_attributes)
        return false;
    const struct tri_work_pool_config pool_config = {.worker_count = config->worker_count,
                                                     .worker_bytes = sizeof *evacuator->workers,
                                                     .max_tasks = SIZE_MAX,
                                                     .on_overflow = handle_overflow};
    evacuator->workers = tri_work_pool_init(&evacuator->pool, heap, pool_config, error);
    if (!evacuator->workers)
        return false;
    for (unsigned i = 0; i < config->worker_count; i++) {
        evacuator->workers[i].evacuator = evacuator;
        if (!tri_discovery_init(&evacuator->workers[i].discovery, &evacuator->workers[0].discovery, heap,
                                error))
            return false;
    }
    return true;
}
