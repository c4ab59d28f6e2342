/* Step 1: stop-the-world mark-sweep. No mutator runs during a collection, so there is no barrier. */
#include "no_barrier.h"

#include "space.h"

static bool create_collector(void *self, struct tri_heap *heap, struct tri_error *error) {
    return init_space(self, heap, mark_and_sweep, error);
}

const struct tri_collector tri_collector_stopped = {
    .name = "stopped",
    .summary = "step 1: marks and sweeps in one pause",
    .log_name = "Stopped",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS,
    .flags = tri_whole_heap_flags,
    .state_bytes = sizeof(struct space),
    .create = create_collector,
    .refill = space_refill,
    .collect = tri_whole_heap_collect,
    SPACE_HOOKS,
};
