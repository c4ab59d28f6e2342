/* The functions that the paced heap's source files share. Where a function requires `lock`, a pause may call
 * it without. */
#ifndef TRICOLOR_TOOLKIT_PACED_HEAP_PRIVATE_H
#define TRICOLOR_TOOLKIT_PACED_HEAP_PRIVATE_H

#include <tricolor/toolkit/paced_heap.h>

/* The heap has at least this many regions, and a resize leaves at least this many free. */
static constexpr size_t PACED_MIN_REGION_COUNT = 4;

static inline size_t get_region_words(const struct tri_paced_heap *paced) {
    return tri_regions_get_region_words(&paced->regions);
}

static inline size_t get_committed_words(const struct tri_paced_heap *paced) {
    return tri_regions_get_committed_count(&paced->regions) * get_region_words(paced) +
           tri_large_space_get_committed_words(&paced->large);
}

/* ---- paced_memory.c ---- */

/* Returns how much `size_class` can allocate before the heap reaches `limit_words`. Requires `lock`. */
size_t tri_paced_heap_get_free_words(const struct tri_paced_heap *paced, enum tri_size_class size_class,
                                     size_t limit_words);

/* Updates `soft_limit_words` and the history of each size class, after a full cycle. Requires `lock`. */
void tri_paced_heap_update_budget(struct tri_paced_heap *paced);

/* Lets small objects use the memory that is set aside for future large objects. Requires `lock`. */
void tri_paced_heap_release_large_share(struct tri_paced_heap *paced);

/* Uncommits one step of free memory if more than `soft_limit_words` is committed. Returns whether it did. */
bool tri_paced_heap_shrink(struct tri_paced_heap *paced);

/* Allocates a zeroed large object, first uncommitting other free memory if necessary. Polls `m` between
 * steps; `m` is null in a pause. Returns null on failure. */
tri_ref tri_paced_heap_allocate_large_slow(struct tri_paced_heap *paced, size_t size_words,
                                           struct tri_mutator *m);

/* ---- paced_cycles.c. All of these require `lock`. ---- */

/* Wakes the cycle thread and starts throttling, unless a cycle is already due or running. */
void tri_paced_heap_trigger_cycle(struct tri_paced_heap *paced);

/* Stops throttling, and gives the pacers the free memory and the predicted duration for the next cycle. */
void tri_paced_heap_end_pacing(struct tri_paced_heap *paced, double next_cycle_ns);

/* Records the end of a cycle or a full GC, and wakes stalled mutators. */
void tri_paced_heap_record_cycle_end(struct tri_paced_heap *paced, bool was_full, double next_cycle_ns);

/* Returns whether a full GC is cheaper than another cycle, because the heap is nearly full or many
 * consecutive cycles were unproductive for `size_class`. */
bool tri_paced_heap_has_unproductive_cycles(const struct tri_paced_heap *paced,
                                            enum tri_size_class size_class);

/* ---- paced_collect.c ---- */

/* Reads the flag that tri_paced_heap_collect depends on, at creation. */
void tri_paced_heap_read_collect_flags(struct tri_paced_heap *paced, struct tri_settings *settings);

#endif
