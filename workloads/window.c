/* A ring buffer of 1 KiB messages. Each message lives for exactly one pass through the ring. */
#include "worker.h"

static constexpr int MESSAGE_WORDS = 128;
static constexpr int BATCH = 16;

static uint64_t run_window(struct worker *w) {
    struct tri_mutator *const m = w->m;
    const size_t capacity = share(w, 200000);
    const tri_root ring = tri_push(m, new_refs(w, capacity));
    for (size_t i = 0; i < capacity; i++)
        set_element(m, ring, i, filled(w, MESSAGE_WORDS, next(w)));

    size_t oldest = 0;
    for (const size_t steps = share(w, 400000); next_step(w, steps);) {
        for (int i = 0; i < BATCH; i++) {
            const uint64_t *const old = tri_payload(m, element(m, ring, oldest));
            w->hash = fold(w->hash, old[0] + old[MESSAGE_WORDS - 1]);
            set_element(m, ring, oldest, filled(w, MESSAGE_WORDS, next(w)));
            if (++oldest == capacity)
                oldest = 0;
        }
        w->ops += BATCH;
        tick(w);
    }

    fold_arrays(w, ring);
    return w->hash;
}

DEFINE_WORKLOAD(window, .summary = "a ring buffer of messages that each live for one pass",
                .standard_heap_mib = 576, .run = run_window);
