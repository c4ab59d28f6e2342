/* Serial: two generations (Ungar 1984), collected by the thread whose allocation failed. The young generation
 * is copied. The whole heap is compacted when the old generation has too little free memory for the
 * promotions. */
#include "barrier.h"

#include <tricolor/toolkit/generations.h>

static bool create_serial(void *self, struct tri_heap *heap, struct tri_error *error) {
    const struct tri_generations_config config = {.young_name = "DefNew",
                                                  .old_name = "Tenured",
                                                  .default_max_young_words = SIZE_MAX,
                                                  .young_worker_count = 1,
                                                  .old_worker_count = 1};
    tri_flag_set_ergonomic(tri_heap_settings(heap), "ParallelGCThreads", 1);
    return tri_generations_init(self, heap, &config, error);
}

static const char *const faults[] = {"bulk-copy-no-barrier", "init-card-deferred-too-long", nullptr};

static const struct tri_flag_table *const flags[] = {TRI_GENERATIONS_FLAGS, nullptr};

const struct tri_collector tri_collector_serial = {
    .name = "serial",
    .summary = "a copying young generation and a compacting old one, on one thread",
    .log_name = "Serial",
    .selected_by = "UseSerialGC",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_GENERATIONAL,
    .flags = flags,
    .state_bytes = sizeof(struct tri_generations),
    .create = create_serial,
    .refill = tri_generations_refill_tlab,
    .allocate = tri_generations_allocate,
    .allocated = tri_generations_on_allocated,
    .collect = tri_generations_collect,
    .faults = faults,
    TRI_GENERATIONS_HOOKS,
};
