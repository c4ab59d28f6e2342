/* Mutators: safepoints, blocking regions and roots. tri_attach, in access.h, creates a mutator.
 *
 * The only safepoints are allocation, tri_poll, blocking regions and the functions whose comments say so. At
 * a safepoint the collector may move or free objects, which invalidates every tri_ref and payload pointer in
 * the thread's variables. Store a reference in a root to use it after a safepoint. A loop that does not
 * allocate must poll.
 *
 * One thread at a time uses a mutator. A thread that is attached to several heaps runs in one of them, and
 * is blocked in the others. A tri_ref or a root belongs to one mutator: pass an object to another thread
 * through the heap or a tri_global.
 *
 * To pass a mutator to another thread, call tri_block in one and tri_unblock in the other. A mutator is
 * detached when the thread that attached it and the last thread that used it have both exited. */
#ifndef TRICOLOR_MUTATOR_H
#define TRICOLOR_MUTATOR_H

#include <tricolor/internal/preconditions.h>
#include <tricolor/internal/slow_paths.h>

TRI_BEGIN_DECLS

/* Destroys the mutator and removes its roots. It must not be in a blocking region. A safepoint. */
void tri_detach(struct tri_mutator *m);

/* Acknowledges a pending handshake. If a pause has been requested, waits until it ends. A safepoint. */
TRI_INLINE void tri_poll(struct tri_mutator *m) {
    tri_invalidate_refs(m);
    if (TRI_UNLIKELY(__atomic_load_n(&m->limit, __ATOMIC_RELAXED) == 0))
        tri_poll_slow(m); /* It loads the request with acquire ordering. */
}

/* Starts a blocking region, for code that may wait or run for a long time without polling. Until tri_unblock,
 * pauses do not wait for this thread, and it must not access the heap or its roots. Regions do not nest. The
 * whole region is one safepoint. */
void tri_block(struct tri_mutator *m);

/* Ends the blocking region. If a pause is in progress, waits until it ends. */
void tri_unblock(struct tri_mutator *m);

/* Collects the whole heap, as System.gc() does. A safepoint. */
void tri_collect(struct tri_mutator *m);

/* A slot on the mutator's root stack. Until it is popped, it keeps its object alive and the collector updates
 * it. A root may be null. tri_get, tri_set, tri_push and tri_pop are not safepoints.
 *
 * Consecutively pushed roots have adjacent slots, so an interpreter can index a frame of them. The stack has
 * `m->root_end - m->root_top` free slots. */
typedef struct {
    tri_slot *slot;            /* The slot on the root stack. */
    struct tri_mutator *owner; /* For the checked build. Other builds optimise it away. */
} tri_root;

/* Returns the reference in `root`. */
TRI_INLINE tri_ref tri_get(tri_root root) {
    return tri_wrap_ref(root.owner, root.slot->bits);
}

/* Stores `ref` in `root`. */
TRI_INLINE void tri_set(tri_root root, tri_ref ref) {
    root.slot->bits = tri_unwrap_ref(root.owner, ref);
}

/* Pushes a root that contains `ref`. Aborts if the mutator would have more than MaxThreadRoots roots. */
TRI_INLINE tri_root tri_push(struct tri_mutator *m, tri_ref ref) {
    const tri_root root = {m->root_top, m};
    if (TRI_UNLIKELY(root.slot == m->root_end))
        tri_report_root_overflow(m);
    tri_set(root, ref);
    m->root_top = root.slot + 1;
    return root;
}

/* Pops `root` and every root that was pushed after it. Returns the reference in `root`. */
TRI_INLINE tri_ref tri_pop(struct tri_mutator *m, tri_root root) {
    m->root_top = root.slot;
    return tri_get(root);
}

/* A root that all mutators of a heap share. They may race on it. None of its functions is a safepoint. */
struct tri_global;

/* Creates a global root that contains `ref`. Returns null on failure; see tri_allocation_error. */
struct tri_global *tri_global_new(struct tri_mutator *m, tri_ref ref);

/* Frees `global`. Any mutator of the heap may do so, once no other will use it. tri_heap_destroy frees the
 * global roots that remain. */
void tri_global_free(struct tri_mutator *m, struct tri_global *global);

/* Returns the reference in `global`, with acquire ordering. */
tri_ref tri_global_get(struct tri_mutator *m, const struct tri_global *global);

/* Stores `ref` in `global`, with release ordering. */
void tri_global_set(struct tri_mutator *m, struct tri_global *global, tri_ref ref);

TRI_END_DECLS

#endif
