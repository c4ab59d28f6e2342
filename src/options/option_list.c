/* The list of options, and the functions with which a program sets flags directly. */
#include "options/option_list.h"
#include "util/array.h"

#include "options/catalog.h"
#include "options/selection.h"
#include "util/saved_errno.h"

#include <stdlib.h>

/* The count is limited because resolving the options takes quadratic time. */
static constexpr size_t MAX_OPTIONS = 10'000;

struct tri_options *tri_options_new(struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    struct tri_options *options = calloc(1, sizeof *options);
    if (options)
        options->console = stdout;
    else
        tri_fail_native_memory(error);
    return options;
}

void tri_options_free(struct tri_options *options) {
    TRI_PRESERVE_ERRNO();
    if (!options)
        return;
    tri_strings_free(&options->strings);
    free(options->items);
    free(options);
}

bool tri_options_insert(struct tri_options *options, const struct tri_option *option,
                        struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    if (options->count == MAX_OPTIONS)
        return tri_reject_option(option->location, error, "Too many options: a heap takes at most %zu",
                                 MAX_OPTIONS);
    struct tri_option *const items = tri_grow_array(options->items, options->count, sizeof *items);
    if (!items)
        return tri_fail_native_memory(error);
    options->items = items;
    size_t index = options->count++;
    for (; index > 0 && options->items[index - 1].origin > option->origin; index--)
        options->items[index] = options->items[index - 1];
    options->items[index] = *option;
    return true;
}

const struct tri_option *tri_options_find_last(const struct tri_options *options, const char *flag) {
    for (size_t i = options->count; i-- > 0;)
        if (tri_is_same_string(options->items[i].name, flag))
            return &options->items[i];
    return nullptr;
}

bool tri_option_is_enabling(const struct tri_option *option) {
    return option && (option->sign == '+' || option->integer != 0);
}

bool tri_reject_option(const char *location, struct tri_error *error, const char *format, ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return tri_fail(error, TRI_BAD_INPUT, "%s%s%s", location ? location : "", location ? ": " : "", message);
}

static bool set_flag(struct tri_options *options, const char *name, uint64_t value, enum tri_origin origin,
                     struct tri_error *error) {
    const struct tri_flag *flag = tri_catalog_find_flag(name);
    if (!flag)
        return tri_reject_option(nullptr, error, "There is no flag '%s'. Did you mean '%s'?", name,
                                 tri_catalog_suggest_flag(name).best_match);
    return tri_options_insert(
        options, &(struct tri_option){.origin = origin, .name = flag->name, .integer = value}, error);
}

bool tri_options_set(struct tri_options *options, const char *flag, uint64_t value, struct tri_error *error) {
    return set_flag(options, flag, value, TRI_FROM_USER, error);
}

bool tri_options_set_default(struct tri_options *options, const char *flag, uint64_t value,
                             struct tri_error *error) {
    return set_flag(options, flag, value, TRI_FROM_ERGONOMICS, error);
}

bool tri_options_size_heap(const struct tri_options *options) {
    for (size_t i = 0; i < options->count; i++) {
        const struct tri_option *option = &options->items[i];
        if (option->origin > TRI_FROM_ERGONOMICS &&
            tri_find_flag_in_table(&tri_heap_size_flags, option->name))
            return true;
    }
    return false;
}

bool tri_options_select(struct tri_options *options, const char *collector, struct tri_error *error) {
    const struct tri_collector *selected = tri_require_collector(collector, nullptr, error);
    if (selected)
        options->collector = selected;
    return selected != nullptr;
}

void tri_options_set_console(struct tri_options *options, FILE *console) {
    options->console = console;
}

void tri_options_silence(struct tri_options *options) {
    options->is_silent = true;
}
