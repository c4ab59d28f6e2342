/* Formats values as text. Nothing here allocates on the heap, so unrooted references stay valid.
 * text.limit terminates a circular list, and bounds the time to safepoint. */
#include "values.h"

#include <float.h>
#include <stdlib.h>

struct printer {
    const struct thread *t;
    struct text *text;
    bool is_quoted;
};

bool scm_append_text(struct text *text, const char *bytes, size_t length) {
    const size_t needed = text->length + length;
    if (needed > text->capacity && text->capacity < text->limit) {
        const size_t capacity = tri_min(2 * needed, text->limit);
        char *const grown = realloc(text->bytes, capacity);
        if (!grown)
            return false;
        text->bytes = grown;
        text->capacity = capacity;
    }
    const size_t copied_bytes = tri_min(length, text->capacity - text->length);
    memcpy(text->bytes + text->length, bytes, copied_bytes);
    text->length += copied_bytes;
    return copied_bytes == length;
}

static bool append_string(const struct printer *p, const char *string) {
    return scm_append_text(p->text, string, strlen(string));
}

static bool append_bytes(const struct printer *p, tri_ref array) {
    return scm_append_text(p->text, tri_payload(p->t->m, array), tri_length(p->t->m, array));
}

static const struct special_character *find_special_character(char code) {
    const struct special_character *each = scm_special_characters;
    while (each->name && each->code != code)
        each++;
    return each;
}

static bool print_string(const struct printer *p, tri_ref string) {
    if (!p->is_quoted)
        return append_bytes(p, string);
    const char *const bytes = tri_payload(p->t->m, string);
    bool fits = append_string(p, "\"");
    for (size_t i = 0; fits && i < tri_length(p->t->m, string); i++) {
        const char escape =
            bytes[i] == '"' || bytes[i] == '\\' ? bytes[i] : find_special_character(bytes[i])->escape;
        fits = escape ? append_string(p, (const char[]){'\\', escape, 0})
                      : scm_append_text(p->text, &bytes[i], 1);
    }
    return fits && append_string(p, "\"");
}

static bool print_character(const struct printer *p, char code) {
    if (p->is_quoted && !append_string(p, "#\\"))
        return false;
    return p->is_quoted && find_special_character(code)->name
               ? append_string(p, find_special_character(code)->name)
               : scm_append_text(p->text, &code, 1);
}

/* Uses the lowest precision from DBL_DIG upwards that round-trips. */
static bool print_real(const struct printer *p, double value) {
    char digits[32];
    int precision = DBL_DIG;
    do
        snprintf(digits, sizeof digits, "%.*g", precision++, value);
    while (precision <= DBL_DECIMAL_DIG && strtod(digits, nullptr) != value);
    return append_string(p, digits) && (strpbrk(digits, ".en") || append_string(p, ".0"));
}

static bool print_integer(const struct printer *p, int64_t value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%lld", (long long)value);
    return append_string(p, digits);
}

static bool print_value(const struct printer *p, tri_ref value, unsigned nesting);

static bool print_list(const struct printer *p, tri_ref list, unsigned nesting) {
    for (const char *prefix = "("; has_kind(p->t, list, KIND_PAIR);
         list = tri_load(p->t->m, list, CDR), prefix = " ")
        if (!append_string(p, prefix) || !print_value(p, tri_load(p->t->m, list, CAR), nesting))
            return false;
    return (has_kind(p->t, list, KIND_EMPTY) || (append_string(p, " . ") && print_value(p, list, nesting))) &&
           append_string(p, ")");
}

static bool print_vector(const struct printer *p, tri_ref vector, unsigned nesting) {
    bool fits = append_string(p, "#(");
    for (size_t i = 0; fits && i < tri_length(p->t->m, vector); i++)
        fits = append_string(p, i ? " " : "") &&
               print_value(p, tri_load(p->t->m, vector, tri_element(i)), nesting);
    return fits && append_string(p, ")");
}

static bool print_record(const struct printer *p, tri_ref record, unsigned nesting) {
    const tri_ref type = tri_load(p->t->m, record, tri_element(0));
    return append_string(p, "#<") &&
           print_value(p, has_kind(p->t, type, KIND_PAIR) ? tri_load(p->t->m, type, CAR) : type, nesting) &&
           append_string(p, ">");
}

static bool print_value(const struct printer *p, tri_ref value, unsigned nesting) {
    static const char *const spellings[SCHEME_KINDS] = {
        [KIND_FALSE] = "#f",       [KIND_TRUE] = "#t",
        [KIND_EMPTY] = "()",       [KIND_VOID] = "#<void>",
        [KIND_BOX] = "#<box>",     [KIND_CLOSURE] = "#<procedure>",
        [KIND_UNSET] = "#<unset>", [KIND_EPHEMERON] = "#<ephemeron>"};
    if (++nesting > MAX_NESTING)
        return false;
    const enum kind kind = scm_get_kind(p->t, value);
    switch (kind) {
    case KIND_INTEGER:
        return print_integer(p, unbox_integer(p->t, value));
    case KIND_REAL:
        return print_real(p, unbox_real(p->t, value));
    case KIND_CHARACTER:
        return print_character(p, (char)unbox_integer(p->t, value));
    case KIND_STRING:
        return print_string(p, value);
    case KIND_SYMBOL:
        return append_bytes(p, value);
    case KIND_PAIR:
        return print_list(p, value, nesting);
    case KIND_VECTOR:
        return print_vector(p, value, nesting);
    case KIND_RECORD:
        return print_record(p, value, nesting);
    default:
        return append_string(p, spellings[kind]);
    }
}

bool scm_print_value(const struct thread *t, struct text *text, tri_ref value, bool is_quoted) {
    return print_value(&(struct printer){t, text, is_quoted}, value, 0);
}
