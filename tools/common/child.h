/* Runs a program in a child process, and captures its output. */
#ifndef TRICOLOR_COMMON_CHILD_H
#define TRICOLOR_COMMON_CHILD_H

#include <tricolor/base.h>

struct child_result {
    int exit_status;   /* -1 if a signal terminated the child. */
    int signal_number; /* The signal that terminated the child, or 0. */
    bool timed_out;
    uint64_t elapsed_ns;
    char *stdout_text; /* The caller frees both strings. */
    char *stderr_text;
};

/* Runs `program` in `working_directory` and waits for it to terminate. The child is killed when the caller
 * dies, and after `timeout_s` seconds unless that is 0. `arguments` is its argv: it starts with the program's
 * name and ends with null. */
[[nodiscard]] bool run_child_program(struct child_result *result, const char *program,
                                     const char *working_directory, const char *const *arguments,
                                     unsigned timeout_s, struct tri_error *error);

/* Calls run_child_program for this executable. */
[[nodiscard]] bool run_child_process(struct child_result *result, const char *working_directory,
                                     const char *const *arguments, unsigned timeout_s,
                                     struct tri_error *error);

#endif
