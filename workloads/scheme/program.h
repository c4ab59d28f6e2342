/* A compiled program: the compiler's output and the virtual machine's input. It is all in native memory. */
#ifndef SCHEME_PROGRAM_H
#define SCHEME_PROGRAM_H

#include "scheme.h"

/* Bounds all recursion in C, so that no program can overflow a native stack. */
constexpr int MAX_NESTING = 2000;

struct location {
    unsigned line;
    unsigned column;
};

struct number {
    bool is_real;
    int64_t integer;
    double real;
};

/* Returns false if `text` is not a number. An integer beyond 64 bits is parsed as a real, and sets
 * `*overflows`. */
bool scm_parse_number(const char *text, struct number *number, bool *overflows);

enum datum_kind {
    DATUM_EMPTY,
    DATUM_PAIR,
    DATUM_VECTOR, /* `first` is the list of its elements */
    DATUM_NAME,
    DATUM_STRING,
    DATUM_NUMBER,
    DATUM_CHARACTER,
    DATUM_BOOLEAN,
};

/* A parsed S-expression. */
struct datum {
    enum datum_kind kind;
    struct location location;
    union {
        struct {
            const struct datum *first;
            const struct datum *rest;
        };
        struct {
            const char *text;  /* of a string or a name */
            struct name *name; /* for the compiler */
        };
        struct number number;
        unsigned char code; /* of a character or a boolean */
    };
};

/* Characters that have a name (#\newline) or a string escape (\n). A null `name` terminates the array. */
extern const struct special_character {
    const char *name;
    char escape;
    char code;
} scm_special_characters[];

constexpr uint32_t VARIADIC = UINT32_MAX;

struct thread;

/* A procedure written in C. Its arguments are `count` roots from `args` on. */
struct primitive {
    const char *name;
    tri_ref (*apply)(struct thread *t, tri_root args, size_t count);
    uint32_t min_arity;
    uint32_t max_arity;
    unsigned variant; /* distinguishes primitives that share `apply` */
};

/* A null `name` terminates each table. */
extern const struct primitive scm_number_primitives[], scm_data_primitives[], scm_text_primitives[],
    scm_thread_primitives[];

struct function {
    const char *name; /* or null */
    uint32_t min_arity;
    uint32_t max_arity;
    bool has_rest;       /* arguments beyond `min_arity` are passed as a list */
    uint32_t entry;      /* its first instruction */
    uint32_t slot_count; /* the maximum size of its frame */
};

/* Returns whether `count` is outside [min_arity, max_arity], and if so sets `arity_error`. */
bool scm_has_arity_error(uint32_t min_arity, uint32_t max_arity, size_t count, struct tri_error *arity_error);

/* A frame is a range of roots: the procedure, its arguments, and then a stack of variables and operands.
 * An instruction's operands begin at its `slot`, and its result, if any, replaces them. The comments below
 * list the operands. */
enum operation {
    OP_CONSTANT,      /* statics[index] */
    OP_GLOBAL,        /* statics[index], which may be undefined */
    OP_LOCAL,         /* frame[index] */
    OP_CAPTURED,      /* what the running closure captured at `index` */
    OP_UNBOX,         /* box */
    OP_BOX,           /* boxes the variable at `slot`, and leaves those above it alone */
    OP_SET_GLOBAL,    /* value */
    OP_SET_LOCAL,     /* value */
    OP_SET_BOX,       /* value, box */
    OP_DROP,          /* anything; no result */
    OP_KEEP_LAST,     /* `count` variables, and the result */
    OP_JUMP,          /* to `index`; no result */
    OP_JUMP_IF_FALSE, /* test; no result */
    OP_CLOSURE,       /* `count` values to capture */
    OP_PRIMITIVE,     /* `count` arguments */
    OP_FORWARD,       /* the latest call's arguments: the body of a first-class primitive */
    OP_CALL,          /* procedure, `count` arguments */
    OP_TAIL_CALL,     /* procedure, `count` arguments */
    OP_TAIL_APPLY,    /* procedure, list of arguments */
    OP_RETURN,        /* value */
    OP_STOP,
};

struct instruction {
    enum operation operation;
    uint32_t slot;
    uint32_t count;
    uint32_t index;
    union {
        const struct function *function;
        const struct primitive *primitive;
    };
    const struct datum *form; /* for messages */
};

/* A run stores its constants and global variables in one array, the statics. These are its first indexes. */
enum { STATIC_FALSE, STATIC_TRUE, STATIC_EMPTY, STATIC_VOID, STATIC_UNSET, FIXED_STATIC_COUNT };

struct constant {
    const struct datum *datum;
    uint32_t index;
    const struct constant *next;
};

struct scheme_program {
    const char *path;
    const struct instruction *code;      /* begins by calling the procedure in slot 0, and stopping */
    const struct instruction *user_code; /* instructions before this are the library's */
    const struct function *main;
    const struct constant *constants;
    uint32_t static_count;
    struct block *blocks; /* all its memory */
};

#endif
