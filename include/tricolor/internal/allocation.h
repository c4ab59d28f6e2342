/* Internal. The steps from which the allocators of allocate.h are built. Only tri_allocate_object is a
 * safepoint. */
#ifndef TRICOLOR_INTERNAL_ALLOCATION_H
#define TRICOLOR_INTERNAL_ALLOCATION_H

#include <tricolor/internal/barrier_selection.h>

#include <string.h>

TRI_BEGIN_DECLS

/* Returns the reference for a new object that starts at `word`. If the heap uses handles, the mutator must
 * have a free handle. */
TRI_INLINE tri_ref tri_make_ref(struct tri_mutator *m, size_t word) {
    if (!TRI_HAS_HANDLES(m))
        return tri_wrap_new_ref(m, word);
    m->handles[m->next_handle].bits = (tri_bits)word;
    return tri_wrap_new_ref(m, m->next_handle++);
}

/* Allocates uninitialised words in the TLAB, returns their address and stores their reference in `*ref`.
 * Returns null if the TLAB is too small, no handle is free, or a handshake is pending. */
TRI_INLINE uint64_t *tri_bump_allocate(struct tri_mutator *m, size_t size_words, tri_ref *ref) {
    const size_t start = m->top;
    if (TRI_UNLIKELY(start + size_words > __atomic_load_n(&m->limit, __ATOMIC_RELAXED)) ||
        (TRI_HAS_HANDLES(m) && TRI_UNLIKELY(m->next_handle == m->end_handle)))
        return NULL;
    uint64_t *const words = (uint64_t *)m->base + start;
    m->top = start + size_words;
    *ref = tri_make_ref(m, start);
    if (!words || tri_is_null(*ref))
        __builtin_unreachable(); /* The compiler can then move the caller's null test to the slow path. */
    return words;
}

/* From this size, zeroing bypasses the cache, from which it would evict more useful lines. */
enum { TRI_MIN_NONTEMPORAL_WORDS = 2048 };

/* A larger object is zeroed or copied in pieces of this size, with polls between them. A piece takes some
 * tens of microseconds, or up to about a millisecond with its page faults. */
enum { TRI_PIECE_WORDS = TRI_BATCH(32768, 8) };

/* Zeroes `count` words. */
TRI_INLINE void tri_zero_words(uint64_t *words, size_t count) {
    if (count < TRI_MIN_NONTEMPORAL_WORDS)
        memset(words, 0, count * TRI_WORD_BYTES);
    else
        tri_zero_words_nontemporal(words, count);
}

/* Allocates a zeroed object with `header`. Returns null on failure. A safepoint. */
TRI_INLINE tri_ref tri_allocate_object(struct tri_mutator *m, tri_header header, size_t size_words) {
    tri_ref ref;
    tri_invalidate_refs(m);
    uint64_t *const words = tri_bump_allocate(m, size_words, &ref);
    if (!words)
        return tri_allocate_slow(m, header, size_words);
    /* Two 16-byte stores, which may overlap, zero any object of 2 to 4 words. They also cover the header, so
     * it is written last. */
    if (size_words - 2 <= 2) {
        memset(words, 0, 2 * TRI_WORD_BYTES);
        memset(words + size_words - 2, 0, 2 * TRI_WORD_BYTES);
    } else if (size_words < TRI_BATCH(TRI_MIN_NONTEMPORAL_WORDS, TRI_PIECE_WORDS)) {
        memset(words, 0, size_words * TRI_WORD_BYTES);
    } else {
        return tri_initialise_object(m, ref, header, size_words);
    }
    memcpy(words, &header, sizeof header);
    return ref;
}

/* Writes the header of a struct of `type` at `words`, and zeroes its payload. */
TRI_INLINE void tri_format_struct(uint64_t *words, tri_type type, size_t size_words) {
    words[0] = tri_make_header(type.id, 0).bits;
    for (size_t i = 1; i < size_words; i++)
        words[i] = 0;
}

TRI_END_DECLS

#endif
