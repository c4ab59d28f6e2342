/* Shows how moving an object affects a reference to it, and measures the cost of a reference load. The ring
 * fits in the CPU cache and each load depends on the previous one, so the time is that of the loads alone. */
#include "demo.h"

static constexpr size_t NODES = 1000;
static constexpr size_t HOPS = 5000000;

static bool build_ring(struct tri_mutator *m, tri_root ring) {
    for (size_t i = 0; i < NODES; i++) {
        const tri_ref node = tri_new_refs(m, 1);
        if (tri_is_null(node))
            return false;
        if (i == 0)
            tri_set(ring, node);
        else
            tri_store(m, node, NEXT, tri_load(m, tri_get(ring), NEXT));
        tri_store(m, tri_get(ring), NEXT, node);
    }
    return true;
}

static bool run_chase_demo(struct tri_heap *, struct tri_mutator *m) {
    const tri_root ring = tri_push(m, tri_null());
    if (!allocate_garbage(m, 1) || !build_ring(m, ring)) /* Compaction slides the ring over this garbage. */
        return false;

    const uintptr_t address = get_address(m, ring);
    const tri_bits bits = tri_get(ring).bits; /* For comparison only: it is stale after the safepoint. */
    tri_collect(m);
    printf("the object %s, and the reference to it %s\n",
           get_address(m, ring) == address ? "stayed" : "moved",
           tri_get(ring).bits == bits ? "is the same" : "was rewritten");

    const uint64_t start_ns = tri_now_ns();
    tri_ref node = tri_get(ring);
    for (size_t i = 0; i < HOPS; i++)
        node = tri_load(m, node, NEXT);
    printf("%.1f ns to follow a reference\n", (double)(tri_now_ns() - start_ns) / HOPS);
    return true;
}

const struct demo demo_chase = {
    "chase", "compares a reference before and after a move, and times a reference load", run_chase_demo};
