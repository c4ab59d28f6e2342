/* One grammar covers shell and batch scripts, Dockerfiles, systemd units, and properties, YAML and JSON
 * files:
 *
 *     statement = { keyword | name ("=" | "+=" | ":") | word }
 *
 * A value extends to the end of its statement or to the next name. A quoted word that contains options is
 * read again as text. A word that the grammar does not explain is passed on, and is rejected as an unknown
 * option. */
#include "options/statements.h"

#include "options/option_list.h"
#include "options/scanner.h"
#include "options/variables.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static constexpr unsigned MAX_NESTING_DEPTH = 16;

/* Each assignment and each reference to a variable takes time in proportion to the number of words. */
static constexpr size_t MAX_WORDS_WITH_ASSIGNMENTS = 30'000;

// clang-format off
/* These precede an assignment or a command, or are punctuation, and have no effect on the options. */
static const char *const keywords[] = {
    "export", "declare", "local", "readonly", "set", "SET", "Set", "@set", "@SET", "setx", "setenv", "env",
    "exec", "nohup", "sudo", "time", "start", "sh", "bash", "/bin/sh", "/bin/bash", "pipefail", "$", "&",
    "ENV", "ARG", "CMD", "ENTRYPOINT", "-", "---", ">", ">-", "|", "|-", "{", "}", "},", nullptr,
};

/* After these, white space separates a name from its value. */
static const char *const assigning_keywords[] = {"ENV", "setx", "setenv", nullptr};

/* After these, a name needs no value. */
static const char *const declaring_keywords[] = {"export", "readonly", "ARG", nullptr};

/* A line that starts with one of these does not configure the JVM. */
static const char *const unrelated_commands[] = {
    "FROM", "RUN", "COPY", "ADD", "WORKDIR", "EXPOSE", "USER", "VOLUME", "LABEL", "MAINTAINER", "HEALTHCHECK",
    "STOPSIGNAL", "echo", "cd", "mkdir", "ulimit", "pause", "setlocal", "endlocal", nullptr,
};

static const char *const control_keywords[] = {"if", "IF", "elif", "else", "case", "for", "while", "[", "[[", nullptr};
// clang-format on

struct reader {
    struct tri_variables variables;
    struct tri_tokens *words;
    struct tri_error *error;
    const char *path;
    enum tri_option_syntax syntax;
    unsigned nesting_depth;
};

struct statement {
    struct tri_scanner *scanner;
    size_t outer_id;     /* The assignment whose value contains the statement, or 0. */
    const char *keyword; /* The previous word, if it was a keyword. */
    bool has_words;      /* A word other than a keyword follows the last name, or the statement's start. */
    bool is_list_item;
};

static bool read_text(struct reader *reader, const char *text, size_t line_number);

static const char *find_keyword(const char *word) {
    const char *const *keyword = keywords;
    while (*keyword && !tri_is_same_string(*keyword, word))
        keyword++;
    return *keyword;
}

/* Sets `*location` to null if the text does not come from a file. */
static bool format_location(struct reader *reader, size_t line_number, const char **location) {
    *location = reader->path
                    ? tri_strings_try_add(&reader->words->strings, "%.480s:%zu", reader->path, line_number)
                    : nullptr;
    return *location || !reader->path || tri_fail_native_memory(reader->error);
}

static bool is_in_value(const struct reader *reader, const struct statement *statement) {
    return reader->variables.current_id != statement->outer_id;
}

static bool end_value(struct reader *reader, const struct statement *statement) {
    return !is_in_value(reader, statement) || tri_end_assignment(&reader->variables, statement->outer_id);
}

/* ---- Assignments ---- */

struct assignment_prefix {
    const char *name;
    size_t name_length;
    const char *value; /* Null if the text is not an assignment. */
    bool is_append;
};

static size_t get_name_length(const char *text) {
    size_t length = 0;
    if (isalpha((unsigned char)*text) || *text == '_')
        while (isalnum((unsigned char)text[length]) || (text[length] && strchr("_.-", text[length])))
            length++;
    return length;
}

