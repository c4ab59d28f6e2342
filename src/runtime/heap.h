/* The private state of a heap. */
#ifndef TRICOLOR_RUNTIME_HEAP_H
#define TRICOLOR_RUNTIME_HEAP_H

#include "platform/arena.h"
#include "platform/pages.h"
#include "runtime/background_task.h"
#include "runtime/cycle.h"
#include "runtime/finalizer.h"
#include "runtime/fork.h"
#include "runtime/metrics.h"
#include "runtime/overhead_limit.h"
#include "runtime/perf_data.h"
#include "runtime/references.h"
#include "runtime/roots.h"
#include "runtime/tlab.h"
#include "runtime/types.h"
#include "runtime/world.h"
#include "telemetry/stream.h"
#include "util/error.h"

/* The innermost pause in progress. */
struct tri_pause_frame {
    const struct tri_phase *phase; /* Null outside a pause. */
    tri_gc_id gc;
    uint64_t nested_ns;    /* The total duration of the pauses nested in this one. */
    uint64_t predicted_ns; /* From tri_report_prediction, or 0. */
};

struct tri_heap {
    /* Fixed once the heap has been created. */
    const struct tri_collector *collector;
    void *collector_state; /* The `self` argument of the collector's hooks. */
    struct tri_settings *settings;
    struct tri_arena *arena;
    struct tri_objects objects;
    tri_slot *handles; /* Null if references are direct. */
    struct tri_range pinned_space;
    struct tri_range zeroed_range; /* From tri_heap_set_zeroed_range. */
    uint64_t created_ns;
    size_t first_word; /* The start of the collector's part of the reservation. */
    size_t extent_words;
    size_t max_bytes;
    size_t extra_address_bytes; /* From tri_heap_reserve_extra_address_space. */
    size_t max_thread_roots;
    struct tri_tlab_policy tlab_policy;
    bool should_pretouch;
    bool uses_huge_pages;
    bool allows_explicit_gc;
    bool has_escape_analysis;
    bool should_verify_before;
    bool should_verify_after;
    struct tri_pages verifier_pages; /* Empty unless pauses run the verifier. */

    struct tri_lock cleanups_lock;
    struct tri_cleanup *cleanups; /* Guarded by `cleanups_lock`. The newest is first. */

    /* Each of these components documents the synchronisation of its fields. */
    struct tri_stream stream;
    struct tri_phase_statistics *phase_statistics; /* Guarded by stream.lock. Null if they are disabled. */
    struct tri_metrics metrics;
    struct tri_types types;
    struct tri_roots roots;
    struct tri_references references;
    struct tri_finalizer_thread finalizer;
    struct tri_overhead_limit overhead_limit;
    struct tri_quota pinned_quota;
    struct tri_pinned_space *pinned; /* Guarded by pinned_quota.lock. Null until the first allocation. */
    struct tri_world world;
    struct tri_cycle cycle;
    struct tri_background_task background_task;
    struct tri_perf_data perf_data;
    struct tri_fork fork;

    /* These change only in a pause. */
    struct tri_pause_frame pause;
    uint64_t collection_count;

    int64_t next_gc_id; /* Changes in a pause, or on the cycle thread while that is in the suspendible set. */
};

/* Replaces heap->collector with a wrapper that never collects, for -XX:-CollectGarbage. */
[[nodiscard]] bool tri_create_no_gc_wrapper(struct tri_heap *heap, struct tri_error *error);

#endif
