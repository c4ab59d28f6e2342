/* Concurrent refinement, which converts dirty cards into remembered set entries.
 *
 * Invariant: if a slot of an old object refers into a young or a tracked region, its card is either
 *  - unrefined: dirty in one of `card_tables`, or set in `unrefined_cards`; or
 *  - refined: set in `young_cards`, or in the target region's remembered set.
 *
 * The refinement thread moves cards from the first state to the second, so that a pause scans fewer of them.
 *
 * The barrier has no fence, so cleaning a table that mutators are using could lose a reference:
 *
 *     mutator:    stores a.f = y, which is not yet visible; finds the card dirty, and leaves it
 *     refinement: cleans the card; scans it, and reads the old value of a.f
 *
 * The refinement thread therefore flips `active_table_index`, and switches each mutator's `cards` to the
 * other table in a handshake (JEP 522). After the handshake, every store that dirtied the inactive table is
 * visible, and no mutator writes to that table. A pause can start at any yield. It processes all remaining
 * cards and increments `collection_count`, which ends the round of refinement. */
#include "g1.h"

static const struct tri_phase SWAP_TABLES = {.name = "swap-card-tables"};

/* The weight of a new sample in `young_card_fraction`. */
constexpr double YOUNG_FRACTION_WEIGHT = 0.5;

/* Draining this many card groups takes tens of microseconds, which bounds the delay of a safepoint. */
constexpr size_t CARD_GROUPS_PER_YIELD = TRI_BATCH(2048, 1);

void tri_g1_remember_slot(struct g1 *g1, size_t slot_word, size_t target_region) {
    if (tri_regions_get_index(&g1->pool, slot_word) != target_region)
        tri_remset_add_card(&g1->remsets, target_region, slot_word / TRI_CARD_WORDS);
}

struct refiner {
    struct g1 *g1;
    bool records_young_cards;
};

TRI_INLINE void refine_slot(void *context, tri_slot *slot) {
    const struct refiner *const refiner = context;
    struct g1 *const g1 = refiner->g1;
    const size_t target_region = tri_regions_get_index(&g1->pool, tri_slot_read(slot).bits);
    const size_t slot_word = tri_get_slot_word(g1->objects, slot);
    if (__atomic_load_n(&g1->regions[target_region].tracking, __ATOMIC_RELAXED) != G1_UNTRACKED)
        tri_g1_remember_slot(g1, slot_word, target_region);
    else if (refiner->records_young_cards && g1_is_young(g1_get_role(g1, target_region)))
        tri_bitmap_claim(g1->young_cards, slot_word / TRI_CARD_WORDS, false);
}

TRI_INLINE void refine_object(void *context, tri_ref object, struct tri_range card) {
    const struct tri_objects objects = ((struct refiner *)context)->g1->objects;
    const struct tri_range slots = tri_get_slot_range(object, card);
    tri_scan_object_part(objects, object, tri_header_acquire(objects, object), slots.start, slots.end,
                         refine_slot, context);
}

/* ---- Refinement ---- */

static void switch_card_table(void *self, struct tri_mutator *m) {
    m->cards = g1_get_active_table(self).states;
}

/* Returns whether a collection has run since `collection_count` was read. */
static bool yield_and_detect_pause(struct g1 *g1, uint64_t collection_count) {
    tri_yield(g1->heap);
    return g1->collection_count != collection_count;
}

/* Moves the dirty cards to `unrefined_cards`. Returns false if a pause processed them first. */
static bool drain_inactive_table(struct g1 *g1) {
    struct tri_dispenser all_card_groups = tri_dispenser(tri_get_card_groups(g1_get_heap_range(g1)));
    const uint64_t collection_count = g1->collection_count;
    for (struct tri_range card_groups; tri_dispense(&all_card_groups, CARD_GROUPS_PER_YIELD, &card_groups);) {
        tri_cards_drain_marked(g1_get_inactive_table(g1), card_groups, g1->unrefined_cards,
                               (struct tri_bitmap){});
        if (yield_and_detect_pause(g1, collection_count))
            return false;
    }
    tri_g1_filter_cards(g1);
    return true;
}

/* Refines the reader's cards and removes them from `unrefined_cards`. Returns how many refer to young
 * regions. */
