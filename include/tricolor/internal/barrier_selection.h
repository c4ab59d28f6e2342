/* Internal. Defines every barrier macro that barrier.h lists: from the collector's barrier.h if the source
 * file selected one, and otherwise as the generic barrier. */
#ifndef TRICOLOR_INTERNAL_BARRIER_SELECTION_H
#define TRICOLOR_INTERNAL_BARRIER_SELECTION_H

#include <tricolor/barrier.h>

TRI_BEGIN_DECLS

/* This bit is set in the address of a mutator that has handles or coloured slots. Unlike a field, the address
 * stays in a register across atomic accesses. */
enum { TRI_INDIRECT_BIT = TRI_CACHE_LINE_BYTES };

/* The generic TRI_BEFORE_STORE. A mutator with a slot log also has `hooks`, so that one test excludes both
 * of the less common cases. */
TRI_INLINE void tri_generic_before_store(struct tri_mutator *m, tri_slot *slot) {
    if (TRI_LIKELY(!m->hooks))
        tri_satb_keep_old_value(m, slot);
    else if (m->unlogged)
        tri_log_slot(m, slot);
    else
        tri_before_store_slow(m, slot);
}

/* The generic TRI_AFTER_STORE. */
TRI_INLINE void tri_generic_after_store(struct tri_mutator *m, tri_ref object, tri_slot *slot,
                                        tri_ref value) {
    if (TRI_UNLIKELY(m->hooks) && m->hooks->after_store)
        m->hooks->after_store(m, object, slot, value);
    if (m->cards)
        tri_card_mark_filtered(m, object, slot, value);
}

/* The generic TRI_AFTER_WEAK_LOAD. */
TRI_INLINE void tri_generic_after_weak_load(struct tri_mutator *m, tri_ref value) {
    if (TRI_UNLIKELY(m->hooks) && m->hooks->after_weak_load)
        m->hooks->after_weak_load(m, value);
    tri_satb_keep(m, value);
}

TRI_END_DECLS

#ifdef TRI_BARRIER
#include TRI_BARRIER
#endif

#ifndef TRI_BARRIER_NAME
#define TRI_BARRIER_NAME "generic"
#define TRI_IS_INDIRECT(m) TRI_UNLIKELY((uintptr_t)(m) & TRI_INDIRECT_BIT)
#define TRI_HAS_HANDLES(m) (TRI_IS_INDIRECT(m) && (m)->handles)
#define TRI_HAS_COLOURS(m) (TRI_IS_INDIRECT(m) && (m)->colours)
#define TRI_BEFORE_STORE(m, slot) tri_generic_before_store(m, slot)
#define TRI_AFTER_STORE(m, object, slot, value) tri_generic_after_store(m, object, slot, value)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_generic_after_weak_load(m, value)
#endif

/* Makes the compiler emit one copy of `expression` for each value of TRI_INDIRECT_BIT, so that the code tests
 * the bit only once. */
#ifdef TRI_IS_INDIRECT
// NOLINTNEXTLINE(bugprone-branch-clone)
#define TRI_SPECIALISE_ON_INDIRECTION(m, expression) (TRI_IS_INDIRECT(m) ? (expression) : (expression))
#else
#define TRI_SPECIALISE_ON_INDIRECTION(m, expression) (expression)
#endif

/* The defaults for the macros that a collector's barrier.h omits. */
#ifndef TRI_HAS_HANDLES
#define TRI_HAS_HANDLES(m) false
#endif
#ifndef TRI_HAS_COLOURS
#define TRI_HAS_COLOURS(m) false
#endif
#ifndef TRI_BEFORE_STORE
#define TRI_BEFORE_STORE(m, slot) ((void)0)
#endif
#ifndef TRI_AFTER_STORE
#define TRI_AFTER_STORE(m, object, slot, value) ((void)0)
#endif
#ifndef TRI_AFTER_WEAK_LOAD
#define TRI_AFTER_WEAK_LOAD(m, value) ((void)0)
#endif

#endif
