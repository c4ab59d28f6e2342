#include "svg_export.h"
#include "browser.h"
#include "page.h"

#include "common/files.h"
#include "common/json_access.h"
#include "common/new_file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* page/export.js creates this element. The page's data cannot contain the tag, because its "<" is escaped. */
static const char plots_tag[] = "<script id=\"plots\" type=\"application/json\">";

static struct path get_plot_path(const json_t *plot, const char *output_directory) {
    return format_path("%s/%s", output_directory, get_string_member(plot, "name"));
}

static bool check_files_absent(const json_t *plots, const char *output_directory, struct tri_error *error) {
    FOR_EACH_JSON_ITEM (plot, plots) {
        const struct path path = get_plot_path(plot, output_directory);
        struct stat status;
        if (lstat(path.text, &status) == 0)
            return tri_fail(error, TRI_BAD_INPUT,
                            "'%s' exists already; remove it, or give --svg another directory", path.text);
    }
    return true;
}

json_t *svg_export_render(json_t *data, const char *output_directory, struct tri_error *error) {
    struct path browser;
    if (!browser_find(&browser, error) || !check_directory_writable(output_directory, error))
        return nullptr;
    json_auto_t *export_data = json_copy(data);
    json_object_set_new(export_data, "isExport", json_true());
    json_auto_t *page = page_render(export_data);
    char *const document = browser_dump_dom(browser.text, json_string_value(page), output_directory, error);
    if (!document)
        return nullptr;
    const char *const element = strstr(document, plots_tag);
    json_auto_t *plots =
        element ? json_loads(element + strlen(plots_tag), JSON_DISABLE_EOF_CHECK, nullptr) : nullptr;
    free(document);
    const bool succeeded =
        (plots || tri_fail(error, TRI_BAD_INPUT, "'%s' did not run the page; --svg needs Chromium or Chrome",
                           browser.text)) &&
        (json_array_size(plots) || tri_fail(error, TRI_BAD_INPUT, "the inputs have no results to plot")) &&
        check_files_absent(plots, output_directory, error);
    return succeeded ? json_incref(plots) : nullptr;
}

bool svg_export_write(const json_t *plots, const char *output_directory, struct tri_error *error) {
    FOR_EACH_JSON_ITEM (plot, plots) {
        const struct path path = get_plot_path(plot, output_directory);
        FILE *const file = open_new_file(path.text);
        if (file)
            fputs(get_string_member(plot, "svg"), file);
        if (file && close_new_file(file, path.text))
            continue;
        tri_fail(error, TRI_BAD_INPUT, "cannot write '%s': %s", path.text, strerror(errno));
        for (size_t i = 0; i < plot_index; i++)
            unlink(get_plot_path(json_array_get(plots, i), output_directory).text);
        return false;
    }
    return true;
}
