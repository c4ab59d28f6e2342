/* One object survives while garbage is allocated. Its address shows where the collector has moved it. */
#include "demo.h"

static bool run_survivor_demo(struct tri_heap *, struct tri_mutator *m) {
    const tri_root object = tri_push(m, new_node(m));
    if (tri_is_null(tri_get(object)))
        return false;
    const uintptr_t initial_address = get_address(m, object);
    for (size_t i = 0; i < 48 * NODES_PER_MIB; i++) {
        const uintptr_t before = get_address(m, object);
        if (!allocate_garbage(m, 1))
            return false;
        if (get_address(m, object) != before)
            printf("moved to %+td KiB from its initial address\n",
                   (ptrdiff_t)(get_address(m, object) - initial_address) / (ptrdiff_t)TRI_KIB);
    }
    printf("still live after 48 MiB of garbage\n");
    return true;
}

const struct demo demo_survivor = {
    "survivor", "keeps one object while it allocates garbage, and reports each move", run_survivor_demo};
