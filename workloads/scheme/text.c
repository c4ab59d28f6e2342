/* The primitives on strings, symbols and characters, and the output primitives. A string is an immutable
 * byte array. A new string is assembled in native memory, since allocating it may move the source strings. */
#include "values.h"

#include <limits.h>

enum { ANY_KIND = SCHEME_KINDS, MESSAGE_BYTES = 512, EXPECTED_BYTES = 80 };

static void check_text_limit(struct thread *t, bool fits) {
    if (!fits)
        scm_fail(t, TRI_BAD_INPUT, "the text is over %zu MiB, or nested over %d deep; is the data circular?",
                 t->text.limit / TRI_MIB, MAX_NESTING);
}

/* Formats the arguments into t->text. Each must be of `kind`, unless that is ANY_KIND. */
static void format_arguments(struct thread *t, tri_root args, size_t count, unsigned kind, bool is_quoted) {
    t->text.length = 0;
    for (size_t i = 0; i < count; i++)
        check_text_limit(
            t, scm_print_value(t, &t->text,
                               kind == ANY_KIND ? get_arg(args, i) : expect_kind(t, get_arg(args, i), kind),
                               is_quoted));
}

static PRIMITIVE(convert_to_string) {
    format_arguments(t, args, count, get_variant(t), false);
    return scm_new_string(t, t->text.bytes, t->text.length);
}

static PRIMITIVE(convert_to_symbol) {
    format_arguments(t, args, count, KIND_STRING, false);
    return check_allocation(t, tri_intern(t->m, t->text.bytes, t->text.length));
}

static PRIMITIVE(convert_to_number) {
    format_arguments(t, args, count, KIND_STRING, false);
    check_text_limit(t, scm_append_text(&t->text, "", 1));
    struct number number;
    bool overflows;
    return strlen(t->text.bytes) + 1 == t->text.length && scm_parse_number(t->text.bytes, &number, &overflows)
               ? new_number(t, number)
               : tri_null();
}

static PRIMITIVE(make_substring) {
    const tri_ref string = expect_kind(t, tri_get(args), KIND_STRING);
    const size_t length = tri_length(t->m, string);
    const size_t end = count == 3 ? get_index_arg(t, args, 2, length + 1) : length;
    const size_t start = get_index_arg(t, args, 1, end + 1);
    t->text.length = 0;
    check_text_limit(t,
                     scm_append_text(&t->text, (const char *)tri_payload(t->m, string) + start, end - start));
    return scm_new_string(t, t->text.bytes, t->text.length);
}

static PRIMITIVE(get_string_character) {
    const tri_ref string = expect_kind(t, tri_get(args), KIND_STRING);
    const unsigned char *const bytes = tri_payload(t->m, string);
    return new_int64_box(t, KIND_CHARACTER, bytes[get_index_arg(t, args, 1, tri_length(t->m, string))]);
}

static PRIMITIVE(compare_strings) {
    const tri_ref a = expect_kind(t, get_arg(args, 0), KIND_STRING);
    const tri_ref b = expect_kind(t, get_arg(args, 1), KIND_STRING);
    const size_t a_length = tri_length(t->m, a);
    const size_t b_length = tri_length(t->m, b);
    const int difference = memcmp(tri_payload(t->m, a), tri_payload(t->m, b), tri_min(a_length, b_length));
    return make_boolean(t, get_variant(t) & (difference ? ORDER(difference, 0) : ORDER(a_length, b_length)));
}

static PRIMITIVE(get_character_code) {
    return new_integer(t, unbox_integer(t, expect_kind(t, tri_get(args), KIND_CHARACTER)));
}

static PRIMITIVE(make_character) {
    return new_int64_box(t, KIND_CHARACTER, (int64_t)get_index_arg(t, args, 0, UCHAR_MAX + 1));
}

static PRIMITIVE(write_value) {
    format_arguments(t, args, count, ANY_KIND, get_variant(t));
    scm_write_output(t, &t->text);
    return get_static(t, STATIC_VOID);
}

static PRIMITIVE(raise_error) {
    struct text text = {(char[MESSAGE_BYTES]){}, .capacity = MESSAGE_BYTES, .limit = MESSAGE_BYTES};
    bool fits = true;
    for (size_t i = 0; fits && i < count; i++)
        fits = scm_append_text(&text, " ", i > 0) && scm_print_value(t, &text, get_arg(args, i), i > 0);
    scm_fail(t, TRI_BAD_INPUT, "%.*s%s", (int)text.length, text.bytes, fits ? "" : "...");
}

/* Raises a type error for the library. The arguments are a description of the expected value, and the
 * actual value. */
static PRIMITIVE(raise_unexpected) {
    char expected[EXPECTED_BYTES];
    format_arguments(t, args, 1, KIND_STRING, false);
    snprintf(expected, sizeof expected, "%.*s", (int)t->text.length, t->text.bytes);
    scm_fail_value(t, expected, get_arg(args, 1));
}

const struct primitive scm_text_primitives[] = {
    {"string", convert_to_string, 0, VARIADIC, KIND_CHARACTER},
    {"string-append", convert_to_string, 0, VARIADIC, KIND_STRING},
    {"symbol->string", convert_to_string, 1, 1, KIND_SYMBOL},
    {"%text", convert_to_string, 0, VARIADIC, ANY_KIND},
    {"string->symbol", convert_to_symbol, 1, 1, 0},
    {"string->number", convert_to_number, 1, 1, 0},
    {"substring", make_substring, 2, 3, 0},
    {"string-ref", get_string_character, 2, 2, 0},
    {"string=?", compare_strings, 2, 2, EQUAL},
    {"string<?", compare_strings, 2, 2, LESS},
    {"string>?", compare_strings, 2, 2, GREATER},
    {"char->integer", get_character_code, 1, 1, 0},
    {"integer->char", make_character, 1, 1, 0},
    {"display", write_value, 1, 1, false},
    {"write", write_value, 1, 1, true},
    {"error", raise_error, 1, VARIADIC, 0},
    {"%error", raise_error, 1, VARIADIC, 0},
    {"%unexpected", raise_unexpected, 2, 2, 0},
    {},
};
