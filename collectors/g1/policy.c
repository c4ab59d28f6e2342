/* What to collect and when. This file applies the flags and model.c's predictions to the heap.
 */
#include "g1.h"

#include <stdlib.h>

/* Pauses are planned to take this fraction of the goal. The remainder absorbs prediction errors. */
constexpr double PLANNED_FRACTION = 0.75;

/* Young regions get at least this fraction of a mixed pause's budget, so that mutators can run between pauses
 * however many candidates remain. */
constexpr double MIN_YOUNG_FRACTION = 0.3;

/* Refinement rounds before each pause. More rounds leave fewer cards for the pause, but take CPU time from
 * mutators and marking. */
constexpr size_t REFINEMENT_ROUNDS = 4;

/* While `young_card_fraction` exceeds the limit, refinement runs only once every PAUSES_PER_PROBE pauses. */
constexpr double MAX_YOUNG_CARD_FRACTION = 0.7;
constexpr uint64_t PAUSES_PER_PROBE = 8;

/* The weight of a new sample in `pause_time_fraction` and `promoted_per_eden_word`. */
constexpr double PAUSE_SAMPLE_WEIGHT = 0.25;

/* Pause time may grow any heap to this size, at which the fixed cost of a pause is negligible. */
constexpr size_t SMALL_HEAP_WORDS = 256 * TRI_MIB / TRI_WORD_BYTES;

/* A pause uncommits about 1 MiB for each millisecond of the goal, which takes about a tenth of it. */
constexpr double UNCOMMITTED_WORDS_PER_GOAL_NS = 0.125;

/* A heap that has grown is marked at least once while eden allocates this multiple of its capacity. A lower
 * multiple returns memory sooner, but marks unchanged data more often. */
constexpr size_t CAPACITIES_PER_MARKING = 8;

static size_t get_heap_percent_regions(const struct g1 *g1, size_t percent) {
    return tri_regions_get_committed_count(&g1->pool) * percent / 100;
}

static size_t get_reserve_regions(const struct g1 *g1) {
    return tri_divide_up(tri_regions_get_committed_count(&g1->pool) * g1->options.reserve_percent, 100);
}

static double get_pause_budget_ns(const struct g1 *g1) {
    return PLANNED_FRACTION * g1->options.pause_goal_ns;
}

/* ---- Old regions ---- */

struct g1_work tri_g1_predict_region_work(const struct g1 *g1, size_t index) {
    const struct tri_liveness live = g1->regions[index].live;
    return (struct g1_work){(double)tri_remset_count_cards(&g1->remsets, index),
                            tri_g1_compute_copy_units(live.words, live.object_count)};
}

static size_t get_garbage_words(const struct g1 *g1, size_t index) {
    return g1_get_region_words(g1) - g1->regions[index].live.words;
}

bool tri_g1_should_track_region(const struct g1 *g1, size_t index) {
    return g1->regions[index].live.words * 100 < g1_get_region_words(g1) * g1->options.live_threshold_percent;
}

static int compare_candidates(const void *a, const void *b) {
    const struct g1_candidate *const first = a;
    const struct g1_candidate *const second = b;
    if (first->words_per_ns != second->words_per_ns)
        return first->words_per_ns < second->words_per_ns ? -1 : 1;
    return first->region_index < second->region_index ? -1 : 1;
}

void tri_g1_rank_candidates(struct g1 *g1) {
    G1_EACH_REGION (g1, index)
        if (g1_is_old(g1_get_role(g1, index)) && g1->regions[index].tracking == G1_TRACKED)
            g1->candidates[g1->candidate_count++] = (struct g1_candidate){
                index, (double)get_garbage_words(g1, index) /
                           (1 + tri_g1_predict_work_ns(&g1->model, tri_g1_predict_region_work(g1, index)))};
    qsort(g1->candidates, g1->candidate_count, sizeof *g1->candidates, compare_candidates);
    g1->old_regions_per_pause = tri_divide_up(g1->candidate_count, g1->options.mixed_count_target);
    g1->candidate_garbage_words = 0;
    for (size_t i = 0; i < g1->candidate_count; i++)
        g1->candidate_garbage_words += get_garbage_words(g1, g1->candidates[i].region_index);
}

