/* Threads, locks and event counts (struct tri_signal), implemented with pthreads and futexes. */
#include "platform/affinity.h"
#include "util/saved_errno.h"

#include <tricolor/platform.h>

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A waiter spins for about the cost of a futex sleep and wakeup. A longer spin would save little, and would
 * starve other threads when they outnumber the cores. */
static constexpr uint64_t SPIN_NS = 20'000;
static constexpr unsigned SPINS_PER_CLOCK_READ = 16;
static constexpr unsigned LOCK_SPINS = 64;

static void relax_cpu(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

static void *run_thread(void *argument) {
    const struct tri_thread *const thread = argument;
    pthread_setname_np(pthread_self(), thread->name);
    tri_use_process_affinity();
    thread->run(thread->context);
    return nullptr;
}

bool tri_thread_start(struct tri_thread *thread, const char *name, void (*run)(void *context), void *context,
                      struct tri_error *error) {
    TRI_PRESERVE_ERRNO();
    thread->run = run;
    thread->context = context;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    const int error_code = pthread_create(&thread->handle, nullptr, run_thread, thread);
    return !error_code || tri_fail(error, TRI_BAD_INPUT,
                                   "cannot start the thread '%s': %s. Use fewer threads, or raise the limits "
                                   "on processes and address space (ulimit -u, ulimit -v)",
                                   name, strerror(error_code));
}

/* A new thread inherits its creator's mask, so it has no interval in which a signal could reach it. */
bool tri_thread_start_masked(struct tri_thread *thread, const char *name, void (*run)(void *context),
                             void *context, struct tri_error *error) {
    /* A fault whose signal is blocked terminates the process without running the host's handler. */
    static const int fault_signals[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < TRI_COUNT(fault_signals); i++)
        sigdelset(&signals, fault_signals[i]);
    sigset_t creator_mask;
    pthread_sigmask(SIG_BLOCK, &signals, &creator_mask);
    const bool is_started = tri_thread_start(thread, name, run, context, error);
    pthread_sigmask(SIG_SETMASK, &creator_mask, nullptr);
    return is_started;
}

void tri_thread_join(struct tri_thread *thread) {
    TRI_PRESERVE_ERRNO();
    pthread_join(thread->handle, nullptr);
}

void tri_lock_init(struct tri_lock *lock) {
    pthread_mutex_init(&lock->mutex, nullptr);
}

void tri_lock(struct tri_lock *lock) {
    for (unsigned i = 0; i < LOCK_SPINS; i++) {
        if (pthread_mutex_trylock(&lock->mutex) == 0)
            return;
        relax_cpu();
    }
    pthread_mutex_lock(&lock->mutex);
}

void tri_unlock(struct tri_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

/* The acquire load pairs with the increment of `raised` in tri_signal_raise. */
uint32_t tri_signal_ticket(const struct tri_signal *signal) {
    return __atomic_load_n(&signal->raised, __ATOMIC_ACQUIRE);
}

/* The notifying thread writes `raised` and then reads `sleepers`. A waiting thread writes `sleepers`, and the
 * kernel then reads `raised`. All these accesses are sequentially consistent, so at least one thread sees the
 * other's write and no wakeup is lost. */
void tri_signal_raise(struct tri_signal *signal) {
    __atomic_fetch_add(&signal->raised, 1, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&signal->sleepers, __ATOMIC_SEQ_CST))
        syscall(SYS_futex, &signal->raised, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

static bool spin_until_notified(const struct tri_signal *signal, uint32_t ticket) {
    const uint64_t spin_deadline_ns = tri_now_ns() + SPIN_NS;
    do {
        for (unsigned i = 0; i < SPINS_PER_CLOCK_READ; i++) {
            if (__atomic_load_n(&signal->raised, __ATOMIC_RELAXED) != ticket)
                return true;
            relax_cpu();
        }
    } while (tri_now_ns() < spin_deadline_ns);
    return false;
}

void tri_signal_wait(struct tri_signal *signal, uint32_t ticket, uint64_t deadline_ns) {
    if (spin_until_notified(signal, ticket))
        return;
    TRI_PRESERVE_ERRNO();
    /* FUTEX_WAIT_BITSET, unlike FUTEX_WAIT, takes an absolute deadline on the monotonic clock. */
    const struct timespec deadline = {(time_t)(deadline_ns / TRI_NS_PER_S),
                                      (long)(deadline_ns % TRI_NS_PER_S)};
    __atomic_fetch_add(&signal->sleepers, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &signal->raised, FUTEX_WAIT_BITSET_PRIVATE, ticket,
            deadline_ns == TRI_NEVER ? nullptr : &deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
    __atomic_fetch_sub(&signal->sleepers, 1, __ATOMIC_RELAXED);
}
