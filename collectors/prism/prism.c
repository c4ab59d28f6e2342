/* A cycle marks a snapshot of the heap (SATB) and then sweeps. Young cycles use sticky mark bits (Demers et
 * al. 1990): an object that is still marked from an earlier cycle is old, and the cycle traces only from the
 * roots and from old objects in dirty cards.
 *
 * Invariant, while `has_card_barrier` is set: if a slot of a marked object refers to an unmarked object, then
 * its card is dirty in the active table, or the current marking will reach the target.
 *
 * The snapshot pause flips `active_table_index`. A reference that a mutator stored before the pause has its
 * card in the inactive table, which the cycle thread drains and the workers scan. If a mutator overwrites
 * that reference first, the SATB barrier logs it. A reference stored after the pause has its card in the
 * active table, which no thread cleans until after the next snapshot. No card is cleaned while a mutator can
 * dirty it, so the barrier needs no fence. */
#include "barrier.h"

#include "prism.h"

#include <limits.h>

static const struct tri_phase CLEAR = {.name = "clear-marks", .title = "Concurrent Clear Marks"};
static const struct tri_phase SNAPSHOT = {.name = "initial-mark", .title = "Pause Initial Mark"};
static const struct tri_phase MARK = {.name = "mark", .title = "Concurrent Mark"};
static const struct tri_phase MARK_YOUNG = {.name = "mark-young", .title = "Concurrent Mark Young"};
static const struct tri_phase REMARK = {.name = "remark", .title = "Pause Remark"};
static const struct tri_phase SWEEP = {.name = "sweep", .title = "Concurrent Sweep"};

static const struct tri_flag prism_flag_list[] = {
    TRI_INT_FLAG("PrismYoungCycles", 1, 0, 2,
                 "When to run young cycles. 0: never. 1: when full cycles are expensive and young cycles are "
                 "more efficient. 2: whenever possible.",
                 .stress = {.low = 1, .high = 2, .always = true}),
};

/* Draining this many card groups takes a few microseconds, which bounds the delay of a safepoint. */
constexpr size_t CARD_GROUPS_PER_YIELD = TRI_BATCH(1024, 1);

void tri_prism_set_barrier(void *self, struct tri_mutator *m) {
    struct prism *const gc = self;
    m->cards = gc->has_card_barrier ? gc->card_tables[gc->active_table_index].states : nullptr;
    tri_satb_attach(&gc->paced.satb, m);
}

static void detach_mutator(void *self, struct tri_mutator *m) {
    tri_prism_release_holes(self, m);
    tri_satb_detach(&((struct prism *)self)->paced.satb, m);
}

static bool has_marks_in_region(struct prism *gc, size_t index) {
    tri_lock(&gc->paced.lock);
    const bool has_marks = gc->regions[index].has_marks;
    tri_unlock(&gc->paced.lock);
    return has_marks;
}

/* ---- Phases ---- */

static void clear_marks(void *self) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    gc->has_sticky_marks = false;
    tri_large_space_clear_marks(&paced->large);
    TRI_EACH_REGION (index, paced) {
        if (has_marks_in_region(gc, index)) {
            tri_bitmap_wipe(paced->marker.marks, tri_regions_get_range(&paced->regions, index));
            tri_bitmap_wipe(paced->marker.live_words, tri_regions_get_range(&paced->regions, index));
        }
        if (!tri_yield(paced->heap))
            return;
    }
}

static void take_snapshot(void *self) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    gc->has_card_barrier =
        gc->young_mode == PRISM_YOUNG_ALWAYS ||
        (gc->young_mode == PRISM_YOUNG_ADAPTIVE &&
         tri_prism_should_enable_cards(&gc->policy, tri_paced_heap_get_words_per_ns(paced)));
    gc->active_table_index ^= !TRI_FAULT("cards-not-swapped");
    tri_visit_mutators(paced->heap, tri_prism_set_barrier, gc);
    gc->snapshot_spans[PRISM_SMALL_SPAN] = tri_regions_get_committed_span(&paced->regions);
    gc->snapshot_spans[PRISM_LARGE_SPAN] = tri_large_space_get_span(&paced->large);
    gc->snapshot_used_words = tri_paced_heap_get_usage(paced).used_bytes / TRI_WORD_BYTES;
    tri_marker_begin_with_options(&paced->marker, tri_heap_extent_words(paced->heap),
                                  (struct tri_marking_options){.is_sticky = !gc->is_full_cycle});
    tri_paced_heap_take_snapshot(paced, gc->is_full_cycle ? TRI_TRUE_ROOTS : TRI_ALL_ROOTS);
}

