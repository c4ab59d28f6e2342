/* Bitmaps with one bit for each heap word or for each card. A bitmap word has 64 bits, so in a bitmap of heap
 * words it covers exactly one card.
 *
 * Functions access bitmap words atomically unless they state that they need exclusive access. Setting a bit
 * is a release and reading one is an acquire, so a bit can publish an object. */
#ifndef TRICOLOR_TOOLKIT_BITMAP_H
#define TRICOLOR_TOOLKIT_BITMAP_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* The number of bits in one element of `tri_bitmap.words`. */
#define TRI_BITS_PER_BITMAP_WORD ((size_t)64)

/* The number of heap words in a card. */
#define TRI_CARD_WORDS TRI_BITS_PER_BITMAP_WORD

/* A handle that is passed by value. It does not record the bitmap's length. */
struct tri_bitmap {
    uint64_t *words; /* Bit `i` is bit `i % 64` of `words[i / 64]`. Null stands for an absent bitmap. */
};

/* Allocates a clear bitmap with one bit for each word of the reserved heap. It is freed with the heap. */
bool tri_bitmap_of_words(struct tri_bitmap *bitmap, struct tri_heap *heap, struct tri_error *error);

/* Allocates a clear bitmap with one bit for each card of the reserved heap. It is freed with the heap. */
TRI_NODISCARD bool tri_bitmap_init_for_cards(struct tri_bitmap *bitmap, struct tri_heap *heap,
                                             struct tri_error *error);

/* Returns the indexes of the cards that overlap `words`. */
TRI_INLINE struct tri_range tri_cards_over(struct tri_range words) {
    return tri_range(words.start / TRI_CARD_WORDS, tri_divide_up(words.end, TRI_CARD_WORDS));
}

/* Returns the mask that selects bit `index` within its bitmap word. */
TRI_INLINE uint64_t tri_get_bit_mask(size_t index) {
    return UINT64_C(1) << index % TRI_BITS_PER_BITMAP_WORD;
}

