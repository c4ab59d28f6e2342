/* Declaring, assigning and reading the values of flags. */
#include "options/values.h"

#include "options/catalog.h"
#include "platform/write_guard.h"
#include "util/integer.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>

static void declare_table(struct tri_settings *settings, const struct tri_flag_table *table) {
    for (const struct tri_flag *flag = table->flags; flag < table->flags + table->count; flag++) {
        struct tri_value value = {.flag = flag, .integer = flag->default_value};
        if (flag->type == TRI_FLAG_REAL)
            value.real = (double)flag->default_value;
        else if (flag->type == TRI_FLAG_TEXT)
            value.text = "";
        settings->values[settings->count++] = value;
    }
}

static void declare_tables(struct tri_settings *settings, const struct tri_flag_table *const *tables) {
    for (; *tables; tables++)
        declare_table(settings, *tables);
}

static size_t count_flags(const struct tri_flag_table *const *tables) {
    size_t count = 0;
    for (; *tables; tables++)
        count += (*tables)->count;
    return count;
}

bool tri_settings_declare_flags(struct tri_settings *settings, struct tri_error *error) {
    const size_t count =
        count_flags(tri_runtime_flags) + count_flags(tri_get_collector_flag_tables(settings->collector));
    /* One extra value is for the selector. */
    settings->values = reallocarray(nullptr, count + 1, sizeof *settings->values);
    if (!settings->values)
        return tri_fail_native_memory(error);
    declare_tables(settings, tri_runtime_flags);
    declare_tables(settings, tri_get_collector_flag_tables(settings->collector));
    settings->selector = (struct tri_flag)TRI_BOOL_FLAG(settings->collector->selected_by, false, "");
    if (settings->selector.name)
        declare_table(settings, &(struct tri_flag_table){.flags = &settings->selector, .count = 1});
    return true;
}

struct tri_value *tri_settings_find_value(const struct tri_settings *settings, const char *name) {
    for (struct tri_value *value = settings->values; value < settings->values + settings->count; value++)
        if (tri_is_same_string(value->flag->name, name) || tri_is_same_string(value->flag->alias, name))
            return value;
    return nullptr;
}

struct tri_value *tri_settings_get_value(const struct tri_settings *settings, const char *name) {
    struct tri_value *value = tri_settings_find_value(settings, name);
    if (!value)
        tri_fatal(__FILE__, __LINE__, "neither the runtime nor %s declares the flag %s",
                  settings->collector->name, name);
    return value;
}

const char *tri_option_get_setting(const struct tri_option *option) {
    const char *setting = tri_skip_prefix(option->argument, "-XX:");
    return setting ? setting + (option->sign != 0) : option->argument;
}

const char *tri_flag_get_type_name(const struct tri_flag *flag) {
    static const char *const names[] = {
        [TRI_FLAG_BOOL] = "bool",   [TRI_FLAG_INT] = "uintx",  [TRI_FLAG_SIZE] = "size_t",
        [TRI_FLAG_REAL] = "double", [TRI_FLAG_TEXT] = "ccstr",
    };
    return flag->type == TRI_FLAG_INT && flag->min < 0 ? "intx" : names[flag->type];
}

bool tri_option_check_form(const struct tri_option *option, enum tri_flag_type type,
                           struct tri_error *error) {
    const bool is_boolean = type == TRI_FLAG_BOOL;
    if (!option->argument || (is_boolean ? option->sign && !option->text : !option->sign && option->text))
        return true;
    const char *problem = "Improperly specified";
    if (is_boolean != (option->sign != 0))
        problem = is_boolean ? "Missing +/- setting for" : "Unexpected +/- setting in";
    return tri_reject_option(option->location, error,
                             is_boolean ? "%s VM option '%s'. Write -XX:+%s or -XX:-%s."
                                        : "%s VM option '%s'. Write -XX:%s=<value>.",
                             problem, tri_option_get_setting(option), option->name, option->name);
}

static bool check_lock(const struct tri_settings *settings, const struct tri_flag *flag,
                       const struct tri_option *option, struct tri_error *error) {
    const bool is_diagnostic = flag->lock == TRI_FLAG_DIAGNOSTIC;
    const char *unlock_flag = is_diagnostic ? "UnlockDiagnosticVMOptions" : "UnlockExperimentalVMOptions";
    if (flag->lock == TRI_FLAG_PRODUCT || !option->argument || tri_flag_bool(settings, unlock_flag))
        return true;
    return tri_reject_option(
        option->location, error,
        "VM option '%s' is %s and must be enabled via -XX:+%s. The unlock option must precede it.",
        option->name, is_diagnostic ? "diagnostic" : "experimental", unlock_flag);
}

static bool parse_real(const char *text, double *real) {
    const locale_t c_locale =
        newlocale(LC_NUMERIC_MASK, "C", nullptr); /* The program's locale may use a decimal comma. */
    char *end = nullptr;
    *real = strtod_l(text, &end, c_locale);
    freelocale(c_locale);
    return end > text && !*end;
}

