#include "process_pool.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* An operation takes microseconds of CPU time, but on a loaded machine each injected delay can deschedule a
 * worker for a long time. Elapsed time alone therefore does not show a hang. A worker that completes no
 * operation in WATCHDOG_TIMEOUT_NS is killed only if it used less than DEADLOCK_CPU_NS in that interval, or
 * more than LIVELOCK_CPU_NS since it last completed one. Sanitizer builds, which have no simulator, are
 * slower. */
#define WATCHDOG_TIMEOUT_NS ((sim_is_available() ? 8 : 60) * TRI_NS_PER_S)
#define LIVELOCK_CPU_NS (WATCHDOG_TIMEOUT_NS / 2)
#define DEADLOCK_CPU_NS (WATCHDOG_TIMEOUT_NS / 1000)

constexpr long MONITOR_INTERVAL_NS = 200'000'000;

/* The parent's watchdog state for one worker. */
struct child_process {
    pid_t pid;                /* 0 after the process has been reaped. */
    uint64_t progress_cpu_ns; /* Its CPU time at the last check that found a completed operation. */
    uint64_t last_check_ns;
    uint64_t last_check_cpu_ns;
};

struct process_pool create_process_pool(size_t worker_count, size_t shared_bytes) {
    const size_t size_bytes = worker_count * sizeof(struct worker_state) + shared_bytes;
    struct worker_state *const workers =
        mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    TRI_CHECK(workers != MAP_FAILED, "cannot map %zu bytes of shared memory for the worker processes: %s",
              size_bytes, strerror(errno));
    return (struct process_pool){worker_count, workers, workers + worker_count, shared_bytes};
}

void destroy_process_pool(struct process_pool pool) {
    munmap(pool.workers, pool.worker_count * sizeof *pool.workers + pool.shared_bytes);
}

static void exit_worker(const struct test_result *result) {
    _exit((int)result->status);
}

static pid_t fork_worker(struct worker_state *worker, void *shared, enum report_policy policy,
                         worker_fn *work) {
    worker->result.status = TRI_OK;
    const pid_t pid = fork();
    TRI_CHECK(pid >= 0, "cannot fork a worker process: %s", strerror(errno));
    if (pid > 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    coverage = &worker->coverage;
    set_failure_handler(&worker->result, policy, exit_worker);
    work(worker, shared);
    exit(TRI_OK); /* Unlike _exit, exit runs a sanitizer's leak check. */
}

/* Keeps any failure that the worker itself recorded. */
static void record_process_failure(struct test_result *result, const char *kind, const char *message) {
    if (result->status != TRI_OK)
        return;
    *result = (struct test_result){.status = TRI_VIOLATION};
    snprintf(result->kind, sizeof result->kind, "%s", kind);
    snprintf(result->message, sizeof result->message, "%s", message);
}

static uint64_t get_process_cpu_ns(pid_t pid) {
    clockid_t clock;
    struct timespec time = {};
    if (clock_getcpuclockid(pid, &clock) == 0)
        clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * TRI_NS_PER_S + (uint64_t)time.tv_nsec;
}

static bool detect_hang(struct child_process *child, struct coverage *worker_coverage) {
    const bool has_progressed =
        __atomic_exchange_n(&worker_coverage->has_progressed, false, __ATOMIC_RELAXED);
    if (!has_progressed && tri_now_ns() - child->last_check_ns < WATCHDOG_TIMEOUT_NS)
        return false;
    const uint64_t cpu_ns = get_process_cpu_ns(child->pid);
    const bool is_blocked = cpu_ns - child->last_check_cpu_ns < DEADLOCK_CPU_NS;
    child->last_check_ns = tri_now_ns();
    child->last_check_cpu_ns = cpu_ns;
    if (has_progressed)
        child->progress_cpu_ns = cpu_ns;
    return !has_progressed && (is_blocked || cpu_ns - child->progress_cpu_ns > LIVELOCK_CPU_NS);
}

/* Reaps `child` if it has exited, and kills and reaps it if it hangs. Returns whether it was reaped. */
static bool try_reap_child(struct child_process *child, struct worker_state *worker) {
    int status;
    if (waitpid(child->pid, &status, WNOHANG) == child->pid) {
        if (status != 0)
            record_process_failure(
                &worker->result, "crash",
                WIFSIGNALED(status)
                    ? strsignal(WTERMSIG(status))
                    : "the worker process exited with a nonzero status; a sanitizer's report may be above");
        return true;
    }
    if (!detect_hang(child, &worker->coverage))
        return false;
    kill(child->pid, SIGKILL);
    waitpid(child->pid, &status, 0);
    char message[96];
    snprintf(message, sizeof message,
             "no operation has completed for at least %u s: a deadlock or a livelock",
             (unsigned)(WATCHDOG_TIMEOUT_NS / TRI_NS_PER_S));
    record_process_failure(&worker->result, "deadlock", message);
    return true;
}

void run_process_pool(struct process_pool pool, enum report_policy policy, worker_fn *work,
                      void (*monitor)(struct process_pool pool)) {
    struct child_process children[pool.worker_count];
    sigset_t child_signal;
    sigset_t previous_mask;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &previous_mask);
    fflush(nullptr);
    for (size_t i = 0; i < pool.worker_count; i++)
        children[i] = (struct child_process){.pid = fork_worker(&pool.workers[i], pool.shared, policy, work),
                                             .last_check_ns = tri_now_ns()};
    for (size_t running_count = pool.worker_count; running_count;) {
        sigtimedwait(&child_signal, nullptr, &(struct timespec){.tv_nsec = MONITOR_INTERVAL_NS});
        for (size_t i = 0; i < pool.worker_count; i++)
            if (children[i].pid && try_reap_child(&children[i], &pool.workers[i])) {
                children[i].pid = 0;
                running_count--;
            }
        if (monitor)
            monitor(pool);
    }
    sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
}

struct coverage sum_worker_coverage(struct process_pool pool) {
    struct coverage total = {};
    for (size_t i = 0; i < pool.worker_count; i++)
        coverage_merge(&total, &pool.workers[i].coverage);
    return total;
}
