/* The list of parsed options. Each has been classified by its syntax, and option files have been read, but no
 * option has been checked against a flag table. That check must follow the last option, which may change the
 * collector. */
#ifndef TRICOLOR_OPTIONS_OPTION_LIST_H
#define TRICOLOR_OPTIONS_OPTION_LIST_H

#include "util/text.h"

#include <tricolor/options.h>
#include <tricolor/toolkit/descriptor.h>

enum tri_option_kind {
    TRI_OPTION_FLAG,       /* -XX:+name, -XX:name=text, or a shorthand such as -Xmx. */
    TRI_OPTION_LOG,        /* `text` is the part after "-Xlog". */
    TRI_OPTION_LOG_FILE,   /* `text` is the part after "-Xloggc:". */
    TRI_OPTION_FOREIGN,    /* A launcher or JVM option that has no effect in Tricolor. */
    TRI_OPTION_FOREIGN_GC, /* A foreign option that tunes HotSpot's collectors. */
    TRI_OPTION_UNKNOWN,
    TRI_OPTION_WARNING, /* `argument` is a message about pasted text. */
};

/* The source of a flag's value, in increasing precedence. */
enum tri_origin {
    TRI_FROM_TABLE,
    TRI_FROM_ERGONOMICS, /* Also the origin of values from tri_options_set_default. */
    TRI_FROM_FLAGS_FILE,
    TRI_FROM_USER,
};

struct tri_option {
    enum tri_option_kind kind;
    enum tri_origin origin;
    const char *argument; /* The original text, or null if a program set the flag to `integer`. */
    const char *location; /* The file and line, such as "app.options:3", or null. */
    const char *name;     /* The flag's name, or null unless `kind` is TRI_OPTION_FLAG. */
    char sign;            /* '+', '-' or 0. */
    const char *text;     /* The value as text, or null. */
    uint64_t integer;
};

struct tri_options {
    /* Sorted stably by `origin`, so the last setting of a flag takes precedence. */
    struct tri_option *items;
    size_t count;
    struct tri_strings strings;            /* Owns the strings that `items` point to. */
    const struct tri_collector *collector; /* Set by tri_options_select, or null. */
    FILE *console;
    bool is_silent;
};

[[nodiscard]] bool tri_options_insert(struct tri_options *options, const struct tri_option *option,
                                      struct tri_error *error);

/* Returns the option with the highest precedence among those that set `flag`, or null. */
const struct tri_option *tri_options_find_last(const struct tri_options *options, const char *flag);

/* Returns whether `option` sets a boolean flag to true. `option` may be null. */
bool tri_option_is_enabling(const struct tri_option *option);

/* Fills `error` with the status TRI_BAD_INPUT, and returns false. The message is prefixed by `location`
 * unless that is null. */
bool tri_reject_option(const char *location, struct tri_error *error, const char *format, ...)
    TRI_PRINTF(3, 4);

#endif
