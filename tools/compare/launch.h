/* Executes `tricolor run` in a child process. */
#ifndef TRICOLOR_COMPARE_LAUNCH_H
#define TRICOLOR_COMPARE_LAUNCH_H

#include "records.h"

struct launch {
    const char *working_directory;
    const struct plan *plan;
    struct combination combination;
    size_t heap_mib;  /* 0 to let the options determine the heap's size. */
    size_t scale;     /* 0 for the plan's scale. */
    size_t timeout_s; /* 0 for no timeout. */
    bool omits_flags; /* Ignores the configuration's `flags`. */
};

/* Runs the combination, and fills `outcome` and `details` with data in `arena`. Running out of heap, timing
 * out and crashing are outcomes. The function fails only if the exit is not attributable to the collector:
 * the options were invalid, the OS denied a resource, or another process killed the child. */
[[nodiscard]] bool launch_run(struct arena *arena, const struct launch *launch, struct run_outcome *outcome,
                              struct run_details *details, struct tri_error *error);

/* Runs each configuration and each workload briefly, so that an invalid option is reported before the plan is
 * stored in an output directory. */
[[nodiscard]] bool launch_trial_runs(const struct plan *plan, struct tri_error *error);

#endif
