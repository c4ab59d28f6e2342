/* The measurements of a finished run, and their text and JSON formats. docs/run.md describes both. */
#ifndef TRICOLOR_CLI_OUTCOME_H
#define TRICOLOR_CLI_OUTCOME_H

#include "analysis/utilisation.h"
#include "workloads/driver.h"

#include <jansson.h>

struct outcome {
    struct workload_plan plan;
    const char *collector;
    size_t heap_bytes;
    size_t peak_resident_bytes;
    struct workload_result result;
    struct tri_histogram metered_latency;
    bool has_utilisation; /* False if there were too many stalls to log. */
    struct utilisation utilisation;
};

void outcome_print_text(const struct outcome *outcome);
[[nodiscard]] bool outcome_print_json(const struct outcome *outcome, struct tri_error *error);

/* Returns every JSON member except `seed`, which may not fit Jansson's signed integers. Returns null if
 * memory runs out. */
json_t *outcome_to_json(const struct outcome *outcome);

/* Returns the CPU time of GC threads plus that of GC work on mutator threads. It is at most the
 * process's CPU time. */
uint64_t outcome_get_gc_cpu_ns(const struct outcome *outcome);

/* Returns whether the run had a --rate and did not sustain it. */
bool outcome_is_behind_rate(const struct outcome *outcome);

TRI_INLINE bool is_step_of(const struct tri_phase_timing *step, const struct tri_phase_timing *phase) {
    return step->parent && strcmp(step->parent, phase->name) == 0;
}

#endif
