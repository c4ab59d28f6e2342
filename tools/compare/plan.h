/* The plan of a comparison: what is run, and how often.
 *
 * A group is one choice of workload, thread count, rate and heap size. A combination is one configuration in
 * one group, and is run once in each round. In the stored JSON, a configuration is called a "contender" and a
 * combination a "cell". */
#ifndef TRICOLOR_COMPARE_PLAN_H
#define TRICOLOR_COMPARE_PLAN_H

#include "arena.h"

constexpr size_t PLAN_MAX_ROUNDS = 10'000;
constexpr size_t PLAN_MAX_COMBINATIONS = 100'000;
constexpr size_t PLAN_MAX_WORKERS = 1024;

/* A heap rounds its size up to a multiple of this. */
constexpr size_t HEAP_ALIGNMENT_MIB = 2;

/* The value of a -XX flag that --flag or --workers varies. */
struct flag_setting {
    const char *name;
    const char *value;
};

struct flag_list {
    LIST_MEMBERS(struct flag_setting);
};

/* A collector with its options. */
struct configuration {
    const char *name;             /* Such as "g1 NewRatio=1 workers=2". */
    const char *base_name;        /* The name before --flag and --workers extended it: "g1". */
    const char *series_name;      /* The name before --workers extended it, or null without --workers. */
    struct string_list arguments; /* For `tricolor run`. They do not include `flags`. */
    struct flag_list flags;
};

struct configuration_list {
    LIST_MEMBERS(struct configuration);
};

struct planned_workload {
    const char *name;
    struct string_list arguments; /* Select the workload or profile in `tricolor run`. */
};

/* If `multiple` and `mib` are both 0, the options or the workload determine the heap's size. */
struct heap_size {
    const char *name; /* "1.5x", "512m" or "default". */
    double multiple;  /* A multiple of the workload's minimum heap, or 0. */
    size_t mib;       /* An absolute size, or 0. */
};

struct plan {
    /* The five axes. None is empty. */
    struct configuration_list configurations;
    struct {
        LIST_MEMBERS(struct heap_size);
    } heap_sizes;
    struct count_list rates; /* Operations per second, or 0 for a closed loop. */
    struct count_list thread_counts;
    struct {
        LIST_MEMBERS(struct planned_workload);
    } workloads;

    /* Empty, or GC worker counts that increase from 1. The configurations then form consecutive series, each
     * with one configuration for each worker count. */
    struct count_list worker_counts;

    struct string_list options;     /* JVM-style options for every run. */
    struct string_list input_paths; /* The copied input files, relative to the output directory. */
    size_t scale;
    size_t length;
    size_t seed;
    size_t round_count;
    size_t warmup_count;
    size_t timeout_s; /* 0 for no timeout. */
};

/* The pointers refer into the plan. */
struct combination {
    const struct configuration *configuration;
    const struct heap_size *heap_size;
    size_t rate;
    size_t thread_count;
    const struct planned_workload *workload;
    size_t workload_index;
};

/* Parses "1.5x", "512m" or "default". `size->name` points to `text`. */
[[nodiscard]] bool parse_heap_size(const char *text, struct heap_size *size);

/* Returns the value of the flag `name`, or null if `flags` does not set it. */
const char *find_flag_value(struct flag_list flags, const char *name);

/* Returns a copy of `flags` that can be appended to. */
struct flag_list copy_flags(struct arena *arena, struct flag_list flags);

bool has_configuration(const struct plan *plan, const char *name);
bool has_workload(const struct plan *plan, const char *name);

/* Returns whether there are at least two worker counts, and they increase from 1 to at most PLAN_MAX_WORKERS.
 */
bool has_increasing_worker_counts(const struct plan *plan);

/* Fails if the plan has more than PLAN_MAX_COMBINATIONS. `origin` names the plan in the error message. */
[[nodiscard]] bool check_plan_size(const struct plan *plan, const char *origin, struct tri_error *error);

size_t count_combinations(const struct plan *plan);

/* Combinations are indexed in the order of the plan's axes, and the configuration varies fastest. The indexes
 * are stored in the run records. */
struct combination get_combination(const struct plan *plan, size_t index);

/* Returns the size rounded up to HEAP_ALIGNMENT_MIB. Returns 0 for a default heap, and for a multiple if
 * `minimum_heap_mib` is 0. */
size_t resolve_heap_mib(const struct heap_size *size, size_t minimum_heap_mib);

#endif
