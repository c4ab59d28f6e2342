/* An open comparison: an output directory and its plan. docs/compare.md describes the directory's files. */
#ifndef TRICOLOR_COMPARE_COMPARISON_H
#define TRICOLOR_COMPARE_COMPARISON_H

#include "plan.h"

#include "common/digest.h"

struct comparison {
    const char *directory;
    struct plan plan;
    json_t *plan_document;     /* The content of plan.json, which is copied to other files uninterpreted. */
    struct digest plan_digest; /* The digest of `plan_document`. */
};

/* Fails if `directory` has no valid plan. The comparison is valid until `arena` is freed. */
[[nodiscard]] bool open_comparison(struct arena *arena, const char *directory, struct comparison *comparison,
                                   struct tri_error *error);

#endif