static struct assignment_prefix parse_assignment_prefix(const struct statement *statement) {
    const char *const text = statement->scanner->next;
    const char *const powershell_name = tri_skip_prefix(text, "$env:");
    struct assignment_prefix prefix = {.name = powershell_name ? powershell_name : text + (*text == '"')};
    prefix.name_length = get_name_length(prefix.name);
    const char *const end = prefix.name + prefix.name_length;
    if (prefix.name_length == 0)
        return prefix;
    if (*text == '"') { /* A key in JSON. */
        prefix.value = tri_skip_prefix(end, "\":");
        return prefix;
    }
    const char *const separator = statement->has_words ? end : tri_skip_blanks(end);
    prefix.is_append = tri_skip_prefix(separator, "+=") != nullptr;
    if (prefix.is_append || *separator == '=')
        prefix.value = separator + prefix.is_append + 1;
    else if (!statement->has_words && *separator == ':' &&
             (tri_get_blank_length(separator + 1) || strchr("\r\n", separator[1])))
        prefix.value = separator + 1;
    else if (tri_is_in_list(statement->keyword, assigning_keywords) && separator > end)
        prefix.value = separator;
    return prefix;
}

static bool begin_value(struct reader *reader, struct statement *statement, struct assignment_prefix prefix) {
    struct tri_variables *const variables = &reader->variables;
    const char *const name =
        tri_strings_try_add(&reader->words->strings, "%.*s", (int)prefix.name_length, prefix.name);
    const char *location = nullptr;
    if (!name)
        return tri_fail_native_memory(reader->error);
    statement->scanner->next = prefix.value;
    *statement = (struct statement){.scanner = statement->scanner, .outer_id = statement->outer_id};
    if (!end_value(reader, statement) ||
        !format_location(reader, statement->scanner->line_number, &location) ||
        !tri_begin_assignment(variables, name, location))
        return false;
    const size_t extended_id =
        prefix.is_append ? tri_find_assignment(variables, name, prefix.name_length) : 0;
    return !extended_id || tri_move_value(variables, extended_id);
}

/* ---- Words ---- */

/* `text` is owned by `reader->words`, or is null if allocating it failed. */
static bool add_token(struct reader *reader, const struct statement *statement, enum tri_token_kind kind,
                      const char *text, size_t line_number) {
    struct tri_token token = {.kind = kind,
                              .text = text,
                              .assignment_id = reader->variables.current_id,
                              .is_list_item = statement->is_list_item};
    return format_location(reader, line_number, &token.location) &&
           tri_tokens_append(reader->words, token, reader->error);
}

static bool add_argument(struct reader *reader, const struct statement *statement,
                         const struct tri_word *word) {
    const char *text = tri_expand_scalars(&reader->variables, word->text);
    if (text && !*text && *word->text) /* The word was a reference to an empty variable. */
        return true;
    /* A property whose quoted value contains options keeps its quotes. Otherwise it would be split if the
     * token became a command-line argument. */
    const char *const value = text && tri_skip_prefix(text, "-D") ? strchr(text, '=') : nullptr;
    if (value && tri_is_compound_word(text))
        text =
            tri_strings_try_add(&reader->words->strings, "%.*s=\"%s\"", (int)(value - text), text, value + 1);
    return add_token(reader, statement, TRI_TOKEN_ARGUMENT, text, word->line_number);
}

/* `word` consists of `reference`. */
static bool add_reference(struct reader *reader, const struct statement *statement,
                          const struct tri_word *word, struct tri_variable_reference reference) {
    const size_t id = tri_find_assignment(&reader->variables, reference.name, reference.name_length);
    if (id && !tri_get_assignment(&reader->variables, id)->scalar)
        return tri_move_value(&reader->variables, id);
    if (id || !reference.default_value)
        return add_argument(reader, statement, word);
    const char *const text = tri_strings_try_add(&reader->words->strings, "%.*s",
                                                 (int)reference.default_length, reference.default_value);
    return text ? read_text(reader, text, word->line_number) : tri_fail_native_memory(reader->error);
}