static bool assign_numeric_value(struct tri_value *value, const struct tri_option *option,
                                 struct tri_error *error) {
    const struct tri_flag *flag = value->flag;
    bool is_parsed = true;
    bool is_in_range = false;
    if (flag->type == TRI_FLAG_REAL) {
        value->real = (double)option->integer;
        is_parsed = !option->text || parse_real(option->text, &value->real);
        is_in_range = value->real >= (double)flag->min && value->real <= (double)flag->max;
    } else {
        value->integer = option->argument ? option->sign == '+' : (int64_t)option->integer;
        is_parsed = !option->text || tri_parse_integer(option->text, &value->integer);
        is_in_range = value->integer >= flag->min && value->integer <= flag->max;
    }
    if (is_parsed && is_in_range)
        return true;
    char range[64];
    snprintf(range, sizeof range, "[ %" PRId64 " ... %" PRId64 " ]", flag->min, flag->max);
    if (!is_parsed)
        return tri_reject_option(option->location, error,
                                 "Improperly specified VM option '%s'. Give %s in the range %s.",
                                 tri_option_get_setting(option),
                                 flag->type == TRI_FLAG_REAL   ? "a number such as 12.5"
                                 : flag->type == TRI_FLAG_SIZE ? "a size such as 512m"
                                                               : "a whole number",
                                 range);
    char integer_text[24];
    snprintf(integer_text, sizeof integer_text, "%" PRIu64, option->integer);
    return tri_reject_option(option->location, error, "%s %s=%s is outside the allowed range %s",
                             tri_flag_get_type_name(flag), option->name,
                             option->text ? option->text : integer_text, range);
}

bool tri_value_assign(struct tri_settings *settings, struct tri_value *value, const struct tri_option *option,
                      struct tri_error *error) {
    const struct tri_flag *flag = value->flag;
    if (!check_lock(settings, flag, option, error) || !tri_option_check_form(option, flag->type, error))
        return false;
    value->origin = option->origin;
    value->is_set = true;
    value->option = option;
    if (flag->type != TRI_FLAG_TEXT)
        return assign_numeric_value(value, option, error);
    if (!option->text)
        return tri_reject_option(nullptr, error, "The flag %s takes text, not a number", flag->name);
    value->text = tri_strings_try_add(&settings->strings, "%s", option->text);
    return value->text || tri_fail_native_memory(error);
}

static struct tri_value *get_integer_value(const struct tri_settings *settings, const char *name) {
    struct tri_value *value = tri_settings_get_value(settings, name);
    TRI_CHECK(value->flag->type <= TRI_FLAG_SIZE, "the flag %s is not an integer", name);
    return value;
}

bool tri_flag_bool(const struct tri_settings *settings, const char *name) {
    return tri_flag_int(settings, name) != 0;
}

int64_t tri_flag_int(const struct tri_settings *settings, const char *name) {
    return get_integer_value(settings, name)->integer;
}

size_t tri_flag_size(const struct tri_settings *settings, const char *name) {
    const int64_t integer = tri_flag_int(settings, name);
    TRI_CHECK(integer >= 0, "tri_flag_size: the flag %s is negative (%" PRId64 ")", name, integer);
    return (size_t)integer;
}

double tri_flag_real(const struct tri_settings *settings, const char *name) {
    const struct tri_value *value = tri_settings_get_value(settings, name);
    TRI_CHECK(value->flag->type == TRI_FLAG_REAL, "the flag %s is not a real number", name);
    return value->real;
}

const char *tri_flag_text(const struct tri_settings *settings, const char *name) {
    const struct tri_value *value = tri_settings_get_value(settings, name);
    TRI_CHECK(value->flag->type == TRI_FLAG_TEXT, "the flag %s is not text", name);
    return value->text;
}

bool tri_flag_is_set_by_user(const struct tri_settings *settings, const char *name) {
    return tri_settings_get_value(settings, name)->origin > TRI_FROM_ERGONOMICS;
}

void tri_flag_set_ergonomic(struct tri_settings *settings, const char *name, int64_t value) {
    struct tri_value *stored = get_integer_value(settings, name);
    if (stored->origin > TRI_FROM_ERGONOMICS)
        stored->is_adjusted |= stored->integer != value;
    else
        stored->origin = TRI_FROM_ERGONOMICS;
    stored->integer = value;
}

size_t tri_flag_get_or_set_ergonomic(struct tri_settings *settings, const char *name, size_t value) {
    if (!tri_settings_get_value(settings, name)->is_set)
        tri_flag_set_ergonomic(settings, name, (int64_t)value);
    return tri_flag_size(settings, name);
}

/* If there is no memory to store the warning for tri_settings_print_notices, it is printed immediately. */
void tri_settings_warn(struct tri_settings *settings, const char *format, ...) {
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!tri_strings_try_add(&settings->warnings, "%s", text) && !settings->is_silent)
        tri_print_warning(text);
}

void tri_print_warning(const char *text) {
    TRI_GUARD_WRITES();
    fprintf(stderr, "Tricolor warning: %s\n", text);
}
