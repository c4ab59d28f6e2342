/* Resolves the simulator's nondeterminism: which thread runs next, and which store a load reads.
 *
 * A scripted run follows the deviations of its plan. Any other run uses one of two strategies. It either
 * switches to a random thread at random steps, or uses PCT (Burckhardt et al. 2010), which runs the thread
 * with the highest priority and lowers that priority at a few random steps. Half of the PCT runs also lower
 * it at a random subset of code locations, so that a race window that occurs once in a run is as likely to be
 * explored as one that occurs often.
 *
 * Each `runnable` parameter is a bit mask of threads. */
#ifndef STRESS_SIM_STRATEGY_H
#define STRESS_SIM_STRATEGY_H

#include "internal.h"

#include "stress/source_line.h"
#include "util/random.h"

struct strategy {
    const struct sim_plan *plan;
    struct tri_random random;
    bool uses_priorities;   /* True for PCT. */
    uint32_t switch_period; /* The mean number of steps between switches, or between priority changes. */
    uint32_t stale_percent; /* The probability that a load that can be stale is stale. */
    uint64_t step_ns;       /* The virtual time that one step takes. */
    uint32_t location_salt; /* Selects the code locations that lower a priority; 0 if there are none. */
    uint64_t next_switch_step;
    int64_t priorities[SIM_MAX_THREADS];
    int64_t lowest_priority;

    /* For a scripted run. */
    bool is_exploring;
    uint32_t next_deviation; /* An index in `plan->deviations`. */
};

extern struct strategy strategy;

void strategy_reset(const struct sim_plan *plan);

/* Gives the new thread a random priority. */
void strategy_add_thread(unsigned thread);

/* Gives the running thread the lowest priority, and chooses `next_switch_step`. */
void strategy_preempt_thread(uint64_t step_count);

/* `runnable` must not be empty. */
unsigned strategy_choose_thread(uint32_t runnable);

/* Returns the choice points of the scripted run so far. */
const struct sim_choice *strategy_get_choices(size_t *count);

/* `previous_pc` is the location of the running thread's previous step. The thread is preempted after that
 * step and not before it, so that other threads observe its effect. */
TRI_INLINE bool strategy_should_preempt(uintptr_t previous_pc, uint64_t step_count) {
    constexpr uint32_t LOCATION_PERIOD = 16; /* One code location in this many is selected. */
    constexpr uint32_t VISIT_PERIOD = 2;     /* One visit in this many to a selected location preempts. */
    return (strategy.location_salt && previous_pc &&
            get_code_offset(previous_pc) * strategy.location_salt < UINT32_MAX / LOCATION_PERIOD &&
            tri_random_one_in(&strategy.random, VISIT_PERIOD)) ||
           step_count >= strategy.next_switch_step;
}

#endif
