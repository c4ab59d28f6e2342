#include <tricolor/toolkit/compactor.h>

#include "stream.h"

bool tri_compactor_init(struct tri_compactor *compactor, struct tri_heap *heap, struct tri_bitmap marks,
                        struct tri_bitmap starts, struct tri_error *error) {
    const size_t card_count = tri_divide_up(tri_heap_extent_words(heap), TRI_CARD_WORDS);
    /* If the address space is much larger than the heap, most of the table is never used, and huge pages
     * would waste memory. */
    const bool is_sparse = tri_heap_extent_words(heap) * TRI_WORD_BYTES >
                           2 * tri_flag_size(tri_heap_settings(heap), "MaxHeapSize");
    *compactor = (struct tri_compactor){heap, tri_heap_objects(heap), marks, starts,
                                        (is_sparse ? tri_heap_allocate_table : tri_heap_side_table)(
                                            heap, card_count * sizeof *compactor->plans, error)};
    return compactor->plans;
}

void tri_compactor_set_bitmaps(struct tri_compactor *compactor, struct tri_bitmap marks,
                               struct tri_bitmap starts) {
    compactor->marks = marks;
    compactor->starts = starts;
}

bool tri_compactor_plan_range(const struct tri_compactor *compactor, struct tri_range *source,
                              struct tri_range *destination) {
    const struct tri_range cards = tri_cards_over(*source);
    for (size_t card = cards.start; card < cards.end; card++) {
        struct tri_card_plan *const plan = &compactor->plans[card];
        if (!plan->live_mask)
            continue;
        const size_t size_words = (size_t)__builtin_popcountll(plan->live_mask) + plan->destination;
        if (size_words > tri_range_words(*destination)) {
            source->start = card * TRI_CARD_WORDS;
            return false;
        }
        plan->destination = destination->start;
        destination->start += size_words;
    }
    source->start = source->end;
    return true;
}

void tri_compactor_set_destination(const struct tri_compactor *compactor, tri_ref object,
                                   size_t destination_word) {
    compactor->plans[object.bits / TRI_CARD_WORDS] = (struct tri_card_plan){~UINT64_C(0), destination_word};
}

void tri_compactor_pin_object(const struct tri_compactor *compactor, tri_ref object) {
    tri_compactor_set_destination(compactor, object, tri_round_down(object.bits, TRI_CARD_WORDS));
}

TRI_INLINE size_t get_new_address(const struct tri_card_plan *plans, size_t word) {
    const struct tri_card_plan *const plan = &plans[word / TRI_CARD_WORDS];
    return plan->destination + (size_t)__builtin_popcountll(plan->live_mask & (tri_get_bit_mask(word) - 1));
}

/* Null needs no special case: no object starts in card 0, so the plan of that card maps 0 to 0. */
TRI_INLINE void adjust_slot(void *plans, tri_slot *slot) {
    tri_slot_write(slot, tri_ref_at(get_new_address(plans, tri_slot_read(slot).bits)));
}

void tri_compactor_adjust_object(const struct tri_compactor *compactor, tri_ref object) {
    tri_scan_object(compactor->objects, object, tri_header_at(compactor->objects, object), adjust_slot,
                    compactor->plans);
}

struct root_job {
    const struct tri_compactor *compactor;
    struct tri_root_cursor cursor;
};

static void adjust_claimed_roots(void *context, unsigned) {
    struct root_job *const job = context;
    tri_scan_roots(job->compactor->heap, &job->cursor, adjust_slot, job->compactor->plans);
}

void tri_compactor_adjust_roots(const struct tri_compactor *compactor, struct tri_gang *gang,
                                unsigned worker_count) {
    tri_gang_run(gang, worker_count, adjust_claimed_roots,
                 &(struct root_job){compactor, {.scope = TRI_ALL_ROOTS}});
}

void tri_compactor_adjust_slots(const struct tri_compactor *compactor, struct tri_slots slots) {
    tri_scan_slots(slots.first, 0, slots.count, adjust_slot, compactor->plans);
}

/* A run is copied with non-temporal stores if it spans several cache lines, and moves so far that its
 * destination is no longer cached. */
static constexpr size_t MIN_STREAMED_WORDS = TRI_BATCH(64, 4);
static constexpr size_t MIN_STREAMED_DISTANCE_WORDS = TRI_BATCH(1 << 18, 64);

