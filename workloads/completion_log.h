/* Counts the latency samples of all threads by the time at which they ended, for metered latency.
 *
 * The size is fixed, however long the run. Time since the start of the timed part is divided into log-linear
 * bins, each of which spans 16 microseconds or, later, at most 1/4096 of that time. A thread adds to the
 * shared counts only at its first tick in a new bin. */
#ifndef TRICOLOR_WORKLOADS_COMPLETION_LOG_H
#define TRICOLOR_WORKLOADS_COMPLETION_LOG_H

#include <tricolor/base.h>

static constexpr size_t COMPLETION_UNIT_BITS = 14; /* The logarithm of the narrowest bin's nanoseconds. */
static constexpr size_t COMPLETION_STEP_BITS = 12;
static constexpr size_t COMPLETION_STEPS = 1 << COMPLETION_STEP_BITS; /* The bins for each power of two. */

/* A zeroed log is empty. A run touches only the first few hundred KiB. */
struct completion_log {
    /* Added to atomically, and read after the threads are joined. */
    uint64_t counts[(64 - COMPLETION_UNIT_BITS - COMPLETION_STEP_BITS + 1) * COMPLETION_STEPS];
};

TRI_INLINE size_t get_completion_bin(uint64_t elapsed_ns) {
    const uint64_t units = elapsed_ns >> COMPLETION_UNIT_BITS;
    const size_t shift = tri_log2(units | COMPLETION_STEPS) - COMPLETION_STEP_BITS;
    return shift * COMPLETION_STEPS + (units >> shift);
}

TRI_INLINE uint64_t get_completion_bin_start_ns(size_t bin) {
    const size_t shift = tri_max(bin / COMPLETION_STEPS, 1) - 1;
    return (bin - shift * COMPLETION_STEPS) << (shift + COMPLETION_UNIT_BITS);
}

#endif
