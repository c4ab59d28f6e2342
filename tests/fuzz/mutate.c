/* Random bytes seldom get past Jansson, so most of these mutations replace a whole token or line. */
#include "fuzz.h"

#include "util/random.h"

static const char *const edge_case_tokens[] = {
    "0",          "-1",
    "1",          "0.5",
    "65536",      "2147483648",
    "4294967296", "9223372036854775807",
    "1e15",       "1e-320",
    "1e308",      "99999999999999999999",
    "8t",         "0x",
    "nan",        "null",
    "true",       "[]",
    "{}",         "\"\"",
    "\"x\"",      "()",
    "%s%n",       "\xFF",
    "\xC3\xA9",   "\xEF\xBB\xBF",
    "\\",         "\r",
    "'",          "",
};

struct span {
    size_t start;
    size_t end;
};

static struct span find_token_span(const uint8_t *data, size_t size, size_t offset, const char *delimiters) {
    struct span span = {offset, offset};
    while (span.start > 0 && !strchr(delimiters, data[span.start - 1]))
        span.start--;
    while (span.end < size && !strchr(delimiters, data[span.end]))
        span.end++;
    return span;
}

size_t fuzz_mutate(uint8_t *data, size_t size, size_t max_size, uint64_t seed) {
    static const char *const delimiters[] = {" \n,:=[]{}()", " \n,:=[]{}()\"+", "\n"};
    struct tri_random random = tri_random_create_stream(seed, 0);
    const char *const between = delimiters[tri_random_below(&random, TRI_COUNT(delimiters))];
    struct span old = find_token_span(data, size, tri_random_below(&random, size + 1), between);
    uint8_t replacement[256];
    size_t length = 0;
    switch (tri_random_below(&random, 8)) {
    case 0:
        return old.start + tri_random_below(&random, old.end - old.start + 1);
    case 1:
        old.start = old.end = old.start + tri_random_below(&random, old.end - old.start + 1);
        replacement[length++] = (uint8_t)tri_random_next(&random);
        break;
    case 2:
    case 3: {
        const struct span other = find_token_span(data, size, tri_random_below(&random, size + 1), between);
        length = tri_min(other.end - other.start, sizeof replacement);
        memcpy(replacement, data + other.start, length);
        break;
    }
    default:
        for (const char *rest = edge_case_tokens[tri_random_below(&random, TRI_COUNT(edge_case_tokens))];
             *rest; rest++)
            replacement[length++] = (uint8_t)*rest;
    }
    const size_t new_size = size - (old.end - old.start) + length;
    if (new_size > max_size)
        return size;
    memmove(data + old.start + length, data + old.end, size - old.end);
    memcpy(data + old.start, replacement, length);
    return new_size;
}
