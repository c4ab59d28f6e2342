/* Parses command-line arguments into options: classifies each by its syntax, and reads the option files that
 * they name. */
#include "options/launcher.h"
#include "options/patterns.h"
#include "options/tokens.h"
#include "platform/write_guard.h"
#include "telemetry/log_spec.h"
#include "util/integer.h"
#include "util/saved_errno.h"

#include <ctype.h>
#include <stdlib.h>

/* An argument such as "8-13:-XX:+UseConcMarkSweepGC" applies only if its range includes this version. */
static constexpr unsigned JDK_VERSION = 11;

/* A source may include only files of a later kind in this enumeration, so files cannot form a cycle. */
enum source { COMMAND_LINE, AT_FILE, VM_OPTIONS_FILE, FLAGS_FILE };

struct parser {
    struct tri_options *options;
    enum source source;
    const struct tri_tokens *tokens;
    size_t next_index;
    struct tri_error *error;
};

static bool parse_remaining_arguments(struct parser *parser);

/* Returns the part of `argument` after a version prefix such as "8:", "9-:" or "8-13:", and sets `*applies`
 * to whether the range includes JDK_VERSION. An argument with no prefix always applies. */
static const char *skip_version_prefix(const char *argument, bool *applies) {
    *applies = true;
    if (!isdigit((unsigned char)*argument))
        return argument;
    char *end = nullptr;
    const unsigned long first = strtoul(argument, &end, 10);
    unsigned long last = first;
    if (*end == '-')
        last = isdigit((unsigned char)*++end) ? strtoul(end, &end, 10) : ULONG_MAX;
    if (!tri_skip_prefix(end, ":-"))
        return argument;
    *applies = first <= JDK_VERSION && JDK_VERSION <= last;
    return end + 1;
}

size_t tri_option_words(const char *argument) {
    bool applies = true;
    argument = skip_version_prefix(argument, &applies);
    const struct tri_launcher_option *launcher_option = tri_find_launcher_option(argument);
    if (launcher_option) {
        const bool has_separate_value = launcher_option->syntax >= TRI_SYNTAX_SEPARATE &&
                                        tri_is_same_string(argument, launcher_option->text);
        return has_separate_value ? 2 : 1;
    }
    /* A misspelt option counts too, so that it is rejected with a suggestion. */
    return argument[0] == '@' || (argument[0] == '-' && isalpha((unsigned char)argument[1]) && argument[2]) ||
           tri_is_compound_word(argument);
}

static bool add_tokens(struct tri_options *options, const struct tri_tokens *tokens, enum source source,
                       struct tri_error *error) {
    return parse_remaining_arguments(
        &(struct parser){.options = options, .source = source, .tokens = tokens, .error = error});
}

static bool add_file(const struct parser *parser, const struct tri_option *option, const char *path,
                     enum source source) {
    if (source <= parser->source)
        return tri_reject_option(option->location, parser->error, "Option files of this kind do not nest: %s",
                                 option->argument);
    static const enum tri_option_syntax syntaxes[] = {[AT_FILE] = TRI_AT_FILE_SYNTAX,
                                                      [VM_OPTIONS_FILE] = TRI_VM_OPTIONS_FILE_SYNTAX,
                                                      [FLAGS_FILE] = TRI_FLAGS_FILE_SYNTAX};
    struct tri_tokens tokens = {};
    const bool is_added =
        tri_tokens_read_file(&tokens, path, syntaxes[source], option->location, parser->error) &&
        add_tokens(parser->options, &tokens, source, parser->error);
    tri_tokens_free(&tokens);
    return is_added;
}

/* `setting` is the text after "-XX:". The flight recorder's flags use a colon instead of an equals sign. */
static bool split_flag(const struct parser *parser, struct tri_option *option, const char *setting) {
    if (*setting == '+' || *setting == '-')
        option->sign = *setting++;
    const size_t length = strcspn(setting, "=:");
    option->name = tri_strings_try_add(&parser->options->strings, "%.*s", (int)length, setting);
    option->text = setting[length] ? setting + length + 1 : nullptr;
    return option->name || tri_fail_native_memory(parser->error);
}

