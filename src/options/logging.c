/* Lists the -Xlog options, and translates JDK 8's logging flags into one additional -Xlog option. The
 * translation has the position of the last of those flags, so a later -Xlog option can refine or disable
 * it. */
#include "options/logging.h"

#include "telemetry/log_spec.h"

static const struct {
    const char *flag;
    const char *selector;
} translations[] = {
    {"PrintGC", "gc"},
    {"PrintGCDetails", "gc*"},
    {"PrintTenuringDistribution", "gc+age=trace"},
    {"PrintPromotionFailure", "gc+promotion=debug"},
    {"PrintGCApplicationStoppedTime", "safepoint"},
    {"PrintGCApplicationConcurrentTime", "safepoint"},
};

struct legacy_log {
    char selectors[128];           /* Each selector is preceded by a comma. */
    const struct tri_option *file; /* The -Xloggc option, or null. */
    const struct tri_option *last; /* The last option that added a selector, or null. */
    bool is_deprecated;            /* An option other than -verbose:gc was used. */
};

static void add_selector(struct legacy_log *legacy, const struct tri_option *option, const char *selector) {
    const size_t length = strlen(legacy->selectors);
    if (!strstr(legacy->selectors, selector))
        snprintf(legacy->selectors + length, sizeof legacy->selectors - length, ",%s", selector);
    if (!legacy->last || option > legacy->last)
        legacy->last = option;
    legacy->is_deprecated |= tri_skip_prefix(option->argument ? option->argument : "", "-X") != nullptr;
}

static struct legacy_log read_legacy_flags(const struct tri_settings *settings,
                                           const struct tri_options *options) {
    struct legacy_log legacy = {};
    for (size_t i = 0; i < options->count; i++) {
        if (options->items[i].kind == TRI_OPTION_LOG_FILE) {
            legacy.file = &options->items[i];
            add_selector(&legacy, legacy.file, "gc");
        }
    }
    for (size_t i = 0; i < TRI_COUNT(translations); i++) {
        const struct tri_value *value = tri_settings_get_value(settings, translations[i].flag);
        if (value->integer)
            add_selector(&legacy, value->option, translations[i].selector);
    }
    return legacy;
}

static const char *get_time_decorators(const struct tri_settings *settings, const struct legacy_log *legacy) {
    if (!tri_flag_bool(settings, "PrintGCDateStamps"))
        return "uptime";
    return legacy->file || tri_flag_bool(settings, "PrintGCTimeStamps") ? "time,uptime" : "time";
}

/* Returns whether an -Xlog option that is already listed, and not disabled, writes to `path`. */
static bool is_file_configured(const struct tri_settings *settings, const char *path) {
    bool is_configured = false;
    for (size_t i = 0; i < settings->log_specs.count; i++) {
        struct tri_log_spec spec;
        if (tri_log_spec_parse(settings->log_specs.items[i], &spec, &(struct tri_error){}))
            is_configured = !spec.is_disable && (is_configured || tri_is_same_string(spec.path, path));
    }
    return is_configured;
}

static bool translate_legacy_flags(struct tri_settings *settings, const struct legacy_log *legacy) {
    const char *output = "stdout";
    const char *rotation = "";
    if (legacy->file) {
        output = tri_strings_try_add(&settings->strings, "file=\"%s\"", legacy->file->text);
        /* Without rotation the file has no size limit, but an earlier run's file is still archived. */
        rotation = is_file_configured(settings, legacy->file->text) ? "" : ":filesize=0";
        if (tri_flag_bool(settings, "UseGCLogFileRotation"))
            rotation = tri_strings_try_add(&settings->strings, ":filecount=%zu,filesize=%zu",
                                           tri_max(1, tri_flag_size(settings, "NumberOfGCLogFiles")),
                                           tri_flag_size(settings, "GCLogFileSize"));
    }
    if (!output || !rotation)
        return false;
    const char *spec =
        tri_strings_try_add(&settings->log_specs, ":%s:%s:%s,level,tags%s", legacy->selectors + 1, output,
                            get_time_decorators(settings, legacy), rotation);
    if (spec && legacy->is_deprecated)
        tri_settings_warn(settings, "JDK 8's logging flags are deprecated. Will use -Xlog%s instead.", spec);
    return spec != nullptr;
}

bool tri_build_log_specs(struct tri_settings *settings, const struct tri_options *options) {
    const struct legacy_log legacy = read_legacy_flags(settings, options);
    for (size_t i = 0; i < options->count; i++) {
        const struct tri_option *option = &options->items[i];
        if (option->kind == TRI_OPTION_LOG && !tri_strings_try_add(&settings->log_specs, "%s", option->text))
            return false;
        if (option == legacy.last && !translate_legacy_flags(settings, &legacy))
            return false;
    }
    if (!legacy.file && tri_flag_bool(settings, "UseGCLogFileRotation"))
        tri_settings_warn(settings, "-XX:+UseGCLogFileRotation has no effect without -Xloggc:FILE");
    return true;
}
