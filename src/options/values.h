/* One heap's flags and their values. */
#ifndef TRICOLOR_OPTIONS_VALUES_H
#define TRICOLOR_OPTIONS_VALUES_H

#include "options/option_list.h"

struct tri_value {
    const struct tri_flag *flag;
    union {
        int64_t integer; /* Also used for a boolean or a size. */
        double real;
        const char *text;
    };
    enum tri_origin origin;
    bool is_set;      /* An option or a program's default set the value. */
    bool is_adjusted; /* Ergonomics changed the user's value. */
    /* The option that set the value, or null. Valid only during tri_settings_resolve. */
    const struct tri_option *option;
};

struct tri_settings {
    const struct tri_collector *collector;
    struct tri_flag selector; /* The collector's `selected_by`, declared as a flag. */
    struct tri_value *values; /* The runtime's flags, and then the collector's. */
    size_t count;
    FILE *console;
    bool is_silent;
    struct tri_strings strings; /* Owns the strings that text values point to. */
    struct tri_strings log_specs;
    struct tri_strings warnings;
    struct tri_strings skipped_gc;
    struct tri_strings skipped_other;
};

/* Allocates `settings->values`, and sets each flag of the runtime and the collector to its default. */
[[nodiscard]] bool tri_settings_declare_flags(struct tri_settings *settings, struct tri_error *error);

/* Looks up a flag by name or alias. Returns null if the flag is not declared. */
struct tri_value *tri_settings_find_value(const struct tri_settings *settings, const char *name);

/* Like tri_settings_find_value, but an undeclared flag is a fatal error. */
struct tri_value *tri_settings_get_value(const struct tri_settings *settings, const char *name);

/* Validates the syntax, unlock requirement and range of `option`, and stores its value in `value`. */
[[nodiscard]] bool tri_value_assign(struct tri_settings *settings, struct tri_value *value,
                                    const struct tri_option *option, struct tri_error *error);

/* Checks only that a boolean flag has a sign, and that any other flag has a value. */
[[nodiscard]] bool tri_option_check_form(const struct tri_option *option, enum tri_flag_type type,
                                         struct tri_error *error);

void tri_print_warning(const char *text);

/* Returns a textual option as HotSpot quotes it in messages, such as "NewRatio=abc". */
const char *tri_option_get_setting(const struct tri_option *option);

/* Returns HotSpot's name for the flag's type, such as "uintx". */
const char *tri_flag_get_type_name(const struct tri_flag *flag);

#endif
