/* The steps that resolve a list of options into one heap's settings. */
#include "options/settings.h"

#include "options/ergonomics.h"
#include "options/foreign.h"
#include "options/logging.h"
#include "options/selection.h"

#include <stdlib.h>

static bool apply_option(struct tri_settings *settings, const struct tri_options *options,
                         const struct tri_option *option, bool ignore_unknown, struct tri_error *error) {
    if (option->kind == TRI_OPTION_LOG || option->kind == TRI_OPTION_LOG_FILE)
        return true;
    if (option->kind == TRI_OPTION_WARNING) {
        tri_settings_warn(settings, "%s", option->argument);
        return true;
    }
    struct tri_value *value = tri_settings_find_value(settings, option->name);
    if (value)
        return tri_value_assign(settings, value, option, error);
    if (tri_flag_is_selector(option->name)) /* tri_select_collector has already handled it. */
        return tri_option_check_form(option, TRI_FLAG_BOOL, error);
    return tri_settings_skip_option(settings, options, option, ignore_unknown, error);
}

static bool apply_options(struct tri_settings *settings, const struct tri_options *options,
                          struct tri_error *error) {
    const bool ignore_unknown =
        tri_option_is_enabling(tri_options_find_last(options, "IgnoreUnrecognizedVMOptions"));
    for (size_t i = 0; i < options->count; i++)
        if (!apply_option(settings, options, &options->items[i], ignore_unknown, error))
            return false;
    return true;
}

/* Makes the Collector flag and the selector name the selected collector, however it was selected. */
static void record_selected_collector(struct tri_settings *settings, const struct tri_options *options) {
    struct tri_value *collector_value = tri_settings_get_value(settings, "Collector");
    collector_value->text = settings->collector->name;
    if (!collector_value->is_set)
        collector_value->origin = options->collector ? TRI_FROM_USER : TRI_FROM_ERGONOMICS;
    if (settings->selector.name)
        tri_flag_set_ergonomic(settings, settings->selector.name, true);
}

static bool resolve_options(struct tri_settings *settings, const struct tri_options *options,
                            struct tri_error *error) {
    if (!tri_select_collector(settings, options, error) || !tri_settings_declare_flags(settings, error) ||
        !apply_options(settings, options, error) || !tri_apply_runtime_ergonomics(settings, error))
        return false;
    record_selected_collector(settings, options);
    return tri_build_log_specs(settings, options) || tri_fail_native_memory(error);
}

struct tri_settings *tri_settings_resolve(const struct tri_options *options, struct tri_error *error) {
    struct tri_settings *settings = malloc(sizeof *settings);
    if (!settings) {
        tri_fail_native_memory(error);
        return nullptr;
    }
    *settings = (struct tri_settings){.console = options->console, .is_silent = options->is_silent};
    if (resolve_options(settings, options, error))
        return settings;
    tri_settings_free(settings);
    return nullptr;
}

void tri_settings_free(struct tri_settings *settings) {
    if (!settings)
        return;
    tri_strings_free(&settings->strings);
    tri_strings_free(&settings->log_specs);
    tri_strings_free(&settings->warnings);
    tri_strings_free(&settings->skipped_gc);
    tri_strings_free(&settings->skipped_other);
    free(settings->values);
    free(settings);
}

const struct tri_collector *tri_settings_get_collector(const struct tri_settings *settings) {
    return settings->collector;
}

const char *const *tri_settings_get_log_specs(const struct tri_settings *settings) {
    return tri_strings_get_items(&settings->log_specs);
}

FILE *tri_settings_get_console(const struct tri_settings *settings) {
    return settings->console;
}

const struct tri_flag *tri_settings_get_flag(const struct tri_settings *settings, size_t index) {
    return index < settings->count ? settings->values[index].flag : nullptr;
}
