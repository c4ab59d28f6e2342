/* Recognises the parts of pasted text: white space, options, variables and the words of a java command. */
#ifndef TRICOLOR_OPTIONS_PATTERNS_H
#define TRICOLOR_OPTIONS_PATTERNS_H

#include <stddef.h>

/* Returns the byte length of the white-space character at `text`, or 0. A line ending does not count. */
size_t tri_get_blank_length(const char *text);
const char *tri_skip_blanks(const char *text);

/* Returns whether `text` starts with an option that is specific to the JVM, unlike "-p" or "--port". */
bool tri_starts_with_jvm_option(const char *text);

/* Returns whether such an option starts any word, value or list item in `text`. */
bool tri_contains_jvm_option(const char *text);

/* Returns whether the single word `text` has to be split: it is several options, or a statement that contains
 * options. */
bool tri_is_compound_word(const char *text);

/* Returns whether `text` starts with an option that sets a heap size or selects a collector. */
bool tri_starts_with_size_or_collector(const char *text);

/* Searches all of `text` for such an option, with or without its dash. Returns null if there is none. */
const char *tri_find_size_or_collector(const char *text);

/* The warning for a result of tri_find_size_or_collector. Its arguments are that result and `text`. */
#define TRI_EMBEDDED_OPTION_WARNING \
    "'%.60s' is not applied, because it is part of '%.400s' and not an option by itself"

/* Returns whether `word` is the name or path of the java executable. */
bool tri_is_java_executable(const char *word);

/* Returns whether `word` is a class name with a package, such as "com.example.Main". */
bool tri_is_qualified_class_name(const char *word);

/* A reference to a variable: $NAME, ${NAME}, ${NAME:-DEFAULT}, $(NAME), $env:NAME or %NAME%. */
struct tri_variable_reference {
    size_t length; /* Of the whole reference, or 0 if there is none. */
    const char *name;
    size_t name_length;
    const char *default_value; /* Null if there is none. */
    size_t default_length;
};

/* Parses the reference at the start of `text`. */
struct tri_variable_reference tri_parse_variable_reference(const char *text);

#endif
