#include "options/patterns.h"

#include "options/foreign.h"
#include "options/launcher.h"
#include "options/selection.h"

#include <ctype.h>
#include <strings.h>

/* Concatenated files can have a byte-order mark anywhere, and options copied from a web page can contain
 * no-break spaces. */
size_t tri_get_blank_length(const char *text) {
    static const char *const blanks[] = {" ", "\t", "\f", "\v", "\xEF\xBB\xBF", "\xC2\xA0"};
    for (size_t i = 0; i < TRI_COUNT(blanks); i++)
        if (*text == *blanks[i] && tri_skip_prefix(text, blanks[i]))
            return strlen(blanks[i]);
    return 0;
}

const char *tri_skip_blanks(const char *text) {
    for (size_t length = 0; (length = tri_get_blank_length(text));)
        text += length;
    return text;
}

/* Unlike tri_get_blank_length, counts a line ending. */
static size_t get_space_length(const char *text) {
    return *text == '\r' || *text == '\n' ? 1 : tri_get_blank_length(text);
}

/* The start of a word, which is long enough for the name of any option. */
struct word_prefix {
    char text[80];
};

/* The word ends at white space or at one of `delimiters`. */
static struct word_prefix copy_word_prefix(const char *text, const char *delimiters) {
    struct word_prefix prefix = {};
    for (size_t i = 0;
         i + 1 < sizeof prefix.text && !strchr(delimiters, text[i]) && !get_space_length(text + i); i++)
        prefix.text[i] = text[i];
    return prefix;
}

/* Returns null for a word that other programs are likely to have, such as "-p" or "-msg". */
static const struct tri_launcher_option *find_distinctive_option(const char *text) {
    if (*text != '-')
        return nullptr;
    const struct word_prefix word = copy_word_prefix(text, "\"'");
    const struct tri_launcher_option *const option = tri_find_launcher_option(word.text);
    if (!option || strlen(word.text) <= strlen("-p"))
        return nullptr;
    return text[1] == 'm' && !isdigit((unsigned char)text[strlen("-mx")]) ? nullptr : option;
}

bool tri_starts_with_jvm_option(const char *text) {
    return tri_skip_prefix(text, "-X") || tri_skip_prefix(text, "-J-") || find_distinctive_option(text);
}

bool tri_contains_jvm_option(const char *text) {
    if (tri_starts_with_jvm_option(text))
        return true;
    for (; *text; text++) {
        const size_t separator_length = tri_skip_prefix(text, ":--") ? strlen(":-")
                                        : strchr("=\"'[(,", *text)   ? 1
                                                                     : get_space_length(text);
        if (separator_length > 0 && tri_starts_with_jvm_option(text + separator_length))
            return true;
    }
    return false;
}

/* Returns the position after the next white-space character outside quotes, or null. */
static const char *find_next_word(const char *text) {
    for (char quote = 0; *text; text++) {
        if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '"' || *text == '\''))
            quote = *text;
        else if (!quote && get_space_length(text))
            return text + get_space_length(text);
    }
    return nullptr;
}

/* Returns whether the value of `option` is a command or options for another process. */
static bool has_command_as_value(const char *option) {
    const char *const value = option + strlen(copy_word_prefix(option, "=").text);
    if (*value != '=')
        return false;
    return tri_skip_prefix(option, "-XX:On") ||
           (tri_skip_prefix(option, "-D") && (tri_starts_with_jvm_option(value + 1) ||
                                              tri_is_java_executable(copy_word_prefix(value + 1, "").text)));
}

static bool can_contain_spaces(const char *text) {
    const struct tri_launcher_option *const option = find_distinctive_option(text);
    if (!option)
        return !tri_skip_prefix(text, "-XX:+") && !tri_skip_prefix(text, "-XX:-");
    return option->syntax == TRI_SYNTAX_JOINED ? !option->size_description
                                               : text[strlen(option->text)] == '=';
}

