/* The JDK's jstat can read a heap's PerfData file, which is private to the user and is removed with the
 * heap. */
#include "support/cli_harness.h"
#include "support/each_collector.h"
#include "support/options_fixture.h"

#include "platform/perf_file.h"

#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(jstat, .init = enter_scratch_directory, .fini = tear_down_options_fixture,
          .timeout = TRI_TEST_SECONDS);

static constexpr size_t LINE_BYTES = 1024;
static constexpr useconds_t POLL_US = 10'000;

struct table {
    char heading[LINE_BYTES];
    char row[LINE_BYTES];
};

static struct table run_jstat(const char *option, int id) {
    const struct cli_result run = run_executable("jstat", "-J-Duser.language=en %s %d", option, id);
    struct table table;
    cr_assert_eq(sscanf(run.out, "%1023[^\n]\n%1023[^\n]", table.heading, table.row), 2,
                 "'%s' printed no table; scripts/setup installs a JDK\n%s", run.command, run.err);
    cr_assert_eq(run.status, 0);
    return table;
}

static double get_column(struct table table, const char *column) {
    char *heading = table.heading;
    char *row = table.row;
    for (const char *name; (name = strtok_r(heading, " \n", &heading));) {
        const char *const value = strtok_r(row, " \n", &row);
        if (strcmp(name, column) == 0) {
            cr_assert(value && *value != '-', "jstat has no value for %s", column);
            return strtod(value, nullptr);
        }
    }
    cr_assert_fail("jstat has no column %s", column);
    return 0;
}

/* Returns the path that matches `pattern`, or "" unless exactly one does. */
static const char *find_single_match(const char *pattern) {
    static char path[LINE_BYTES];
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    snprintf(path, sizeof path, "%s", found.gl_pathc == 1 ? found.gl_pathv[0] : "");
    globfree(&found);
    return path;
}

static const char *find_perf_file(const char *parent, int id) {
    char pattern[64];
    snprintf(pattern, sizeof pattern, "%s/hsperfdata_*/%d", parent, id);
    return find_single_match(pattern);
}

static bool has_perf_file(int id) {
    return *find_perf_file("/tmp", id);
}

/* Starts a mostly sleeping run that never ends by itself. Returns once its PerfData file exists. */
static pid_t start_run(void) {
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (int signal_number = 1; signal_number < SIGRTMIN; signal_number++)
            signal(signal_number, SIG_DFL); /* A shell's background jobs inherit ignored signals. */
        execl(TRI_TEST_CLI, "tricolor", "run", "window", "--scale=1", "--length=1000000", "--rate=50000",
              "-Xms16m", "-Xmx16m", nullptr);
        _exit(1);
    }
    for (struct stat status; stat(find_perf_file("/tmp", child), &status) != 0 || status.st_size == 0;
         usleep(POLL_US))
        cr_assert_eq(waitpid(child, nullptr, WNOHANG), 0, "the run has ended");
    return child;
}

static void expect_cleanup_on_signal(pid_t child, int signal_number) {
    int status = 0;
    kill(child, signal_number);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == signal_number, "status %#x", status);
    cr_expect_not(has_perf_file(child), "%s left the file", strsignal(signal_number));
}

Test(jstat, attaches_to_a_run) {
    const pid_t child = start_run();
    struct table gc;
    while (get_column(gc = run_jstat("-gc", child), "YGC") == 0)
        continue;
    /* A row may span two updates, so its columns need not add up. */
    cr_expect(get_column(gc, "EC") > 0 && get_column(gc, "OC") > 0 && get_column(gc, "OC") < 16 * 1024, "%s",
              gc.row);
    const struct table later = run_jstat("-gcutil -t", child);
    cr_expect_geq(get_column(later, "YGC"), get_column(gc, "YGC"));
    cr_expect(get_column(later, "Timestamp") > 0 && get_column(later, "Timestamp") < TRI_TEST_SECONDS, "%s",
              later.row);
    expect_substring(run_jstat("-gccause", child).row, "G1 Evacuation Pause");
    expect_cleanup_on_signal(child, SIGTERM);
}

Test(jstat, a_signal_that_ends_a_run_removes_its_file) {
    static const int signal_numbers[] = {SIGINT, SIGHUP, SIGPIPE};
    for (size_t i = 0; i < TRI_COUNT(signal_numbers); i++)
        expect_cleanup_on_signal(start_run(), signal_numbers[i]);
}

