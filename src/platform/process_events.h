/* Notifications of the two events with which the host removes threads: `fork`, and the exit of a thread. */
#ifndef TRICOLOR_PLATFORM_PROCESS_EVENTS_H
#define TRICOLOR_PLATFORM_PROCESS_EVENTS_H

#include <tricolor/platform.h>

/* Each step of a fork runs on the forking thread, and for every listener before the next step. */
struct tri_process_hooks {
    /* Before a fork, in this order. The listeners share each `deadline_ns`. */
    void (*request_freeze)(void *context);
    void (*wait_until_frozen)(void *context, uint64_t deadline_ns);
    void (*acquire_locks)(void *context, uint64_t deadline_ns);

    /* After a fork. `parent_thread_id` is the id that the calling thread had in the parent. */
    void (*resume_parent)(void *context);
    void (*reset_child)(void *context, int parent_thread_id);

    /* Runs on an exiting thread that has an unmatched tri_retain_exit_hook. */
    void (*release_thread)(void *context);
};

struct tri_process_listener {
    const struct tri_process_hooks *hooks;
    void *context;
    struct tri_process_listener *next;           /* Private. */
    struct tri_process_listener **previous_link; /* Private. Null unless the listener has been added. */
};

/* How long a fork waits for a thread that may itself be waiting for the forking thread. A longer timeout
 * tolerates a busier machine, but delays the fork when a mutator does not poll. */
static constexpr uint64_t TRI_FORK_TIMEOUT_NS = TRI_NS_PER_S;

/* Both wait for a fork in progress. Removing a listener that was never added has no effect. */
void tri_add_process_listener(struct tri_process_listener *listener);
void tri_remove_process_listener(struct tri_process_listener *listener);

/* Increment and decrement a count of the calling thread. */
void tri_retain_exit_hook(void);
void tri_release_exit_hook(void);

/* For `wait_until_frozen`: returns whether the thread is waiting until the current fork ends, in order to
 * fork or to add or remove a listener. */
bool tri_is_waiting_for_fork(int thread_id);

/* Acquires `lock` and returns true, or returns false at `deadline_ns`. */
[[nodiscard]] bool tri_try_lock_until(struct tri_lock *lock, uint64_t deadline_ns);

#endif
