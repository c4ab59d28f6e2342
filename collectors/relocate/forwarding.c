#include "forwarding.h"

struct forwarding *tri_relocate_create_forwarding(struct tri_heap *heap, struct tri_bitmap marks,
                                                  struct tri_range words, size_t live_words) {
    const struct tri_range blocks = tri_cards_over(words);
    const size_t entry_bytes = tri_bitmap_count(marks, words) * sizeof(tri_bits);
    struct forwarding *const forwarding =
        TRI_FAILPOINT()
            ? nullptr
            : tri_resize_metadata(heap, nullptr,
                                  sizeof *forwarding + tri_range_words(blocks) * sizeof *forwarding->blocks +
                                      entry_bytes);
    if (!forwarding)
        return nullptr;
    *forwarding = (struct forwarding){.words = words, .live_words = live_words};
    forwarding->entries = memset(forwarding->blocks + tri_range_words(blocks), 0, entry_bytes);
    for (size_t i = 0, rank = 0; i < tri_range_words(blocks); i++) {
        forwarding->blocks[i] = (struct forwarding_block){tri_bitmap_cell(marks, blocks.start + i), rank};
        rank += (size_t)__builtin_popcountll(forwarding->blocks[i].marks);
    }
    return forwarding;
}

bool tri_relocate_retain_forwarding(struct forwarding *forwarding) {
    uint32_t ref_count = __atomic_load_n(&forwarding->ref_count, __ATOMIC_RELAXED);
    while (!(ref_count & FORWARDING_CLOSED))
        if (__atomic_compare_exchange_n(&forwarding->ref_count, &ref_count, ref_count + 1, true,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return true;
    return false;
}

/* The release pairs with the acquires in tri_relocate_close_forwarding. The closing thread then sees the
 * entries that this thread installed, and this thread's reads of the region happen before the region is
 * reused. */
void tri_relocate_release_forwarding(struct forwarding *forwarding) {
    if (__atomic_sub_fetch(&forwarding->ref_count, 1, __ATOMIC_RELEASE) == FORWARDING_CLOSED)
        tri_signal_raise(&forwarding->released);
}

void tri_relocate_close_forwarding(struct forwarding *forwarding) {
    if (__atomic_fetch_or(&forwarding->ref_count, FORWARDING_CLOSED, __ATOMIC_ACQUIRE) & ~FORWARDING_CLOSED)
        TRI_AWAIT(&forwarding->released,
                  __atomic_load_n(&forwarding->ref_count, __ATOMIC_ACQUIRE) == FORWARDING_CLOSED);
}
