/* `tricolor compare` executes the runs of a plan, stores them in an output directory and summarises them.
 * `tricolor scaling` is the same command with defaults that compare GC worker counts. */
#include "commands.h"

#include "common/arguments.h"
#include "common/document.h"
#include "common/output_directory.h"
#include "compare/builds.h"
#include "compare/inputs.h"
#include "compare/join.h"
#include "compare/schedule.h"
#include "compare/setup.h"
#include "compare/summary_files.h"
#include "compare/summary_json.h"
#include "compare/table.h"
#include "compare/workers.h"
#include "report/page.h"

/* With ten runs, the confidence interval excludes the smallest and the largest, so one outlier does not widen
 * it. */
static constexpr uint64_t DEFAULT_ROUND_COUNT = 10;

/* Marks an integer of `struct request` whose option was not given. */
static constexpr uint64_t UNSET = UINT64_MAX;

#define SCALING_PAGE_NAME "scaling.html"

/* The options that are not part of the plan. */
struct compare_options {
    bool is_scaling;
    const char *output_directory;
    const char *repeat_directory;
    const char *shard_text;
    struct shard shard;
    struct tri_strings join_sources;
    bool only_prepares;
    bool only_summarises;
    bool prints_json;
};

/* Replaces each UNSET integer with its default. Returns whether any option of the plan was given. */
static bool apply_request_defaults(struct request *request) {
    const struct {
        uint64_t *value;
        uint64_t default_value;
    } integers[] = {
        {&request->scale, 100},      {&request->length, 1},
        {&request->seed, 1},         {&request->round_count, DEFAULT_ROUND_COUNT},
        {&request->warmup_count, 1}, {&request->timeout_s, 0},
    };
    bool has_plan_options = false;
    for (size_t i = 0; i < TRI_COUNT(integers); i++) {
        if (*integers[i].value == UNSET)
            *integers[i].value = integers[i].default_value;
        else
            has_plan_options = true;
    }
    for (size_t i = 0; i < REQUEST_LIST_COUNT; i++)
        has_plan_options = has_plan_options || request->lists[i].count;
    return has_plan_options;
}

/* Without plan options, the command resumes the plan that the output directory already has. */
static bool init_output_directory(const struct compare_options *options, struct request *request,
                                  struct tri_error *error) {
    const char *const directory = options->output_directory;
    const bool has_plan_options = apply_request_defaults(request);
    if (!directory)
        return tri_fail(error, TRI_BAD_INPUT, "%s needs --out DIR, the output directory",
                        options->is_scaling ? "scaling" : "compare");
    if (options->only_prepares + options->only_summarises + (options->shard_text != nullptr) > 1)
        return tri_fail(error, TRI_BAD_INPUT, "give only one of --prepare, --shard and --summarise");
    if (options->repeat_directory && has_plan_options)
        return tri_fail(error, TRI_BAD_INPUT, "--repeat takes the whole plan from %s",
                        options->repeat_directory);
    if (options->repeat_directory)
        return init_directory_from_comparison(directory, options->repeat_directory, error);
    if (options->is_scaling && (has_plan_options || !file_exists(get_plan_path(directory).text)))
        return add_scaling_defaults(request, error) && init_directory_from_request(directory, request, error);
    return !has_plan_options || init_directory_from_request(directory, request, error);
}

/* All lines are validated before any is stored. */
static bool join_hotspot_runs(const struct comparison *comparison, const struct tri_strings *sources,
                              struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct joined_line_list lines = {};
    FOR_EACH_ITEM (source, *sources)
        if (!read_joined_lines(&arena, &comparison->plan, *source, &lines, error))
            return false;
    FOR_EACH_ITEM (line, lines)
        if (!write_joined_record(comparison, line->configuration_name, line->document, error))
            return false;
    return true;
}

/* Reads all inputs and records, so that a damaged file or another build's record is reported before any run.
 */
static bool validate_stored_files(const struct comparison *comparison, struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct input_list inputs;
    struct summary summary;
    return read_inputs(&arena, comparison, &inputs, error) &&
           build_summary(&arena, comparison, &summary, error) && check_current_build(&summary, error);
}

static bool execute_runs(const struct comparison *comparison, const struct compare_options *options,
                         size_t *skipped_count, struct tri_error *error) {
    if (options->only_summarises)
        return true;
    return options->only_prepares ? prepare_comparison(comparison, error)
                                  : execute_pending_runs(comparison, options->shard, skipped_count, error);
}

