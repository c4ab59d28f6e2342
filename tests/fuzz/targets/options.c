/* JVM-style words, the three kinds of option file, and flag values. Text means the same in an @file. */
#include "fuzz/fuzz.h"

#include "options/settings.h"
#include "options/values.h"

/* No heap is made, so no log is opened. */
static struct tri_settings *resolve_settings(const char *text, struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    struct tri_settings *const settings =
        tri_options_add_text(options, text, error) ? tri_settings_resolve(options, error) : nullptr;
    tri_options_free(options);
    TRI_CHECK(settings || *error->message, "a rejection has no error message");
    return settings;
}

static void check_same_settings(const struct tri_settings *a, const struct tri_settings *b) {
    TRI_CHECK(a->collector == b->collector, "an @file chooses another collector than its text does");
    for (size_t i = 0; i < a->count; i++) {
        const struct tri_flag *const flag = a->values[i].flag;
        TRI_CHECK(flag->type == TRI_FLAG_TEXT ? tri_is_same_string(a->values[i].text, b->values[i].text)
                                              : a->values[i].integer == b->values[i].integer,
                  "an @file gives %s another value than its text does", flag->name);
    }
    TRI_CHECK(tri_flag_size(a, "MinHeapSize") <= tri_flag_size(a, "InitialHeapSize") &&
                  tri_flag_size(a, "InitialHeapSize") <= tri_flag_size(a, "MaxHeapSize"),
              "the heap's sizes are out of order");
}

bool fuzz_parse(char *text, size_t length, struct tri_error *error) {
    for (char *slash; (slash = memchr(text, '/', length));)
        *slash = '_'; /* so that it can name no file outside the work directory */
    fuzz_write_file(INPUT_FILE, text, length);
    if (length % 4 == 0)
        tri_settings_free(resolve_settings(
            length % 8 ? "-XX:VMOptionsFile=" INPUT_FILE : "-XX:Flags=" INPUT_FILE, &(struct tri_error){}));

    struct tri_settings *const from_file = resolve_settings("@" INPUT_FILE, error);
    const bool accepted = from_file != nullptr;
    if (accepted && !strstr(text, "-jar") &&
        !strstr(text, "-m")) { /* after which a file's words are skipped */
        struct tri_settings *const from_text = resolve_settings(text, error);
        TRI_CHECK(from_text, "text is rejected that is accepted in an @file: %s", error->message);
        check_same_settings(from_file, from_text);
        tri_settings_free(from_text);
    }
    tri_settings_free(from_file);
    return accepted;
}
