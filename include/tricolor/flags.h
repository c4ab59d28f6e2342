/* How a collector declares its flags and reads their values. The declarations drive parsing, the help output
 * and docs/flags.md. */
#ifndef TRICOLOR_FLAGS_H
#define TRICOLOR_FLAGS_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* The type of a flag's value. */
enum tri_flag_type {
    TRI_FLAG_BOOL, /* Set with -XX:+Name and cleared with -XX:-Name. */
    TRI_FLAG_INT,  /* A 64-bit integer. */
    TRI_FLAG_SIZE, /* An integer that counts bytes. */
    TRI_FLAG_REAL, /* A floating-point number. */
    TRI_FLAG_TEXT, /* A string. */
};

/* The unlock option that must precede a flag. */
enum tri_flag_lock {
    TRI_FLAG_PRODUCT,      /* None. */
    TRI_FLAG_DIAGNOSTIC,   /* -XX:+UnlockDiagnosticVMOptions. */
    TRI_FLAG_EXPERIMENTAL, /* -XX:+UnlockExperimentalVMOptions. */
};

/* The declaration of a flag. TRI_BOOL_FLAG and the macros after it initialize one. */
struct tri_flag {
    const char *name;        /* The name after "-XX:". */
    enum tri_flag_type type; /* The type of the value. */
    int64_t default_value;   /* The value if neither an option nor ergonomics sets it. */
    int64_t min;             /* The lowest valid value. */
    int64_t max;             /* The highest valid value. */
    const char *help;        /* The description in the help output. */
    const char *derived;     /* A short description of the default if ergonomics computes it, or null. */
    const char *alias;       /* A second name for the flag, or null. */
    enum tri_flag_lock lock; /* The unlock option that the flag needs. */

    /* The values that the stress tool may set in a tiny heap. It sets none if `high` is 0. */
    struct {
        int64_t low;         /* The lowest value. */
        int64_t high;        /* The highest value. */
        bool always;         /* Every run sets the flag, because the default does not suit a tiny heap. */
        bool counts_workers; /* The upper bound is ParallelGCThreads instead of `high`. */
    } stress;
};

/* A group of related flags. Several collectors may list the same table. */
struct tri_flag_table {
    const char *title;            /* The heading in the help output. */
    const struct tri_flag *flags; /* The declarations. */
    size_t count;                 /* The length of `flags`. */
};

/* Initializers for a boolean, an integer from `low` to `high`, a percentage and a byte count. `flag` is the
 * name and `value` the default. The help text comes next, and designated initializers may follow it. */
#define TRI_BOOL_FLAG(flag, value, ...) \
    {.name = (flag), .type = TRI_FLAG_BOOL, .default_value = (value), .max = 1, .help = __VA_ARGS__}
#define TRI_INT_FLAG(flag, value, low, high, ...) \
    {.name = (flag),                              \
     .type = TRI_FLAG_INT,                        \
     .default_value = (value),                    \
     .min = (low),                                \
     .max = (high),                               \
     .help = __VA_ARGS__}
#define TRI_PERCENT_FLAG(flag, value, ...) TRI_INT_FLAG(flag, value, 0, 100, __VA_ARGS__)
#define TRI_SIZE_FLAG(flag, value, ...) \
    {.name = (flag), .type = TRI_FLAG_SIZE, .default_value = (value), .max = INT64_MAX, .help = __VA_ARGS__}

/* The final flag values of one heap. Each lookup searches by name, so a collector should read its flags once,
 * in its `create` hook. Naming a flag that neither the runtime nor the selected collector declares is a fatal
 * error, and so is reading a flag as an incompatible type. */
struct tri_settings;

/* Returns whether a boolean or integer flag is nonzero. */
bool tri_flag_bool(const struct tri_settings *settings, const char *name);

/* Returns the value of a boolean, integer or size flag. */
int64_t tri_flag_int(const struct tri_settings *settings, const char *name);

/* Like tri_flag_int, but a negative value is a fatal error. */
size_t tri_flag_size(const struct tri_settings *settings, const char *name);

/* Returns the value of a floating-point flag. */
double tri_flag_real(const struct tri_settings *settings, const char *name);

/* Returns the value of a string flag, which is empty if it was not set. */
const char *tri_flag_text(const struct tri_settings *settings, const char *name);

/* Returns the declaration of the heap's flag at `index`, or null if `index` is past the last flag. */
const struct tri_flag *tri_settings_get_flag(const struct tri_settings *settings, size_t index);

/* Returns whether the user set the flag. A value from tri_options_set_default does not count. */
bool tri_flag_is_set_by_user(const struct tri_settings *settings, const char *name);

/* Stores a `value` that ergonomics computed, replacing the default or the user's value. PrintFlagsFinal
 * reports it as ergonomic. */
void tri_flag_set_ergonomic(struct tri_settings *settings, const char *name, int64_t value);

/* Returns the flag's value if an option or a program's default set it. Otherwise, stores `value` with
 * tri_flag_set_ergonomic and returns it. */
size_t tri_flag_get_or_set_ergonomic(struct tri_settings *settings, const char *name, size_t value);

/* Adds a warning that the heap prints at startup, for example that an option was adjusted. */
void tri_settings_warn(struct tri_settings *settings, const char *format, ...) TRI_PRINTF(2, 3);

TRI_END_DECLS

#endif
