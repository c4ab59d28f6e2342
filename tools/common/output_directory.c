#include "output_directory.h"

#include "document.h"
#include "json_access.h"

struct path get_plan_path(const char *directory) {
    return format_path("%s/plan.json", directory);
}

/* plan.json is the first file that a process creates, so it is tested for after the directory is listed. If
 * the listing has a file that a concurrent shard wrote, plan.json then exists too, and the directory is not
 * mistaken for an unrelated one. */
bool read_stored_plan(const char *directory, const char *format, json_t **plan, struct tri_error *error) {
    *plan = nullptr;
    if (!*directory || strlen(directory) > PATH_MAX / 2)
        return tri_fail(error, TRI_BAD_INPUT, "the output directory's name is %s",
                        *directory ? "too long" : "empty");
    [[gnu::cleanup(tri_strings_free)]] struct tri_strings names = {};
    if (!list_directory(directory, &names, error))
        return false;
    const struct path path = get_plan_path(directory);
    if (file_exists(path.text)) {
        *plan = read_versioned_document(path.text, format, error);
        return *plan != nullptr;
    }
    return !names.count ||
           tri_fail(
               error, TRI_BAD_INPUT,
               "%s has no plan.json and contains other files, such as %s, so it is not an output directory",
               directory, names.items[0]);
}

bool claim_output_directory(const char *directory, const json_t *plan, struct tri_error *error) {
    const struct path path = get_plan_path(directory);
    if (!write_document_if_absent(path.text, plan, error))
        return false;
    json_auto_t *stored_plan = read_versioned_document(path.text, get_string_member(plan, "format"), error);
    if (!stored_plan)
        return false;
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)plan, key, value)
        if (!json_equal(value, json_object_get(stored_plan, key)))
            return tri_fail(
                error, TRI_BAD_INPUT,
                "%s contains the results of another plan, which differs in its '%s'; choose a new "
                "output directory",
                directory, key);
    return true;
}
