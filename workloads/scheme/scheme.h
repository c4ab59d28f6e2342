/* The host interface of a Scheme interpreter on a Tricolor heap. docs/embedding.md describes the language.
 *
 * Loading compiles a file to instructions in native memory: read.c, macros.c, analyse.c, emit.c. Only
 * execution uses the heap: start with values.h, then machine.c and threads.c. */
#ifndef SCHEME_SCHEME_H
#define SCHEME_SCHEME_H

#include <tricolor/tricolor.h>

/* A program is immutable, so any number of threads and heaps can run it concurrently. */
struct scheme_program;

/* `path` must outlive the program. Returns null and sets `error` on failure. */
struct scheme_program *scheme_load(const char *path, struct tri_error *error);
void scheme_free(struct scheme_program *program); /* accepts null */

enum { SCHEME_KINDS = 16 };

/* The types that the interpreter's objects have in one heap. */
struct scheme_types {
    struct tri_heap *heap;
    uint32_t ids[SCHEME_KINDS];
    tri_type structs[SCHEME_KINDS];
    tri_array_type arrays[SCHEME_KINDS];
};

bool scheme_define_types(struct tri_heap *heap, struct scheme_types *types, struct tri_error *error);

/* Callbacks for a host that measures a program. Each thread has a separate `meter_state`:
 * scheme_host.context for the main thread, and the result of `open` for the others. `open` returns null if
 * it is out of memory. */
struct scheme_meter {
    void *(*open)(void *context, struct tri_mutator *m);
    void (*count_calls)(void *meter_state, uint64_t calls); /* may be a safepoint */
    void (*record_wait)(void *meter_state, uint64_t ns);    /* time blocked on another Scheme thread */
    void (*close)(void *meter_state);
};

struct scheme_host {
    void *context;
    /* Called by one thread at a time, in a blocking region. */
    void (*write)(void *context, const char *bytes, size_t length);
    double scale;                     /* the factor that `scaled` applies */
    uint64_t seed;                    /* of `random` */
    const struct scheme_meter *meter; /* optional */
};

/* Runs `program` from its initial state, until all its threads have exited or one has failed. It is a
 * safepoint. */
bool scheme_run(const struct scheme_program *program, const struct scheme_types *types, struct tri_mutator *m,
                const struct scheme_host *host, struct tri_error *error);

#endif