/* Clears the lowest set bit of `*bits`, which must not be 0, and returns the index of that bit. */
TRI_INLINE size_t tri_pop_bit(uint64_t *bits) {
    const size_t index = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

/* ---- Bitmap words ---- */

/* Loads the bitmap word at `word_index`. */
TRI_INLINE uint64_t tri_bitmap_cell(struct tri_bitmap bitmap, size_t word_index) {
    return __atomic_load_n(&bitmap.words[word_index], __ATOMIC_ACQUIRE);
}

/* Stores a bitmap word. Other threads may read that word concurrently, but must not write it. */
TRI_INLINE void tri_bitmap_store_word(struct tri_bitmap bitmap, size_t word_index, uint64_t bits) {
    __atomic_store_n(&bitmap.words[word_index], bits, __ATOMIC_RELEASE);
}

/* Sets `bits` in a bitmap word with an atomic read-modify-write. */
TRI_INLINE void tri_bitmap_or_word_atomic(struct tri_bitmap bitmap, size_t word_index, uint64_t bits) {
    __atomic_fetch_or(&bitmap.words[word_index], bits, __ATOMIC_RELEASE);
}

/* Sets `bits` in a bitmap word. `is_shared` means that other threads may write the same word; otherwise a
 * load and a store replace the locked instruction. */
TRI_INLINE void tri_bitmap_or_word(struct tri_bitmap bitmap, size_t word_index, uint64_t bits,
                                   bool is_shared) {
    if (is_shared)
        tri_bitmap_or_word_atomic(bitmap, word_index, bits);
    else
        tri_bitmap_store_word(bitmap, word_index, tri_bitmap_cell(bitmap, word_index) | bits);
}

/* ---- Single bits ---- */

/* Returns whether bit `index` is set. */
TRI_INLINE bool tri_bitmap_test(struct tri_bitmap bitmap, size_t index) {
    return tri_bitmap_cell(bitmap, index / TRI_BITS_PER_BITMAP_WORD) & tri_get_bit_mask(index);
}

/* Sets bit `index`. */
TRI_INLINE void tri_bitmap_set(struct tri_bitmap bitmap, size_t index) {
    tri_bitmap_or_word_atomic(bitmap, index / TRI_BITS_PER_BITMAP_WORD, tri_get_bit_mask(index));
}

/* Sets bit `index`, and returns true if this call changed it. `is_shared` is as for tri_bitmap_or_word. */
TRI_INLINE bool tri_bitmap_claim(struct tri_bitmap bitmap, size_t index, bool is_shared) {
    const size_t word_index = index / TRI_BITS_PER_BITMAP_WORD;
    const uint64_t bit = tri_get_bit_mask(index);
    const uint64_t bits = tri_bitmap_cell(bitmap, word_index);
    if (bits & bit)
        return false;
    if (is_shared)
        return !(__atomic_fetch_or(&bitmap.words[word_index], bit, __ATOMIC_ACQ_REL) & bit);
    tri_bitmap_store_word(bitmap, word_index, bits | bit);
    return true;
}

/* ---- Ranges ---- */

/* Sets the bits of `range`, which must not be empty. If `is_shared`, other threads may concurrently set bits
 * outside `range`. */
TRI_INLINE void tri_bitmap_set_range(struct tri_bitmap bitmap, struct tri_range range, bool is_shared) {
    const size_t last_index = (range.end - 1) / TRI_BITS_PER_BITMAP_WORD;
    size_t word_index = range.start / TRI_BITS_PER_BITMAP_WORD;
    uint64_t bits = ~UINT64_C(0) << range.start % TRI_BITS_PER_BITMAP_WORD;
    if (word_index < last_index) {
        tri_bitmap_or_word(bitmap, word_index, bits, is_shared);
        for (bits = ~UINT64_C(0); ++word_index < last_index;)
            tri_bitmap_store_word(bitmap, word_index, bits);
    }
    tri_bitmap_or_word(bitmap, last_index, bits & ~UINT64_C(0) >> -range.end % TRI_BITS_PER_BITMAP_WORD,
                       is_shared);
}

/* Clears the bits of `range`. Other threads may concurrently read them, and read or write any other bit. */
void tri_bitmap_clear(struct tri_bitmap bitmap, struct tri_range range);

/* Returns the index of the first set bit in `range`, or `range.end` if there is none. */
size_t tri_bitmap_find_first(struct tri_bitmap bitmap, struct tri_range range);

/* Returns the index of the first clear bit in `range`, or `range.end` if there is none. */
size_t tri_bitmap_find_first_clear(struct tri_bitmap bitmap, struct tri_range range);

/* Returns the index of the first bit in `range` that is set in `bitmap` and clear in `except`, or `range.end`
 * if there is none. */
size_t tri_bitmap_find_first_except(struct tri_bitmap bitmap, struct tri_bitmap except,
                                    struct tri_range range);

/* Returns the index of the last set bit in `range`, or `range.end` if there is none. */
size_t tri_bitmap_find_last(struct tri_bitmap bitmap, struct tri_range range);

/* ---- Non-atomic operations ----
 *
 * No other thread may write the bitmap words that overlap `range`, or read those that the call changes. */

/* Counts the set bits in all bitmap words that overlap `range`. */
size_t tri_bitmap_count(struct tri_bitmap bitmap, struct tri_range range);

/* Computes `destination |= source` for all bitmap words that overlap `range`. */
void tri_bitmap_merge(struct tri_bitmap destination, struct tri_bitmap source, struct tri_range range);

/* Sets the bits of `range`, and returns how many of them were clear. */
size_t tri_bitmap_fill(struct tri_bitmap bitmap, struct tri_range range);

/* Zeroes all bitmap words that overlap `range`. This is faster than tri_bitmap_clear. */
void tri_bitmap_wipe(struct tri_bitmap bitmap, struct tri_range range);

/* As tri_bitmap_wipe, for a concurrent phase: calls tri_yield regularly. Returns false if the cycle has been
 * aborted. */
bool tri_bitmap_wipe_yielding(struct tri_bitmap bitmap, struct tri_heap *heap, struct tri_range range);

TRI_END_DECLS

#endif
