/* Runs a workload on a heap. docs/workloads.md defines the workloads and the measurements. */
#ifndef TRICOLOR_WORKLOADS_DRIVER_H
#define TRICOLOR_WORKLOADS_DRIVER_H

#include <tricolor/tricolor.h>

static constexpr int WORKLOAD_MAX_THREADS = 1024;
static constexpr int WORKLOAD_MAX_SCALE = 10'000; /* Keeps every random range within a Java int. */
static constexpr int WORKLOAD_MAX_LENGTH = 1'000'000;
static constexpr int WORKLOAD_MAX_RATE = 2'000'000'000;
static constexpr int WORKLOAD_MAX_TYPES = 2;

struct compiled_profile;
struct completion_log;
struct worker;

/* A workload, compiled for one barrier. */
struct workload {
    const char *name;
    const char *barrier;
    const char *summary;      /* Null for the `profile` workload, which cannot be selected by name. */
    size_t standard_heap_mib; /* Default heap size at scale 100. */

    /* Optional. Defines the workload's object types in `types`, before any thread starts. */
    bool (*define_types)(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES], struct tri_error *error);

    /* Runs on each thread, and returns that thread's contribution to the checksum. */
    uint64_t (*run)(struct worker *w);
};

/* A null-terminated table with an entry for each workload and barrier. */
extern const struct workload *const workloads[];

struct workload_plan {
    const char *name;
    const struct compiled_profile *profile; /* Optional. If set, `name` is only a label. */
    const struct workload
        *workload;     /* Optional replacement for a lookup of `name`; must suit every barrier. */
    const void *input; /* Data for `workload`. */
    bool is_generic;   /* Selects the build with the generic barrier. */
    uint64_t threads;
    uint64_t scale;
    uint64_t seed;
    uint64_t length;
    uint64_t rate; /* Operations per second, summed over all threads; 0 for no limit. */
    /* Optional. Called with `context` at the boundaries "timed-start" and "timed-end". */
    void (*on_timing_boundary)(void *context, const char *boundary, uint64_t time_ns);
    void *context;
    struct completion_log *completions; /* Optional. An empty log, which receives the timed samples. */
};

/* Every field except `checksum` covers only the timed part, and is summed over the threads. */
struct workload_result {
    uint64_t checksum;
    uint64_t ops;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t cpu_ns;
    uint64_t mutator_cpu_ns;
    uint64_t stalled_ns;
    struct tri_histogram latency;
    struct tri_statistics gc;
};

/* Returns the workload `name` compiled for `barrier`, or for any barrier if `barrier` is null. Returns null
 * if there is none. tricolor-checked has only the generic build, and always returns that. */
const struct workload *workload_find(const char *name, const char *barrier);

/* Returns true for exactly one build of each workload that can be selected by name. */
bool workload_is_listed(const struct workload *workload);

/* Like workload_find, for the workload that `plan` selects. */
const struct workload *workload_find_for_plan(const struct workload_plan *plan, const char *barrier);

size_t workload_get_default_heap_bytes(const struct workload *workload, const struct workload_plan *plan);

/* Runs `plan`, which must be within the WORKLOAD_MAX_ limits. The calling thread must not be attached to
 * `heap`. All workload threads have exited on return, even after a failure. */
[[nodiscard]] bool workload_run(struct tri_heap *heap, const struct workload_plan *plan,
                                struct workload_result *result, struct tri_error *error);

#endif
