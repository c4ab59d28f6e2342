/* The card table (Sobalvarro 1988), and card scanning.
 *
 * Cards are never scanned directly from the table. The marked cards are first transferred to a bitmap with
 * one bit per card, so a scan neither races with the cleaning of the table nor sees the cards that it dirties
 * itself.
 *
 * The barrier has no fence, so a collector that cleans cards while mutators run may see a dirty card before
 * it sees the store that dirtied it:
 *
 *     mutator: a.f = y; card = dirty        collector: cleans the card; reads the old a.f; loses y
 *
 * The collector must therefore perform a handshake between cleaning and scanning. A barrier never contains a
 * safepoint poll, so after the handshake every store whose card mark was transferred, or overwritten by the
 * cleaning, is complete and visible. */
#ifndef TRICOLOR_TOOLKIT_CARDS_H
#define TRICOLOR_TOOLKIT_CARDS_H

#include <tricolor/toolkit/bitmap.h>
#include <tricolor/toolkit/gang.h>

TRI_BEGIN_DECLS

/* A card table, which is passed by value. */
struct tri_cards {
    uint8_t *states; /* By card: an enum tri_card_state. The entries are atomic. */
};

/* Allocates a clean table for the whole heap. It is freed with the heap. */
TRI_NODISCARD bool tri_cards_init(struct tri_cards *cards, struct tri_heap *heap, struct tri_error *error);

/* Returns the state of the card that contains `word`. */
TRI_INLINE enum tri_card_state tri_cards_get_state(struct tri_cards cards, size_t word) {
    return (enum tri_card_state)__atomic_load_n(&cards.states[word / TRI_CARD_WORDS], __ATOMIC_RELAXED);
}

/* Sets the state of the card that contains `word`. */
TRI_INLINE void tri_cards_set_state(struct tri_cards cards, size_t word, enum tri_card_state state) {
    __atomic_store_n(&cards.states[word / TRI_CARD_WORDS], (uint8_t)state, __ATOMIC_RELAXED);
}

/* Sets the state of every card that overlaps `words`. */
void tri_cards_set_range(struct tri_cards cards, struct tri_range words, enum tri_card_state state);

/* Cleans the cards that overlap `words`, faster than tri_cards_set_range. No other thread may be accessing
 * them. */
void tri_cards_clear_exclusive(struct tri_cards cards, struct tri_range words);

/* Returns the card groups that overlap `words`. A card group is the 64 cards that one word of a card bitmap
 * covers. */
TRI_INLINE struct tri_range tri_get_card_groups(struct tri_range words) {
    return tri_cards_over(tri_cards_over(words));
}

/* Cleans every card in `card_groups`. It sets the cards that were not clean in `marked`, and those that were
 * dirty in `dirty`, which may have null words. No mutator may be marking this table. */
void tri_cards_drain_marked(struct tri_cards cards, struct tri_range card_groups, struct tri_bitmap marked,
                            struct tri_bitmap dirty);

/* As tri_cards_drain_marked, in a pause, on up to `worker_count` workers. */
void tri_cards_drain_marked_parallel(struct tri_gang *gang, unsigned worker_count, struct tri_cards cards,
                                     struct tri_range card_groups, struct tri_bitmap marked,
                                     struct tri_bitmap dirty);

/* Changes each dirty card in `card_groups` to `state`, and sets it in `dirty`. Mutators may be marking the
 * table. */
void tri_cards_transition_dirty(struct tri_cards cards, struct tri_range card_groups,
                                enum tri_card_state state, struct tri_bitmap dirty);

/* How many card groups a worker should claim at a time in a parallel pass over the table. They take about 50
 * microseconds, and less work is not worth distributing. */
enum { TRI_CARD_GROUPS_PER_CLAIM = TRI_BATCH(8192, 1) };

/* A set of cards that workers claim in address order and scan. Create it with tri_make_card_walk. */
struct tri_card_walk {
    struct tri_objects objects; /* The heap's objects. */
    struct tri_bitmap cards;    /* The cards to scan. */
    struct tri_bitmap starts;   /* The starts of the objects to visit. Other objects are skipped. */
    size_t end_card;            /* The end of the walk, exclusive. */
    size_t first_word;          /* No object to visit starts below this word. */

    /* Optional, and used instead of `first_word`: for each region, the lowest word at which an object that
     * overlaps the region can start. The entries are atomic. */
    const size_t *min_object_starts;
    unsigned region_shift; /* log2 of the words in a region. */

    /* Keeps `next_card` off the cache line of the read-only fields. */
    char padding[TRI_CACHE_LINE_BYTES];
    size_t next_card; /* Atomic. The first unclaimed card. */
};

/* Returns a walk over the set bits of `cards` that overlap `words`. No object in `starts` may extend into
 * `words` from below. */
struct tri_card_walk tri_make_card_walk(struct tri_objects objects, struct tri_bitmap cards,
                                        struct tri_bitmap starts, struct tri_range words);

/* As tri_make_card_walk, for a heap of regions. `min_object_starts` bounds the search for an object's start
 * in each region; see struct tri_card_walk. */
struct tri_card_walk tri_make_region_card_walk(struct tri_objects objects, struct tri_bitmap cards,
                                               struct tri_bitmap starts, struct tri_range words,
                                               const size_t *min_object_starts, unsigned region_shift);

/* The most cards in one claim: enough to overlap the cache misses of scattered cards, and few enough to
 * balance the load when cards are dense. */
enum { TRI_CARDS_PER_CLAIM = TRI_BATCH(16, 2) };

/* One worker's position in a walk. It must be zeroed before its first use. */
struct tri_card_reader {
    size_t cards[TRI_CARDS_PER_CLAIM]; /* The claimed cards, in ascending order. */
    size_t count;                      /* The number of claimed cards. */

    /* The backward search for an object's start never goes below this word again, which keeps its total cost
     * linear. */
    size_t searched_end;
    size_t last_start; /* The last object start below `searched_end`, or 0 if there is none. */
};

/* Claims the next cards of `walk` into `reader`, and prefetches them. Returns false if none remain. */
bool tri_card_walk_claim(struct tri_card_walk *walk, struct tri_card_reader *reader);

/* The slow path of tri_card_walk_visit: advances `reader->last_start` to the last start below `word`. */
void tri_card_reader_seek(const struct tri_card_walk *walk, struct tri_card_reader *reader, size_t word);

/* Visits an object that may overlap the words `card`. tri_get_slot_range gives its slots in the card. */
typedef void tri_card_visit_fn(void *context, tri_ref object, struct tri_range card);

/* For each card that `reader` has claimed, visits the preceding object, which may extend into the card, and
 * every object that starts in the card. */
TRI_INLINE void tri_card_walk_visit(const struct tri_card_walk *walk, struct tri_card_reader *reader,
                                    tri_card_visit_fn *visit, void *context) {
    for (size_t i = 0; i < reader->count; i++) {
        const struct tri_range card =
            tri_range(reader->cards[i] * TRI_CARD_WORDS, (reader->cards[i] + 1) * TRI_CARD_WORDS);
        if (reader->searched_end < card.start || walk->min_object_starts)
            tri_card_reader_seek(walk, reader, card.start);
        size_t start = reader->last_start;
        for (uint64_t starts = tri_bitmap_cell(walk->starts, reader->cards[i]);;
             start = card.start + tri_pop_bit(&starts)) {
            if (start)
                visit(context, tri_ref_at(start), card);
            if (!starts)
                break;
        }
        reader->last_start = start;
        reader->searched_end = card.end;
    }
}

TRI_END_DECLS

#endif