/* Returns false if the cycle has been aborted. */
static bool drain_inactive_table(struct prism *gc, struct tri_range words) {
    const struct tri_cards table = gc->card_tables[gc->active_table_index ^ !TRI_FAULT("cards-not-swapped")];
    struct tri_dispenser all_card_groups = tri_dispenser(tri_get_card_groups(words));
    for (struct tri_range card_groups; tri_dispense(&all_card_groups, CARD_GROUPS_PER_YIELD, &card_groups);) {
        tri_cards_drain_marked(table, card_groups, gc->dirty_cards, (struct tri_bitmap){});
        if (!tri_yield(gc->paced.heap))
            return false;
    }
    return true;
}

/* Drains the inactive table into `dirty_cards`, omitting regions without old objects. Returns false if the
 * cycle has been aborted. */
static bool gather_cards(struct prism *gc) {
    for (size_t i = 0; i < PRISM_SPAN_COUNT; i++)
        tri_bitmap_wipe(gc->dirty_cards, tri_cards_over(gc->snapshot_spans[i]));
    for (size_t i = 0; i < PRISM_SPAN_COUNT; i++)
        if (!drain_inactive_table(gc, gc->snapshot_spans[i]))
            return false;
    const size_t end_index =
        tri_regions_get_index(&gc->paced.regions, gc->snapshot_spans[PRISM_SMALL_SPAN].end);
    for (size_t index = gc->paced.regions.first; index < end_index; index++)
        if (!has_marks_in_region(gc, index))
            tri_bitmap_clear(gc->dirty_cards,
                             tri_cards_over(tri_regions_get_range(&gc->paced.regions, index)));
    return true;
}

static void scan_dirty_cards(void *self, struct tri_mark_worker *worker) {
    for (size_t i = 0; i < PRISM_SPAN_COUNT; i++)
        tri_mark_from_cards(worker, &((struct prism *)self)->card_walks[i]);
}

static void mark_snapshot(void *self) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    for (size_t i = 0; i < PRISM_SPAN_COUNT; i++)
        gc->card_walks[i] =
            tri_make_card_walk(paced->objects, gc->dirty_cards, paced->marker.marks, gc->snapshot_spans[i]);
    if ((!gc->had_card_barrier || gather_cards(gc)) &&
        tri_marker_trace(&paced->marker, &paced->concurrent_gang, paced->concurrent_gang.size,
                         gc->is_full_cycle ? nullptr : scan_dirty_cards, gc))
        tri_satb_converge(&paced->satb, &paced->concurrent_gang);
}

static void finish_marking(void *self) {
    struct prism *const gc = self;
    tri_satb_finish(&gc->paced.satb, &gc->paced.serial_gang);
    tri_satb_stop(&gc->paced.satb);
    gc->has_sticky_marks = gc->has_card_barrier;
    gc->remark_used_words = tri_paced_heap_get_usage(gc).used_bytes / TRI_WORD_BYTES;
    tri_prism_begin_sweep(gc);
}

static void sweep_regions(void *self, unsigned) {
    while (tri_prism_sweep_batch(self) && tri_yield(((struct prism *)self)->paced.heap))
        continue;
}

/* The large space is swept first, because a mutator that needs a small hole can sweep a region itself. */
static void sweep_heap(void *self) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    if (!tri_large_space_sweep(&paced->large, true))
        return;
    if (!gc->has_card_barrier)
        tri_large_space_clear_marks(&paced->large);
    if (tri_gang_run(&paced->concurrent_gang, paced->concurrent_gang.size, sweep_regions, gc))
        tri_prism_end_sweep(gc);
}

