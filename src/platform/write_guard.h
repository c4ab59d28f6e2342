/* Writing to a file without side effects on the calling thread, which may belong to the host. */
#ifndef TRICOLOR_PLATFORM_WRITE_GUARD_H
#define TRICOLOR_PLATFORM_WRITE_GUARD_H

#include <signal.h>

/* The state of the calling thread when the guard began. */
struct tri_write_guard {
    sigset_t signal_mask;
    sigset_t pending_signals;
    int cancel_state;
    int saved_errno;
};

struct tri_write_guard tri_begin_write_guard(void);
void tri_end_write_guard(const struct tri_write_guard *guard);

/* Until the enclosing block ends, a write to a closed pipe or beyond the file size limit only fails, and does
 * not deliver SIGPIPE or SIGXFSZ. The thread cannot be cancelled in the block, and errno is restored after
 * it. */
#define TRI_GUARD_WRITES()                                                                          \
    [[maybe_unused, gnu::cleanup(tri_end_write_guard)]] const struct tri_write_guard write_guard_ = \
        tri_begin_write_guard()

#endif
