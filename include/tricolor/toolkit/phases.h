/* The phase runners. A collector passes each phase to a runner, which times it, logs it, verifies the heap
 * around it and provides a test breakpoint before it. The sections below say where each may be called. */
#ifndef TRICOLOR_TOOLKIT_PHASES_H
#define TRICOLOR_TOOLKIT_PHASES_H

#include <tricolor/events.h>
#include <tricolor/mutator.h>

TRI_BEGIN_DECLS

/* The body of a phase. */
typedef void tri_phase_fn(void *context);

/* One worker's part of a parallel job. `worker_id` counts from 0. */
typedef void tri_task_fn(void *context, unsigned worker_id);

/* A function that is called once for each mutator. */
typedef void tri_handshake_fn(void *context, struct tri_mutator *m);

/* A mutator's request for a collection: the argument of the descriptor's `collect`. If `collect` sets neither
 * `memory` nor `exhausted`, the runtime retries the allocation. */
struct tri_request {
    struct tri_mutator *mutator; /* The requesting mutator, on whose thread `collect` runs. */
    size_t size_words;           /* The size of the failed allocation, or 0 to collect the whole heap. */
    const char *cause;           /* The cause to show in the log. */
    bool is_explicit;            /* The program called tri_collect, so a concurrent cycle may suffice. */

    /* tri_stop_world_for_request handles these four. */
    bool clears_soft;            /* Clear soft references, because the allocation is about to fail. */
    tri_phase_fn *before_resume; /* Optional. Runs after the collection, with the world still stopped. */
    void *context;               /* The argument of `before_resume`. */
    uint64_t collection_count;   /* The heap's count of collections when the allocation failed. */

    tri_ref memory;             /* Output: `size_words` of memory for the object. */
    bool exhausted;             /* Output: the allocation cannot be satisfied. */
    const char *failure_reason; /* Output, optional: the reason, if it is not a lack of heap space. */
};

/* ---- On a mutator, in the `collect` hook ---- */

/* Stops the world and runs `body`, unless another thread has collected since the allocation failed.
 * `safepoint_name` appears in the log. The caller resumes before any further pause, so memory that `body`
 * allocates for the request is still valid. */
void tri_stop_world_for_request(struct tri_request *request, const char *safepoint_name, tri_phase_fn *body,
                                void *context);

/* Requests a concurrent cycle, and blocks until one that started after this call has ended. */
void tri_cycle_await(struct tri_mutator *m);

/* ---- With the world stopped ---- */

/* Runs `body` as one collection, with the next GC id. Collections may nest. */
void tri_collection(struct tri_heap *heap, const struct tri_phase *phase, const char *cause,
                    tri_phase_fn *body, void *context);

/* Runs `body` as a timed part of the current pause. Returns its duration in nanoseconds. */
uint64_t tri_step(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context);

/* Records that a worker spent `busy_ns` on `subphase` in the current pause. */
void tri_report_worker(struct tri_heap *heap, const struct tri_phase *subphase, unsigned worker_id,
                       uint64_t busy_ns);

/* Records the duration that the collector predicted for the current pause. */
void tri_report_prediction(struct tri_heap *heap, uint64_t predicted_ns);

/* Calls `visit` for each attached mutator, on the calling thread. */
void tri_visit_mutators(struct tri_heap *heap, tri_handshake_fn *visit, void *context);

/* Aborts the running cycle: tri_yield returns false on its workers, and the runners skip its remaining
 * phases. Returns whether a cycle was running and not yet aborted. */
bool tri_cycle_abandon(struct tri_heap *heap);

/* Returns the GC id of the current pause. */
tri_gc_id tri_get_pause_id(const struct tri_heap *heap);

/* Makes soft references keep nothing alive, until the next pause whose phase `is_complete` has ended. */
void tri_clear_soft_references(struct tri_heap *heap);

/* ---- On the cycle thread, in the `cycle` hook ---- */

