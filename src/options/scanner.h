/* Splits text into words and statements: the rules for white space, quotes, comments and continued lines. */
#ifndef TRICOLOR_OPTIONS_SCANNER_H
#define TRICOLOR_OPTIONS_SCANNER_H

#include "options/tokens.h"

enum tri_comment_rule { TRI_NO_COMMENTS, TRI_WHOLE_LINE_COMMENTS, TRI_COMMENTS_ANYWHERE };

struct tri_scanner {
    const char *next;
    size_t line_number;
    char *buffer; /* Holds the last word. It has at least the size of the text. */
    enum tri_option_syntax syntax;
    enum tri_comment_rule comment_rule;
    /* The statement comes from a script or a configuration file, so a shell's rules replace `syntax`. */
    bool is_script;
    bool is_in_list; /* `next` is between the brackets of a JSON, YAML or shell array. */
    bool is_at_line_start;
};

struct tri_word {
    const char *text; /* Unquoted. It is valid until the next word is scanned. */
    size_t line_number;
    char first_character; /* Before unquoting. */
    bool has_quotes;
    bool has_unmatched_quote; /* A quote is unclosed, and the syntax does not close it implicitly. */
};

/* Advances to the next word of the statement. If there is none, advances past the statement's terminator and
 * returns false. */
bool tri_scanner_find_word(struct tri_scanner *scanner);

/* Call this only after tri_scanner_find_word has returned true. */
struct tri_word tri_scanner_read_word(struct tri_scanner *scanner);

/* Advances to the end of the line, or of the last line that continues it. */
void tri_scanner_skip_line(struct tri_scanner *scanner);

#endif
