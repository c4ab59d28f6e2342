/* Applies the decisions of the adaptive size policy (ergonomics.h) to the spaces. With
 * -XX:-UseAdaptiveSizePolicy, the generations are resized by the ratio flags instead. */
#include "parallel.h"

/* As in HotSpot, a survivor space has the average size of the survivors plus SURVIVOR_PADDING deviations, up
 * to 1 / MAX_SURVIVOR_DIVISOR of the young generation. */
static constexpr double SURVIVOR_WEIGHT = 0.1;
static constexpr double SURVIVOR_PADDING = 3;
static constexpr size_t MAX_SURVIVOR_DIVISOR = 3;

/* Mutators cannot allocate in a survivor space, so those spaces must shrink as the heap fills. One exceeds
 * the size that SurvivorRatio gives only up to 1 / OLD_FREE_DIVISOR of the free memory of old. */
static constexpr size_t OLD_FREE_DIVISOR = 4;

static size_t choose_survivor_words(const struct parallel *gc) {
    const struct tri_generation_sizes *const sizes = &gc->generations.sizes;
    const size_t max_words =
        tri_clamp(tri_free_space_get_available_words(&gc->generations.old) / OLD_FREE_DIVISOR,
                  tri_compute_survivor_words(sizes, sizes->young.max_words),
                  sizes->young.max_words / MAX_SURVIVOR_DIVISOR);
    const size_t predicted_words =
        (size_t)tri_average_get_padded(&gc->ergonomics.survived_words, SURVIVOR_PADDING);
    return tri_clamp(tri_round_up(predicted_words, sizes->unit_words), sizes->unit_words,
                     tri_round_down(max_words, sizes->unit_words));
}

/* Uncommits the words from `start` upwards that are outside the capacity of every young space. */
static void uncommit_gaps(const struct tri_generations *generations, size_t start) {
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++) {
        const struct tri_bump_space *const space = &generations->young[i];
        const struct tri_range gap =
            tri_range(tri_max(tri_bump_space_get_committed_range(space).end, start), space->reserved.end);
        if (gap.start < gap.end)
            tri_heap_uncommit(generations->heap, gap);
    }
}

/* Both sizes must be multiples of `unit_words`. The start of the from-space cannot move because it contains
 * the survivors, so reaching the requested sizes may take a few scavenges. */
static void set_young_sizes(struct tri_generations *generations, size_t eden_words, size_t survivor_words) {
    const size_t end = generations->young[TRI_SURVIVOR_1].reserved.end;
    const struct tri_range previous = generations->young[TRI_SURVIVOR_0].reserved;
    const struct tri_range survivors =
        tri_bump_space_get_used_range(&generations->young[generations->from_space]);
    if (generations->from_space == TRI_SURVIVOR_0) {
        const size_t min_end =
            tri_round_up(tri_max(survivors.end, survivors.start + 1), generations->sizes.unit_words);
        tri_generations_set_young_bounds(generations, survivors.start,
                                         tri_max(end - survivor_words, min_end));
    } else {
        tri_generations_set_young_bounds(generations,
                                         tri_min(end - 2 * survivor_words, survivors.start - survivor_words),
                                         survivors.start);
    }
    tri_bump_space_resize(&generations->young[TRI_EDEN], eden_words);
    tri_bump_space_resize(&generations->young[TRI_SURVIVOR_0], survivor_words);
    tri_bump_space_resize(&generations->young[TRI_SURVIVOR_1], survivor_words);

    /* A space that has moved leaves its pages behind. A young generation of fixed size soon reuses them. */
    const struct tri_range current = generations->young[TRI_SURVIVOR_0].reserved;
    if ((current.start != previous.start || current.end != previous.end) &&
        generations->sizes.young.min_words < generations->sizes.young.max_words)
        uncommit_gaps(generations, tri_min(previous.start, current.start));
}