static bool is_option_list(const char *text) {
    const char *word = find_next_word(text);
    if (!word || has_command_as_value(text))
        return false;
    if (!can_contain_spaces(text))
        return true;
    /* A property's value is arbitrary text, so only an option that may affect the heap ends it. */
    const bool is_property = tri_skip_prefix(text, "-D") != nullptr;
    for (; word; word = find_next_word(word)) {
        const struct tri_launcher_option *const option = find_distinctive_option(word);
        if (tri_starts_with_jvm_option(word) &&
            !(is_property && option && option->kind == TRI_OPTION_FOREIGN))
            return true;
    }
    return false;
}

bool tri_is_compound_word(const char *text) {
    const bool is_option = *text == '@' || (*text == '-' && !get_space_length(text + 1));
    return is_option ? is_option_list(text) : tri_contains_jvm_option(text);
}

/* `setting` is the text after "-XX:". */
static bool is_size_or_collector_setting(const char *setting) {
    const struct word_prefix name =
        copy_word_prefix(setting + (*setting == '+' || *setting == '-'), "=:\"',\\");
    return tri_flag_affects_collector_or_size(name.text) || tri_flag_is_unsupported(name.text);
}

bool tri_starts_with_size_or_collector(const char *text) {
    const char *const setting = tri_skip_prefix(text, "-XX:");
    const struct tri_launcher_option *const option = find_distinctive_option(text);
    return setting ? is_size_or_collector_setting(setting)
                   : option && tri_flag_affects_collector_or_size(option->flags[0]);
}

const char *tri_find_size_or_collector(const char *text) {
    for (const char *next = text; *next; next++) {
        if (next > text && isalnum((unsigned char)next[-1]))
            continue;
        const bool is_size = (strncasecmp(next, "Xmx", 3) == 0 || strncasecmp(next, "Xms", 3) == 0) &&
                             isdigit((unsigned char)next[3]);
        if (is_size || tri_starts_with_size_or_collector(next) ||
            (strncasecmp(next, "XX:", 3) == 0 && is_size_or_collector_setting(next + 3)))
            return next;
    }
    return nullptr;
}

bool tri_is_java_executable(const char *word) {
    static const char *const names[] = {"java", "javaw", "java.exe", "javaw.exe", nullptr};
    const char *name = word + strlen(word);
    while (name > word && !strchr("/\\", name[-1]))
        name--;
    return *word != '-' && *word != '@' && tri_is_in_list(name, names);
}

static size_t get_identifier_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

bool tri_is_qualified_class_name(const char *word) {
    const char *name = word;
    while (islower((unsigned char)*name) && name[get_identifier_length(name)] == '.')
        name += get_identifier_length(name) + 1;
    return name > word && isupper((unsigned char)*name) && !name[get_identifier_length(name)];
}

struct tri_variable_reference tri_parse_variable_reference(const char *text) {
    static const char *const delimiters[][2] = {{"${", "}"},   {"${", "[@]}"}, {"$(", ")"},
                                                {"$env:", ""}, {"$", ""},      {"%", "%"}};
    for (size_t i = 0; i < TRI_COUNT(delimiters); i++) {
        struct tri_variable_reference reference = {.name = tri_skip_prefix(text, delimiters[i][0])};
        if (!reference.name)
            continue;
        const bool is_argument_list = *reference.name == '@' || *reference.name == '*';
        reference.name_length = is_argument_list ? 1 : get_identifier_length(reference.name);
        const char *rest = reference.name + reference.name_length;
        if (text[1] == '{' && *rest == ':' && (rest[1] == '-' || rest[1] == '=')) {
            reference.default_value = rest + strlen(":-");
            reference.default_length = strcspn(reference.default_value, "}");
            rest = reference.default_value + reference.default_length;
        }
        const char *const end = tri_skip_prefix(text, "%*") ? rest : tri_skip_prefix(rest, delimiters[i][1]);
        if (end && reference.name_length > 0) {
            reference.length = (size_t)(end - text);
            return reference;
        }
    }
    return (struct tri_variable_reference){};
}
