/* Parses source text into S-expressions with source locations. */
#include "compiler.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

const struct datum scm_empty_list = {.kind = DATUM_EMPTY};

const struct special_character scm_special_characters[] = {
    {"newline", 'n', '\n'}, {"tab", 't', '\t'}, {"return", 'r', '\r'}, {"space", 0, ' '}, {}};

struct reader {
    struct compiler *c;
    const char *cursor; /* the text is NUL-terminated, and contains no other NUL */
    struct location location;
};

struct name *scm_intern_name(struct compiler *c, const char *text) {
    size_t hash = 0;
    for (const char *character = text; *character; character++)
        hash = hash * 31 + (unsigned char)*character;
    struct name **const bucket = &c->names[hash % NAME_BUCKETS];
    struct name *name = *bucket;
    while (name && strcmp(name->text, text) != 0)
        name = name->next;
    if (name && name->is_library == c->is_in_library)
        return name;
    /* Names that begin with % are private to the library. */
    return *bucket = NEW_STRUCT(c, struct name, .text = text, .origin = *text == '%' ? nullptr : name,
                                .next = *bucket, .is_library = c->is_in_library);
}

const struct datum **scm_append_item(struct compiler *c, const struct datum **end, const struct datum *item,
                                     struct location location) {
    struct datum *const pair =
        NEW_STRUCT(c, struct datum, DATUM_PAIR, location, .first = item, .rest = &scm_empty_list);
    *end = pair;
    return &pair->rest;
}

bool scm_parse_number(const char *text, struct number *number, bool *overflows) {
    if (!*text || text[strspn(text, "+-.0123456789eE")]) /* strtod would also take "inf" and "0x1" */
        return false;
    char *end;
    errno = 0;
    *number = (struct number){.integer = strtoll(text, &end, 10)};
    *overflows = !*end && errno;
    if (*end || errno)
        *number = (struct number){.is_real = true, .real = strtod(text, &end)};
    return !*end;
}

/* Returns '\n' for LF, CR and CRLF. Columns count UTF-8 code points. */
static char consume_char(struct reader *r) {
    const char character = *r->cursor++;
    if (character != '\r' && character != '\n') {
        r->location.column += (character & 0xC0) != 0x80;
        return character;
    }
    r->cursor += character == '\r' && *r->cursor == '\n';
    r->location = (struct location){r->location.line + 1, 1};
    return '\n';
}

static bool consume_prefix(struct reader *r, const char *text) {
    if (strncmp(r->cursor, text, strlen(text)) != 0)
        return false;
    while (*text++)
        consume_char(r);
    return true;
}

static const struct datum *read_datum(struct reader *r);

static void skip_block_comment(struct reader *r, struct location start) {
    for (size_t depth = 1; depth;) {
        if (consume_prefix(r, "|#"))
            depth--;
        else if (consume_prefix(r, "#|"))
            depth++;
        else if (!consume_char(r))
            scm_fail_compile(r->c, start, "this comment is never closed");
    }
}

static void skip_whitespace(struct reader *r) {
    for (;;) {
        const struct location start = r->location;
        if (isspace((unsigned char)*r->cursor))
            consume_char(r);
        else if (*r->cursor == ';')
            r->cursor += strcspn(r->cursor, "\r\n");
        else if (consume_prefix(r, "#|"))
            skip_block_comment(r, start);
        else if (consume_prefix(r, "#;"))
            read_datum(r);
        else
            return;
    }
}

static bool is_delimiter(char character) {
    return isspace((unsigned char)character) || strchr("()[]\";", character);
}

/* Consumes at least one character. */
static const char *consume_token(struct reader *r) {
    const char *const start = r->cursor;
    do
        consume_char(r);
    while (!is_delimiter(*r->cursor));
    const size_t length = (size_t)(r->cursor - start);
    return memcpy(scm_allocate(r->c, length + 1), start, length);
}

static const struct datum *read_list(struct reader *r, struct location start, char closing_bracket) {
    const struct datum *list = NEW_STRUCT(r->c, struct datum, DATUM_EMPTY, .location = start);
    const struct datum **end = &list;
    for (skip_whitespace(r); *r->cursor != closing_bracket; skip_whitespace(r)) {
        if (!*r->cursor)
            scm_fail_compile(r->c, start, "this list is never closed");
        if (!end)
            scm_fail_compile(r->c, r->location, "expected '%c' after the item that follows a dot",
                             closing_bracket);
        if (end != &list && *r->cursor == '.' && is_delimiter(r->cursor[1])) {
            consume_char(r);
            *end = read_datum(r);
            end = nullptr;
        } else {
            end = scm_append_item(r->c, end, read_datum(r), start);
        }
    }
    consume_char(r);
    return list;
}

