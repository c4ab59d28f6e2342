#include "scene.h"

#include "test_result.h"

#include <stdio.h>

/* The bounds of the section that SCENARIO fills. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines these names.
extern const struct scenario *const __start_tri_scenarios[], *const __stop_tri_scenarios[];

const struct scenario *get_scenario(size_t index) {
    const size_t section_bytes = (uintptr_t)__stop_tri_scenarios - (uintptr_t)__start_tri_scenarios;
    return index < section_bytes / sizeof(const struct scenario *) ? __start_tri_scenarios[index] : nullptr;
}

const struct scenario *find_scenario_by_name(const char *name) {
    const struct scenario *scenario;
    for (size_t i = 0; (scenario = get_scenario(i)) && strcmp(scenario->name, name) != 0;)
        i++;
    return scenario;
}

struct actor_thread {
    struct tri_thread thread;
    struct actor actor;
    uint32_t actor_number;
    scene_fn *function;
    void *context;
};

/* The thread function of scene_race. The actor is already attached and in a blocking region, unless there is
 * no heap. */
static void run_attached_actor(void *context) {
    struct actor_thread *const thread = context;
    if (thread->actor.m)
        tri_unblock(thread->actor.m);
    thread->function(thread->actor.m ? &thread->actor : nullptr, thread->context);
    if (thread->actor.m)
        tri_block(thread->actor.m);
}

static void attach_and_run_actor(void *context) {
    struct actor_thread *const thread = context;
    actor_attach(&thread->actor, thread->actor_number);
    thread->function(&thread->actor, thread->context);
    actor_detach(&thread->actor);
}

/* Returns the number of threads. */
static size_t init_threads(struct actor_thread *threads, scene_fn *const *functions, void *context) {
    uint32_t count = 0;
    for (; count < MAX_ACTORS - 1 && functions[count]; count++)
        threads[count] = (struct actor_thread){
            .actor_number = count + 1, .function = functions[count], .context = context};
    return count;
}

static void start_and_join_threads(struct actor_thread *threads, size_t count,
                                   void (*thread_function)(void *thread)) {
    struct tri_error error;
    for (size_t i = 0; i < count; i++) {
        char name[16];
        snprintf(name, sizeof name, "mutator %u", threads[i].actor_number);
        if (!tri_thread_start(&threads[i].thread, name, thread_function, &threads[i], &error))
            stress_reject("%s", error.message);
    }
    for (size_t i = 0; i < count; i++)
        tri_thread_join(&threads[i].thread);
}

void scene_run_threads(struct actor *main, scene_fn *const *functions, void *context) {
    struct actor_thread threads[MAX_ACTORS];
    tri_block(main->m);
    start_and_join_threads(threads, init_threads(threads, functions, context), attach_and_run_actor);
    tri_unblock(main->m);
}

/* The actors attach and detach outside the explored interval, so that those steps do not multiply the
 * schedules. */
void scene_race(struct actor *main, scene_fn *const *functions, void *context) {
    struct actor_thread threads[MAX_ACTORS];
    const size_t count = init_threads(threads, functions, context);
    if (main)
        tri_block(main->m);
    for (size_t i = 0; main && i < count; i++) {
        actor_attach(&threads[i].actor, threads[i].actor_number);
        tri_block(threads[i].actor.m);
    }
    sim_begin_exploring();
    start_and_join_threads(threads, count, run_attached_actor);
    sim_end_exploring();
    for (size_t i = 0; main && i < count; i++) {
        tri_unblock(threads[i].actor.m);
        actor_detach(&threads[i].actor);
    }
    if (main)
        tri_unblock(main->m);
}

void scene_expect(bool condition, const char *message) {
    if (!condition)
        stress_fail(&(struct violation){.kind = "expectation", .should_print_stack = true}, "%s", message);
}
