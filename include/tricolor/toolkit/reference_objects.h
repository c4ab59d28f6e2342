/* The runtime's interface to reference processing: the payloads of reference objects, the soft reference
 * policy, and the table of pending references. toolkit/tracing.h implements the processing on top of it, and
 * most collectors use only that header.
 *
 * Reference processing stores nothing but null into the heap, so it needs no write barrier. It adds the
 * references that it clears to the pending table, which is a root, and mutators later move them from there
 * to their queues. */
#ifndef TRICOLOR_TOOLKIT_REFERENCE_OBJECTS_H
#define TRICOLOR_TOOLKIT_REFERENCE_OBJECTS_H

#include <tricolor/references.h>

TRI_BEGIN_DECLS

/* The payload of a TRI_TYPE_SOFT, TRI_TYPE_WEAK or TRI_TYPE_PHANTOM object. */
struct tri_reference {
    tri_slot referent;       /* Null once the reference has been cleared. */
    tri_slot next;           /* The next reference in the same queue. */
    tri_slot queue;          /* The queue to join when cleared, or null. */
    tri_slot attachment;     /* The result of tri_attachment. */
    uint32_t last_access_ms; /* Atomic, relaxed. When a soft referent was last read. The clock wraps. */
    tri_bits handle;         /* This object's handle if the heap uses handles, and 0 otherwise. */
};

/* The payload of a TRI_TYPE_FINALIZER object. The runtime keeps the object reachable, in a doubly linked
 * list, until `function` runs. `referent`, `next` and `handle` have the same offsets as in tri_reference. */
struct tri_finalizer {
    tri_slot referent;          /* The object to finalize. */
    tri_slot next;              /* The next finalizer that is ready to run. */
    tri_slot older;             /* The previously registered finalizer. */
    tri_slot newer;             /* The subsequently registered finalizer. */
    uint32_t is_scheduled;      /* Set in a pause. From then on `referent` is a strong reference. */
    tri_bits handle;            /* This object's handle if the heap uses handles, and 0 otherwise. */
    tri_finalizer_fn *function; /* The `finalizer` argument of tri_add_finalizer. */
    void *context;              /* The `context` argument of tri_add_finalizer. */
};

/* Returns whether the program has ever created a soft reference. Any thread may call it. */
bool tri_heap_has_soft_references(const struct tri_heap *heap);

/* Returns whether `soft` was read recently enough to keep its referent alive in the current collection. It
 * may be called in a pause or during concurrent marking. */
bool tri_should_keep_soft_referent(const struct tri_heap *heap, const struct tri_reference *soft);

/* Adds a cleared reference that has a queue, or a scheduled finalizer, to the pending table. `reference` is
 * the object's location. Call it in a pause, from one thread at a time, and at most once for each object. */
void tri_add_pending_reference(struct tri_heap *heap, tri_ref reference);

/* Reports how many finalizers reference processing has scheduled and how many intern table entries it has
 * cleared. Call it before the pause ends, from one thread at a time. */
void tri_record_processed_references(struct tri_heap *heap, size_t scheduled_finalizer_count,
                                     size_t cleared_intern_count);

TRI_END_DECLS

#endif
