/* The scenario API. A scenario is a short C function that builds a small object graph and then races two or
 * three threads. `tricolor stress --scenario NAME` runs it under every schedule whose number of preemptions
 * and stale loads is within a bound (Musuvathi and Qadeer 2007). Scenarios are defined in stress/scenarios/,
 * or with tricolor_add_scenarios. */
#ifndef STRESS_SCENE_H
#define STRESS_SCENE_H

#include "actor.h"
#include "sim/sim.h"

struct scenario {
    const char *name;     /* The argument of --scenario. */
    const char *summary;  /* One line for `tricolor list scenarios`. */
    unsigned traits;      /* Without --collector, the first collector that has all of these traits is used. */
    unsigned preemptions; /* The default of --preemptions. */
    enum sim_memory memory; /* The default of --memory. */
    bool has_no_heap;       /* If set, no heap is created and every actor pointer is null. */
    void (*run)(struct actor *main);
};

/* Registers a scenario that runs `function`. The other arguments are designated initialisers of struct
 * scenario. */
#define SCENARIO(function, ...)                                                                            \
    static const struct scenario function##_scenario = {.run = (function), __VA_ARGS__};                   \
    static const struct scenario *const function##_entry __attribute__((section("tri_scenarios"), used)) = \
        &function##_scenario

/* Returns null if `index` is not less than the number of scenarios. */
const struct scenario *get_scenario(size_t index);

/* Returns null if no scenario has this name. */
const struct scenario *find_scenario_by_name(const char *name);

typedef void scene_fn(struct actor *actor, void *context);

/* Runs each element of the null-terminated array `functions` on a new thread with a new actor, and joins the
 * threads. `main` is in a blocking region meanwhile. */
void scene_run_threads(struct actor *main, scene_fn *const *functions, void *context);

/* Like scene_run_threads, but the simulator explores the schedules of these threads. */
void scene_race(struct actor *main, scene_fn *const *functions, void *context);
#define SCENE_RACE(main, context, ...) scene_race(main, (scene_fn *const[]){__VA_ARGS__, NULL}, context)

/* Runs an operation of program.h, checked by the oracle: ACT(actor, STORE, .a = HOLDER, .n = 0, .b = VALUE).
 */
#define ACT(actor, name, ...) actor_run_operation(actor, (struct operation){.code = OP_##name, __VA_ARGS__})

/* Reports a violation of kind "expectation", with `message`, if `condition` is false. */
void scene_expect(bool condition, const char *message);

#endif
