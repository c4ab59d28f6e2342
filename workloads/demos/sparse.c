/* Garbage that is spread evenly through the old generation leaves no region empty, so only evacuation can
 * free a region. */
#include "demo.h"

static bool run_sparse_demo(struct tri_heap *heap, struct tri_mutator *m) {
    const tri_root list = tri_push(m, tri_null());
    if (!prepend_nodes(m, list, 12 * NODES_PER_MIB))
        return false;
    tri_collect(m); /* Promotes the list. */
    drop_every_other_node(m, list);
    drop_every_other_node(m, list);
    printf("dropped three nodes in four of %zu KiB\n", get_used_kib(heap));

    if (tri_run_to(m, "remark"))
        tri_run_to_idle(m);
    return allocate_garbage(m, 18 * NODES_PER_MIB); /* Only allocation triggers pauses. */
}

const struct demo demo_sparse = {
    "sparse", "drops most old objects, runs a concurrent cycle, and continues to allocate", run_sparse_demo};
