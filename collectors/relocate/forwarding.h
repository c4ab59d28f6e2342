/* The forwarding table of one region, which maps each live object to its new address. It is stored outside
 * the heap, so the region can be reused as soon as its objects have been copied.
 *
 * Any mutator or GC worker may copy an object. The first thread to install its copy in the object's entry
 * wins, and the others discard their copies. A thread that cannot allocate a copy must not simply use the
 * original, because another thread may still copy it:
 *
 *     thread 2: copies the object
 *     thread 1: fails to allocate a copy; writes to the original
 *     thread 2: installs its copy, which loses the write
 *
 * A thread therefore retains the table (increments `ref_count`) while it copies. A thread that cannot
 * allocate a copy sets the FORWARDING_CLOSED bit and waits until the count is 0. The entries are then
 * immutable, and an object without an entry is not moved. A GC worker also closes the table before it frees
 * the region, because a thread that is about to lose a race may still be reading the original. */
#ifndef RELOCATE_FORWARDING_H
#define RELOCATE_FORWARDING_H

#include <tricolor/toolkit/bitmap.h>

constexpr uint32_t FORWARDING_CLOSED = UINT32_C(1) << 31;

struct forwarding {
    struct tri_range words; /* The region. */
    size_t live_words;
    uint32_t ref_count; /* Atomic. The number of threads that are copying, and the FORWARDING_CLOSED bit. */
    struct tri_signal released; /* Notified when the count of a closed table reaches 0. */

    /* One entry for each live object, in address order: its new address, or 0 until it has been copied. The
     * release in forwarding_install_entry pairs with the acquire in forwarding_read_entry, and with that of a
     * failed installation, to publish the copy's contents. */
    tri_bits *entries;

    /* An immutable copy of the region's mark bitmap, which maps an address to its entry. */
    struct forwarding_block {
        uint64_t marks;
        size_t rank; /* The number of live objects in earlier blocks. */
    } blocks[];
};

/* Creates a table with an empty entry for each object in `words` that is set in `marks`. Returns null if
 * native memory is exhausted. tri_free_metadata frees the table. */
[[nodiscard]] struct forwarding *tri_relocate_create_forwarding(struct tri_heap *heap,
                                                                struct tri_bitmap marks,
                                                                struct tri_range words, size_t live_words);

/* Returns false if the table is closed. A thread must not poll or yield while it retains a table. */
[[nodiscard]] bool tri_relocate_retain_forwarding(struct forwarding *forwarding);
void tri_relocate_release_forwarding(struct forwarding *forwarding);

/* Closes the table, and waits until no thread retains it. The caller must not retain it. */
void tri_relocate_close_forwarding(struct forwarding *forwarding);

TRI_INLINE size_t forwarding_count_blocks(const struct forwarding *forwarding) {
    return tri_range_words(forwarding->words) / TRI_BITS_PER_BITMAP_WORD;
}

/* `address` must be the start of a live object. */
TRI_INLINE tri_bits *forwarding_get_entry(const struct forwarding *forwarding, size_t address) {
    const struct forwarding_block *const block =
        &forwarding->blocks[(address - forwarding->words.start) / TRI_BITS_PER_BITMAP_WORD];
    return &forwarding->entries[block->rank +
                                (size_t)__builtin_popcountll(block->marks & (tri_get_bit_mask(address) - 1))];
}

TRI_INLINE size_t forwarding_read_entry(const tri_bits *entry) {
    return __atomic_load_n(entry, __ATOMIC_ACQUIRE);
}

/* Installs `copy_address` unless another thread has installed a copy. Returns that thread's address, or 0 on
 * success. The caller must retain the table. */
[[nodiscard]] TRI_INLINE size_t forwarding_install_entry(tri_bits *entry, size_t copy_address) {
    tri_bits existing_address = 0;
    __atomic_compare_exchange_n(entry, &existing_address, (tri_bits)copy_address, false, __ATOMIC_ACQ_REL,
                                __ATOMIC_ACQUIRE);
    return existing_address;
}

#endif
