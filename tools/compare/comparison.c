#include "comparison.h"

#include "plan_json.h"

#include "common/output_directory.h"

bool open_comparison(struct arena *arena, const char *directory, struct comparison *comparison,
                     struct tri_error *error) {
    json_auto_t *document = nullptr;
    if (!read_stored_plan(directory, PLAN_FORMAT, &document, error))
        return false;
    if (!document)
        return tri_fail(error, TRI_BAD_INPUT, "there is no comparison in %s", directory);
    *comparison = (struct comparison){.directory = directory,
                                      .plan_document = retain_json(arena, document),
                                      .plan_digest = compute_json_digest(document)};
    return decode_plan(arena, document, get_plan_path(directory).text, &comparison->plan, error);
}
