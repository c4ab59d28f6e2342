/* The durations of a heap's pauses and phases, and its counters. tri_heap_statistics fills these. */
#ifndef TRICOLOR_STATISTICS_H
#define TRICOLOR_STATISTICS_H

#include <tricolor/events.h>

/* A summary of durations. The percentiles come from a histogram, and overestimate by at most 1/32. */
struct tri_timing {
    uint64_t count;     /* The number of samples. */
    uint64_t total_ns;  /* Their sum. */
    uint64_t median_ns; /* The 50th percentile. */
    uint64_t p99_ns;    /* The 99th percentile. */
    uint64_t max_ns;    /* The longest sample. */
};

/* The durations of one phase. */
struct tri_phase_timing {
    const char *name;         /* The `name` of its struct tri_phase. */
    const char *parent;       /* The name of the pause that contains the phase, or null. */
    bool stw;                 /* The phase runs with the world stopped. */
    bool per_worker;          /* Each sample is one worker's time on one kind of work, not a step's time. */
    struct tri_timing timing; /* The summary of the samples. */
};

/* A counter and its value. */
struct tri_reading {
    const struct tri_counter *counter; /* The counter's name, unit and description. */
    uint64_t value;                    /* The value, in `counter->unit`. */
};

enum {
    TRI_MAX_PHASES = 128, /* The length of `tri_statistics.phases`. */
    TRI_MAX_COUNTERS = 32 /* The length of `tri_statistics.readings`. */
};

/* The stop-the-world phases that have no parent, including "time-to-safepoint", do not overlap. Their sum
 * equals the total of `pauses`, except for the time spent on verification and on resuming the mutators. */
struct tri_statistics {
    struct tri_timing pauses; /* Each sample runs from the request to stop the mutators until they resume. */

    size_t phase_count;                             /* The number of valid elements in `phases`. */
    struct tri_phase_timing phases[TRI_MAX_PHASES]; /* In the order in which they first began. */
    size_t reading_count;                           /* The number of valid elements in `readings`. */
    struct tri_reading readings[TRI_MAX_COUNTERS];  /* The runtime's counters and the collector's. */
};

#endif
