#include "request.h"

#include "json_codec.h"
#include "workers.h"

#include "common/arguments.h"
#include "options/patterns.h"
#include "options/selection.h"
#include "options/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

struct plan_builder {
    struct arena *arena;
    struct plan *plan;
    const char *option; /* The option that is being parsed, for error messages. */
    struct tri_error *error;
};

/* Parses one item of an option's value and appends it to the plan. `text` is in the builder's arena. */
typedef bool add_item_fn(struct plan_builder *builder, const char *text);

void free_request(struct request *request) {
    for (size_t i = 0; i < REQUEST_LIST_COUNT; i++)
        tri_strings_free(&request->lists[i]);
}

bool validate_name(const char *option, const char *name, struct tri_error *error) {
    bool is_printable = is_valid_utf8(name);
    for (const char *byte = name; *byte; byte++)
        is_printable = is_printable && !iscntrl((unsigned char)*byte);
    if (!is_printable)
        return tri_fail(error, TRI_BAD_INPUT, "%s takes UTF-8 text with no control characters", option);
    return *name || tri_fail(error, TRI_BAD_INPUT, "%s has an empty name or item", option);
}

static bool fail_duplicate(const struct plan_builder *builder, const char *name) {
    return tri_fail(builder->error, TRI_BAD_INPUT, "%s: '%s' is given twice", builder->option, name);
}

/* Splits `text` at commas, and removes the spaces before each item. */
static struct string_list split_items(struct arena *arena, const char *text) {
    struct string_list items = {};
    char *rest = copy_bytes(arena, text, strlen(text));
    for (const char *item; (item = strsep(&rest, ","));)
        APPEND_ITEM(arena, items, item + strspn(item, " "));
    return items;
}

static struct string_list make_single_item_list(struct arena *arena, const char *text) {
    struct string_list list = {};
    APPEND_ITEM(arena, list, copy_bytes(arena, text, strlen(text)));
    return list;
}

static bool append_options(struct plan_builder *builder, struct string_list *list,
                           const struct tri_strings *options) {
    FOR_EACH_ITEM (option, *options) {
        if (!is_valid_utf8(*option))
            return tri_fail(builder->error, TRI_BAD_INPUT, "the option '%s' is not UTF-8", *option);
        APPEND_ITEM(builder->arena, *list, copy_bytes(builder->arena, *option, strlen(*option)));
    }
    return true;
}

/* Appends the options in `text` to `options`, and prints the warnings about the rest of it. */
static bool split_options(struct plan_builder *builder, const char *text, enum tri_option_syntax syntax,
                          struct tri_strings *options) {
    [[gnu::cleanup(tri_tokens_free)]] struct tri_tokens tokens = {};
    if (!tri_tokens_split_text(&tokens, text, syntax, builder->error))
        return false;
    FOR_EACH_ITEM (token, tokens) {
        if (token->kind == TRI_TOKEN_ARGUMENT)
            tri_strings_add(options, "%s", token->text);
        else if (token->kind == TRI_TOKEN_WARNING)
            fprintf(stderr, "Tricolor warning: %s\n", token->text);
    }
    return true;
}

/* ---- Axes ---- */

static bool add_configuration(struct plan_builder *builder, const char *name, struct string_list arguments) {
    if (has_configuration(builder->plan, name))
        return fail_duplicate(builder, name);
    APPEND_ITEM(builder->arena, builder->plan->configurations,
                (struct configuration){.name = name, .base_name = name, .arguments = arguments});
    return true;
}

static bool add_collector(struct plan_builder *builder, const char *text) {
    const struct tri_collector *const collector = tri_find_collector(text);
    const char *const name = collector ? collector->name : text;
    const char *const argument = format_string(builder->arena, COLLECTOR_ARGUMENT_PREFIX "%s", name);
    return add_configuration(builder, name, make_single_item_list(builder->arena, argument));
}

static bool add_custom_configuration(struct plan_builder *builder, const char *text) {
    const char *const equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return tri_fail(builder->error, TRI_BAD_INPUT, "--config takes NAME=@FILE or NAME=OPTIONS, not '%s'",
                        text);

    /* @FILE is a single argument, even if the path contains spaces or quotes. */
    [[gnu::cleanup(tri_strings_free)]] struct tri_strings options = {};
    if (equals[1] == '@')
        tri_strings_add(&options, "%s", equals + 1);
    else if (!split_options(builder, equals + 1, TRI_VM_OPTIONS_FILE_SYNTAX, &options))
        return false;
    for (size_t i = 0; i < options.count; i += tri_option_words(options.items[i]))
        if (!tri_option_words(options.items[i]))
            return tri_fail(builder->error, TRI_BAD_INPUT,
                            "--config %s: '%s' is not a JVM-style option; a file's name needs an @ before it",
                            text, options.items[i]);
    struct string_list arguments = {};
    return append_options(builder, &arguments, &options) &&
           add_configuration(builder, copy_bytes(builder->arena, text, (size_t)(equals - text)), arguments);
}

