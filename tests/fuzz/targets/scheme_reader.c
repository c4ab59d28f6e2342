/* The Scheme reader. What it reads is the same after it is printed and read again. */
#include "fuzz/fuzz.h"

#include "scheme/compiler.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void print_datum(FILE *out, const struct datum *datum);

static void print_items(FILE *out, const struct datum *list) {
    for (; list->kind == DATUM_PAIR; list = list->rest) {
        fputc(' ', out);
        print_datum(out, list->first);
    }
    if (list->kind != DATUM_EMPTY) {
        fputs(" . ", out);
        print_datum(out, list);
    }
}

static void print_string(FILE *out, const char *text) {
    fputc('"', out);
    for (; *text; text++)
        fprintf(out, strchr("\"\\\r", *text) ? "\\%c" : "%c", *text == '\r' ? 'r' : *text);
    fputc('"', out);
}

static void print_number(FILE *out, struct number number) {
    if (!number.is_real)
        fprintf(out, "%" PRId64, number.integer);
    else if (isinf(number.real))
        fputs(number.real > 0 ? "1e999" : "-1e999", out);
    else
        fprintf(out, "%.17e", number.real);
}

static void print_datum(FILE *out, const struct datum *datum) {
    switch (datum->kind) {
    case DATUM_NAME:
        fputs(datum->text, out);
        break;
    case DATUM_STRING:
        print_string(out, datum->text);
        break;
    case DATUM_NUMBER:
        print_number(out, datum->number);
        break;
    case DATUM_CHARACTER:
    case DATUM_BOOLEAN:
        fprintf(out, datum->kind == DATUM_CHARACTER ? "#\\%c" : "#%c",
                datum->kind == DATUM_CHARACTER ? datum->code : "ft"[datum->code]);
        break;
    default:
        fputs(datum->kind == DATUM_VECTOR ? "#(" : "(", out);
        print_items(out, datum->kind == DATUM_VECTOR ? datum->first : datum);
        fputc(')', out);
    }
}

static bool are_equal(const struct datum *a, const struct datum *b) {
    for (; a->kind == DATUM_PAIR && b->kind == DATUM_PAIR; a = a->rest, b = b->rest)
        if (!are_equal(a->first, b->first))
            return false;
    if (a->kind != b->kind)
        return false;
    if (a->kind == DATUM_NAME || a->kind == DATUM_STRING)
        return strcmp(a->text, b->text) == 0;
    if (a->kind == DATUM_NUMBER)
        return a->number.is_real == b->number.is_real && a->number.integer == b->number.integer &&
               a->number.real == b->number.real;
    return a->kind == DATUM_VECTOR ? are_equal(a->first, b->first)
                                   : a->kind == DATUM_EMPTY || a->code == b->code;
}

static const struct datum *try_read_forms(struct compiler *c, const char *text, size_t length) {
    if (setjmp(c->escape))
        return nullptr;
    return scm_read_forms(c, text, length);
}

bool fuzz_parse(char *text, size_t length, struct tri_error *error) {
    struct compiler c = {.program = calloc(1, sizeof *c.program), .error = error};
    TRI_CHECK(c.program, "no memory");
    c.program->path = INPUT_FILE;
    const struct datum *const forms = try_read_forms(&c, text, length);
    const bool accepted = forms != nullptr;
    if (accepted) {
        char *printed = nullptr;
        FILE *const out = open_memstream(&printed, &length);
        print_items(out, forms);
        fclose(out);
        const struct datum *const reparsed = try_read_forms(&c, printed, length);
        TRI_CHECK(reparsed && are_equal(forms, reparsed), "this does not read back: %s %s", printed,
                  error->message);
        free(printed);
    }
    scheme_free(c.program);
    return fuzz_check_message(INPUT_FILE ":", accepted, error);
}
