/* Seeded tests of the card table and of card walks against plain models. */
#include "util/random.h"

#include <tricolor/toolkit/cards.h>

#include <criterion/criterion.h>

TestSuite(cards, .timeout = TRI_TEST_SECONDS);

static constexpr size_t CARD_COUNT = 400;

Test(cards, a_walk_claims_each_card_of_its_range_once_and_in_order) {
    static tri_header words[CARD_COUNT * TRI_CARD_WORDS];
    static uint64_t starts[CARD_COUNT];
    for (uint64_t seed = 0; seed < 1000; seed++) {
        struct tri_random random = {seed};
        uint64_t card_bits[CARD_COUNT / 64 + 1] = {};
        const struct tri_bitmap cards = {card_bits};
        for (size_t n = tri_random_next(&random) % (seed % 2 ? 40 : 900); n--;)
            tri_bitmap_set(cards, tri_random_next(&random) % CARD_COUNT);
        const size_t end_card = tri_random_next(&random) % CARD_COUNT + 1;
        size_t next_card = tri_random_next(&random) % end_card;
        struct tri_card_walk walk =
            tri_make_card_walk((struct tri_objects){.base = words}, cards, (struct tri_bitmap){starts},
                               tri_range(next_card * TRI_CARD_WORDS, end_card * TRI_CARD_WORDS));
        for (struct tri_card_reader reader = {}; tri_card_walk_claim(&walk, &reader);)
            for (size_t i = 0; i < reader.count; next_card = reader.cards[i++] + 1)
                TRI_CHECK(reader.cards[i] < end_card &&
                              reader.cards[i] == tri_bitmap_find_first(cards, tri_range(next_card, end_card)),
                          "seed %zu", (size_t)seed);
        TRI_CHECK(tri_bitmap_find_first(cards, tri_range(next_card, end_card)) == end_card, "seed %zu",
                  (size_t)seed);
    }
}

Test(cards, draining_and_transitioning_match_a_model) {
    for (uint64_t seed = 0; seed < 500; seed++) {
        struct tri_random random = {seed};
        alignas(8) uint8_t states[128];
        uint8_t model[128];
        for (size_t card = 0; card < 128; card++)
            states[card] = model[card] =
                tri_random_next(&random) % (1 + seed % 40) ? 0 : (uint8_t)(1 + tri_random_next(&random) % 2);
        uint64_t dirty[2] = {};
        uint64_t marked[2] = {};
        const bool is_transition = seed % 2;
        if (is_transition)
            tri_cards_transition_dirty((struct tri_cards){states}, tri_range(0, 2), TRI_CARD_REMEMBERED,
                                       (struct tri_bitmap){dirty});
        else
            tri_cards_drain_marked((struct tri_cards){states}, tri_range(0, 2), (struct tri_bitmap){marked},
                                   (struct tri_bitmap){dirty});
        bool matches_model = true;
        for (size_t card = 0; card < 128; card++)
            matches_model &=
                tri_bitmap_test((struct tri_bitmap){dirty}, card) == (model[card] == TRI_CARD_DIRTY) &&
                tri_bitmap_test((struct tri_bitmap){marked}, card) == (model[card] && !is_transition) &&
                states[card] == (model[card] && is_transition ? TRI_CARD_REMEMBERED : TRI_CARD_CLEAN);
        cr_assert(matches_model, "seed %zu", (size_t)seed);
    }
}
