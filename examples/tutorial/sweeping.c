/* Step 2: the sweep is concurrent. Mutators cannot reach the objects that it frees, so there is still no
 * barrier. */
#include "no_barrier.h"

#include "sweeper.h"

static const struct tri_phase MARK = {.name = "mark-all", .title = "Pause Mark"};

static void mark(void *self) {
    struct space *const space = self;
    tri_whole_heap_mark(&space->whole);
    outline(space, tri_cards_over(tri_free_space_span(&space->lists)), false);
    begin_sweep(self);
}

static void cycle(void *self) {
    struct tri_heap *const heap = ((struct space *)self)->whole.heap;
    tri_pause(heap, &MARK, mark, self);
    tri_concurrent(heap, &SWEEP, sweep, self);
    tri_concurrent(heap, &RESET, clear_marks, self);
}

static bool create_collector(void *self, struct tri_heap *heap, struct tri_error *error) {
    return init_sweeper(self, heap, abandon_and_collect, error);
}

const struct tri_collector tri_collector_sweeping = {
    .name = "sweeping",
    .summary = "step 2: marks in a pause, and sweeps concurrently",
    .log_name = "Sweeping",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_CONCURRENT,
    .state_bytes = sizeof(struct sweeper),
    .create = create_collector,
    .refill = sweeper_refill,
    .cycle = cycle,
    SWEEPER_HOOKS,
};