static bool write_scaling_page(const struct summary *summary, struct tri_error *error) {
    const char *const directory = summary->comparison->directory;
    json_auto_t *data = page_create_data();
    page_add_input(data, "comparisons", encode_summary(summary), directory);
    json_auto_t *page = page_render(data);
    return replace_file_atomically(format_path("%s/" SCALING_PAGE_NAME, directory).text,
                                   json_string_value(page), json_string_length(page), error);
}

static void print_summary(const struct summary *summary, const struct compare_options *options) {
    const char *const directory = options->output_directory;
    if (options->prints_json) {
        json_auto_t *document = encode_summary(summary);
        json_dumpf(document, stdout, JSON_COMPACT | DOCUMENT_REAL_PRECISION);
        putchar('\n');
    } else if (summary->finished_run_count < summary->planned_run_count &&
               (options->only_prepares || options->shard_text)) {
        printf("%s has %zu of its %zu runs.\n", directory, summary->finished_run_count,
               summary->planned_run_count);
    } else {
        print_summary_tables(summary);
        printf("The results are in %s: summary.json, summary.csv and runs.csv.\n", directory);
        if (summary->comparison->plan.worker_counts.count)
            printf("The plots are in %s/" SCALING_PAGE_NAME ".\n", directory);
    }
}

static bool check_no_violation(const struct summary *summary, struct tri_error *error) {
    FOR_EACH_COMBINATION (group, combination, summary)
        if (combination->status == RUN_FAILED)
            return tri_fail(error, TRI_VIOLATION, "%s failed under %s: %s", group->workload,
                            combination->configuration_name,
                            combination->message ? combination->message : "");
    return !summary->checksum_mismatch || tri_fail(error, TRI_VIOLATION, "%s", summary->checksum_mismatch);
}

static bool run_comparison(const struct compare_options *options, struct tri_error *error) {
    SCOPED_ARENA(plan_arena);
    struct comparison comparison;
    if (!open_comparison(&plan_arena, options->output_directory, &comparison, error))
        return false;
    const bool has_worker_counts = comparison.plan.worker_counts.count > 0;
    if (options->is_scaling && !has_worker_counts)
        return tri_fail(error, TRI_BAD_INPUT, "the comparison in %s is not one of worker counts",
                        options->output_directory);
    size_t skipped_count = 0;
    if ((!options->only_summarises && !validate_stored_files(&comparison, error)) ||
        !join_hotspot_runs(&comparison, &options->join_sources, error) ||
        !execute_runs(&comparison, options, &skipped_count, error))
        return false;

    SCOPED_ARENA(summary_arena);
    struct summary summary;
    if (!write_summary_files(&summary_arena, &comparison, &summary, error) ||
        (has_worker_counts && !write_scaling_page(&summary, error)))
        return false;
    print_summary(&summary, options);
    if (!check_no_violation(&summary, error) || !check_single_build(&summary, error))
        return false;
    return !skipped_count ||
           tri_fail(error, TRI_BAD_INPUT,
                    "%zu of the combinations could not be run; the same command tries them again",
                    skipped_count);
}

static bool run_compare_or_scaling(const char *const *words, bool is_scaling, struct tri_error *error) {
    struct request request = {.scale = UNSET,
                              .length = UNSET,
                              .seed = UNSET,
                              .round_count = UNSET,
                              .warmup_count = UNSET,
                              .timeout_s = UNSET};
    struct compare_options options = {.is_scaling = is_scaling};
    const struct argument arguments[] = {
        REQUEST_ARGUMENTS(request),
        {"--out", .text = &options.output_directory},
        {"--repeat", .text = &options.repeat_directory},
        {"--shard", .text = &options.shard_text},
        {"--join", .list = &options.join_sources},
        {"--prepare", .flag = &options.only_prepares},
        {"--summarise", .flag = &options.only_summarises},
        {"--json", .flag = &options.prints_json},
        {.list = &request.lists[REQUEST_OPTIONS]},
    };
    const bool succeeded = parse_arguments(words, arguments, nullptr, error) &&
                           parse_shard(options.shard_text, &options.shard, error) &&
                           init_output_directory(&options, &request, error) &&
                           run_comparison(&options, error);
    tri_strings_free(&options.join_sources);
    free_request(&request);
    return succeeded;
}

bool command_compare(const char *const *words, struct tri_error *error) {
    return run_compare_or_scaling(words, false, error);
}

bool command_scaling(const char *const *words, struct tri_error *error) {
    return run_compare_or_scaling(words, true, error);
}
