/* The median of repeated measurements, with a distribution-free confidence interval. */
#ifndef TRICOLOR_ANALYSIS_MEDIAN_H
#define TRICOLOR_ANALYSIS_MEDIAN_H

#include <tricolor/base.h>

constexpr double TARGET_CONFIDENCE = 0.95;

/* The smallest sample count whose interval reaches TARGET_CONFIDENCE. */
constexpr int MIN_SAMPLES_FOR_CONFIDENCE = 6;

struct estimate {
    double median;
    double low;
    double high;
    double confidence; /* The probability that [low, high] contains the population's median. */
};

/* The interval is the narrowest symmetric pair of order statistics that reaches TARGET_CONFIDENCE, or the
 * samples' range if none does. Sorts `samples` in place. `count` must be at least 1. */
struct estimate estimate_median(double *samples, size_t count);

#endif