static size_t get_waste_words(const struct g1 *g1) {
    return tri_regions_get_committed_count(&g1->pool) * g1_get_region_words(g1) * g1->options.waste_percent /
           100;
}

static bool has_enough_garbage(const struct g1 *g1) {
    return g1->candidate_count && g1->candidate_garbage_words > get_waste_words(g1);
}

void tri_g1_drop_candidates(struct g1 *g1) {
    while (g1->candidate_count)
        tri_g1_untrack_region(g1, g1->candidates[--g1->candidate_count].region_index);
}

bool tri_g1_retain_candidates(struct g1 *g1) {
    if (!has_enough_garbage(g1))
        tri_g1_drop_candidates(g1);
    return g1->candidate_count;
}

static size_t get_max_old_regions(const struct g1 *g1) {
    return tri_max(
        tri_divide_up(tri_regions_get_committed_count(&g1->pool) * g1->options.max_old_percent, 100), 1);
}

static bool can_add_region(const struct g1 *g1, struct g1_collection_cost cost, size_t index) {
    const size_t free_words = tri_regions_get_available_count(&g1->pool) * g1_get_region_words(g1);
    if (cost.copied_words + g1->regions[index].live.words > free_words)
        return false;
    return (g1->options.is_mixed_count_target_set && cost.old_region_count < g1->old_regions_per_pause) ||
           tri_g1_predict_pause_ns(&g1->model, cost.work) +
                   tri_g1_predict_work_ns(&g1->model, tri_g1_predict_region_work(g1, index)) <=
               get_pause_budget_ns(g1);
}

size_t tri_g1_pop_candidate(struct g1 *g1, struct g1_collection_cost cost) {
    if (!has_enough_garbage(g1) || cost.old_region_count == get_max_old_regions(g1))
        return 0;
    const size_t index = g1->candidates[g1->candidate_count - 1].region_index;
    if (cost.old_region_count && !can_add_region(g1, cost, index))
        return 0;
    g1->candidate_count--;
    g1->reclaimed_words += get_garbage_words(g1, index);
    g1->candidate_garbage_words -= get_garbage_words(g1, index);
    return index;
}

/* ---- The size of the heap ---- */

static size_t compute_ratio_regions(const struct g1 *g1, size_t free_percent, size_t used_words) {
    const struct tri_free_ratios ratios = {free_percent, free_percent};
    return tri_divide_up(tri_capacity_for(ratios, used_words, 0, g1->options.heap_bounds),
                         g1_get_region_words(g1));
}

static struct g1_capacity_inputs get_capacity_inputs(const struct g1 *g1) {
    const struct g1_options *const options = &g1->options;
    const size_t region_words = g1_get_region_words(g1);
    const size_t live_words = tri_min(g1->old_live_words, g1_count_old_regions(g1) * region_words) +
                              g1->region_counts[G1_SURVIVOR] * region_words;
    return (struct g1_capacity_inputs){
        .committed_regions = tri_regions_get_committed_count(&g1->pool),
        .initial_regions = options->heap_bounds.initial_words / region_words,
        .max_regions = tri_regions_get_count(&g1->pool),
        .small_heap_regions = SMALL_HEAP_WORDS / region_words,
        .live_regions = tri_divide_up(live_words, region_words),
        .min_ratio_regions = compute_ratio_regions(g1, options->free_ratios.min_percent, live_words),
        .max_ratio_regions = compute_ratio_regions(g1, options->free_ratios.max_percent,
                                                   g1->pool.allocated_count * region_words),
        .gc_time_ratio = options->gc_time_ratio,
        .pause_time_fraction = g1->pause_time_fraction.mean,
    };
}