static bool can_run_young_cycle(const struct prism *gc) {
    return gc->has_sticky_marks &&
           (gc->young_mode == PRISM_YOUNG_ALWAYS ? tri_prism_has_enough_free_memory(&gc->policy)
                                                 : tri_prism_should_run_young_cycle(&gc->policy));
}

static void finish_cycle(struct prism *gc, uint64_t cycle_ns) {
    struct tri_paced_heap *const paced = &gc->paced;
    const size_t live_words = gc->sweep_totals.live_words + tri_large_space_get_used_words(&paced->large);
    const size_t freed_words = tri_saturating_sub(gc->remark_used_words, live_words);
    const size_t limit_words = tri_paced_heap_get_usage(paced).capacity_bytes / TRI_WORD_BYTES;
    const size_t free_words = tri_saturating_sub(limit_words + freed_words, gc->snapshot_used_words);
    tri_prism_record_cycle(&gc->policy, gc->is_full_cycle, (double)cycle_ns, free_words, freed_words);
    tri_paced_heap_end_cycle(paced, gc->is_full_cycle,
                             can_run_young_cycle(gc) && gc->policy.young_ns > 0 ? gc->policy.young_ns
                                                                                : gc->policy.full_ns);
}

static void run_cycle(void *self) {
    struct prism *const gc = self;
    struct tri_heap *const heap = gc->paced.heap;
    const uint64_t start_ns = tri_now_ns();
    gc->is_full_cycle = tri_paced_heap_begin_cycle(&gc->paced, can_run_young_cycle(gc));
    gc->had_card_barrier = gc->has_card_barrier;
    if (gc->is_full_cycle && gc->has_sticky_marks)
        tri_concurrent(heap, &CLEAR, clear_marks, gc);
    tri_pause(heap, &SNAPSHOT, take_snapshot, gc);
    tri_concurrent(heap, gc->is_full_cycle ? &MARK : &MARK_YOUNG, mark_snapshot, gc);
    tri_pause(heap, &REMARK, finish_marking, gc);
    tri_concurrent(heap, &SWEEP, sweep_heap, gc);
    if (tri_yield(heap))
        finish_cycle(gc, tri_now_ns() - start_ns);
}

/* ---- The descriptor ---- */

/* Allocation in holes is not counted per region, so `small_used_words` is divided evenly among the allocated
 * regions. The first of them gets the remainder. */
static struct tri_space describe_region(const void *self, size_t index) {
    const struct prism *const gc = self;
    const struct tri_regions *const regions = &gc->paced.regions;
    const struct tri_range words = tri_regions_get_range(regions, index);
    size_t gap_start = index;
    while (gap_start > regions->first && !tri_regions_is_allocated(regions, gap_start - 1))
        gap_start--;
    const bool is_first = gap_start == regions->first;
    return (struct tri_space){"small", TRI_SPACE_OLD, words, words.end,
                              gc->paced.small_used_words / regions->allocated_count +
                                  (is_first ? gc->paced.small_used_words % regions->allocated_count : 0)};
}

static void report_occupancy(void *self, struct tri_surveyor *surveyor) {
    tri_paced_heap_report_occupancy(self, surveyor, describe_region);
}

static bool is_allocated(const void *self, tri_ref object) {
    const struct prism *const gc = self;
    const struct tri_paced_heap *const paced = &gc->paced;
    if (!tri_range_contains(tri_paced_heap_get_small_range(paced), object.bits))
        return tri_large_space_has_object(&paced->large, object);
    const size_t index = tri_regions_get_index(&paced->regions, object.bits);
    return tri_regions_is_allocated(&paced->regions, index) &&
           (gc->regions[index].sweep_epoch == gc->sweep_epoch || !tri_is_white(&paced->marker, object));
}

