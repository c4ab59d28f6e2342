/* The runtime's state for references, finalizers and the intern table. toolkit/reference_objects.h has the
 * part that reference processing uses. */
#ifndef TRICOLOR_RUNTIME_REFERENCES_H
#define TRICOLOR_RUNTIME_REFERENCES_H

#include <tricolor/collector.h>
#include <tricolor/toolkit/reference_objects.h>

/* The number of slots at the start of struct tri_reference and struct tri_finalizer. */
static constexpr uint32_t TRI_REFERENCE_SLOTS = 4;

static_assert(offsetof(struct tri_finalizer, handle) == offsetof(struct tri_reference, handle),
              "tri_add_pending_reference reads the handle of a finalizer through struct tri_reference");

/* The payload of a TRI_TYPE_INTERN_ENTRY object. */
struct tri_intern_entry {
    tri_slot referent; /* A weak reference to the string. */
    uint32_t hash;
};

struct tri_references {
    size_t soft_ms_per_mib; /* SoftRefLRUPolicyMSPerMB. Fixed at creation. */
    bool has_soft;          /* Atomic, relaxed. A soft reference has been created. */

    /* These change only in a pause. */
    uint32_t clock_ms;          /* The start time of the most recent pause. The clock wraps. */
    size_t used_bytes;          /* The heap's occupancy after the most recent pause. */
    int32_t max_soft_age_ms;    /* A soft referent is kept if it was read less than this before `clock_ms`. */
    bool request_clears_soft;   /* The `clears_soft` of the tri_request in progress. */
    bool collector_clears_soft; /* Set by tri_clear_soft_references, until a complete collection. */
    bool has_pending_work;      /* The most recent pause left objects for the finalizer thread to release. */

    /* Guards the pending table, the queues, the lists of finalizers, changes to the intern table and its two
     * counts. It is never held across a safepoint, so a pause accesses all of those without it. */
    struct tri_lock lock;
    size_t intern_entry_count;
    size_t cleared_intern_count;

    /* The finalizers that are scheduled and have not returned. Only pauses and the running finalizer thread
     * access it, so it needs no lock. */
    size_t unfinished_finalizer_count;

    struct tri_signal work_available; /* Notified when a pause sets `has_pending_work`. */
};

void tri_references_init(struct tri_heap *heap);

/* Sets the soft reference policy for a pause that starts at `now_ns`. */
void tri_references_begin_pause(struct tri_heap *heap, uint64_t now_ns);

/* Records the heap's occupancy, and wakes the threads that wait for pending references. */
void tri_references_end_pause(struct tri_heap *heap, size_t used_bytes);

/* Moves the pending references to their queues, and scheduled finalizers to TRI_READY_FINALIZERS. A
 * safepoint. */
void tri_enqueue_pending_references(struct tri_mutator *m);

static inline bool tri_should_purge_intern_table(const struct tri_references *references) {
    return 2 * references->cleared_intern_count > references->intern_entry_count;
}

/* Rehashes the intern table without its cleared entries, if those are the majority. A safepoint. */
void tri_purge_intern_table(struct tri_mutator *m);

#endif