static bool add_flag(const struct parser *parser, struct tri_option *option, const char *setting) {
    if (!split_flag(parser, option, setting))
        return false;
    const bool is_vm_options_file = tri_is_same_string(option->name, "VMOptionsFile");
    if (is_vm_options_file && tri_options_find_last(parser->options, option->name))
        return tri_reject_option(option->location, parser->error,
                                 "Only one -XX:VMOptionsFile is allowed, but any number of @files: %s",
                                 option->argument);
    if (!tri_options_insert(parser->options, option, parser->error))
        return false;
    if (option->text && (is_vm_options_file || tri_is_same_string(option->name, "Flags")))
        return add_file(parser, option, option->text, is_vm_options_file ? VM_OPTIONS_FILE : FLAGS_FILE);
    return true;
}

static bool add_shorthand_flags(const struct parser *parser, struct tri_option *option,
                                const struct tri_launcher_option *launcher_option) {
    int64_t size = 0;
    if (launcher_option->size_description) {
        const int64_t min_size = tri_is_same_string(launcher_option->flags[0], "InitialHeapSize") ? 0 : 1;
        if (tri_parse_variable_reference(option->text).length > 0)
            return tri_reject_option(option->location, parser->error,
                                     "Invalid %s size: %s. The options do not assign that variable, and "
                                     "Tricolor does not expand environment variables.",
                                     launcher_option->size_description, option->argument);
        if (!tri_parse_integer(option->text, &size) || size < min_size)
            return tri_reject_option(
                option->location, parser->error,
                "Invalid %s size: %s. Give a whole number with at most one of k, m, g and t, as "
                "in %s512m.",
                launcher_option->size_description, option->argument, launcher_option->text);
    } else {
        option->sign = launcher_option->sign;
        option->text = nullptr;
    }
    for (size_t i = 0; i < TRI_COUNT(launcher_option->flags) && launcher_option->flags[i]; i++) {
        option->name = launcher_option->flags[i];
        if (!tri_options_insert(parser->options, option, parser->error))
            return false;
    }
    return true;
}

static bool check_log_option(const struct parser *parser, const struct tri_option *option) {
    struct tri_log_spec spec;
    struct tri_error cause;
    if (option->kind == TRI_OPTION_LOG_FILE)
        return *option->text ||
               tri_reject_option(option->location, parser->error, "-Xloggc: needs a file name");
    return tri_log_spec_parse(option->text, &spec, &cause) ||
           (cause.status == TRI_OUT_OF_MEMORY
                ? tri_fail_native_memory(parser->error)
                : tri_reject_option(option->location, parser->error, "%s", cause.message));
}

/* No path or module name starts with a dash, so such an argument is the next option. Consuming it as a value
 * would skip that option. */
static bool consume_separate_value(struct parser *parser, struct tri_option *option) {
    const struct tri_token *const value = parser->tokens->items + parser->next_index;
    if (parser->next_index++ == parser->tokens->count || value->kind != TRI_TOKEN_ARGUMENT ||
        value->text[0] == '-')
        return tri_reject_option(option->location, parser->error, "%s needs an argument", option->argument);
    option->argument = tri_strings_try_add(&parser->options->strings, "%s %s", option->argument, value->text);
    return option->argument || tri_fail_native_memory(parser->error);
}

static bool add_launcher_option(struct parser *parser, struct tri_option *option) {
    const struct tri_launcher_option *launcher_option = tri_find_launcher_option(option->argument);
    option->kind = launcher_option ? launcher_option->kind : TRI_OPTION_UNKNOWN;
    if (launcher_option) {
        option->text =
            option->argument + strlen(option->kind == TRI_OPTION_LOG ? "-Xlog" : launcher_option->text);
        if (option->kind == TRI_OPTION_FLAG)
            return add_shorthand_flags(parser, option, launcher_option);
        if (option->kind <= TRI_OPTION_LOG_FILE && !check_log_option(parser, option))
            return false;
        if (tri_option_words(option->argument) == 2 && !consume_separate_value(parser, option))
            return false;
    }
    return tri_options_insert(parser->options, option, parser->error);
}

