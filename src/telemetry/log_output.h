/* One destination of the log, with its selectors, its decorators and its buffered lines. */
#ifndef TRICOLOR_TELEMETRY_LOG_OUTPUT_H
#define TRICOLOR_TELEMETRY_LOG_OUTPUT_H

#include "telemetry/log_file.h"

struct tri_log_line {
    uint64_t time_ns;
    uint64_t uptime_ns;
    enum tri_log_level level;
    const char *tags;
    const char *text;
};

struct tri_log_output {
    struct tri_log_output *next;
    struct tri_log_spec spec; /* The last spec that named this output, with the rotation of all of them. */
    /* From all specs that named this output. The last one that matches a line applies. */
    struct tri_log_selector *selectors;
    size_t selector_count;
    int widths[TRI_DECORATOR_COUNT]; /* Each decoration is padded to the greatest width that it has had. */

    FILE *pending; /* A memory stream that writes to `buffer`. */
    char *buffer;
    size_t buffer_bytes;
    bool is_out_of_memory; /* Buffering a line has failed. */

    FILE *stream; /* Null if the target is a file. */
    struct tri_log_file file;
    bool has_failed; /* A write has failed, so later lines are discarded. */
};

/* Merges `spec` into the output that it names, and adds that output to the list if it is missing. Returns
 * false if native memory is exhausted. */
[[nodiscard]] bool tri_log_outputs_configure(struct tri_log_output **outputs,
                                             const struct tri_log_spec *spec);

/* Flushes and frees every output, and leaves the list empty. */
void tri_log_outputs_close(struct tri_log_output **outputs);

[[nodiscard]] bool tri_log_output_open(struct tri_log_output *output, FILE *console, struct tri_error *error);
bool tri_log_output_has_enabled_selector(const struct tri_log_output *output);
bool tri_log_output_is_enabled(const struct tri_log_output *output, enum tri_log_level level,
                               const char *tags);

/* Buffers `line` until the next flush, and does no I/O. */
void tri_log_output_add_line(struct tri_log_output *output, const struct tri_log_line *line);
void tri_log_output_flush(struct tri_log_output *output);

#endif
