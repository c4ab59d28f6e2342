/* The status and the medians of one combination's runs. */
#ifndef TRICOLOR_COMPARE_STATISTICS_H
#define TRICOLOR_COMPARE_STATISTICS_H

#include "summary.h"

constexpr enum metric_id NO_METRIC = METRIC_COUNT;

/* Calls estimate_median, and rounds the confidence to the six decimals that are reported. The statistic is
 * absent if `sample_count` is 0. */
struct statistic summarise_samples(double *samples, size_t sample_count);

/* Summarises `metric` minus `subtrahend`, which may be NO_METRIC, over the combination's runs. The statistic
 * is absent if any run lacks either metric. That includes an unsuccessful run, because a median of only the
 * successful runs would be biased in the combination's favour. */
struct statistic summarise_metric(const struct combination_summary *combination, enum metric_id metric,
                                  enum metric_id subtrahend);

/* Sets the combination's `status`, `failure_count`, `behind_rate_count`, `message` and `metrics` from its
 * `runs`. */
void compute_statistics(struct combination_summary *combination);

#endif
