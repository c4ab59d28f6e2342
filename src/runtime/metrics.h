/* A heap's measurements other than phase durations: counters, stalls and occupancy snapshots. */
#ifndef TRICOLOR_RUNTIME_METRICS_H
#define TRICOLOR_RUNTIME_METRICS_H

#include <tricolor/collector.h>

struct tri_metrics {
    bool measures_floating_garbage;                /* Fixed at creation. */
    size_t counter_count;                          /* Fixed at creation. */
    struct tri_reading counters[TRI_MAX_COUNTERS]; /* Each `value` is atomic, relaxed. */
    uint64_t allocated_words_at_reset;             /* Atomic, relaxed. */
};

[[nodiscard]] bool tri_metrics_init(struct tri_heap *heap, struct tri_error *error);

/* Appends the counters' values to `statistics`. */
void tri_metrics_read(struct tri_heap *heap, struct tri_statistics *statistics);

void tri_metrics_reset(struct tri_heap *heap);

/* These take the occupancy snapshots at the start and the end of an outermost pause. */
void tri_metrics_begin_pause(struct tri_heap *heap);
void tri_metrics_end_pause(struct tri_heap *heap);

/* Prepares the calling thread, which is attaching, to measure the CPU time of its assists. */
void tri_metrics_attach_thread(void);

/* Excludes the calling thread from the counter "mutator-gc-cpu". It is for a mutator that the heap owns, all
 * of whose CPU time is a GC thread's. */
void tri_metrics_mark_gc_thread(void);

/* Calls the collector's `collect` hook, and reports its duration as a stall of the requesting mutator. */
void tri_call_collector(struct tri_request *request);

/* Fills `survey`, in a pause or while the caller is in the suspendible set. The address map takes a few more
 * microseconds. occupancy.c defines it. */
void tri_snapshot_occupancy(struct tri_heap *heap, struct tri_survey *survey, bool includes_map);

#endif
