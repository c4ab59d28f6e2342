#include <tricolor/histogram.h>

void tri_histogram_merge(struct tri_histogram *into, const struct tri_histogram *from) {
    for (size_t i = 0; i < TRI_COUNT(into->buckets); i++)
        into->buckets[i] += from->buckets[i];
    into->count += from->count;
    into->total_ns += from->total_ns;
    into->max_ns = tri_max(into->max_ns, from->max_ns);
}

uint64_t tri_histogram_bound_ns(size_t bucket) {
    const size_t shift = tri_max(bucket / TRI_HISTOGRAM_STEPS, 1) - 1;
    return ((bucket - shift * TRI_HISTOGRAM_STEPS + 1) << shift) - 1;
}

uint64_t tri_histogram_percentile_ns(const struct tri_histogram *histogram, unsigned parts_per_10000) {
    const uint64_t rank = tri_divide_up(histogram->count * parts_per_10000, 10000);
    size_t bucket = 0;
    for (uint64_t cumulative_count = histogram->buckets[0]; cumulative_count < rank;
         cumulative_count += histogram->buckets[bucket])
        bucket++;
    return tri_min(histogram->max_ns, tri_histogram_bound_ns(bucket));
}