/* Stops the world and runs `body` as a pause of the current cycle. */
void tri_pause(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context);

/* Stops the world and runs `body` without recording a pause, so that `body` can call tri_collection. */
void tri_cycle_stop_world(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body,
                          void *context);

/* Runs `body` while mutators run. No pause can start until `body` returns, yields or sleeps. */
void tri_concurrent(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context);

/* Calls `visit`, which may be null, once for each mutator: on the mutator's thread at its next safepoint, or
 * on the calling thread if the mutator is blocked. Everything that a mutator did before the handshake is
 * visible to the caller afterwards. It yields, and returns as tri_yield does. */
bool tri_handshake(struct tri_heap *heap, const struct tri_phase *phase, tri_handshake_fn *visit,
                   void *context);

/* Inside a concurrent phase: sleeps until `deadline_ns` or a tri_cycle_nudge, and lets pauses run meanwhile.
 * Returns as tri_yield does. */
TRI_NODISCARD bool tri_cycle_sleep(struct tri_heap *heap, uint64_t deadline_ns);

/* Returns the GC id of the current cycle. */
tri_gc_id tri_get_cycle_id(const struct tri_heap *heap);

/* ---- In the `background_task` hook ---- */

/* As tri_handshake, but it runs even if the cycle has been aborted. */
void tri_run_background_handshake(struct tri_heap *heap, const struct tri_phase *phase,
                                  tri_handshake_fn *visit, void *context);

/* ---- On any worker of a concurrent phase ---- */

/* Lets a requested pause run. Returns false if the cycle has been aborted; the caller must then return
 * without accessing the heap or its side tables. */
bool tri_yield(struct tri_heap *heap);

/* Removes the calling worker from the threads that a pause waits for, so that it can block. It must not
 * access the heap until it calls tri_join_suspendible_set. */
void tri_leave_suspendible_set(struct tri_heap *heap);

/* Waits for a pause in progress to end, and adds the calling worker to the threads that a pause waits for.
 * Returns as tri_yield does. */
bool tri_join_suspendible_set(struct tri_heap *heap);

/* ---- On any thread ---- */

/* Runs `task`, one worker's part of a job, and records its duration. `span` says whether the job belongs to a
 * pause or to a concurrent phase. */
void tri_run_task(struct tri_heap *heap, enum tri_span span, unsigned worker_id, tri_task_fn *task,
                  void *context);

/* Notifies the cycle thread: it calls `cycle_due` again, or returns from tri_cycle_sleep. */
void tri_cycle_nudge(struct tri_heap *heap);

/* Requests a cycle of the whole heap, unless one is running. `cause` must outlive the heap. */
void tri_cycle_request(struct tri_heap *heap, const char *cause);

/* Declares that the current cycle traces only part of the heap. Call it at the start of the cycle. Returns
 * false if the cycle was requested, and so must trace the whole heap. */
TRI_NODISCARD bool tri_cycle_make_partial(struct tri_heap *heap);

/* Returns the cause of the most recent request for a cycle. */
const char *tri_get_cycle_cause(struct tri_heap *heap);

/* Returns whether a test controls cycles through tri_run_to. If so, a collector must not start one. */
bool tri_cycle_is_steered(struct tri_heap *heap);

/* Makes the descriptor's `background_task` run. Notifications that arrive before it starts are merged. */
void tri_notify_background_task(struct tri_heap *heap);

/* From `create` only: makes the cycle thread also call `cycle_due` every `interval_ns`. By default it does so
 * only after tri_cycle_nudge. */
void tri_cycle_set_check_interval(struct tri_heap *heap, uint64_t interval_ns);

/* Returns the GC id for an event or log line that belongs to no collection. */
TRI_INLINE tri_gc_id tri_make_null_gc_id(void) {
    const tri_gc_id id = {-1};
    return id;
}

TRI_END_DECLS

#endif
