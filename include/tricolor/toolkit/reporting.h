/* What a collector reports besides its phases: counters, stalls, occupancy and log lines. */
#ifndef TRICOLOR_TOOLKIT_REPORTING_H
#define TRICOLOR_TOOLKIT_REPORTING_H

#include <tricolor/events.h>
#include <tricolor/toolkit/layout.h>

TRI_BEGIN_DECLS

/* ---- Counters ---- */

/* The members of tri_common_counters that a collector adds to. */
extern const struct tri_counter TRI_COPIED;             /* The bytes of objects that were moved. */
extern const struct tri_counter TRI_PROMOTED;           /* The bytes that young collections promoted. */
extern const struct tri_counter TRI_BARRIER_SLOW_PATHS; /* The calls of a barrier's slow path. */

/* Adds `amount` to a common counter, or to one of the descriptor's `counters`. Any thread may call it. It is
 * an atomic addition to shared memory, so add in batches. */
void tri_count(struct tri_heap *heap, const struct tri_counter *counter, uint64_t amount);

/* Returns whether -XX:+MeasureFloatingGarbage is set. */
bool tri_should_measure_floating_garbage(const struct tri_heap *heap);

/* Traces the heap and records how much of `marked_words` is unreachable. Call it in the pause that ends a
 * concurrent marking, if tri_should_measure_floating_garbage is true. The descriptor must have `colour`. */
void tri_measure_floating_garbage(struct tri_heap *heap, size_t marked_words);

/* ---- Stalls ---- */

/* Reports that the calling mutator has waited for the collector since `start_ns`. Stalls and assists
 * that are shorter than 10 microseconds are summed, and reach the listeners as one event for many. */
void tri_report_stall(struct tri_heap *heap, const char *cause, uint64_t start_ns);

/* Returns the current time, as the `start_ns` of an assist. With a `start_ns` from tri_now_ns instead, the
 * assist's CPU time is underestimated if the thread has recently slept or been preempted. */
uint64_t tri_begin_assist(void);

/* Reports that the calling mutator has done GC work since `start_ns`. It counts as a stall, and the part for
 * which the thread was running counts as GC CPU time. */
void tri_report_assist(struct tri_heap *heap, const char *cause, uint64_t start_ns);

/* Like tri_report_assist, for assists that take well under a microsecond, so that timing each would slow them
 * down. The caller times one in every `sample_period`, which must be at least 1. */
void tri_report_sampled_assist(struct tri_heap *heap, const char *cause, uint64_t start_ns,
                               size_t sample_period);

/* ---- Occupancy ---- */

/* The occupancy of a space or a region. */
struct tri_space {
    const char *name;         /* Spaces that have the same name are totalled as one kind. */
    enum tri_space_role role; /* The space's part in a generational heap. */
    struct tri_range words;   /* The committed words. */
    size_t top;               /* All objects are below this word. */
    size_t used_words;        /* The total size of the objects. */
};

/* The occupancy snapshot that the descriptor's `survey` hook adds spaces to. */
struct tri_surveyor;

/* Returns whether the snapshot includes an address map. If not, one total for each kind of space suffices. */
bool tri_survey_has_map(const struct tri_surveyor *surveyor);

/* Adds `space` to the snapshot. */
void tri_survey_add_space(struct tri_surveyor *surveyor, struct tri_space space);

/* ---- The log ---- */

/* Logs one line of at most 255 bytes, for example:
 *     tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc,heap", "Eden: %zuK", eden_kib); */
void tri_log(struct tri_heap *heap, tri_gc_id gc, enum tri_log_level level, const char *tags,
             const char *format, ...) TRI_PRINTF(5, 6);

/* Logs a space's occupancy before and after a collection, as "NAME: 12K->3K(16K)". */
void tri_log_space(struct tri_heap *heap, tri_gc_id gc, const char *name, size_t before_words,
                   size_t after_words, size_t capacity_words);

TRI_END_DECLS

#endif
