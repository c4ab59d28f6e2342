/* The thread that runs a collector's concurrent cycles, and the phase breakpoints that control it in tests.
 */
#ifndef TRICOLOR_RUNTIME_CYCLE_H
#define TRICOLOR_RUNTIME_CYCLE_H

#include <tricolor/collector.h>

struct tri_cycle {
    /* Fixed once the heap has been created, except that a fork removes the thread. */
    struct tri_thread thread;
    bool has_thread;
    uint64_t check_interval_ns; /* The period of `cycle_due` calls, or TRI_NEVER. */

    tri_gc_id gc; /* The id of the current cycle. The cycle thread writes it when a cycle starts. */

    bool is_aborted;  /* Atomic, relaxed. Set in a pause, and cleared when the next cycle starts. */
    bool is_notified; /* Atomic. Release in tri_cycle_nudge, acquire in consume_notification. */

    /* Notified after a change to `is_aborted`, `is_notified`, `ended_count` or `is_parked`. */
    struct tri_signal changed;

    struct tri_lock lock; /* Guards the fields below. Cycles are numbered from 1. */
    uint64_t started_count;
    uint64_t ended_count;
    uint64_t requested_count;      /* Cycles start until `started_count` reaches this. */
    const char *cause;             /* The cause of the most recent request. */
    bool is_partial;               /* The most recently started cycle does not trace the whole heap. */
    bool is_terminating;           /* The heap is being destroyed. */
    bool is_breakpoint_controlled; /* A test has called tri_run_to, so only a request starts a cycle. */
    const char *breakpoint;        /* The name of the phase to park before, or null. */
    bool is_parked;                /* The cycle thread is waiting at a breakpoint. */
};

void tri_cycle_init(struct tri_cycle *cycle);

/* Starts the thread, unless the collector has no `cycle` hook. */
[[nodiscard]] bool tri_cycle_start_thread(struct tri_heap *heap, struct tri_error *error);

/* For the child of a fork. A cycle is interrupted if it has lost its thread and has not been aborted. It must
 * be aborted before tri_cycle_restart_thread, which has no effect if the thread exists. */
void tri_cycle_reset_in_child(struct tri_heap *heap);
bool tri_cycle_is_interrupted(struct tri_cycle *cycle);
[[nodiscard]] bool tri_cycle_restart_thread(struct tri_heap *heap, struct tri_error *error);

/* Aborts a running cycle, and joins the thread if there is one. */
void tri_cycle_stop_thread(struct tri_heap *heap);

static inline bool tri_cycle_is_aborted(const struct tri_cycle *cycle) {
    return __atomic_load_n(&cycle->is_aborted, __ATOMIC_RELAXED);
}

/* Called on the cycle thread before each phase. It yields, and parks if `phase` is the breakpoint. Returns
 * false if the cycle has been aborted, so that the phase must be skipped. */
[[nodiscard]] bool tri_cycle_enter_phase(struct tri_heap *heap, const struct tri_phase *phase);

#endif