Test(jstat, counters_match_the_heap_statistics) {
    struct fixture *const fixture =
        fixture_open_unverified("cms", 0, "-Xms20m -Xmx20m -Xmn10m -XX:+UsePerfData");
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 5 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 3);
    tri_collect(fixture->m);
    tri_run_to_idle(fixture->m);
    /* While it is stopped there, the collector requests no pause. */
    cr_assert(tri_run_to(fixture->m, "sweep"));
    static struct tri_statistics statistics;
    tri_heap_statistics(fixture->heap, &statistics);

    struct table gc;
    do
        gc = run_jstat("-gc", getpid());
    while (get_column(gc, "YGC") + get_column(gc, "FGC") + get_column(gc, "CGC") <
           (double)statistics.pauses.count);
    gc = run_jstat("-gc", getpid()); /* The spaces may be updated slightly after the counts. */
    cr_expect_eq(get_column(gc, "FGC"), 1);
    cr_expect_eq(get_column(gc, "YGC"), (double)fixture_count_log_lines(fixture, "young ("));
    cr_expect_eq(get_column(gc, "CGC"), (double)statistics.pauses.count - get_column(gc, "YGC") - 1);
    cr_expect_geq(get_column(gc, "CGC"), 2);
    double seconds = 0;
    for (const struct tri_phase_timing *phase = statistics.phases; phase->name; phase++)
        if (phase->stw && !phase->parent && strcmp(phase->name, "time-to-safepoint") != 0)
            seconds += (double)phase->timing.total_ns / 1e9;
    cr_expect_float_eq(get_column(gc, "GCT"), seconds, 0.001);
    cr_expect(get_column(gc, "EC") == 8192 && get_column(gc, "S0C") == 1024 && get_column(gc, "S1C") == 1024,
              "%s", gc.row);
    const double used_kib = (double)fixture_get_used_bytes(fixture) / TRI_KIB;
    cr_expect_float_eq(get_column(gc, "OU"), used_kib, 0.1, "%.1f in %s", used_kib, gc.row);
    cr_expect_float_eq(used_kib, 5120, 1);
    const struct table causes = run_jstat("-gccause", getpid());
    cr_expect_float_eq(get_column(causes, "O"), 100 * used_kib / get_column(gc, "OC"), 0.01);
    expect_substring(causes.row, "System.gc()");
    expect_substring(causes.row, "No GC");
    tri_run_to_idle(fixture->m);
    fixture_close(fixture);
}

Test(jstat, each_heap_with_perf_data_enabled_has_a_separate_file) {
    static const char *const options[] = {"-Xms8m -Xmx8m -XX:+UsePerfData",
                                          "-Xms12m -Xmx12m -XX:+UsePerfData", "-Xmx8m",
                                          "-Xmx8m -XX:+UsePerfData -XX:+PerfDisableSharedMem"};
    struct tri_heap *heaps[TRI_COUNT(options)];
    int ids[TRI_COUNT(options)];
    for (size_t i = 0; i < TRI_COUNT(options); i++) {
        heaps[i] = tri_heap_create(options[i], &(struct tri_error){});
        ids[i] = tri_heap_info(heaps[i]).jstat_id;
    }
    cr_expect(ids[0] == getpid() && ids[2] == 0 && ids[3] == 0);
    for (size_t i = 0; i < 2; i++) {
        struct table gc;
        while (get_column(gc = run_jstat("-gc", ids[i]), "OC") == 0) /* Waits for the first update. */
            continue;
        cr_expect_eq(get_column(gc, "EC") + get_column(gc, "OC"), i == 0 ? 8192 : 12288);
    }
    for (size_t i = 0; i < TRI_COUNT(options); i++) {
        cr_expect_eq(has_perf_file(ids[i]), i < 2);
        tri_heap_destroy(heaps[i]);
        cr_expect_not(has_perf_file(ids[i]));
    }
}

static struct tri_perf_file file;
static struct tri_error error;

/* Creates an empty hsperfdata directory in the scratch directory, and returns its path. */
static const char *create_perf_directory(void) {
    cr_assert(tri_perf_file_open(&file, ".", &error), "%s", error.message);
    tri_perf_file_close(&file);
    return find_single_match("hsperfdata_*");
}

Test(jstat, the_file_is_private_and_outlives_a_forked_child) {
    umask(0);
    struct stat status;
    cr_expect(stat(create_perf_directory(), &status) == 0 && (status.st_mode & ALLPERMS) == 0700);
    cr_assert(tri_perf_file_open(&file, ".", &error));
    const pid_t child = fork();
    if (child == 0) {
        tri_remove_perf_data();
        _exit(0);
    }
    waitpid(child, nullptr, 0);
    cr_expect(stat(find_perf_file(".", getpid()), &status) == 0 && (status.st_mode & ALLPERMS) == 0600);
    tri_remove_perf_data();
    cr_expect_str_empty(find_perf_file(".", getpid()));
    tri_perf_file_close(&file);
}

Test(jstat, a_symlinked_or_world_writable_directory_is_rejected) {
    const char *const directory = create_perf_directory();
    cr_assert_eq(chmod(directory, 0777), 0);
    cr_expect_not(tri_perf_file_open(&file, ".", &error));
    expect_substring(error.message, "may write to it");
    cr_assert(rmdir(directory) == 0 && mkdir("elsewhere", 0700) == 0 && symlink("elsewhere", directory) == 0);
    cr_expect_not(tri_perf_file_open(&file, ".", &error));
    expect_substring(error.message, "is a link");
    cr_expect_eq(rmdir("elsewhere"), 0, "a file was created in the link's target");
}

Test(jstat, a_stale_link_is_replaced_and_its_target_is_not_written) {
    char path[2 * LINE_BYTES];
    snprintf(path, sizeof path, "%s/%d", create_perf_directory(), getpid());
    write_text_file("link_target", "untouched");
    for (int is_symbolic = 0; is_symbolic < 2; is_symbolic++) {
        cr_assert_eq(is_symbolic ? symlink("../link_target", path) : link("link_target", path), 0);
        cr_assert(tri_perf_file_open(&file, ".", &error), "%s", error.message);
        cr_expect_eq(file.id, getpid());
        memset(file.memory, 'x', TRI_PERF_FILE_BYTES);
        tri_perf_file_close(&file);
        cr_expect_str_eq(load_text_file("link_target"), "untouched");
    }
}
