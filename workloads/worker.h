/* The API for writing a workload: per-thread state, and the common definitions of docs/workloads.md.
 *
 * A workload is one function that sets up its data, loops on next_step and returns its checksum. The
 * allocation functions here never return null. When the heap is exhausted they leave the workload by longjmp,
 * as a Java thread would by an exception, so roots must be the only resources that a workload acquires. */
#ifndef TRICOLOR_WORKLOADS_WORKER_H
#define TRICOLOR_WORKLOADS_WORKER_H

#include "driver.h"

#include <setjmp.h>

/* The increment of the SplitMix64 generator. */
#define GAMMA UINT64_C(0x9E3779B97F4A7C15)

/* The state of one workload thread. */
struct worker {
    struct tri_mutator *m;
    tri_type types[WORKLOAD_MAX_TYPES];
    uint64_t state; /* State of the random number generator. */
    uint64_t hash;  /* Running checksum. */
    uint64_t ops;   /* Operation count, which the workload increments. */
    uint64_t index; /* Thread index, from 0. */
    const struct workload_plan *plan;
    struct tri_global **shared; /* Written by one thread during set-up; readable by all in their steps. */

    /* The remaining fields are private to the driver. */
    struct worker_group *group;
    uint64_t step_count;
    uint64_t cpu_ns;
    uint64_t last_tick_ns;
    double period_ns; /* Interval between scheduled batches; 0 if the rate is not limited. */
    uint64_t stalled_ns;
    struct completion_log *completions; /* Null unless the samples are being logged. */
    size_t bin;            /* The bin of `completions` for the samples that are not yet logged. */
    uint64_t bin_end_ns;   /* When that bin ends. */
    uint64_t logged_count; /* The samples of `latency` that have been logged. */
    struct tri_histogram latency;
    jmp_buf abort_target;
};

