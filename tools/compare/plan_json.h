/* The format of plan.json. */
#ifndef TRICOLOR_COMPARE_PLAN_JSON_H
#define TRICOLOR_COMPARE_PLAN_JSON_H

#include "plan.h"

#define PLAN_FORMAT "tricolor-comparison"

/* These two return a new reference. */
json_t *encode_plan(const struct plan *plan);
json_t *encode_flags(struct flag_list flags);

/* Validates `document` and fills `plan` from it. `path` names the document in the error message. */
[[nodiscard]] bool decode_plan(struct arena *arena, const json_t *document, const char *path,
                               struct plan *plan, struct tri_error *error);

#endif
