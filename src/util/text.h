/* String comparisons, and a list that owns formatted strings. */
#ifndef TRICOLOR_UTIL_TEXT_H
#define TRICOLOR_UTIL_TEXT_H

#include "util/error.h"

#include <stdarg.h>
#include <string.h>

/* Returns false if either string is null. */
TRI_INLINE bool tri_is_same_string(const char *a, const char *b) {
    return a && b && a[0] == b[0] && strcmp(a, b) == 0;
}

/* Returns the part of `text` after `prefix`, or null if `text` does not start with `prefix`. */
TRI_INLINE const char *tri_skip_prefix(const char *text, const char *prefix) {
    const size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : nullptr;
}

/* `names` is null-terminated. `name` may be null. */
bool tri_is_in_list(const char *name, const char *const *names);

/* A list that owns its strings. A string's address is stable until tri_strings_free. A zeroed list is
 * empty. */
struct tri_strings {
    char **items;
    size_t count;
};

/* Appends a formatted string and returns it. Ends the process if native memory is exhausted. */
char *tri_strings_add(struct tri_strings *strings, const char *format, ...) TRI_PRINTF(2, 3);

/* Like tri_strings_add, but returns null if native memory is exhausted. */
[[nodiscard]] char *tri_strings_try_add(struct tri_strings *strings, const char *format, ...)
    TRI_PRINTF(2, 3);

/* Returns the strings as a null-terminated array, which is valid until the list changes. */
const char *const *tri_strings_get_items(const struct tri_strings *strings);

/* Frees the strings and leaves the list empty. */
void tri_strings_free(struct tri_strings *strings);

#endif