/* Each workload is compiled once for each barrier. BARRIER_BUILD makes the symbols distinct. */
#define WORKLOAD_SYMBOL(id, build) WORKLOAD_PASTE(id, build)
#define WORKLOAD_PASTE(id, build) workload_##id##_##build
#define DEFINE_WORKLOAD(id, ...)                                 \
    const struct workload WORKLOAD_SYMBOL(id, BARRIER_BUILD) = { \
        .name = #id, .barrier = TRI_BARRIER_NAME, __VA_ARGS__}

/* Returns how many warm-up steps precede the timed part of a workload whose STEPS is `steps`. */
TRI_INLINE uint64_t get_warm_up_steps(uint64_t steps) {
    return (steps + 2) / 3;
}

/* Returns whether the thread should run another step of a workload whose STEPS is `steps`. Waits for the
 * other threads at the end of set-up, of warm-up and of the timed part. This is a safepoint. */
bool next_step(struct worker *w, uint64_t steps);

/* Ends the current latency sample and starts the next. This is a safepoint. */
void tick(struct worker *w);

/* Subtracts from the current latency sample `ns` that the workload itself chose to wait. */
void exclude_wait_from_latency(struct worker *w, uint64_t ns);

/* A thread that the workload starts within a step of `w` calls these at its start and end. In between, it
 * counts `ops` and calls tick on `child`. */
void begin_child_worker(struct worker *child, const struct worker *w, struct tri_mutator *m);
void end_child_worker(struct worker *child);

/* These fail the run, with `error` or with the thread's allocation error, and leave the workload by longjmp.
 */
[[noreturn, gnu::cold]] void abort_workload(struct worker *w, const struct tri_error *error);
[[noreturn, gnu::cold]] void abort_out_of_memory(struct worker *w);

/* The output function of SplitMix64. Workloads use only this file's generator, which docs/workloads.md
 * specifies. */
TRI_INLINE uint64_t mix(uint64_t z) {
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
    return z ^ (z >> 31);
}

/* Returns `hash` combined with `x`. */
TRI_INLINE uint64_t fold(uint64_t hash, uint64_t x) {
    hash ^= x;
    return (hash << 23 | hash >> 41) * GAMMA + 1;
}

/* Maps 64 random bits to an integer in [0, n). */
TRI_INLINE size_t scale_to_range(uint64_t bits, size_t n) {
    return ((bits >> 32) * n) >> 32;
}

/* Returns the thread's next 64 random bits. */
TRI_INLINE uint64_t next(struct worker *w) {
    w->state += GAMMA;
    return mix(w->state);
}

/* Returns a random integer in [0, n). */
TRI_INLINE size_t below(struct worker *w, size_t n) {
    return scale_to_range(next(w), n);
}

/* Returns a random integer in [low, high]. */
TRI_INLINE size_t between(struct worker *w, size_t low, size_t high) {
    return low + below(w, high - low + 1);
}

/* Returns one thread's part of `total`, which is a quantity for all threads at scale 100. */
TRI_INLINE size_t share(const struct worker *w, size_t total) {
    return tri_max(1, total * w->plan->scale / 100 / w->plan->threads);
}

/* Returns `object`, or aborts the workload if it is null. */
TRI_INLINE tri_ref check_allocation(struct worker *w, tri_ref object) {
    if (TRI_UNLIKELY(tri_is_null(object)))
        abort_out_of_memory(w);
    return object;
}

[[gnu::cold]] tri_ref new_struct_slow(struct worker *w, tri_type type);

/* Like tri_new, for a compile-time `size_bytes` and up to two live references, `*a` and `*b`. Only the slow
 * path is a safepoint, so only that path roots the references, as a JIT compiler's stack maps would. */
TRI_INLINE tri_ref new_struct(struct worker *w, struct tri_mutator *m, const tri_type *type,
                              size_t size_bytes, tri_ref *a, tri_ref *b) {
    tri_ref object;
    if (tri_try_new(m, *type, size_bytes, &object))
        return object;
    const tri_root first = tri_push(m, a ? *a : tri_null());
    const tri_root second = tri_push(m, b ? *b : tri_null());
    object = new_struct_slow(w, *type);
    if (a)
        *a = tri_get(first);
    if (b)
        *b = tri_get(second);
    tri_pop(m, first);
    return object;
}

/* Allocates a `struct tag`. `m` must be w->m; it is passed separately because the compiler would otherwise
 * reload it after every store. `a` and `b` are null, or point to references that are updated if their objects
 * move. */
#define NEW(w, m, tag, a, b) new_struct(w, m, &(w)->types[tag##_type], sizeof(struct tag), a, b)

TRI_INLINE tri_ref new_refs(struct worker *w, size_t length) {
    return check_allocation(w, tri_new_refs(w->m, length));
}

TRI_INLINE tri_ref new_words(struct worker *w, size_t length) {
    return check_allocation(w, tri_new_words(w->m, length));
}

/* Allocates an array of `length` words with the values `first`, `first` + 1, and so on. */
TRI_INLINE tri_ref filled(struct worker *w, size_t length, uint64_t first) {
    tri_ref array;
    if (!tri_try_new_raw_words(w->m, length, &array))
        array = new_words(w, length);
    uint64_t *const words = tri_payload(w->m, array);
    for (size_t i = 0; i < length; i++)
        words[i] = first + i;
    return array;
}

/* Returns `hash` combined with every word of `array`. */
TRI_INLINE uint64_t fold_all(const struct tri_mutator *m, uint64_t hash, tri_ref array) {
    const uint64_t *const words = tri_payload(m, array);
    for (size_t i = 0, n = tri_length(m, array); i < n; i++)
        hash = fold(hash, words[i]);
    return hash;
}

/* Loads an element of a rooted array. */
TRI_INLINE tri_ref element(struct tri_mutator *m, tri_root array, size_t index) {
    return tri_load(m, tri_get(array), tri_element(index));
}

/* Stores into a rooted array. The root is read after `value` is evaluated, so the expression for `value` may
 * contain a safepoint. */
TRI_INLINE void set_element(struct tri_mutator *m, tri_root array, size_t index, tri_ref value) {
    tri_store(m, tri_get(array), tri_element(index), value);
}

/* Like set_element, for a field of a rooted object. */
TRI_INLINE void set_field(struct tri_mutator *m, tri_root object, tri_field field, tri_ref value) {
    tri_store(m, tri_get(object), field, value);
}

/* Folds every word of every non-null element of `arrays` into w->hash. This is a safepoint. */
TRI_INLINE void fold_arrays(struct worker *w, tri_root arrays) {
    for (size_t i = 0, n = tri_length(w->m, tri_get(arrays)); i < n; i++) {
        const tri_ref array = element(w->m, arrays, i);
        if (!tri_is_null(array))
            w->hash = fold_all(w->m, w->hash, array);
        tri_poll(w->m);
    }
}

/* Defines types[tag_type] for a `struct tag`. The variable arguments are its reference fields. */
#define DEFINE_TYPE(heap, types, error, tag, ...)                                                         \
    define_struct(heap, &(types)[tag##_type], #tag, sizeof(struct tag), (const tri_field[]){__VA_ARGS__}, \
                  sizeof((const tri_field[]){__VA_ARGS__}) / sizeof(tri_field), error)

TRI_INLINE bool define_struct(struct tri_heap *heap, tri_type *type, const char *name, size_t size_bytes,
                              const tri_field *fields, size_t field_count, struct tri_error *error) {
    const struct tri_layout layout = {
        .name = name, .size_bytes = size_bytes, .fields = fields, .field_count = field_count};
    return tri_define_type(heap, &layout, type, error);
}

#endif
