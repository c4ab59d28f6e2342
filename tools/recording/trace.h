/* Formats events as the JSON lines that docs/recording.md specifies. Each trace_format function returns a new
 * reference, or null if allocation fails. */
#ifndef TRICOLOR_RECORDING_TRACE_H
#define TRICOLOR_RECORDING_TRACE_H

#include <tricolor/events.h>

#include <jansson.h>

/* The thread that emitted an event, and the time at which the recording's clock is 0. */
struct trace_source {
    int thread_id;
    uint64_t origin_ns;
};

bool trace_has_line_for(const struct tri_event *event);
json_t *trace_format_event(const struct tri_event *event, struct trace_source source);

/* These functions take ownership of `args`. */
json_t *trace_format_metadata(const char *name, int thread_id, json_t *args);
json_t *trace_format_point(const char *kind, const char *category, const char *name, uint64_t time_ns,
                           struct trace_source source, json_t *args);

/* These functions return an event's `args` object. */
json_t *trace_format_usage(struct tri_usage usage);
json_t *trace_format_spaces(const struct tri_survey *snapshot);
json_t *trace_format_map(const struct tri_survey *snapshot);

#endif
