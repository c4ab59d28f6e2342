/* The initialisation of new objects. A large one is filled in pieces, and the mutator polls between them.
 * initialisation.c has the correctness argument. */
#ifndef TRICOLOR_RUNTIME_INITIALISATION_H
#define TRICOLOR_RUNTIME_INITIALISATION_H

#include <tricolor/collector.h>

/* As tri_initialise_object, and also calls the collector's `allocated` hook. */
[[nodiscard]] tri_ref tri_initialise_outside_tlab(struct tri_mutator *m, tri_ref object, tri_header header,
                                                  size_t size_words);

/* The state of a mutator that is filling a large object. */
struct tri_initialisation {
    struct tri_mutator *m;
    tri_root root; /* The only reference to the object. */
    size_t size_words;
    bool has_slots;
    bool has_polled;
};

/* Pushes a root for the new `object`, whose final header is `header`. It needs no space below `root_end`. */
struct tri_initialisation tri_begin_initialisation(struct tri_mutator *m, tri_ref object, tri_header header);

/* Returns whether the caller must call tri_poll_initialisation before the next piece. */
bool tri_should_poll(const struct tri_initialisation *initialisation);

/* A safepoint. The object must have a header, and a valid value in every slot that this header declares. */
void tri_poll_initialisation(struct tri_initialisation *initialisation);

/* Replaces the barriers of the stores, since the last poll, to the `slot_count` null slots from `first`. */
void tri_record_initialising_stores(const struct tri_initialisation *initialisation, const tri_slot *first,
                                    size_t slot_count);

/* Pops the root and returns the object, for which tri_init is legal until the next safepoint. */
[[nodiscard]] tri_ref tri_end_initialisation(const struct tri_initialisation *initialisation);

/* Dirties the cards of the `slot_count` slots from `first`, if `m` marks cards. `slot_count` is not 0. */
static inline void tri_dirty_cards(const struct tri_mutator *m, const tri_slot *first, size_t slot_count) {
    if (m->cards)
        tri_fill_cards(tri_get_card(m, first),
                       (size_t)(tri_get_card(m, first + slot_count - 1) - tri_get_card(m, first)) + 1,
                       TRI_CARD_DIRTY);
}

#endif
