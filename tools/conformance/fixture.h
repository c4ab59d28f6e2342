/* A test fixture for the conformance suite and the heap tests: a heap that is verified before and after every
 * pause, an attached mutator, a node type, and a captured log. Every failure is fatal. */
#ifndef TRICOLOR_CONFORMANCE_FIXTURE_H
#define TRICOLOR_CONFORMANCE_FIXTURE_H

#include <tricolor/collector.h>

struct node {
    tri_slot next;
    tri_slot other;
    uint64_t id;
    uint64_t check; /* Always ~id, so that corruption is detected. */
};

#define NEXT TRI_FIELD(struct node, next)
#define OTHER TRI_FIELD(struct node, other)

struct fixture {
    struct tri_heap *heap;
    struct tri_mutator *m;
    tri_type node_type;
    bool collects_concurrently; /* Whether tri_collect runs a concurrent cycle. Set by the caller. */
    struct tri_listener listener;
    struct tri_lock lock; /* Guards `log`, `log_bytes` and `log_file`. */
    char *log;            /* One line per log message, and "name (cause)" for each phase that began. */
    size_t log_bytes;
    FILE *log_file;
    size_t collection_count; /* Pauses that had a cause. Accessed with relaxed atomics. */
};

unsigned get_collector_traits(const char *collector);

/* Returns 2 if the collector keeps half of its heap empty, and 1 otherwise. */
size_t get_heap_size_factor(const char *collector);

/* A nonzero `heap_bytes` fixes the heap size at exactly `heap_bytes` times get_heap_size_factor, however
 * small that is. */
struct fixture *fixture_open(const char *collector, size_t heap_bytes, const char *options);
struct fixture *fixture_open_unverified(const char *collector, size_t heap_bytes, const char *options);

/* `extra_options` is null, or a null-terminated list of options that are applied after `options`. */
struct fixture *fixture_open_with(const char *collector, size_t heap_bytes, const char *options,
                                  const char *const *extra_options, bool verifies_heap);

/* Verifies the heap, and destroys it with the fixture. */
void fixture_close(struct fixture *fixture);

/* Collects until all current garbage has been found, and waits for the finalizers. */
void fixture_collect(struct fixture *fixture);

/* Checks that `result` is null and that the allocation error of `m` contains `expected_message`. */
void fixture_expect_allocation_error(struct tri_mutator *m, tri_ref result, const char *expected_message);

tri_ref fixture_new_node(const struct fixture *fixture, struct tri_mutator *m, uint64_t id);

/* Checks that `node` is not null, freed or overwritten, and returns its id. */
uint64_t fixture_get_node_id(struct tri_mutator *m, tri_ref node);

static inline size_t fixture_count_nodes_in(const struct fixture *fixture, size_t size_bytes) {
    return size_bytes / (fixture->node_type.size_words * TRI_WORD_BYTES);
}

/* Pushes a root to a new list whose node ids run from `count` down to 1. */
tri_root fixture_push_list(struct fixture *fixture, size_t count);
void fixture_expect_list(struct fixture *fixture, tri_ref list, size_t count);

/* Pushes a root to a new array in which each node's id is its index. */
tri_root fixture_push_array(struct fixture *fixture, size_t length);

/* Pushes a root to a new reference object. */
tri_root fixture_push_reference(struct fixture *fixture, enum tri_strength strength, tri_root referent,
                                tri_root queue);
bool fixture_is_cleared(struct fixture *fixture, tri_root reference);

/* Empties `queue`, and returns the number of references removed. */
size_t fixture_drain_queue(struct fixture *fixture, tri_root queue);

/* Stores in each element of `array` the interned bytes of its index. */
void fixture_intern_indexes(struct tri_mutator *m, const struct tri_global *array);

/* Loads a type named "plain", which has one static field. */
bool fixture_load_type(struct fixture *fixture, tri_ref loader, size_t native_bytes, tri_type *type);

/* Allocates garbage until `pause_count` more pauses named `phase` have begun. */
void fixture_allocate_until(struct fixture *fixture, const char *phase, size_t pause_count);

/* Returns the number of captured log lines that start with `prefix`. */
size_t fixture_count_log_lines(struct fixture *fixture, const char *prefix);

/* Returns the value of the one %zu in `format`, from the last captured log line that matches. */
size_t fixture_scan_last_value(struct fixture *fixture, const char *format);
void fixture_clear_log(struct fixture *fixture);

size_t fixture_get_used_bytes(struct fixture *fixture);
void fixture_verify_heap(struct tri_mutator *m);

/* fixture_run_threads runs `body` on `count` new threads, each with its own mutator. fixture->m is blocked
 * until they exit. */
typedef void fixture_thread_fn(struct fixture *fixture, struct tri_mutator *m, unsigned thread_index,
                               void *context);
void fixture_run_threads(struct fixture *fixture, unsigned count, fixture_thread_fn *body, void *context);

#endif
