/* Which thread uses each mutator, and the detaching of mutators whose thread has exited. */
#ifndef TRICOLOR_RUNTIME_OWNERSHIP_H
#define TRICOLOR_RUNTIME_OWNERSHIP_H

#include <tricolor/platform.h>

struct tri_heap;
struct tri_mutator_thread;

/* One mutator's owner. Both ids are 0 for no thread. The fields are written under world.ownership_lock. */
struct tri_ownership {
    int owner_id;             /* Atomic, relaxed. The thread that last called the runtime with the mutator. */
    int creator_id;           /* The thread that attached the mutator, until that thread exits. */
    bool is_orphan;           /* Atomic, relaxed. The owner no longer exists. */
    bool was_claimed_running; /* The owner received the mutator outside a blocking region. */
    bool is_forcibly_blocked; /* The mutator was running when it became an orphan. */
    bool is_detached;         /* tri_detach_orphans has selected it. */
};

/* Makes the calling thread the creator and the owner of a mutator that is not yet in the list. */
void tri_ownership_init(struct tri_ownership *ownership);

/* Makes the calling thread the owner. `is_unblocking` says that the caller expects a blocked mutator. */
void tri_claim_mutator_slow(struct tri_mutator_thread *thread, bool is_unblocking);

/* Removes the owner and the creator of a blocked mutator that the runtime keeps for a thread of its own. */
void tri_disown_mutator(struct tri_mutator_thread *thread);

/* Called on an exiting thread: makes orphans of the mutators that it owns. It waits for no pause. */
void tri_orphan_own_mutators(struct tri_heap *heap);

/* Called in the child of a fork, where only the thread that had the id `parent_thread_id` exists. */
void tri_reset_ownership_in_child(struct tri_mutator_thread *thread, int parent_thread_id);

/* Detaches the orphans whose creator has exited, or every orphan if `is_destroying`. The caller holds the
 * world lock, and no pause or handshake is in progress. */
void tri_detach_orphans(struct tri_heap *heap, bool is_destroying);

#endif
