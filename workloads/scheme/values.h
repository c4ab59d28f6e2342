/* Scheme values as heap objects, and the state of an interpreter thread.
 *
 * A slot contains only references, so numbers are boxed, as in Java. #f is null. A symbol is an interned
 * byte array, which the heap reclaims when it is unreachable.
 *
 * Rooting invariant: a function that may allocate receives its values as roots, and reads them after the
 * allocation. An error exits by longjmp, and all the thread's roots are then popped together. */
#ifndef SCHEME_VALUES_H
#define SCHEME_VALUES_H

#include "program.h"

#include <setjmp.h>

enum kind {
    KIND_TRUE,
    KIND_EMPTY,
    KIND_VOID,
    KIND_UNSET, /* the value of a variable whose definition has not run */
    KIND_INTEGER,
    KIND_REAL,
    KIND_CHARACTER,
    KIND_PAIR,
    KIND_BOX,
    KIND_CLOSURE,
    KIND_STRING,
    KIND_VECTOR,
    KIND_RECORD, /* the record type (a list of its name and field names), then the fields */
    KIND_SYMBOL,
    KIND_EPHEMERON,
    KIND_FALSE,
};

struct pair {
    tri_slot car;
    tri_slot cdr;
};

struct box {
    tri_slot content;
};

struct closure {
    const struct function *function;
    tri_slot captured; /* an array, or null */
};

#define CAR TRI_FIELD(struct pair, car)
#define CDR TRI_FIELD(struct pair, cdr)
#define CONTENT TRI_FIELD(struct box, content)
#define CAPTURED TRI_FIELD(struct closure, captured)

/* A text buffer in native memory, which a collection does not move. It grows by realloc up to `limit`
 * bytes. */
struct text {
    char *bytes;
    size_t length;
    size_t capacity;
    size_t limit;
};

struct call {
    const struct instruction *caller;
    const struct instruction *site; /* `caller`, or the latest tail call in user code since */
};

struct thread {
    struct tri_mutator *m;
    struct scheme_types types; /* a copy, to save a load in every test of a type */
    tri_root statics;
    const struct scheme_program *program;
    const struct scheme_host *host;
    struct run *run;
    void *meter_state; /* the argument of the scheme_meter callbacks */

    const struct instruction *pc;     /* the current instruction */
    const struct instruction *origin; /* the call that spawned the thread, or null */
    struct call *calls;               /* the call stack: `depth` entries of `capacity` */
    size_t depth;
    size_t capacity;
    uint32_t unreported_calls;

    struct text text; /* scratch buffer of the current primitive */
    struct tri_error error;
    jmp_buf escape;
};

/* ---- errors.c: scm_fail* add the source location to the message and terminate the thread ---- */

[[noreturn, gnu::cold]] void scm_fail(struct thread *t, enum tri_status status, const char *format, ...)
    TRI_PRINTF(3, 4);
[[noreturn, gnu::cold]] void scm_fail_value(struct thread *t, const char *expected, tri_ref value);
[[noreturn, gnu::cold]] void scm_fail_kind(struct thread *t, enum kind expected, tri_ref value);
[[noreturn, gnu::cold]] void scm_fail_allocation(struct thread *t);
[[noreturn, gnu::cold]] void scm_fail_native_memory(struct thread *t);

/* Returns the thread's innermost call site in user code, or null. */
const struct instruction *scm_get_call_site(const struct thread *t);

/* Returns the identifier in the operator position of `call`, or null. */
const char *scm_get_callee_name(const struct instruction *call);

/* ---- values.c ---- */

enum kind scm_get_kind(const struct thread *t, tri_ref value);
const char *scm_get_kind_name(enum kind kind); /* "a pair" */

/* These four functions are safepoints. */
tri_ref scm_new_string(struct thread *t, const char *bytes, size_t length);
tri_ref scm_new_closure(struct thread *t, const struct function *function, tri_root values, size_t count);
tri_ref scm_new_array(struct thread *t, tri_array_type type, tri_root values, size_t count);
void scm_make_statics(struct thread *t);

/* ---- print.c: neither is a safepoint, and each returns false if `text` was truncated ---- */

bool scm_append_text(struct text *text, const char *bytes, size_t length);
bool scm_print_value(const struct thread *t, struct text *text, tri_ref value, bool is_quoted);

/* ---- machine.c ---- */

/* Calls the procedure in `frame`, the thread's last root, with no arguments. */
void scm_execute_procedure(struct thread *t, tri_root frame);

/* Fails unless the thread can push `count` roots, plus a few temporaries for primitives. */
void scm_check_root_capacity(struct thread *t, size_t count);

/* ---- threads.c: both are safepoints ---- */

/* Reports the call count to the host, and terminates the thread if another thread has failed. */
void scm_report_calls(struct thread *t);
void scm_write_output(struct thread *t, const struct text *text);

/* ---- Inline, for the machine and the primitives ---- */

