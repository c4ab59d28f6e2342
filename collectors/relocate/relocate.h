/* Concurrent marking and concurrent evacuation with a self-healing load barrier (Click, Tene and Wolf 2005),
 * in the style of ZGC and Shenandoah.
 *
 * Invariant: every reference that a mutator has loaded is the address at which its object stays until the
 * next flip. A mutator therefore never writes to an object that another thread may be copying.
 *
 * Each non-null slot has one of two colours. The flip pause makes the current `colour` the `stale_colour`,
 * and relocates the objects that the roots refer to. When a mutator then loads a stale slot, the barrier
 * looks the object up in its region's forwarding table, copies it if no thread has, and heals the slot: it
 * stores the new address with the current colour. GC workers copy the remaining objects concurrently.
 *
 * The next marking heals every reachable slot that is still stale, so there is no separate pass to update
 * references. After that marking, the forwarding tables can be freed, and the next flip can reuse the stale
 * colour.
 *
 *     relocate.c    the cycle, marking and the descriptor
 *     regions.c     allocation, and selection of the relocation set
 *     evacuate.c    the load barrier's slow path, the flip and concurrent evacuation
 *     forwarding.c  forwarding tables; forwarding.h explains their protocol
 *     compact.c     the fallback full GC */
#ifndef RELOCATE_H
#define RELOCATE_H

#include "forwarding.h"

#include <tricolor/toolkit/paced_heap.h>

struct relocate_region {
    size_t top; /* The end of the allocated words. Guarded by `paced.lock`. */

    /* The table for the objects that were in this region at the last flip, or null. It changes only between
     * the end of a marking and the next flip, when no reachable slot is stale and so no thread reads it. */
    struct forwarding *forwarding;
};

/* Unless its comment says otherwise, a field changes only in a pause or on the cycle thread, which does not
 * run during a pause. */
struct relocate {
    struct tri_paced_heap paced;

    /* Both tables cover the whole address range, including the pinned and large spaces, so that any object
     * can be looked up. */
    struct relocate_region *regions;

    /* For each region, its end if marking traces it, or its start if it was free at the snapshot. All objects
     * in such a region are new, and count as live. */
    size_t *mark_limits;

    /* These two change only in a pause. `stale_colour` is the previous value of `colour`, or 0. */
    tri_bits colour;
    tri_bits stale_colour;

    /* The indexes of the regions that are being filled, or 0. Guarded by `paced.lock`. */
    size_t allocation_region; /* For new objects. */
    size_t copy_region;       /* For copies. */

    struct forwarding **relocation_set; /* In ascending order of live words. */
    size_t relocation_set_count;
    struct tri_dispenser unevacuated; /* GC workers claim indexes of `relocation_set` from this. */
    double cycle_ns;                  /* The predicted duration of a cycle. */
};

/* The private state of a mutator, or of the flip, as a copying thread. */
struct relocate_thread {
    struct tri_range copy_buffer;
    bool is_flip;            /* The thread copies in the flip pause, so its copies are not assists. */
    size_t small_copy_count; /* Selects the small copies that are timed. */

    /* Counts that are not yet added to the heap's counters. */
    size_t heal_count;
    size_t copy_count;
    size_t copied_words;
};

static inline struct tri_range relocate_get_region_range(const struct relocate *gc, size_t index) {
    return tri_regions_get_range(&gc->paced.regions, index);
}

static inline size_t relocate_get_region_index(const struct relocate *gc, size_t address) {
    return tri_regions_get_index(&gc->paced.regions, address);
}

/* A `self` parameter is the struct relocate. */

/* ---- relocate.c ---- */

/* Copies the colours and the SATB state to the barrier fields of `m`. */
void tri_relocate_set_barrier(void *self, struct tri_mutator *m);

/* ---- regions.c ---- */

/* Allocates `min_words` to `max_words` in the region `*region_index`. Starts a new region if necessary,
 * provided that `reserved_count` regions stay free. Returns an empty range on failure. The caller must hold
 * `paced.lock`. */
[[nodiscard]] struct tri_range tri_relocate_allocate_words(struct relocate *gc, size_t *region_index,
                                                           size_t min_words, size_t max_words,
                                                           size_t reserved_count);

struct tri_range tri_relocate_refill_tlab(void *self, size_t min_words, size_t max_words);
tri_ref tri_relocate_allocate_object(void *self, size_t size_words);
void tri_relocate_free_region(struct relocate *gc, size_t index);

/* Retires every partly filled region and sets `mark_limits`, so that each region is either traced or entirely
 * new. The world must be stopped. */
void tri_relocate_prepare_marking(struct relocate *gc);

/* Creates the region's forwarding table from its marks. Returns false, leaving the region out of the
 * relocation set, if native memory is exhausted. */
bool tri_relocate_add_to_relocation_set(struct relocate *gc, size_t index, size_t live_words);

/* After `marker` has finished: frees the empty regions, replaces the relocation set with the regions that
 * have at least `min_garbage_words` of garbage, and clears the regions' marks. */
void tri_relocate_select_relocation_set(struct relocate *gc, const struct tri_marker *marker,
                                        size_t min_garbage_words);

/* Frees the forwarding tables. No reachable slot may be stale, which holds once a marking has finished. */
void tri_relocate_clear_relocation_set(void *self);

/* ---- evacuate.c ---- */

extern const struct tri_counter *const tri_relocate_counters[];

void tri_relocate_flush_counters(const struct relocate *gc, struct relocate_thread *thread);
tri_ref tri_relocate_heal_slot(void *self, struct tri_mutator *m, tri_slot *slot, tri_ref value);
tri_ref tri_relocate_locate_object(const void *self, tri_ref value);
void tri_relocate_flip_colours(void *self);
void tri_relocate_evacuate_relocation_set(void *self);

/* ---- compact.c ---- */

void tri_relocate_compact_heap(void *self);

#endif
