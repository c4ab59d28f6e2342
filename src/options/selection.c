/* Selecting the collector. As in HotSpot, selecting two collectors is an error; the last option does not take
 * precedence. However, a collector may declare another collector's selector among its flags, as CMS declares
 * UseParNewGC, and those two selectors are then compatible. */
#include "options/selection.h"

#include "options/catalog.h"
#include "options/values.h"
#include "util/suggestion.h"

#include <strings.h>

/* The collector that, like ZGC and Shenandoah, moves objects concurrently. */
#define SUBSTITUTE_COLLECTOR "relocate"

static const struct {
    const char *name;
    const char *selector;
} substituted_collectors[] = {{"ZGC", "UseZGC"}, {"Shenandoah", "UseShenandoahGC"}};

static const char *const hotspot_selectors[] = {
    "UseSerialGC", "UseParNewGC",     "UseParallelGC", "UseParallelOldGC", "UseConcMarkSweepGC",
    "UseG1GC",     "UseShenandoahGC", "UseZGC",        "UseEpsilonGC",     nullptr,
};

struct valid_choices {
    char text[640];
};

/* Lists the options that select each collector of this build, for error messages. */
static struct valid_choices format_valid_choices(void) {
    struct valid_choices choices = {""};
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const size_t length = strlen(choices.text);
        const char *selector = (*collector)->selected_by;
        snprintf(choices.text + length, sizeof choices.text - length,
                 selector ? "%s-XX:Collector=%s (-XX:+%s)" : "%s-XX:Collector=%s", length ? ", " : "",
                 (*collector)->name, selector);
    }
    return choices;
}

const struct tri_collector *tri_find_collector(const char *name) {
    const struct tri_collector *match = nullptr;
    for (const struct tri_collector *const *collector = tri_collectors; name && *collector; collector++)
        if (strcasecmp((*collector)->name, name) == 0 &&
            (!match || tri_is_same_string((*collector)->name, name)))
            match = *collector;
    return match;
}

/* Returns the sentence that follows the rejection of a collector's name or selector. It may be empty. */
static const char *get_substitute_hint(const char *name) {
    for (size_t i = 0; name && i < TRI_COUNT(substituted_collectors); i++)
        if ((strcasecmp(name, substituted_collectors[i].name) == 0 ||
             tri_is_same_string(name, substituted_collectors[i].selector)) &&
            tri_find_collector(SUBSTITUTE_COLLECTOR))
            return " The most similar is " SUBSTITUTE_COLLECTOR
                   ", which also moves objects concurrently: --collector " SUBSTITUTE_COLLECTOR
                   " runs these options with it.";
    return "";
}

bool tri_is_substitute_collector(const struct tri_collector *collector, const struct tri_options *options) {
    for (size_t i = 0; i < TRI_COUNT(substituted_collectors); i++)
        if (tri_option_is_enabling(tri_options_find_last(options, substituted_collectors[i].selector)))
            return true;
    return tri_is_same_string(collector->name, SUBSTITUTE_COLLECTOR);
}

const struct tri_collector *tri_require_collector(const char *name, const char *location,
                                                  struct tri_error *error) {
    const struct tri_collector *const match = tri_find_collector(name);
    if (match)
        return match;
    if (*get_substitute_hint(name)) {
        tri_reject_option(location, error, "Unknown collector '%s'.%s", name, get_substitute_hint(name));
        return nullptr;
    }
    struct tri_suggestion suggestion = {.input = name};
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        tri_suggestion_add_candidate(&suggestion, (*collector)->name);
    tri_reject_option(location, error, "Unknown collector '%s'. Did you mean '%s'? The choices are %s.", name,
                      suggestion.best_match, format_valid_choices().text);
    return nullptr;
}

static const struct tri_collector *find_collector_by_selector(const char *name) {
    const struct tri_collector *const *collector = tri_collectors;
    while (*collector && !tri_is_same_string((*collector)->selected_by, name))
        collector++;
    return *collector;
}

bool tri_flag_is_selector(const char *name) {
    return find_collector_by_selector(name) || tri_is_in_list(name, hotspot_selectors);
}

