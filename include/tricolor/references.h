/* Weak references of each strength, reference queues, ephemerons, finalizers and interned strings.
 *
 * When a collection finds that an object is not strongly reachable, it proceeds in this order:
 *   1. It clears the soft references to the object that have not been read recently.
 *   2. If no soft reference keeps the object alive, it clears the object's weak references and ephemerons.
 *   3. It schedules the object's finalizers, which keeps the object and all that it refers to alive.
 *   4. If not even a finalizer can reach the object, it clears the object's phantom references.
 *
 * Each function that creates an object is a safepoint, roots its arguments, and reports failure as the
 * allocators do. Mutators may share all of these objects without a lock. */
#ifndef TRICOLOR_REFERENCES_H
#define TRICOLOR_REFERENCES_H

#include <tricolor/access.h>

TRI_BEGIN_DECLS

/* The kinds of reference object. */
enum tri_strength {
    /* Keeps its referent alive until it has not been read for SoftRefLRUPolicyMSPerMB for each free MiB of
     * the heap, or until an allocation is about to fail. */
    TRI_SOFT = TRI_TYPE_SOFT,
    TRI_WEAK = TRI_TYPE_WEAK,       /* Does not keep its referent alive. */
    TRI_PHANTOM = TRI_TYPE_PHANTOM, /* Is cleared after finalization. tri_referent always returns null. */
};

/* Creates a reference to `referent`. If a collection clears the reference while it is reachable, it is added
 * to `queue`. `attachment` is a strong reference to any object that the program associates with it. Both
 * `queue` and `attachment` may be null. */
tri_ref tri_new_reference(struct tri_mutator *m, enum tri_strength strength, tri_ref referent, tri_ref queue,
                          tri_ref attachment);

/* Creates a weak reference with no queue and no attachment. */
TRI_INLINE tri_ref tri_new_weak(struct tri_mutator *m, tri_ref referent) {
    return tri_new_reference(m, TRI_WEAK, referent, tri_null(), tri_null());
}

/* Returns the referent, or null if `reference` has been cleared or is phantom. Not a safepoint. */
tri_ref tri_referent(struct tri_mutator *m, tri_ref reference);

/* An inline tri_referent, for a reference that is known to be TRI_WEAK. Not a safepoint. */
TRI_INLINE tri_ref tri_weak_get(struct tri_mutator *m, tri_ref weak) {
    return tri_load_weak_slot(m, weak, tri_element(0));
}

/* Returns the `attachment` that `reference` was created with. Not a safepoint. */
tri_ref tri_attachment(struct tri_mutator *m, tri_ref reference);

/* Clears `reference` without adding it to its queue. Not a safepoint. */
void tri_reference_clear(struct tri_mutator *m, tri_ref reference);

/* Creates an empty queue for cleared references. */
tri_ref tri_new_queue(struct tri_mutator *m);

/* Removes a reference from `queue`, in unspecified order. If the queue is empty, it waits until tri_now_ns()
 * reaches `deadline_ns` and then returns null; a deadline of 0 does not wait. Every reference that a
 * completed collection has cleared is available. A safepoint. */
tri_ref tri_queue_take(struct tri_mutator *m, tri_ref queue, uint64_t deadline_ns);

/* Creates an ephemeron (Hayes 1997). It keeps `value` alive as long as something else keeps `key` alive, even
 * if the value refers to the key. When the key dies, both become null. `key` must not be null. */
tri_ref tri_new_ephemeron(struct tri_mutator *m, tri_ref key, tri_ref value);

/* Returns the key, or null if `ephemeron` has been cleared. Not a safepoint. */
TRI_INLINE tri_ref tri_ephemeron_key(struct tri_mutator *m, tri_ref ephemeron) {
    return tri_load_weak_slot(m, ephemeron, tri_element(0));
}

/* Returns the value, or null if `ephemeron` has been cleared. Not a safepoint. */
TRI_INLINE tri_ref tri_ephemeron_value(struct tri_mutator *m, tri_ref ephemeron) {
    return tri_load_weak_slot(m, ephemeron, tri_element(1));
}

/* A finalizer. It runs on the heap's finalizer thread, whose mutator is `m`, and must poll and block like any
 * mutator. It may resurrect `object` by storing it anywhere. Its allocations can fail while the heap is full
 * of objects whose finalizers have not yet run. */
typedef void tri_finalizer_fn(struct tri_mutator *m, tri_root object, void *context);

/* Registers `finalizer` to be called once with `context`, after `object` has become unreachable. Finalizers
 * run in unspecified order, and those that have not started when the heap is destroyed never run. A
 * safepoint, which roots `object`. Returns false on failure; see tri_allocation_error. */
bool tri_add_finalizer(struct tri_mutator *m, tri_ref object, tri_finalizer_fn *finalizer, void *context);

/* Waits until all scheduled finalizers have run. In a finalizer it returns immediately. A safepoint. */
void tri_await_finalizers(struct tri_mutator *m);

/* Returns the heap's unique interned byte array that contains the `length` bytes at `bytes`. The program must
 * not modify the array, and the intern table does not keep it alive. `bytes` must not point into an object
 * that can move. A safepoint, even if the array already exists. */
tri_ref tri_intern(struct tri_mutator *m, const void *bytes, size_t length);

TRI_END_DECLS

#endif
