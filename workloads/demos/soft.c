/* The collector clears soft references before it lets an allocation fail. */
#include "demo.h"

static constexpr size_t ENTRIES = 4;
static constexpr size_t BLOCK_MIB = 5;

static bool run_soft_demo(struct tri_heap *, struct tri_mutator *m) {
    /* Reading a soft reference would count as a use, so the queue reports which ones were cleared. */
    const tri_root queue = tri_push(m, tri_new_queue(m));
    if (tri_is_null(tri_get(queue)))
        return false;
    for (size_t i = 0; i < ENTRIES; i++) {
        const tri_ref block = new_block(m, BLOCK_MIB * TRI_MIB);
        if (tri_is_null(block))
            return false;
        const tri_root soft = tri_push(m, tri_new_reference(m, TRI_SOFT, block, tri_get(queue), tri_null()));
        if (tri_is_null(tri_get(soft)))
            return false;
    }

    for (size_t strong = 0, soft = ENTRIES;; strong++) {
        while (!tri_is_null(tri_queue_take(m, tri_get(queue), 0)))
            soft--;
        printf("%zu MiB strongly reachable, %zu MiB softly reachable\n", strong * BLOCK_MIB,
               soft * BLOCK_MIB);
        if (tri_is_null(tri_get(tri_push(m, new_block(m, BLOCK_MIB * TRI_MIB)))))
            break;
    }
    printf("allocation failed: %s\n", tri_allocation_error(m)->message);
    return true;
}

const struct demo demo_soft = {
    "soft", "fills a cache of soft references, and then allocates until the heap is exhausted",
    run_soft_demo};
