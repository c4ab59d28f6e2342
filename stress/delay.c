#include "delay.h"

#include <sched.h>
#include <time.h>

/* These two variables are set while no other thread runs. */
static uint32_t mean_period;
static uint64_t run_seed;

static uint64_t seeded_thread_count; /* Atomic, relaxed. */
static thread_local struct tri_random thread_random;
thread_local uint32_t delay_countdown;

void configure_delays(uint32_t period, uint64_t seed) {
    mean_period = period;
    run_seed = seed;
    delay_countdown = 0;
}

struct tri_random *get_thread_random(void) {
    if (!thread_random.state)
        thread_random =
            tri_random_create_stream(run_seed, __atomic_add_fetch(&seeded_thread_count, 1, __ATOMIC_RELAXED));
    return &thread_random;
}

/* Of 64 delays, 48 are short spins, 15 yield the CPU, and one sleeps for about as long as a whole GC phase
 * takes. */
void inject_delay(void) {
    if (!mean_period) {
        delay_countdown = UINT32_MAX;
        return;
    }
    struct tri_random *const random = get_thread_random();
    delay_countdown = tri_random_below(random, 2 * (uint64_t)mean_period);
    const uint32_t sample = tri_random_below(random, 64);
    if (sample == 0)
        nanosleep(&(struct timespec){.tv_nsec = 20'000}, nullptr);
    else if (sample < 16)
        sched_yield();
    else
        for (volatile uint32_t spins = tri_random_log_uniform(random, 1, 2000); spins; spins = spins - 1)
            continue;
}
