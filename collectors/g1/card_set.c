/* Builds `unrefined_cards`, the set of cards that a pause scans. The bitmap covers the whole heap, so workers
 * claim it in chunks, and apply every step to a chunk while it is in the cache. */
#include "g1.h"

/* A chunk covers 128 MiB of heap. A smaller chunk would take less time than waking another worker. */
constexpr size_t CARD_GROUPS_PER_CHUNK = TRI_BATCH(4096, 1);

struct pass {
    struct g1 *g1;
    struct g1_card_counts counts; /* Workers add to these atomically. */
};

static struct tri_range get_card_range(struct tri_range card_groups) {
    return tri_range(card_groups.start * TRI_BITS_PER_BITMAP_WORD,
                     card_groups.end * TRI_BITS_PER_BITMAP_WORD);
}

static void filter_card_range(const struct g1 *g1, struct tri_range cards) {
    for (size_t index =
             tri_max(tri_regions_get_index(&g1->pool, cards.start * TRI_CARD_WORDS), g1->pool.first);
         index < g1->pool.end && g1_get_region_range(g1, index).start < cards.end * TRI_CARD_WORDS; index++) {
        const struct tri_range region_cards = tri_cards_over(g1_get_region_range(g1, index));
        if (g1_get_role(g1, index) < G1_OLD || g1_get_role(g1, index) == G1_OLD_DATA ||
            g1->regions[index].in_collection_set)
            tri_bitmap_clear(g1->unrefined_cards, tri_range(tri_max(region_cards.start, cards.start),
                                                            tri_min(region_cards.end, cards.end)));
    }
}

void tri_g1_filter_cards(const struct g1 *g1) {
    filter_card_range(g1, tri_cards_over(g1_get_heap_range(g1)));
}

static void filter_and_count(const struct g1 *g1, struct tri_range card_groups, size_t *total) {
    filter_card_range(g1, get_card_range(card_groups));
    __atomic_fetch_add(total, tri_bitmap_count(g1->unrefined_cards, get_card_range(card_groups)),
                       __ATOMIC_RELAXED);
}

static struct g1_card_counts run_parallel_pass(struct g1 *g1, tri_range_fn *visit_chunk) {
    struct pass pass = {.g1 = g1};
    tri_gang_run_range(&g1->gang, g1->gang.size, tri_get_card_groups(g1_get_heap_range(g1)),
                       CARD_GROUPS_PER_CHUNK, visit_chunk, &pass);
    return pass.counts;
}

static void gather_chunk(void *context, struct tri_range card_groups) {
    struct pass *const pass = context;
    struct g1 *const g1 = pass->g1;
    tri_cards_drain_marked(g1_get_active_table(g1), card_groups, g1->unrefined_cards, (struct tri_bitmap){});
    if (g1->inactive_table_has_dirty_cards)
        tri_cards_drain_marked(g1_get_inactive_table(g1), card_groups, g1->unrefined_cards,
                               (struct tri_bitmap){});
    filter_and_count(g1, card_groups, &pass->counts.dirty);
    tri_bitmap_merge(g1->unrefined_cards, g1->young_cards, get_card_range(card_groups));
    tri_bitmap_wipe(g1->young_cards, get_card_range(card_groups));
    filter_and_count(g1, card_groups, &pass->counts.total);
}

struct g1_card_counts tri_g1_gather_cards(struct g1 *g1) {
    return run_parallel_pass(g1, gather_chunk);
}

static void count_chunk(void *context, struct tri_range card_groups) {
    struct pass *const pass = context;
    filter_and_count(pass->g1, card_groups, &pass->counts.total);
}

size_t tri_g1_filter_and_count_cards(struct g1 *g1) {
    return run_parallel_pass(g1, count_chunk).total;
}

static void clear_chunk(void *context, struct tri_range card_groups) {
    tri_bitmap_wipe(((struct pass *)context)->g1->unrefined_cards, get_card_range(card_groups));
}

void tri_g1_clear_unrefined_cards(struct g1 *g1) {
    run_parallel_pass(g1, clear_chunk);
}
