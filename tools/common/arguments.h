/* Parses command lines that mix a command's options with JVM-style options, in any order. */
#ifndef TRICOLOR_COMMON_ARGUMENTS_H
#define TRICOLOR_COMMON_ARGUMENTS_H

#include <tricolor/options.h>

struct tri_strings;

/* Describes an option or the operand. Exactly one of `flag`, `text`, `list` and `integer` is set, and
 * receives the value. An option's value follows "=" or is the next word. */
struct argument {
    /* An option such as "--threads", or the operand's name in error messages, such as "workload". */
    const char *name;
    bool *flag;
    const char **text;
    struct tri_strings *list; /* Each occurrence of the argument appends its value. */
    uint64_t *integer;
    uint64_t min; /* The inclusive bounds of `*integer`. */
    uint64_t max;
};

/* `words` ends with null, and `arguments` with an entry whose `name` is null. JVM-style options are added to
 * `options`, or, if that is null, to the `list` of that last entry. */
[[nodiscard]] bool parse_arguments(const char *const *words, const struct argument *arguments,
                                   struct tri_options *options, struct tri_error *error);

/* Stores the decimal `value` in `*argument->integer`, if it is within the argument's bounds. */
[[nodiscard]] bool parse_integer_argument(const struct argument *argument, const char *value,
                                          struct tri_error *error);

#endif
