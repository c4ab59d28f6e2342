/* Creating, destroying and inspecting heaps. A process may have many heaps. Unless a function here takes a
 * mutator, any thread may call it, attached or not, and it is not a safepoint. */
#ifndef TRICOLOR_HEAP_H
#define TRICOLOR_HEAP_H

#include <tricolor/events.h>
#include <tricolor/mutator.h>
#include <tricolor/options.h>
#include <tricolor/platform.h>
#include <tricolor/statistics.h>

TRI_BEGIN_DECLS

/* Creates a heap. `options` is a possibly empty string of JVM-style options, such as
 * "-Xmx64m -XX:+UseConcMarkSweepGC". Returns null on failure. */
struct tri_heap *tri_heap_create(const char *options, struct tri_error *error);

/* As tri_heap_create, with parsed options. It does not modify `options`, which can create further heaps. */
struct tri_heap *tri_heap_create_with(const struct tri_options *options, struct tri_error *error);

/* Destroys the heap, after waiting for a running finalizer to return. Every mutator must have detached, and
 * no other call on the heap may be in progress. */
void tri_heap_destroy(struct tri_heap *heap);

/* A summary of a heap's state. */
struct tri_heap_info {
    const char *collector;    /* The collector's name. */
    const char *barrier;      /* The TRI_BARRIER_NAME of the collector's barrier.h. */
    size_t max_bytes;         /* The maximum heap size. */
    struct tri_usage usage;   /* The heap's occupancy. A whole TLAB counts as used once it is allocated. */
    size_t pinned_bytes;      /* The total size of the pinned objects. */
    size_t metaspace_bytes;   /* The total size of the types' metadata. */
    size_t types;             /* The number of types that the program has defined and are not unloaded. */
    size_t mutators;          /* The number of mutators, including the finalizer thread if it has started. */
    uint64_t allocated_bytes; /* The total allocation of all mutators, up to each one's last TLAB refill. */
    size_t metadata_bytes;    /* The heap's native memory, excluding side tables. */
    int jstat_id;             /* The process id to pass to jstat, or 0 without UsePerfData. */
};

/* Returns the heap's current state. While mutators run, the fields are not one atomic snapshot. */
struct tri_heap_info tri_heap_info(struct tri_heap *heap);

/* Returns the `usage` of tri_heap_info, at a much lower cost. */
struct tri_usage tri_heap_usage(const struct tri_heap *heap);

/* Stores the heap's occupancy, by kind of space and by address, in `*survey`. It waits for a pause in
 * progress to end, so a mutator must call it inside a blocking region. */
void tri_heap_survey(struct tri_heap *heap, struct tri_survey *survey);

/* Adds a listener for the heap's events. `*listener` must stay valid until the heap is destroyed. A listener
 * must not call this function. */
void tri_heap_listen(struct tri_heap *heap, struct tri_listener *listener);

/* Stores in `*statistics` the counters, and the pauses and phases that have ended, since the heap was created
 * or the statistics were reset. A listener must not call this function. */
void tri_heap_statistics(struct tri_heap *heap, struct tri_statistics *statistics);

/* Resets the statistics. A listener must not call this function. */
void tri_heap_reset_statistics(struct tri_heap *heap);

/* Stops the world and checks every reachable object and edge. Returns false, with TRI_VIOLATION, if one is
 * invalid. A safepoint. */
bool tri_heap_verify(struct tri_mutator *m, struct tri_error *error);

/* ---- Phase breakpoints, with which one mutator controls a concurrent collector in a test ---- */

/* Starts a cycle if none is running, and returns true once the collector is parked just before the phase
 * named `phase`. Returns false if the cycle ends without reaching it, or the collector has no cycles. Until
 * tri_run_to_idle, cycles start only on request. A safepoint. */
bool tri_run_to(struct tri_mutator *m, const char *phase);

/* Waits until the current cycle and all requested cycles have ended, and returns control of cycles to the
 * collector. A safepoint. */
void tri_run_to_idle(struct tri_mutator *m);

TRI_END_DECLS

#endif