/* Returns the smallest capacity to which one pause has time to shrink the heap. */
static size_t get_min_regions_within_goal(const struct g1 *g1) {
    return tri_saturating_sub(tri_regions_get_committed_count(&g1->pool),
                              1 + (size_t)(g1->options.pause_goal_ns * UNCOMMITTED_WORDS_PER_GOAL_NS) /
                                      g1_get_region_words(g1));
}

/* The heap keeps the regions that a young generation of a fixed size would commit again. */
static void resize_after_pause(struct g1 *g1) {
    const struct g1_capacity_inputs inputs = get_capacity_inputs(g1);
    const size_t min_regions = tri_max(
        get_min_regions_within_goal(g1),
        tri_min(g1->pool.allocated_count + g1->options.fixed_min_young_regions, inputs.committed_regions));
    tri_g1_set_committed_count(g1, tri_max(tri_g1_compute_capacity(inputs), min_regions));
}

void tri_g1_record_pause(struct g1 *g1, uint64_t start_ns, size_t eden_words, size_t promoted_words) {
    const uint64_t mutator_ns = start_ns - g1->last_pause_end_ns;
    const uint64_t pause_ns = tri_now_ns() - start_ns;
    g1->marking_mutator_ns += mutator_ns;
    tri_g1_ihop_record_allocation(&g1->ihop, promoted_words + g1->humongous_allocated_words, mutator_ns);
    g1->humongous_allocated_words = 0;
    if (eden_words)
        tri_average_add(&g1->promoted_per_eden_word,
                        (double)tri_min(promoted_words, eden_words) / (double)eden_words,
                        PAUSE_SAMPLE_WEIGHT);
    tri_average_add(&g1->pause_time_fraction, (double)pause_ns / (double)(pause_ns + mutator_ns + 1),
                    PAUSE_SAMPLE_WEIGHT);
    resize_after_pause(g1);
    g1->last_pause_end_ns = tri_now_ns();
}

/* Only live data grows the heap. Eden and the garbage that mixed pauses will reclaim are proportional to the
 * capacity, so counting them would grow it after every marking. They do prevent it from shrinking. */
void tri_g1_resize_heap(struct g1 *g1, size_t old_live_words) {
    g1->old_live_words = old_live_words;
    g1->eden_regions_since_marking = 0;
    const struct g1_capacity_inputs inputs = get_capacity_inputs(g1);
    size_t capacity_regions =
        tri_clamp(inputs.committed_regions, inputs.min_ratio_regions, inputs.max_ratio_regions);
    /* Later pauses continue what remark has no time for, but none may follow an explicit cycle. */
    if (g1_is_cycle_running(g1) && !g1->options.explicit_is_concurrent)
        capacity_regions = tri_max(capacity_regions, get_min_regions_within_goal(g1));
    tri_g1_set_committed_count(g1, capacity_regions);
}

/* ---- Young regions ---- */

static double compute_young_budget_ns(const struct g1 *g1) {
    double remaining_ns = get_pause_budget_ns(g1);
    const size_t old_count =
        g1_get_stage(g1) == G1_MIXED
            ? tri_min(tri_min(g1->old_regions_per_pause, get_max_old_regions(g1)), g1->candidate_count)
            : 0;
    for (size_t i = g1->candidate_count - old_count; i < g1->candidate_count; i++)
        remaining_ns -= tri_g1_predict_work_ns(
            &g1->model, tri_g1_predict_region_work(g1, g1->candidates[i].region_index));
    return remaining_ns > MIN_YOUNG_FRACTION * get_pause_budget_ns(g1)
               ? remaining_ns
               : MIN_YOUNG_FRACTION * get_pause_budget_ns(g1);
}

