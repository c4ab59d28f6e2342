/* Tests that every collector passes `tricolor check`, and that it reports which contract a broken collector
 * violates. */
#include "support/cli_harness.h"

#include <criterion/parameterized.h>

#define BROKEN_PROGRAM TRI_TEST_BUILD_DIR "/tests/programs/broken/tricolor"

TestSuite(conformance, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

ParameterizedTestParameters(conformance, every_collector_passes) {
    static size_t indexes[64];
    size_t count = 0;
    for (; tri_collectors[count]; count++)
        indexes[count] = count;
    return cr_make_param_array(size_t, indexes, count);
}

/* workload_results.c tests the workloads, against the Java implementation's results. */
ParameterizedTest(const size_t *collector_index, conformance, every_collector_passes) {
    const struct cli_result run = run_cli("check --collector %s --skip workloads --timeout %d",
                                          tri_collectors[*collector_index]->name, TRI_TEST_SECONDS);
    cr_expect_eq(run.status, TRI_OK, "%s\n%s%s", run.command, run.out, run.err);
    expect_substring(run.out, "ok      heap/exhaustion\n");
    expect_substring(run.out, "ok      stress/threads\n");
}

static void expect_violation(const char *arguments, const char *const *substrings) {
    const struct cli_result run = run_executable(BROKEN_PROGRAM, "check --collector %s 2>&1", arguments);
    cr_expect_eq(run.status, TRI_VIOLATION, "%s\n%s", run.command, run.out);
    for (; *substrings; substrings++)
        expect_substring(run.out, *substrings);
}

#define EXPECT_VIOLATION(arguments, ...) \
    expect_violation(arguments, (const char *const[]){__VA_ARGS__, nullptr})

Test(conformance, a_bad_descriptor_ends_the_check) {
    EXPECT_VIOLATION("hookless", "BROKEN  descriptor/hooks", "has no `is_allocated`",
                     "the remaining checks were skipped");
    EXPECT_VIOLATION("barrierless", "BROKEN  descriptor/barrier", "'never-compiled'",
                     "the remaining checks were skipped");
}

Test(conformance, a_failure_reports_its_contract_heap_and_command) {
    EXPECT_VIOLATION("forgetful --only objects", "ok      objects/exact", "BROKEN  objects/bulk-copy",
                     "Contract: Edges from an array copy", "the edge is not remembered",
                     "Heap:     8192 KiB, -Xmn512k",
                     "check --debug objects/bulk-copy --collector forgetful\n", "forgetful fails");
}

Test(conformance, a_crash_and_a_hang_are_failures) {
    EXPECT_VIOLATION("crashing --only heap/tiny --only heap/oversize", "BROKEN  heap/tiny",
                     "Crash:", "ok      heap/oversize", "fails 1 of 2");
    EXPECT_VIOLATION("crashing --only workloads/trees", "BROKEN  workloads/trees", "run trees");
    EXPECT_VIOLATION("hanging --only heap --timeout 1", "BROKEN  heap/tiny", "timed out after 1 s",
                     "the remaining checks were skipped");
}

Test(conformance, bad_input_is_rejected) {
    static const char *const cases[][2] = {
        {"", "needs --collector"},
        {"--collector nonesuch", "Unknown collector 'nonesuch'"},
        {"--collector g1 --only heap/tin", "invalid --only or --skip name 'heap/tin'"},
        {"--collector g1 --skip heaps", "invalid --only or --skip name 'heaps'"},
        {"--collector g1 --debug heap", "unknown contract 'heap'"},
        {"--collector serial --debug cycles/weak-load", "does not apply"},
        {"--collector serial --only cycles", "none of the selected checks applies"},
        {"--collector g1 -Xmx1g", "accepts no heap size option"},
        {"--collector g1 -XX:MaxGCPauseMilis=1", "MaxGCPauseMillis"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("check %s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}
