/* Options in HotSpot's syntax. docs/options.md describes the syntax, and docs/flags.md the flags. Any thread
 * may call any function here, and none is a safepoint. Some read files or print, so a mutator should call
 * them in a blocking region. */
#ifndef TRICOLOR_OPTIONS_H
#define TRICOLOR_OPTIONS_H

#include <tricolor/base.h>

#include <stdio.h>

TRI_BEGIN_DECLS

/* The options for a heap that has not been created yet. Only one thread at a time may use them. */
struct tri_options;

/* Returns an empty set of options, or null on failure. */
struct tri_options *tri_options_new(struct tri_error *error);

/* Frees `options`, which may be null. Heaps that were created from them are not affected. */
void tri_options_free(struct tri_options *options);

/* Adds `count` command-line arguments, and reads the option files that they name. The last setting of a flag
 * takes precedence. */
bool tri_options_add(struct tri_options *options, size_t count, const char *const *arguments,
                     struct tri_error *error);

/* Like tri_options_add, for text in the syntax of an @file, such as "-Xmx64m -XX:+UseConcMarkSweepGC". */
bool tri_options_add_text(struct tri_options *options, const char *text, struct tri_error *error);

/* Adds the options in JAVA_TOOL_OPTIONS, if it is set, and prints them on stderr. Call it before adding the
 * command line. No other function reads the environment. */
bool tri_options_add_environment(struct tri_options *options, struct tri_error *error);

/* Returns how many command-line arguments belong to the JVM-style option that starts with `argument`: 0 if it
 * is not such an option, 2 for an option with a separate value such as "-cp", and otherwise 1. With this, a
 * program can mix JVM-style options with its other options. */
size_t tri_option_words(const char *argument);

/* Sets a numeric or boolean flag to exactly `value`, without the minimum sizes and the rounding that HotSpot
 * applies to textual options. This allows a 64 KiB heap, for example. */
bool tri_options_set(struct tri_options *options, const char *flag, uint64_t value, struct tri_error *error);

/* Like tri_options_set, but sets a default. Any other setting of the flag takes precedence, whether it is
 * added earlier or later. */
bool tri_options_set_default(struct tri_options *options, const char *flag, uint64_t value,
                             struct tri_error *error);

/* Returns whether an option sets a heap size, as -Xmx, -Xms and -XX:MaxRAMPercentage do. Values from
 * tri_options_set_default do not count. */
bool tri_options_size_heap(const struct tri_options *options);

/* Selects the collector by name, overriding the other options. */
bool tri_options_select(struct tri_options *options, const char *collector, struct tri_error *error);

/* Sets the stream for PrintFlagsFinal and for a log with no file. The default is stdout. Notices always go to
 * stderr. */
void tri_options_set_console(struct tri_options *options, FILE *console);

/* Makes heaps that are created from `options` print no notices, warnings or flag values. */
void tri_options_silence(struct tri_options *options);

/* Prints a description of every flag of the runtime and of each collector, formatted for a terminal. */
void tri_flags_print_help(FILE *out);

/* Prints the same description as Markdown. The output is docs/flags.md. */
void tri_flags_print_markdown(FILE *out);

TRI_END_DECLS

#endif
