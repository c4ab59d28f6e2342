/* Counts what a campaign has exercised, so that a user can tell how much a run without violations shows. */
#ifndef STRESS_COVERAGE_H
#define STRESS_COVERAGE_H

#include "test_case.h"

#include <jansson.h>
#include <stdio.h>

constexpr size_t MAX_PHASES = 64;
constexpr size_t MAX_SITES = 512;

struct phase_coverage {
    /* Null in an unused row. The address is the same in all forked processes. */
    const struct tri_phase *phase;
    bool is_concurrent;
    uint64_t count;
    bool overlaps[OPCODE_COUNT]; /* Whether an operation with each opcode started during the phase. */
};

/* The coverage of one process. The parent reads it while the worker's threads update it, so the counters and
 * flags are relaxed atomics. */
struct coverage {
    uint64_t schedule_counts[MODE_COUNT];
    uint64_t operation_counts[MODE_COUNT];
    uint64_t busy_ns[MODE_COUNT];
    uint64_t memory_model_counts[SIM_MEMORY_MODEL_COUNT]; /* The simulated schedules under each model. */
    uint64_t cycle_count;
    uint64_t inspection_count;
    struct phase_coverage phases[MAX_PHASES];
    bool reached_sites[MAX_SITES]; /* Indexed by the position of each TRI_COVER site in its linker section. */
    bool has_progressed;           /* Set after each operation, and cleared by the parent's watchdog. */
};

/* The coverage that this process updates. */
extern struct coverage *coverage;

static inline uint64_t sum_over_modes(const uint64_t counts[MODE_COUNT]) {
    return counts[MODE_SIMULATE] + counts[MODE_THREADS];
}

static inline void coverage_add(uint64_t *counter, uint64_t amount) {
    __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
}

/* Loads before it stores, so that threads do not contend for the cache line of a flag that is already set. */
static inline void coverage_set_flag(bool *flag) {
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __atomic_store_n(flag, true, __ATOMIC_RELAXED);
}

static inline void coverage_record_progress(void) {
    coverage_set_flag(&coverage->has_progressed);
}

/* Calls must be serialised. */
void coverage_record_phase(const struct tri_phase *phase, bool is_concurrent);

/* `concurrent_phase` is the phase in progress, or null. */
void coverage_record_operation(enum opcode code, const struct tri_phase *concurrent_phase);

void coverage_merge(struct coverage *into, const struct coverage *from);
void coverage_print(FILE *out, const struct coverage *total, const char *collector);
json_t *coverage_to_json(const struct coverage *total, const char *collector);

#endif
