/* Regions and their roles. Young regions are allocated from the top of the heap and old ones from the bottom,
 * which leaves long runs of free regions between them for humongous objects. The top is `young_end_index`,
 * which an expansion does not move. It rises only when no region below it is free, so eden reuses resident
 * regions before it touches new ones. */
#include "g1.h"

static void add_used_words(struct g1 *g1, size_t size_words) {
    __atomic_store_n(&g1->used_words, g1->used_words + size_words, __ATOMIC_RELAXED);
}

void tri_g1_set_role(struct g1 *g1, size_t index, enum g1_role role, size_t top) {
    g1->region_counts[g1_get_role(g1, index)]--;
    g1->region_counts[role]++;
    tri_regions_set_allocated(&g1->pool, index, role != G1_FREE);
    g1->regions[index].top = top;
    __atomic_store_n(&g1->min_object_starts[index], g1_get_region_range(g1, index).start, __ATOMIC_RELAXED);
    __atomic_store_n(&g1->regions[index].role, role, __ATOMIC_RELAXED);
}

bool tri_g1_init_heap(struct g1 *g1, size_t region_words, struct tri_error *error) {
    tri_lock_init(&g1->lock);
    if (!tri_regions_init(&g1->pool, g1->heap, region_words, g1->options.heap_bounds.max_words / region_words,
                          error))
        return false;
    g1->objects = tri_heap_objects(g1->heap);
    g1->regions = tri_heap_allocate_table(g1->heap, g1->pool.end * sizeof *g1->regions, error);
    g1->min_object_starts =
        tri_heap_allocate_table(g1->heap, g1->pool.end * sizeof *g1->min_object_starts, error);
    g1->candidates = tri_heap_allocate_table(g1->heap, g1->pool.end * sizeof *g1->candidates, error);
    if (!g1->regions || !g1->min_object_starts || !g1->candidates)
        return false;
    G1_EACH_REGION (g1, index)
        g1->regions[index].top = g1->min_object_starts[index] = g1_get_region_range(g1, index).start;
    g1->region_counts[G1_FREE] = tri_regions_get_count(&g1->pool);
    tri_regions_resize(&g1->pool, g1->options.heap_bounds.initial_words / region_words);
    g1->young_end_index = g1->pool.committed_end;
    return tri_bitmap_of_words(&g1->starts, g1->heap, error) &&
           tri_remsets_init(&g1->remsets, &g1->pool, error) &&
           tri_cards_init(&g1->card_tables[0], g1->heap, error) &&
           tri_cards_init(&g1->card_tables[1], g1->heap, error) &&
           tri_bitmap_init_for_cards(&g1->unrefined_cards, g1->heap, error) &&
           tri_bitmap_init_for_cards(&g1->young_cards, g1->heap, error);
}

static size_t allocate_region(struct g1 *g1, enum g1_role role) {
    const size_t index = g1_is_old(role) ? tri_regions_allocate(&g1->pool, TRI_LOWEST_REGION)
                                         : tri_regions_allocate_below(&g1->pool, g1->young_end_index);
    g1->young_end_index = tri_max(g1->young_end_index, index + 1);
    return index;
}

struct tri_range tri_g1_allocate_words(struct g1 *g1, enum g1_role role, size_t min_words, size_t max_words,
                                       size_t max_regions) {
    size_t index = g1->allocation_regions[role];
    if (!index || g1->regions[index].top + min_words > g1_get_region_range(g1, index).end) {
        index = g1->region_counts[role] < max_regions ? allocate_region(g1, role) : 0;
        if (!index)
            return tri_range(0, 0);
        tri_g1_set_role(g1, index, role, g1_get_region_range(g1, index).start);
        g1->allocation_regions[role] = index;
    }
    const size_t start = g1->regions[index].top;
    g1->regions[index].top = tri_min(start + max_words, g1_get_region_range(g1, index).end);
    add_used_words(g1, g1->regions[index].top - start);
    return tri_range(start, g1->regions[index].top);
}

void tri_g1_set_humongous_roles(struct g1 *g1, struct tri_range object) {
    const size_t first = tri_regions_get_index(&g1->pool, object.start);
    tri_g1_set_role(g1, first, G1_HUMONGOUS, object.end);
    for (size_t index = first + 1; g1_get_region_range(g1, index).start < object.end; index++) {
        tri_g1_set_role(g1, index, G1_HUMONGOUS_TAIL, g1_get_region_range(g1, index).start);
        __atomic_store_n(&g1->min_object_starts[index], object.start, __ATOMIC_RELAXED);
    }
}

