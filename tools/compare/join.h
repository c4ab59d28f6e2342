/* Implements --join, which adds the JSON lines that scripts/hotspot printed to a comparison as runs. */
#ifndef TRICOLOR_COMPARE_JOIN_H
#define TRICOLOR_COMPARE_JOIN_H

#include "plan.h"

struct joined_line {
    const char *configuration_name;
    json_t *document; /* The validated line, which is stored uninterpreted. */
};

struct joined_line_list {
    LIST_MEMBERS(struct joined_line);
};

/* Appends the lines of a file to `lines`. `source` is FILE, or NAME=@FILE to name their configuration. Fails
 * if a line's workload, thread count, scale, length or seed is not in the plan. */
[[nodiscard]] bool read_joined_lines(struct arena *arena, const struct plan *plan, const char *source,
                                     struct joined_line_list *lines, struct tri_error *error);

#endif
