/* Keeping a heap usable in the child of a fork. fork.c describes the protocol. */
#ifndef TRICOLOR_RUNTIME_FORK_H
#define TRICOLOR_RUNTIME_FORK_H

#include "platform/process_events.h"

#include <tricolor/collector.h>

struct tri_fork {
    struct tri_process_listener listener;
    struct tri_fork_reset *resets; /* From tri_heap_add_fork_reset. Fixed once the heap has been created. */

    /* Only the forking thread uses these two. */
    bool is_frozen;           /* It holds world.fork_lock. */
    unsigned held_lock_count; /* How many of the locks in get_unfrozen_lock it holds. */

    struct tri_lock restart_lock; /* Serialises tri_restart_threads_after_fork. */
    bool needs_restart;           /* Atomic. Release when the threads have started, acquire before a use. */
};

/* Starts to handle forks and the exits of threads, once the heap is complete. */
void tri_fork_add_listener(struct tri_heap *heap);

/* Call this before an operation that depends on the heap's own threads. In the child of a fork, the first
 * call starts them. Returns false if that fails, with the reason in the mutator's error. A safepoint. */
[[nodiscard]] bool tri_restart_threads_after_fork(struct tri_mutator *m);

#endif