/* Returns whether the quotes of `word` enclose text to be read again, and not one argument. */
static bool is_nested_text(const struct reader *reader, const struct statement *statement,
                           const struct tri_word *word) {
    if (!word->has_quotes || word->first_character == '-' || word->first_character == '@' ||
        isdigit((unsigned char)word->first_character))
        return false;
    const bool is_whole_value = is_in_value(reader, statement) && !statement->scanner->is_in_list;
    const size_t name_length = get_name_length(word->text);
    const bool is_statement = (name_length > 0 && word->text[name_length] == '=') || statement->keyword;
    return tri_is_compound_word(word->text) ||
           (!statement->has_words && (is_whole_value || (is_statement && !statement->is_list_item &&
                                                         !tri_is_java_executable(word->text))));
}

/* Returns whether `word` belongs to the preceding keyword, as in "sh -c" and "export NAME". */
static bool is_keyword_argument(const struct statement *statement, const char *word) {
    if (tri_is_in_list(statement->keyword, declaring_keywords) && !word[get_name_length(word)])
        return true;
    return statement->keyword &&
           (isalpha((unsigned char)statement->keyword[0]) || statement->keyword[0] == '/') && *word == '-' &&
           !word[1 + strspn(word + 1, "ceilmoux")];
}

/* In "NAME=value java ...", the command is not part of the value. */
static bool is_command_after_value(const struct reader *reader, const struct statement *statement,
                                   const char *word) {
    return statement->has_words && is_in_value(reader, statement) && tri_is_java_executable(word) &&
           tri_is_shell_variable_name(
               tri_get_assignment(&reader->variables, reader->variables.current_id)->name);
}

static bool read_word(struct reader *reader, struct statement *statement) {
    const struct tri_word word = tri_scanner_read_word(statement->scanner);
    const char *location = nullptr;
    if (word.has_unmatched_quote)
        return format_location(reader, word.line_number, &location) &&
               tri_reject_option(location, reader->error, "Unmatched quote in '%s'", word.text);
    const bool is_literal = reader->syntax == TRI_FLAGS_FILE_SYNTAX ||
                            (tri_tokens_expect_value(reader->words) && strcmp(word.text, "-") != 0);
    if (!is_literal && statement->scanner->is_script && !statement->has_words) {
        if (is_keyword_argument(statement, word.text))
            return true;
        const char *const keyword = find_keyword(word.text);
        if (keyword) {
            statement->keyword = keyword;
            statement->is_list_item |= tri_is_same_string(keyword, "-");
            return true;
        }
    }
    const bool is_nested = !is_literal && is_nested_text(reader, statement, &word);
    if (!is_literal && is_command_after_value(reader, statement, word.text) && !end_value(reader, statement))
        return false;
    statement->has_words = true;
    statement->keyword = nullptr;
    const struct tri_variable_reference reference = tri_parse_variable_reference(word.text);
    if (reference.length > 0 && !word.text[reference.length])
        return add_reference(reader, statement, &word, reference);
    return is_nested ? read_text(reader, word.text, word.line_number)
                     : add_argument(reader, statement, &word);
}

/* ---- Statements ---- */

static bool starts_with_word(const char *text, const char *word) {
    const size_t length = strlen(word);
    return strncasecmp(text, word, length) == 0 && strchr(" \t\r\n", text[length]);
}

/* Recognises a comment of a batch or properties file, a section header such as "[Service]", and a Markdown
 * code fence. */
static bool is_ignored_line(const char *line) {
    const char *const section_end = *line == '[' ? line + 1 + get_name_length(line + 1) : line;
    return starts_with_word(line + (*line == '@'), "rem") || starts_with_word(line, "@echo off") ||
           starts_with_word(line, "!") || tri_skip_prefix(line, "::") || tri_skip_prefix(line, "```") ||
           (section_end > line + 1 && *section_end == ']');
}

/* Returns whether `line` starts as a line of an ordinary option file does. */
static bool starts_with_option(const char *line) {
    line += *line == '"' || *line == '\'';
    if (*line == '@')
        return !starts_with_word(line, "@set");
    return isdigit((unsigned char)*line) ||
           (*line == '-' && isalpha((unsigned char)line[1 + (line[1] == '-')]));
}

/* Skips or rejects the line at the scanner's position if its first word shows that it has no usable options.
 */
