#include "compare_harness.h"

#include <stdarg.h>
#include <stdlib.h>

const json_t *run_with_json(const char *arguments) {
    static json_t *json;
    const struct cli_result run = run_cli("%s --json", arguments);
    json_decref(json);
    return json = parse_cli_json(&run);
}

json_t *load_json_file(const char *format, ...) {
    static json_t *json;
    char path[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    json_decref(json);
    json = json_load_file(path, 0, nullptr);
    cr_assert(json, "cannot read %s", path);
    return json;
}

const json_t *find_json_value(const json_t *json, const char *path) {
    char copy[256];
    snprintf(copy, sizeof copy, "%s", path);
    for (char *rest = copy, *key; (key = strsep(&rest, "."));)
        json = json_is_array(json) ? json_array_get(json, strtoul(key, nullptr, 10))
                                   : json_object_get(json, key);
    return json;
}

void expect_bad_input(const char *arguments, const char *expected_message) {
    const struct cli_result run = run_cli("%s", arguments);
    expect_failure(&run, TRI_BAD_INPUT, expected_message);
}

void expect_output(const char *arguments, enum tri_status status, const char *expected_text) {
    const struct cli_result run = run_cli("%s", arguments);
    cr_expect_eq(run.status, (int)status, "%s: status %d\n%s", arguments, run.status, run.err);
    expect_substring(run.out, expected_text);
}

void skip_without_simulator(void) {
    if (strstr(run_cli("stress --mode simulate --runs 1").err, "no simulator"))
        cr_skip_test("this build has no simulator");
}
