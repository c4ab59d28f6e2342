/* Types are unloaded with their loader. One instance of any of them keeps all of them loaded. */
#include "demo.h"

static void collect_and_report(struct tri_heap *heap, struct tri_mutator *m, const char *root_name) {
    tri_collect(m);
    const struct tri_heap_info info = tri_heap_info(heap);
    printf("with a root to %s: %zu types, %zu KiB of metaspace\n", root_name, info.types,
           info.metaspace_bytes / TRI_KIB);
}

static bool run_unload_demo(struct tri_heap *heap, struct tri_mutator *m) {
    static const char *const names[] = {"Plugin", "Settings"};
    const struct tri_type_extras extras = {.native_bytes = 100 * TRI_KIB};
    const tri_root root = tri_push(m, tri_new_loader(m));
    if (tri_is_null(tri_get(root)))
        return false;
    tri_type types[TRI_COUNT(names)];
    for (size_t i = 0; i < TRI_COUNT(names); i++)
        if (!tri_load_type(m, tri_get(root), &(struct tri_layout){.name = names[i]}, extras, &types[i]))
            return false;
    collect_and_report(heap, m, "the loader");

    tri_set(root, tri_new(m, types[0]));
    if (tri_is_null(tri_get(root)))
        return false;
    collect_and_report(heap, m, "one Plugin");

    tri_set(root, tri_null());
    collect_and_report(heap, m, "nothing");
    return true;
}

const struct demo demo_unload = {"unload", "loads two types, then drops their loader and their last instance",
                                 run_unload_demo};