static size_t refine_claimed_cards(struct g1 *g1, const struct tri_card_walk *walk,
                                   struct tri_card_reader *reader) {
    size_t young_count = 0;
    tri_card_walk_visit(walk, reader, refine_object, &(struct refiner){g1, true});
    for (size_t i = 0; i < reader->count; i++) {
        g1->unrefined_cards.words[reader->cards[i] / TRI_BITS_PER_BITMAP_WORD] &=
            ~tri_get_bit_mask(reader->cards[i]);
        young_count += tri_bitmap_test(g1->young_cards, reader->cards[i]);
    }
    return young_count;
}

static void scan_unrefined_cards(struct g1 *g1) {
    const uint64_t collection_count = g1->collection_count;
    size_t card_count = 0;
    size_t young_count = 0;
    struct tri_card_walk walk = tri_g1_make_card_walk(g1, g1->unrefined_cards, g1_get_heap_range(g1));
    for (struct tri_card_reader reader = {}; tri_card_walk_claim(&walk, &reader);) {
        card_count += reader.count;
        young_count += refine_claimed_cards(g1, &walk, &reader);
        if (yield_and_detect_pause(g1, collection_count)) {
            TRI_COVER("a pause interrupts refinement");
            break;
        }
        /* Remark replaces `starts`. The walk restarts with the new bitmap so that it skips dead objects. */
        if (walk.starts.words != g1->starts.words) {
            TRI_COVER("remark runs during refinement");
            walk = tri_g1_make_card_walk(g1, g1->unrefined_cards, g1_get_heap_range(g1));
            reader = (struct tri_card_reader){};
        }
    }
    if (card_count)
        tri_average_add(&g1->young_card_fraction, (double)young_count / (double)card_count,
                        YOUNG_FRACTION_WEIGHT);
}

void tri_g1_refine_cards(void *self) {
    struct g1 *const g1 = self;
    if (TRI_FAULT("card-check-no-storeload")) {
        tri_cards_transition_dirty(g1_get_active_table(g1), tri_get_card_groups(g1_get_heap_range(g1)),
                                   TRI_CARD_CLEAN, g1->unrefined_cards);
        scan_unrefined_cards(g1);
        return;
    }
    g1->inactive_table_has_dirty_cards = true;
    __atomic_store_n(&g1->active_table_index, !g1->active_table_index, __ATOMIC_RELEASE);
    tri_run_background_handshake(g1->heap, &SWAP_TABLES, switch_card_table, g1);
    const bool is_drained = drain_inactive_table(g1);
    g1->inactive_table_has_dirty_cards = false;
    if (is_drained)
        scan_unrefined_cards(g1);
}

/* ---- Rebuilding ---- */

struct rebuild {
    struct g1 *g1;
    struct tri_card_walk walk;
};

static void rebuild_claimed_cards(void *context, unsigned) {
    struct rebuild *const rebuild = context;
    for (struct tri_card_reader reader = {};
         tri_yield(rebuild->g1->heap) && tri_card_walk_claim(&rebuild->walk, &reader);)
        tri_card_walk_visit(&rebuild->walk, &reader, refine_object, &(struct refiner){rebuild->g1, false});
}

/* Records the references into newly tracked regions that existed at remark. Refinement and pauses record the
 * later ones. */
void tri_g1_rebuild_remsets(void *self) {
    struct g1 *const g1 = self;
    struct rebuild rebuild = {g1, tri_g1_make_card_walk(g1, g1->cards_to_rebuild, g1_get_heap_range(g1))};
    tri_gang_run(&g1->concurrent_gang, g1->concurrent_gang.size, rebuild_claimed_cards, &rebuild);
}

/* ---- Verification ---- */

bool tri_g1_is_remembered(const void *self, const tri_slot *slot, tri_ref target) {
    const struct g1 *const g1 = self;
    const size_t slot_word = tri_get_slot_word(g1->objects, slot);
    const size_t card = slot_word / TRI_CARD_WORDS;
    const size_t source_region = tri_regions_get_index(&g1->pool, slot_word);
    const size_t target_region = tri_regions_get_index(&g1->pool, target.bits);
    if (source_region == target_region || g1_is_young(g1_get_role(g1, source_region)) ||
        tri_bitmap_test(g1->unrefined_cards, card) ||
        tri_cards_get_state(g1_get_active_table(g1), slot_word) ||
        (g1->inactive_table_has_dirty_cards && tri_cards_get_state(g1_get_inactive_table(g1), slot_word)))
        return true;
    if (g1_is_young(g1_get_role(g1, target_region)))
        return tri_bitmap_test(g1->young_cards, card);
    return g1->regions[target_region].tracking != G1_TRACKED ||
           tri_remset_has_card(&g1->remsets, target_region, card);
}