/* Moves the adjacent objects in `run` to `destination`. Returns the number of words copied. */
static size_t move_run(struct tri_objects objects, struct tri_range run, size_t destination) {
    if (destination == run.start)
        return 0;
    if (tri_range_words(run) >= MIN_STREAMED_WORDS &&
        run.start >= destination + tri_max(MIN_STREAMED_DISTANCE_WORDS, tri_range_words(run)))
        tri_stream_words(objects.base + destination, objects.base + run.start, tri_range_words(run));
    else
        memmove(objects.base + destination, objects.base + run.start, tri_range_words(run) * TRI_WORD_BYTES);
    return tri_range_words(run);
}

/* Accumulates the new object starts of one card, and writes them to `bitmap` together. The write is atomic
 * unless `filled` covers the card, because two workers may move objects into the same card. */
struct start_recorder {
    struct tri_bitmap bitmap;
    size_t card;
    uint64_t bits;
    struct tri_range filled; /* The contiguous range that this worker's latest objects occupy. */
};

TRI_INLINE void flush_starts(struct start_recorder *recorder, size_t next_card) {
    const size_t card_start = recorder->card * TRI_CARD_WORDS;
    if (recorder->bits && recorder->bitmap.words)
        tri_bitmap_or_word(recorder->bitmap, recorder->card, recorder->bits,
                           recorder->filled.start > card_start ||
                               recorder->filled.end < card_start + TRI_CARD_WORDS);
    recorder->card = next_card;
    recorder->bits = 0;
}

TRI_INLINE void record_start(struct start_recorder *recorder, struct tri_range object) {
    if (object.start / TRI_CARD_WORDS != recorder->card)
        flush_starts(recorder, object.start / TRI_CARD_WORDS);
    recorder->bits |= tri_get_bit_mask(object.start);
    recorder->filled =
        tri_range(object.start == recorder->filled.end ? recorder->filled.start : object.start, object.end);
}

/* Adjacent objects that stay adjacent are moved as one run. This limit ends a run while its objects, which
 * have just been scanned, are still cached. */
static constexpr size_t MAX_RUN_WORDS = TRI_BATCH(2048, 32);

TRI_INLINE void move_objects(const struct tri_compactor *compactor, struct tri_range source,
                             bool should_adjust_slots) {
    const struct tri_objects objects = compactor->objects;
    const struct tri_range cards = tri_cards_over(source);
    struct tri_range run = {0, 0};
    size_t run_destination = 0;
    size_t moved_words = 0;
    struct start_recorder recorder = {.bitmap = compactor->starts};
    for (size_t card = cards.start; card < cards.end; card++)
        for (uint64_t marks = tri_bitmap_cell(compactor->marks, card); marks;) {
            const size_t start = card * TRI_CARD_WORDS + tri_pop_bit(&marks);
            const size_t destination = get_new_address(compactor->plans, start);
            if (start != run.end || destination != run_destination + tri_range_words(run) ||
                tri_range_words(run) > MAX_RUN_WORDS) {
                moved_words += move_run(objects, run, run_destination);
                run.start = start;
                run_destination = destination;
            }
            const tri_header header = tri_header_at(objects, tri_ref_at(start));
            if (should_adjust_slots)
                tri_scan_object(objects, tri_ref_at(start), header, adjust_slot, compactor->plans);
            const size_t size_words = tri_size_words(objects, header);
            record_start(&recorder, tri_range(destination, destination + size_words));
            run.end = start + size_words;
        }
    tri_count(compactor->heap, &TRI_COPIED,
              (moved_words + move_run(objects, run, run_destination)) * TRI_WORD_BYTES);
    flush_starts(&recorder, 0);
    tri_stream_fence();
}

void tri_compactor_move_range(const struct tri_compactor *compactor, struct tri_range source) {
    move_objects(compactor, source, true);
}

void tri_compactor_slide_range(const struct tri_compactor *compactor, struct tri_range source) {
    move_objects(compactor, source, false);
}

/* ---- Parallel compaction ----
 *
 * Workers claim chunks of the source in address order. A chunk may be written only over chunks whose objects
 * have already been moved. Each worker publishes in `positions` an address below which it has nothing left to
 * move; that release pairs with the acquire in is_vacated_below. A worker stores a position before its first
 * claim, and the claims on `next_chunk_start` are acquire-release, so a worker with a later chunk sees that
 * position. A worker waits only for earlier chunks, so the worker with the earliest chunk never waits, and
 * there is no deadlock. */

static constexpr size_t CHUNK_CARDS = TRI_BATCH(512, 1);
static constexpr size_t CHUNK_WORDS = CHUNK_CARDS * TRI_CARD_WORDS;

struct parallel_move {
    const struct tri_compactor *compactor;
    struct tri_range source;
    unsigned worker_count;
    size_t *positions;       /* Atomic. By worker; SIZE_MAX until the worker has joined. */
    size_t next_chunk_start; /* Atomic. */
    struct tri_signal position_advanced;
};

