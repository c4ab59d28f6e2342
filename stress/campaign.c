/* Runs random test cases on every core, until one fails or a limit on time or runs is reached. */
#include "process_pool.h"
#include "run.h"
#include "search.h"

#include <inttypes.h>
#include <unistd.h>

/* Simulated failures can be replayed, so each worker simulates for INITIAL_SIMULATION_NS first, and
 * afterwards spends SIMULATION_TIME_RATIO times as long on simulation as on real threads. */
constexpr uint64_t INITIAL_SIMULATION_NS = TRI_NS_PER_S / 2;
constexpr uint64_t SIMULATION_TIME_RATIO = 2;

/* Shared by the parent and all workers. */
struct campaign_state {
    struct campaign campaign;
    const struct test_target *target;
    uint64_t start_ns;
    uint64_t last_progress_ns;        /* When the parent last printed progress, relative to `start_ns`. */
    uint64_t next_index[MODE_COUNT];  /* Atomic, relaxed. Workers claim test cases from it. */
    uint64_t index_limit[MODE_COUNT]; /* Atomic, relaxed. The parent sets it to 0 after a failure. */
};

static bool has_remaining_tests(const struct campaign_state *state, enum mode mode) {
    return __atomic_load_n(&state->next_index[mode], __ATOMIC_RELAXED) <
           __atomic_load_n(&state->index_limit[mode], __ATOMIC_RELAXED);
}

static enum mode choose_mode(const struct campaign_state *state, const struct coverage *worker_coverage) {
    if (!has_remaining_tests(state, MODE_SIMULATE) || !has_remaining_tests(state, MODE_THREADS))
        return has_remaining_tests(state, MODE_SIMULATE) ? MODE_SIMULATE : MODE_THREADS;
    const uint64_t *const busy_ns = worker_coverage->busy_ns;
    return busy_ns[MODE_SIMULATE] > INITIAL_SIMULATION_NS + SIMULATION_TIME_RATIO * busy_ns[MODE_THREADS]
               ? MODE_THREADS
               : MODE_SIMULATE;
}

static void run_test_cases(struct worker_state *worker, void *shared) {
    struct campaign_state *const state = shared;
    const struct campaign *const campaign = &state->campaign;
    while (tri_now_ns() - state->start_ns < campaign->timeout_ns &&
           (has_remaining_tests(state, MODE_SIMULATE) || has_remaining_tests(state, MODE_THREADS))) {
        const enum mode mode = choose_mode(state, &worker->coverage);
        worker->test_index =
            __atomic_fetch_add(&state->next_index[mode], campaign->shard_count, __ATOMIC_RELAXED);
        if (!campaign->modes[mode] || worker->test_index >= campaign->max_runs)
            continue;
        if (campaign->retried_case) {
            worker->test_case = *campaign->retried_case;
            worker->test_case.plan.seed += campaign->seed + worker->test_index;
        } else {
            generate_test_case(&worker->test_case, state->target, mode, campaign->memory, campaign->seed,
                               worker->test_index);
        }
        run_test_case(&worker->test_case, state->target);
    }
}

/* On a terminal one line is overwritten four times a second. Otherwise a new line is printed every ten
 * seconds. */
static void print_progress(struct process_pool pool, struct campaign_state *state) {
    const bool is_terminal = isatty(STDERR_FILENO);
    const uint64_t elapsed_ns = tri_now_ns() - state->start_ns;
    if (!state->campaign.should_print_progress ||
        elapsed_ns - state->last_progress_ns < (is_terminal ? TRI_NS_PER_S / 4 : 10 * TRI_NS_PER_S))
        return;
    state->last_progress_ns = elapsed_ns;
    const struct coverage total = sum_worker_coverage(pool);
    fprintf(stderr, "%" PRIu64 " s: %" PRIu64 " schedules, %" PRIu64 " operations, %" PRIu64 " cycles%c",
            elapsed_ns / TRI_NS_PER_S, sum_over_modes(total.schedule_counts),
            sum_over_modes(total.operation_counts), total.cycle_count, is_terminal ? '\r' : '\n');
}

/* After a failure no new test case starts, but those in progress finish. Every lower index is therefore
 * tested. */
static void monitor_campaign(struct process_pool pool) {
    struct campaign_state *const state = pool.shared;
    for (size_t i = 0; i < pool.worker_count; i++)
        for (enum mode mode = 0; mode < MODE_COUNT && pool.workers[i].result.status != TRI_OK; mode++)
            __atomic_store_n(&state->index_limit[mode], 0, __ATOMIC_RELAXED);
    print_progress(pool, state);
}

/* A simulated failure is preferred to one with real threads, and then the lower index. */
static bool is_preferred_failure(const struct worker_state *worker, const struct worker_state *other) {
    return worker->test_case.mode != other->test_case.mode ? worker->test_case.mode == MODE_SIMULATE
                                                           : worker->test_index < other->test_index;
}

void run_campaign(const struct campaign *campaign, struct failure *failure, struct coverage *total) {
    const struct process_pool pool = create_process_pool(tri_machine().cpus, sizeof(struct campaign_state));
    struct campaign_state *const state = pool.shared;
    *state =
        (struct campaign_state){.campaign = *campaign, .target = &failure->target, .start_ns = tri_now_ns()};
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        state->next_index[mode] = campaign->skipped_runs * campaign->shard_count + campaign->shard_index;
        state->index_limit[mode] = campaign->modes[mode] ? campaign->max_runs : 0;
    }
    run_process_pool(pool, REPORT_REAL_THREADS, run_test_cases, monitor_campaign);
    if (state->last_progress_ns && isatty(STDERR_FILENO))
        fputs("\033[K", stderr); /* Erases the progress line. */

    const struct worker_state *failed = nullptr;
    for (const struct worker_state *worker = pool.workers; worker < pool.workers + pool.worker_count;
         worker++) {
        coverage_merge(total, &worker->coverage);
        if (worker->result.status != TRI_OK && (!failed || is_preferred_failure(worker, failed)))
            failed = worker;
    }
    if (failed) {
        failure->test_case = failed->test_case;
        failure->result = failed->result;
        failure->original_length = count_operations(&failed->test_case.program);
        total->schedule_counts[failed->test_case.mode]++;
    }
    destroy_process_pool(pool);
}
