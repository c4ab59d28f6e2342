#include "remsets.h"

/* More probes keep more cards exact, but slow down insertion into a full table. */
static constexpr unsigned PROBE_COUNT = TRI_BATCH(4, 1);

bool tri_remsets_init(struct tri_remsets *remsets, const struct tri_regions *regions,
                      struct tri_error *error) {
    const size_t region_cards = tri_regions_get_region_words(regions) / TRI_CARD_WORDS;
    *remsets = (struct tri_remsets){.table_shift = tri_log2(2 * region_cards),
                                    .coarse_word_count = region_cards,
                                    .card_count = regions->end * region_cards};
    while (remsets->coarse_word_count * TRI_BITS_PER_BITMAP_WORD << remsets->coarse_shift <
           remsets->card_count)
        remsets->coarse_shift++;
    TRI_IN_USE();
    struct tri_heap *const heap = regions->heap;
    remsets->tables =
        tri_heap_side_table(heap, (regions->end << remsets->table_shift) * sizeof *remsets->tables, error);
    remsets->coarse = tri_heap_allocate_table(
        heap, regions->end * remsets->coarse_word_count * sizeof *remsets->coarse, error);
    remsets->sizes = tri_heap_allocate_table(heap, regions->end * sizeof *remsets->sizes, error);
    return remsets->tables && remsets->coarse && remsets->sizes;
}

static size_t count_table_entries(const struct tri_remsets *remsets) {
    return (size_t)1 << remsets->table_shift;
}

static tri_bits *get_table(const struct tri_remsets *remsets, size_t region_index) {
    return remsets->tables + (region_index << remsets->table_shift);
}

static struct tri_bitmap get_coarse_bitmap(const struct tri_remsets *remsets, size_t region_index) {
    return (struct tri_bitmap){remsets->coarse + region_index * remsets->coarse_word_count};
}

/* The probe sequence flips only the low bits of the hash, so all of its entries share a cache line. */
static tri_bits *get_entry(const struct tri_remsets *remsets, size_t region_index, size_t card,
                           unsigned probe) {
    const size_t hash = card * UINT64_C(0x9E3779B97F4A7C15) >> (64 - remsets->table_shift);
    return &get_table(remsets, region_index)[hash ^ (probe & (count_table_entries(remsets) - 1))];
}

void tri_remset_add_card(struct tri_remsets *remsets, size_t region_index, size_t card) {
    struct tri_remset_size *const size = &remsets->sizes[region_index];
    for (unsigned probe = 0; probe < PROBE_COUNT; probe++) {
        tri_bits *const entry = get_entry(remsets, region_index, card, probe);
        tri_bits stored_card = __atomic_load_n(entry, __ATOMIC_RELAXED);
        if (!stored_card && __atomic_compare_exchange_n(entry, &stored_card, (tri_bits)card, false,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            __atomic_fetch_add(&size->exact_cards, 1, __ATOMIC_RELAXED);
            return;
        }
        if (stored_card == card)
            return;
    }
    TRI_COVER("a remembered set overflows into its bitmap");
    if (tri_bitmap_claim(get_coarse_bitmap(remsets, region_index), card >> remsets->coarse_shift, true))
        __atomic_fetch_add(&size->coarse_bits, 1, __ATOMIC_RELAXED);
}

bool tri_remset_has_card(const struct tri_remsets *remsets, size_t region_index, size_t card) {
    for (unsigned probe = 0; probe < PROBE_COUNT; probe++)
        if (*get_entry(remsets, region_index, card, probe) == card)
            return true;
    return tri_bitmap_test(get_coarse_bitmap(remsets, region_index), card >> remsets->coarse_shift);
}

size_t tri_remset_count_cards(const struct tri_remsets *remsets, size_t region_index) {
    return remsets->sizes[region_index].exact_cards +
           (remsets->sizes[region_index].coarse_bits << remsets->coarse_shift);
}

size_t tri_remset_merge_cards(const struct tri_remsets *remsets, size_t region_index,
                              struct tri_bitmap cards) {
    size_t added_count = 0;
    const tri_bits *entry = get_table(remsets, region_index);
    for (size_t remaining_count = remsets->sizes[region_index].exact_cards; remaining_count; entry++)
        if (*entry) {
            added_count += tri_bitmap_claim(cards, *entry, false);
            remaining_count--;
        }
    for (size_t remaining_count = remsets->sizes[region_index].coarse_bits, word_index = 0; remaining_count;
         word_index++)
        for (uint64_t bits = tri_bitmap_cell(get_coarse_bitmap(remsets, region_index), word_index); bits;
             remaining_count--) {
            const size_t first_card = (word_index * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&bits))
                                      << remsets->coarse_shift;
            added_count += tri_bitmap_fill(
                cards, tri_range(first_card, tri_min(first_card + ((size_t)1 << remsets->coarse_shift),
                                                     remsets->card_count)));
        }
    return added_count;
}

void tri_remset_clear(struct tri_remsets *remsets, size_t region_index) {
    struct tri_remset_size *const size = &remsets->sizes[region_index];
    if (size->exact_cards)
        memset(get_table(remsets, region_index), 0, count_table_entries(remsets) * sizeof(tri_bits));
    if (size->coarse_bits)
        memset(get_coarse_bitmap(remsets, region_index).words, 0,
               remsets->coarse_word_count * sizeof(uint64_t));
    *size = (struct tri_remset_size){};
}

void tri_remsets_uncommit(struct tri_remsets *remsets, struct tri_range indexes) {
    tri_zero_table(get_table(remsets, indexes.start),
                   tri_range_words(indexes) * count_table_entries(remsets) * sizeof(tri_bits));
    tri_zero_table(get_coarse_bitmap(remsets, indexes.start).words,
                   tri_range_words(indexes) * remsets->coarse_word_count * sizeof(uint64_t));
}
