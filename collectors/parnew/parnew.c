/* ParNew with Serial Old: the same as Serial, except that ParallelGCThreads workers copy the young
 * generation. */
#include "barrier.h"

#include <tricolor/toolkit/generations.h>

static bool create_parnew(void *self, struct tri_heap *heap, struct tri_error *error) {
    const struct tri_generations_config config = {
        .young_name = "ParNew",
        .old_name = "Tenured",
        .default_max_young_words = SIZE_MAX,
        .logs_worker_count = true,
        .young_worker_count = (unsigned)tri_flag_size(tri_heap_settings(heap), "ParallelGCThreads"),
        .old_worker_count = 1};
    return tri_generations_init(self, heap, &config, error);
}

static const char *const faults[] = {"bulk-copy-no-barrier", "init-card-deferred-too-long", "forward-twice",
                                     nullptr};

static const struct tri_flag_table *const flags[] = {TRI_GENERATIONS_FLAGS, nullptr};

const struct tri_collector tri_collector_parnew = {
    .name = "parnew",
    .summary = "a parallel copying young generation, and an old one that one thread compacts",
    .log_name = "Serial", /* Log analysers have no other name for this combination. */
    .selected_by = "UseParNewGC",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_GENERATIONAL,
    .flags = flags,
    .state_bytes = sizeof(struct tri_generations),
    .create = create_parnew,
    .refill = tri_generations_refill_tlab,
    .allocate = tri_generations_allocate,
    .allocated = tri_generations_on_allocated,
    .collect = tri_generations_collect,
    .faults = faults,
    TRI_GENERATIONS_HOOKS,
};
