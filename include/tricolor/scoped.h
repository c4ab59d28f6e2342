/* Scoped objects, which model a compiler's stack allocation of an object that does not escape a call. The
 * object's slots are roots and its other members are in a local variable, so it needs no heap allocation and
 * no barrier. A tri_scoped is not a tri_ref, and cannot be stored in the heap.
 *
 *     struct pair frame;
 *     tri_scoped pair;
 *     if (tri_scope_open(m, &pair, pair_type, &frame, sizeof frame)) {
 *         tri_scoped_store(pair, TRI_FIELD(struct pair, first), value);
 *         ...
 *         tri_scope_close(pair);
 *     }
 *
 * Under -XX:-DoEscapeAnalysis the same code allocates an ordinary heap object.
 *
 * A scoped object belongs to the mutator that opened it. Only tri_scope_open is a safepoint. */
#ifndef TRICOLOR_SCOPED_H
#define TRICOLOR_SCOPED_H

#include <tricolor/allocate.h>

TRI_BEGIN_DECLS

/* A scoped object. */
typedef struct {
    /* The first of consecutive roots, one for each slot-sized unit of the struct. If `frame` is null, it is
     * instead the root of the heap object. */
    tri_root root;
    void *frame; /* The local variable, or null if the object is in the heap. */
} tri_scoped;

/* Creates a zeroed object of `type` in `*object`. `frame` is a variable of the type's struct, of
 * `size_bytes`, and must outlive the scope. Returns false if a heap allocation failed. A safepoint. */
TRI_INLINE bool tri_scope_open(struct tri_mutator *m, tri_scoped *object, tri_type type, void *frame,
                               size_t size_bytes) {
    if (TRI_UNLIKELY(m->heap_allocates_scoped)) {
        const tri_ref ref = tri_new(m, type);
        if (tri_is_null(ref))
            return false;
        object->root = tri_push(m, ref);
        object->frame = NULL;
        return true;
    }
    const size_t slot_count = size_bytes / sizeof(tri_slot);
    tri_invalidate_refs(m);
    if (TRI_UNLIKELY((size_t)(m->root_end - m->root_top) < slot_count))
        tri_report_root_overflow(m);
    object->root.slot = (tri_slot *)memset(m->root_top, 0, slot_count * sizeof(tri_slot));
    object->root.owner = m;
    object->frame = memset(frame, 0, size_bytes);
    m->root_top += slot_count;
    return true;
}

/* Ends the lifetime of `object`. It also pops every later root, and closes every later scope. */
TRI_INLINE void tri_scope_close(tri_scoped object) {
    object.root.owner->root_top = object.root.slot;
}

/* Returns the address of the struct, for its members that are not slots. It is valid until the next
 * safepoint. */
TRI_INLINE void *tri_scoped_payload(tri_scoped object) {
    return TRI_LIKELY(object.frame) ? object.frame : tri_payload(object.root.owner, tri_get(object.root));
}

/* As tri_load, for a scoped object. */
TRI_INLINE tri_ref tri_scoped_load(tri_scoped object, tri_field field) {
    return TRI_LIKELY(object.frame) ? tri_get(tri_get_scoped_root(object.root, field))
                                    : tri_load(object.root.owner, tri_get(object.root), field);
}

/* As tri_store, for a scoped object. */
TRI_INLINE void tri_scoped_store(tri_scoped object, tri_field field, tri_ref value) {
    if (TRI_LIKELY(object.frame))
        tri_set(tri_get_scoped_root(object.root, field), value);
    else
        tri_store(object.root.owner, tri_get(object.root), field, value);
}

TRI_END_DECLS

#endif
