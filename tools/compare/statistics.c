#include "statistics.h"

#include <math.h>

struct statistic summarise_samples(double *samples, size_t sample_count) {
    if (!sample_count)
        return (struct statistic){};
    struct estimate estimate = estimate_median(samples, sample_count);
    estimate.confidence = round(estimate.confidence * 1e6) / 1e6;
    return (struct statistic){.is_present = true, .estimate = estimate};
}

struct statistic summarise_metric(const struct combination_summary *combination, enum metric_id metric,
                                  enum metric_id subtrahend) {
    SCOPED_ARENA(arena);
    double *const samples = allocate_array(&arena, combination->runs.count, sizeof *samples);
    for (size_t i = 0; i < combination->runs.count; i++) {
        const struct run_result *const result = combination->runs.items[i].outcome.result;
        if (!result || !result->metrics[metric].is_present ||
            (subtrahend != NO_METRIC && !result->metrics[subtrahend].is_present))
            return (struct statistic){};
        samples[i] =
            result->metrics[metric].value - (subtrahend != NO_METRIC ? result->metrics[subtrahend].value : 0);
    }
    return summarise_samples(samples, combination->runs.count);
}

void compute_statistics(struct combination_summary *combination) {
    /* The first unsuccessful run determines the status, except that RUN_FAILED overrides the others. */
    combination->status = combination->runs.count ? RUN_OK : RUN_PENDING;
    FOR_EACH_ITEM (run, combination->runs) {
        if (run->outcome.status == RUN_OK) {
            combination->behind_rate_count += run->outcome.result->is_behind_rate;
            continue;
        }
        if (combination->failure_count == 0 || run->outcome.status == RUN_FAILED) {
            combination->status = run->outcome.status;
            combination->message = run->outcome.message;
        }
        combination->failure_count++;
    }
    for (enum metric_id id = 0; id < SUMMARY_METRIC_COUNT; id++)
        combination->metrics[id] = summarise_metric(combination, id, NO_METRIC);
}
