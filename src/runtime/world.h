/* Handshakes with mutators, and the stop-the-world safepoint that is built on them. world.c describes the
 * protocol. */
#ifndef TRICOLOR_RUNTIME_WORLD_H
#define TRICOLOR_RUNTIME_WORLD_H

#include "runtime/mutator.h"

struct tri_world {
    /* A thread holds this lock for a whole handshake or pause, and while it attaches or detaches a mutator.
     * To avoid deadlock with the holder, a mutator blocks before it waits for the lock, and a concurrent
     * worker leaves the suspendible set. */
    struct tri_lock lock;

    /* The holder of `lock` also holds this, except while it waits for other threads to acknowledge. */
    struct tri_lock fork_lock;
    struct tri_mutator *waiting_requester; /* Guarded by `fork_lock`. The mutator that is waiting, or null. */

    struct tri_lock ownership_lock; /* Guards every mutator's `ownership`. */
    int orphan_count;               /* Atomic, relaxed. Written under `ownership_lock`. */

    /* Written under `lock`. */
    struct tri_mutator_thread *mutators; /* Atomic: release stores pair with tri_get_first_mutator. */
    size_t mutator_count;
    uint64_t attach_count;
    size_t retired_count;
    struct tri_mutator_thread *retired; /* Detached mutators that RCU readers may still be visiting. */
    uint64_t detached_allocated_words;  /* Atomic: release in unlink_mutator, acquire in
                                         * tri_get_mutator_statistics. */

    /* The current handshake. The requester writes these under `lock`, and publishes them to a mutator by
     * changing its state to REQUESTED. */
    tri_handshake_fn *callback; /* May be null. */
    void *context;
    bool is_stopping; /* Each mutator stays suspended after it acknowledges. */

    uint64_t cpu_count_expiry_ns; /* Guarded by `lock`. */
    uint32_t cpu_count; /* Atomic, relaxed. The process's CPUs, which the requester counts for yield_cpu. */

    uint64_t yield_deadline_ns; /* Atomic, relaxed. yield_cpu sleeps until this time at the latest. */
    int last_thread_id;         /* Atomic, relaxed. The last thread to acknowledge, for the log. */
    uint32_t pending_count;     /* Atomic. The mutators that have not acknowledged. Release in
                                 * acknowledge_handshake, acquire in is_acknowledged. */

    struct tri_signal acknowledged;    /* `pending_count` or the count of running workers has reached 0. */
    struct tri_signal resumed;         /* Suspended mutators or waiting workers may run. */
    struct tri_signal handshake_ended; /* A handshake that does not stop the world has completed. */

    TRI_CACHE_ALIGNED uint32_t suspendible_set; /* Atomic. The state of concurrent workers; see world.c. */
};

void tri_world_init(struct tri_world *world);

/* Acquire and release the world lock. */
void tri_world_lock(struct tri_heap *heap);
void tri_world_unlock(struct tri_heap *heap);

/* Acquires the world lock on a running mutator, which is blocked while it waits. A safepoint. */
void tri_world_lock_for_mutator(struct tri_mutator *m);

/* Runs `callback` once for each mutator, and returns when all calls have finished. The caller holds the
 * world lock, and is not a mutator. */
void tri_world_run_handshake(struct tri_heap *heap, tri_handshake_fn *callback, void *context);

/* Wakes the mutators that yielded their CPUs during a handshake. Call it after releasing the world lock,
 * because a woken mutator may preempt the caller for a long time. */
void tri_world_wake_yielded_mutators(struct tri_heap *heap);

/* Suspends all mutators and concurrent workers, and retires every TLAB. The caller holds the world lock.
 * `caller` is the calling mutator, or null on any other thread. */
void tri_world_stop(struct tri_heap *heap, struct tri_mutator *caller);

/* Resumes the threads that tri_world_stop suspended. The caller holds the world lock. */
void tri_world_resume(struct tri_heap *heap);

/* Sets the mutator's allocation limit to the end of its TLAB, or to 0 if a handshake request is pending. */
void tri_restore_allocation_limit(struct tri_mutator_thread *thread);

/* Returns whether the mutator may be using the heap. */
bool tri_is_mutator_running(const struct tri_mutator_thread *thread);

/* Blocks a running mutator, and acknowledges a pending handshake. It never waits for a pause. */
void tri_enter_blocked_state(struct tri_mutator_thread *thread);

/* The steps of a freeze, on the forking thread, which holds `fork_lock`. */
void tri_world_request_freeze(struct tri_heap *heap);
void tri_world_wait_until_frozen(struct tri_heap *heap, uint64_t deadline_ns, uint64_t poll_interval_ns);
void tri_world_end_freeze(struct tri_heap *heap);

/* In the child of a fork: ends the freeze, and cancels any handshake that was waiting for acknowledgements.
 */
void tri_world_reset_in_child(struct tri_heap *heap);

/* Returns whether a handshake, a pause or a fork is waiting for `m` to poll. */
bool tri_has_handshake_request(struct tri_mutator *m);

/* Returns the heap's total allocation. It needs no RCU read section, because the world must be stopped. */
uint64_t tri_count_allocated_words(const struct tri_heap *heap);

#endif