tri_ref tri_g1_allocate_humongous(struct g1 *g1, size_t size_words) {
    const size_t region_count = tri_divide_up(size_words, g1_get_region_words(g1));
    const size_t start = g1_get_region_range(g1, tri_regions_allocate_run(&g1->pool, region_count)).start;
    if (start) {
        tri_g1_set_humongous_roles(g1, tri_range(start, start + size_words));
        add_used_words(g1, size_words);
        g1->humongous_allocated_words += region_count * g1_get_region_words(g1);
    }
    return tri_ref_at(start);
}

void tri_g1_untrack_region(struct g1 *g1, size_t index) {
    tri_remset_clear(&g1->remsets, index);
    g1->regions[index].tracking = G1_UNTRACKED;
}

/* An eagerly reclaimed humongous object may still be on a mark stack. Resetting the region's `tams` entry
 * makes the marker skip it. */
void tri_g1_free_region(struct g1 *g1, size_t index) {
    const size_t start = g1_get_region_range(g1, index).start;
    if (g1_is_old(g1_get_role(g1, index))) {
        tri_bitmap_wipe(g1->starts, g1_get_used_range(g1, index));
    } else if (g1_get_role(g1, index) == G1_HUMONGOUS) {
        tri_bitmap_wipe(g1->starts, tri_range(start, start + 1));
        if (g1_get_stage(g1) == G1_MARKING && !TRI_FAULT("eager-reclaim-on-mark-stack"))
            tri_bitmap_wipe(g1->marker.marks, tri_range(start, start + 1));
    }
    g1->tams[index] = start;
    tri_g1_untrack_region(g1, index);
    do {
        tri_g1_set_role(g1, index, G1_FREE, g1_get_region_range(g1, index).start);
        index++;
    } while (index < g1->pool.end && g1_get_role(g1, index) == G1_HUMONGOUS_TAIL);
}

/* The regions `indexes` must be free. The card tables are kept, because they are only 1/512 of the heap. */
static void uncommit_side_tables(struct g1 *g1, struct tri_range indexes) {
    const size_t region_cards = g1_get_region_words(g1) / TRI_CARD_WORDS;
    const size_t first_card = indexes.start * region_cards;
    const size_t card_count = tri_range_words(indexes) * region_cards;
    tri_zero_table(g1->starts.words + first_card, card_count * sizeof *g1->starts.words);
    tri_zero_table(g1->marker.marks.words + first_card, card_count * sizeof *g1->marker.marks.words);
    tri_zero_table(g1->compactor.plans + first_card, card_count * sizeof *g1->compactor.plans);
    tri_remsets_uncommit(&g1->remsets, indexes);
}

void tri_g1_set_committed_count(struct g1 *g1, size_t committed_count) {
    size_t excess_count = tri_saturating_sub(tri_regions_get_committed_count(&g1->pool), committed_count);
    /* Visits the runs of free regions in the order in which tri_regions_resize uncommits them. */
    for (size_t index = g1->pool.committed_end; excess_count && index > g1->pool.first;) {
        const size_t run_end = index;
        for (; excess_count && index > g1->pool.first && tri_regions_is_committed(&g1->pool, index - 1) &&
               !tri_regions_is_allocated(&g1->pool, index - 1);
             excess_count--)
            g1->regions[--index].has_stale_marks = false;
        if (index < run_end)
            uncommit_side_tables(g1, tri_range(index, run_end));
        else
            index--;
    }
    tri_regions_resize(&g1->pool, committed_count);
    g1->young_end_index =
        tri_min(g1->young_end_index, g1->pool.first + tri_regions_get_committed_count(&g1->pool));
}

void tri_g1_recompute_used_words(struct g1 *g1) {
    size_t used_words = 0;
    G1_EACH_REGION (g1, index)
        used_words += tri_range_words(g1_get_used_range(g1, index));
    __atomic_store_n(&g1->used_words, used_words, __ATOMIC_RELAXED);
}

void tri_g1_log_regions(const struct g1 *g1, const size_t counts_before[G1_ROLE_COUNT]) {
    const size_t *const before = counts_before;
    const size_t *const after = g1->region_counts;
    const tri_gc_id gc = tri_get_pause_id(g1->heap);
    tri_log(g1->heap, gc, TRI_LOG_INFO, "gc,heap", "Eden regions: %zu->%zu(%zu)", before[G1_EDEN],
            after[G1_EDEN], g1->eden_target_regions);
    tri_log(g1->heap, gc, TRI_LOG_INFO, "gc,heap", "Survivor regions: %zu->%zu(%zu)", before[G1_SURVIVOR],
            after[G1_SURVIVOR], g1->max_survivor_regions);
    tri_log(g1->heap, gc, TRI_LOG_INFO, "gc,heap", "Old regions: %zu->%zu",
            before[G1_OLD] + before[G1_OLD_DATA], after[G1_OLD] + after[G1_OLD_DATA]);
    tri_log(g1->heap, gc, TRI_LOG_INFO, "gc,heap", "Humongous regions: %zu->%zu",
            before[G1_HUMONGOUS] + before[G1_HUMONGOUS_TAIL], after[G1_HUMONGOUS] + after[G1_HUMONGOUS_TAIL]);
}

