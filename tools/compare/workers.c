#include "workers.h"

#include "options/settings.h"
#include "options/values.h"

#include <tricolor/collector.h>
#include <tricolor/heap.h>
#include <tricolor/platform.h>

#define PARALLEL_WORKERS_FLAG "ParallelGCThreads"
#define CONCURRENT_WORKERS_FLAG "ConcGCThreads"

/* Its surviving objects form a wide tree, so every phase has parallel work. */
#define DEFAULT_SCALING_WORKLOAD "splay"

/* These fix the young generation's size, unless the user sets them. By default the size depends on the worker
 * count or on the pause times, so pauses with different worker counts would not do the same work. */
static const struct flag_setting fixed_young_size_flags[] = {{"NewRatio", "2"},
                                                             {"UseAdaptiveSizePolicy", "false"}};

/* ---- Defaults ---- */

/* A collector that cannot use several workers sets PARALLEL_WORKERS_FLAG to 1 when its heap is created. */
static bool add_collector_if_parallel(struct tri_strings *names, const char *name, struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    struct tri_heap *const heap =
        options && tri_options_select(options, name, error) &&
                tri_options_add_text(options, "-Xmx16m -XX:" PARALLEL_WORKERS_FLAG "=2", error)
            ? tri_heap_create_with(options, error)
            : nullptr;
    tri_options_free(options);
    if (!heap)
        return false;
    if (tri_flag_size(tri_heap_settings(heap), PARALLEL_WORKERS_FLAG) > 1)
        tri_strings_add(names, "%s", name);
    tri_heap_destroy(heap);
    return true;
}

static void add_default_worker_counts(struct tri_strings *counts) {
    const size_t max_count = tri_clamp(tri_machine().cpus, 2, PLAN_MAX_WORKERS);
    for (size_t count = 1; count < max_count; count *= 2)
        tri_strings_add(counts, "%zu", count);
    tri_strings_add(counts, "%zu", max_count);
}

bool add_scaling_defaults(struct request *request, struct tri_error *error) {
    struct tri_strings *const lists = request->lists;
    if (!lists[REQUEST_WORKERS].count)
        add_default_worker_counts(&lists[REQUEST_WORKERS]);
    if (!lists[REQUEST_WORKLOADS].count && !lists[REQUEST_PROFILES].count)
        tri_strings_add(&lists[REQUEST_WORKLOADS], DEFAULT_SCALING_WORKLOAD);
    if (lists[REQUEST_COLLECTORS].count || lists[REQUEST_CONFIGS].count)
        return true;
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        if (((*collector)->traits & (TRI_GENERATIONAL | TRI_CONCURRENT)) &&
            !add_collector_if_parallel(&lists[REQUEST_COLLECTORS], (*collector)->name, error))
            return false;
    return true;
}

/* ---- Configurations ---- */

/* The settings show which flags the configuration's collector has. Only those are added to it, so that no run
 * warns about a flag that the user did not give. The caller frees the result. */
static struct tri_settings *resolve_settings(const struct plan *plan,
                                             const struct configuration *configuration,
                                             struct tri_error *error) {
    const struct string_list arguments = configuration->arguments;
    const char *const collector =
        arguments.count ? tri_skip_prefix(arguments.items[0], COLLECTOR_ARGUMENT_PREFIX) : nullptr;
    struct tri_strings words = {};
    FOR_EACH_ITEM (option, plan->options)
        tri_strings_add(&words, "%s", *option);
    if (!collector)
        FOR_EACH_ITEM (argument, arguments)
            tri_strings_add(&words, "%s", *argument);
    struct tri_options *const options = tri_options_new(error);
    struct tri_settings *const settings =
        options && tri_options_add(options, words.count, tri_strings_get_items(&words), error) &&
                (!collector || tri_options_select(options, collector, error))
            ? tri_settings_resolve(options, error)
            : nullptr;
    tri_options_free(options);
    tri_strings_free(&words);
    return settings;
}

static struct configuration derive_configuration(struct arena *arena, const struct configuration *original,
                                                 const struct tri_settings *settings, size_t worker_count) {
    struct configuration derived = *original;
    derived.name = format_string(arena, "%s workers=%zu", original->name, worker_count);
    derived.series_name = original->name;
    derived.flags = copy_flags(arena, original->flags);
    const char *const value = format_string(arena, "%zu", worker_count);
    APPEND_ITEM(arena, derived.flags, (struct flag_setting){PARALLEL_WORKERS_FLAG, value});
    if (tri_settings_find_value(settings, CONCURRENT_WORKERS_FLAG))
        APPEND_ITEM(arena, derived.flags, (struct flag_setting){CONCURRENT_WORKERS_FLAG, value});
    for (size_t i = 0; i < TRI_COUNT(fixed_young_size_flags); i++) {
        const struct flag_setting flag = fixed_young_size_flags[i];
        if (tri_settings_find_value(settings, flag.name) && !tri_flag_is_set_by_user(settings, flag.name) &&
            !find_flag_value(derived.flags, flag.name))
            APPEND_ITEM(arena, derived.flags, flag);
    }
    return derived;
}

bool expand_worker_counts(struct arena *arena, struct plan *plan, struct tri_error *error) {
    if (!has_increasing_worker_counts(plan))
        return tri_fail(error, TRI_BAD_INPUT, "--workers takes counts that rise from 1, such as 1,2,4");
    const struct flag_list flags = plan->configurations.items[0].flags;
    if (find_flag_value(flags, PARALLEL_WORKERS_FLAG) || find_flag_value(flags, CONCURRENT_WORKERS_FLAG))
        return tri_fail(error, TRI_BAD_INPUT,
                        "--workers sets " PARALLEL_WORKERS_FLAG " and " CONCURRENT_WORKERS_FLAG
                        ", so --flag cannot");
    if (plan->configurations.count * plan->worker_counts.count > PLAN_MAX_COMBINATIONS)
        return tri_fail(error, TRI_BAD_INPUT, "--workers makes more than %zu configurations",
                        PLAN_MAX_COMBINATIONS);
    struct configuration_list expanded = {};
    FOR_EACH_ITEM (original, plan->configurations) {
        struct tri_settings *const settings = resolve_settings(plan, original, error);
        if (!settings)
            return false;
        FOR_EACH_ITEM (worker_count, plan->worker_counts)
            APPEND_ITEM(arena, expanded, derive_configuration(arena, original, settings, *worker_count));
        tri_settings_free(settings);
    }
    plan->configurations = expanded;
    return true;
}
