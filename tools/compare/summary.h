/* The statistics of a comparison's finished runs. docs/compare.md describes their JSON form. */
#ifndef TRICOLOR_COMPARE_SUMMARY_H
#define TRICOLOR_COMPARE_SUMMARY_H

#include "records.h"

#include "analysis/median.h"

/* How a combination's metric compares with the lowest median in its group. */
enum verdict {
    VERDICT_UNKNOWN, /* There are too few runs for TARGET_CONFIDENCE. */
    VERDICT_BEST,    /* It alone has the lowest median. */
    VERDICT_TIED,    /* It shares the lowest median with another combination. */
    VERDICT_NOISE,   /* Its confidence interval overlaps that of the lowest median. */
    VERDICT_WORSE,
    VERDICT_UNRANKED, /* It fell behind the rate, or the metric's `ranked_in` excludes the group. */
    VERDICT_COUNT
};

struct statistic {
    bool is_present;
    struct estimate estimate;
};

/* The costs for which a lower-bound overhead is computed. */
enum cost_kind { COST_WALL_TIME, COST_CPU_TIME, COST_KIND_COUNT };

/* One configuration in one group. */
struct combination_summary {
    const char *configuration_name;
    enum run_source source;
    struct flag_list flags;
    struct run_record_list runs;
    const char *collector; /* Null if no run succeeded. */
    size_t heap_mib;       /* From the last successful run, or else from the plan. 0 if unknown. */

    /* Set by compute_statistics. */
    enum run_status status; /* RUN_OK only if all runs succeeded. */
    size_t failure_count;
    size_t behind_rate_count; /* The number of runs that did not sustain the group's rate. */
    const char *message;      /* The message of the run that determined `status`, or null. */
    struct statistic metrics[SUMMARY_METRIC_COUNT];

    /* Set by rank_combinations, for the metrics that are present. */
    enum verdict verdicts[SUMMARY_METRIC_COUNT];

    /* Set by compute_overheads. */
    struct statistic overheads[COST_KIND_COUNT];

    /* Set by build_summary. */
    bool is_oversubscribed;
    struct count_list machine_indexes; /* Indexes into the summary's `machines`. */
};

enum measure_kind {
    MEASURE_OVERALL, /* The wall time, the total pause time or a stall time. */
    MEASURE_PAUSE,
    MEASURE_STEP, /* A part of a pause. */
    MEASURE_CONCURRENT,
    MEASURE_WORK, /* An amount of work. It is used for notes, and never appears in a series. */
    MEASURE_KIND_COUNT
};

struct scaling_point {
    size_t worker_count;
    double median_ms;
    struct estimate speedup; /* Relative to one worker. */
    struct statistic serial_fraction;
    bool is_oversubscribed;
};

/* The duration of one phase as a function of the worker count. A count whose runs failed has no point. */
struct scaling_measure {
    const char *name;
    enum measure_kind kind;
    struct {
        LIST_MEMBERS(struct scaling_point);
    } points;
};

/* The combinations of a group that differ only in their worker count. */
struct scaling_series {
    const char *name;
    struct {
        LIST_MEMBERS(struct scaling_measure);
    } measures;
};

/* The variation of the calibration loop. All fields are 0 if fewer than two runs have a calibration. */
struct noise {
    size_t sample_count;
    double spread;   /* The 90th minus the 10th percentile of its wall time, as a fraction of the median. */
    double stall_ms; /* The 90th percentile of its longest stall. */
};

struct group {
    const char *workload;
    size_t thread_count;
    size_t rate;
    struct heap_size heap_size;

    /* The plan's configurations in order, then joined ones. A group that --join created has only the latter.
     */
    struct {
        LIST_MEMBERS(struct combination_summary);
    } combinations;

    struct noise noise;
    struct string_list findings; /* Sentences from rank_combinations. */
    struct {
        LIST_MEMBERS(struct scaling_series);
    } scaling; /* Empty unless the plan has worker counts. */
};

struct summary {
    struct arena *arena; /* Owns all of the summary's lists and strings. */
    const struct comparison *comparison;
    size_t planned_run_count;
    size_t finished_run_count; /* Excludes joined runs. */
    struct minimum_heap_list minimum_heaps;
    struct {
        LIST_MEMBERS(struct group);
    } groups;

    /* These four have no duplicates. */
    struct {
        LIST_MEMBERS(struct machine_description);
    } machines;
    struct {
        LIST_MEMBERS(json_t *);
    } builds;
    struct string_list build_ids; /* Of the runs, and of the minimum heaps that were not copied. */
    struct string_list notes;

    bool lacks_build_id;           /* One of those runs or minimum heaps has no build id. */
    const char *checksum_mismatch; /* An error message that names two runs, or null if the checksums agree. */
};

/* Declares `group` and `combination`. A `break` leaves only the inner loop. */
#define FOR_EACH_COMBINATION(group, combination, summary) \
    FOR_EACH_ITEM (group, (summary)->groups)              \
        FOR_EACH_ITEM (combination, group->combinations)

/* The names that the JSON and CSV files use. */
extern const char *const run_source_names[];
extern const char *const verdict_names[VERDICT_COUNT];
extern const char *const cost_kind_names[COST_KIND_COUNT];

/* Reads all records and computes the summary, without writing a file. Fails if a record is invalid. */
[[nodiscard]] bool build_summary(struct arena *arena, const struct comparison *comparison,
                                 struct summary *summary, struct tri_error *error);

/* Returns a new reference to what summary.json would contain for the comparison in `directory`, or null on
 * failure. */
[[nodiscard]] json_t *load_summary_json(const char *directory, struct tri_error *error);

/* Returns whether two groups run the same workload with the same thread count, and so do the same work. */
bool has_same_work(const struct group *a, const struct group *b);

#endif
