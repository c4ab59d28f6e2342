#include "page.h"
#include "memory.h"

#include "common/new_file.h"
#include "common/provenance.h"

#include <errno.h>
#include <string.h>

/* CMakeLists.txt assembles the template from page/ and D3. */
static const unsigned char template_bytes[] = {
#embed "report-template.html" suffix(, 0)
};
static const char *const report_template = (const char *)template_bytes;

static const char placeholder[] = "{{data}}";

json_t *page_create_data(void) {
    return json_pack("{ss s[] s[]}", "version", TRI_VERSION, "recordings", "comparisons");
}

void page_add_input(json_t *data, const char *array_key, json_t *input, const char *path) {
    json_object_set_new(input, "path", make_json_string(path));
    json_array_append_new(json_object_get(data, array_key), input);
}

/* Escapes every "<" in `json`, so that no name can close the script element that contains the data. */
static void print_page(FILE *file, const char *json) {
    const char *const insertion_point = strstr(report_template, placeholder);
    fwrite(report_template, 1, (size_t)(insertion_point - report_template), file);
    for (; *json; json++)
        if (*json == '<')
            fputs("\\u003c", file);
        else
            putc_unlocked(*json, file);
    fputs(insertion_point + strlen(placeholder), file);
}

json_t *page_render(const json_t *data) {
    char *const json = json_dumps(data, JSON_COMPACT);
    char *text = nullptr;
    size_t length = 0;
    FILE *const out = json ? open_memstream(&text, &length) : nullptr;
    if (!out)
        report_exit_out_of_memory();
    print_page(out, json);
    json_t *const bytes = !ferror(out) && fclose(out) == 0 ? json_stringn_nocheck(text, length) : nullptr;
    if (!bytes)
        report_exit_out_of_memory();
    free(text);
    free(json);
    return bytes;
}

bool page_write(const json_t *data, const char *path, struct tri_error *error) {
    json_auto_t *bytes = page_render(data);
    FILE *const file = open_new_file(path);
    if (!file && errno == EEXIST)
        return tri_fail(error, TRI_BAD_INPUT, "'%s' exists already; remove it, or give -o another name",
                        path);
    if (file)
        fwrite(json_string_value(bytes), 1, json_string_length(bytes), file);
    return (file && close_new_file(file, path)) ||
           tri_fail(error, TRI_BAD_INPUT, "cannot write '%s': %s", path, strerror(errno));
}
