/* Remembered sets. The set of a region lists the cards outside the region that may contain references into
 * it.
 *
 * A set has a fixed size, about 1/32 of its region, regardless of the number of incoming references. A card
 * is stored in a small hash table. If all of the entries that it probes are occupied, it is stored in a
 * coarse bitmap that covers the whole heap with one bit for several cards. Insertion therefore never
 * allocates, resizes or locks, and an overfull set only loses precision.
 *
 * Any number of threads may call tri_remset_add_card concurrently. The other operations require a pause,
 * which orders them after the relaxed atomic writes of the insertions. */
#ifndef G1_REMSETS_H
#define G1_REMSETS_H

#include <tricolor/toolkit/bitmap.h>
#include <tricolor/toolkit/regions.h>

/* The occupancy of one set. Insertions update both fields atomically. */
struct tri_remset_size {
    size_t exact_cards; /* Occupied hash table entries. */
    size_t coarse_bits; /* Set bits in the coarse bitmap. */
};

/* The sets of all regions. The fields are fixed at creation, and the three arrays are indexed by region. */
struct tri_remsets {
    unsigned table_shift;     /* log2 of the entries in one hash table. */
    unsigned coarse_shift;    /* log2 of the cards that one coarse bit covers. */
    size_t coarse_word_count; /* Bitmap words in one coarse bitmap. */
    size_t card_count;        /* Cards in the heap. */
    tri_bits *tables;         /* Card indexes. 0 is an empty entry, because card 0 contains no objects. */
    uint64_t *coarse;
    struct tri_remset_size *sizes;
};

/* Creates an empty set for each of `regions`. The memory is freed with the heap. */
[[nodiscard]] bool tri_remsets_init(struct tri_remsets *remsets, const struct tri_regions *regions,
                                    struct tri_error *error);

void tri_remset_add_card(struct tri_remsets *remsets, size_t region_index, size_t card);

/* Returns true for every card that was added, and for any card that shares a coarse bit with one. */
bool tri_remset_has_card(const struct tri_remsets *remsets, size_t region_index, size_t card);

/* Returns an upper bound on the number of cards that tri_remset_merge_cards sets. */
size_t tri_remset_count_cards(const struct tri_remsets *remsets, size_t region_index);

/* Sets the cards of the region's set in `cards`, and returns how many of those bits were clear. */
size_t tri_remset_merge_cards(const struct tri_remsets *remsets, size_t region_index,
                              struct tri_bitmap cards);

void tri_remset_clear(struct tri_remsets *remsets, size_t region_index);

/* Returns the memory of the empty sets of the regions `indexes` to the operating system. */
void tri_remsets_uncommit(struct tri_remsets *remsets, struct tri_range indexes);

#endif
