/* Runs test cases in forked worker processes, because a process cannot continue after a test case has failed
 * in it. */
#ifndef STRESS_PROCESS_POOL_H
#define STRESS_PROCESS_POOL_H

#include "coverage.h"
#include "test_result.h"

/* Memory that one worker shares with the parent. While the worker runs, the parent reads only `result.status`
 * and `coverage`. */
struct worker_state {
    struct test_case test_case; /* The test case that is running, or that failed. */
    uint64_t test_index;        /* The index of `test_case` in its campaign, if there is one. */
    struct test_result result;
    struct coverage coverage;
};

struct process_pool {
    size_t worker_count;
    struct worker_state *workers;
    void *shared; /* `shared_bytes` of memory for the caller, shared with all workers. */
    size_t shared_bytes;
};

/* Maps the shared memory, which is initially zero. No process starts until run_process_pool. */
struct process_pool create_process_pool(size_t worker_count, size_t shared_bytes);
void destroy_process_pool(struct process_pool pool);

typedef void worker_fn(struct worker_state *worker, void *shared);

/* Forks one process for each worker, calls `work` in it, and returns when all have exited. If a worker
 * crashes or stops making progress, the parent records a violation in its result. The parent calls `monitor`,
 * unless it is null, several times a second and whenever a worker exits. */
void run_process_pool(struct process_pool pool, enum report_policy policy, worker_fn *work,
                      void (*monitor)(struct process_pool pool));

struct coverage sum_worker_coverage(struct process_pool pool);

#endif
