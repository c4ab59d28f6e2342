/* Converts option text, option files and command-line arguments into tokens. */
#ifndef TRICOLOR_OPTIONS_TOKENS_H
#define TRICOLOR_OPTIONS_TOKENS_H

#include "util/text.h"

enum tri_option_syntax {
    TRI_AT_FILE_SYNTAX,
    TRI_VM_OPTIONS_FILE_SYNTAX,
    TRI_FLAGS_FILE_SYNTAX,
    TRI_ENVIRONMENT_SYNTAX, /* JAVA_TOOL_OPTIONS */
    TRI_ARGUMENT_SYNTAX,    /* One command-line argument, which the shell has already unquoted. */
};

enum tri_token_kind {
    TRI_TOKEN_ARGUMENT, /* Corresponds to one command-line argument. */
    TRI_TOKEN_SKIPPED,  /* Pasted text that is not an option, such as a main class. */
    TRI_TOKEN_WARNING,  /* A message about the pasted text. */
};

struct tri_token {
    enum tri_token_kind kind;
    const char *text;
    const char *location; /* The file and line, or null unless the token comes from a file. */
    size_t assignment_id; /* Identifies the assignment whose value has the token, or is 0. */
    bool is_list_item;    /* The token is in a YAML list, which need not be a list of options. */
};

/* A zeroed list is empty. */
struct tri_tokens {
    struct tri_token *items;
    size_t count;
    struct tri_strings strings; /* Owns the strings that `items` point to. */
};

/* The next three functions append to `tokens`. */
[[nodiscard]] bool tri_tokens_split_text(struct tri_tokens *tokens, const char *text,
                                         enum tri_option_syntax syntax, struct tri_error *error);

/* `location` is the file and line of the option that names `path`, or null. */
[[nodiscard]] bool tri_tokens_read_file(struct tri_tokens *tokens, const char *path,
                                        enum tri_option_syntax syntax, const char *location,
                                        struct tri_error *error);

/* A null `token.text` means that allocating it failed. */
[[nodiscard]] bool tri_tokens_append(struct tri_tokens *tokens, struct tri_token token,
                                     struct tri_error *error);

/* Returns whether the last token is an option such as "-cp", so that the next word is its value. */
bool tri_tokens_expect_value(const struct tri_tokens *tokens);

void tri_tokens_free(struct tri_tokens *tokens);

#endif
