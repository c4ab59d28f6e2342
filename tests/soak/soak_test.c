/* Tests short soak runs, and the statistics that distinguish memory growth from noise. */
#include "support/cli_harness.h"
#include "support/each_collector.h"
#include "util/random.h"

#include "trend.h"

#define RUN_SOAK(arguments) \
    run_executable(TRI_TEST_SOURCE_DIR "/scripts/soak", "--build '%s' %s", TRI_TEST_BUILD_DIR, arguments)

TestSuite(soak, .timeout = TRI_TEST_SECONDS);

Test(soak, every_collector_completes_a_round) {
    const struct cli_result run = RUN_SOAK("--seconds 0.01");
    cr_expect_eq(run.status, TRI_OK, "%s%s", run.out, run.err);
    FOR_EACH_COLLECTOR (collector, 0) {
        char line[64];
        snprintf(line, sizeof line, "%s: 1 rounds", collector);
        expect_substring(run.out, line);
    }
}

Test(soak, object_surviving_its_round_is_a_violation) {
    const struct cli_result run = RUN_SOAK("--seconds 0.01 --collectors serial -- -XX:+DisableExplicitGC");
    cr_expect_eq(run.status, TRI_VIOLATION);
    expect_substring(run.err, "every payload is unreachable, but");
    expect_substring(run.out, "Failed: serial");
}

Test(soak, rejects_invalid_options) {
    struct cli_result run = RUN_SOAK("--seconds 1 -- -Xmx1g");
    expect_failure(&run, TRI_BAD_INPUT, "remove the heap size options");
    run = RUN_SOAK("--seconds 1 -- -XX:+UseTLAP");
    expect_failure(&run, TRI_BAD_INPUT, "UseTLAB");
}

/* Estimates the growth of samples that rise during the first fifth of the run, with uniform noise below 1000
 * and a linear leak that totals `leak`. */
static struct growth estimate_synthetic_growth(uint64_t seed, size_t round_count, double leak) {
    struct tri_random random = {seed};
    struct trend trend = {};
    for (size_t round = 1; round <= round_count; round++) {
        const double progress = (double)round / (double)round_count;
        const double warmup_fraction = progress < 0.2 ? 5 * progress : 1;
        trend_add_sample(&trend, progress,
                         50000 * warmup_fraction + (double)(tri_random_next(&random) % 1000) +
                             leak * progress);
    }
    return trend_estimate_growth(trend, 100);
}

Test(soak, distinguishes_leak_from_noise_and_warmup) {
    for (uint64_t seed = 0; seed < 100; seed++) {
        const size_t round_count = 100 + 20 * seed;
        cr_expect_eq(estimate_synthetic_growth(seed, round_count, 0).verdict, STEADY, "seed %d", (int)seed);
        cr_expect_eq(estimate_synthetic_growth(seed, round_count, 3000).verdict, GROWING, "seed %d",
                     (int)seed);
    }
    cr_expect_eq(estimate_synthetic_growth(0, 12, 1e6).verdict, TOO_FEW_SAMPLES);
}
