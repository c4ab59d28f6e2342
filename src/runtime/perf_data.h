/* The thread that publishes a heap's counters in the file that jstat reads. */
#ifndef TRICOLOR_RUNTIME_PERF_DATA_H
#define TRICOLOR_RUNTIME_PERF_DATA_H

#include "platform/perf_file.h"
#include "telemetry/jstat.h"

#include <tricolor/platform.h>

struct tri_perf_data {
    struct tri_thread thread;
    bool has_thread;
    struct tri_perf_file file; /* Open if `id` is nonzero. */
    int id; /* The id in the file's name, or 0 if there is no file. Fixed once the heap has been created. */
    struct tri_signal changed; /* Notified after `has_started` or `is_terminating` is set. */
    bool has_started;   /* Atomic. Release by the thread after it sets `id`, acquire by the heap's creator. */
    bool has_collector; /* Atomic. Release by the heap's creator, acquire by the thread. */
    bool is_terminating; /* Atomic, relaxed. */
    struct tri_listener listener;
    struct tri_jstat_pauses pauses; /* Guarded by heap->stream.lock. */
};

/* Starts the thread if the flags enable perf data. Failure to create the file is only a warning. The file is
 * created before the collector, so that jstat can attach while a large heap is still being pretouched. */
[[nodiscard]] bool tri_perf_data_start_thread(struct tri_heap *heap, struct tri_error *error);

/* Tells the thread that the collector exists, so that it may sample the heap's occupancy. */
void tri_perf_data_begin_sampling(struct tri_heap *heap);

/* Joins the thread, if there is one, which removes the file. */
void tri_perf_data_stop_thread(struct tri_heap *heap);

/* In the child of a fork: closes the parent's file without removing it. The child has no file of its own. */
void tri_perf_data_reset_in_child(struct tri_heap *heap);

#endif
