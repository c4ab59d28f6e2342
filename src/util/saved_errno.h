/* Preserving the host's errno, which a library call that succeeds must not change. */
#ifndef TRICOLOR_UTIL_SAVED_ERRNO_H
#define TRICOLOR_UTIL_SAVED_ERRNO_H

/* These are out of line, because the simulator's threads share one errno and it would report a data race. */
int tri_get_errno(void);
void tri_restore_errno(const int *saved_errno);

/* Restores the current value of errno when the enclosing block ends. */
#define TRI_PRESERVE_ERRNO() \
    [[maybe_unused, gnu::cleanup(tri_restore_errno)]] const int saved_errno_ = tri_get_errno()

#endif
