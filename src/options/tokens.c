/* Text becomes tokens in two passes: statements.c extracts the words of its statements, and java_command.c
 * separates the options among them from the rest of a java command. */
#include "options/tokens.h"
#include "util/array.h"

#include "options/java_command.h"
#include "options/option_list.h"
#include "options/statements.h"
#include "platform/file.h"

#include <stdlib.h>

bool tri_tokens_append(struct tri_tokens *tokens, struct tri_token token, struct tri_error *error) {
    struct tri_token *const items =
        token.text ? tri_grow_array(tokens->items, tokens->count, sizeof *items) : nullptr;
    if (!items)
        return tri_fail_native_memory(error);
    tokens->items = items;
    items[tokens->count++] = token;
    return true;
}

bool tri_tokens_expect_value(const struct tri_tokens *tokens) {
    const struct tri_token *const last = tokens->count > 0 ? &tokens->items[tokens->count - 1] : nullptr;
    return last && last->kind == TRI_TOKEN_ARGUMENT && tri_option_words(last->text) == 2;
}

/* `path` is null unless the text comes from a file. */
static bool split_text(struct tri_tokens *tokens, const char *text, const char *path,
                       enum tri_option_syntax syntax, struct tri_error *error) {
    [[gnu::cleanup(tri_tokens_free)]] struct tri_tokens words = {};
    return tri_read_statements(&words, text, path, syntax, error) &&
           tri_extract_options(tokens, &words, syntax, error);
}

bool tri_tokens_split_text(struct tri_tokens *tokens, const char *text, enum tri_option_syntax syntax,
                           struct tri_error *error) {
    return split_text(tokens, text, nullptr, syntax, error);
}

bool tri_tokens_read_file(struct tri_tokens *tokens, const char *path, enum tri_option_syntax syntax,
                          const char *location, struct tri_error *error) {
    struct tri_error cause;
    char *const text = tri_read_text_file(path, &cause);
    if (!text) {
        tri_reject_option(location, error, "Cannot read the option file '%s': %s", path, cause.message);
        error->status = cause.status;
        return false;
    }
    const bool is_split = split_text(tokens, text, path, syntax, error);
    free(text);
    return is_split;
}

void tri_tokens_free(struct tri_tokens *tokens) {
    tri_strings_free(&tokens->strings);
    free(tokens->items);
    *tokens = (struct tri_tokens){};
}
