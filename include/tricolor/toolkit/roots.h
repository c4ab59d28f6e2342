/* Enumerating the roots: thread stacks, global roots, the runtime's tables and the slots of pinned objects.
 */
#ifndef TRICOLOR_TOOLKIT_ROOTS_H
#define TRICOLOR_TOOLKIT_ROOTS_H

#include <tricolor/toolkit/layout.h>
#include <tricolor/toolkit/mutator_state.h>

TRI_BEGIN_DECLS

/* Which slots count as roots. */
enum tri_root_scope {
    /* Includes class roots and the slots of pinned objects. It is for a trace of part of the heap, which
     * cannot tell whether those are live, and for a pass that only updates slots. */
    TRI_ALL_ROOTS,
    TRI_ROOTS_AND_TYPES, /* Includes class roots. It is for a trace of the whole heap that unloads no type. */
    TRI_TRUE_ROOTS,      /* Includes neither, except for class roots under -XX:-ClassUnloading. */
};

/* The number of root tables that belong to no thread. */
enum { TRI_ROOT_TABLES = 4 };

/* The shared position of an enumeration of the roots. Set `scope` and zero the other fields, which only
 * tri_roots_claim uses. */
struct tri_root_cursor {
    enum tri_root_scope scope;         /* The roots to enumerate. */
    struct tri_mutator *mutator;       /* Atomic. The last mutator whose root stack was claimed. */
    size_t next_slot[TRI_ROOT_TABLES]; /* Atomic. The first unclaimed slot of each root table. */
    size_t next_pinned_run;            /* Atomic. The first unclaimed run of slots in pinned objects. */
};

/* An array of slots. Any of them may contain null. */
struct tri_slots {
    tri_slot *first; /* The address of the array. */
    size_t count;    /* The number of slots. */
};

/* In a pause: claims the next array of roots and stores it in `*slots`. Returns false if none remains.
 * Several workers may share one cursor. */
TRI_NODISCARD bool tri_roots_claim(struct tri_heap *heap, struct tri_root_cursor *cursor,
                                   struct tri_slots *slots);

/* In a pause: claims and visits roots until none remains. */
TRI_INLINE void tri_scan_roots(struct tri_heap *heap, struct tri_root_cursor *cursor, tri_visit_fn *visit,
                               void *context) {
    for (struct tri_slots slots; tri_roots_claim(heap, cursor, &slots);)
        tri_scan_slots(slots.first, 0, slots.count, visit, context);
}

/* Returns the root stack of `m`, for a handshake callback. */
struct tri_slots tri_get_mutator_roots(struct tri_mutator *m);

TRI_END_DECLS

#endif
