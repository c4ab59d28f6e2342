#include "util/suggestion.h"

#include <tricolor/base.h>

#include <ctype.h>
#include <string.h>

static constexpr size_t MAX_COMPARED_LENGTH = 63;

static bool is_same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Counts insertions, deletions, substitutions and transpositions of adjacent letters, ignoring case: the
 * optimal string alignment distance. */
static size_t compute_edit_distance(const char *a, const char *b) {
    const size_t a_length = strnlen(a, MAX_COMPARED_LENGTH);
    const size_t b_length = strnlen(b, MAX_COMPARED_LENGTH);

    /* cost[i][j] is the distance between the first i letters of `a` and the first j letters of `b`. */
    uint8_t cost[MAX_COMPARED_LENGTH + 1][MAX_COMPARED_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t min_cost = i + j;
            if (i > 0 && j > 0)
                min_cost = tri_min(tri_min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                   cost[i - 1][j - 1] + (is_same_letter(a[i - 1], b[j - 1]) ? 0U : 1U));
            if (i > 1 && j > 1 && is_same_letter(a[i - 1], b[j - 2]) && is_same_letter(a[i - 2], b[j - 1]))
                min_cost = tri_min(min_cost, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)min_cost;
        }
    }
    return cost[a_length][b_length];
}

void tri_suggestion_add_candidate(struct tri_suggestion *suggestion, const char *candidate) {
    const size_t distance = compute_edit_distance(suggestion->input, candidate);
    if (!suggestion->best_match || distance < suggestion->distance) {
        suggestion->best_match = candidate;
        suggestion->distance = distance;
    }
}

void tri_suggestion_add_candidates(struct tri_suggestion *suggestion, const char *const *candidates) {
    for (; *candidates; candidates++)
        tri_suggestion_add_candidate(suggestion, *candidates);
}
