/* Spelling suggestions for error messages: finds the known name that is closest to a mistyped one. */
#ifndef TRICOLOR_UTIL_SUGGESTION_H
#define TRICOLOR_UTIL_SUGGESTION_H

#include <stddef.h>

/* The caller sets `input`, zeroes the other fields, and adds the candidates. */
struct tri_suggestion {
    const char *input;
    const char *best_match; /* The first of the closest candidates, or null if none was added. */
    size_t distance;        /* The edit distance from `input` to `best_match`. */
};

void tri_suggestion_add_candidate(struct tri_suggestion *suggestion, const char *candidate);

/* `candidates` is null-terminated. */
void tri_suggestion_add_candidates(struct tri_suggestion *suggestion, const char *const *candidates);

#endif
