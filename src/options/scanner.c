/* An @file follows the java launcher's rules, and JAVA_TOOL_OPTIONS follows HotSpot's. The scanner also
 * accepts what editors and scripts produce: any line ending, a byte-order mark, and continued lines. */
#include "options/scanner.h"

#include "options/patterns.h"

static size_t get_newline_length(const char *text) {
    return tri_skip_prefix(text, "\r\n") ? 2 : *text == '\r' || *text == '\n';
}

static bool is_at_line_end(const char *text) {
    return !*text || get_newline_length(text);
}

static bool is_at_word_end(const char *text) {
    return is_at_line_end(text) || tri_get_blank_length(text);
}

/* Returns whether `text` starts with one of `markers`, and that is the last character of its line. */
static bool is_continuation(const char *text, const char *markers) {
    return *text && strchr(markers, *text) && is_at_line_end(tri_skip_blanks(text + 1));
}

static void skip_to_next_line(struct tri_scanner *scanner) {
    scanner->next += strcspn(scanner->next, "\r\n");
    scanner->next += get_newline_length(scanner->next);
    scanner->line_number++;
    scanner->is_at_line_start = true;
}

void tri_scanner_skip_line(struct tri_scanner *scanner) {
    while (!is_at_line_end(scanner->next)) {
        if (is_continuation(scanner->next, "\\"))
            skip_to_next_line(scanner);
        else
            scanner->next++;
    }
}

/* Returns the length of the ";" or "&&" that ends a shell command at `next`, or 0. */
static size_t get_terminator_length(const struct tri_scanner *scanner) {
    const size_t length = tri_skip_prefix(scanner->next, "&&") ? 2 : *scanner->next == ';';
    return scanner->is_script && length > 0 && is_at_word_end(scanner->next + length) ? length : 0;
}

/* Returns whether `next` is a comma or a closing bracket that ends an item of a list. */
static bool is_at_item_end(const struct tri_scanner *scanner) {
    const char *const next = scanner->next;
    return scanner->is_in_list && *next && strchr(",])", *next) &&
           (is_at_word_end(next + 1) || strchr(",;\"'-", next[1]));
}

bool tri_scanner_find_word(struct tri_scanner *scanner) {
    while (*(scanner->next = tri_skip_blanks(scanner->next))) {
        const char character = *scanner->next;
        const bool allows_comment =
            scanner->comment_rule == TRI_COMMENTS_ANYWHERE ||
            (scanner->comment_rule == TRI_WHOLE_LINE_COMMENTS && scanner->is_at_line_start);
        const size_t terminator_length = get_terminator_length(scanner);
        if (terminator_length > 0) {
            scanner->next += terminator_length;
            return false;
        }
        if (is_continuation(scanner->next, "\\^`")) { /* For sh, cmd.exe and PowerShell. */
            skip_to_next_line(scanner);
        } else if (is_at_line_end(scanner->next) || (character == '#' && allows_comment)) {
            skip_to_next_line(scanner);
            if (!scanner->is_in_list)
                return false;
        } else if (scanner->is_script && strchr(scanner->is_in_list ? ",])" : ",[(", character)) {
            if (character != ',')
                scanner->is_in_list = !scanner->is_in_list;
            scanner->next++;
        } else {
            scanner->is_at_line_start = false;
            return true;
        }
    }
    return false;
}

/* Returns whether a word that starts with a dash follows on the line of `text`. */
static bool is_followed_by_option(const char *text) {
    for (; !is_at_line_end(text); text++) {
        const char *const word = text + tri_get_blank_length(text);
        if (word > text && word[strspn(word, "\"'")] == '-')
            return true;
    }
    return false;
}

/* The launcher starts a comment at a '#' inside a word too. If options follow on the line, as in
 * "-Dcolor=#fff -Xmx1g", that would skip them silently, so the '#' is then an ordinary character. */
