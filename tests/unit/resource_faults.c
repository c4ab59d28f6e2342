/* Resource fault injection: each request for memory, a mapping or a thread fails in turn.
 * tests/programs/resource_faults/main.c runs the attempts. */
#include "support/cli_harness.h"

#include "platform/pages.h"
#include "util/error.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(resource_faults, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

#ifndef TRI_PLAIN_MALLOC

static void expect_clean_outcomes(const char *fault_mode, const char *collector, const char *options) {
    cr_assert_eq(setenv("GLIBC_TUNABLES", "glibc.pthread.stack_cache_size=0", true), 0);
    const struct cli_result run = run_executable(TRI_TEST_CLI "-resource-faults", "%s '-XX:Collector=%s %s'",
                                                 fault_mode, collector, options);
    json_auto_t *outcomes = parse_cli_json(&run);
    cr_expect_gt(get_json_number(outcomes, "reported"), 30, "%s: %s", run.command, run.out);
}

static void expect_clean_outcomes_for_each_collector(const char *fault_mode) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        expect_clean_outcomes(fault_mode, (*collector)->name,
                              (*collector)->traits & TRI_COLLECTS ? "-Xmx4m -XX:ParallelGCThreads=2"
                                                                  : "-Xmx8m");
}

Test(resource_faults, one_fault_is_handled_under_every_collector) {
    expect_clean_outcomes_for_each_collector("once");
}

Test(resource_faults, persistent_faults_are_handled_under_every_collector) {
    expect_clean_outcomes_for_each_collector("persistent");
}

/* Without cycle collection, no trace repairs the reference counts after a fault. */
Test(resource_faults, reference_counting_recovers_without_tracing) {
    expect_clean_outcomes("persistent", "refcount", "-Xmx4m -XX:-RCCollectCycles");
}

Test(resource_faults, option_files_logs_jstat_and_verification_handle_faults) {
    write_text_file("flags", "+PrintFlagsFinal MaxRAMPercentage=12.5\n");
    write_text_file(
        "options", "-Xmx4m -XX:Flags=flags -XX:MaxPermSize=1m -XX:+UseTransparentHugePages -XX:+UsePerfData\n"
                   "-XX:+UnlockDiagnosticVMOptions -XX:+VerifyAfterGC -Xlog:gc*=debug:stderr:time\n"
                   "-Xloggc:gc.log -XX:+UseGCLogFileRotation -cp lib -jar app.jar -XX:Argument\n");
    expect_clean_outcomes("once", "marksweep", "@options");
    expect_clean_outcomes("persistent", "marksweep", "@options");
}

#endif

Test(resource_faults, discarding_locked_pages_zeroes_them) {
    struct tri_pages pages;
    struct tri_error error;
    cr_assert(tri_pages_reserve(&pages, 1, 0, "a test", &error) && mlock(pages.start, pages.size_bytes) == 0);
    pages.start[1] = 1;
    tri_pages_discard(pages);
    cr_expect_eq(pages.start[1], 0);
    tri_pages_release(pages);
}

static void exit_after_barrier(void *context) {
    pthread_barrier_wait(context);
    tri_exit_native_memory("a test");
}

/* qemu aborts if the forked child of a multithreaded process starts a thread. */
Test(resource_faults, concurrent_fatal_errors_print_one_message, .disabled = TRI_IS_CROSS_COMPILED) {
    constexpr unsigned THREAD_COUNT = 16;
    FILE *const output = tmpfile();
    cr_assert_not_null(output);
    const pid_t child = fork();
    if (child == 0) {
        struct tri_thread threads[THREAD_COUNT];
        struct tri_error error;
        pthread_barrier_t barrier;
        pthread_barrier_init(&barrier, nullptr, THREAD_COUNT + 1);
        dup2(fileno(output), STDERR_FILENO);
        for (size_t i = 0; i < THREAD_COUNT; i++)
            TRI_CHECK(tri_thread_start(&threads[i], "exiting", exit_after_barrier, &barrier, &error), "%s",
                      error.message);
        exit_after_barrier(&barrier);
    }
    int status = 0;
    char text[1024] = "";
    cr_assert(waitpid(child, &status, 0) == child && pread(fileno(output), text, sizeof text - 1, 0) > 0);
    cr_expect(WIFEXITED(status) && WEXITSTATUS(status) == TRI_OUT_OF_MEMORY);
    cr_expect_str_eq(text, "tricolor: fatal: out of native memory for a test\n");
    fclose(output);
}
