/* Ephemeron tracing, in a pause or concurrently, and iteration over discovered references. */
#ifndef TRICOLOR_TOOLKIT_EPHEMERONS_H
#define TRICOLOR_TOOLKIT_EPHEMERONS_H

#include <tricolor/toolkit/tracing.h>
#include <tricolor/toolkit/work.h>

#define TRI_EACH_DISCOVERY(discovery, first) \
    for (struct tri_discovery *discovery = (first); (discovery); (discovery) = (discovery)->next)

/* Returns the discovered reference at `index`. The objects are scattered over the heap, so it also prefetches
 * a later one, for a caller that iterates in ascending order. */
TRI_INLINE tri_ref tri_get_discovered_reference(const struct tri_discovery *discovery, size_t index) {
    const struct tri_vector *const list = &discovery->references;
    if (index + TRI_PREFETCH_QUEUE_TASKS < list->count)
        __builtin_prefetch(discovery->objects.base + list->items[index + TRI_PREFETCH_QUEUE_TASKS]);
    return tri_ref_at(list->items[index]);
}

TRI_INLINE bool tri_is_ephemeron(struct tri_objects objects, tri_ref object) {
    return tri_get_header_type(tri_header_at(objects, object)) == TRI_TYPE_EPHEMERON;
}

/* In a pause, traces from the value of each ephemeron whose key is live or becomes live. The other ephemerons
 * remain in the discovery lists. */
void tri_trace_ephemerons(const struct tri_tracer *tracer);

/* Creates a table for at least `count` ephemerons, or returns null if memory is exhausted. Until the table is
 * destroyed, each ephemeron that `tracer` discovers is added to it. */
struct tri_pending_ephemerons *tri_pending_ephemerons_create(const struct tri_tracer *tracer, size_t count);
void tri_pending_ephemerons_destroy(struct tri_pending_ephemerons *table);

/* Adds `ephemeron` if the table is not full. Returns false if its key is null or already live. */
bool tri_pending_ephemerons_add(struct tri_pending_ephemerons *table, tri_ref ephemeron);

/* Removes an ephemeron whose key has been reached since it was added. Returns false if there is none. */
bool tri_pending_ephemerons_pop_ready(struct tri_pending_ephemerons *table, tri_ref *ephemeron);

#endif