/* Only an allocation region can use the space above its top. In other regions that space is reported as
 * fragmentation. */
void tri_g1_report_occupancy(void *self, struct tri_surveyor *surveyor) {
    static const struct tri_space kinds[G1_ROLE_COUNT] = {
        [G1_FREE] = {.name = "free", .role = TRI_SPACE_FREE},
        [G1_EDEN] = {.name = "eden", .role = TRI_SPACE_EDEN},
        [G1_SURVIVOR] = {.name = "survivor", .role = TRI_SPACE_SURVIVOR},
        [G1_OLD] = {.name = "old"},
        [G1_OLD_DATA] = {.name = "old"},
        [G1_HUMONGOUS] = {.name = "humongous"},
        [G1_HUMONGOUS_TAIL] = {.name = "humongous"}};
    struct g1 *const g1 = self;
    /* Adding the empty spaces first gives every snapshot the same kinds in the same order. */
    for (enum g1_role role = 0; role < G1_ROLE_COUNT; role++)
        tri_survey_add_space(surveyor, kinds[role]);
    tri_lock(&g1->lock);
    G1_EACH_REGION (g1, index) {
        const enum g1_role role = g1_get_role(g1, index);
        struct tri_space space = kinds[role];
        space.words = g1_get_region_range(g1, index);
        const size_t top = tri_min(
            g1->regions[tri_regions_get_index(&g1->pool, g1->min_object_starts[index])].top, space.words.end);
        space.used_words = top - space.words.start;
        space.top = role == G1_FREE || index == g1->allocation_regions[role] ? top : space.words.end;
        if (tri_regions_is_committed(&g1->pool, index))
            tri_survey_add_space(surveyor, space);
    }
    tri_unlock(&g1->lock);
}

bool tri_g1_is_data_region(const struct g1 *g1, size_t index) {
    if (g1_get_role(g1, index) != G1_HUMONGOUS)
        return g1_get_role(g1, index) == G1_OLD_DATA;
    return tri_get_type_info(g1->objects,
                             tri_header_at(g1->objects, tri_ref_at(g1_get_region_range(g1, index).start)))
               ->shape == TRI_SHAPE_DATA;
}

struct tri_card_walk tri_g1_make_card_walk(const struct g1 *g1, struct tri_bitmap cards,
                                           struct tri_range words) {
    return tri_make_region_card_walk(g1->objects, cards, g1->starts, words, g1->min_object_starts,
                                     g1->pool.shift);
}

/* Returns the end of the words of a region that may have a bit in `starts`. */
static size_t get_start_limit(const struct g1 *g1, size_t index) {
    if (g1_is_old(g1_get_role(g1, index)))
        return g1->regions[index].top;
    return g1_get_region_range(g1, index).start + (g1_get_role(g1, index) == G1_HUMONGOUS);
}

bool tri_g1_check_invariants(const void *self, struct tri_error *error) {
    const struct g1 *const g1 = self;
    G1_EACH_REGION (g1, index) {
        if (!tri_regions_is_committed(&g1->pool, index))
            continue;
        const struct tri_range empty_range =
            tri_range(get_start_limit(g1, index), g1_get_region_range(g1, index).end);
        if (tri_bitmap_find_first(g1->starts, empty_range) != empty_range.end)
            return tri_fail(error, TRI_VIOLATION, "region %zu has a start bit where it has no old object",
                            index);
        if (!g1->regions[index].has_stale_marks &&
            tri_bitmap_find_first_except(g1->marker.marks, g1->starts, g1_get_region_range(g1, index)) !=
                empty_range.end)
            return tri_fail(error, TRI_VIOLATION, "region %zu has a mark where no old object starts", index);
        if (g1->regions[index].tracking == G1_UNTRACKED && tri_remset_count_cards(&g1->remsets, index))
            return tri_fail(error, TRI_VIOLATION, "region %zu is not tracked, but has a remembered set",
                            index);
    }
    return true;
}
