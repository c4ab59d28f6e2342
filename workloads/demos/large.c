/* Each object is the only one in the heap, so the log of the collection that frees it shows which space it
 * was in. */
#include "demo.h"

static bool run_large_demo(struct tri_heap *, struct tri_mutator *m) {
    static const size_t sizes_kib[] = {512, 513, 2500};
    for (size_t i = 0; i < TRI_COUNT(sizes_kib); i++) {
        if (tri_is_null(new_block(m, sizes_kib[i] * TRI_KIB)))
            return false;
        printf("an object of %zu KiB\n", sizes_kib[i]);
        tri_collect(m);
    }
    return true;
}

const struct demo demo_large = {"large", "allocates three large objects, and collects after each",
                                run_large_demo};
