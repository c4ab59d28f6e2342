/* The runtime's private state for a mutator, and the list of a heap's mutators.
 *
 * The list changes only under the world lock, so it is stable during a pause or a handshake. Other readers
 * traverse it in an RCU read-side critical section, and a detached mutator is freed only after a grace
 * period. */
#ifndef TRICOLOR_RUNTIME_MUTATOR_H
#define TRICOLOR_RUNTIME_MUTATOR_H

#include "platform/pages.h"
#include "runtime/ownership.h"
#include "runtime/tlab.h"
#include "util/random.h"

struct tri_mutator_thread {
    struct tri_mutator m;
    uint32_t state;          /* Atomic. An enum mutator_state; see world.c. */
    uint32_t freeze_request; /* Atomic. An enum freeze_request; see world.c. */
    struct tri_ownership ownership;
    struct tri_tlab tlab;
    struct tri_pages root_stack;      /* It has one slot beyond `m.root_end`, for `new_object_root`. */
    tri_slot *new_object_root;        /* The root of the large object that is being initialised, or null. */
    void *allocation;                 /* The arena block that contains this struct. */
    struct tri_random hash_generator; /* For identity hashes. Only the mutator's thread uses it. */

    /* Atomic: release in unlink_mutator, acquire in tri_get_next_mutator. It stays valid after the mutator is
     * unlinked, for the RCU readers that are still visiting it. */
    struct tri_mutator_thread *next;
    struct tri_mutator_thread **previous_link; /* The pointer to this node. Guarded by the world lock. */
    struct tri_mutator_thread *next_retired;   /* The link in tri_world's `retired` list. */

    struct tri_error error;                  /* The result of tri_allocation_error. */
    TRI_CACHE_ALIGNED char collector_data[]; /* The memory that m.own points to. */
};

static inline struct tri_mutator_thread *tri_get_mutator_thread(struct tri_mutator *m) {
    return (struct tri_mutator_thread *)m;
}

static inline struct tri_error *tri_get_mutator_error(struct tri_mutator *m) {
    return &tri_get_mutator_thread(m)->error;
}

/* Records that the calling thread uses the mutator. See tri_claim_mutator_slow. */
static inline void tri_claim_mutator(struct tri_mutator_thread *thread, bool is_unblocking) {
    if (TRI_UNLIKELY(__atomic_load_n(&thread->ownership.owner_id, __ATOMIC_RELAXED) != tri_thread_id()))
        tri_claim_mutator_slow(thread, is_unblocking);
}

struct tri_mutator_thread *tri_get_first_mutator(const struct tri_heap *heap);
struct tri_mutator_thread *tri_get_next_mutator(const struct tri_mutator_thread *thread);

/* Tells the listeners that the calling thread has become a mutator. */
void tri_emit_attach_event(struct tri_heap *heap);

struct tri_mutator_statistics {
    size_t mutator_count;
    uint64_t allocated_words; /* By all mutators, including detached ones, but excluding current TLABs. */
};

/* Any thread may call it. It never waits for a pause. */
struct tri_mutator_statistics tri_get_mutator_statistics(const struct tri_heap *heap);

/* Flushes the mutator's buffers and moves it to the retired list. The caller holds the world lock, and must
 * release `root_stack`. */
void tri_retire_mutator(struct tri_mutator_thread *thread);

/* Frees the retired mutators without a grace period, when the heap is destroyed. */
void tri_free_retired_mutators(struct tri_heap *heap);

#endif
