/* The interface for microbenchmark cases. A trial runs one case at one size under one collector, in a
 * separate heap. */
#ifndef TRICOLOR_BENCHMARKS_MICRO_H
#define TRICOLOR_BENCHMARKS_MICRO_H

#include <tricolor/collector.h>

enum { MAX_SIZES = 3, MAX_METRICS = 3, MAX_SAMPLES = 101 };

struct trial;

struct micro_case {
    const char *name;
    const char *summary; /* N stands for the size */
    void (*run)(struct trial *t);
    size_t sizes[MAX_SIZES];
    const char *metrics[MAX_METRICS]; /* each with its unit */
    size_t live_bytes;                /* for each unit of the size */
    unsigned traits;                  /* that the collector must have */
    bool is_unscaled;                 /* --scale does not apply to `sizes` */
    bool is_shape;                    /* metrics are totals, and a concurrent collector runs cycles */
};

/* The cases of one file, ended by one with no name. */
struct suite {
    const char *barrier;
    const struct micro_case *cases;
};

extern const struct suite *const inline_suites[]; /* one for each barrier, ended by null */
extern const struct suite array_suite, reference_suite, thread_suite, shape_suite;

enum interval_kind { INTERVAL_PAUSE, INTERVAL_TIME_TO_SAFEPOINT, INTERVAL_KIND_COUNT };

struct trial {
    const struct micro_case *benchmark;
    const struct tri_collector *collector;
    size_t size;
    size_t scale;                   /* a percentage, of sizes and of the time spent */
    const char *const *jvm_options; /* ended by null */

    struct tri_heap *heap;
    struct tri_mutator *m;
    tri_type node;

    /* The rest belongs to trial.c. */
    struct tri_listener listener;
    uint64_t longest_ns[INTERVAL_KIND_COUNT]; /* atomic */
    size_t sample_count;
    uint64_t deadline_ns;
    uint64_t start_ns;
    size_t counts[MAX_METRICS];
    double samples[MAX_METRICS][MAX_SAMPLES];
};

/* Runs the trial and stores each metric's median. The caller sets the first five fields of `t`, and zeroes
 * the rest. */
void run_trial(struct trial *t, double medians[MAX_METRICS]);

/* Both exit the process with a message that names the trial, unless `condition` is true. */
void require_success(const struct trial *t, bool condition, const struct tri_error *error);
void check_condition(const struct trial *t, bool condition, const char *message);

/* Returns options for a heap of `heap_bytes` under the trial's collector. The caller frees them. */
struct tri_options *create_trial_options(const struct trial *t, size_t heap_bytes);

/* Returns whether to take another sample. It restarts the timer, and is a safepoint. */
bool begin_sample(struct trial *t);

/* Restarts the timer, and returns the time that had elapsed. */
double restart_timer_ns(struct trial *t);

/* Returns the longest interval of `kind` since the previous call. */
double take_longest_ns(struct trial *t, enum interval_kind kind);

void record_sample(struct trial *t, size_t metric, double value);

/* Returns how often to repeat t->size cheap operations so that the clock can resolve them. */
size_t get_pass_count(const struct trial *t);

/* Suspends a concurrent cycle at the start of marking, until the trial ends. It is a safepoint. */
void begin_marking(struct trial *t);

struct node {
    tri_slot next;
    uint32_t id;
};

#define NEXT TRI_FIELD(struct node, next)
#define NODE_BYTES (sizeof(tri_header) + sizeof(struct node))
#define TABLE_BYTES (sizeof(tri_slot) + NODE_BYTES)

TRI_INLINE tri_ref check_allocation(const struct trial *t, tri_ref object) {
    if (TRI_UNLIKELY(tri_is_null(object)))
        require_success(t, false, tri_allocation_error(t->m));
    return object;
}

TRI_INLINE tri_ref new_node(const struct trial *t, size_t id) {
    const tri_ref node = check_allocation(t, tri_new(t->m, t->node));
    ((struct node *)tri_payload(t->m, node))->id = (uint32_t)id;
    return node;
}

TRI_INLINE size_t get_node_id(const struct trial *t, tri_ref node) {
    return tri_is_null(node) ? SIZE_MAX : ((const struct node *)tri_payload(t->m, node))->id;
}

TRI_INLINE tri_root push_array(const struct trial *t, size_t length) {
    return tri_push(t->m, check_allocation(t, tri_new_refs(t->m, length)));
}

TRI_INLINE tri_ref get_element(const struct trial *t, tri_root array, size_t index) {
    return tri_load(t->m, tri_get(array), tri_element(index));
}

/* The root is read after `value` is computed, so computing it may be a safepoint. */
TRI_INLINE void set_element(const struct trial *t, tri_root array, size_t index, tri_ref value) {
    tri_store(t->m, tri_get(array), tri_element(index), value);
}

/* Pushes an array of `length` nodes with ids from 0. It is a safepoint. */
tri_root push_table(const struct trial *t, size_t length);

/* Verifies that `table` still has all its nodes, in order up to a rotation. */
void verify_table(const struct trial *t, tri_root table);

#endif