TRI_INLINE tri_root offset_root(tri_root first, ptrdiff_t n) {
    return (tri_root){first.slot + n, first.owner};
}

TRI_INLINE tri_ref get_arg(tri_root args, size_t n) {
    return tri_get(offset_root(args, (ptrdiff_t)n));
}

TRI_INLINE tri_ref get_static(const struct thread *t, size_t index) {
    return tri_load(t->m, tri_get(t->statics), tri_element(index));
}

TRI_INLINE tri_ref make_boolean(const struct thread *t, bool condition) {
    return condition ? get_static(t, STATIC_TRUE) : tri_null();
}

TRI_INLINE bool has_kind(const struct thread *t, tri_ref value, enum kind kind) {
    return !tri_is_null(value) && tri_type_id(t->m, value) == t->types.ids[kind];
}

TRI_INLINE tri_ref expect_kind(struct thread *t, tri_ref value, enum kind kind) {
    if (TRI_UNLIKELY(!has_kind(t, value, kind)))
        scm_fail_kind(t, kind, value);
    return value;
}

/* `value` must be an integer or a character. */
TRI_INLINE int64_t unbox_integer(const struct thread *t, tri_ref value) {
    return *(const int64_t *)tri_payload(t->m, value);
}

TRI_INLINE double unbox_real(const struct thread *t, tri_ref value) {
    return *(const double *)tri_payload(t->m, value);
}

TRI_INLINE int64_t get_integer_arg(struct thread *t, tri_root args, size_t n) {
    return unbox_integer(t, expect_kind(t, get_arg(args, n), KIND_INTEGER));
}

/* Returns argument `n`, which must be an integer in [0, end). */
TRI_INLINE size_t get_index_arg(struct thread *t, tri_root args, size_t n, size_t end) {
    const int64_t index = get_integer_arg(t, args, n);
    if (TRI_UNLIKELY((uint64_t)index >= end))
        scm_fail(t, TRI_BAD_INPUT, "%lld is out of range: it must be at least 0 and below %zu",
                 (long long)index, end);
    return (size_t)index;
}

/* Declares a primitive. The arity is checked before the call, so most primitives ignore `count`. */
#define PRIMITIVE(name) \
    tri_ref name(struct thread *t, [[maybe_unused]] tri_root args, [[maybe_unused]] size_t count)

/* Returns the `variant` of the primitive that is executing. */
TRI_INLINE unsigned get_variant(const struct thread *t) {
    return t->pc->primitive->variant;
}

/* The variant of a comparison primitive is the bit set of the orderings for which it returns true. */
enum { LESS = 1, EQUAL = 2, GREATER = 4 };
#define ORDER(a, b) ((unsigned)(((a) < (b)) * LESS | ((a) == (b)) * EQUAL | ((a) > (b)) * GREATER))

TRI_INLINE tri_ref check_allocation(struct thread *t, tri_ref object) {
    if (TRI_UNLIKELY(tri_is_null(object)))
        scm_fail_allocation(t);
    return object;
}

TRI_INLINE tri_ref new_object(struct thread *t, enum kind kind) {
    return check_allocation(t, tri_new(t->m, t->types.structs[kind]));
}

/* Allocates an integer or a character. This is the most frequent allocation, so it uses the constant-size
 * fast path. */
TRI_INLINE tri_ref new_int64_box(struct thread *t, enum kind kind, int64_t value) {
    tri_ref object;
    if (!tri_try_new(t->m, t->types.structs[kind], sizeof value, &object))
        object = new_object(t, kind);
    *(int64_t *)tri_payload(t->m, object) = value;
    return object;
}

TRI_INLINE tri_ref new_integer(struct thread *t, int64_t value) {
    return new_int64_box(t, KIND_INTEGER, value);
}

TRI_INLINE tri_ref new_number(struct thread *t, struct number number) {
    if (!number.is_real)
        return new_integer(t, number.integer);
    const tri_ref object = new_object(t, KIND_REAL);
    *(double *)tri_payload(t->m, object) = number.real;
    return object;
}

TRI_INLINE tri_ref new_pair(struct thread *t, tri_root car, tri_root cdr) {
    const tri_ref pair = new_object(t, KIND_PAIR);
    tri_init(t->m, pair, CAR, tri_get(car));
    tri_init(t->m, pair, CDR, tri_get(cdr));
    return pair;
}

TRI_INLINE tri_ref new_box(struct thread *t, tri_root content) {
    const tri_ref box = new_object(t, KIND_BOX);
    tri_init(t->m, box, CONTENT, tri_get(content));
    return box;
}

/* Builds a list of the `count` roots at `items`. The next root supplies the tail, and is overwritten. */
TRI_INLINE tri_ref new_list(struct thread *t, tri_root items, size_t count) {
    const tri_root list = offset_root(items, (ptrdiff_t)count);
    while (count--)
        tri_set(list, new_pair(t, offset_root(items, (ptrdiff_t)count), list));
    return tri_get(list);
}

#endif
