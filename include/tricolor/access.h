/* Attaching a mutator, and reading and writing objects. Only tri_array_copy_rooted is a safepoint. An
 * `object` or array argument must not be null.
 *
 * Mutators may race on a slot. A slot never tears, a store has release ordering and a load has acquire
 * ordering, so a thread that loads a reference also sees the object's initialisation. The program must
 * synchronise accesses to the rest of the payload, as for any C object. */
#ifndef TRICOLOR_ACCESS_H
#define TRICOLOR_ACCESS_H

#include <tricolor/internal/slots.h>

TRI_BEGIN_DECLS

/* Creates a mutator of `heap` for the calling thread. Returns null if native memory is exhausted, or if the
 * calling source file was compiled for another collector's barrier. It waits for a pause in progress to end,
 * so a thread that has other mutators must block them first. */
TRI_INLINE struct tri_mutator *tri_attach(struct tri_heap *heap, struct tri_error *error) {
    return tri_attach_with_barrier(heap, TRI_BARRIER_NAME, error);
}

/* Returns the address of the object's struct or first element. It is valid until the next safepoint. */
TRI_INLINE void *tri_payload(const struct tri_mutator *m, tri_ref object) {
    return tri_resolve_ref(m, object) + 1;
}

/* Returns the length of an array, or 0 for any other object. */
TRI_INLINE size_t tri_length(const struct tri_mutator *m, tri_ref object) {
    return tri_get_header_length(*tri_resolve_ref(m, object));
}

/* Returns the `id` of the object's tri_type or tri_array_type, or a tri_builtin_type. */
TRI_INLINE uint32_t tri_type_id(const struct tri_mutator *m, tri_ref object) {
    return tri_get_header_type(*tri_resolve_ref(m, object));
}

/* Returns whether `a` and `b` refer to the same object, or are both null. */
TRI_INLINE bool tri_same(const struct tri_mutator *m, tri_ref a, tri_ref b) {
    return tri_unwrap_ref(m, a) == tri_unwrap_ref(m, b);
}

/* Returns the reference in `field`, which must be a slot of `object`. The result may be null. */
TRI_INLINE tri_ref tri_load(struct tri_mutator *m, tri_ref object, tri_field field) {
    return TRI_SPECIALISE_ON_INDIRECTION(m, tri_load_slot(m, tri_get_slot(m, object, field)));
}

/* Stores `value`, which may be null, in `field`, which must be a slot of `object`. */
TRI_INLINE void tri_store(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value) {
    TRI_SPECIALISE_ON_INDIRECTION(m, tri_store_with_barrier(m, object, field, value));
}

/* An initialising store, which has no barrier. `object` must be the object that `m` allocated last, and
 * `field` must still be null. It is legal only until the next safepoint, and only before a reference to
 * `object` is stored in the heap or in a tri_global. */
TRI_INLINE void tri_init(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value) {
    tri_check_initialising_store(m, object);
    __atomic_store_n(&tri_get_slot(m, object, field)->bits, tri_encode_slot(m, tri_unwrap_ref(m, value)),
                     __ATOMIC_RELAXED);
}

/* Atomically stores `value` in `field` and returns the previous reference. It is sequentially consistent. */
TRI_INLINE tri_ref tri_exchange(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value) {
    tri_slot *const slot = tri_get_slot(m, object, field);
    if (!TRI_FAULT("satb-skip-on-atomic"))
        TRI_BEFORE_STORE(m, slot);
    const tri_ref previous = tri_decode_slot(
        m, slot,
        __atomic_exchange_n(&slot->bits, tri_encode_slot(m, tri_unwrap_published_ref(m, value)),
                            __ATOMIC_SEQ_CST));
    TRI_AFTER_STORE(m, object, slot, value);
    return previous;
}

/* Atomically stores `value` in `field` and returns true, if the field equals `*expected`. Otherwise it copies
 * the field to `*expected` and returns false. It is sequentially consistent, and never fails spuriously. */
TRI_INLINE bool tri_compare_and_swap(struct tri_mutator *m, tri_ref object, tri_field field,
                                     tri_ref *expected, tri_ref value) {
    tri_slot *const slot = tri_get_slot(m, object, field);
    tri_bits slot_value = tri_encode_slot(m, tri_unwrap_ref(m, *expected));
    if (TRI_HAS_COLOURS(m)) /* The load heals the slot, so that equal references have equal bits. */
        tri_load(m, object, field);
    if (!TRI_FAULT("satb-skip-on-atomic"))
        TRI_BEFORE_STORE(m, slot);
    if (!__atomic_compare_exchange_n(&slot->bits, &slot_value,
                                     tri_encode_slot(m, tri_unwrap_published_ref(m, value)), false,
                                     __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
        *expected = tri_decode_slot(m, slot, slot_value);
        return false;
    }
    TRI_AFTER_STORE(m, object, slot, value);
    return true;
}

/* Copies `count` elements from `from`, starting at `from_index`, to `to`, starting at `to_index`. The ranges
 * may overlap. Returns false and copies nothing unless both objects are arrays with the same kind of element
 * and both ranges are within bounds. It is not a safepoint, so a long copy delays every pause. */
bool tri_array_copy(struct tri_mutator *m, tri_ref to, size_t to_index, tri_ref from, size_t from_index,
                    size_t count);

/* As tri_array_copy for the arrays in the roots `to` and `from`, but it copies in pieces and polls between
 * them, so it does not delay a pause. Overlapping ranges give the same result as memmove. A safepoint, even
 * when it returns false. */
bool tri_array_copy_rooted(struct tri_mutator *m, tri_root to, size_t to_index, tri_root from,
                           size_t from_index, size_t count);

/* Returns a hash that is constant for the object's lifetime and independent of its address. It is 0 if and
 * only if the object's layout did not set `hashed`. */
uint32_t tri_identity_hash(struct tri_mutator *m, tri_ref object);

TRI_END_DECLS

#endif
