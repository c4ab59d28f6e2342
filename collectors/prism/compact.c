/* The fallback full GC: a stop-the-world sliding compaction, for a heap so fragmented that concurrent cycles
 * cannot satisfy an allocation. */
#include "prism.h"

static const struct tri_phase MARK = {.name = "mark", .title = "Phase 1: Mark live objects"};
static const struct tri_phase MOVE = {.name = "move", .title = "Phase 2: Compact"};

static void mark_live_objects(void *self) {
    struct prism *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    const struct tri_marker *const marker = &paced->marker;
    TRI_EACH_REGION (index, paced)
        if (tri_regions_is_allocated(&paced->regions, index)) {
            const struct tri_range words = tri_regions_get_range(&paced->regions, index);
            tri_bitmap_wipe(marker->marks, words);
            tri_bitmap_wipe(marker->live_words, words);
            marker->newborn_zones[index] = false;
        }
    /* Zeroing the table uncommits its pages, which offsets the memory that the compactor's tables need. */
    tri_zero_table(marker->newborn.words,
                   tri_cards_over(marker->live_words_range).end * sizeof *marker->newborn.words);
    tri_marker_mark_heap(&paced->full_marker, &paced->pause_gang, paced->pause_gang.size,
                         (struct tri_marking_options){.compactor = &gc->compactor});
    tri_large_space_sweep(&paced->large, false);
}

static size_t find_next_allocated_region(const struct tri_regions *regions, size_t index) {
    for (index = tri_max(index + 1, regions->first);
         index < regions->end && !tri_regions_is_allocated(regions, index);)
        index++;
    return index;
}

/* Assigns the new addresses, and sets the words that they occupy in `marker.live_words` for the sweep. A
 * region's live objects fit in that region, so `destination_index` never passes `index`. */
static void plan_small_objects(struct prism *gc) {
    const struct tri_regions *const regions = &gc->paced.regions;
    size_t destination_index = find_next_allocated_region(regions, 0);
    struct tri_range destination = tri_regions_get_range(regions, destination_index);
    for (size_t index = destination_index; index < regions->end;
         index = find_next_allocated_region(regions, index))
        for (struct tri_range source = tri_regions_get_range(regions, index);;) {
            const size_t start = destination.start;
            const bool is_done = tri_compactor_plan_range(&gc->compactor, &source, &destination);
            tri_bitmap_fill(gc->paced.marker.live_words, tri_range(start, destination.start));
            if (is_done)
                break;
            destination_index = find_next_allocated_region(regions, destination_index);
            destination = tri_regions_get_range(regions, destination_index);
        }
}

typedef void source_fn(const struct tri_compactor *compactor, struct tri_range source);

static void visit_allocated_regions(struct prism *gc, source_fn *visit) {
    const struct tri_regions *const regions = &gc->paced.regions;
    for (size_t index = 0; (index = find_next_allocated_region(regions, index)) < regions->end;)
        visit(&gc->compactor, tri_regions_get_range(regions, index));
}

static void pin_large_object(void *compactor, tri_ref object, size_t) {
    tri_compactor_pin_object(compactor, object);
}

static void plan_large_object(void *compactor, tri_ref object, size_t new_address) {
    tri_compactor_set_destination(compactor, object, new_address);
}

static void adjust_large_object(void *compactor, tri_ref object, size_t) {
    tri_compactor_adjust_object(compactor, object);
}

static void reset_large_plan(void *compactor, tri_ref object, size_t) {
    tri_compactor_reset_range(compactor, tri_range(object.bits, object.bits + 1));
}

static void move_objects(void *self) {
    struct prism *const gc = self;
    struct tri_large_space *const large = &gc->paced.large;
    const bool should_compact_large = tri_paced_heap_should_compact_large(&gc->paced);
    tri_large_space_visit_objects(large, should_compact_large ? plan_large_object : pin_large_object,
                                  &gc->compactor);
    plan_small_objects(gc);
    tri_compactor_adjust_roots(&gc->compactor, &gc->paced.pause_gang, gc->paced.pause_gang.size);
    tri_large_space_visit_objects(large, adjust_large_object, &gc->compactor);
    visit_allocated_regions(gc, tri_compactor_move_range);
    visit_allocated_regions(gc, tri_compactor_reset_range);
    tri_large_space_visit_objects(large, reset_large_plan, &gc->compactor);
    tri_zero_table(gc->compactor.plans, tri_cards_over(large->words).end * sizeof *gc->compactor.plans);
    if (should_compact_large)
        tri_large_space_compact(large);
}

void tri_prism_compact_heap(void *self) {
    struct prism *const gc = self;
    gc->has_card_barrier = gc->has_sticky_marks = false;
    gc->next_min_hole_words = 0;
    tri_visit_mutators(gc->paced.heap, tri_prism_set_barrier, gc);
    tri_step(gc->paced.heap, &MARK, mark_live_objects, gc);
    tri_step(gc->paced.heap, &MOVE, move_objects, gc);
    tri_prism_begin_sweep(gc);
    while (tri_prism_sweep_batch(gc))
        continue;
    tri_prism_end_sweep(gc);
}
