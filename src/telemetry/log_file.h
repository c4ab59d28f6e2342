/* A log file with HotSpot's rotation: gc.log is the current file, and gc.log.0, gc.log.1 and so on are a ring
 * of archived files. */
#ifndef TRICOLOR_TELEMETRY_LOG_FILE_H
#define TRICOLOR_TELEMETRY_LOG_FILE_H

#include "telemetry/log_spec.h"

#include <stdio.h>

struct tri_log_file {
    const char *pattern;
    char path[PATH_MAX];
    int owner_pid; /* The process that opened `stream`, or 0 for a pipe, a link or a device. */
    struct tri_log_rotation rotation;
    FILE *stream;
    uint64_t size_bytes;
    unsigned next_archive_index;
};

/* Expands %p, %t and %hn in `pattern`, creates missing directories, and archives an existing log file.
 * `pattern` must outlive `file`. */
[[nodiscard]] bool tri_log_file_open(struct tri_log_file *file, const char *pattern,
                                     struct tri_log_rotation rotation, struct tri_error *error);

/* Writes all of `text` to the current file, and then rotates that file if it is full. The child of a
 * fork first opens a file of its own. Sets errno on failure. */
[[nodiscard]] bool tri_log_file_write(struct tri_log_file *file, const char *text, size_t length);

void tri_log_file_close(struct tri_log_file *file);

#endif
