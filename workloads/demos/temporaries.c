/* An object that does not escape its loop iteration needs no heap allocation. */
#include "demo.h"

#include <inttypes.h>

static constexpr int POINTS = 1000000;

struct point {
    uint64_t x;
    uint64_t y;
};

static bool run_temporaries_demo(struct tri_heap *heap, struct tri_mutator *m) {
    const struct tri_layout layout = {.name = "Point", .size_bytes = sizeof(struct point)};
    const tri_ref loader = tri_system_loader(m);
    tri_type type;
    if (tri_is_null(loader) || !tri_load_type(m, loader, &layout, (struct tri_type_extras){}, &type))
        return false;

    const uint64_t start_ns = tri_now_ns();
    uint64_t sum = 0;
    for (uint64_t i = 0; i < POINTS; i++) {
        struct point frame;
        tri_scoped scoped;
        if (!tri_scope_open(m, &scoped, type, &frame, sizeof frame))
            return false;
        struct point *const point = tri_scoped_payload(scoped);
        *point = (struct point){i, 2 * i};
        sum += point->y - point->x;
        tri_scope_close(scoped);
    }
    const double ns_per_point = (double)(tri_now_ns() - start_ns) / POINTS;

    tri_collect(m); /* A pause updates `allocated_bytes`. */
    printf("%d points, sum %" PRIu64 ": %" PRIu64 " KiB allocated, %.1f ns each\n", POINTS, sum,
           tri_heap_info(heap).allocated_bytes / TRI_KIB, ns_per_point);
    return true;
}

const struct demo demo_temporaries = {"temporaries", "creates a million scoped objects, and times them",
                                      run_temporaries_demo};
