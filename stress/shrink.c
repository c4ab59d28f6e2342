/* Shrinks a failing program by delta debugging (Zeller and Hildebrandt 2002): it deletes a chunk of
 * consecutive operations, and keeps the deletion if the program still has a violation of the same kind. A
 * deletion changes the whole schedule, so each candidate is run with several seeds. The budget counts runs,
 * not time, so the result is the same on every machine. */
#include "process_pool.h"
#include "run.h"
#include "search.h"

constexpr uint32_t MAX_RUNS = 2000;
constexpr unsigned SCHEDULES_PER_CANDIDATE = 12;
constexpr uint32_t INITIAL_CHUNK_LENGTH = 256;

/* A failing run is charged one extra run for each this many steps, because a livelock takes long to detect.
 */
constexpr uint64_t STEPS_PER_CHARGED_RUN = 10'000;

/* Shared by the parent and the worker, which never run at the same time. It outlives each worker process. */
struct shrink_state {
    const struct test_target *target;
    struct test_case smallest; /* The smallest test case that is known to fail. */
    uint32_t run_count;

    /* The next candidate omits up to `chunk_length` operations before index `chunk_end` of script
     * `script_index`. */
    uint32_t chunk_length;
    uint32_t script_index;
    uint32_t chunk_end;
};

/* Scans the scripts backwards, and reduces `chunk_length` before each pass. Returns false if shrinking is
 * finished. */
static bool find_next_chunk(struct shrink_state *state) {
    const struct program *const program = &state->smallest.program;
    state->chunk_end = (uint32_t)tri_min(state->chunk_end, program->scripts[state->script_index].count);
    while (!state->chunk_end) {
        if (state->script_index == 0) {
            state->chunk_length /= state->chunk_length > 16 ? 4 : 2;
            state->script_index = program->actor_count;
        }
        if (!state->chunk_length)
            return false;
        state->chunk_end = program->scripts[--state->script_index].count;
    }
    return state->run_count < MAX_RUNS;
}

static void delete_chunk(struct shrink_state *state, struct script *script) {
    const uint32_t count = (uint32_t)tri_min(state->chunk_length, state->chunk_end);
    memmove(script->operations + state->chunk_end - count, script->operations + state->chunk_end,
            (script->count - state->chunk_end) * sizeof *script->operations);
    script->count -= count;
    state->chunk_end -= count;
}

/* Runs candidates until none is left or one fails. A failure ends the worker process. */
static void run_candidates(struct worker_state *worker, void *shared) {
    struct shrink_state *const state = shared;
    while (state->chunk_length && find_next_chunk(state)) {
        worker->test_case = state->smallest;
        delete_chunk(state, &worker->test_case.program.scripts[state->script_index]);
        for (unsigned i = 0; i < SCHEDULES_PER_CANDIDATE; i++, worker->test_case.plan.seed++) {
            state->run_count++;
            run_test_case(&worker->test_case, state->target);
        }
    }
}

static void run_smallest(struct worker_state *worker, void *shared) {
    const struct shrink_state *const state = shared;
    worker->test_case = state->smallest;
    run_test_case(&worker->test_case, state->target);
}

static bool has_same_violation_kind(const struct test_result *result, const struct failure *failure) {
    return result->status == TRI_VIOLATION && strcmp(result->kind, failure->result.kind) == 0;
}

/* Operations that had not started when the run failed cannot have caused the failure. */
static void delete_unexecuted_operations(struct program *program, const struct test_result *result) {
    for (size_t i = 0; result->step_count && i < program->actor_count; i++)
        program->scripts[i].count =
            (uint32_t)tri_min(program->scripts[i].count, result->completed_operations[i] + 1);
}

void shrink_failure(struct failure *failure) {
    /* A run that the watchdog killed has no step count, and each repetition would take the whole watchdog
     * timeout. */
    if (!failure->result.step_count && strcmp(failure->result.kind, "deadlock") == 0)
        return;
    const struct process_pool pool = create_process_pool(1, sizeof(struct shrink_state));
    struct shrink_state *const state = pool.shared;
    struct worker_state *const worker = pool.workers;

    /* find_next_chunk divides `chunk_length` by 4 before the first pass. A scenario has no program to shrink.
     */
    *state = (struct shrink_state){.target = &failure->target,
                                   .smallest = failure->test_case,
                                   .chunk_length =
                                       failure->test_case.program.actor_count ? 4 * INITIAL_CHUNK_LENGTH : 0};
    delete_unexecuted_operations(&state->smallest.program, &failure->result);
    do {
        run_process_pool(pool, REPORT_REAL_THREADS, run_candidates, nullptr);
        state->run_count += (uint32_t)(worker->result.step_count / STEPS_PER_CHARGED_RUN);
        if (has_same_violation_kind(&worker->result, failure)) {
            state->smallest = worker->test_case;
            delete_unexecuted_operations(&state->smallest.program, &worker->result);
        }
    } while (worker->result.status != TRI_OK);
    run_process_pool(pool, REPORT_ALWAYS, run_smallest, nullptr);
    if (has_same_violation_kind(&worker->result, failure)) {
        failure->test_case = worker->test_case;
        failure->result = worker->result;
    }
    destroy_process_pool(pool);
}
