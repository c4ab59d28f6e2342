/* Allocating objects. An allocator returns a zeroed object, or null on failure, and is a safepoint even when
 * it fails. The fast-path functions (tri_try_*, tri_batch_new) and the queries are not safepoints.
 *
 * A large object is zeroed or cloned in pieces, with polls between them, so it does not delay a pause. */
#ifndef TRICOLOR_ALLOCATE_H
#define TRICOLOR_ALLOCATE_H

#include <tricolor/access.h>
#include <tricolor/internal/allocation.h>

TRI_BEGIN_DECLS

/* Returns the error of the mutator's most recent failed allocation. The heap remains usable after one. */
const struct tri_error *tri_allocation_error(const struct tri_mutator *m);

/* Allocates a struct of `type`. */
TRI_INLINE tri_ref tri_new(struct tri_mutator *m, tri_type type) {
    return tri_allocate_object(m, tri_make_header(type.id, 0), type.size_words);
}

/* Returns the size of an array of `length` elements, including its header. Any thread may call it. */
TRI_INLINE size_t tri_array_words(tri_array_type type, size_t length) {
    return tri_divide_up(type.fixed_bytes + (length << type.element_shift), TRI_WORD_BYTES);
}

/* Allocates an array of `type`. It fails if `length` exceeds TRI_MAX_LENGTH. */
TRI_INLINE tri_ref tri_new_array(struct tri_mutator *m, tri_array_type type, size_t length) {
    if (TRI_UNLIKELY(length > TRI_MAX_LENGTH))
        return tri_fail_array_length(m, length);
    return tri_allocate_object(m, tri_make_header(type.id, length), tri_array_words(type, length));
}

/* The built-in type of arrays of references. */
static const tri_array_type TRI_REFS = {TRI_TYPE_REFS, sizeof(tri_slot) == 4 ? 2 : 3, sizeof(tri_header)};

/* The built-in type of arrays of bytes. */
static const tri_array_type TRI_BYTES = {TRI_TYPE_BYTES, 0, sizeof(tri_header)};

/* The built-in type of arrays of uint64_t. */
static const tri_array_type TRI_WORDS = {TRI_TYPE_WORDS, 3, sizeof(tri_header)};

/* Allocates an array of `length` references. */
TRI_INLINE tri_ref tri_new_refs(struct tri_mutator *m, size_t length) {
    return tri_new_array(m, TRI_REFS, length);
}

/* Allocates an array of `length` bytes. */
TRI_INLINE tri_ref tri_new_bytes(struct tri_mutator *m, size_t length) {
    return tri_new_array(m, TRI_BYTES, length);
}

/* Allocates an array of `length` uint64_t. */
TRI_INLINE tri_ref tri_new_words(struct tri_mutator *m, size_t length) {
    return tri_new_array(m, TRI_WORDS, length);
}

/* Allocates a shallow copy of `original`, which need not be rooted. The copy has a new identity hash, is not
 * pinned and has no finalizer. It fails for the objects of references.h and loaders.h. */
tri_ref tri_clone(struct tri_mutator *m, tri_ref original);

/* ---- Pinned objects ---- */

/* Allocates a struct that never moves. Its payload address stays valid while the object is reachable, and any
 * thread may access its non-reference data, even from a blocking region. Pinned objects occupy a separate
 * space of MaxPinnedSize, in addition to -Xmx, and only a collection of the whole heap frees them. */
tri_ref tri_new_pinned(struct tri_mutator *m, tri_type type);

/* As tri_new_pinned, for an array of `length` elements. */
tri_ref tri_new_pinned_array(struct tri_mutator *m, tri_array_type type, size_t length);

/* ---- Fast paths for the hottest code ----
 *
 * These allocate only in the TLAB. They are not safepoints, so the caller needs to root its references only
 * when one returns false and the caller falls back to tri_new or tri_new_words. `type` must not be hashed,
 * and `size_bytes` must be the size in its layout. If `size_bytes` is a constant, the compiler omits the
 * zeroing of the members that the caller stores next. */

/* Allocates a zeroed struct and stores it in `*object`. */
TRI_INLINE bool tri_try_new(struct tri_mutator *m, tri_type type, size_t size_bytes, tri_ref *object) {
    const size_t size_words = 1 + tri_divide_up(size_bytes, TRI_WORD_BYTES);
    uint64_t *const words = tri_bump_allocate(m, size_words, object);
    if (!words)
        return false;
    tri_format_struct(words, type, size_words);
    return true;
}

/* Allocates an array of uint64_t and stores it in `*array`. The caller must initialise every element. */
TRI_INLINE bool tri_try_new_raw_words(struct tri_mutator *m, size_t length, tri_ref *array) {
    uint64_t *const words = length <= TRI_MAX_LENGTH ? tri_bump_allocate(m, 1 + length, array) : NULL;
    if (!words)
        return false;
    words[0] = tri_make_header(TRI_TYPE_WORDS, length).bits;
    return true;
}

/* TLAB space for several structs, reserved with one limit test, as in a compiler's allocation folding. */
struct tri_batch {
    struct tri_mutator *m; /* The mutator that reserved the space. */
    uint64_t *words;       /* The address of the next struct. */
    size_t next;           /* The word index of the next struct. */
};

/* Reserves space for `count` structs of `size_bytes` each. If it returns true, the caller must call
 * tri_batch_new exactly `count` times before the next safepoint. */
TRI_INLINE bool tri_try_batch(struct tri_mutator *m, size_t count, size_t size_bytes,
                              struct tri_batch *batch) {
    enum { PREFETCH_DISTANCE_WORDS = 256 }; /* About one cache miss at the highest allocation rate. */
    const size_t size_words = count * (1 + tri_divide_up(size_bytes, TRI_WORD_BYTES));
    const size_t end = m->top + size_words;
    if (TRI_UNLIKELY(end > __atomic_load_n(&m->limit, __ATOMIC_RELAXED)) ||
        (TRI_HAS_HANDLES(m) && m->end_handle - m->next_handle < count))
        return false;
    batch->m = m;
    batch->words = (uint64_t *)m->base + m->top;
    batch->next = m->top;
    for (size_t i = 0; i < size_words; i += TRI_CACHE_LINE_BYTES / TRI_WORD_BYTES)
        __builtin_prefetch(batch->words + PREFETCH_DISTANCE_WORDS + i);
    m->top = end;
    return true;
}

/* Allocates the next zeroed struct of `batch`, and stores its payload address in `*payload`. The caller may
 * assign its slots directly, with tri_slot_holding, until the next safepoint or until it is stored anywhere.
 */
TRI_INLINE tri_ref tri_batch_new(struct tri_batch *batch, tri_type type, size_t size_bytes, void **payload) {
    const size_t size_words = 1 + tri_divide_up(size_bytes, TRI_WORD_BYTES);
    tri_format_struct(batch->words, type, size_words);
    *payload = batch->words + 1;
    batch->words += size_words;
    batch->next += size_words;
    return tri_make_ref(batch->m, batch->next - size_words);
}

/* Returns a slot that refers to `value`, for direct assignment to a struct from tri_batch_new. */
TRI_INLINE tri_slot tri_slot_holding(const struct tri_mutator *m, tri_ref value) {
    const tri_slot slot = {tri_encode_slot(m, tri_unwrap_ref(m, value))};
    return slot;
}

TRI_END_DECLS

#endif
