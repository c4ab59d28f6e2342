/* Sliding compaction in one pass over the objects (Kermany and Petrank 2006).
 *
 * The marker records the words of each live object in a table with one entry per card. Planning assigns to
 * each card the destination of the first live object that starts in it. The destination of any other object
 * in the card is offset by the number of live words before it. One entry therefore gives an object's new
 * address, before or after the object has moved, so a single pass can both adjust an object's slots and move
 * it.
 *
 * A compaction runs in a pause: mark with tri_marking_options.compactor set, plan every source range, adjust
 * the roots, move every source range, and reset every source range. Source ranges start at card boundaries.
 */
#ifndef TRICOLOR_TOOLKIT_COMPACTOR_H
#define TRICOLOR_TOOLKIT_COMPACTOR_H

#include <tricolor/toolkit/bitmap.h>
#include <tricolor/toolkit/gang.h>

TRI_BEGIN_DECLS

/* The table entry of one card. */
struct tri_card_plan {
    /* One bit for each word of the card that belongs to a live object which starts in the card. */
    uint64_t live_mask;

    /* After planning, the new address of the first of those objects. Before planning, the number of words by
     * which the last of them extends beyond the card. */
    size_t destination;
};

/* A compactor. A collector may read its fields. */
struct tri_compactor {
    struct tri_heap *heap;       /* The heap that is compacted. */
    struct tri_objects objects;  /* A copy of tri_heap_objects(heap). */
    struct tri_bitmap marks;     /* The marker's bitmap. */
    struct tri_bitmap starts;    /* Optional. Receives the new start of each live object. */
    struct tri_card_plan *plans; /* By card. All entries are zero between compactions. */
};

/* Initialises a compactor, whose table is freed with the heap. `starts` may have null words. */
TRI_NODISCARD bool tri_compactor_init(struct tri_compactor *compactor, struct tri_heap *heap,
                                      struct tri_bitmap marks, struct tri_bitmap starts,
                                      struct tri_error *error);

/* Replaces both bitmaps between two compactions, for a collector that swaps its bitmaps. */
void tri_compactor_set_bitmaps(struct tri_compactor *compactor, struct tri_bitmap marks,
                               struct tri_bitmap starts);

/* Records a live object during marking; recording it twice is harmless. `is_shared` must be true if other
 * threads may be recording objects. The end of the gang's task orders these writes before planning. */
TRI_INLINE void tri_compactor_record_object(const struct tri_compactor *compactor, tri_ref object,
                                            size_t size_words, bool is_shared) {
    struct tri_card_plan *const plan = &compactor->plans[object.bits / TRI_CARD_WORDS];
    const size_t offset = object.bits % TRI_CARD_WORDS;
    uint64_t mask = ~UINT64_C(0) << offset;
    if (offset + size_words >= TRI_CARD_WORDS)
        __atomic_store_n(&plan->destination, offset + size_words - TRI_CARD_WORDS, __ATOMIC_RELAXED);
    else
        mask &= tri_get_bit_mask(offset + size_words) - 1;
    if (is_shared)
        __atomic_fetch_or(&plan->live_mask, mask, __ATOMIC_RELAXED);
    else
        plan->live_mask |= mask;
}

/* ---- Planning ---- */

/* Assigns the live objects of `source` to consecutive addresses in `destination`, a card at a time, and
 * advances the start of both ranges. Returns true if all of `source` is planned, and false if the rest needs
 * another destination. An object may be assigned an address above its current one only if the objects in that
 * destination are moved out first. */
bool tri_compactor_plan_range(const struct tri_compactor *compactor, struct tri_range *source,
                              struct tri_range *destination);

/* Plans that `object`, and every other object that starts in its card, keeps its address. */
void tri_compactor_pin_object(const struct tri_compactor *compactor, tri_ref object);

/* Plans that `object`, which must be alone in its card, moves to the card that starts at `destination_word`.
 */
void tri_compactor_set_destination(const struct tri_compactor *compactor, tri_ref object,
                                   size_t destination_word);

/* ---- Adjusting and moving, after every source range has been planned ---- */

/* Replaces the references in the slots of `object` with their targets' new addresses. */
void tri_compactor_adjust_object(const struct tri_compactor *compactor, tri_ref object);

/* Adjusts every root of TRI_ALL_ROOTS, on up to `worker_count` workers. */
void tri_compactor_adjust_roots(const struct tri_compactor *compactor, struct tri_gang *gang,
                                unsigned worker_count);

/* Adjusts `slots`, which lie outside the objects that move, such as in a handle table. */
void tri_compactor_adjust_slots(const struct tri_compactor *compactor, struct tri_slots slots);

/* Adjusts and moves the live objects of `source`, and sets their new starts in `starts`, which the caller
 * must have cleared. Sources that share a destination must be moved in the order in which they were planned.
 */
void tri_compactor_move_range(const struct tri_compactor *compactor, struct tri_range source);

/* As tri_compactor_move_range, but does not adjust the objects' slots. */
void tri_compactor_slide_range(const struct tri_compactor *compactor, struct tri_range source);

/* As tri_compactor_move_range, on up to `worker_count` workers. */
void tri_compactor_move_range_parallel(const struct tri_compactor *compactor, struct tri_gang *gang,
                                       unsigned worker_count, struct tri_range source);

/* Clears the plans and the marks of `source`, after every source range has been moved. */
void tri_compactor_reset_range(const struct tri_compactor *compactor, struct tri_range source);

TRI_END_DECLS

#endif
