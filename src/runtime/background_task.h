/* The service thread that runs a collector's `background_task`, independently of its cycles. */
#ifndef TRICOLOR_RUNTIME_BACKGROUND_TASK_H
#define TRICOLOR_RUNTIME_BACKGROUND_TASK_H

#include <tricolor/collector.h>

struct tri_background_task {
    struct tri_thread thread;
    bool has_thread;             /* Changes only at creation and in the child of a fork. */
    unsigned pending_requests;   /* Atomic, relaxed. A set of request bits; see background_task.c. */
    struct tri_signal requested; /* Notified after each addition to `pending_requests`. */
};

/* Starts the thread, unless it exists or the collector has no `background_task`. */
[[nodiscard]] bool tri_background_task_start_thread(struct tri_heap *heap, struct tri_error *error);

/* In the child of a fork: records that the thread is gone. The fork may have interrupted the task at a yield,
 * so the next thread runs it from its start. */
void tri_background_task_reset_in_child(struct tri_heap *heap);

/* Waits for a running task to return, and joins the thread if there is one. */
void tri_background_task_stop_thread(struct tri_heap *heap);

/* Runs the task once, as a concurrent phase. phases.c defines it with the other runners. */
void tri_run_background_task(struct tri_heap *heap);

#endif
