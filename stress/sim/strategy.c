#include "strategy.h"

#include "stress/list.h"

struct strategy strategy;

static LIST(struct sim_choice) choices;

/* In a scripted run every step is a choice point. */
static void choose_next_switch_step(uint64_t step_count) {
    strategy.next_switch_step =
        strategy.plan->is_scripted
            ? 0
            : step_count + tri_random_between(&strategy.random, 1, 2 * strategy.switch_period);
}

static void randomise_strategy(void) {
    static const uint32_t stale_percents[] = {10, 50, 90};
    struct tri_random *const random = &strategy.random;
    strategy.uses_priorities = tri_random_one_in(random, 2);
    strategy.switch_period =
        strategy.uses_priorities ? 32U << tri_random_below(random, 8) : 2U << tri_random_below(random, 7);
    strategy.stale_percent = stale_percents[tri_random_below(random, TRI_COUNT(stale_percents))];
    strategy.step_ns = 10U << tri_random_below(random, 9);
    strategy.location_salt =
        strategy.uses_priorities && tri_random_one_in(random, 2) ? (uint32_t)tri_random_next(random) | 1 : 0;
}

void strategy_reset(const struct sim_plan *plan) {
    strategy =
        (struct strategy){.plan = plan, .random = tri_random_create_stream(plan->seed, 0), .step_ns = 1};
    choices.count = 0;
    if (!plan->is_scripted)
        randomise_strategy();
    choose_next_switch_step(0);
}

void strategy_add_thread(unsigned thread) {
    strategy.priorities[thread] = tri_random_below(&strategy.random, 1000);
}

void strategy_preempt_thread(uint64_t step_count) {
    choose_next_switch_step(step_count);
    strategy.priorities[sim_current_thread] = --strategy.lowest_priority;
}

/* Records a choice point, and returns the alternative that the plan specifies for it. */
static unsigned make_scripted_choice(unsigned alternative_count, bool counts_toward_bound) {
    if (!strategy.is_exploring || alternative_count < 2)
        return 0;
    const size_t choice_index = choices.count;
    LIST_ADD(choices) = (struct sim_choice){(uint8_t)alternative_count, counts_toward_bound};
    const struct sim_deviation *const deviation = &strategy.plan->deviations[strategy.next_deviation];
    if (strategy.next_deviation == strategy.plan->deviation_count || deviation->choice_index != choice_index)
        return 0;
    strategy.next_deviation++;
    return deviation->alternative % alternative_count;
}

const struct sim_choice *strategy_get_choices(size_t *count) {
    *count = choices.count;
    return choices.items;
}

/* Counts cyclically from the running thread, so that index 0 is that thread if it is runnable. */
static unsigned get_runnable_thread(uint32_t runnable, unsigned index) {
    for (unsigned thread = sim_current_thread;; thread = (thread + 1) % SIM_MAX_THREADS)
        if ((runnable >> thread & 1) && index-- == 0)
            return thread;
}

static unsigned find_highest_priority_thread(uint32_t runnable) {
    unsigned best = get_runnable_thread(runnable, 0);
    for (unsigned thread = 0; runnable >> thread; thread++)
        if ((runnable >> thread & 1) && strategy.priorities[thread] > strategy.priorities[best])
            best = thread;
    return best;
}

unsigned strategy_choose_thread(uint32_t runnable) {
    const unsigned count = (unsigned)__builtin_popcount(runnable);
    if (strategy.plan->is_scripted)
        return get_runnable_thread(runnable, make_scripted_choice(count, runnable >> sim_current_thread & 1));
    return strategy.uses_priorities
               ? find_highest_priority_thread(runnable)
               : get_runnable_thread(runnable, tri_random_below(&strategy.random, count));
}

unsigned sim_choose_store_age(unsigned count) {
    if (strategy.plan->is_scripted)
        return make_scripted_choice(count, true);
    return tri_random_below(&strategy.random, 100) < strategy.stale_percent
               ? tri_random_between(&strategy.random, 1, count - 1)
               : 0;
}

bool sim_should_fail_spuriously(void) {
    return !strategy.plan->is_scripted && strategy.plan->memory == SIM_WEAK &&
           tri_random_one_in(&strategy.random, 32);
}

void sim_begin_exploring(void) {
    if (sim_is_running())
        strategy.is_exploring = true;
}

void sim_end_exploring(void) {
    if (sim_is_running())
        strategy.is_exploring = false;
}
