/* Executes the runs for which a comparison's output directory has no record. */
#ifndef TRICOLOR_COMPARE_SCHEDULE_H
#define TRICOLOR_COMPARE_SCHEDULE_H

#include "comparison.h"

#include "common/shard.h"

/* Finds the minimum heaps that the plan needs, without executing a measured run. */
[[nodiscard]] bool prepare_comparison(const struct comparison *comparison, struct tri_error *error);

/* Executes the shard's runs. If launch_run fails for a combination, its error is printed, its remaining runs
 * are skipped and `*skipped_count` is incremented. No record is stored for them, so the next invocation
 * retries. */
[[nodiscard]] bool execute_pending_runs(const struct comparison *comparison, struct shard shard,
                                        size_t *skipped_count, struct tri_error *error);

#endif
