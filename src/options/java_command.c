/* Skipping a heap size or a collector would invalidate a measurement, so every skipped word that may contain
 * one is either rejected or gets a warning. */
#include "options/java_command.h"

#include "options/catalog.h"
#include "options/launcher.h"
#include "options/patterns.h"
#include "options/selection.h"

#include <ctype.h>

/* The notice lists at most this many skipped words of one text. */
static constexpr size_t MAX_LISTED_WORDS = 100;

struct extractor {
    struct tri_tokens *tokens;
    struct tri_error *error;
    const struct tri_token *executable; /* The word "java", or null. */
    const struct tri_token *program;    /* The main class or an option such as "-jar", or null. */
    const char *program_file;           /* The value of that option, or null. */
    /* Outside a file and a java command, options after "-jar FILE" apply, as on Tricolor's command line. */
    bool accepts_options_after_program;
    bool has_options;
    const struct tri_token *first_skipped;
    size_t skipped_count;
};

/* `text` is owned by `extractor->tokens`, or is null if allocating it failed. */
static bool add_token(struct extractor *extractor, const struct tri_token *word, enum tri_token_kind kind,
                      const char *text) {
    const struct tri_token token = {
        .kind = kind,
        .text = text,
        .location = word->location ? tri_strings_try_add(&extractor->tokens->strings, "%s", word->location)
                                   : nullptr};
    if (word->location && !token.location)
        return tri_fail_native_memory(extractor->error);
    return tri_tokens_append(extractor->tokens, token, extractor->error);
}

static bool copy_token(struct extractor *extractor, const struct tri_token *word, enum tri_token_kind kind) {
    extractor->has_options |= kind == TRI_TOKEN_ARGUMENT;
    return add_token(extractor, word, kind,
                     tri_strings_try_add(&extractor->tokens->strings, "%s", word->text));
}

static bool skip_word(struct extractor *extractor, const struct tri_token *word) {
    const char *const option = tri_find_size_or_collector(word->text);
    if (extractor->skipped_count++ == 0)
        extractor->first_skipped = word;
    if (!option && extractor->skipped_count > MAX_LISTED_WORDS)
        return true;
    return option ? add_token(extractor, word, TRI_TOKEN_WARNING,
                              tri_strings_try_add(&extractor->tokens->strings, TRI_EMBEDDED_OPTION_WARNING,
                                                  option, word->text))
                  : copy_token(extractor, word, TRI_TOKEN_SKIPPED);
}

static bool contains_any(const char *name, const char *const *parts) {
    while (*parts && !strcasestr(name, *parts))
        parts++;
    return *parts != nullptr;
}

/* `setting` is "NAME=VALUE", for a variable that has no options and that the text does not use. Some other
 * program may convert it into an option. */
static bool skip_setting(struct extractor *extractor, const struct tri_token *setting) {
    static const char *const size_names[] = {"heap", "xmx", "xms", "xmn", "maxmem", "initmem", nullptr};
    static const char *const related_names[] = {"mem", "gc", "collector", nullptr};
    char name[128];
    const size_t name_length = strcspn(setting->text, "=");
    snprintf(name, sizeof name, "%.*s", (int)name_length, setting->text);
    const bool is_number =
        setting->text[name_length] && isdigit((unsigned char)setting->text[name_length + 1]);
    if (tri_catalog_find_flag(name) || tri_flag_is_selector(name))
        return tri_reject_option(setting->location, extractor->error,
                                 "Unrecognized option: %s. Write the flag as -XX:%s=VALUE or -XX:+%s.",
                                 setting->text, name, name);
    if (is_number && contains_any(name, size_names))
        return tri_reject_option(
            setting->location, extractor->error,
            "%s seems to set a heap size, but no option uses it. Replace it with an option such as -Xmx.",
            setting->text);
    if (!contains_any(name, related_names))
        return skip_word(extractor, setting);
    return add_token(extractor, setting, TRI_TOKEN_WARNING,
                     tri_strings_try_add(&extractor->tokens->strings,
                                         "%s is not applied, because it is not a JVM option", setting->text));
}

/* A command ends with the value that contains it. */
static bool is_in_same_value(const struct tri_token *earlier, const struct tri_token *word) {
    return earlier && earlier->assignment_id == word->assignment_id;
}

static bool skip_program_argument(struct extractor *extractor, const struct tri_token *word) {
    if (!tri_starts_with_size_or_collector(word->text))
        return skip_word(extractor, word);
    return tri_reject_option(word->location, extractor->error,
                             "%s follows '%s%s%s', so it is an argument of that program. Move it before.",
                             word->text, extractor->program->text, extractor->program_file ? " " : "",
                             extractor->program_file ? extractor->program_file : "");
}

