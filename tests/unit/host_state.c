/* The library leaves its host's signals and errno as it found them. */
#include "support/each_collector.h"
#include "support/scratch.h"

#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

TestSuite(host_state, .timeout = TRI_TEST_SECONDS, .init = enter_scratch_directory,
          .fini = remove_scratch_directory);

static constexpr size_t HEAP_BYTES = 8 * TRI_MIB;

static void ignore_object(struct tri_mutator *, tri_root, void *) {
}

static void start_finalizer_thread(struct fixture *fixture) {
    cr_assert(
        tri_add_finalizer(fixture->m, fixture_new_node(fixture, fixture->m, 0), ignore_object, nullptr));
}

static size_t count_threads_that_accept(int signal_number) {
    glob_t found = {};
    cr_assert_eq(glob("/proc/self/task/*/status", 0, nullptr, &found), 0);
    size_t thread_count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *const file = fopen(found.gl_pathv[i], "re");
        if (!file)
            continue; /* A joined thread's entry can outlive the join. */
        for (char line[256]; fgets(line, sizeof line, file);)
            if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
                thread_count += !(strtoull(line + strlen("SigBlk:"), nullptr, 16) >> (signal_number - 1) & 1);
        fclose(file);
    }
    globfree(&found);
    return thread_count;
}

/* Under qemu, /proc shows the emulator's masks. */
Test(host_state, library_threads_block_asynchronous_signals, .disabled = TRI_IS_CROSS_COMPILED) {
    const size_t host_thread_count = count_threads_that_accept(SIGTERM);
    FOR_EACH_COLLECTOR (collector, 0) {
        struct fixture *const fixture = fixture_open(
            collector, HEAP_BYTES, "-XX:ParallelGCThreads=2 -XX:ConcGCThreads=2 -XX:+UsePerfData");
        start_finalizer_thread(fixture);
        fixture_collect(fixture);
        cr_expect_eq(count_threads_that_accept(SIGTERM), host_thread_count, "%s", collector);
        fixture_close(fixture);
    }
}

static void read_signal_mask(void *mask) {
    pthread_sigmask(SIG_BLOCK, nullptr, mask);
}

static void block_signal(int signal_number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

Test(host_state, a_users_thread_inherits_the_signal_mask) {
    block_signal(SIGUSR1);
    struct tri_thread thread;
    struct tri_error error;
    sigset_t mask;
    cr_assert(tri_thread_start(&thread, "test", read_signal_mask, &mask, &error));
    tri_thread_join(&thread);
    cr_expect(sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGTERM));
}

/* ---- Failed writes ---- */

/* Prints the flags and then the log to a pipe that has no reader. */
static void log_to_closed_pipe(void) {
    int descriptors[2];
    cr_assert_eq(pipe(descriptors), 0);
    close(descriptors[0]);
    FILE *const console = fdopen(descriptors[1], "w");
    TRI_CHECK(console, "cannot open a stream for the pipe");
    struct tri_error error;
    struct tri_options *const options = tri_options_new(&error);
    cr_assert(tri_options_add_text(options, "-Xmx8m -Xlog:gc -XX:+PrintFlagsFinal", &error));
    tri_options_set_console(options, console);
    struct tri_heap *const heap = tri_heap_create_with(options, &error);
    cr_assert_not_null(heap, "%s", error.message);
    tri_heap_destroy(heap);
    tri_options_free(options);
    fclose(console);
}

static size_t accept_pending_signals(int signal_number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal_number);
    size_t signal_count = 0;
    while (sigtimedwait(&signals, nullptr, &(struct timespec){}) == signal_number)
        signal_count++;
    return signal_count;
}

Test(host_state, a_closed_pipe_delivers_no_signal) {
    signal(SIGPIPE, SIG_DFL);
    log_to_closed_pipe();
    cr_expect_eq(signal(SIGPIPE, SIG_DFL), SIG_DFL);
    sigset_t mask;
    read_signal_mask(&mask);
    cr_expect_not(sigismember(&mask, SIGPIPE));

    block_signal(SIGPIPE);
    log_to_closed_pipe();
    cr_expect_eq(accept_pending_signals(SIGPIPE), 0);
    raise(SIGPIPE);
    log_to_closed_pipe();
    cr_expect_eq(accept_pending_signals(SIGPIPE), 1);
}

Test(host_state, the_file_size_limit_delivers_no_signal) {
    signal(SIGXFSZ, SIG_DFL);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, limit.rlim_max}), 0);
    struct fixture *const fixture =
        fixture_open("serial", HEAP_BYTES, "-Xlog:gc*:file=gc.log -XX:+UsePerfData");
    tri_collect(fixture->m);
    fixture_close(fixture);
    setrlimit(RLIMIT_FSIZE, &limit);
    run_shell("test $(wc -c <gc.log) = 100");
}

/* The status is 1 for a truncated recording, or 0 if the run ends before the reader does. */
Test(host_state, a_recording_to_a_closed_pipe_delivers_no_signal, .disabled = TRI_IS_CROSS_COMPILED) {
    signal(SIGPIPE, SIG_DFL);
    run_shell("mkfifo pipe; true <pipe & %s run splay --scale 2 --length 2 -Xmx16m --record pipe >out 2>&1; "
              "test $? -le 1",
              TRI_TEST_CLI);
}

/* ---- errno ---- */

static void overwrite_errno(void *, const struct tri_event *) {
    errno = EIO;
}

static void allocate_and_check_errno(struct fixture *fixture, struct tri_mutator *m, unsigned, void *) {
    errno = EDOM;
    for (size_t i = 0; i < HEAP_BYTES / TRI_KIB; i++) {
        tri_new_bytes(m, TRI_KIB);
        tri_block(m);
        tri_unblock(m);
    }
    tri_collect(m);
    tri_heap_info(fixture->heap);
    TRI_CHECK(errno == EDOM, "errno is %d; expected EDOM", errno);
}

Test(host_state, successful_calls_preserve_errno) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(collector, HEAP_BYTES, "");
        struct tri_listener listener = {.hear = overwrite_errno};
        tri_heap_listen(fixture->heap, &listener);
        fixture_run_threads(fixture, 3, allocate_and_check_errno, nullptr);
        fixture_close(fixture);
    }
    errno = EDOM;
    struct tri_error error;
    struct tri_signal never_raised = {};
    tri_signal_wait(&never_raised, 0, tri_now_ns());
    tri_heap_destroy(tri_heap_create("-Xmx8m -Xlog:gc:file=logs/gc.log", &error));
    const int final_errno = errno;
    cr_expect_eq(final_errno, EDOM);
}
