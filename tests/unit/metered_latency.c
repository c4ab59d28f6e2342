/* Checks metered latency against a simulated queue that keeps every sample. */
#include "analysis/metered_latency.h"
#include "util/random.h"

#include <criterion/criterion.h>

#include <math.h>
#include <stdlib.h>

TestSuite(metered_latency, .timeout = TRI_TEST_SECONDS);

static constexpr size_t SAMPLE_COUNT = 100'000;

Test(metered_latency, each_time_is_within_its_bin) {
    struct tri_random random = {1};
    for (size_t i = 0; i < 10'000; i++) {
        const uint64_t elapsed_ns = tri_random_next(&random) >> (1 + i % 63);
        const size_t bin = get_completion_bin(elapsed_ns);
        const uint64_t start_ns = get_completion_bin_start_ns(bin);
        const uint64_t end_ns = get_completion_bin_start_ns(bin + 1);
        cr_assert(start_ns <= elapsed_ns && elapsed_ns < end_ns);
        cr_assert_leq(end_ns - start_ns, tri_max(1 << COMPLETION_UNIT_BITS, elapsed_ns / COMPLETION_STEPS));
    }
}

/* One thread's samples take 5 to 15 microseconds, and `pause_count` of them also contain a pause. */
static void expect_exact_percentiles(uint64_t seed, size_t pause_count, uint64_t pause_ns) {
    static uint64_t lengths_ns[SAMPLE_COUNT];
    struct tri_random random = {seed};
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        lengths_ns[i] = 5'000 + tri_random_next(&random) % 10'000;
    for (size_t i = 0; i < pause_count; i++)
        lengths_ns[tri_random_next(&random) % SAMPLE_COUNT] += pause_ns;

    struct completion_log *const completions = calloc(1, sizeof *completions);
    cr_assert_not_null(completions);
    struct tri_histogram latency = {};
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        tri_histogram_add(&latency, lengths_ns[i]);
        completions->counts[get_completion_bin(latency.total_ns)]++;
    }
    const uint64_t run_ns = latency.total_ns;
    struct tri_histogram expected = {};
    double wait_ns = 0; /* The time in the queue, by Lindley's recursion. */
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        tri_histogram_add(&expected, (uint64_t)wait_ns + lengths_ns[i]);
        wait_ns = fmax(0, wait_ns + (double)lengths_ns[i] - (double)run_ns / SAMPLE_COUNT);
    }

    struct tri_histogram actual;
    compute_metered_latency(&actual, completions, &latency, run_ns);
    free(completions);
    static const unsigned ranks[] = {5000, 9900, 9990, 9999, 10000};
    for (size_t i = 0; i < TRI_COUNT(ranks); i++) {
        const uint64_t actual_ns = tri_histogram_percentile_ns(&actual, ranks[i]);
        const double expected_ns = (double)tri_histogram_percentile_ns(&expected, ranks[i]);
        cr_expect_float_eq((double)actual_ns, expected_ns,
                           expected_ns / (int)TRI_HISTOGRAM_STEPS + (double)run_ns / COMPLETION_STEPS,
                           "seed %d, rank %u: %zu instead of %.0f", (int)seed, ranks[i], (size_t)actual_ns,
                           expected_ns);
        cr_expect_geq(actual_ns, tri_histogram_percentile_ns(&latency, ranks[i]));
    }
}

Test(metered_latency, matches_the_exact_computation) {
    for (uint64_t seed = 0; seed < 8; seed++)
        expect_exact_percentiles(seed, seed * seed, 28'000'000);
}

Test(metered_latency, a_run_without_samples_has_none) {
    static struct completion_log completions;
    struct tri_histogram metered;
    compute_metered_latency(&metered, &completions, &(struct tri_histogram){}, 1'000'000);
    cr_expect_eq(metered.count, 0);
    cr_expect_eq(metered.max_ns, 0);
}
