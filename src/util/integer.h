/* HotSpot's syntax for integers and sizes. */
#ifndef TRICOLOR_UTIL_INTEGER_H
#define TRICOLOR_UTIL_INTEGER_H

#include <stdint.h>

/* Parses an optional minus sign, decimal or 0x digits, and at most one of the suffixes k, m, g and t. Returns
 * false if `text` is malformed or the value overflows. */
[[nodiscard]] bool tri_parse_integer(const char *text, int64_t *value);

#endif
