/* Reference counting frees a chain node by node. In a ring, each node keeps the next node's count above zero.
 */
#include "demo.h"

static bool build_and_drop(struct tri_heap *heap, struct tri_mutator *m, bool is_ring) {
    const tri_root last = tri_push(m, new_node(m));
    const tri_root first = tri_push(m, tri_get(last));
    if (tri_is_null(tri_get(last)) || !prepend_nodes(m, first, 999))
        return false;
    if (is_ring)
        tri_store(m, tri_get(last), NEXT, tri_get(first));
    tri_collect(m); /* Deferred counting ignores objects that die before their first pause. */
    const size_t live_kib = get_used_kib(heap);

    tri_pop(m, last);
    tri_collect(m);
    printf("a %s: %zu KiB in use while reachable, %zu KiB after it is dropped\n", is_ring ? "ring" : "chain",
           live_kib, get_used_kib(heap));
    return true;
}

static bool run_cycles_demo(struct tri_heap *heap, struct tri_mutator *m) {
    return build_and_drop(heap, m, false) && build_and_drop(heap, m, true);
}

const struct demo demo_cycles = {"cycles", "drops a chain of objects, and then a ring", run_cycles_demo};
