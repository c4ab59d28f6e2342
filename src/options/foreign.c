/* Skipping or rejecting foreign options. Skipping an option must never change the collector or the heap's
 * size, and must never hide a misspelling. */
#include "options/foreign.h"

#include "options/catalog.h"
#include "options/launcher.h"
#include "options/patterns.h"
#include "options/selection.h"
#include "util/suggestion.h"

/* Flags with which HotSpot determines the heap's size or the collector in a way that Tricolor does not
 * implement. */
static const struct {
    const char *name;
    char accepted_sign; /* The sign that requests Tricolor's existing behaviour, or 0. */
    const char *alternative;
} unsupported_flags[] = {
    {"AggressiveHeap", '-', "-Xms and -Xmx, or -XX:MaxRAMPercentage, and -XX:Collector=NAME"},
    {"SoftMaxHeapSize", 0, "-Xmx"},
    {"ErgoHeapSizeLimit", 0, "-Xmx"},
    {"UseContainerSupport", '+', "-XX:MaxRAM and -XX:ActiveProcessorCount"},
    {"UseCGroupMemoryLimitForHeap", '+', "-XX:MaxRAM"},
    {"UseAutoGCSelectPolicy", '-', "-XX:Collector=NAME"},
    {"NeverActAsServerClassMachine", '-', "-XX:Collector=NAME"},
};

bool tri_flag_is_unsupported(const char *name) {
    for (size_t i = 0; i < TRI_COUNT(unsupported_flags); i++)
        if (tri_is_same_string(name, unsupported_flags[i].name))
            return true;
    return false;
}

static bool record_skipped_option(struct tri_strings *skipped, const struct tri_option *option,
                                  struct tri_error *error) {
    /* An option from tri_options_set is not listed, so that a program can set the flags of several collectors
     * without a notice. */
    if (!option->argument || tri_is_in_list(option->argument, tri_strings_get_items(skipped)))
        return true;
    return tri_strings_try_add(skipped, "%s", option->argument) || tri_fail_native_memory(error);
}

static bool reject_unknown_option(const struct tri_option *option, struct tri_error *error) {
    if (option->kind == TRI_OPTION_UNKNOWN && option->argument[0] == '#')
        return tri_reject_option(
            option->location, error,
            "Unrecognized option: %s. A comment cannot be in JAVA_TOOL_OPTIONS, in an argument or in quotes.",
            option->argument);
    if (option->kind == TRI_OPTION_UNKNOWN && option->argument[0] != '-')
        return tri_reject_option(option->location, error,
                                 "Unrecognized option: %s. An option starts with a plain '-', and a comment "
                                 "with '#'. A value that contains spaces needs its own quotes.",
                                 option->argument);
    if (option->kind == TRI_OPTION_UNKNOWN)
        return tri_reject_option(option->location, error, "Unrecognized option: %s. Did you mean '%s'?",
                                 option->argument, tri_suggest_launcher_option(option->argument));
    struct tri_suggestion suggestion = tri_catalog_suggest_flag(option->name);
    tri_suggestion_add_candidates(&suggestion, tri_hotspot_gc_flags);
    tri_suggestion_add_candidates(&suggestion, tri_hotspot_other_flags);
    const struct tri_flag *flag = tri_catalog_find_flag(suggestion.best_match);
    const bool is_boolean = flag ? flag->type == TRI_FLAG_BOOL : !option->text;
    return tri_reject_option(option->location, error, "Unrecognized VM option '%s'. Did you mean '%s%s%s'?",
                             tri_option_get_setting(option), is_boolean ? "(+/-)" : "", suggestion.best_match,
                             is_boolean ? "" : "=<value>");
}

bool tri_settings_skip_option(struct tri_settings *settings, const struct tri_options *options,
                              const struct tri_option *option, bool ignore_unknown, struct tri_error *error) {
    const char *name = option->name;
    /* For ZGC and Shenandoah this is a target of the heuristics, and the heap may exceed it. */
    if (tri_is_same_string(name, "SoftMaxHeapSize") &&
        tri_is_substitute_collector(settings->collector, options)) {
        tri_settings_warn(settings,
                          "%s is not applied: %s has no soft limit, so the heap may grow to its maximum size",
                          option->argument, settings->collector->name);
        return true;
    }
    for (size_t i = 0; i < TRI_COUNT(unsupported_flags); i++) {
        if (!tri_is_same_string(name, unsupported_flags[i].name))
            continue;
        return (option->sign && option->sign == unsupported_flags[i].accepted_sign) ||
               tri_reject_option(
                   option->location, error,
                   "%s chooses the heap size or the collector in a way that Tricolor does not support. Use "
                   "%s instead.",
                   option->argument, unsupported_flags[i].alternative);
    }
    if (tri_is_same_string(name, "PermSize") || tri_is_same_string(name, "MaxPermSize")) {
        tri_settings_warn(settings, "Ignoring option %s; support was removed in 8.0", name);
        return true;
    }
    if (option->kind == TRI_OPTION_FOREIGN_GC || tri_catalog_find_flag(name) ||
        tri_is_in_list(name, tri_hotspot_gc_flags))
        return record_skipped_option(&settings->skipped_gc, option, error);
    if (option->kind != TRI_OPTION_FOREIGN && !tri_is_in_list(name, tri_hotspot_other_flags) &&
        !ignore_unknown)
        return reject_unknown_option(option, error);
    const char *const embedded_option =
        option->argument ? tri_find_size_or_collector(option->argument) : nullptr;
    if (embedded_option)
        tri_settings_warn(settings, TRI_EMBEDDED_OPTION_WARNING, embedded_option, option->argument);
    return record_skipped_option(&settings->skipped_other, option, error);
}
