/* The listener that records a histogram of each phase's durations. Callers of the read and reset functions
 * must have acquired the stream's lock. */
#ifndef TRICOLOR_TELEMETRY_PHASE_STATISTICS_H
#define TRICOLOR_TELEMETRY_PHASE_STATISTICS_H

#include <tricolor/histogram.h>
#include <tricolor/statistics.h>

enum tri_phase_row_kind { TRI_PHASE_ROW_CONCURRENT, TRI_PHASE_ROW_STOPPED, TRI_PHASE_ROW_PER_WORKER };

struct tri_phase_row {
    const struct tri_phase *phase;
    const struct tri_phase *parent;
    enum tri_phase_row_kind kind;
    struct tri_histogram durations;
};

/* This struct must start out zeroed. It is large, but a row's pages are touched only when its phase first
 * runs. */
struct tri_phase_statistics {
    struct tri_listener listener;
    uint64_t reset_ns; /* Time before this instant is not recorded. */
    size_t row_count;
    struct tri_histogram pauses;
    struct tri_phase_row rows[TRI_MAX_PHASES];
};

struct tri_listener *tri_phase_statistics_init_listener(struct tri_phase_statistics *recorder);
void tri_phase_statistics_read(const struct tri_phase_statistics *recorder,
                               struct tri_statistics *statistics);
void tri_phase_statistics_reset(struct tri_phase_statistics *recorder, uint64_t now_ns);

#endif
