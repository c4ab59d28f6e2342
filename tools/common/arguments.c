/* Separates a command's arguments from JVM-style options. getopt cannot do this, because it would parse
 * "-Xmx1g" as a cluster of single-letter options. */
#include "arguments.h"

#include "options/patterns.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const struct argument *find_option(const struct argument *arguments, const char *word) {
    const size_t length = strcspn(word, "=");
    for (; arguments->name; arguments++)
        if (arguments->name[0] == '-' && strlen(arguments->name) == length &&
            strncmp(arguments->name, word, length) == 0)
            return arguments;
    return nullptr;
}

bool parse_integer_argument(const struct argument *argument, const char *value, struct tri_error *error) {
    char *end;
    errno = 0;
    const uint64_t integer = strtoull(value, &end, 10);
    if (!isdigit((unsigned char)value[0]) || *end || errno || integer < argument->min ||
        integer > argument->max)
        return tri_fail(error, TRI_BAD_INPUT,
                        "%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", argument->name,
                        argument->min, argument->max, value);
    *argument->integer = integer;
    return true;
}

/* `value` is null if the command line gives the option no value. */
static bool set_option(const struct argument *argument, const char *value, struct tri_error *error) {
    if (argument->flag) {
        *argument->flag = true;
        return !value || tri_fail(error, TRI_BAD_INPUT, "%s takes no value", argument->name);
    }
    if (!value)
        return tri_fail(error, TRI_BAD_INPUT, "%s needs a value", argument->name);
    if (argument->integer)
        return parse_integer_argument(argument, value, error);
    if (argument->list)
        tri_strings_add(argument->list, "%s", value);
    else
        *argument->text = value;
    return true;
}

static bool set_operand(const struct argument *arguments, const char *word, struct tri_error *error) {
    while (arguments->name && arguments->name[0] == '-')
        arguments++;
    if (word[0] == '-' || !arguments->name)
        return tri_fail(error, TRI_BAD_INPUT, "unknown option '%s'; see 'tricolor help'", word);
    if (arguments->list)
        return set_option(arguments, word, error);
    if (*arguments->text)
        return tri_fail(error, TRI_BAD_INPUT, "give one %s, not both '%s' and '%s'", arguments->name,
                        *arguments->text, word);
    *arguments->text = word;
    return true;
}

/* `option_words` is a single option. Its second element is null unless the option has two words. */
static bool add_jvm_option(const struct argument *arguments, struct tri_options *options,
                           const char *const option_words[2], struct tri_error *error) {
    const size_t count = option_words[1] ? 2 : 1;
    if (options)
        return tri_options_add(options, count, option_words, error);
    while (arguments->name)
        arguments++;
    for (size_t i = 0; i < count; i++)
        tri_strings_add(arguments->list, "%s", option_words[i]);
    return true;
}

/* Returns whether `word` is the "java" or "export" of an unquoted, pasted command. `next_word` may be null.
 */
static bool starts_pasted_command(const char *word, const char *next_word) {
    return (tri_is_java_executable(word) || tri_is_same_string(word, "export")) && next_word &&
           tri_option_words(next_word) > 0;
}

/* Extends `error`, which is about a word that follows an unquoted java command. */
static void explain_program_argument(struct tri_error *error) {
    const struct tri_error cause = *error;
    tri_fail(error, cause.status,
             "%s\nThe arguments of a Java program cannot be told from tricolor's own: put the whole java "
             "command in quotes or in an @file",
             cause.message);
}

bool parse_arguments(const char *const *words, const struct argument *arguments, struct tri_options *options,
                     struct tri_error *error) {
    bool has_java_command = false;
    while (*words) {
        const char *const word = *words++;
        const struct argument *const option = find_option(arguments, word);
        bool is_valid;
        if (option) {
            const char *value = strchr(word, '=');
            if (value)
                value++;
            else if (!option->flag && *words)
                value = *words++;
            is_valid = set_option(option, value, error);
        } else if (tri_option_words(word) > 0) {
            const char *const option_words[] = {word,
                                                tri_option_words(word) == 2 && *words ? *words++ : nullptr};
            is_valid = add_jvm_option(arguments, options, option_words, error);
        } else if (starts_pasted_command(word, *words) ||
                   (has_java_command && tri_is_qualified_class_name(word))) {
            has_java_command |= tri_is_java_executable(word);
            is_valid = true;
        } else {
            is_valid = set_operand(arguments, word, error);
            if (!is_valid && has_java_command)
                explain_program_argument(error);
        }
        if (!is_valid)
            return false;
    }
    return true;
}
