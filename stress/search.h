/* The searches for a failure, random and exhaustive, and the shrinking of a failure. */
#ifndef STRESS_SEARCH_H
#define STRESS_SEARCH_H

#include "coverage.h"
#include "test_result.h"

struct failure {
    struct test_target target;
    struct test_case test_case;
    struct test_result result; /* `result.status` is TRI_OK if no failure has been found. */
    size_t original_length;    /* The program's number of operations before shrinking. */
};

struct campaign {
    bool modes[MODE_COUNT]; /* Whether each mode is enabled. */
    enum sim_memory memory; /* SIM_MEMORY_MODEL_COUNT to choose a model at random for each run. */
    uint64_t seed;
    uint64_t timeout_ns;

    /* This process runs the test cases whose index modulo `shard_count` is `shard_index`. */
    uint64_t shard_index;
    uint64_t shard_count;
    uint64_t skipped_runs; /* The number of this shard's test cases to skip, in each mode. */
    uint64_t max_runs;     /* For each mode, summed over all shards. */

    const struct test_case *retried_case; /* If not null, every run is this test case with a new schedule. */
    bool should_print_progress;
};

/* The two searches test `failure->target`, store any failure in `failure`, and add their coverage to `total`.
 */

/* Runs test cases on every core. A simulated failure is the one with the lowest index, regardless of the
 * number of cores. */
void run_campaign(const struct campaign *campaign, struct failure *failure, struct coverage *total);

/* Runs a scenario under every schedule with at most `max_preemptions` preemptions and stale loads. Returns
 * false if `campaign->timeout_ns` expired first. */
[[nodiscard]] bool explore_scenario(const struct campaign *campaign, unsigned max_preemptions,
                                    struct failure *failure, struct coverage *total);

/* Deletes as many operations as possible from a simulated failure, and then writes its report. */
void shrink_failure(struct failure *failure);

#endif
