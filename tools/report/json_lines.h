/* Reads a file that has one JSON value per line. Parsing dominates the cost of a report, so several threads
 * parse batches of lines in parallel. */
#ifndef TRICOLOR_REPORT_JSON_LINES_H
#define TRICOLOR_REPORT_JSON_LINES_H

#include <tricolor/base.h>

#include <jansson.h>

/* `value` is a borrowed reference, or null unless the line has exactly one JSON value. The visitor must
 * deep-copy whatever it retains: the next call may run on another thread while this thread frees `value`. */
typedef bool visit_line_fn(void *context, size_t line_number, json_t *value, struct tri_error *error);

/* Calls `visit` on each non-blank line in file order, until `visit` returns false or no more can be read. If
 * ferror(file) is set on return, errno has the cause. */
[[nodiscard]] bool visit_json_lines(const char *path, FILE *file, size_t first_line, visit_line_fn *visit,
                                    void *context, struct tri_error *error);

#endif
