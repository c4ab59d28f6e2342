/* Random delays for real threads, which widen the windows in which races can occur. */
#ifndef STRESS_DELAY_H
#define STRESS_DELAY_H

#include "util/random.h"

/* On average one call of maybe_inject_delay in `period` delays its thread. A period of 0 disables the delays.
 */
void configure_delays(uint32_t period, uint64_t seed);

/* The number of calls of maybe_inject_delay before this thread's next delay. */
extern thread_local uint32_t delay_countdown;
void inject_delay(void);

static inline void maybe_inject_delay(void) {
    if (TRI_UNLIKELY(delay_countdown-- == 0))
        inject_delay();
}

/* Returns the calling thread's random number generator. */
struct tri_random *get_thread_random(void);

#endif
