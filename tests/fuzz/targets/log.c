/* -Xlog options, one a line, without their "-Xlog". */
#include "fuzz/fuzz.h"

#include "telemetry/log_spec.h"

static void check_log_spec(const struct tri_log_spec *spec) {
    TRI_CHECK((spec->target == TRI_LOG_TO_FILE) == (*spec->path != '\0'), "a file and its name disagree");
    TRI_CHECK(spec->rotation.file_count <= TRI_MAX_LOG_FILES && spec->decorators < 1U << TRI_DECORATOR_COUNT,
              "a value is out of range");
    for (size_t i = 0; i < spec->selector_count; i++) {
        const struct tri_log_selector *const selector = &spec->selectors[i];
        TRI_CHECK(selector->tag_count > 1 ||
                      tri_log_selector_matches(selector, selector->tag_count ? selector->tags[0] : "gc"),
                  "a selector does not select its own tag");
    }
}

bool fuzz_parse(char *text, size_t, struct tri_error *error) {
    for (const char *line; (line = strsep(&text, "\n"));) {
        struct tri_log_spec spec;
        if (!fuzz_check_message("-Xlog", tri_log_spec_parse(line, &spec, error), error))
            return false;
        check_log_spec(&spec);
    }
    return true;
}
