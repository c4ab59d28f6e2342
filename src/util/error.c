/* Reporting errors and violated invariants. */
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* This is in the same object as tri_fail, so linking two different libraries gives a duplicate-symbol error.
 */
const char TRI_ABI_SYMBOL = 0;

bool tri_fail(struct tri_error *error, enum tri_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool tri_fail_native_memory(struct tri_error *error) {
    return tri_fail(error, TRI_OUT_OF_MEMORY, "out of native memory for the heap's bookkeeping or options");
}

/* Accessed with relaxed atomics, because the pointer publishes no data. */
static void (*exit_cleanup)(void);

void tri_set_exit_cleanup(void (*clean_up)(void)) {
    __atomic_store_n(&exit_cleanup, clean_up, __ATOMIC_RELAXED);
}

/* This calls _exit, because the handlers of `exit` might wait for a stopped thread or use a partly collected
 * heap. Only the first thread to set `is_exiting` continues. */
void tri_exit_native_memory(const char *purpose) {
    static bool is_exiting;
    while (__atomic_exchange_n(&is_exiting, true, __ATOMIC_RELAXED))
        pause();
    fprintf(stderr, "tricolor: fatal: out of native memory for %s\n", purpose);
    fflush(stderr);
    void (*const clean_up)(void) = __atomic_load_n(&exit_cleanup, __ATOMIC_RELAXED);
    if (clean_up)
        clean_up();
    _exit(TRI_OUT_OF_MEMORY);
}

void tri_fatal(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("tricolor: fatal: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, " (%s:%d)\n", file, line);
    va_end(arguments);
    abort();
}
