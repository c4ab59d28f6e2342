/* Swaps the elements of small arrays and allocates nothing, so that its time is nearly all the barrier's. */
#include "worker.h"

enum { ROWS = 4096, ROW_LENGTH = 16, BATCH = 256 };

static uint64_t run(struct worker *w) {
    struct tri_mutator *const m = w->m;
    const size_t row_count = share(w, ROWS);
    const tri_root rows = tri_push(m, new_refs(w, row_count));
    for (size_t i = 0; i < row_count; i++) {
        const tri_root row = tri_push(m, new_refs(w, ROW_LENGTH));
        for (size_t j = 0; j < ROW_LENGTH; j++)
            set_element(m, row, j, filled(w, 1, next(w)));
        set_element(m, rows, i, tri_pop(m, row));
    }

    for (const size_t steps = share(w, 400000); next_step(w, steps);) {
        const tri_ref row = element(m, rows, below(w, row_count));
        for (size_t i = 0; i < BATCH; i++) {
            const tri_field here = tri_element(i % ROW_LENGTH);
            const tri_field there = tri_element(below(w, ROW_LENGTH));
            const tri_ref moved = tri_load(m, row, here);
            tri_store(m, row, here, tri_load(m, row, there));
            tri_store(m, row, there, moved);
        }
        w->ops += BATCH;
        tick(w);
    }

    for (size_t i = 0; i < row_count; i++) {
        const tri_root row = tri_push(m, element(m, rows, i));
        fold_arrays(w, row);
        tri_pop(m, row);
    }
    return w->hash;
}

DEFINE_WORKLOAD(shuffle, .summary = "stores between neighbouring objects, and no allocation",
                .standard_heap_mib = 64, .run = run);
