/* Each independent sample is below the population's median with probability 1/2, whatever the distribution.
 * The interval from the k-th smallest to the k-th largest of n samples therefore excludes the median with
 * probability 2 P(Binomial(n, 1/2) < k). Pause times are skewed and often bimodal, so an interval that
 * assumed a normal distribution would be wrong. */
#include "median.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Returns P(Binomial(n, 1/2) = k). It is computed in logarithms because 2^-n underflows. */
static double compute_binomial_probability(size_t k, size_t n) {
    return exp(lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1) -
               (double)n * M_LN2);
}

struct estimate estimate_median(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, compare_doubles);
    size_t trimmed_count = 0; /* The samples outside each end of the interval. */
    double confidence = 1 - 2 * compute_binomial_probability(0, count);
    while (confidence - 2 * compute_binomial_probability(trimmed_count + 1, count) >= TARGET_CONFIDENCE)
        confidence -= 2 * compute_binomial_probability(++trimmed_count, count);
    return (struct estimate){.median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                             .low = samples[trimmed_count],
                             .high = samples[count - 1 - trimmed_count],
                             .confidence = fmax(confidence, 0)};
}
