/* The mutator fills the old generation before a cycle can free any of it. A phase breakpoint simulates a slow
 * marker, so the result is the same on every machine. */
#include "demo.h"

static constexpr size_t LISTS = 4;
static constexpr size_t LIST_NODES = 10 * NODES_PER_MIB;

static bool run_outrun_demo(struct tri_heap *, struct tri_mutator *m) {
    puts(tri_run_to(m, "mark") ? "the cycle is suspended before its concurrent mark"
                               : "this collector has no concurrent cycle to suspend");
    const tri_root list = tri_push(m, tri_null());
    for (size_t i = 0; i < LISTS; i++) {
        tri_set(list, tri_null());
        if (!prepend_nodes(m, list, LIST_NODES))
            return false;
    }
    return true;
}

const struct demo demo_outrun = {"outrun", "suspends a concurrent cycle while old garbage accumulates",
                                 run_outrun_demo};