/* Records skipped text or a warning, for the notices that a heap prints. */
static bool add_notice(const struct parser *parser, const struct tri_token *token) {
    const bool is_warning = token->kind == TRI_TOKEN_WARNING;
    const bool has_prefix = is_warning && token->location;
    const struct tri_option option = {
        .kind = is_warning ? TRI_OPTION_WARNING : TRI_OPTION_FOREIGN,
        .origin = TRI_FROM_USER,
        .argument =
            tri_strings_try_add(&parser->options->strings, "%s%s%s", has_prefix ? token->location : "",
                                has_prefix ? ": " : "", token->text),
    };
    return option.argument ? tri_options_insert(parser->options, &option, parser->error)
                           : tri_fail_native_memory(parser->error);
}

static bool parse_next_argument(struct parser *parser) {
    struct tri_strings *strings = &parser->options->strings;
    const struct tri_token *const token = &parser->tokens->items[parser->next_index++];
    if (token->kind != TRI_TOKEN_ARGUMENT)
        return add_notice(parser, token);
    const char *location = token->location;
    bool applies = true;
    const char *argument = skip_version_prefix(token->text, &applies);
    if (!applies) {
        parser->next_index += tri_option_words(argument) == 2;
        return true;
    }
    if (tri_skip_prefix(argument, "-J-")) /* Tools such as javac and sbt pass the rest to their JVM. */
        argument += strlen("-J");
    const bool is_in_flags_file = parser->source == FLAGS_FILE;
    struct tri_option option = {
        .origin = is_in_flags_file ? TRI_FROM_FLAGS_FILE : TRI_FROM_USER,
        .argument = tri_strings_try_add(
            strings, "%s%s", is_in_flags_file && !tri_skip_prefix(argument, "-X") ? "-XX:" : "", argument),
        .location = location ? tri_strings_try_add(strings, "%s", location) : nullptr,
    };
    if (!option.argument || (location && !option.location))
        return tri_fail_native_memory(parser->error);
    const char *setting = tri_skip_prefix(option.argument, "-XX:");
    if (setting)
        return add_flag(parser, &option, setting);
    if (option.argument[0] == '@')
        return add_file(parser, &option, option.argument + 1, AT_FILE);
    return !*argument || add_launcher_option(parser, &option);
}

static bool parse_remaining_arguments(struct parser *parser) {
    while (parser->next_index < parser->tokens->count)
        if (!parse_next_argument(parser))
            return false;
    return true;
}

bool tri_options_add(struct tri_options *options, size_t count, const char *const *arguments,
                     struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    [[gnu::cleanup(tri_tokens_free)]] struct tri_tokens tokens = {};
    for (size_t i = 0; i < count; i++) {
        const bool is_compound = !tri_tokens_expect_value(&tokens) && tri_is_compound_word(arguments[i]);
        if (!(is_compound ? tri_tokens_split_text(&tokens, arguments[i], TRI_ARGUMENT_SYNTAX, error)
                          : tri_tokens_append(&tokens, (struct tri_token){.text = arguments[i]}, error)))
            return false;
    }
    return add_tokens(options, &tokens, COMMAND_LINE, error);
}

static bool add_text(struct tri_options *options, const char *text, enum tri_option_syntax syntax,
                     struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    [[gnu::cleanup(tri_tokens_free)]] struct tri_tokens tokens = {};
    return tri_tokens_split_text(&tokens, text, syntax, error) &&
           add_tokens(options, &tokens, COMMAND_LINE, error);
}

bool tri_options_add_text(struct tri_options *options, const char *text, struct tri_error *error) {
    return add_text(options, text, TRI_AT_FILE_SYNTAX, error);
}

bool tri_options_add_environment(struct tri_options *options, struct tri_error *error) {
    const char *text = secure_getenv("JAVA_TOOL_OPTIONS");
    if (!text || !*text)
        return true;
    TRI_GUARD_WRITES();
    fprintf(stderr, "Picked up JAVA_TOOL_OPTIONS: %s\n", text);
    return add_text(options, text, TRI_ENVIRONMENT_SYNTAX, error);
}
