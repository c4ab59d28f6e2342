/* The simulator. It runs a program's threads as fibers on one system thread, chooses the next thread at every
 * atomic access, lets loads return the stale values that a memory model allows, and detects data races. A run
 * is a deterministic function of its plan. */
#ifndef STRESS_SIM_H
#define STRESS_SIM_H

#include <tricolor/base.h>

constexpr unsigned SIM_MAX_THREADS = 16;
constexpr unsigned SIM_MAX_DEVIATIONS = 48;

/* The memory models, which memory.c defines: sequential consistency, total store order, and C11's weak
 * orders. */
enum sim_memory { SIM_SC, SIM_TSO, SIM_WEAK, SIM_MEMORY_MODEL_COUNT };

/* At choice point `choice_index`, a scripted run takes `alternative` instead of the default, which is
 * alternative 0. */
struct sim_deviation {
    uint32_t choice_index;
    uint32_t alternative;
};

struct sim_plan {
    enum sim_memory memory;
    /* Determines the scheduling strategy and all of its choices, unless `is_scripted` is set. */
    uint64_t seed;

    /* A scripted run never preempts a thread and never loads a stale value, except as `deviations` specify.
     * They are sorted by `choice_index`. */
    bool is_scripted;
    uint32_t deviation_count;
    struct sim_deviation deviations[SIM_MAX_DEVIATIONS];
};

/* A choice point of a scripted run. */
struct sim_choice {
    uint8_t alternative_count;

    /* Whether a deviation here is a preemption or a stale load. It is false if the running thread blocked or
     * exited. */
    bool counts_toward_bound;
};

struct sim_statistics {
    uint64_t step_count;  /* A step is one call of sim_schedule. */
    uint64_t fingerprint; /* A hash of the thread and the code offset of every step. */
    size_t choice_count;
    const struct sim_choice *choices; /* Valid until the next run. */
};

/* Returns false in a sanitizer build, where the sanitizer's runtime implements the instrumentation hooks. */
bool sim_is_available(void);

/* Runs `main` as thread 0, until it returns. */
void sim_run(const struct sim_plan *plan, void (*main)(void *context), void *context);
bool sim_is_running(void);

/* Describes the current run, or the last one. */
struct sim_statistics sim_get_statistics(void);

/* Outside a run, the remaining functions have no effect. */

/* A scripted run has choice points only between these two calls. */
void sim_begin_exploring(void);
void sim_end_exploring(void);

/* Between these two calls, which may be nested, instrumented code is neither checked for races nor preempted.
 */
void sim_suspend_instrumentation(void);
void sim_resume_instrumentation(void);

/* Blocks until sim_wake(object) or a timeout in virtual time. It adds no happens-before edge, so it cannot
 * hide a race. */
void sim_wait_unordered(const void *object);

/* Makes all threads that wait for `object` runnable. */
void sim_wake(const void *object);

/* Resets the livelock and deadlock detectors. */
void sim_record_progress(void);

/* Returns the index of the running thread. */
unsigned sim_get_thread(void);
const char *sim_get_thread_name(unsigned thread);

#endif
