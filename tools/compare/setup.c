#include "setup.h"

#include "inputs.h"
#include "launch.h"
#include "plan_json.h"
#include "records.h"

#include "common/output_directory.h"

bool init_directory_from_request(const char *directory, const struct request *request,
                                 struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct plan original_plan;
    struct plan plan;
    struct input_list inputs;
    json_auto_t *stored_plan = nullptr;
    if (!build_plan(&arena, request, &original_plan, error) ||
        !copy_plan_inputs(&arena, &original_plan, &plan, &inputs, error) ||
        !read_stored_plan(directory, PLAN_FORMAT, &stored_plan, error))
        return false;

    /* The trial runs read the original input files, so that their error messages name those. */
    if (!stored_plan && !launch_trial_runs(&original_plan, error))
        return false;
    json_auto_t *document = encode_plan(&plan);
    return claim_output_directory(directory, document, error) && write_inputs(directory, inputs, error);
}

bool init_directory_from_comparison(const char *directory, const char *source_directory,
                                    struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct comparison source;
    struct input_list inputs;
    struct minimum_heap_list minimums;
    if (!open_comparison(&arena, source_directory, &source, error) ||
        !read_inputs(&arena, &source, &inputs, error) ||
        !read_minimum_heaps(&arena, &source, &minimums, error))
        return false;

    /* read_stored_plan rejects a directory that has unrelated files. */
    json_auto_t *stored_plan = nullptr;
    if (!read_stored_plan(directory, PLAN_FORMAT, &stored_plan, error) ||
        !claim_output_directory(directory, source.plan_document, error) ||
        !write_inputs(directory, inputs, error))
        return false;
    struct comparison copy = source;
    copy.directory = directory;
    FOR_EACH_ITEM (minimum, minimums) {
        minimum->is_copied = true;
        if (!write_minimum_heap(&copy, minimum, error))
            return false;
    }
    return true;
}
