/* Reporting that native memory is exhausted. */
#ifndef TRICOLOR_UTIL_ERROR_H
#define TRICOLOR_UTIL_ERROR_H

#include <tricolor/base.h>

/* Fills `error` with the status TRI_OUT_OF_MEMORY, and returns false. */
bool tri_fail_native_memory(struct tri_error *error);

/* Ends the process with the status TRI_OUT_OF_MEMORY, for a failure that can be neither returned nor rolled
 * back. It prints one line even if several threads call it. `purpose` completes "out of native memory for
 * ...". */
[[noreturn, gnu::cold]] void tri_exit_native_memory(const char *purpose);

/* Sets the function that tri_exit_native_memory calls before it ends the process. */
void tri_set_exit_cleanup(void (*clean_up)(void));

#endif
