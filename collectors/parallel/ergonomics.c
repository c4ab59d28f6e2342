#include "ergonomics.h"

/* The constants are HotSpot's defaults. */

/* The weight of a new sample in the averages. */
static constexpr double SAMPLE_WEIGHT = 0.25;

/* The pause time goal applies to the average pause plus this many deviations. */
static constexpr double PAUSE_PADDING = 1;

/* The relative change of a size in one step. STARTUP_GROWTH is added to GROWTH, and is halved after every
 * YOUNG_HALF_LIFE young collections or FULL_HALF_LIFE full collections. */
static constexpr double SHRINKAGE = 0.05;
static constexpr double GROWTH = 0.2;
static constexpr double STARTUP_GROWTH = 0.8;
static constexpr unsigned YOUNG_HALF_LIFE = 8;
static constexpr unsigned FULL_HALF_LIFE = 2;

/* The costs of young and full collections must differ by this factor to change the tenuring threshold. */
static constexpr double THRESHOLD_TOLERANCE = 1.1;

void tri_ps_record_collection(struct ps_costs *costs, uint64_t start_ns, uint64_t end_ns) {
    tri_average_add(&costs->pause_ns, (double)(end_ns - start_ns), SAMPLE_WEIGHT);
    tri_average_add(&costs->time_fraction,
                    (double)(end_ns - start_ns) / (double)tri_max(end_ns - costs->last_end_ns, 1),
                    SAMPLE_WEIGHT);
    costs->last_end_ns = end_ns;
}

/* The average goes stale while only the other kind of collection runs. It is therefore capped at the value
 * that a pause of average length would give if it ended now. */
static double get_time_fraction(const struct ps_ergonomics *ergonomics, const struct ps_costs *costs) {
    const double elapsed_ns =
        (double)(tri_max(ergonomics->young.last_end_ns, ergonomics->full.last_end_ns) - costs->last_end_ns);
    return costs->time_fraction.mean * elapsed_ns > costs->pause_ns.mean ? costs->pause_ns.mean / elapsed_ns
                                                                         : costs->time_fraction.mean;
}

static double get_total_time_fraction(const struct ps_ergonomics *ergonomics) {
    return get_time_fraction(ergonomics, &ergonomics->young) +
           get_time_fraction(ergonomics, &ergonomics->full);
}

static double get_padded_pause_ns(const struct ps_costs *costs) {
    return tri_average_get_padded(&costs->pause_ns, PAUSE_PADDING);
}

static double compute_size_factor(const struct ps_ergonomics *ergonomics, const struct ps_costs *costs) {
    const bool is_young = costs == &ergonomics->young;
    const double pause_ns = get_padded_pause_ns(costs);
    const double other_pause_ns = get_padded_pause_ns(is_young ? &ergonomics->full : &ergonomics->young);
    if (pause_ns > ergonomics->pause_goal_ns || other_pause_ns > ergonomics->pause_goal_ns)
        return pause_ns >= other_pause_ns ? 1 - SHRINKAGE : 1;
    if (get_total_time_fraction(ergonomics) <= ergonomics->time_fraction_goal)
        return 1 - SHRINKAGE;
    const uint64_t halving_count =
        tri_min(costs->time_fraction.sample_count / (is_young ? YOUNG_HALF_LIFE : FULL_HALF_LIFE), 63);
    return 1 + (GROWTH + STARTUP_GROWTH / (double)(UINT64_C(1) << halving_count)) *
                   get_time_fraction(ergonomics, costs) / get_total_time_fraction(ergonomics);
}

size_t tri_ps_compute_next_words(const struct ps_ergonomics *ergonomics, const struct ps_costs *costs,
                                 size_t size_words) {
    return (size_t)((double)size_words * compute_size_factor(ergonomics, costs));
}

unsigned tri_ps_compute_next_threshold(const struct ps_ergonomics *ergonomics, unsigned threshold,
                                       unsigned max_threshold, bool has_overflowed) {
    const double young_fraction = get_time_fraction(ergonomics, &ergonomics->young);
    const double full_fraction = get_time_fraction(ergonomics, &ergonomics->full);
    if (has_overflowed || young_fraction > full_fraction * THRESHOLD_TOLERANCE)
        return threshold > 1 ? threshold - 1 : threshold;
    return full_fraction > young_fraction * THRESHOLD_TOLERANCE && threshold < max_threshold ? threshold + 1
                                                                                             : threshold;
}

bool tri_ps_check_overhead_limit(struct ps_ergonomics *ergonomics, double free_fraction) {
    const bool is_over_limit = get_total_time_fraction(ergonomics) > ergonomics->overhead_time_fraction &&
                               free_fraction < ergonomics->overhead_free_fraction;
    ergonomics->over_limit_count = is_over_limit ? ergonomics->over_limit_count + 1 : 0;
    if (ergonomics->over_limit_count < PS_OVERHEAD_LIMIT_COLLECTIONS)
        return false;
    ergonomics->over_limit_count = 0; /* The program may release memory and continue. */
    return true;
}