bool tri_flag_affects_collector_or_size(const char *name) {
    return tri_flag_is_selector(name) || tri_is_same_string(name, "Collector") ||
           tri_find_flag_in_table(&tri_heap_size_flags, name);
}

/* Returns whether `option` selects a collector and no later option overrides the same flag. */
static bool is_active_selection(const struct tri_options *options, const struct tri_option *option) {
    const bool selects_collector = tri_is_same_string(option->name, "Collector")
                                       ? option->text != nullptr
                                       : option->sign == '+' && tri_flag_is_selector(option->name);
    return selects_collector && option == tri_options_find_last(options, option->name);
}

static bool has_flag(const struct tri_collector *collector, const char *name) {
    return tri_find_flag_in_tables(tri_get_collector_flag_tables(collector), name) != nullptr;
}

/* Returns the collector whose selector is `name`, or else the first collector that declares `name` as a flag.
 * UseParallelOldGC is an example of the second case. */
static const struct tri_collector *find_implied_collector(const char *name) {
    const struct tri_collector *const *collector = tri_collectors;
    while (*collector && !has_flag(*collector, name))
        collector++;
    return find_collector_by_selector(name) ? find_collector_by_selector(name) : *collector;
}

static bool is_compatible(const struct tri_collector *collector, const struct tri_option *option) {
    if (tri_is_same_string(option->name, "Collector"))
        return tri_find_collector(option->text) == collector;
    return tri_is_same_string(collector->selected_by, option->name) || has_flag(collector, option->name);
}

static bool select_default_collector(struct tri_settings *settings, const struct tri_options *options,
                                     struct tri_error *error) {
    const struct tri_collector *best = tri_collectors[0];
    for (const struct tri_collector *const *collector = tri_collectors + 1; *collector; collector++)
        if ((*collector)->default_rank > best->default_rank)
            best = *collector;
    settings->collector = best;
    const struct tri_option *selector = tri_options_find_last(options, best->selected_by);
    if (selector && selector->sign == '-')
        return tri_reject_option(
            selector->location, error,
            "Garbage collector not selected (default collector explicitly disabled). Use one of %s.",
            format_valid_choices().text);
    return true;
}

/* Sets `*selection` to the option that determines the collector, and `settings->collector` to that collector.
 * Both stay null if no option selects a collector of this build. */
static bool find_selection(struct tri_settings *settings, const struct tri_options *options,
                           const struct tri_option **selection, struct tri_error *error) {
    for (size_t i = 0; i < options->count; i++) {
        const struct tri_option *option = &options->items[i];
        if (!is_active_selection(options, option))
            continue;
        const struct tri_collector *collector = find_implied_collector(option->name);
        if (tri_is_same_string(option->name, "Collector")) {
            collector = tri_require_collector(option->text, option->location, error);
            if (!collector)
                return false;
        }
        if (collector && (!*selection || has_flag(collector, (*selection)->name))) {
            settings->collector = collector;
            *selection = option;
        }
    }
    return true;
}

bool tri_select_collector(struct tri_settings *settings, const struct tri_options *options,
                          struct tri_error *error) {
    const struct tri_option *selection = nullptr;
    settings->collector = options->collector;
    if (!options->collector && !find_selection(settings, options, &selection, error))
        return false;
    for (size_t i = 0; i < options->count; i++) {
        const struct tri_option *option = &options->items[i];
        if (!is_active_selection(options, option) ||
            (settings->collector && is_compatible(settings->collector, option)))
            continue;
        if (options->collector)
            tri_settings_warn(settings, "%s is overridden: the collector is %s", option->argument,
                              options->collector->name);
        else if (selection && (option->text || find_implied_collector(option->name)))
            return tri_reject_option(option->location, error,
                                     "Multiple garbage collectors selected: %s and %s", selection->argument,
                                     option->argument);
        else
            return tri_reject_option(
                option->location, error,
                "%s chooses a collector that Tricolor does not have. Use one of %s instead.%s",
                option->argument, format_valid_choices().text, get_substitute_hint(option->name));
    }
    return settings->collector || select_default_collector(settings, options, error);
}
