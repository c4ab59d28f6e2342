#include <tricolor/toolkit/bitmap.h>

/* Clearing this many bits delays a safepoint by a few microseconds. */
static constexpr size_t BITS_PER_YIELD = TRI_BATCH(1 << 20, 1 << 11);

static constexpr size_t WORD_BITS = TRI_BITS_PER_BITMAP_WORD;
static constexpr uint64_t ALL_BITS = UINT64_MAX;

static bool allocate_bitmap(struct tri_bitmap *bitmap, struct tri_heap *heap, size_t bit_count,
                            struct tri_error *error) {
    bitmap->words = tri_heap_side_table(heap, tri_divide_up(bit_count, WORD_BITS) * sizeof(uint64_t), error);
    return bitmap->words;
}

bool tri_bitmap_of_words(struct tri_bitmap *bitmap, struct tri_heap *heap, struct tri_error *error) {
    return allocate_bitmap(bitmap, heap, tri_heap_extent_words(heap), error);
}

bool tri_bitmap_init_for_cards(struct tri_bitmap *bitmap, struct tri_heap *heap, struct tri_error *error) {
    return allocate_bitmap(bitmap, heap, tri_divide_up(tri_heap_extent_words(heap), TRI_CARD_WORDS), error);
}

/* Selects bit `start` and the higher bits of its bitmap word. */
static uint64_t get_mask_from(size_t start) {
    return ALL_BITS << start % WORD_BITS;
}

/* Selects bit `end - 1` and the lower bits of its bitmap word. */
static uint64_t get_mask_below(size_t end) {
    return ALL_BITS >> -end % WORD_BITS;
}

/* `xor_mask` is 0 to find a set bit and ALL_BITS to find a clear one. `except` may be null. */
TRI_INLINE size_t find_first_bit(struct tri_bitmap bitmap, uint64_t xor_mask, const struct tri_bitmap *except,
                                 struct tri_range range) {
    if (range.start >= range.end)
        return range.end;
    uint64_t mask = get_mask_from(range.start);
    for (size_t word_index = range.start / WORD_BITS; word_index * WORD_BITS < range.end; word_index++) {
        uint64_t bits = (tri_bitmap_cell(bitmap, word_index) ^ xor_mask) & mask &
                        ~(except ? tri_bitmap_cell(*except, word_index) : 0);
        if (bits)
            return tri_min(word_index * WORD_BITS + tri_pop_bit(&bits), range.end);
        mask = ALL_BITS;
    }
    return range.end;
}

size_t tri_bitmap_find_first(struct tri_bitmap bitmap, struct tri_range range) {
    return find_first_bit(bitmap, 0, nullptr, range);
}

size_t tri_bitmap_find_first_clear(struct tri_bitmap bitmap, struct tri_range range) {
    return find_first_bit(bitmap, ALL_BITS, nullptr, range);
}

size_t tri_bitmap_find_first_except(struct tri_bitmap bitmap, struct tri_bitmap except,
                                    struct tri_range range) {
    return find_first_bit(bitmap, 0, &except, range);
}

size_t tri_bitmap_find_last(struct tri_bitmap bitmap, struct tri_range range) {
    uint64_t mask = get_mask_below(range.end);
    for (size_t word_index = tri_divide_up(range.end, WORD_BITS); word_index-- > range.start / WORD_BITS;) {
        const uint64_t bits = tri_bitmap_cell(bitmap, word_index) & mask;
        if (bits) {
            const size_t index = word_index * WORD_BITS + tri_log2(bits);
            return index >= range.start ? index : range.end;
        }
        mask = ALL_BITS;
    }
    return range.end;
}

size_t tri_bitmap_count(struct tri_bitmap bitmap, struct tri_range range) {
    size_t count = 0;
    for (struct tri_range indexes = tri_cards_over(range); indexes.start < indexes.end; indexes.start++)
        count += (size_t)__builtin_popcountll(bitmap.words[indexes.start]);
    return count;
}

void tri_bitmap_merge(struct tri_bitmap destination, struct tri_bitmap source, struct tri_range range) {
    for (struct tri_range indexes = tri_cards_over(range); indexes.start < indexes.end; indexes.start++)
        destination.words[indexes.start] |= source.words[indexes.start];
}

size_t tri_bitmap_fill(struct tri_bitmap bitmap, struct tri_range range) {
    size_t added_count = 0;
    while (range.start < range.end) {
        const size_t word_index = range.start / WORD_BITS;
        const size_t end = tri_min(range.end, (word_index + 1) * WORD_BITS);
        const uint64_t bits = get_mask_from(range.start) & get_mask_below(end) & ~bitmap.words[word_index];
        bitmap.words[word_index] |= bits;
        added_count += (size_t)__builtin_popcountll(bits);
        range.start = end;
    }
    return added_count;
}

static void clear_bits_atomic(struct tri_bitmap bitmap, size_t word_index, uint64_t bits) {
    if (tri_bitmap_cell(bitmap, word_index) & bits)
        __atomic_fetch_and(&bitmap.words[word_index], ~bits, __ATOMIC_RELAXED);
}

void tri_bitmap_clear(struct tri_bitmap bitmap, struct tri_range range) {
    if (range.start >= range.end)
        return;
    const size_t first_index = range.start / WORD_BITS;
    const size_t last_index = (range.end - 1) / WORD_BITS;
    if (first_index == last_index) {
        clear_bits_atomic(bitmap, first_index, get_mask_from(range.start) & get_mask_below(range.end));
        return;
    }
    clear_bits_atomic(bitmap, first_index, get_mask_from(range.start));
    for (size_t word_index = first_index + 1; word_index < last_index; word_index++)
        tri_bitmap_store_word(bitmap, word_index, 0);
    clear_bits_atomic(bitmap, last_index, get_mask_below(range.end));
}

void tri_bitmap_wipe(struct tri_bitmap bitmap, struct tri_range range) {
    const struct tri_range indexes = tri_cards_over(range);
    memset(bitmap.words + indexes.start, 0, tri_range_words(indexes) * sizeof(uint64_t));
}

bool tri_bitmap_wipe_yielding(struct tri_bitmap bitmap, struct tri_heap *heap, struct tri_range range) {
    for (; range.start < range.end; range.start += BITS_PER_YIELD) {
        tri_bitmap_wipe(bitmap, tri_range(range.start, tri_min(range.start + BITS_PER_YIELD, range.end)));
        if (!tri_yield(heap))
            return false;
    }
    return true;
}
