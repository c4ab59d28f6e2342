/* The variables that pasted text assigns. The environment's variables are never read. */
#ifndef TRICOLOR_OPTIONS_VARIABLES_H
#define TRICOLOR_OPTIONS_VARIABLES_H

#include "options/patterns.h"
#include "options/tokens.h"

struct tri_assignment {
    const char *name;
    const char *location;
    /* The value, if it has no options. Otherwise this is null, and the value is the tokens with this
     * assignment's id. */
    const char *scalar;
    bool is_complete; /* The value has ended, so a reference to `name` refers to it. */
};

struct tri_variables {
    struct tri_tokens *tokens;
    struct tri_error *error;
    struct tri_assignment
        *assignments; /* An assignment's id is its index plus 1. The caller frees the array. */
    size_t count;
    size_t current_id; /* The assignment whose value is being read, or 0. */
};

/* Returns whether `name` has no lower-case letter. Unlike such a variable, a key of a configuration file may
 * be repeated without losing its earlier value. */
bool tri_is_shell_variable_name(const char *name);

/* Sets `current_id` to a new assignment. `name` and `location` must be owned by `tokens`. */
[[nodiscard]] bool tri_begin_assignment(struct tri_variables *variables, const char *name,
                                        const char *location);

/* Completes the assignment `current_id`, and sets that to `outer_id`. */
[[nodiscard]] bool tri_end_assignment(struct tri_variables *variables, size_t outer_id);

/* Returns the id of the last complete assignment to the variable, or 0. */
size_t tri_find_assignment(const struct tri_variables *variables, const char *name, size_t name_length);

/* Returns the assignment `id`, or null if `id` is 0. */
const struct tri_assignment *tri_get_assignment(const struct tri_variables *variables, size_t id);

/* Moves the value of the assignment `id` to the end of `tokens`, as part of the assignment `current_id`. */
[[nodiscard]] bool tri_move_value(struct tri_variables *variables, size_t id);

/* Returns a copy of `word`, owned by `tokens`, with scalar values and defaults in place of the references to
 * them. Returns null if native memory is exhausted. */
const char *tri_expand_scalars(struct tri_variables *variables, const char *word);

#endif
