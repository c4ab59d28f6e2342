#include "util/integer.h"

#include <ctype.h>
#include <errno.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

bool tri_parse_integer(const char *text, int64_t *value) {
    static const char suffixes[] = "kmgt";
    const char *const digits = text + (text[0] == '-');
    if (!isdigit((unsigned char)digits[0]))
        return false;
    char *end = nullptr;
    errno = 0;
    const int64_t unscaled = strtoll(text, &end, tolower((unsigned char)digits[1]) == 'x' ? 16 : 10);
    int64_t unit = 1;
    if (*end) {
        const char *const suffix = strchr(suffixes, tolower((unsigned char)*end));
        if (!suffix || end[1])
            return false;
        unit <<= 10 * (suffix - suffixes + 1);
    }
    return errno == 0 && !ckd_mul(value, unscaled, unit);
}
