/* Reads the statements in which options are pasted: lines of scripts and of configuration files. */
#ifndef TRICOLOR_OPTIONS_STATEMENTS_H
#define TRICOLOR_OPTIONS_STATEMENTS_H

#include "options/tokens.h"

/* Appends the words of `text` to `words`, without keywords and the names of variables. `path` is null unless
 * the text comes from a file. */
[[nodiscard]] bool tri_read_statements(struct tri_tokens *words, const char *text, const char *path,
                                       enum tri_option_syntax syntax, struct tri_error *error);

#endif
