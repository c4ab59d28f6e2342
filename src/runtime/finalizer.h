/* The finalizer thread: a mutator that starts on first use. It works in rounds. A round moves pending
 * references to their queues, runs the scheduled finalizers and purges the intern table. Each pause that
 * leaves such work requests a round.
 *
 * An allocation that is about to fail waits for a round, and then collects again. Meanwhile other threads
 * could refill the heap with finalizable garbage, any number of times. They are therefore throttled in
 * tri_add_finalizer while `waiting_allocation_count` is nonzero. The delay has a timeout, because a throttled
 * thread may hold a lock that a finalizer needs. */
#ifndef TRICOLOR_RUNTIME_FINALIZER_H
#define TRICOLOR_RUNTIME_FINALIZER_H

#include <tricolor/collector.h>

struct tri_finalizer_thread {
    struct tri_lock start_lock; /* Serialises attempts to start the thread. */
    struct tri_thread thread;
    bool
        is_thread_lost; /* A fork has removed the thread but not its mutator. Guarded by fork.restart_lock. */

    /* Only the finalizer thread uses these two, except in the child of a fork. */
    tri_root ready_list; /* The mutator's first root: the entries of the current round that have not run. */
    bool is_in_finalizer;

    /* The next six are atomic. */
    struct tri_mutator *m;    /* Null until the thread starts. Release in start_thread_locked, acquire in
                               * get_finalizer_mutator. */
    uint64_t requested_round; /* Release in tri_finalizer_request_round, acquire in run_finalizer_thread. */
    uint64_t completed_round; /* A round serves every request that preceded its start. Release in
                               * run_finalizer_thread, acquire in is_round_complete. */
    uint64_t finalized_count; /* Relaxed. The number of finalizers that have returned. */
    unsigned waiting_allocation_count; /* Relaxed. The allocations that throttle tri_add_finalizer. */
    bool is_terminating;               /* Relaxed. The heap is being destroyed. */

    struct tri_signal changed;          /* Notified after a change to either round or to `is_terminating`. */
    struct tri_signal throttling_ended; /* Notified when `waiting_allocation_count` becomes 0. */
};

void tri_finalizer_init(struct tri_finalizer_thread *finalizer);

/* Starts the thread and allocates the pending reference table, unless that has been done. A safepoint. On
 * failure it sets the allocation error of `m`. */
[[nodiscard]] bool tri_finalizer_start_thread(struct tri_mutator *m);

/* In the child of a fork: unless the caller is the finalizer thread, abandons a finalizer that was running.
 * Returns the mutator that it keeps for tri_finalizer_restart_thread, or null. */
struct tri_mutator *tri_finalizer_reset_in_child(struct tri_heap *heap, int parent_thread_id);

/* Starts a thread in place of the one that a fork has removed, if there was one. */
[[nodiscard]] bool tri_finalizer_restart_thread(struct tri_heap *heap, struct tri_error *error);

/* Waits for a running finalizer to return, and joins the thread if there is one. */
void tri_finalizer_stop_thread(struct tri_heap *heap);

/* Requests a round, and returns the value that `completed_round` will have reached after it. */
uint64_t tri_finalizer_request_round(struct tri_finalizer_thread *finalizer);

/* Between these two calls, tri_add_finalizer delays every thread but the finalizer thread. */
void tri_finalizer_begin_throttling(struct tri_heap *heap);
void tri_finalizer_end_throttling(struct tri_heap *heap);

/* Waits for a round as long as the finalizer thread makes progress. Returns true if the round or any
 * finalizer completed, so that another collection can free more. A safepoint. */
[[nodiscard]] bool tri_finalizer_wait_for_pending_work(struct tri_mutator *m);

#endif
