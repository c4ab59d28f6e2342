#include "metered_latency.h"

#include <math.h>

/* Adds the time from each sample's due time to its end. Samples are due in the order in which they ended, and
 * those of one bin are assumed to have ended at equal intervals. */
static void add_delays(struct tri_histogram *delays, const struct completion_log *completions,
                       uint64_t sample_count, uint64_t run_ns) {
    const double period_ns = (double)run_ns / (double)sample_count;
    double due_ns = 0;
    for (size_t bin = 0; bin <= get_completion_bin(run_ns); bin++) {
        const uint64_t start_ns = get_completion_bin_start_ns(bin);
        const uint64_t width_ns = tri_min(get_completion_bin_start_ns(bin + 1), run_ns) - start_ns;
        const uint64_t count = completions->counts[bin];
        const double spacing_ns = (double)width_ns / (double)tri_max(count, 1);
        for (uint64_t i = 0; i < count; i++) {
            const double end_ns = (double)start_ns + spacing_ns * ((double)i + 0.5);
            tri_histogram_add(delays, end_ns > due_ns ? (uint64_t)(end_ns - due_ns) : 0);
            due_ns = fmin(due_ns + period_ns, end_ns);
        }
    }
}

/* The log does not pair a sample's delay with its length, so the larger of the two is taken rank by rank. The
 * result has the smaller of the two cumulative counts at each bucket. `total_ns` is only a lower bound. */
static void raise_to_rank_maximums(struct tri_histogram *delays, const struct tri_histogram *latency) {
    uint64_t delay_count = 0;
    uint64_t latency_count = 0;
    for (size_t i = 0; i < TRI_COUNT(delays->buckets); i++) {
        const uint64_t previous_count = tri_min(delay_count, latency_count);
        delay_count += delays->buckets[i];
        latency_count += latency->buckets[i];
        delays->buckets[i] = tri_min(delay_count, latency_count) - previous_count;
    }
    delays->total_ns = tri_max(delays->total_ns, latency->total_ns);
    delays->max_ns = tri_max(delays->max_ns, latency->max_ns);
}

void compute_metered_latency(struct tri_histogram *metered, const struct completion_log *completions,
                             const struct tri_histogram *latency, uint64_t run_ns) {
    *metered = (struct tri_histogram){};
    add_delays(metered, completions, tri_max(latency->count, 1), run_ns);
    TRI_CHECK(metered->count == latency->count, "the completion log has %zu samples instead of %zu",
              (size_t)metered->count, (size_t)latency->count);
    raise_to_rank_maximums(metered, latency);
}
