#include "policy.h"

/* Young cycles are not used while full cycles would run for less than this fraction of the time. A higher
 * value spares mutators the card barrier more often, but uses more concurrent CPU time. */
constexpr double MAX_FULL_DUTY_CYCLE = 0.3;

/* Only a full cycle frees old garbage. One runs when the free memory has shrunk by this fraction since the
 * last. */
constexpr double MAX_SHRINKAGE = 0.5;

/* Each failed young cycle doubles `backoff_cycles`, up to 2^MAX_FAILURES. One that took more than half as
 * long as a full cycle counts as SLOW_FAILURE_WEIGHT failures. */
constexpr unsigned MAX_FAILURES = 5;
constexpr unsigned SLOW_FAILURE_WEIGHT = 3;

/* Skipped holes may add up to 1 / WASTE_DIVISOR of the free words. */
constexpr size_t WASTE_DIVISOR = 8;

void tri_prism_record_cycle(struct prism_policy *policy, bool was_full, double cycle_ns, size_t free_words,
                            size_t freed_words) {
    policy->free_words = free_words;
    if (was_full) {
        policy->full_ns = tri_update_peak_estimate(policy->full_ns, cycle_ns);
        policy->full_free_words = free_words;
        policy->backoff_cycles -= policy->backoff_cycles > 0;
        policy->young_total_ns = policy->young_freed_words = 0;
        return;
    }
    policy->young_ns = tri_update_peak_estimate(policy->young_ns, cycle_ns);
    policy->young_total_ns += cycle_ns;
    policy->young_freed_words += (double)freed_words;
    /* Young cycles fail if they free fewer words per nanosecond than a full cycle. That happens when most
     * objects survive one cycle before they die. */
    const bool has_failed = policy->young_freed_words * policy->full_ns <
                            (double)policy->full_free_words * policy->young_total_ns;
    const unsigned weight = cycle_ns > policy->full_ns / 2 ? SLOW_FAILURE_WEIGHT : 1;
    policy->failure_count = has_failed ? (unsigned)tri_min(policy->failure_count + weight, MAX_FAILURES) : 0;
    policy->backoff_cycles = has_failed ? 1U << policy->failure_count : 0;
}

bool tri_prism_should_enable_cards(const struct prism_policy *policy, double words_per_ns) {
    return policy->full_ns == 0 ||
           (policy->backoff_cycles <= 1 &&
            policy->full_ns * words_per_ns > MAX_FULL_DUTY_CYCLE * (double)policy->full_free_words);
}

bool tri_prism_has_enough_free_memory(const struct prism_policy *policy) {
    return (double)policy->free_words > (1 - MAX_SHRINKAGE) * (double)policy->full_free_words;
}

bool tri_prism_should_run_young_cycle(const struct prism_policy *policy) {
    return !policy->backoff_cycles && tri_prism_has_enough_free_memory(policy);
}

size_t tri_prism_compute_min_hole_words(const size_t hole_words[PRISM_HOLE_CLASS_COUNT]) {
    size_t total_words = 0;
    for (size_t i = 0; i < PRISM_HOLE_CLASS_COUNT; i++)
        total_words += hole_words[i];
    size_t min_class = 0;
    for (size_t wasted_words = hole_words[0];
         min_class + 1 < PRISM_HOLE_CLASS_COUNT && wasted_words < total_words / WASTE_DIVISOR;)
        wasted_words += hole_words[++min_class];
    return (size_t)1 << min_class;
}