/* Returns whether the card's live words are contiguous and already at their destination. */
static bool is_card_unmoved(const struct tri_card_plan *plan, size_t card) {
    const uint64_t beyond_first_run =
        (plan->live_mask + (plan->live_mask & -plan->live_mask)) & plan->live_mask;
    return !beyond_first_run &&
           plan->destination == card * TRI_CARD_WORDS + (size_t)__builtin_ctzll(plan->live_mask);
}

/* Returns the end of the highest range that the objects of `chunk` will be copied to, or 0 if none of them
 * moves. */
static size_t get_destination_end(const struct tri_compactor *compactor, struct tri_range chunk) {
    const struct tri_card_plan *const plans = compactor->plans;
    const struct tri_range cards = tri_cards_over(chunk);
    size_t highest_card = 0;
    for (size_t card = cards.start; card < cards.end; card++)
        if (plans[card].live_mask && !is_card_unmoved(&plans[card], card) &&
            plans[card].destination > plans[highest_card].destination)
            highest_card = card;
    if (!highest_card)
        return 0;
    const tri_ref last_object =
        tri_ref_at(highest_card * TRI_CARD_WORDS + tri_log2(tri_bitmap_cell(compactor->marks, highest_card)));
    return get_new_address(plans, last_object.bits) +
           tri_size_words(compactor->objects, tri_header_at(compactor->objects, last_object));
}

static bool is_vacated_below(const struct parallel_move *job, size_t end) {
    for (unsigned i = 0; i < job->worker_count; i++)
        if (__atomic_load_n(&job->positions[i], __ATOMIC_ACQUIRE) < end)
            return false;
    return true;
}

static void adjust_chunk(const struct tri_compactor *compactor, struct tri_range chunk) {
    const struct tri_range cards = tri_cards_over(chunk);
    for (size_t card = cards.start; card < cards.end; card++)
        for (uint64_t marks = tri_bitmap_cell(compactor->marks, card); marks;) {
            const tri_ref object = tri_ref_at(card * TRI_CARD_WORDS + tri_pop_bit(&marks));
            tri_scan_object(compactor->objects, object, tri_header_at(compactor->objects, object),
                            adjust_slot, compactor->plans);
        }
}

/* If the destination is still occupied, the worker adjusts the slots before it waits. Otherwise it adjusts
 * and moves in one pass, which is cheaper. */
static void move_chunk(struct parallel_move *job, struct tri_range chunk) {
    const size_t required_end = tri_min(get_destination_end(job->compactor, chunk), chunk.start);
    if (is_vacated_below(job, required_end)) {
        tri_compactor_move_range(job->compactor, chunk);
        return;
    }
    adjust_chunk(job->compactor, chunk);
    TRI_AWAIT(&job->position_advanced, is_vacated_below(job, required_end));
    tri_compactor_slide_range(job->compactor, chunk);
}

static void move_chunks(void *context, unsigned worker_id) {
    struct parallel_move *const job = context;
    size_t *const position = &job->positions[worker_id];
    __atomic_store_n(position, job->source.start, __ATOMIC_RELAXED);
    for (;;) {
        const size_t start = __atomic_fetch_add(&job->next_chunk_start, CHUNK_WORDS, __ATOMIC_ACQ_REL);
        __atomic_store_n(position, start, __ATOMIC_RELEASE);
        tri_signal_raise(&job->position_advanced);
        if (start >= job->source.end)
            return;
        move_chunk(job, tri_range(start, tri_min(start + CHUNK_WORDS, job->source.end)));
    }
}

void tri_compactor_move_range_parallel(const struct tri_compactor *compactor, struct tri_gang *gang,
                                       unsigned worker_count, struct tri_range source) {
    if (worker_count == 1 || tri_range_words(source) <= CHUNK_WORDS) {
        tri_compactor_move_range(compactor, source);
        return;
    }
    size_t positions[worker_count];
    for (unsigned i = 0; i < worker_count; i++)
        positions[i] = SIZE_MAX;
    struct parallel_move job = {.compactor = compactor,
                                .source = source,
                                .worker_count = worker_count,
                                .positions = positions,
                                .next_chunk_start = source.start};
    tri_gang_run(gang, worker_count, move_chunks, &job);
}

void tri_compactor_reset_range(const struct tri_compactor *compactor, struct tri_range source) {
    const struct tri_range cards = tri_cards_over(source);
    memset(compactor->plans + cards.start, 0, tri_range_words(cards) * sizeof *compactor->plans);
    tri_bitmap_wipe(compactor->marks, source);
}
