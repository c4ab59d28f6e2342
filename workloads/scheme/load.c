/* Runs the compiler's passes on the library and a source file, and manages their memory. */
#include "compiler.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

enum { MAX_SOURCE_MIB = 4, MAX_COMPILER_MIB = 256 };

static const char library[] = {
#embed "library.scm"
};

struct block {
    struct block *next;
    max_align_t payload[];
};

void scm_fail_compile(struct compiler *c, struct location location, const char *format, ...) {
    char message[sizeof c->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tri_fail(c->error, TRI_BAD_INPUT, "%s:%u:%u: %s", c->is_in_library ? "library.scm" : c->program->path,
             location.line, location.column, message);
    longjmp(c->escape, 1);
}

void *scm_allocate(struct compiler *c, size_t size_bytes) {
    c->used_bytes += sizeof(struct block) + size_bytes;
    struct block *const block =
        c->used_bytes <= MAX_COMPILER_MIB * TRI_MIB ? calloc(1, sizeof *block + size_bytes) : nullptr;
    if (!block)
        scm_fail_compile(c, c->location,
                         "the program is too large to compile; does a macro expand without end?");
    block->next = c->program->blocks;
    c->program->blocks = block;
    return block->payload;
}

void scm_increment_nesting(struct compiler *c, struct location location) {
    c->location = location;
    if (++c->nesting > MAX_NESTING)
        scm_fail_compile(c, location, "forms or macros are nested more than %d deep", MAX_NESTING);
}

static void compile_program(struct compiler *c, const char *text, size_t length) {
    c->is_in_library = true;
    const struct node *const primitives = scm_analyse_primitives(c);
    const struct node *const library_tree = scm_analyse_file(c, scm_read_forms(c, library, sizeof library));
    c->is_in_library = false;
    scm_emit_program(c, primitives, library_tree, scm_analyse_file(c, scm_read_forms(c, text, length)));
}

static bool try_compile_program(struct compiler *c, const char *text, size_t length) {
    if (setjmp(c->escape))
        return false;
    compile_program(c, text, length);
    return true;
}

static bool read_file(const char *path, char *text, size_t *length, struct tri_error *error) {
    FILE *const file = fopen(path, "rb");
    *length = file ? fread(text, 1, MAX_SOURCE_MIB * TRI_MIB, file) : 0;
    const int error_number = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (error_number)
        return tri_fail(error, TRI_BAD_INPUT, "cannot read '%s': %s", path, strerror(error_number));
    return *length < MAX_SOURCE_MIB * TRI_MIB ||
           tri_fail(error, TRI_BAD_INPUT, "%s: a program must be under %d MiB", path, MAX_SOURCE_MIB);
}

struct scheme_program *scheme_load(const char *path, struct tri_error *error) {
    struct compiler c = {.program = malloc(sizeof *c.program), .error = error};
    char *const text = malloc(MAX_SOURCE_MIB * TRI_MIB);
    size_t length;
    bool loaded = false;
    if (c.program)
        *c.program = (struct scheme_program){.path = path, .static_count = FIXED_STATIC_COUNT};
    if (c.program && text)
        loaded = read_file(path, text, &length, error) && try_compile_program(&c, text, length);
    else
        tri_fail(error, TRI_OUT_OF_MEMORY, "no native memory to load '%s'", path);
    free(text);
    if (loaded)
        return c.program;
    scheme_free(c.program);
    return nullptr;
}

void scheme_free(struct scheme_program *program) {
    while (program && program->blocks) {
        struct block *const block = program->blocks;
        program->blocks = block->next;
        free(block);
    }
    free(program);
}
