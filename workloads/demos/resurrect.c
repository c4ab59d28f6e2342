/* A finalizer may make its object reachable again, but it is called only once. */
#include "demo.h"

static void resurrect_object(struct tri_mutator *m, tri_root object, void *global) {
    puts("the finalizer runs, and stores its object in a global");
    tri_global_set(m, global, tri_get(object));
}

static bool run_resurrect_demo(struct tri_heap *heap, struct tri_mutator *m) {
    const tri_ref object = new_block(m, 1000 * TRI_KIB);
    /* The global is freed with the heap, because a finalizer that has not run yet may still use it. */
    struct tri_global *const global = tri_is_null(object) ? nullptr : tri_global_new(m, object);
    if (!global || !tri_add_finalizer(m, object, resurrect_object, global))
        return false;
    for (int drop = 1; drop <= 2; drop++) {
        tri_global_set(m, global, tri_null());
        tri_collect(m);
        tri_await_finalizers(m);
        printf("after drop %d: the global is %s, and %zu KiB are in use\n", drop,
               tri_is_null(tri_global_get(m, global)) ? "null" : "set", get_used_kib(heap));
    }
    return true;
}

const struct demo demo_resurrect = {
    "resurrect", "drops an object twice; its finalizer resurrects it the first time", run_resurrect_demo};
