/* A log-linear histogram of durations. Each power of two has 32 buckets, so a percentile overestimates by at
 * most 1/32. A histogram has no lock, so only one thread at a time may use it. No function here is a
 * safepoint. */
#ifndef TRICOLOR_HISTOGRAM_H
#define TRICOLOR_HISTOGRAM_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* Each power of two is divided into TRI_HISTOGRAM_STEPS buckets. TRI_HISTOGRAM_STEP_BITS is its logarithm. */
enum { TRI_HISTOGRAM_STEP_BITS = 5, TRI_HISTOGRAM_STEPS = 1 << TRI_HISTOGRAM_STEP_BITS };

/* A zeroed histogram is empty. */
struct tri_histogram {
    uint64_t count;                             /* The number of samples. */
    uint64_t total_ns;                          /* Their sum. */
    uint64_t max_ns;                            /* The longest sample. */
    uint64_t buckets[64 * TRI_HISTOGRAM_STEPS]; /* Sample counts; see tri_histogram_bound_ns. */
};

/* Adds one sample of `ns` nanoseconds. */
TRI_INLINE void tri_histogram_add(struct tri_histogram *histogram, uint64_t ns) {
    const uint64_t shift = tri_log2(ns | TRI_HISTOGRAM_STEPS) - TRI_HISTOGRAM_STEP_BITS;
    histogram->buckets[shift * TRI_HISTOGRAM_STEPS + (ns >> shift)]++;
    histogram->count++;
    histogram->total_ns += ns;
    histogram->max_ns = tri_max(histogram->max_ns, ns);
}

/* Adds the samples of `from` to `into`. */
void tri_histogram_merge(struct tri_histogram *into, const struct tri_histogram *from);

/* Returns the longest duration that is counted in `buckets[bucket]`. */
uint64_t tri_histogram_bound_ns(size_t bucket);

/* Returns a percentile; `parts_per_10000` is 9900 for the 99th. The result is the upper bound of the bucket
 * that contains the sample of that rank, limited to `max_ns`. It is 0 if the histogram is empty. */
uint64_t tri_histogram_percentile_ns(const struct tri_histogram *histogram, unsigned parts_per_10000);

TRI_END_DECLS

#endif