static bool skip_unknown_variable(struct extractor *extractor, const struct tri_token *word) {
    return add_token(extractor, word, TRI_TOKEN_WARNING,
                     tri_strings_try_add(&extractor->tokens->strings,
                                         "%s is skipped, because the options do not assign it and Tricolor "
                                         "does not expand environment variables",
                                         word->text));
}

static bool is_main_class(const struct extractor *extractor, const struct tri_token *word) {
    if (!is_in_same_value(extractor->executable, word))
        return extractor->has_options && tri_is_qualified_class_name(word->text);
    /* An option with a missing or typographic dash is not a class. */
    return (isalpha((unsigned char)word->text[0]) || strchr("./", word->text[0])) &&
           !strchr(word->text, ':') && !tri_find_size_or_collector(word->text);
}

/* Handles a word that is neither an option nor an option's value. */
static bool add_operand(struct extractor *extractor, const struct tri_token *word) {
    const size_t reference_length = tri_parse_variable_reference(word->text).length;
    if (reference_length > 0 && !word->text[reference_length])
        return skip_unknown_variable(extractor, word);
    if (tri_skip_prefix(word->text, "\u201C") || tri_skip_prefix(word->text, "\u201D") ||
        tri_skip_prefix(word->text, "\u2018"))
        return tri_reject_option(word->location, extractor->error,
                                 "%s starts with a typographic quote. Use straight quotes.", word->text);
    if (tri_is_java_executable(word->text)) {
        if (extractor->executable)
            return tri_reject_option(word->location, extractor->error,
                                     "This is a second java command. Keep only the one whose options apply.");
        extractor->executable = word;
        return true;
    }
    if (is_in_same_value(extractor->program, word) && word->text[0] != '#') {
        extractor->accepts_options_after_program = false;
    } else if (is_main_class(extractor, word)) {
        extractor->program = word;
        extractor->program_file = nullptr;
        extractor->accepts_options_after_program = false;
    } else if (!word->is_list_item) {
        return copy_token(extractor, word, TRI_TOKEN_ARGUMENT); /* It is rejected as an unknown option. */
    }
    return skip_word(extractor, word);
}

/* `value` is null unless the option has a separate value. */
static bool add_option(struct extractor *extractor, const struct tri_token *word,
                       const struct tri_token *value) {
    const struct tri_launcher_option *const option = tri_find_launcher_option(word->text);
    if (option && option->syntax == TRI_SYNTAX_PROGRAM) {
        extractor->program = word;
        extractor->program_file = value ? value->text : nullptr;
        extractor->accepts_options_after_program = !word->location && !extractor->executable;
    }
    return copy_token(extractor, word, TRI_TOKEN_ARGUMENT) &&
           (!value || copy_token(extractor, value, TRI_TOKEN_ARGUMENT));
}

bool tri_extract_options(struct tri_tokens *tokens, const struct tri_tokens *words,
                         enum tri_option_syntax syntax, struct tri_error *error) {
    struct extractor extractor = {.tokens = tokens, .error = error};
    for (size_t i = 0; i < words->count; i++) {
        const struct tri_token *const word = &words->items[i];
        const size_t word_count = tri_option_words(word->text);
        const bool has_value = word_count == 2 && i + 1 < words->count && word[1].kind == TRI_TOKEN_ARGUMENT;
        bool is_valid;
        if (word->kind == TRI_TOKEN_WARNING || syntax == TRI_FLAGS_FILE_SYNTAX) {
            is_valid = copy_token(&extractor, word, word->kind);
        } else if (word->kind == TRI_TOKEN_SKIPPED) {
            is_valid = word->assignment_id ? skip_setting(&extractor, word) : skip_word(&extractor, word);
        } else if (is_in_same_value(extractor.program, word) && !extractor.accepts_options_after_program) {
            is_valid = skip_program_argument(&extractor, word);
        } else if (word_count > 0 || !word->text[0]) {
            is_valid = add_option(&extractor, word, has_value ? word + 1 : nullptr);
            i += has_value;
        } else {
            is_valid = add_operand(&extractor, word);
        }
        if (!is_valid)
            return false;
    }
    const struct tri_token *const skipped = extractor.first_skipped;
    return !skipped || extractor.has_options || extractor.executable ||
           tri_reject_option(skipped->location, error,
                             "Unrecognized option: %s. The text contains no JVM option.", skipped->text);
}
