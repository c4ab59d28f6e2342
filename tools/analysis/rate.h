/* Decides whether a run sustained its --rate. */
#ifndef TRICOLOR_ANALYSIS_RATE_H
#define TRICOLOR_ANALYSIS_RATE_H

#include <tricolor/base.h>

/* A run that keeps up still ends late if a pause delays its last operations, so it may fall this far short.
 */
constexpr double MIN_SUSTAINED_RATE_FRACTION = 0.95;

/* `rate` is in operations per second, or 0 for a closed loop, which is never behind. */
TRI_INLINE bool is_behind_rate(uint64_t rate, uint64_t operation_count, double wall_s) {
    return (double)operation_count < MIN_SUSTAINED_RATE_FRACTION * (double)rate * wall_s;
}

#endif
