/* The workloads of docs/workloads.md over C pointers: one thread's state, and the common definitions.
 *
 * A workload is one function that sets up, loops on next_step, frees all that it has, and returns its
 * checksum. */
#ifndef TRICOLOR_BENCHMARKS_PLAIN_H
#define TRICOLOR_BENCHMARKS_PLAIN_H

#include "allocator.h"

#define GAMMA UINT64_C(0x9E3779B97F4A7C15)

enum { MAX_THREADS = 1024 };

struct plan {
    uint64_t threads;
    uint64_t scale;
    uint64_t seed;
    uint64_t length;
};

/* Measurements of the timed stage. */
struct stats {
    uint64_t ops;
    uint64_t cpu_ns;
    uint64_t stalled_ns;
    struct tri_histogram latency;
};

struct worker {
    uint64_t state;
    uint64_t hash;
    uint64_t index;
    struct plan plan;
    struct thread_group *group;
    uint64_t step_count;
    uint64_t last_sample_ns;
    struct stats stats;
};

struct result {
    uint64_t checksum;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t cpu_ns;
    struct stats threads;
    struct tri_histogram pauses;
};

typedef uint64_t workload_fn(struct worker *w);
workload_fn run_trees, run_window, run_cache, run_splay, run_graph, run_fragment;

/* Runs all the threads to their end. */
void run_thread_group(workload_fn *workload, struct plan plan, struct result *result);

/* Returns whether to run another step; `steps` is the timed step count at length 1. Between stages it
 * waits for the other threads. */
bool next_step(struct worker *w, uint64_t steps);

void record_latency(struct worker *w);

TRI_INLINE uint64_t mix_bits(uint64_t z) {
    z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
    return z ^ (z >> 31);
}

TRI_INLINE uint64_t next_random(struct worker *w) {
    return mix_bits(w->state += GAMMA);
}

TRI_INLINE size_t random_below(struct worker *w, size_t n) {
    return ((next_random(w) >> 32) * n) >> 32;
}

TRI_INLINE size_t random_between(struct worker *w, size_t low, size_t high) {
    return low + random_below(w, high - low + 1);
}

TRI_INLINE size_t get_thread_share(const struct worker *w, size_t total) {
    return tri_max(1, total * w->plan.scale / 100 / w->plan.threads);
}

TRI_INLINE uint64_t fold_hash(uint64_t hash, uint64_t x) {
    return ((hash ^ x) << 23 | (hash ^ x) >> 41) * GAMMA + 1;
}

TRI_INLINE uint64_t fold_words(uint64_t hash, const uint64_t *words, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = fold_hash(hash, words[i]);
    return hash;
}

TRI_INLINE uint64_t *new_filled_words(size_t length, uint64_t first) {
    uint64_t *const words = allocate_data(length * sizeof *words);
    for (size_t i = 0; i < length; i++)
        words[i] = first + i;
    return words;
}

TRI_INLINE void free_words(uint64_t *words, size_t length) {
    free_object(words, length * sizeof *words);
}

/* An array of null pointers. */
TRI_INLINE void *new_pointers(size_t length) {
    return __builtin_memset(allocate_object(length * sizeof(void *)), 0, length * sizeof(void *));
}

TRI_INLINE void free_pointers(void *pointers, size_t length) {
    free_object(pointers, length * sizeof(void *));
}

#endif