static struct g1_eden_limits compute_eden_limits(const struct g1 *g1) {
    const struct g1_options *const options = &g1->options;
    struct g1_eden_limits limits = {
        .budget_ns = compute_young_budget_ns(g1),
        .region_words = g1_get_region_words(g1),
        .survivor_regions = g1->region_counts[G1_SURVIVOR],
        .reserve_regions = get_reserve_regions(g1),
        .soft_min_young_regions = get_heap_percent_regions(g1, options->min_young_percent),
        .hard_min_young_regions =
            options->is_min_young_percent_set ? get_heap_percent_regions(g1, options->min_young_percent) : 0,
        .max_young_regions = get_heap_percent_regions(g1, options->max_young_percent),
    };
    /* A minimal eden makes mixed pauses frequent, so they free old regions faster than promotion fills them.
     */
    if (g1->candidate_count)
        limits.max_young_regions = limits.soft_min_young_regions + limits.survivor_regions;
    if (options->fixed_max_young_regions)
        limits.max_young_regions = options->fixed_max_young_regions;
    if (options->fixed_min_young_regions)
        limits.hard_min_young_regions = options->fixed_min_young_regions;
    else if (options->new_ratio && !options->fixed_max_young_regions)
        limits.hard_min_young_regions = limits.max_young_regions =
            tri_regions_get_committed_count(&g1->pool) / (options->new_ratio + 1);
    limits.max_young_regions = tri_max(limits.max_young_regions, limits.hard_min_young_regions);
    /* Only the minimum young generation and its survivors may commit regions. A larger one that did so would
     * raise the capacity, and with it its own size, before every pause. */
    const size_t min_free_regions =
        2 * tri_max(limits.soft_min_young_regions, limits.hard_min_young_regions) + limits.reserve_regions;
    limits.free_regions =
        tri_min(
            tri_max(tri_regions_get_committed_count(&g1->pool) - g1->pool.allocated_count, min_free_regions),
            tri_regions_get_available_count(&g1->pool)) +
        g1->region_counts[G1_EDEN];
    return limits;
}

/* Returns the eden allocation, in regions, that dirties as many cards as a pause can scan within
 * G1RSetUpdatingPauseTimePercent of the goal. */
static size_t compute_refinement_interval(const struct g1 *g1) {
    const double region_ns = g1->dirty_cards_per_word.mean * (double)g1_get_region_words(g1) *
                             g1->model.card_ns[g1->model.is_tracking].mean;
    const double region_count =
        g1->options.pause_goal_ns * (double)g1->options.refinement_percent / 100 / (region_ns + 1);
    return region_count < (double)g1->pool.end ? tri_max((size_t)region_count, 1) : g1->pool.end;
}

static size_t compute_mixed_eden_words(const struct g1 *g1) {
    const size_t region_words = g1_get_region_words(g1);
    const size_t limit_regions = tri_g1_compute_capacity_limit(get_capacity_inputs(g1));
    return tri_g1_compute_mixed_eden_words((struct g1_mixed_progress){
        .region_words = region_words,
        .reclaimed_words = g1->reclaimed_words,
        .garbage_words = tri_saturating_sub(g1->candidate_garbage_words, get_waste_words(g1)),
        .free_words = tri_saturating_sub(limit_regions, g1->pool.allocated_count) * region_words,
        .required_free_words =
            (double)(get_reserve_regions(g1) * region_words) + tri_g1_ihop_predict_growth_words(&g1->ihop),
        .promoted_per_eden_word = g1->promoted_per_eden_word.mean,
    });
}

void tri_g1_update_eden_target(struct g1 *g1) {
    /* During marking, remark may start tracking old regions before the next pause. */
    g1->model.is_tracking = g1_get_stage(g1) >= G1_MARKING;
    const struct g1_eden_limits limits = compute_eden_limits(g1);
    g1->eden_target_words = tri_g1_compute_eden_regions(&g1->model, limits) * limits.region_words;
    if (g1_get_stage(g1) == G1_MIXED && g1->reclaimed_words && !limits.hard_min_young_regions)
        g1->eden_target_words = tri_min(g1->eden_target_words, compute_mixed_eden_words(g1));
    g1->eden_target_regions = tri_max(g1->eden_target_words / limits.region_words, 1);
    g1->max_survivor_regions =
        tri_divide_up(g1->eden_target_regions + g1->region_counts[G1_SURVIVOR], g1->options.survivor_ratio);
}

