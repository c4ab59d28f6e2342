/* Prism is a concurrent mark-sweep collector with optional young cycles. Mutators bump-allocate in the holes
 * between live objects, which move only in the fallback full GC. Each file opens with the correctness
 * argument for its part, and docs/prism.md describes the whole design.
 *
 *     prism.c    the young and full cycles, and the descriptor
 *     holes.c    sweeping, and allocation in holes
 *     policy.c   the choice of the next kind of cycle
 *     compact.c  the fallback full GC */
#ifndef PRISM_H
#define PRISM_H

#include "policy.h"

#include <tricolor/toolkit/bins.h>
#include <tricolor/toolkit/paced_heap.h>

/* The values of the PrismYoungCycles flag. */
enum prism_young_mode { PRISM_YOUNG_NEVER, PRISM_YOUNG_ADAPTIVE, PRISM_YOUNG_ALWAYS };

struct prism_region {
    uint64_t sweep_epoch; /* The value of `prism.sweep_epoch` when the region was last swept or allocated. */
    size_t live_words;    /* As counted by that sweep. */
    bool has_marks;       /* That sweep left sticky marks in the region. */
};

struct prism_sweep_totals {
    size_t live_words;
    size_t listed_words;                       /* In the holes that were large enough to add to the bins. */
    size_t hole_words[PRISM_HOLE_CLASS_COUNT]; /* In all holes, by size class. */
};

/* The small and the large objects are in separate address ranges. */
enum { PRISM_SMALL_SPAN, PRISM_LARGE_SPAN, PRISM_SPAN_COUNT };

/* Unless its comment says otherwise, a field changes only in a pause or on the cycle thread, which does not
 * run during a pause. */
struct prism {
    struct tri_paced_heap paced;

    /* `paced.lock` guards this group of fields. Mutators also read `holes.nonempty_mask` without it,
     * atomically, as a hint. */
    struct prism_region *regions;
    struct tri_bins holes;
    size_t next_unswept_index;
    size_t active_sweeper_count; /* Threads that have claimed regions and not yet published their holes. */
    struct prism_sweep_totals sweep_totals;
    size_t allocated_since_sweep_words; /* Since the current sweep began. */

    uint64_t sweep_epoch;       /* The number of sweeps that have begun. */
    size_t min_hole_words;      /* Smaller holes are not added to the bins. */
    size_t next_min_hole_words; /* The value for the next sweep. */

    /* Mutators dirty the active table while a young cycle reads the other one. */
    struct tri_cards card_tables[2];
    unsigned active_table_index;
    struct tri_bitmap dirty_cards; /* The cards that the current young cycle scans. */
    struct tri_range
        snapshot_spans[PRISM_SPAN_COUNT]; /* The words that may contain the snapshot's objects. */
    struct tri_card_walk card_walks[PRISM_SPAN_COUNT]; /* Over `dirty_cards`, one for each span. */

    bool
        has_card_barrier; /* Mutators have dirtied cards since the last snapshot, whose marks will be kept. */
    bool has_sticky_marks; /* The mark bitmap contains the marks of an earlier cycle. */

    /* The current cycle. */
    bool had_card_barrier; /* The value of `has_card_barrier` before the snapshot. */
    bool is_full_cycle;
    size_t snapshot_used_words;
    size_t remark_used_words;

    enum prism_young_mode young_mode;
    struct prism_policy policy;
    struct tri_compactor compactor;
};

/* A mutator's private allocation state. */
struct prism_mutator {
    struct tri_bins holes;

    /* Words allocated from `holes` and not yet added to the shared counts. Returning the unused part of a
     * TLAB subtracts from it, so it can wrap below 0. */
    size_t unflushed_words;

    size_t last_request_words; /* The size of the object that needed the previous TLAB. */
};

/* A `self` parameter is the struct prism. */

/* ---- holes.c ---- */

struct tri_range tri_prism_exchange_tlab(void *self, struct tri_mutator *m, struct tri_range unused,
                                         size_t min_words);
tri_ref tri_prism_allocate_object(void *self, size_t size_words);

/* Moves the private holes of `m` to the shared bins. */
void tri_prism_release_holes(void *self, struct tri_mutator *m);

/* Discards all holes and makes every region unswept. The world must be stopped. */
void tri_prism_begin_sweep(struct prism *gc);

/* Claims and sweeps a few regions. Any thread may call it. Returns false if no region was left to claim. */
bool tri_prism_sweep_batch(struct prism *gc);

/* Waits until every claimed region has been swept, and then updates the heap's usage. */
void tri_prism_end_sweep(struct prism *gc);

/* ---- compact.c ---- */

void tri_prism_compact_heap(void *self);

/* ---- prism.c ---- */

/* Copies the card table and the SATB state to the barrier fields of `m`. */
void tri_prism_set_barrier(void *self, struct tri_mutator *m);

#endif
