/* Enumerates the schedules of a scenario by stateless depth-first search. A schedule is a list of deviations
 * from the default schedule. Each run reports the choice points at which further deviations are possible, so
 * the search re-executes the scenario instead of saving program states. */
#include "process_pool.h"
#include "run.h"
#include "search.h"

#include <stdlib.h>

/* Shared by the parent and the single worker. */
struct exploration {
    const struct test_target *target;
    unsigned max_preemptions;
    uint64_t deadline_ns;
    bool has_timed_out;
};

static bool check_deadline_expired(struct exploration *exploration) {
    return exploration->has_timed_out = tri_now_ns() > exploration->deadline_ns;
}

/* Runs the worker's current schedule, and then every extension of it that deviates at `first_choice` or
 * later. */
static void explore_schedules(struct worker_state *worker, struct exploration *exploration,
                              size_t first_choice, unsigned remaining_preemptions) {
    struct sim_plan *const plan = &worker->test_case.plan;
    run_test_case(&worker->test_case, exploration->target);
    const struct sim_statistics statistics = sim_get_statistics();
    struct sim_choice *const choices = malloc(statistics.choice_count * sizeof *choices + 1);
    for (size_t i = 0; i < statistics.choice_count; i++)
        choices[i] = statistics.choices[i];

    const uint32_t depth = plan->deviation_count;
    for (uint32_t i = (uint32_t)first_choice;
         i < statistics.choice_count && !check_deadline_expired(exploration); i++) {
        if (choices[i].counts_toward_bound && !remaining_preemptions)
            continue;
        if (depth == SIM_MAX_DEVIATIONS)
            stress_reject(
                "the scenario '%s' has a schedule with more than %u deviations from the default schedule",
                exploration->target->scenario, SIM_MAX_DEVIATIONS);
        for (uint32_t alternative = 1; alternative < choices[i].alternative_count; alternative++) {
            plan->deviations[depth] = (struct sim_deviation){i, alternative};
            plan->deviation_count = depth + 1;
            explore_schedules(worker, exploration, i + 1,
                              remaining_preemptions - choices[i].counts_toward_bound);
        }
    }
    free(choices);
}

static void explore_all_schedules(struct worker_state *worker, void *shared) {
    struct exploration *const exploration = shared;
    explore_schedules(worker, exploration, 0, exploration->max_preemptions);
}

bool explore_scenario(const struct campaign *campaign, unsigned max_preemptions, struct failure *failure,
                      struct coverage *total) {
    const struct process_pool pool = create_process_pool(1, sizeof(struct exploration));
    struct exploration *const exploration = pool.shared;
    struct worker_state *const worker = pool.workers;
    *exploration = (struct exploration){.target = &failure->target,
                                        .max_preemptions = max_preemptions,
                                        .deadline_ns = tri_now_ns() + campaign->timeout_ns};
    init_scenario_test_case(&worker->test_case, campaign->memory);
    run_process_pool(pool, REPORT_REAL_THREADS, explore_all_schedules, nullptr);
    coverage_merge(total, &worker->coverage);
    total->schedule_counts[MODE_SIMULATE] += worker->result.status != TRI_OK;
    failure->test_case = worker->test_case;
    failure->result = worker->result;
    const bool is_complete = !exploration->has_timed_out;
    destroy_process_pool(pool);
    return is_complete;
}