static bool is_at_unquoted_word_end(const struct tri_scanner *scanner) {
    const char *const next = scanner->next;
    if (*next == '#')
        return !scanner->is_script && scanner->syntax == TRI_AT_FILE_SYNTAX && !is_followed_by_option(next);
    return is_at_word_end(next) || is_continuation(next, "\\") || get_terminator_length(scanner) ||
           is_at_item_end(scanner);
}

/* Copies one character, or one escape sequence, from inside `quote` to `end`. Returns the new end. */
static char *copy_quoted_character(struct tri_scanner *scanner, char quote, char *end) {
    static const char escape_letters[] = "nrtf";
    const char *const next = scanner->next;
    const bool has_escapes = scanner->is_script || scanner->syntax != TRI_ENVIRONMENT_SYNTAX;
    const bool has_launcher_escapes = !scanner->is_script && scanner->syntax == TRI_AT_FILE_SYNTAX;
    if (has_launcher_escapes && is_continuation(next, "\\")) {
        skip_to_next_line(scanner);
        /* The launcher removes the indentation, which must not join two options. */
        if (!tri_starts_with_jvm_option(tri_skip_blanks(scanner->next)))
            scanner->next = tri_skip_blanks(scanner->next);
        return end;
    }
    const char *const letter = *next == '\\' && next[1] ? strchr(escape_letters, next[1]) : nullptr;
    if (has_launcher_escapes && letter) {
        *end = "\n\r\t\f"[letter - escape_letters];
        scanner->next += 2;
        return end + 1;
    }
    scanner->line_number += get_newline_length(next) == 1;
    scanner->next += has_escapes && *next == '\\' && (next[1] == quote || next[1] == '\\');
    *end = *scanner->next++;
    return end + 1;
}

/* Copies the quoted string at `next` to `end`, without its quotes. Returns the new end. */
static char *copy_quoted_string(struct tri_scanner *scanner, struct tri_word *word, char *end) {
    /* In a script, a quote inside a word may be an apostrophe, so it does not extend past its line. */
    const bool is_word_start = end == word->text && !word->has_quotes;
    const bool is_multiline = scanner->is_script ? is_word_start : scanner->syntax == TRI_ENVIRONMENT_SYNTAX;
    const char quote = *scanner->next++;
    const char *const content = end;
    word->has_quotes = true;
    while (*scanner->next && *scanner->next != quote && (is_multiline || !is_at_line_end(scanner->next)))
        end = copy_quoted_character(scanner, quote, end);
    if (*scanner->next == quote) {
        scanner->next++;
        return end;
    }
    /* The launcher closes a quote at the end of its line. That must not turn options into another's value. */
    *end = '\0';
    word->has_unmatched_quote =
        is_multiline || (!scanner->is_script && scanner->syntax != TRI_AT_FILE_SYNTAX) ||
        (!is_word_start && is_followed_by_option(content) && tri_contains_jvm_option(content));
    return end;
}

struct tri_word tri_scanner_read_word(struct tri_scanner *scanner) {
    struct tri_word word = {
        .text = scanner->buffer, .line_number = scanner->line_number, .first_character = *scanner->next};
    char *end = scanner->buffer;
    do {
        const char *const next = scanner->next;
        const size_t expansion_length =
            scanner->is_script && tri_skip_prefix(next, "${") ? strcspn(next, "}\r\n") : 0;
        if (*next == '"' || *next == '\'') {
            end = copy_quoted_string(scanner, &word, end);
            if (*scanner->next == ',' && is_at_word_end(scanner->next + 1)) /* An item of a JSON array. */
                scanner->next++;
        } else if (expansion_length > 0) { /* "${NAME:-DEFAULT}" may contain spaces and quotes. */
            end = mempcpy(end, next, expansion_length);
            scanner->next += expansion_length;
        } else if (scanner->is_script && *next == '\\' && next[1] && strchr(":= ", next[1])) {
            scanner->next++; /* A properties file escapes these characters. */
        } else {
            *end++ = *scanner->next++;
        }
    } while (!is_at_unquoted_word_end(scanner));
    *end = '\0';
    return word;
}
