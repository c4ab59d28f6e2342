/* The object life-cycle support that every tracer needs, whether it marks, copies or counts references: soft,
 * weak and phantom references, ephemerons, finalizers, loaded types and pinned objects.
 *
 * A tracer scans objects with tri_trace_part, which discovers reference objects instead of tracing their weak
 * slots, and calls tri_notify_reached for each object that it reaches. When no work remains, it calls
 * tri_process_references or tri_settle_heap in a pause. */
#ifndef TRICOLOR_TOOLKIT_TRACING_H
#define TRICOLOR_TOOLKIT_TRACING_H

#include <tricolor/toolkit/class_roots.h>
#include <tricolor/toolkit/vector.h>

TRI_BEGIN_DECLS

/* The reference objects that one worker has discovered. They must not move until they have been processed. */
struct tri_discovery {
    struct tri_heap *heap;        /* The heap that is traced. */
    struct tri_objects objects;   /* A copy of tri_heap_objects(heap). */
    struct tri_vector references; /* The discovered reference objects. */

    /* Private. Non-null while a chain of ephemerons is being traced. */
    struct tri_pending_ephemerons *pending_ephemerons;

    struct tri_discovery *next; /* The discovery of another worker, or null. */
};

/* Initialises `discovery` and links it into the chain that starts at `first`, which may be `discovery`
 * itself. Its memory is freed with the heap. */
TRI_NODISCARD bool tri_discovery_init(struct tri_discovery *discovery, struct tri_discovery *first,
                                      struct tri_heap *heap, struct tri_error *error);

/* Empties every discovery in the chain that starts at `first`. */
void tri_discovery_reset(struct tri_discovery *first);

/* Returns whether any discovery in the chain that starts at `first` is non-empty. */
bool tri_has_discovered_references(struct tri_discovery *first);

/* Returns how many leading slots of an object with this `header` may be weak. */
TRI_INLINE size_t tri_count_weak_slots(struct tri_objects objects, tri_header header) {
    return tri_get_type_info(objects, header)->shape != TRI_SHAPE_WEAK ? 0
           : tri_get_header_type(header) == TRI_TYPE_EPHEMERON         ? 2
                                                                       : 1;
}

/* Returns whether `reference` is a soft reference that must be retained, or a finalizer that is scheduled. */
bool tri_is_referent_strong(const struct tri_heap *heap, struct tri_objects objects, tri_ref reference);

/* Adds the reference object `reference` to `discovery`, and returns how many of its leading slots the tracer
 * must skip. Returns 0 if it is to be treated as strong in this trace. Discovering an object twice is
 * harmless. */
size_t tri_discover_reference(struct tri_discovery *discovery, tri_ref reference);

/* As tri_scan_object_part, but visits only the edges that keep objects alive. Those include the class root of
 * a loaded type. */
TRI_INLINE void tri_trace_part(struct tri_discovery *discovery, struct tri_objects objects, tri_ref object,
                               tri_header header, size_t first_slot, size_t end_slot, tri_visit_fn *visit,
                               void *context) {
    const struct tri_type_info *const type = tri_get_type_info(objects, header);
    if (TRI_UNLIKELY(type->needs_slow_scan)) {
        if (!type->is_loaded) {
            tri_scan_slots(tri_get_first_slot(objects, object),
                           tri_max(first_slot, tri_discover_reference(discovery, object)),
                           tri_min(end_slot, type->run.count), visit, context);
            return;
        }
        visit(context, tri_get_class_root(discovery->heap, header));
    }
    tri_scan_object_part(objects, object, header, first_slot, end_slot, visit, context);
}

/* The slow path of tri_notify_reached. Do not call it directly. */
void tri_notify_reached_slow(struct tri_pending_ephemerons *table, tri_ref object);

/* Must be called for each object that becomes live, with its address before any copying. It keeps the cost of
 * a chain of ephemerons linear. */
TRI_INLINE void tri_notify_reached(const struct tri_discovery *discovery, tri_ref object) {
    if (TRI_UNLIKELY(discovery->pending_ephemerons))
        tri_notify_reached_slow(discovery->pending_ephemerons, object);
}

/* The callbacks through which reference processing resumes a trace. They run on the calling thread. */
struct tri_tracer {
    struct tri_discovery *discovery; /* The first of the chain. The resumed trace must discover into it. */
    void *context;                   /* The first argument of each callback. */

    /* Returns whether the target of the slot value `value` has been reached or is not being collected. */
    bool (*is_live)(void *context, tri_ref value);

    /* Treats a slot as strong. Its target must be traced, and the slot updated, by the end of the next
     * `drain_work`. */
    tri_visit_fn *keep_alive;

    void (*drain_work)(void *context); /* Traces until no work remains. */
};

/* Ends a trace of part of the heap, which started from TRI_ALL_ROOTS. Clears the references whose referents
 * are dead, and schedules finalizers. */
void tri_process_references(const struct tri_tracer *tracer);

/* Ends a trace of the whole heap. Calls tri_process_references, and then frees dead pinned objects and
 * unloads dead types. */
void tri_settle_heap(const struct tri_tracer *tracer);

TRI_END_DECLS

#endif
