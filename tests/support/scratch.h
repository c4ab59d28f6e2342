/* A temporary working directory for each test, and functions for files and shell commands. */
#ifndef TRICOLOR_TESTS_SCRATCH_H
#define TRICOLOR_TESTS_SCRATCH_H

#include <tricolor/base.h>

/* Use these as a suite's `init` and `fini`. */
void enter_scratch_directory(void);
void remove_scratch_directory(void);

void write_text_file(const char *path, const char *text);

/* Returns the contents of `path`, and asserts that they are not empty. The caller frees the result. */
char *read_text_file(const char *path);

/* Runs a shell command, and asserts that it succeeds. */
void run_shell(const char *format, ...) TRI_PRINTF(1, 2);

#endif
