/* Separates the JVM's options from the other words of pasted text, such as a main class and its arguments. */
#ifndef TRICOLOR_OPTIONS_JAVA_COMMAND_H
#define TRICOLOR_OPTIONS_JAVA_COMMAND_H

#include "options/tokens.h"

/* Appends copies of `words` to `tokens`, and marks those that are not options as skipped. */
[[nodiscard]] bool tri_extract_options(struct tri_tokens *tokens, const struct tri_tokens *words,
                                       enum tri_option_syntax syntax, struct tri_error *error);

#endif
