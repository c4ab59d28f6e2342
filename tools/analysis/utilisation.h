/* Minimum mutator utilisation (Cheng and Blelloch 2001): for a window length, the smallest fraction of any
 * such window in which a mutator could run. */
#ifndef TRICOLOR_ANALYSIS_UTILISATION_H
#define TRICOLOR_ANALYSIS_UTILISATION_H

#include <tricolor/base.h>

struct interval {
    uint64_t start_ns;
    uint64_t end_ns;
};

constexpr uint32_t ALL_THREADS = UINT32_MAX;

/* An interval in which a mutator could not run. */
struct stall_interval {
    struct interval interval;
    uint32_t thread_id; /* ALL_THREADS for a pause. */
};

constexpr size_t MAX_UTILISATION_WINDOWS = 32;

/* The window lengths are 1, 2 and 5 times each power of ten, from 10 microseconds to the run's length. */
struct utilisation {
    size_t window_count;
    uint64_t windows_ns[MAX_UTILISATION_WINDOWS];
    double minimums[MAX_UTILISATION_WINDOWS]; /* From 0 to 1; the minimum over all threads. */
    uint64_t max_stall_ns;   /* The longest unbroken time for which any thread was paused or stalled. */
    uint64_t total_stall_ns; /* The largest total of that time for one thread. */
};

/* `stalls` may overlap, extend beyond `run` and be in any order; they are sorted in place. Returns false if
 * memory runs out. */
[[nodiscard]] bool compute_utilisation(struct utilisation *curve, struct stall_interval *stalls,
                                       size_t stall_count, struct interval run);

#endif
