/* Mark-sweep (McCarthy 1960): mark the reachable objects, then add the memory between them to free lists.
 * Objects never move, so the free space becomes fragmented, and a large allocation can fail in a heap that is
 * mostly empty. */
#include "barrier.h"

#include <tricolor/toolkit/swept_heap.h>

static const struct tri_phase SWEEP = {.name = "sweep", .title = "Phase 2: Sweep"};

static void sweep_heap(void *self) {
    struct tri_swept_heap *const gc = self;
    const struct tri_free_space *const space = &gc->small;
    const struct tri_range cards = tri_cards_over(tri_free_space_span(space));
    for (size_t card = cards.start; card < cards.end; card++)
        for (uint64_t marks = tri_bitmap_cell(space->marks, card); marks;) {
            const tri_ref survivor = tri_ref_at(card * TRI_CARD_WORDS + tri_pop_bit(&marks));
            tri_swept_heap_record_object_bounds(gc, survivor, tri_header_at(space->objects, survivor));
        }
    tri_swept_heap_sweep(gc);
    tri_bitmap_wipe(gc->marks, tri_free_space_span(space));
    tri_large_space_clear_marks(&gc->large);
}

static void collect_heap(void *self) {
    struct tri_whole_heap *const whole = self;
    tri_whole_heap_mark(whole);
    tri_step(whole->heap, &SWEEP, sweep_heap, self);
}

static bool create_marksweep(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct tri_swept_heap *const gc = self;
    return tri_swept_heap_init(gc, heap, collect_heap, error) &&
           tri_whole_heap_use_marker(&gc->whole, gc->marks, error);
}

const struct tri_collector tri_collector_marksweep = {
    .name = "marksweep",
    .summary = "stop-the-world marking and sweeping to free lists",
    .log_name = "Mark Sweep",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS,
    .flags = tri_whole_heap_flags,
    .state_bytes = sizeof(struct tri_swept_heap),
    .create = create_marksweep,
    .refill = tri_swept_heap_refill_tlab,
    .allocate = tri_swept_heap_allocate,
    .collect = tri_whole_heap_collect,
    TRI_SWEPT_HEAP_HOOKS,
};