static char read_escape(struct reader *r) {
    const struct location location = r->location;
    const char character = consume_char(r);
    for (const struct special_character *each = scm_special_characters; each->name; each++)
        if (each->escape == character)
            return each->code;
    if (character != '"' && character != '\\')
        scm_fail_compile(r->c, location,
                         "a backslash in a string goes before n, t, r, \" or another backslash");
    return character;
}

static const struct datum *read_string(struct reader *r, struct location start) {
    const char *end = r->cursor;
    for (; *end != '"'; end += *end == '\\' && end[1] ? 2 : 1)
        if (!*end)
            scm_fail_compile(r->c, start, "this string is never closed");
    char *const text = scm_allocate(r->c, (size_t)(end - r->cursor) + 1);
    for (char *next = text; !consume_prefix(r, "\""); next++)
        *next = consume_prefix(r, "\\") ? read_escape(r) : consume_char(r);
    return NEW_STRUCT(r->c, struct datum, DATUM_STRING, start, .text = text);
}

static const struct datum *read_character(struct reader *r, struct location start) {
    const char *const token = *r->cursor ? consume_token(r) : "";
    const struct special_character *special = scm_special_characters;
    while (special->name && strcmp(special->name, token) != 0)
        special++;
    if (!special->name && strlen(token) != 1)
        scm_fail_compile(r->c, start, "unknown character '#\\%s'; a character is one byte", token);
    return NEW_STRUCT(r->c, struct datum, DATUM_CHARACTER, start,
                      .code = (unsigned char)(special->name ? special->code : *token));
}

static const struct datum *new_name_datum(struct compiler *c, struct location location, const char *text) {
    return NEW_STRUCT(c, struct datum, DATUM_NAME, location, .text = text, .name = scm_intern_name(c, text));
}

static const struct datum *read_atom(struct reader *r, struct location start) {
    const char *const token = consume_token(r);
    const bool is_true = strcmp(token, "#t") == 0 || strcmp(token, "#true") == 0;
    if (is_true || strcmp(token, "#f") == 0 || strcmp(token, "#false") == 0)
        return NEW_STRUCT(r->c, struct datum, DATUM_BOOLEAN, start, .code = is_true);
    if (*token == '#' || strcmp(token, ".") == 0)
        scm_fail_compile(r->c, start, "unexpected '%s'", token);
    struct number number;
    bool overflows;
    if (!scm_parse_number(token, &number, &overflows))
        return new_name_datum(r->c, start, token);
    if (overflows)
        scm_fail_compile(r->c, start, "the integer %s does not fit in 64 bits", token);
    return NEW_STRUCT(r->c, struct datum, DATUM_NUMBER, start, .number = number);
}

static const struct datum *read_unnested(struct reader *r) {
    static const char *const abbreviations[][2] = {
        {"'", "quote"}, {"`", "quasiquote"}, {",@", "unquote-splicing"}, {",", "unquote"}};
    const struct location start = r->location;
    for (size_t i = 0; i < TRI_COUNT(abbreviations); i++)
        if (consume_prefix(r, abbreviations[i][0])) {
            const struct datum *list;
            const struct datum *const name = new_name_datum(r->c, start, abbreviations[i][1]);
            scm_append_item(r->c, scm_append_item(r->c, &list, name, start), read_datum(r), start);
            return list;
        }
    if (consume_prefix(r, "("))
        return read_list(r, start, ')');
    if (consume_prefix(r, "["))
        return read_list(r, start, ']');
    if (consume_prefix(r, "#("))
        return NEW_STRUCT(r->c, struct datum, DATUM_VECTOR, start, .first = read_list(r, start, ')'));
    if (consume_prefix(r, "\""))
        return read_string(r, start);
    if (consume_prefix(r, "#\\"))
        return read_character(r, start);
    if (!*r->cursor)
        scm_fail_compile(r->c, start, "the file ends where an expression should begin");
    if (is_delimiter(*r->cursor))
        scm_fail_compile(r->c, start, "unexpected '%c'", *r->cursor);
    return read_atom(r, start);
}

static const struct datum *read_datum(struct reader *r) {
    scm_increment_nesting(r->c, r->location);
    skip_whitespace(r);
    const struct datum *const datum = read_unnested(r);
    r->c->nesting--;
    return datum;
}

const struct datum *scm_read_forms(struct compiler *c, const char *text, size_t length) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct reader r = {c, memcpy(scm_allocate(c, length + 1), text, length), {1, 1}};
    if (strlen(r.cursor) != length)
        scm_fail_compile(c, r.location, "the file has zero bytes, as UTF-16 does; save it as UTF-8 text");
    if (consume_prefix(&r, byte_order_mark))
        r.location.column = 1;
    const struct datum *forms = &scm_empty_list;
    const struct datum **end = &forms;
    for (skip_whitespace(&r); *r.cursor; skip_whitespace(&r))
        end = scm_append_item(c, end, read_datum(&r), (struct location){1, 1});
    return forms;
}
