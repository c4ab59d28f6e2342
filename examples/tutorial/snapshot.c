/* Concurrent mark-sweep, with a snapshot at the beginning (Yuasa 1990).
 *
 * Invariant: whatever was reachable when marking began ends up marked, and whatever is allocated until
 * the sweep begins counts as live. Without the barrier:
 *
 *     mutator: x = a.f; a.f = null; black.f = x        marker: scans a, never meets x, frees it
 *
 * If the mutators fill the heap first, the cycle is abandoned for a collection that stops the world. */
#include "barrier.h"

#include "sweeper.h"

/* ---- Marking beside the mutators ---- */
#include <tricolor/toolkit/satb.h>

struct gc {
    struct sweeper sweeper;
    struct tri_marker marker; /* for cycles only, since a full collection may interrupt one */
    struct tri_gang gang;
    struct tri_satb satb;
    struct tri_heap *heap;
    uint8_t allocates_black; /* changes only in a pause */
};

static const struct tri_phase INITIAL_MARK = {.name = "initial-mark", .title = "Pause Initial Mark"};
static const struct tri_phase MARK = {.name = "mark", .title = "Concurrent Mark"};
static const struct tri_phase REMARK = {.name = "remark", .title = "Pause Remark"};
static const struct tri_phase OUTLINE = {.name = "outline", .title = "Concurrent Outline"};
static const struct tri_phase CLEANUP = {.name = "cleanup", .title = "Pause Cleanup"};

/* TRI_BATCH selects its second argument in the checked build, whose heaps are tiny. */
enum {
    BUFFER_SLOTS = TRI_BATCH(1024, 4),   /* larger: fewer slow paths, but more work for remark */
    CARDS_PER_YIELD = TRI_BATCH(256, 2), /* larger: a longer time to safepoint */
};

static struct tri_range refill(void *self, size_t min_words, size_t max_words) {
    const struct gc *const gc = self;
    const struct tri_range words = sweeper_refill(self, min_words, max_words);
    if (gc->allocates_black && tri_range_words(words))
        tri_bitmap_set_range(gc->marker.newborn, words, true);
    return words;
}

static void initial_mark(void *self) {
    struct gc *const gc = self;
    tri_marker_begin(&gc->marker, tri_heap_extent_words(gc->heap));
    tri_shade_roots(&gc->marker, &(struct tri_root_cursor){.scope = TRI_TRUE_ROOTS});
    tri_satb_start(&gc->satb);
    gc->allocates_black = true;
    TRI_MILESTONE(gc->heap, TRI_MARKING_BEGAN);
}

static void mark(void *self) {
    struct gc *const gc = self;
    tri_satb_converge(&gc->satb, &gc->gang);
}

static void remark(void *self) {
    struct gc *const gc = self;
    tri_satb_finish(&gc->satb, &gc->sweeper.space.whole.gang);
    tri_satb_stop(&gc->satb);
}

static void outline_concurrently(void *self) {
    const struct space *const space = self;
    struct tri_dispenser all = tri_dispenser(tri_cards_over(tri_free_space_span(&space->lists)));
    for (struct tri_range cards; tri_yield(space->whole.heap) && tri_dispense(&all, CARDS_PER_YIELD, &cards);)
        outline(space, cards, true);
}

/* Every TLAB allocated during marking is treated as entirely live. */
static void cleanup(void *self) {
    struct gc *const gc = self;
    gc->allocates_black = false;
    begin_sweep(&gc->sweeper);
    tri_bitmap_merge(gc->marker.marks, gc->marker.newborn, gc->sweeper.marked);
}

static void reset_bitmaps(void *self) {
    const struct gc *const gc = self;
    if (tri_bitmap_wipe_yielding(gc->marker.newborn, gc->heap, gc->sweeper.marked))
        clear_marks(self);
}

static void cycle(void *self) {
    struct tri_heap *const heap = ((struct gc *)self)->heap;
    tri_pause(heap, &INITIAL_MARK, initial_mark, self);
    tri_concurrent(heap, &MARK, mark, self);
    tri_pause(heap, &REMARK, remark, self);
    tri_concurrent(heap, &OUTLINE, outline_concurrently, self);
    tri_pause(heap, &CLEANUP, cleanup, self);
    tri_concurrent(heap, &SWEEP, sweep, self);
    tri_concurrent(heap, &RESET, reset_bitmaps, self);
}

static void collect_all(void *self) {
    struct gc *const gc = self;
    tri_satb_stop(&gc->satb);
    gc->allocates_black = false;
    tri_bitmap_wipe(gc->marker.newborn, tri_free_space_span(&gc->sweeper.space.lists));
    abandon_and_collect(self);
}

static void attach_mutator(void *self, struct tri_mutator *m) {
    tri_satb_attach(&((struct gc *)self)->satb, m);
}

static void detach_mutator(void *self, struct tri_mutator *m) {
    tri_satb_detach(&((struct gc *)self)->satb, m);
}

/* This hook lets the stress tool check the marking invariant, in addition to checking that no live object
 * is freed. */
static enum tri_colour get_colour(const void *self, tri_ref object) {
    const struct gc *const gc = self;
    return gc->satb.active && !tri_is_newborn(&gc->marker, object) ? tri_marker_colour(&gc->marker, object)
                                                                   : TRI_UNCOLOURED;
}

static bool create_collector(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct gc *const gc = self;
    gc->heap = heap;
    if (!init_sweeper(&gc->sweeper, heap, collect_all, error) ||
        !tri_marker_init(&gc->marker, heap, gc->sweeper.space.lists.marks, 1, SIZE_MAX, error))
        return false;
    gc->marker.newborn_zones = &gc->allocates_black; /* one flag covers the whole heap */
    gc->marker.newborn_shift = TRI_REF_BITS;
    return tri_bitmap_of_words(&gc->marker.newborn, heap, error) &&
           tri_satb_init(&gc->satb, &gc->marker, BUFFER_SLOTS, error) &&
           tri_gang_init(&gc->gang, heap, TRI_GANG_OF_CYCLES, 1, error);
}

const struct tri_collector tri_collector_snapshot = {
    .name = "snapshot",
    .summary = "marks a snapshot and sweeps, both concurrently",
    .log_name = "snapshot",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_CONCURRENT | TRI_SNAPSHOT,
    .state_bytes = sizeof(struct gc),
    .create = create_collector,
    .attach = attach_mutator,
    .detach = detach_mutator,
    .refill = refill,
    .cycle = cycle,
    .colour = get_colour,
    SWEEPER_HOOKS,
};
