/* Threads, blocking and clocks. Collectors and workloads use these instead of the C library's functions, so
 * that the stress tool's scheduler can replace the operating system's. Any thread may call any function here,
 * attached or not. None is a safepoint, so a mutator that may wait for long must do so inside a blocking
 * region. */
#ifndef TRICOLOR_PLATFORM_H
#define TRICOLOR_PLATFORM_H

#include <tricolor/base.h>

#include <pthread.h>

TRI_BEGIN_DECLS

/* Nanoseconds per millisecond and per second. */
#define TRI_NS_PER_MS UINT64_C(1000000)
#define TRI_NS_PER_S UINT64_C(1000000000)

/* A deadline that never expires. */
#define TRI_NEVER UINT64_MAX

/* Returns the time on the monotonic clock. All deadlines refer to this clock. */
uint64_t tri_now_ns(void);

/* Returns the CPU time that the calling thread has used. */
uint64_t tri_thread_cpu_ns(void);

/* Returns the time since the Unix epoch. This clock can jump, so do not measure durations with it. */
uint64_t tri_wall_clock_ns(void);

/* The resources that a process has used. */
struct tri_process_usage {
    uint64_t user_ns;           /* CPU time in user mode. */
    uint64_t system_ns;         /* CPU time in the kernel. */
    size_t peak_resident_bytes; /* The largest resident set size. */
};

/* Returns the usage of all threads of this process since it started. */
struct tri_process_usage tri_process_usage(void);

/* The resources that are available to a process. */
struct tri_machine {
    unsigned cpus;       /* The CPUs in any thread's affinity mask, limited by the cgroup's quota. */
    size_t memory_bytes; /* The physical memory, or the cgroup's limit if that is lower. */
};

/* Returns the resources of this process. The cgroup's limits and RLIMIT_DATA are read only on the first call.
 */
struct tri_machine tri_machine(void);

/* Removes the files that UsePerfData has created for this process's heaps, as destroying the heaps or calling
 * `exit` would. It is async-signal-safe. The library installs no signal handler. */
void tri_remove_perf_data(void);

/* The size of a thread's name, including the terminating null. */
enum { TRI_THREAD_NAME_BYTES = 16 };

/* A thread. tri_thread_start sets all the fields. */
struct tri_thread {
    pthread_t handle;                 /* The underlying POSIX thread. */
    void (*run)(void *context);       /* The entry function. */
    void *context;                    /* The argument of `run`. */
    char name[TRI_THREAD_NAME_BYTES]; /* The name that the kernel shows. */
};

/* Starts a thread that calls `run(context)`. `thread` must stay at the same address until it is joined.
 * `name` is truncated to 15 bytes. The new thread is not a mutator until it attaches. It may run on every
 * CPU that tri_machine counts, even if the caller is pinned. It has the caller's signal mask. */
bool tri_thread_start(struct tri_thread *thread, const char *name, void (*run)(void *context), void *context,
                      struct tri_error *error);

/* As tri_thread_start, for a collector's own thread. The new thread blocks every signal except those that
 * report its own faults, so it never receives a signal that is meant for the host's threads. */
bool tri_thread_start_masked(struct tri_thread *thread, const char *name, void (*run)(void *context),
                             void *context, struct tri_error *error);

/* Waits for `thread` to end. Call it once for each thread. A mutator must be in a blocking region, because
 * otherwise a pause that `thread` needs could never begin. */
void tri_thread_join(struct tri_thread *thread);

/* Returns the kernel's id of the calling thread. */
int tri_thread_id(void);

/* Copies the calling thread's name to `name`. */
void tri_thread_name(char name[TRI_THREAD_NAME_BYTES]);

/* A non-recursive mutex. If its owner can reach a safepoint, mutators must acquire it in a blocking region.
 * Otherwise a pause would wait for a mutator that waits for the stopped owner. */
struct tri_lock {
    pthread_mutex_t mutex; /* Private. */
};

/* Initializes `lock` as unlocked. A lock needs no destruction. */
void tri_lock_init(struct tri_lock *lock);

/* Acquires `lock`. It spins briefly before it sleeps. */
void tri_lock(struct tri_lock *lock);

/* Releases `lock`, which the calling thread must have acquired. */
void tri_unlock(struct tri_lock *lock);

/* An event count (Reed and Kanodia 1979), unrelated to POSIX signals. A zeroed one is ready for use. A thread
 * that makes a condition true then notifies the waiters with tri_signal_raise. A waiter reads the count with
 * tri_signal_ticket before it tests the condition, so it misses no notification. */
struct tri_signal {
    uint32_t raised;   /* Private. The number of notifications, accessed atomically. */
    uint32_t sleepers; /* Private. The number of threads in a futex wait, accessed atomically. */
};

/* Returns the current count, to pass to tri_signal_wait. It does not block. */
uint32_t tri_signal_ticket(const struct tri_signal *signal);

/* Increments the count and wakes every waiter, without blocking. The caller's earlier writes are visible to a
 * thread whose tri_signal_ticket reads the new count. */
void tri_signal_raise(struct tri_signal *signal);

/* Spins briefly, and then sleeps until the count differs from `ticket` or until `deadline_ns`. It may return
 * spuriously. */
void tri_signal_wait(struct tri_signal *signal, uint32_t ticket, uint64_t deadline_ns);

/* Waits until `condition` is true or `deadline_ns` has passed. `condition` must read shared data atomically.
 * The arguments are evaluated repeatedly. */
#define TRI_AWAIT_UNTIL(signal, condition, deadline_ns)                                                   \
    for (uint32_t ticket_; (ticket_ = tri_signal_ticket(signal)),                                         \
                           !(condition) && ((deadline_ns) == TRI_NEVER || tri_now_ns() < (deadline_ns));) \
    tri_signal_wait(signal, ticket_, deadline_ns)

/* Waits until `condition` is true, with no deadline. */
#define TRI_AWAIT(signal, condition) TRI_AWAIT_UNTIL(signal, condition, TRI_NEVER)

TRI_END_DECLS

#endif