static bool is_remembered(const void *self, const tri_slot *slot, tri_ref target) {
    const struct prism *const gc = self;
    const struct tri_marker *const marker = &gc->paced.marker;
    const size_t slot_word = tri_get_slot_word(gc->paced.objects, slot);
    const bool is_old = tri_range_contains(marker->live_words_range, slot_word) &&
                        tri_bitmap_test(marker->live_words, slot_word);
    return !gc->has_sticky_marks || gc->paced.satb.active || !is_old ||
           tri_bitmap_test(marker->marks, target.bits) ||
           tri_cards_get_state(gc->card_tables[gc->active_table_index], slot_word) != TRI_CARD_CLEAN;
}

/* Commits the tables for the initial heap, because the first touch of a huge page would stall a mutator for
 * milliseconds. */
static bool create_side_tables(struct prism *gc, struct tri_marker_config *config, struct tri_error *error) {
    struct tri_heap *const heap = gc->paced.heap;
    const struct tri_range words = tri_paced_heap_get_initial_range(&gc->paced);
    struct tri_bitmap *const bitmaps[] = {&config->live_words, &config->newborn};
    for (size_t i = 0; i < 2; i++) {
        if (!tri_bitmap_of_words(bitmaps[i], heap, error) ||
            !tri_cards_init(&gc->card_tables[i], heap, error))
            return false;
        tri_heap_commit_table(heap, bitmaps[i]->words, CHAR_BIT, words);
        tri_heap_commit_table(heap, gc->card_tables[i].states, TRI_CARD_WORDS, words);
    }
    return tri_bitmap_init_for_cards(&gc->dirty_cards, heap, error);
}

static bool create_prism(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    if (!tri_paced_heap_init(paced, heap, error))
        return false;
    TRI_IN_USE();
    gc->young_mode = (enum prism_young_mode)tri_flag_int(tri_heap_settings(heap), "PrismYoungCycles");
    gc->min_hole_words = TRI_MIN_CHUNK_WORDS;
    gc->next_unswept_index = paced->regions.end;
    struct tri_paced_heap_config config = {
        .collect_full = tri_prism_compact_heap,
        .marker.live_words_range = tri_paced_heap_get_small_range(paced),
        .marker.newborn_regions = tri_heap_allocate_table(
            heap, tri_regions_get_index(&paced->regions, tri_heap_extent_words(heap)), error)};
    gc->regions = tri_heap_allocate_table(heap, paced->regions.end * sizeof *gc->regions, error);
    return config.marker.newborn_regions && gc->regions && create_side_tables(gc, &config.marker, error) &&
           tri_paced_heap_configure(paced, &config, error) &&
           tri_compactor_init(&gc->compactor, heap, paced->marker.marks, (struct tri_bitmap){}, error);
}

static const struct tri_flag_table prism_flags = {"Prism", prism_flag_list, TRI_COUNT(prism_flag_list)};
static const struct tri_flag_table *const flags[] = {&tri_concurrent_flags, &prism_flags, nullptr};

static const char *const faults[] = {"newborn-swept",       "stale-holes-kept",
                                     "cards-not-swapped",   "new-large-object-stays-old",
                                     "satb-skip-on-atomic", nullptr};

const struct tri_collector tri_collector_prism = {
    .name = "prism",
    .summary = "concurrent mark-sweep with young cycles, for high throughput and short pauses",
    .log_name = "Prism",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_CONCURRENT | TRI_SNAPSHOT | TRI_DOUBLE_ADDRESS_SPACE,
    .flags = flags,
    .state_bytes = sizeof(struct prism),
    .mutator_bytes = sizeof(struct prism_mutator),
    .create = create_prism,
    .attach = tri_prism_set_barrier,
    .detach = detach_mutator,
    .exchange_tlab = tri_prism_exchange_tlab,
    .allocate = tri_prism_allocate_object,
    .survey = report_occupancy,
    .cycle = run_cycle,
    .is_allocated = is_allocated,
    .is_remembered = is_remembered,
    .faults = faults,
    TRI_PACED_HEAP_HOOKS,
};