static bool skip_unrelated_line(struct reader *reader, const struct statement *statement) {
    struct tri_scanner *const scanner = statement->scanner;
    const char *const line = scanner->next;
    const size_t line_number = scanner->line_number;
    char command[16];
    snprintf(command, sizeof command, "%.*s", (int)strcspn(line, " \t\r\n"), line);
    const char *location = nullptr;
    if (tri_is_in_list(command, control_keywords))
        return format_location(reader, line_number, &location) &&
               tri_reject_option(
                   location, reader->error,
                   "Tricolor does not evaluate '%s', so it cannot tell which options apply. Keep only "
                   "the lines that do.",
                   command);
    if (is_ignored_line(line))
        scanner->next += strcspn(line, "\r\n");
    if (!tri_is_in_list(command, unrelated_commands))
        return true;
    tri_scanner_skip_line(scanner);
    return add_token(reader, statement, TRI_TOKEN_SKIPPED,
                     tri_strings_try_add(&reader->words->strings, "%.*s", (int)(scanner->next - line), line),
                     line_number);
}

static bool read_statement(struct reader *reader, struct tri_scanner *scanner) {
    struct statement statement = {.scanner = scanner, .outer_id = reader->variables.current_id};
    const bool is_nested = reader->nesting_depth > 1;
    scanner->next = tri_skip_blanks(scanner->next);
    const bool has_statements = reader->syntax != TRI_FLAGS_FILE_SYNTAX;
    scanner->is_script = has_statements && (is_nested || reader->syntax == TRI_ARGUMENT_SYNTAX ||
                                            !starts_with_option(scanner->next));
    if (has_statements && !is_nested && !tri_tokens_expect_value(reader->words) &&
        !skip_unrelated_line(reader, &statement))
        return false;
    while (tri_scanner_find_word(scanner)) {
        if (reader->variables.count > 0 && reader->words->count > MAX_WORDS_WITH_ASSIGNMENTS)
            return tri_reject_option(reader->path, reader->error,
                                     "Too many options: text with assignments has at most %zu words",
                                     MAX_WORDS_WITH_ASSIGNMENTS);
        const bool allows_assignment = scanner->is_script && !tri_tokens_expect_value(reader->words) &&
                                       (!statement.has_words || is_in_value(reader, &statement));
        const struct assignment_prefix prefix =
            allows_assignment ? parse_assignment_prefix(&statement) : (struct assignment_prefix){};
        if (!(prefix.value ? begin_value(reader, &statement, prefix) : read_word(reader, &statement)))
            return false;
    }
    return end_value(reader, &statement);
}

static bool read_text(struct reader *reader, const char *text, size_t line_number) {
    if (reader->nesting_depth == MAX_NESTING_DEPTH)
        return tri_reject_option(reader->path, reader->error, "Quotes are nested more than %u deep in '%s'",
                                 MAX_NESTING_DEPTH, text);
    const bool is_nested = reader->nesting_depth > 0;
    struct tri_scanner scanner = {
        .next = text,
        .line_number = line_number,
        .buffer = malloc(strlen(text) + 1),
        .syntax = reader->syntax,
        .comment_rule = reader->syntax == TRI_ENVIRONMENT_SYNTAX             ? TRI_NO_COMMENTS
                        : is_nested || reader->syntax == TRI_ARGUMENT_SYNTAX ? TRI_WHOLE_LINE_COMMENTS
                                                                             : TRI_COMMENTS_ANYWHERE,
        .is_at_line_start = !is_nested,
    };
    if (!scanner.buffer)
        return tri_fail_native_memory(reader->error);
    bool is_valid = true;
    reader->nesting_depth++;
    while (is_valid && *scanner.next)
        is_valid = read_statement(reader, &scanner);
    reader->nesting_depth--;
    free(scanner.buffer);
    return is_valid;
}

bool tri_read_statements(struct tri_tokens *words, const char *text, const char *path,
                         enum tri_option_syntax syntax, struct tri_error *error) {
    struct reader reader = {.variables = {.tokens = words, .error = error},
                            .words = words,
                            .error = error,
                            .path = path,
                            .syntax = syntax};
    const bool is_valid = read_text(&reader, text, 1);
    free(reader.variables.assignments);
    return is_valid;
}
