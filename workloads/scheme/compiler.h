/* State shared by the compiler's passes. The first error aborts compilation by longjmp. All allocations
 * are freed with the program, so no pass needs cleanup code. */
#ifndef SCHEME_COMPILER_H
#define SCHEME_COMPILER_H

#include "program.h"

#include <setjmp.h>

constexpr size_t NAME_BUCKETS = 1024;

struct compiler {
    struct scheme_program *program;
    struct name *names[NAME_BUCKETS];
    bool is_in_library;
    unsigned nesting;
    struct location location; /* of the most recently visited form */
    size_t used_bytes;
    struct tri_error *error;
    jmp_buf escape;
};

typedef struct node *special_form(struct compiler *c, const struct datum *form);

/* An identifier. One that has no binding resolves to the top-level binding of `origin`. A program thereby
 * inherits the library's names but may redefine them, and macros are hygienic. */
struct name {
    const char *text;
    struct name *origin;
    struct name *next; /* in its bucket */
    bool is_library;
    struct variable *variable; /* the innermost local binding, which shadows the fields below */
    special_form *special;
    const struct datum *macro;         /* its syntax-rules */
    uint32_t global;                   /* its index among the statics, or 0 */
    const struct primitive *primitive; /* a primitive also has a `global` index */
};

struct variable {
    struct name *name;
    struct variable *shadowed; /* the outer variable of the same name */
    struct variable *next;     /* in the same binding group */
    bool is_pending;           /* its definition has not been analysed yet */
    bool is_boxed;             /* closures capture by value, so a mutable variable is boxed */
    const struct frame *frame;
    uint32_t slot;
};

enum node_kind {
    NODE_CONSTANT,
    NODE_GLOBAL,
    NODE_VARIABLE,
    NODE_SET_GLOBAL,   /* value */
    NODE_SET_VARIABLE, /* value */
    NODE_IF,           /* test, then, else */
    NODE_SEQUENCE,     /* at least one */
    NODE_LET,          /* a value for each variable, body */
    NODE_LAMBDA,       /* body */
    NODE_CALL,         /* procedure, arguments */
    NODE_APPLY,        /* procedure, list */
    NODE_PRIMITIVE,    /* arguments */
    NODE_FORWARD,
};

/* An expression with its macros expanded and its names resolved. */
struct node {
    enum node_kind kind;
    const struct datum *form;
    struct node *parts; /* as listed above, linked by `next` */
    struct node *next;
    uint32_t index;              /* into the statics array */
    struct variable *variable;   /* the referenced variable, or the first of a binding group */
    const struct variable *self; /* the variable that this lambda defines */
    struct function *function;
    const struct primitive *primitive;
};

[[noreturn]] void scm_fail_compile(struct compiler *c, struct location location, const char *format, ...)
    TRI_PRINTF(3, 4);

/* Returns zeroed memory, which is freed with the program. */
void *scm_allocate(struct compiler *c, size_t size_bytes) __attribute__((returns_nonnull));
#define NEW_STRUCT(c, type, ...) \
    ((type *)memcpy(scm_allocate(c, sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))

/* Enters one level of recursion, and fails above MAX_NESTING. The caller restores c->nesting. */
void scm_increment_nesting(struct compiler *c, struct location location);

struct name *scm_intern_name(struct compiler *c, const char *text);

extern const struct datum scm_empty_list;

/* Appends `item` at the list's tail pointer `end`, and returns the new tail pointer. */
const struct datum **scm_append_item(struct compiler *c, const struct datum **end, const struct datum *item,
                                     struct location location);

static inline bool is_named(const struct datum *datum, const char *text) {
    return datum->kind == DATUM_NAME && strcmp(datum->text, text) == 0;
}

/* Counts the pairs of `list`, which may be improper. */
static inline size_t get_list_length(const struct datum *list) {
    size_t length = 0;
    for (; list->kind == DATUM_PAIR; list = list->rest)
        length++;
    return length;
}

/* The compiler's passes, in order. */
const struct datum *scm_read_forms(struct compiler *c, const char *text, size_t length);
void scm_check_macro(struct compiler *c, const struct datum *macro);
const struct datum *scm_expand_macro(struct compiler *c, const struct datum *macro, const struct datum *form);
struct node *scm_analyse_primitives(struct compiler *c);
struct node *scm_analyse_file(struct compiler *c, const struct datum *forms);
void scm_emit_program(struct compiler *c, const struct node *primitives, const struct node *library,
                      const struct node *user_program);

#endif
