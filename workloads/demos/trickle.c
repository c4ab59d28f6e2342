/* A small, constant fraction of the allocated objects stays live, so every age has about the same number of
 * bytes. */
#include "demo.h"

static constexpr int ROUNDS = 1000;
static constexpr int ROUND_NODES = 48;

static bool run_trickle_demo(struct tri_heap *, struct tri_mutator *m) {
    const tri_root kept = tri_push(m, tri_null());
    for (size_t i = 0; i < ROUNDS; i++)
        if (!prepend_nodes(m, kept, 1) || !allocate_garbage(m, ROUND_NODES - 1))
            return false;
    printf("kept %d of %d KiB\n", ROUNDS, ROUNDS * ROUND_NODES);
    return true;
}

const struct demo demo_trickle = {"trickle", "keeps one object in 48 permanently", run_trickle_demo};
