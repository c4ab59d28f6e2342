/* A large object needs contiguous free memory. */
#include "demo.h"

static bool run_holes_demo(struct tri_heap *heap, struct tri_mutator *m) {
    const tri_root list = tri_push(m, tri_null());
    prepend_nodes(m, list, SIZE_MAX); /* Stops when an allocation fails. */
    drop_every_other_node(m, list);
    tri_collect(m);
    printf("%zu of %zu KiB in use\n", get_used_kib(heap), tri_heap_info(heap).usage.capacity_bytes / TRI_KIB);

    size_t size_bytes = tri_heap_info(heap).max_bytes;
    for (; tri_is_null(new_block(m, size_bytes)); size_bytes /= 2)
        if (size_bytes <= TRI_KIB)
            return false;
    printf("halving the size until the allocation succeeds: %zu KiB\n", size_bytes / TRI_KIB);
    return true;
}

const struct demo demo_holes = {
    "holes", "fills the heap, drops every other object, and allocates a large one", run_holes_demo};
