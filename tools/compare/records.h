/* The records in a comparison's output directory: one file for each run, minimum heap and joined line. Each
 * contains the plan's digest, so a record from another comparison is detected. A write_ function leaves an
 * existing record unchanged. */
#ifndef TRICOLOR_COMPARE_RECORDS_H
#define TRICOLOR_COMPARE_RECORDS_H

#include "calibration.h"
#include "comparison.h"
#include "run_result.h"

enum run_status {
    RUN_PENDING, /* Only a combination with no finished run has this status. It is never stored. */
    RUN_OK,
    RUN_OUT_OF_MEMORY,
    RUN_TIMED_OUT,
    RUN_FAILED, /* The run crashed or failed verification. */
    RUN_STATUS_COUNT
};

/* The values of the JSON key "status". */
extern const char *const run_status_names[RUN_STATUS_COUNT];

struct run_outcome {
    enum run_status status;
    const struct run_result *result; /* Null unless `status` is RUN_OK. */
    const char *message;             /* The error message of an unsuccessful run, or null. */
    struct string_list notices;      /* Warnings about the run's options. */
};

/* The file runs/COMBINATION-ROUND.json, or joined/DIGEST.json. */
struct run_record {
    struct run_outcome outcome;
    const char *relative_path; /* Of the file, in the output directory. Set by read_run_records. */

    /* Only for SOURCE_TRICOLOR. */
    size_t combination_index;
    size_t round;
    size_t end_unix_ms;
    const char *build_id; /* Null if the file has none. */
    struct calibration calibration;

    /* Only for SOURCE_HOTSPOT. */
    const char *configuration_name;
};

struct run_record_list {
    LIST_MEMBERS(struct run_record);
};

/* What a run's file stores for reference, and no statistic reads back. */
struct run_details {
    struct string_list command;
    size_t heap_mib; /* The size that `command` sets, or 0. */
    double elapsed_s;
    json_t *result_document; /* All of the run's JSON output, or null if it was unsuccessful. */
};

/* The file minimum/WORKLOAD.json. */
struct minimum_heap {
    size_t workload_index;
    size_t heap_mib;
    const char *configuration_name; /* The base name of the configuration that finished in `heap_mib`. */
    const char *build_id;           /* The build that measured it, or null if the file has none. */
    bool is_copied;                 /* --repeat copied it from another comparison. */
};

struct minimum_heap_list {
    LIST_MEMBERS(struct minimum_heap);
};

[[nodiscard]] bool write_run_record(const struct comparison *comparison, const struct run_record *record,
                                    const struct run_details *details, struct tri_error *error);

/* The record is named after the digest of `line`, so a line that is joined twice counts once. */
[[nodiscard]] bool write_joined_record(const struct comparison *comparison, const char *configuration_name,
                                       json_t *line, struct tri_error *error);

[[nodiscard]] bool write_minimum_heap(const struct comparison *comparison, const struct minimum_heap *minimum,
                                      struct tri_error *error);

/* These two replace the list with all stored records of one kind, in the order of their file names. */
[[nodiscard]] bool read_run_records(struct arena *arena, const struct comparison *comparison,
                                    enum run_source source, struct run_record_list *records,
                                    struct tri_error *error);
[[nodiscard]] bool read_minimum_heaps(struct arena *arena, const struct comparison *comparison,
                                      struct minimum_heap_list *minimums, struct tri_error *error);

bool has_run_record(const struct comparison *comparison, size_t combination_index, size_t round);

[[nodiscard]] bool check_run_records_writable(const struct comparison *comparison, struct tri_error *error);

/* Counts the records of all kinds. The count never decreases. */
size_t count_records(const struct comparison *comparison);

/* Returns 0 if `minimums` has no entry for the workload. */
size_t find_minimum_heap_mib(struct minimum_heap_list minimums, size_t workload_index);

#endif
