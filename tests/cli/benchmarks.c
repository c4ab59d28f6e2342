/* Tests that the programs in benchmarks/ run, and that the plain workloads match Tricolor's. No test
 * asserts a speed. */
#include "support/cli_harness.h"

#define MICRO TRI_TEST_BUILD_DIR "/tricolor-micro"

TestSuite(benchmarks, .timeout = TRI_TEST_SECONDS);

static size_t count_occurrences(const char *text, const char *substring) {
    size_t count = 0;
    for (; (text = strstr(text, substring)); text++)
        count++;
    return count;
}

/* Each case verifies its own structure, and fails the run if that is broken. */
Test(benchmarks, every_micro_case_runs_under_every_collector) {
    const struct cli_result run = run_executable(MICRO, "--scale 1 -XX:-AlwaysPreTouch");
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    cr_expect_str_empty(run.err);
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        expect_substring(run.out, (*collector)->name);
    cr_expect_eq(count_occurrences(run.out, "ratio per element"), 3 * count_occurrences(run.out, "\nshape-"));
    expect_substring(run.out, "\nshape-ephemerons:");
    cr_expect(!strstr(run.out, " nan") && !strstr(run.out, "-nan") && !strstr(run.out, " inf"), "%s",
              run.out);
}

Test(benchmarks, micro_cases_and_collectors_are_chosen_by_name) {
    const struct cli_result run =
        run_executable(MICRO, "--scale 1 --cases load,heap --collectors serial --generic");
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    cr_expect_eq(count_occurrences(run.out, " serial\n"), 2, "%s", run.out);
    expect_substring(run.out, "load-marking: applies to none");
    const struct cli_result no_case = run_executable(MICRO, "--cases load,sha");
    expect_failure(&no_case, TRI_BAD_INPUT, "no case 'sha'");
    const struct cli_result no_collector = run_executable(MICRO, "--collectors zgc");
    expect_failure(&no_collector, TRI_BAD_INPUT, "no collector 'zgc'");
    const struct cli_result out_of_memory =
        run_executable(MICRO, "--cases shape-list --collectors serial -Xmx4m -Xms4m");
    expect_failure(&out_of_memory, TRI_OUT_OF_MEMORY, "shape-list of 1000000 under serial");
}

#ifdef TRI_TEST_HAS_JEMALLOC
/* The workload tests compare Tricolor's checksums with Java's. */
static void expect_same_results(const char *program, const char *workload, const char *arguments) {
    static const char *const keys[] = {"ops", "samples", "heap_mib"};
    const struct cli_result tricolor_run = run_cli("run %s %s --json", workload, arguments);
    const struct cli_result run = run_executable(program, "%s %s", workload, arguments);
    json_t *const expected = parse_cli_json(&tricolor_run);
    json_t *const actual = parse_cli_json(&run);
    cr_expect_str_eq(get_json_string(actual, "checksum"), get_json_string(expected, "checksum"), "%s",
                     run.command);
    for (size_t i = 0; i < TRI_COUNT(keys); i++)
        cr_expect_eq(get_json_number(actual, keys[i]), get_json_number(expected, keys[i]), "%s: %s",
                     run.command, keys[i]);
    json_decref(expected);
    json_decref(actual);
}

static void expect_workloads(const char *program) {
    static const char *const names[] = {"trees", "window", "cache", "splay", "graph", "fragment"};
    for (size_t i = 0; i < TRI_COUNT(names); i++) {
        expect_same_results(program, names[i], "--scale 2");
        expect_same_results(program, names[i], "--scale 2 --threads 3 --seed 7 --length 2");
    }
    const struct cli_result unknown = run_executable(program, "forest");
    expect_failure(&unknown, TRI_BAD_INPUT, "name a workload");
    const struct cli_result jvm_option = run_executable(program, "trees -Xmn8m");
    expect_failure(&jvm_option, TRI_BAD_INPUT, "'-Xmn8m' is an option for a JVM");
}

/* A run fails if it has leaked a byte. */
Test(benchmarks, jemalloc_checksums_match_tricolor) {
    expect_workloads(TRI_TEST_BUILD_DIR "/tricolor-jemalloc");
}
#endif

#ifdef TRI_TEST_HAS_BOEHM
Test(benchmarks, boehm_checksums_match_tricolor) {
    expect_workloads(TRI_TEST_BUILD_DIR "/tricolor-boehm");
}

Test(benchmarks, boehm_reports_its_pauses) {
    const struct cli_result run = run_executable(TRI_TEST_BUILD_DIR "/tricolor-boehm", "window --scale 2");
    json_t *const json = parse_cli_json(&run);
    cr_expect_geq(get_json_number(json, "pauses"), 2); /* it allocates three times its heap */
    cr_expect_gt(get_json_number(json, "pause_max_ms"), 0);
    cr_expect_lt(get_json_number(json, "pause_max_ms"), get_json_number(json, "pause_total_ms"));
    cr_expect_lt(get_json_number(json, "pause_total_ms"), get_json_number(json, "wall_ms"));
    json_decref(json);
}
#endif