/* Returns the number of full eden regions at which refinement first runs. Mutators dirty the same cards
 * repeatedly, so only the last few rounds before a pause shorten it. The pause must also scan every card that
 * refers to a young object, refined or not. If most cards do, an occasional round only measures whether that
 * has changed. */
static size_t compute_first_refinement(const struct g1 *g1) {
    const size_t round_count = g1->young_card_fraction.mean > MAX_YOUNG_CARD_FRACTION
                                   ? g1->collection_count % PAUSES_PER_PROBE == 0
                                   : REFINEMENT_ROUNDS;
    return tri_max(tri_saturating_sub(g1->eden_target_regions, round_count * g1->refinement_interval_regions),
                   g1->refinement_interval_regions);
}

void tri_g1_plan_next_pause(struct g1 *g1) {
    tri_g1_update_eden_target(g1);
    g1->refinement_interval_regions = compute_refinement_interval(g1);
    g1->next_refinement_eden_regions = compute_first_refinement(g1);
    g1->last_refinement_eden_regions = 0;
}

bool tri_g1_can_allocate_regions(const struct g1 *g1, size_t region_count) {
    const size_t evacuation_regions =
        (size_t)(tri_g1_predict_survival_rate(&g1->model) * (double)g1_count_young_regions(g1)) +
        get_reserve_regions(g1) / 2;
    return tri_regions_get_available_count(&g1->pool) >= region_count + evacuation_regions;
}

/* ---- Marking ---- */

/* The rest of the cycle is assumed to need as many regions as its elapsed part did. */
bool tri_g1_is_cycle_behind(const struct g1 *g1) {
    const size_t available_count = tri_regions_get_available_count(&g1->pool);
    return g1_is_cycle_running(g1) && available_count <= get_reserve_regions(g1) / 2 &&
           g1_count_old_regions(g1) > g1->snapshot_old_regions + available_count;
}

/* Without promotion the occupancy never reaches the threshold, so nothing else would find that the old
 * objects for which the heap has grown are dead. */
static bool is_live_estimate_stale(const struct g1 *g1, struct g1_capacity_inputs inputs) {
    return g1->ihop.is_adaptive && inputs.committed_regions > inputs.initial_regions &&
           inputs.max_ratio_regions > inputs.initial_regions &&
           g1->eden_regions_since_marking > CAPACITIES_PER_MARKING * inputs.committed_regions;
}

/* Evacuation commits regions whenever none is free. The threshold ignores those above the capacity limit, so
 * that each late cycle does not delay the next one further. */
bool tri_g1_should_start_marking(struct g1 *g1, size_t request_words) {
    const size_t region_words = g1_get_region_words(g1);
    const struct g1_capacity_inputs inputs = get_capacity_inputs(g1);
    const size_t old_words = g1_count_old_regions(g1) * region_words + request_words;
    const size_t capacity_regions = tri_min(inputs.committed_regions, tri_g1_compute_capacity_limit(inputs));
    const size_t threshold_words =
        is_live_estimate_stale(g1, inputs)
            ? 0
            : tri_g1_ihop_compute_threshold_words(&g1->ihop, capacity_regions * region_words,
                                                  (g1->eden_target_regions + g1->region_counts[G1_SURVIVOR]) *
                                                      region_words);
    if (g1_get_stage(g1) > G1_START_REQUESTED || old_words <= threshold_words ||
        tri_cycle_is_steered(g1->heap))
        return false;
    tri_log(g1->heap, tri_make_null_gc_id(), TRI_LOG_DEBUG, "gc,ergo,ihop",
            "Request concurrent cycle initiation: occupancy %zuB, threshold %zuB", old_words * TRI_WORD_BYTES,
            threshold_words * TRI_WORD_BYTES);
    return true;
}
