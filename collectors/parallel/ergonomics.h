/* Parallel's adaptive size policy and GC overhead limit. The functions are pure arithmetic, so tests can call
 * them without a heap. */
#ifndef PARALLEL_ERGONOMICS_H
#define PARALLEL_ERGONOMICS_H

#include <tricolor/toolkit/average.h>
#include <tricolor/toolkit/sizing.h>

/* An allocation fails after this many consecutive full collections that exceed the overhead limit. */
static constexpr unsigned PS_OVERHEAD_LIMIT_COLLECTIONS = 5;

/* The statistics of one kind of collection: young or full. */
struct ps_costs {
    struct tri_average pause_ns;
    struct tri_average
        time_fraction; /* The pause, divided by the time since the previous one of this kind ended. */
    uint64_t last_end_ns;
};

struct ps_ergonomics {
    double pause_goal_ns;          /* MaxGCPauseMillis. */
    double time_fraction_goal;     /* 1 / (1 + GCTimeRatio). */
    double overhead_time_fraction; /* GCTimeLimit. */
    double overhead_free_fraction; /* GCHeapFreeLimit. */
    struct ps_costs young;
    struct ps_costs full;
    struct tri_average survived_words; /* The survivor capacity that each scavenge needed. */
    unsigned over_limit_count;         /* Consecutive full collections that exceeded the overhead limit. */
};

/* Adds a pause from `start_ns` to `end_ns` to the statistics. */
void tri_ps_record_collection(struct ps_costs *costs, uint64_t start_ns, uint64_t end_ns);

/* Returns the size that should replace `size_words`. That is the size of eden if `costs` is
 * `&ergonomics->young`, and the free part of old if it is `&ergonomics->full`. The goals, in order of
 * priority, are the pause time, the fraction of time in pauses, and a small heap. */
size_t tri_ps_compute_next_words(const struct ps_ergonomics *ergonomics, const struct ps_costs *costs,
                                 size_t size_words);

/* Returns the next tenuring threshold. It is one lower if the survivor space overflowed or young collections
 * take more time than full ones, and one higher if full collections take more. */
unsigned tri_ps_compute_next_threshold(const struct ps_ergonomics *ergonomics, unsigned threshold,
                                       unsigned max_threshold, bool has_overflowed);

/* Updates `over_limit_count` after a full collection that left `free_fraction` of the heap free. A collection
 * exceeds the limit if pauses take more than `overhead_time_fraction` of the time and less than
 * `overhead_free_fraction` is free. Returns true if PS_OVERHEAD_LIMIT_COLLECTIONS in a row have done so. */
bool tri_ps_check_overhead_limit(struct ps_ergonomics *ergonomics, double free_fraction);

#endif
