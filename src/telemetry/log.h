/* The -Xlog listener, which writes a heap's events in the format of JDK 11. */
#ifndef TRICOLOR_TELEMETRY_LOG_H
#define TRICOLOR_TELEMETRY_LOG_H

#include <tricolor/events.h>

#include <stdio.h>

struct tri_log;

/* `specs` is a null-terminated list of -Xlog options, each without its "-Xlog". Output for stdout goes to
 * `console`. Returns null on failure. */
[[nodiscard]] struct tri_log *tri_log_open(const char *const *specs, FILE *console, struct tri_error *error);
struct tri_listener *tri_log_get_listener(struct tri_log *log);
void tri_log_close(struct tri_log *log);

#endif
