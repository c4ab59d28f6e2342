/* The control workload. It allocates nothing, so its latencies are the machine's noise floor. */
#include "worker.h"

static constexpr int BATCH = 4096;

static uint64_t run_idle(struct worker *w) {
    for (const size_t steps = share(w, 400000); next_step(w, steps);) {
        for (int i = 0; i < BATCH; i++)
            w->hash = fold(w->hash, next(w));
        w->ops += BATCH;
        tick(w);
    }
    return w->hash;
}

DEFINE_WORKLOAD(idle, .summary = "no allocation: the noise floor of the machine", .standard_heap_mib = 64,
                .run = run_idle);
