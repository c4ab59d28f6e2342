/* Maps code addresses to source lines. */
#ifndef STRESS_SOURCE_LINE_H
#define STRESS_SOURCE_LINE_H

#include <tricolor/base.h>

extern const char __executable_start[]; // NOLINT(bugprone-reserved-identifier): the linker defines it.

/* Converts the return address `pc` to an offset that does not depend on where the executable is loaded. */
static inline uint32_t get_code_offset(uintptr_t pc) {
    return (uint32_t)(pc - (uintptr_t)__executable_start);
}

/* The directory prefixes to strip from source paths, each ending in a slash. The array ends with null. The
 * build generates it. */
extern const char *const source_roots[];

struct source_line {
    char text[96]; /* "PATH:LINE FUNCTION", or empty if the line is unknown. */
};

/* If several functions are inlined at `code_offset`, returns the line in the innermost one that is not in a
 * header. */
struct source_line find_source_line(uint32_t code_offset);

/* Fills `lines` with the calling thread's stack, innermost frame first, and omits the stress tool's frames.
 * Returns the number of lines. */
size_t get_backtrace(struct source_line *lines, size_t max_count);

#endif
