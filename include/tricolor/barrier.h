/* For a collector's author: the standard barrier components, from which a collector's barrier.h is built.
 *
 * A source file that includes a collector's barrier.h first, or is compiled with -DTRI_BARRIER='"its/path"',
 * inlines that barrier and no other. Any other file gets the generic barrier, which works with every
 * collector because it tests the mutator's fields to find the components that are in use.
 *
 * A collector's barrier.h defines TRI_BARRIER_NAME, and any of these macros:
 *   TRI_BEFORE_STORE(m, slot)                runs before `slot` is overwritten
 *   TRI_AFTER_STORE(m, object, slot, value)  runs after `value` is stored in `slot` of `object`
 *   TRI_AFTER_WEAK_LOAD(m, value)            runs after the referent `value` is loaded from a weak reference
 *   TRI_HAS_HANDLES(m)                       true if a reference is an index into the mutator's `handles`
 *   TRI_HAS_COLOURS(m)                       true if the descriptor has `slot_bits`, so that loads must heal
 *
 * Collectors that use the same barrier name must have the same barrier. A barrier must not poll.
 *
 * The library's code, such as tri_array_copy, is compiled with the generic barrier. So a barrier that has
 * components other than those in this header must also provide them as the descriptor's `store_hooks`.
 * Under such a barrier, a large object with slots is zeroed or cloned without polls.
 *
 * Each function here runs on the mutator's thread, and none is a safepoint. An embedder calls none. */
#ifndef TRICOLOR_BARRIER_H
#define TRICOLOR_BARRIER_H

#include <tricolor/checked.h>
#include <tricolor/mutator.h>

TRI_BEGIN_DECLS

/* The custom components that the generic barrier calls, in addition to the standard ones. Each may be null.
 */
struct tri_store_hooks {
    /* The custom part of TRI_BEFORE_STORE. */
    void (*before_store)(struct tri_mutator *m, tri_slot *slot);
    /* The custom part of TRI_AFTER_STORE. */
    void (*after_store)(struct tri_mutator *m, tri_ref object, tri_slot *slot, tri_ref value);
    /* The custom part of TRI_AFTER_WEAK_LOAD. */
    void (*after_weak_load)(struct tri_mutator *m, tri_ref value);
};

/* ---- Coloured slots ---- */

/* The load barrier. Converts `value`, which was loaded from `slot`, to the bits of a reference. Calls the
 * collector's `heal` if the colour is stale. */
TRI_INLINE tri_bits tri_remove_colour(struct tri_mutator *m, const tri_slot *slot, tri_bits value) {
    return TRI_UNLIKELY(value & m->stale) ? tri_heal_slow(m, slot, value) : value & ~m->colours;
}

/* Converts the bits of a reference to a slot value with the current colour. Null has no colour. */
TRI_INLINE tri_bits tri_add_colour(const struct tri_mutator *m, tri_bits bits) {
    return bits ? bits | m->colour : 0;
}

/* ---- Card marking; see toolkit/cards.h ---- */

/* The base-2 logarithm of the number of heap bytes that one card covers. */
enum { TRI_CARD_SHIFT = 9 };

/* The values of a card table entry. */
enum tri_card_state {
    TRI_CARD_CLEAN = 0,      /* The card needs no scanning. */
    TRI_CARD_DIRTY = 1,      /* A mutator has stored a reference in the card. */
    TRI_CARD_REMEMBERED = 2, /* The next evacuation must scan the card, but a marker need not rescan it. */
};

/* Returns the card table entry that covers `slot`. */
TRI_INLINE uint8_t *tri_get_card(const struct tri_mutator *m, const tri_slot *slot) {
    return &m->cards[(size_t)((const char *)slot - m->base) >> TRI_CARD_SHIFT];
}

/* Marks the card of `slot` dirty. The store is relaxed and has no fence, so a collector that cleans a card
 * while mutators run must handshake with them before it reads the card's slots. */
TRI_INLINE void tri_card_mark(struct tri_mutator *m, const tri_slot *slot) {
    if (TRI_FAULT("card-check-no-storeload") &&
        __atomic_load_n(tri_get_card(m, slot), __ATOMIC_RELAXED) == TRI_CARD_DIRTY)
        return;
    __atomic_store_n(tri_get_card(m, slot), TRI_CARD_DIRTY, __ATOMIC_RELAXED);
}

/* Stores `state` in `card_count` entries from `first`, with relaxed ordering. A card is one byte, so memset
 * cannot tear it. The checked and ThreadSanitizer builds would report memset as a race. */
TRI_INLINE void tri_fill_cards(uint8_t *first, size_t card_count, enum tri_card_state state) {
#if !defined(TRI_CHECKED) && !defined(TRI_THREAD_SANITIZER)
    if (card_count >= TRI_CACHE_LINE_BYTES) {
        __builtin_memset(first, (int)state, card_count);
        return;
    }
#endif
    for (size_t i = 0; i < card_count; i++)
        __atomic_store_n(&first[i], (uint8_t)state, __ATOMIC_RELAXED);
}

/* As tri_card_mark, but only if `object` and `value` are in different regions and the card is not yet dirty.
 * The second test avoids cache line contention between threads that store to neighbouring objects. */
TRI_INLINE void tri_card_mark_filtered(struct tri_mutator *m, tri_ref object, const tri_slot *slot,
                                       tri_ref value) {
    if ((object.bits ^ value.bits) >= m->region_words && !tri_is_null(value) &&
        __atomic_load_n(tri_get_card(m, slot), __ATOMIC_RELAXED) != TRI_CARD_DIRTY)
        tri_card_mark(m, slot);
}

/* ---- Snapshot at the beginning; see toolkit/satb.h ---- */

/* Appends `ref` to the mutator's SATB buffer, unless it is null. Marking must be in progress. */
TRI_INLINE void tri_satb_log(struct tri_mutator *m, tri_ref ref) {
    if (tri_is_null(ref))
        return;
    if (TRI_UNLIKELY(m->log_top == m->log_end))
        m->satb_log_slow(m, ref);
    else
        m->log_top++->bits = ref.bits;
}

/* For TRI_AFTER_WEAK_LOAD: logs `ref` if marking is in progress. */
TRI_INLINE void tri_satb_keep(struct tri_mutator *m, tri_ref ref) {
    if (TRI_UNLIKELY(m->satb))
        tri_satb_log(m, ref);
}

/* For TRI_BEFORE_STORE: logs the reference in `slot` if marking is in progress. */
TRI_INLINE void tri_satb_keep_old_value(struct tri_mutator *m, const tri_slot *slot) {
    if (TRI_UNLIKELY(m->satb))
        tri_satb_log(m,
                     tri_ref_at(tri_remove_colour(m, slot, __atomic_load_n(&slot->bits, __ATOMIC_RELAXED))));
    else if (TRI_FAULT("safepoint-inside-barrier"))
        tri_poll_slow(m);
}

/* ---- Slot logging; see toolkit/slot_log.h ---- */

/* For TRI_BEFORE_STORE: logs `slot` and its value if this is the first store to it since the last pause. */
TRI_INLINE void tri_log_slot(struct tri_mutator *m, tri_slot *slot) {
    const size_t index = (size_t)((const char *)slot - m->base) / sizeof *slot;
    if (TRI_UNLIKELY(__atomic_load_n(&m->unlogged[index / 64], __ATOMIC_RELAXED) >> index % 64 & 1))
        m->log_slot_slow(m, slot);
}

TRI_END_DECLS

#endif
