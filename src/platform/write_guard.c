/* The kernel sends SIGPIPE and SIGXFSZ to the thread whose write failed. The guard blocks both in that
 * thread, and accepts the generated signal before it restores the mask, so no disposition changes. */
#include "platform/write_guard.h"

#include <tricolor/base.h>

#include <errno.h>
#include <pthread.h>

static const struct {
    int signal_number;
    int error_code; /* The errno of the write that generates the signal. */
} WRITE_SIGNALS[] = {{SIGPIPE, EPIPE}, {SIGXFSZ, EFBIG}};

struct tri_write_guard tri_begin_write_guard(void) {
    struct tri_write_guard guard = {.saved_errno = errno};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < TRI_COUNT(WRITE_SIGNALS); i++)
        sigaddset(&signals, WRITE_SIGNALS[i].signal_number);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    pthread_sigmask(SIG_BLOCK, &signals, &guard.signal_mask);
    sigpending(&guard.pending_signals);
    errno = 0;
    return guard;
}

static bool is_signal_pending(int signal_number) {
    sigset_t signals;
    sigpending(&signals);
    return sigismember(&signals, signal_number);
}

/* Linux dequeues a signal that is pending for the thread before one that is pending for the process. */
static void accept_pending_signal(int signal_number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    sigtimedwait(&signals, nullptr, &(struct timespec){});
}

/* If the signal was already pending for this thread, the generated one has merged with it, so it is raised
 * again. */
void tri_end_write_guard(const struct tri_write_guard *guard) {
    const int error_code = errno;
    for (size_t i = 0; error_code && i < TRI_COUNT(WRITE_SIGNALS); i++) {
        const int signal_number = WRITE_SIGNALS[i].signal_number;
        const bool was_pending = sigismember(&guard->pending_signals, signal_number);
        if (!was_pending || error_code == WRITE_SIGNALS[i].error_code)
            accept_pending_signal(signal_number);
        if (was_pending && !is_signal_pending(signal_number))
            raise(signal_number);
    }
    pthread_sigmask(SIG_SETMASK, &guard->signal_mask, nullptr);
    pthread_setcancelstate(guard->cancel_state, nullptr);
    errno = guard->saved_errno;
}
