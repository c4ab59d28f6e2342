/* In each step, each thread runs its own instance of the program. One operation is one procedure call. */
#include "workload.h"

#include "workloads/worker.h"

#include <stdlib.h>

static void fold_output(void *worker, const char *bytes, size_t length) {
    struct worker *const w = worker;
    for (size_t i = 0; i < length; i++)
        w->hash = fold(w->hash, (unsigned char)bytes[i]);
}

static void *begin_child_thread(void *worker, struct tri_mutator *m) {
    struct worker *const child = malloc(sizeof *child);
    if (child)
        begin_child_worker(child, worker, m);
    return child;
}

static void count_calls(void *worker, uint64_t calls) {
    struct worker *const w = worker;
    w->ops += calls;
    tick(w);
}

static void exclude_wait(void *worker, uint64_t ns) {
    exclude_wait_from_latency(worker, ns);
}

static void end_child_thread(void *child) {
    end_child_worker(child);
    free(child);
}

static uint64_t run_scheme_program(struct worker *w) {
    static const struct scheme_meter meter = {begin_child_thread, count_calls, exclude_wait,
                                              end_child_thread};
    const struct workload_plan *const plan = w->plan;
    const struct scheme_host host = {w, fold_output, (double)plan->scale / 100 / (double)plan->threads,
                                     plan->seed + w->index, &meter};
    struct scheme_types types;
    struct tri_error error;
    if (!scheme_define_types(w->m->heap, &types, &error))
        abort_workload(w, &error);
    while (next_step(w, 1))
        if (!scheme_run(plan->input, &types, w->m, &host, &error))
            abort_workload(w, &error);
    return w->hash;
}

bool load_scheme_workload(struct workload_plan *plan, struct scheme_program **program,
                          struct tri_error *error) {
    static const struct workload workload = {
        .name = "scheme:", .standard_heap_mib = 128, .run = run_scheme_program};
    if (!plan->name || strncmp(plan->name, workload.name, strlen(workload.name)) != 0)
        return true;
    plan->workload = &workload;
    plan->input = *program = scheme_load(plan->name + strlen(workload.name), error);
    return *program;
}
