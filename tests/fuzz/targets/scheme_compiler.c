/* A Scheme program, through its macros and the compiler. It is not run. */
#include "fuzz/fuzz.h"

#include "scheme/scheme.h"

bool fuzz_parse(char *, size_t, struct tri_error *error) {
    struct scheme_program *const program = scheme_load(INPUT_FILE, error);
    const bool accepted = program != nullptr;
    scheme_free(program);
    return fuzz_check_message(INPUT_FILE ":", accepted, error);
}
