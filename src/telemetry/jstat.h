/* The counters that jstat shows, and their layout in HotSpot's PerfData format, version 2.0. */
#ifndef TRICOLOR_TELEMETRY_JSTAT_H
#define TRICOLOR_TELEMETRY_JSTAT_H

#include <tricolor/events.h>

enum { TRI_JSTAT_EDEN, TRI_JSTAT_S0, TRI_JSTAT_S1, TRI_JSTAT_OLD, TRI_JSTAT_METASPACE, TRI_JSTAT_SPACES };
enum { TRI_JSTAT_YOUNG, TRI_JSTAT_FULL, TRI_JSTAT_CYCLE, TRI_JSTAT_COLLECTORS };

/* Pause counts and durations by kind of collection. The initial state is all zeros. */
struct tri_jstat_pauses {
    uint64_t counts[TRI_JSTAT_COLLECTORS];
    uint64_t total_ns[TRI_JSTAT_COLLECTORS];
    const char *cause; /* Null between collections. */
    const char *last_cause;
};

struct tri_jstat {
    uint64_t created_epoch_ms;
    uint64_t uptime_ns;
    struct tri_usage spaces[TRI_JSTAT_SPACES];
    struct tri_jstat_pauses pauses;
};

/* An event callback whose context is a struct tri_jstat_pauses. */
void tri_jstat_on_event(void *pauses, const struct tri_event *event);

/* Sets all of `jstat->spaces` but metaspace from `snapshot`. Free space counts as eden until eden's capacity
 * reaches `eden_bytes`, and otherwise as old space. */
void tri_jstat_set_spaces(struct tri_jstat *jstat, const struct tri_survey *snapshot, size_t eden_bytes);

/* Writes the counters to `memory`, which must be zeroed before the first call. Every call uses the same
 * layout, so another process may read concurrently. */
void tri_jstat_write(const struct tri_jstat *jstat, void *memory, size_t size_bytes);

#endif
