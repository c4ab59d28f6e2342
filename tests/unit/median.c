#include "analysis/median.h"

#include <criterion/criterion.h>

TestSuite(median, .timeout = TRI_TEST_SECONDS);

/* The samples are the integers from `count` down to 1, so each value of the estimate is a rank. */
static struct estimate estimate_ranks(size_t count) {
    static double samples[2000];
    for (size_t i = 0; i < count; i++)
        samples[i] = (double)(count - i);
    return estimate_median(samples, count);
}

Test(median, the_interval_has_the_estimate_ranks_the_binomial_distribution) {
    const struct {
        size_t count;
        double low;
        double confidence;
    } expected[] = {{1, 1, 0},        {2, 1, 0.5},        {5, 1, 0.9375},
                    {6, 1, 0.96875},  {9, 2, 0.96094},    {10, 2, 0.97852},
                    {20, 6, 0.95861}, {100, 40, 0.96480}, {2000, 956, 0.95345}};
    for (size_t i = 0; i < TRI_COUNT(expected); i++) {
        const double count = (double)expected[i].count;
        const struct estimate estimate = estimate_ranks(expected[i].count);
        cr_expect_eq(estimate.median, (count + 1) / 2);
        cr_expect_eq(estimate.low, expected[i].low, "%g samples: %g", count, estimate.low);
        cr_expect_eq(estimate.high, count + 1 - expected[i].low);
        cr_expect_float_eq(estimate.confidence, expected[i].confidence, 1e-5, "%g samples: %g", count,
                           estimate.confidence);
    }
}

Test(median, six_samples_are_the_minimum_for_95_percent_confidence) {
    for (size_t count = 1; count < 200; count++)
        cr_expect_eq(estimate_ranks(count).confidence >= TARGET_CONFIDENCE,
                     count >= MIN_SAMPLES_FOR_CONFIDENCE);
}
