/* The fields of a mutator that the inline fast paths read: its TLAB, its root stack and its barrier state. */
#ifndef TRICOLOR_TOOLKIT_MUTATOR_STATE_H
#define TRICOLOR_TOOLKIT_MUTATOR_STATE_H

#include <tricolor/object.h>

TRI_BEGIN_DECLS

/* The runtime and the collector change these fields only on the mutator's thread, or while the mutator is
 * suspended. The one exception is `limit`. An embedder may read `heap`, `root_top` and `root_end`. */
struct tri_mutator {
    char *base; /* The address of the heap's word 0. */
    size_t top; /* The next free word of the TLAB. */

    /* The end of the TLAB. Another thread stores 0 atomically to request a handshake, so the allocation fast
     * path also polls, at no extra cost. */
    size_t limit;

    tri_slot *root_top; /* The next free slot of the root stack. */
    tri_slot *root_end; /* The end of the root stack. */

    uint8_t *cards;      /* The card table, or null if the collector has none. */
    size_t region_words; /* An edge within one aligned region of this size needs no card mark. 0: all do. */

    struct tri_satb *satb; /* Non-null only during snapshot-at-the-beginning marking. */
    tri_slot *log_top;     /* The next free slot of the thread's SATB buffer. */
    tri_slot *log_end;     /* The end of that buffer, or null if the thread has none. */

    uint64_t *unlogged; /* A bit for each slot, set if its next store must be logged. Null: no slot log. */
    struct tri_slot_log *slot_log;         /* The slot log that `unlogged` belongs to. */
    struct tri_slot_changes *slot_changes; /* The thread's slot log buffer, or null if it has none. */

    tri_slot *handles;  /* Maps a reference to its object's location. Null if references are direct. */
    size_t next_handle; /* The start of the thread's range of free handles. */
    size_t end_handle;  /* The end of that range. */

    bool heap_allocates_scoped; /* -XX:-DoEscapeAnalysis: tri_scope_open allocates in the heap. */

    tri_bits colours; /* The mask of a slot's colour bits. */
    tri_bits colour;  /* The colour bits that a store sets. */
    tri_bits stale;   /* The colour bits that make a load call the collector's `heal`. */

    const struct tri_store_hooks *hooks; /* Null unless the barrier has custom parts or a slot log. */
    void *own;             /* The collector's thread-local state: `mutator_bytes` of zeroed memory. */
    struct tri_heap *heap; /* The heap that the mutator is attached to. */

    /* The slow path of tri_satb_log, for a buffer that is full or absent. tri_satb_attach sets it. */
    void (*satb_log_slow)(struct tri_mutator *m, tri_ref ref);

    /* The slow path of tri_log_slot, for a slot whose `unlogged` bit is set. tri_slot_log_attach sets it. */
    void (*log_slot_slow)(struct tri_mutator *m, tri_slot *slot);

    /* Reports to `slot_log` that stores may have bypassed it. tri_slot_log_attach sets it. */
    void (*invalidate_slot_log)(struct tri_mutator *m);

#ifdef TRI_CHECKED
    uint32_t epoch;         /* Advances at every safepoint, whether or not the thread stopped there. */
    tri_bits newest_object; /* The object that may still receive initialising stores, or 0. */
    bool is_blocked;        /* The mutator is inside a blocking region. */
#endif
};

TRI_END_DECLS

#endif
