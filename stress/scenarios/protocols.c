/* The safepoint and work-stealing protocols that all collectors use. The threads exchange data through plain
 * accesses, so a memory order that is too weak is reported as a data race. */
#include "scene.h"

#include <tricolor/toolkit/work.h>

/* ---- Safepoints ---- */

static void increment_in_pause(void *counter) {
    ++*(unsigned *)counter;
}

static void stop_the_world(struct actor *actor, void *counter) {
    tri_stop_world_for_request(&(struct tri_request){.mutator = actor->m}, "Scenario", increment_in_pause,
                               counter);
}

static void poll_and_block(struct actor *actor, void *context) {
    const unsigned *const counter = context;
    unsigned previous = *counter;
    tri_poll(actor->m);
    scene_expect(*counter >= previous, "the counter decreased across a safepoint");
    previous = *counter;
    tri_block(actor->m);
    tri_unblock(actor->m);
    scene_expect(*counter >= previous, "the counter decreased across a safepoint");
}

static void race_safepoints(struct actor *main) {
    unsigned counter = 0;
    SCENE_RACE(main, &counter, stop_the_world, stop_the_world, poll_and_block);
    scene_expect(counter == 2, "two pauses did not increment the counter to 2");
}

SCENARIO(race_safepoints, .name = "safepoint",
         .summary = "two threads stop the world while a third polls and blocks", .preemptions = 1,
         .memory = SIM_WEAK);

/* ---- Work lists ---- */

constexpr unsigned WORKER_COUNT = 3;
constexpr unsigned TASK_COUNT = 8;

struct work_state {
    struct tri_work_pool pool;
    struct tri_worklist *lists;
    unsigned fan_out; /* Task n pushes the `fan_out` tasks that start at n * fan_out + 1. */
    unsigned run_counts[TASK_COUNT];
};

static void run_worker(struct actor *actor, void *context) {
    struct work_state *const state = context;
    struct tri_worklist *const list = &state->lists[actor->number - 1];
    if (actor->number > 1)
        tri_work_enter(list);
    do
        for (tri_task task; tri_work_pop(list, true, &task); tri_work_share_tasks(list)) {
            const uint64_t index = task.bits / 2;
            state->run_counts[index]++;
            for (uint64_t next = index * state->fan_out + 1;
                 next <= (index + 1) * state->fan_out && next < TASK_COUNT; next++)
                tri_work_push(list, (tri_task){2 * next});
        }
    while (tri_work_steal_or_terminate(list, TRI_GANG_OF_PAUSES));
}

static void share_work(struct actor *main, unsigned fan_out, scene_fn *third_worker) {
    struct tri_error error;

    /* The heap frees the work lists when it is destroyed, so the pool must outlive this function. */
    struct work_state *const state = tri_heap_allocate_table(current_test.heap, sizeof *state, &error);
    *state = (struct work_state){.fan_out = fan_out};
    const struct tri_work_pool_config config = {
        .worker_count = WORKER_COUNT, .worker_bytes = sizeof *state->lists, .max_tasks = SIZE_MAX};
    state->lists = tri_work_pool_init(&state->pool, current_test.heap, config, &error);
    tri_work_enter(&state->lists[0]);
    tri_work_push(&state->lists[0], (tri_task){0});
    SCENE_RACE(main, state, run_worker, run_worker, third_worker);
    for (size_t i = 0; i < TASK_COUNT; i++)
        scene_expect(state->run_counts[i] == 1, "a task did not run exactly once");
}

static void race_owner_and_thief(struct actor *main) {
    share_work(main, TASK_COUNT, nullptr);
}

static void race_to_termination(struct actor *main) {
    share_work(main, 2, run_worker);
}

SCENARIO(race_owner_and_thief, .name = "deque", .summary = "an owner shares tasks while a thief steals them",
         .preemptions = 2, .memory = SIM_WEAK);
SCENARIO(race_to_termination, .name = "termination",
         .summary = "three workers detect termination while tasks push more tasks", .preemptions = 1,
         .memory = SIM_WEAK);
