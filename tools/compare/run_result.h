/* The result of a successful run: the parts of the JSON line from `tricolor run --json` or scripts/hotspot
 * that a comparison uses. */
#ifndef TRICOLOR_COMPARE_RUN_RESULT_H
#define TRICOLOR_COMPARE_RUN_RESULT_H

#include "json_codec.h"
#include "metrics.h"

struct metric_value {
    bool is_present;
    bool is_integer; /* The JSON number was an integer, so runs.csv prints no decimal point. */
    double value;
};

struct phase_result {
    const char *name;
    bool is_pause;
    size_t execution_count;
    double total_ms;
    struct phase_list {
        LIST_MEMBERS(struct phase_result);
    } steps;
};

/* The strings are null if the run could not determine them. */
struct machine_description {
    json_t *document; /* The whole object, which is compared and copied to the summary uninterpreted. */
    size_t cpu_count;
    const char *host;
    const char *cpu_model;
    const char *cpu_list;
    const char *numa_nodes;
    const char *huge_pages; /* The kernel's transparent huge page mode. */
};

struct run_result {
    const char *workload;
    const char *collector;
    const char *checksum;
    size_t thread_count;
    size_t scale;
    size_t length;
    size_t seed;
    size_t heap_mib;
    struct metric_value metrics[METRIC_COUNT];

    /* The remaining fields are zero for SOURCE_HOTSPOT. */
    struct phase_list phases;
    double copied_bytes;
    bool is_oversubscribed; /* The run had more mutator threads than CPUs. */
    bool is_behind_rate;    /* The run had a --rate and did not sustain it. */
    struct machine_description machine;
    json_t *build; /* Compared and copied to the summary. */
};

/* Never returns null. The result is complete only if `decoder->invalid_key` is null afterwards. */
const struct run_result *decode_run_result(struct decoder *decoder, const json_t *object,
                                           enum run_source source);

#endif
