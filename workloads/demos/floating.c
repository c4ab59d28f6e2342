/* A concurrent marker never clears a mark, so an object that dies after it is marked survives the cycle. */
#include "demo.h"

static void finish_collection(struct tri_mutator *m, bool is_in_cycle) {
    if (is_in_cycle)
        tri_run_to_idle(m);
    else
        tri_collect(m);
}

static bool run_floating_demo(struct tri_heap *heap, struct tri_mutator *m) {
    const tri_root early = tri_push(m, tri_null());
    const tri_root late = tri_push(m, tri_null());
    if (!prepend_nodes(m, early, 2000) || !prepend_nodes(m, late, 1000))
        return false;
    tri_collect(m); /* Promotes the lists, because a cycle collects only old objects. */
    printf("%zu KiB in use\n", get_used_kib(heap));

    tri_set(early, tri_null());
    const bool is_in_cycle = tri_run_to(m, "remark");
    tri_set(late, tri_null());
    printf("dropped 2000 KiB, and 1000 KiB more %s\n",
           is_in_cycle ? "just before remark" : "(this collector has no concurrent cycle)");
    finish_collection(m, is_in_cycle);
    printf("%zu KiB in use after that collection\n", get_used_kib(heap));

    finish_collection(m, tri_run_to(m, "remark"));
    printf("%zu KiB in use after the next\n", get_used_kib(heap));
    return true;
}

const struct demo demo_floating = {"floating", "drops one list before a concurrent cycle, and one during it",
                                   run_floating_demo};
