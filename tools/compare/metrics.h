/* The metrics of a run. Lower values are better in all of them.
 *
 * To add one, add an enumerator before SUMMARY_METRIC_COUNT and its entry in metrics.c. It is then decoded,
 * summarised, ranked and written to the JSON and CSV files. Leave its `required_sources` empty, because
 * stored runs do not have it. */
#ifndef TRICOLOR_COMPARE_METRICS_H
#define TRICOLOR_COMPARE_METRICS_H

#include <stddef.h>

enum run_source {
    SOURCE_TRICOLOR, /* `tricolor run --json`, launched by the comparison. */
    SOURCE_HOTSPOT,  /* A line from scripts/hotspot, added by --join. */
};

enum metric_id {
    /* The summary and the CSV files list these in this order. */
    METRIC_WALL_TIME,
    METRIC_CPU_TIME,
    METRIC_GC_CPU_TIME,
    METRIC_PAUSE_COUNT,
    METRIC_TOTAL_PAUSE,
    METRIC_MAX_PAUSE,
    METRIC_P50_LATENCY,
    METRIC_P99_LATENCY,
    METRIC_P999_LATENCY,
    METRIC_P9999_LATENCY,
    METRIC_MAX_LATENCY,
    METRIC_MAX_RSS,

    /* The CSV files have these in their last columns, so that the other columns keep their indexes. */
    FIRST_APPENDED_METRIC,
    METRIC_TOTAL_STALL = FIRST_APPENDED_METRIC,
    METRIC_MAX_STALL,
    METRIC_METERED_P50_LATENCY,
    METRIC_METERED_P99_LATENCY,
    METRIC_METERED_P999_LATENCY,
    METRIC_METERED_P9999_LATENCY,
    METRIC_METERED_MAX_LATENCY,
    SUMMARY_METRIC_COUNT,

    /* The rest are only inputs to derived statistics. */
    METRIC_MUTATOR_CPU_TIME = SUMMARY_METRIC_COUNT,
    METRIC_COUNT
};

/* The groups in which a lower value shows a better configuration. */
enum ranking_scope {
    RANKED_IN_ALL_GROUPS,
    RANKED_IN_CLOSED_LOOP, /* A fixed rate determines the wall time, and the mutators busy-wait for it. */
    RANKED_AT_FIXED_RATE,  /* A closed loop counts a pause as one sample, and omits the operations that it
                              delays. */
};

struct metric {
    const char *key;           /* Its key in a run's result and in the summary. */
    unsigned required_sources; /* Bit `source` is set if a result from that source is invalid without it. */
    const char *title;         /* Null if the printed table and the findings omit the metric. */
    const char *unit;          /* "ms" or "us" if there is a `title`. */
    enum ranking_scope ranked_in;
    const char *fixed_rate_key; /* Null, or the key that has the same value in a run at a fixed rate. */
};

extern const struct metric metrics[METRIC_COUNT];

/* Returns whether the metric's `ranked_in` includes a group with this `rate`, which is 0 for a closed loop.
 */
bool is_metric_ranked(enum metric_id id, size_t rate);

#endif
