/* The options in a variable apply where it is assigned, because pasted text often omits the command that uses
 * it. A reference moves them to its own position, so that they apply once and in the order that the shell
 * would give. */
#include "options/variables.h"
#include "util/array.h"

#include "options/option_list.h"

#include <ctype.h>
#include <stdlib.h>

static constexpr size_t MAX_ASSIGNMENTS = 10'000;

/* Limits a scalar and an expanded word, which could otherwise double with each assignment. */
static constexpr size_t MAX_VALUE_BYTES = 4096;

bool tri_is_shell_variable_name(const char *name) {
    while (*name && !islower((unsigned char)*name))
        name++;
    return !*name;
}

size_t tri_find_assignment(const struct tri_variables *variables, const char *name, size_t name_length) {
    for (size_t id = variables->count; id > 0; id--) {
        const struct tri_assignment *const assignment = &variables->assignments[id - 1];
        if (assignment->is_complete && strncmp(assignment->name, name, name_length) == 0 &&
            !assignment->name[name_length])
            return id;
    }
    return 0;
}

const struct tri_assignment *tri_get_assignment(const struct tri_variables *variables, size_t id) {
    return id ? &variables->assignments[id - 1] : nullptr;
}

static void remove_tokens(struct tri_tokens *tokens, size_t assignment_id) {
    size_t kept_count = 0;
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->items[i].assignment_id != assignment_id)
            tokens->items[kept_count++] = tokens->items[i];
    tokens->count = kept_count;
}

bool tri_move_value(struct tri_variables *variables, size_t id) {
    struct tri_tokens *const tokens = variables->tokens;
    for (size_t i = 0, count = tokens->count; i < count; i++) {
        struct tri_token token = tokens->items[i];
        if (token.assignment_id != id)
            continue;
        token.assignment_id = variables->current_id;
        if (!tri_tokens_append(tokens, token, variables->error))
            return false;
    }
    remove_tokens(tokens, id);
    return true;
}

bool tri_begin_assignment(struct tri_variables *variables, const char *name, const char *location) {
    if (variables->count == MAX_ASSIGNMENTS)
        return tri_reject_option(location, variables->error, "Too many assignments: the limit is %zu",
                                 MAX_ASSIGNMENTS);
    struct tri_assignment *const assignments =
        tri_grow_array(variables->assignments, variables->count, sizeof *assignments);
    if (!assignments)
        return tri_fail_native_memory(variables->error);
    variables->assignments = assignments;
    assignments[variables->count++] = (struct tri_assignment){.name = name, .location = location};
    variables->current_id = variables->count;
    return true;
}

/* If the value of the assignment `id` has no options, replaces its tokens with one skipped token. */
static bool convert_to_scalar(struct tri_variables *variables, size_t id) {
    struct tri_tokens *const tokens = variables->tokens;
    struct tri_assignment *const assignment = &variables->assignments[id - 1];
    char value[MAX_VALUE_BYTES] = "";
    for (size_t i = 0; i < tokens->count; i++) {
        const char *const text = tokens->items[i].text;
        if (tokens->items[i].assignment_id != id)
            continue;
        if (*text == '@' || tri_starts_with_jvm_option(text))
            return true;
        const size_t length = strlen(value);
        snprintf(value + length, sizeof value - length, "%s%s", length ? " " : "", text);
    }
    remove_tokens(tokens, id);
    assignment->scalar = tri_strings_try_add(&tokens->strings, "%s", value);
    if (!assignment->scalar)
        return tri_fail_native_memory(variables->error);
    return !*value ||
           tri_tokens_append(tokens,
                             (struct tri_token){.kind = TRI_TOKEN_SKIPPED,
                                                .text = tri_strings_try_add(&tokens->strings, "%s=%s",
                                                                            assignment->name, value),
                                                .location = assignment->location,
                                                .assignment_id = id},
                             variables->error);
}

/* Removes the value of the assignment `id`, with a warning for each heap size or collector in it. */
static bool discard_value(struct tri_variables *variables, size_t id) {
    struct tri_tokens *const tokens = variables->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        struct tri_token *const token = &tokens->items[i];
        if (token->assignment_id != id || !tri_find_size_or_collector(token->text))
            continue;
        token->kind = TRI_TOKEN_WARNING;
        token->assignment_id = 0;
        token->text = tri_strings_try_add(
            &tokens->strings, "%s is not applied, because a later assignment replaces the value of %s",
            token->text, variables->assignments[id - 1].name);
        if (!token->text)
            return tri_fail_native_memory(variables->error);
    }
    remove_tokens(tokens, id);
    return true;
}

bool tri_end_assignment(struct tri_variables *variables, size_t outer_id) {
    const size_t id = variables->current_id;
    struct tri_assignment *const assignment = &variables->assignments[id - 1];
    const size_t replaced_id =
        tri_is_shell_variable_name(assignment->name)
            ? tri_find_assignment(variables, assignment->name, strlen(assignment->name))
            : 0;
    assignment->is_complete = true;
    variables->current_id = outer_id;
    return (!replaced_id || discard_value(variables, replaced_id)) && convert_to_scalar(variables, id);
}

const char *tri_expand_scalars(struct tri_variables *variables, const char *word) {
    char expanded[MAX_VALUE_BYTES] = "";
    size_t length = 0;
    while (*word) {
        const struct tri_variable_reference reference = tri_parse_variable_reference(word);
        const size_t id =
            reference.length ? tri_find_assignment(variables, reference.name, reference.name_length) : 0;
        const char *const value = id ? variables->assignments[id - 1].scalar : reference.default_value;
        const size_t value_length = !value ? 1 : id ? strlen(value) : reference.default_length;
        if (length + value_length >= sizeof expanded)
            break;
        memcpy(expanded + length, value ? value : word, value_length);
        length += value_length;
        expanded[length] = '\0';
        word += value ? reference.length : 1;
        if (id && value) /* The variable is used, so it is no longer reported as skipped. */
            remove_tokens(variables->tokens, id);
    }
    return tri_strings_try_add(&variables->tokens->strings, "%s%s", expanded, word);
}