static void adapt_young_sizes(struct parallel *gc) {
    const struct tri_generation_sizes *const sizes = &gc->generations.sizes;
    const size_t survivor_words = choose_survivor_words(gc);
    const size_t eden_words =
        tri_ps_compute_next_words(&gc->ergonomics, &gc->ergonomics.young, gc->target_eden_words);
    const size_t young_words = tri_clamp(
        eden_words + 2 * survivor_words,
        tri_max(sizes->young.min_words, 2 * survivor_words + sizes->unit_words), sizes->young.max_words);
    gc->target_eden_words = young_words - 2 * survivor_words;
    set_young_sizes(&gc->generations, tri_round_up(gc->target_eden_words, sizes->unit_words), survivor_words);
}

void tri_ps_resize_after_scavenge(struct parallel *gc, size_t promoted_words) {
    struct tri_generations *const generations = &gc->generations;
    if (!gc->uses_adaptive_sizes) {
        tri_generations_resize_young(generations);
        return;
    }
    struct tri_tenuring *const tenuring = &generations->tenuring;
    const struct tri_bump_space *const from_space = &generations->young[generations->from_space];
    const bool has_overflowed = generations->survivors_overflowed;
    const size_t survived_words =
        tri_bump_space_get_used_words(from_space) + (has_overflowed ? promoted_words : 0);
    tri_average_add(&gc->ergonomics.survived_words, (double)survived_words, SURVIVOR_WEIGHT);
    if (tenuring->max_threshold <= TRI_MAX_AGE)
        tenuring->threshold = tri_ps_compute_next_threshold(&gc->ergonomics, tenuring->threshold,
                                                            tenuring->max_threshold, has_overflowed);
    adapt_young_sizes(gc);
    tri_tenuring_log_threshold(tenuring, generations->heap, tri_bump_space_get_capacity_words(from_space));
}

void tri_ps_resize_after_compaction(struct parallel *gc) {
    struct tri_generations *const generations = &gc->generations;
    if (!gc->uses_adaptive_sizes) {
        tri_generations_resize_old(generations);
        tri_generations_resize_young(generations);
        return;
    }
    struct tri_free_space *const old = &generations->old;
    const size_t used_words = tri_free_space_used_words(old);
    const size_t promotion_words = tri_generations_predict_promotion_words(generations);

    /* Old must have free memory for the predicted promotion, or the next collection would be full too. */
    const size_t free_words =
        tri_max(tri_ps_compute_next_words(&gc->ergonomics, &gc->ergonomics.full,
                                          tri_free_space_capacity_words(old) - used_words),
                2 * promotion_words);
    tri_free_space_resize(old, tri_clamp(used_words + free_words, generations->sizes.old.min_words,
                                         generations->sizes.old.max_words));
    if (generations->young_not_evacuated || tri_free_space_get_available_words(old) < promotion_words)
        tri_generations_maximize_eden(generations);
}

/* The adaptive policy shrinks a generation by a few percent in each collection, so an idle program would keep
 * its peak size. */
void tri_ps_shrink_generations(struct parallel *gc) {
    struct tri_generations *const generations = &gc->generations;
    const struct tri_generation_sizes *const sizes = &generations->sizes;
    struct tri_free_space *const old = &generations->old;
    const struct tri_free_ratios ratios = {0, sizes->free_ratios.max_percent};
    if (ratios.max_percent == 100 || generations->young_not_evacuated)
        return;
    tri_free_space_resize(old, tri_capacity_for(ratios, tri_free_space_used_words(old),
                                                tri_free_space_capacity_words(old), sizes->old));
    size_t current_words = 0;
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        current_words += tri_bump_space_get_capacity_words(&generations->young[i]);
    const size_t young_words = tri_compute_young_words(sizes, tri_free_space_capacity_words(old));
    if (young_words >= current_words)
        return;
    const size_t survivor_words = tri_compute_survivor_words(sizes, young_words);
    gc->target_eden_words = young_words - 2 * survivor_words;
    set_young_sizes(generations, gc->target_eden_words, survivor_words);
    /* The averages describe the larger eden, and would make the next scavenge undo the change. */
    generations->promoted_words = gc->ergonomics.survived_words = (struct tri_average){};
}
