/* An exponentially decaying average, for the estimates that heuristics use. */
#ifndef TRICOLOR_TOOLKIT_AVERAGE_H
#define TRICOLOR_TOOLKIT_AVERAGE_H

#include <tricolor/base.h>

/* A zeroed average has no samples. It has no lock. */
struct tri_average {
    double mean;           /* The decaying average of the samples. */
    double deviation;      /* The decaying average distance of a sample from `mean`. */
    uint64_t sample_count; /* The number of samples added. */
};

/* Adds `sample`, whose share of the new mean is `weight`, from 0 to 1. The first samples are weighted equally
 * instead, so that the initial value of 0 does not bias the mean. */
static inline void tri_average_add(struct tri_average *average, double sample, double weight) {
    const double equal_weight = 1.0 / (double)++average->sample_count;
    const double effective_weight = weight > equal_weight ? weight : equal_weight;
    average->mean += effective_weight * (sample - average->mean);
    average->deviation += effective_weight * (__builtin_fabs(sample - average->mean) - average->deviation);
}

/* Returns a conservative estimate: the mean plus `deviation_count` deviations. */
static inline double tri_average_get_padded(const struct tri_average *average, double deviation_count) {
    return average->mean + deviation_count * average->deviation;
}

#endif