static bool add_workload(struct plan_builder *builder, const char *name, const char *argument) {
    if (has_workload(builder->plan, name))
        return fail_duplicate(builder, name);
    APPEND_ITEM(builder->arena, builder->plan->workloads,
                (struct planned_workload){name, make_single_item_list(builder->arena, argument)});
    return true;
}

static bool add_named_workload(struct plan_builder *builder, const char *name) {
    if (name[0] == '-' || name[0] == '@')
        return tri_fail(builder->error, TRI_BAD_INPUT, "--workloads takes names, not '%s'", name);
    return add_workload(builder, name, name);
}

/* The workload's name is the profile's file name without its extension. */
static bool add_profile(struct plan_builder *builder, const char *path) {
    const char *const file_name = *basename(path) ? basename(path) : path;
    const char *const dot = strrchr(file_name, '.');
    const size_t name_length = dot && dot > file_name ? (size_t)(dot - file_name) : strlen(file_name);
    return add_workload(builder, copy_bytes(builder->arena, file_name, name_length),
                        format_string(builder->arena, "--profile=%s", path));
}

static bool add_heap_size(struct plan_builder *builder, const char *text) {
    struct heap_size size;
    if (!parse_heap_size(text, &size))
        return tri_fail(builder->error, TRI_BAD_INPUT,
                        "--heaps takes multiples of the minimum heap, such as 1.5x, and sizes of 2m or more, "
                        "such as 512m, not '%s'",
                        text);
    FOR_EACH_ITEM (earlier, builder->plan->heap_sizes)
        if (tri_is_same_string(earlier->name, text))
            return fail_duplicate(builder, text);
    APPEND_ITEM(builder->arena, builder->plan->heap_sizes, size);
    return true;
}

static bool add_count(struct plan_builder *builder, struct count_list *list, const char *text, uint64_t min,
                      uint64_t max) {
    uint64_t value = 0;
    const struct argument argument = {builder->option, .integer = &value, .min = min, .max = max};
    if (!parse_integer_argument(&argument, text, builder->error))
        return false;
    if (contains_count(*list, value))
        return fail_duplicate(builder, text);
    APPEND_ITEM(builder->arena, *list, value);
    return true;
}

static bool add_thread_count(struct plan_builder *builder, const char *text) {
    return add_count(builder, &builder->plan->thread_counts, text, 1, WORKLOAD_MAX_THREADS);
}

static bool add_rate(struct plan_builder *builder, const char *text) {
    return add_count(builder, &builder->plan->rates, text, 0, WORKLOAD_MAX_RATE);
}

static bool add_worker_count(struct plan_builder *builder, const char *text) {
    return add_count(builder, &builder->plan->worker_counts, text, 1, PLAN_MAX_WORKERS);
}

static const struct list_option {
    const char *name;
    enum request_list list;
    add_item_fn *add_item;
    const char *default_item; /* Added if the option is not given. May be null. */
    bool is_single_item;      /* The value is not split at commas. */
} list_options[] = {
    {"--collectors", REQUEST_COLLECTORS, .add_item = add_collector},
    {"--config", REQUEST_CONFIGS, .add_item = add_custom_configuration, .is_single_item = true},
    {"--workloads", REQUEST_WORKLOADS, .add_item = add_named_workload},
    {"--profiles", REQUEST_PROFILES, .add_item = add_profile},
    {"--heaps", REQUEST_HEAPS, .add_item = add_heap_size, .default_item = "default"},
    {"--threads", REQUEST_THREADS, .add_item = add_thread_count, .default_item = "1"},
    {"--rates", REQUEST_RATES, .add_item = add_rate, .default_item = "0"},
    {"--workers", REQUEST_WORKERS, .add_item = add_worker_count},
};

static bool parse_list_option(struct plan_builder *builder, const struct list_option *option,
                              const struct tri_strings *values) {
    builder->option = option->name;
    if (!values->count && option->default_item)
        return option->add_item(builder, option->default_item);
    FOR_EACH_ITEM (value, *values) {
        const struct string_list items = option->is_single_item
                                             ? make_single_item_list(builder->arena, *value)
                                             : split_items(builder->arena, *value);
        FOR_EACH_ITEM (item, items)
            if (!validate_name(option->name, *item, builder->error) || !option->add_item(builder, *item))
                return false;
    }
    return true;
}

