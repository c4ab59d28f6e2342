/* `tricolor report`: renders recordings and comparisons as one HTML page, or as SVG files. */
#include "commands.h"
#include "common/arguments.h"

#include "compare/summary.h"
#include "report/digest.h"
#include "report/memory.h"
#include "report/page.h"
#include "report/svg_export.h"
#include "util/text.h"

#include <sys/stat.h>

/* The number of individual spans in a page, which is divided among its recordings. More spans make the page
 * larger and slower to open. */
static constexpr size_t PAGE_SPAN_BUDGET = 30'000;
static constexpr size_t MIN_RECORDING_SPAN_BUDGET = 6000;

static json_t *digest_file(const char *path, size_t span_budget, struct tri_error *error) {
    struct recording recording;
    json_t *const digest =
        recording_read(&recording, path, error) ? digest_recording(&recording, span_budget) : nullptr;
    if (digest && !recording.end_event)
        fprintf(stderr, "tricolor: '%s' is truncated; the report covers the recorded part\n", path);
    recording_free(&recording);
    return digest;
}

static bool add_input(json_t *data, const char *path, size_t span_budget, struct tri_error *error) {
    struct stat status;
    const bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    json_t *const input =
        is_directory ? load_summary_json(path, error) : digest_file(path, span_budget, error);
    if (input)
        page_add_input(data, is_directory ? "comparisons" : "recordings", input, path);
    return input;
}

/* Either destination may be null. The plots are drawn first, so that a failure of the browser leaves no page.
 */
static bool write_outputs(json_t *data, const char *page_path, const char *svg_directory,
                          struct tri_error *error) {
    json_auto_t *plots = svg_directory ? svg_export_render(data, svg_directory, error) : json_array();
    return plots && (!page_path || page_write(data, page_path, error)) &&
           svg_export_write(plots, svg_directory, error);
}

static bool write_report(const struct tri_strings *inputs, const char *page_path, const char *svg_directory,
                         struct tri_error *error) {
    if (!inputs->count || (!page_path && !svg_directory))
        return tri_fail(error, TRI_BAD_INPUT,
                        "%s; usage: tricolor report FILE|DIR... [-o FILE.html] [--svg DIR]",
                        inputs->count ? "no -o given, and no --svg" : "no recording or comparison given");
    if (svg_directory && !*svg_directory)
        return tri_fail(error, TRI_BAD_INPUT, "--svg needs a directory, but its value is empty");
    report_install_json_allocator();
    json_t *const data = page_create_data();
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < inputs->count; i++)
        succeeded = add_input(data, inputs->items[i],
                              tri_max(PAGE_SPAN_BUDGET / inputs->count, MIN_RECORDING_SPAN_BUDGET), error);
    succeeded = succeeded && write_outputs(data, page_path, svg_directory, error);
    json_decref(data);
    return succeeded;
}

bool command_report(const char *const *argv, struct tri_error *error) {
    struct tri_strings inputs = {};
    struct tri_strings jvm_options = {};
    const char *page_path = nullptr;
    const char *svg_directory = nullptr;
    const struct argument arguments[] = {{"input", .list = &inputs},
                                         {"-o", .text = &page_path},
                                         {"--svg", .text = &svg_directory},
                                         {.list = &jvm_options}};
    const bool succeeded =
        parse_arguments(argv, arguments, nullptr, error) &&
        (jvm_options.count ? tri_fail(error, TRI_BAD_INPUT, "report takes no JVM-style option, but got '%s'",
                                      jvm_options.items[0])
                           : write_report(&inputs, page_path, svg_directory, error));
    tri_strings_free(&inputs);
    tri_strings_free(&jvm_options);
    return succeeded;
}
