/* Reference discovery: collecting the reference objects that a trace finds, for later processing. */
#include "ephemerons.h"

#include <tricolor/toolkit/reference_objects.h>

static void free_discovery(void *context) {
    struct tri_discovery *const discovery = context;
    tri_vector_free(&discovery->references, discovery->heap);
}

bool tri_discovery_init(struct tri_discovery *discovery, struct tri_discovery *first, struct tri_heap *heap,
                        struct tri_error *error) {
    TRI_IN_USE();
    *discovery = (struct tri_discovery){.heap = heap, .objects = tri_heap_objects(heap)};
    if (discovery != first) {
        discovery->next = first->next;
        first->next = discovery;
    }
    return tri_heap_add_cleanup(heap, free_discovery, discovery, error);
}

void tri_discovery_reset(struct tri_discovery *first) {
    TRI_EACH_DISCOVERY (discovery, first)
        tri_vector_reset(&discovery->references, discovery->heap);
    /* An aborted concurrent trace frees its own table when it resumes. */
    first->pending_ephemerons = nullptr;
}

bool tri_has_discovered_references(struct tri_discovery *first) {
    TRI_EACH_DISCOVERY (discovery, first)
        if (discovery->references.count)
            return true;
    return false;
}

bool tri_is_referent_strong(const struct tri_heap *heap, struct tri_objects objects, tri_ref reference) {
    const uint32_t type = tri_get_header_type(tri_header_at(objects, reference));
    const void *const fields = tri_get_first_slot(objects, reference);
    return (type == TRI_TYPE_SOFT && tri_should_keep_soft_referent(heap, fields)) ||
           (type == TRI_TYPE_FINALIZER && ((const struct tri_finalizer *)fields)->is_scheduled);
}

/* A soft reference that must be retained is traced through immediately, so that a concurrent trace does that
 * work outside the pause. */
size_t tri_discover_reference(struct tri_discovery *discovery, tri_ref reference) {
    struct tri_heap *const heap = discovery->heap;
    const struct tri_objects objects = discovery->objects;
    const tri_header header = tri_header_at(objects, reference);
    const bool is_strong =
        tri_is_null(tri_slot_read(tri_get_first_slot(objects, reference))) ||
        tri_is_referent_strong(heap, objects, reference) ||
        (tri_get_header_type(header) == TRI_TYPE_EPHEMERON && discovery->pending_ephemerons &&
         !tri_pending_ephemerons_add(discovery->pending_ephemerons, reference));
    return !is_strong && tri_vector_push(&discovery->references, heap, reference.bits)
               ? tri_count_weak_slots(objects, header)
               : 0;
}
