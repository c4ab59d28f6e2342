/* Internal. The steps from which the public loads and stores are built. Calling one directly would bypass
 * part of the barrier. None is a safepoint. */
#ifndef TRICOLOR_INTERNAL_SLOTS_H
#define TRICOLOR_INTERNAL_SLOTS_H

#include <tricolor/internal/barrier_selection.h>

TRI_BEGIN_DECLS

/* Returns the address of the object's header, which is valid until the next safepoint. */
TRI_INLINE tri_header *tri_resolve_ref(const struct tri_mutator *m, tri_ref object) {
    const tri_bits bits = tri_unwrap_ref(m, object);
    return (tri_header *)m->base + (TRI_HAS_HANDLES(m) ? m->handles[bits].bits : bits);
}

/* Returns the address of `field` in `object`. */
TRI_INLINE tri_slot *tri_get_slot(const struct tri_mutator *m, tri_ref object, tri_field field) {
    return (tri_slot *)((char *)(tri_resolve_ref(m, object) + 1) + field.offset_bytes);
}

/* Converts `value`, which was loaded from `slot`, to a reference. */
TRI_INLINE tri_ref tri_decode_slot(struct tri_mutator *m, const tri_slot *slot, tri_bits value) {
    return tri_wrap_ref(m, TRI_HAS_COLOURS(m) ? tri_remove_colour(m, slot, value) : value);
}

/* Converts the bits of a reference to the value to store in a slot. */
TRI_INLINE tri_bits tri_encode_slot(const struct tri_mutator *m, tri_bits bits) {
    return TRI_HAS_COLOURS(m) ? tri_add_colour(m, bits) : ((void)m, bits);
}

/* Loads the reference in `slot`. The acquire pairs with the release in tri_store_with_barrier. */
TRI_INLINE tri_ref tri_load_slot(struct tri_mutator *m, const tri_slot *slot) {
    return tri_decode_slot(m, slot, __atomic_load_n(&slot->bits, __ATOMIC_ACQUIRE));
}

/* Stores `value` with release ordering, between the pre-store and post-store barriers. */
TRI_INLINE void tri_store_with_barrier(struct tri_mutator *m, tri_ref object, tri_field field,
                                       tri_ref value) {
    tri_slot *const slot = tri_get_slot(m, object, field);
    TRI_BEFORE_STORE(m, slot);
    __atomic_store_n(&slot->bits, tri_encode_slot(m, tri_unwrap_published_ref(m, value)),
                     TRI_FAULT("publish-before-init") ? __ATOMIC_RELAXED : __ATOMIC_RELEASE);
    TRI_AFTER_STORE(m, object, slot, value);
}

/* Loads a weak slot, and runs the barrier that keeps the target alive during concurrent marking. */
TRI_INLINE tri_ref tri_load_weak_slot(struct tri_mutator *m, tri_ref object, tri_field field) {
    const tri_ref target = TRI_SPECIALISE_ON_INDIRECTION(m, tri_load_slot(m, tri_get_slot(m, object, field)));
    if (!TRI_FAULT("weak-get-no-keepalive"))
        TRI_AFTER_WEAK_LOAD(m, target);
    return target;
}

/* Returns the root that stores `field` of a scoped object whose slots start at the root `first`. */
TRI_INLINE tri_root tri_get_scoped_root(tri_root first, tri_field field) {
    const size_t index = field.offset_bytes / sizeof(tri_slot);
    const tri_root root = {first.slot + index, first.owner};
    return root;
}

TRI_END_DECLS

#endif
