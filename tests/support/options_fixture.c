#include "options_fixture.h"

#include "util/text.h"

static constexpr size_t MAX_OWNED_COUNT = 4096;

static struct tri_strings owned_texts;
static struct tri_options *owned_options[MAX_OWNED_COUNT];
static struct tri_settings *owned_settings[MAX_OWNED_COUNT];
static size_t options_count;
static size_t settings_count;

void tear_down_options_fixture(void) {
    remove_scratch_directory();
    tri_strings_free(&owned_texts);
    while (options_count > 0)
        tri_options_free(owned_options[--options_count]);
    while (settings_count > 0)
        tri_settings_free(owned_settings[--settings_count]);
}

const char *load_text_file(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    cr_assert(file, "cannot read %s", path);
    const size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    return tri_strings_add(&owned_texts, "%.*s", (int)length, text);
}

static struct tri_options *new_options(void) {
    struct tri_error error;
    cr_assert_lt(options_count, MAX_OWNED_COUNT);
    return owned_options[options_count++] = tri_options_new(&error);
}

struct tri_options *parse_options(const char *text) {
    struct tri_error error;
    struct tri_options *options = new_options();
    cr_assert(tri_options_add_text(options, text, &error), "%s: %s", text, error.message);
    return options;
}

struct tri_settings *resolve_options(const struct tri_options *options) {
    struct tri_error error;
    struct tri_settings *settings = tri_settings_resolve(options, &error);
    cr_assert(settings, "%s", error.message);
    cr_assert_lt(settings_count, MAX_OWNED_COUNT);
    return owned_settings[settings_count++] = settings;
}

struct tri_settings *resolve_text(const char *text) {
    return resolve_options(parse_options(text));
}

const char *get_rejection(const char *text) {
    struct tri_error error;
    struct tri_options *options = new_options();
    cr_assert(!tri_options_add_text(options, text, &error) || !tri_settings_resolve(options, &error),
              "accepted: %s", text);
    cr_expect_eq(error.status, TRI_BAD_INPUT);
    return tri_strings_add(&owned_texts, "%s", error.message);
}

const char *capture_notices(const struct tri_options *options) {
    const struct tri_settings *settings = resolve_options(options);
    FILE *const saved_stderr = stderr;
    stderr = fopen("stderr.txt", "w");
    tri_settings_print_notices(settings);
    fclose(stderr);
    stderr = saved_stderr;
    return load_text_file("stderr.txt");
}