/* ---- Flags ---- */

static bool parse_flag_values(struct plan_builder *builder, const char *text, struct string_list *values) {
    const struct string_list items = split_items(builder->arena, text);
    FOR_EACH_ITEM (item, items) {
        if (!validate_name(builder->option, *item, builder->error))
            return false;
        if (contains_string(*values, *item))
            return fail_duplicate(builder, *item);
        APPEND_ITEM(builder->arena, *values, *item);
    }
    return true;
}

/* Replaces each configuration with one for each value in `text`, which is the value of one --flag option. */
static bool expand_flag(struct plan_builder *builder, const char *text) {
    struct arena *const arena = builder->arena;
    const struct configuration_list originals = builder->plan->configurations;
    builder->option = "--flag";
    const char *const unprefixed = tri_skip_prefix(text, "-XX:");
    const char *const setting = unprefixed ? unprefixed : text;
    const char *const equals = strchr(setting, '=');
    if (!equals || !isalpha((unsigned char)setting[0]))
        return tri_fail(builder->error, TRI_BAD_INPUT,
                        "--flag takes NAME=VALUE,VALUE, such as NewRatio=1,2 or UseTLAB=true,false, not '%s'",
                        text);
    const char *const name = copy_bytes(arena, setting, (size_t)(equals - setting));
    struct string_list values = {};
    if (!validate_name(builder->option, text, builder->error) ||
        !parse_flag_values(builder, equals + 1, &values))
        return false;
    if (find_flag_value(originals.items[0].flags, name))
        return fail_duplicate(builder, name);
    if (originals.count * values.count > PLAN_MAX_COMBINATIONS)
        return tri_fail(builder->error, TRI_BAD_INPUT, "--flag makes more than %zu configurations",
                        PLAN_MAX_COMBINATIONS);

    struct configuration_list variants = {};
    FOR_EACH_ITEM (original, originals) {
        FOR_EACH_ITEM (value, values) {
            struct configuration variant = *original;
            variant.name = format_string(arena, "%s %s=%s", original->name, name, *value);
            variant.flags = copy_flags(arena, original->flags);
            APPEND_ITEM(arena, variant.flags, (struct flag_setting){name, *value});
            APPEND_ITEM(arena, variants, variant);
        }
    }
    builder->plan->configurations = variants;
    return true;
}

/* ---- The plan ---- */

/* JAVA_TOOL_OPTIONS becomes part of the plan, so that a shard in another environment runs the same commands.
 */
static bool add_common_options(struct plan_builder *builder, const struct request *request) {
    const char *const environment = getenv("JAVA_TOOL_OPTIONS");
    [[gnu::cleanup(tri_strings_free)]] struct tri_strings options = {};
    if (environment && *environment)
        fprintf(stderr, "Picked up JAVA_TOOL_OPTIONS: %s\n", environment);
    if (environment && !split_options(builder, environment, TRI_ENVIRONMENT_SYNTAX, &options))
        return false;
    FOR_EACH_ITEM (option, request->lists[REQUEST_OPTIONS]) {
        if (!tri_is_compound_word(*option))
            tri_strings_add(&options, "%s", *option);
        else if (!split_options(builder, *option, TRI_ARGUMENT_SYNTAX, &options))
            return false;
    }
    return append_options(builder, &builder->plan->options, &options);
}

bool build_plan(struct arena *arena, const struct request *request, struct plan *plan,
                struct tri_error *error) {
    *plan = (struct plan){.scale = request->scale,
                          .length = request->length,
                          .seed = request->seed,
                          .round_count = request->round_count,
                          .warmup_count = request->warmup_count,
                          .timeout_s = request->timeout_s};
    struct plan_builder builder = {.arena = arena, .plan = plan, .error = error};
    if (!add_common_options(&builder, request))
        return false;
    for (size_t i = 0; i < TRI_COUNT(list_options); i++)
        if (!parse_list_option(&builder, &list_options[i], &request->lists[list_options[i].list]))
            return false;
    if (!plan->configurations.count)
        return tri_fail(error, TRI_BAD_INPUT,
                        "nothing to compare: give --collectors A,B or --config NAME=@FILE");
    if (!plan->workloads.count)
        return tri_fail(error, TRI_BAD_INPUT, "no workload given: give --workloads A,B or --profiles FILE");
    FOR_EACH_ITEM (flag, request->lists[REQUEST_FLAGS])
        if (!expand_flag(&builder, *flag))
            return false;
    if (plan->worker_counts.count && !expand_worker_counts(arena, plan, error))
        return false;
    return check_plan_size(plan, "the command", error);
}
