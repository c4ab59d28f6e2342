/* The process's list of listeners, and the handlers that call them.
 *
 * `fork_lock` is held for a whole fork, during which the forking thread waits for running mutators. A thread
 * that waits for that lock may have a running mutator, so it first adds itself to `waiters`. An exiting
 * thread takes only `list_lock`, which a fork acquires after it has waited for the mutators. `listeners`
 * changes under both locks, so either suffices to read it. */
#include "platform/process_events.h"

#include "platform/arena.h"
#include "platform/perf_file.h"
#include "platform/process.h"
#include "platform/thread_account.h"
#include "util/saved_errno.h"

#include <stdlib.h>
#include <urcu/urcu-bp.h>

#define EACH_LISTENER(listener) \
    for (const struct tri_process_listener *listener = listeners; (listener); (listener) = (listener)->next)

struct waiter {
    int thread_id;
    struct waiter *next;
};

static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct tri_process_listener *listeners;
static struct waiter *waiters; /* Guarded by `list_lock`. */

/* The value of `exit_key` is not null in a thread whose `exit_hook_count` is nonzero. */
static pthread_key_t exit_key;
static thread_local size_t exit_hook_count;
static thread_local bool has_deferred_exit_hook;

static void acquire_fork_lock(void) {
    struct waiter waiter = {.thread_id = tri_thread_id()};
    pthread_mutex_lock(&list_lock);
    waiter.next = waiters;
    waiters = &waiter;
    pthread_mutex_unlock(&list_lock);

    pthread_mutex_lock(&fork_lock);

    pthread_mutex_lock(&list_lock);
    struct waiter **link = &waiters;
    while (*link != &waiter)
        link = &(*link)->next;
    *link = waiter.next;
    pthread_mutex_unlock(&list_lock);
} // NOLINT(clang-analyzer-core.StackAddressEscape): the loop has unlinked `waiter`

bool tri_is_waiting_for_fork(int thread_id) {
    pthread_mutex_lock(&list_lock);
    const struct waiter *waiter = waiters;
    while (waiter && waiter->thread_id != thread_id)
        waiter = waiter->next;
    pthread_mutex_unlock(&list_lock);
    return waiter;
}

bool tri_try_lock_until(struct tri_lock *lock, uint64_t deadline_ns) {
    const struct timespec deadline = {(time_t)(deadline_ns / TRI_NS_PER_S),
                                      (long)(deadline_ns % TRI_NS_PER_S)};
    return pthread_mutex_clocklock(&lock->mutex, CLOCK_MONOTONIC, &deadline) == 0;
}

/* ---- The list ---- */

void tri_add_process_listener(struct tri_process_listener *listener) {
    acquire_fork_lock();
    pthread_mutex_lock(&list_lock);
    listener->next = listeners;
    listener->previous_link = &listeners;
    if (listeners)
        listeners->previous_link = &listener->next;
    listeners = listener;
    pthread_mutex_unlock(&list_lock);
    pthread_mutex_unlock(&fork_lock);
}

void tri_remove_process_listener(struct tri_process_listener *listener) {
    acquire_fork_lock();
    pthread_mutex_lock(&list_lock);
    if (listener->previous_link)
        *listener->previous_link = listener->next;
    if (listener->next)
        listener->next->previous_link = listener->previous_link;
    pthread_mutex_unlock(&list_lock);
    pthread_mutex_unlock(&fork_lock);
}

/* ---- Fork ---- */

static void prepare_fork(void) {
    TRI_PRESERVE_ERRNO();
    acquire_fork_lock();
    EACH_LISTENER (listener)
        listener->hooks->request_freeze(listener->context);
    uint64_t deadline_ns = tri_now_ns() + TRI_FORK_TIMEOUT_NS;
    EACH_LISTENER (listener)
        listener->hooks->wait_until_frozen(listener->context, deadline_ns);
    pthread_mutex_lock(&list_lock);
    deadline_ns = tri_now_ns() + TRI_FORK_TIMEOUT_NS;
    EACH_LISTENER (listener)
        listener->hooks->acquire_locks(listener->context, deadline_ns);
    tri_perf_file_lock_entries();
    tri_arena_lock_cache();
    urcu_bp_before_fork();
}

static void release_process_locks(void) {
    tri_arena_unlock_cache();
    tri_perf_file_unlock_entries();
    pthread_mutex_unlock(&list_lock);
}

static void finish_fork_in_parent(void) {
    TRI_PRESERVE_ERRNO();
    urcu_bp_after_fork_parent();
    release_process_locks();
    EACH_LISTENER (listener)
        listener->hooks->resume_parent(listener->context);
    pthread_mutex_unlock(&fork_lock);
}

static void finish_fork_in_child(void) {
    TRI_PRESERVE_ERRNO();
    const int parent_thread_id = tri_thread_id();
    tri_clear_cached_thread_id();
    tri_get_thread_account()->cpu_read_ns = 0; /* The child's CPU clock starts again at 0. */
    waiters = nullptr;
    urcu_bp_after_fork_child();
    release_process_locks();
    EACH_LISTENER (listener)
        listener->hooks->reset_child(listener->context, parent_thread_id);
    pthread_mutex_unlock(&fork_lock);
}

/* ---- The exit of a thread ---- */

void tri_retain_exit_hook(void) {
    TRI_PRESERVE_ERRNO();
    if (exit_hook_count++ == 0)
        pthread_setspecific(exit_key, &exit_key);
}

void tri_release_exit_hook(void) {
    if (--exit_hook_count == 0)
        pthread_setspecific(exit_key, nullptr);
}

/* The first call only sets the key again, which defers the hooks to the next round of destructors. The host's
 * own destructors may therefore still use and detach the thread's mutators. */
static void run_exit_hooks(void *) {
    if (!has_deferred_exit_hook) {
        has_deferred_exit_hook = true;
        pthread_setspecific(exit_key, &exit_key);
        return;
    }
    exit_hook_count = 0;
    pthread_mutex_lock(&list_lock);
    EACH_LISTENER (listener)
        listener->hooks->release_thread(listener->context);
    pthread_mutex_unlock(&list_lock);
}

/* ---- Installation ---- */

/* Handlers prepare a fork in reverse order of registration. The host's must run before prepare_fork, because
 * they may acquire a lock that a frozen mutator would hold, so this is an early constructor. The allocator's
 * must run after prepare_fork, so the call of malloc first makes the allocator register its own. */
[[gnu::constructor(101)]] static void install_handlers(void) {
    TRI_PRESERVE_ERRNO();
    void *volatile const block = malloc(1);
    free(block);
    TRI_CHECK(pthread_key_create(&exit_key, run_exit_hooks) == 0 &&
                  pthread_atfork(prepare_fork, finish_fork_in_parent, finish_fork_in_child) == 0,
              "cannot register the handlers for fork and for the exit of a thread");
}

/* dlclose removes the library's fork handlers, but not the key's destructor. */
[[gnu::destructor(101)]] static void delete_exit_key(void) {
    pthread_key_delete(exit_key);
}
