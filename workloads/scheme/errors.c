/* Formats runtime errors. An error inside the library is attributed to the user code that called it. */
#include "values.h"

#include <stdarg.h>

enum { MAX_CALLERS = 4, VALUE_BYTES = 80 };

static bool is_user_code(const struct thread *t, const struct instruction *instruction) {
    return instruction && instruction >= t->program->user_code;
}

/* Stores up to `max_count` call sites in user code, innermost first and without consecutive duplicates.
 * Returns their count. */
static size_t find_call_sites(const struct thread *t, const struct instruction **sites, size_t max_count) {
    size_t count = 0;
    if (is_user_code(t, t->pc))
        sites[count++] = t->pc;
    for (size_t i = 2 * t->depth; i-- > 0 && count < max_count;) {
        const struct instruction *const site = i % 2 ? t->calls[i / 2].site : t->calls[i / 2].caller;
        if (is_user_code(t, site) && (!count || sites[count - 1] != site))
            sites[count++] = site;
    }
    if (t->origin && count < max_count)
        sites[count++] = t->origin;
    return count;
}

const struct instruction *scm_get_call_site(const struct thread *t) {
    const struct instruction *site = nullptr;
    find_call_sites(t, &site, 1);
    return site;
}

const char *scm_get_callee_name(const struct instruction *call) {
    const struct datum *const form = call->form;
    return form->kind == DATUM_PAIR && form->first->kind == DATUM_NAME ? form->first->text : nullptr;
}

static void append_message_va(struct thread *t, const char *format, va_list arguments) {
    const size_t length = strlen(t->error.message);
    vsnprintf(t->error.message + length, sizeof t->error.message - length, format, arguments);
}

static void TRI_PRINTF(2, 3) append_message(struct thread *t, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_message_va(t, format, arguments);
    va_end(arguments);
}

static void append_location(struct thread *t, const struct instruction *site) {
    append_message(t, "%s", t->program->path);
    if (site)
        append_message(t, ":%u:%u", site->form->location.line, site->form->location.column);
}

void scm_fail(struct thread *t, enum tri_status status, const char *format, ...) {
    const struct instruction *sites[1 + MAX_CALLERS] = {};
    const size_t count = find_call_sites(t, sites, TRI_COUNT(sites));
    t->error = (struct tri_error){.status = status};
    append_location(t, sites[0]);
    if (count && sites[0] != t->pc && scm_get_callee_name(sites[0]))
        append_message(t, ": %s", scm_get_callee_name(sites[0]));
    if (t->pc && (t->pc->operation == OP_PRIMITIVE || t->pc->operation == OP_FORWARD) &&
        *t->pc->primitive->name != '%')
        append_message(t, ": %s", t->pc->primitive->name);
    append_message(t, ": ");
    va_list arguments;
    va_start(arguments, format);
    append_message_va(t, format, arguments);
    va_end(arguments);
    for (size_t i = 1; i < count; i++) {
        append_message(t, "\n  called from ");
        append_location(t, sites[i]);
    }
    longjmp(t->escape, 1);
}

void scm_fail_value(struct thread *t, const char *expected, tri_ref value) {
    struct text text = {(char[VALUE_BYTES]){}, .capacity = VALUE_BYTES, .limit = VALUE_BYTES};
    const bool is_complete = scm_print_value(t, &text, value, true);
    scm_fail(t, TRI_BAD_INPUT, "expected %s, got %.*s%s", expected, (int)text.length, text.bytes,
             is_complete ? "" : "...");
}

void scm_fail_kind(struct thread *t, enum kind expected, tri_ref value) {
    scm_fail_value(t, scm_get_kind_name(expected), value);
}

void scm_fail_allocation(struct thread *t) {
    const struct tri_error *const cause = tri_allocation_error(t->m);
    scm_fail(t, cause->status, "out of memory: %s", cause->message);
}

void scm_fail_native_memory(struct thread *t) {
    scm_fail(t, TRI_OUT_OF_MEMORY, "out of native memory");
}
