/* Runs each fuzz target on a fixed series of mutations of its seeds. The targets assert the properties. */
#include "support/cli_harness.h"

#include <glob.h>

enum { RUNS = 300 };

TestSuite(parser_mutations, .timeout = TRI_TEST_SECONDS);

static void expect_no_crash(const char *target) {
    const struct cli_result run = run_executable(
        "env", "-u JAVA_TOOL_OPTIONS '%s/fuzz/%s' %d '%s/tests/fuzz/seeds/%s'/* 2>&1 >/dev/null",
        TRI_TEST_BUILD_DIR, target, RUNS, TRI_TEST_SOURCE_DIR, target);
    cr_assert_eq(run.status, TRI_OK, "%s\n%s", run.command, run.out);
    json_auto_t *counts = parse_cli_json(&run);
    cr_expect(get_json_number(counts, "accepted") > 0 && get_json_number(counts, "rejected") > 0, "%s: %s",
              target, run.out);
}

Test(parser_mutations, no_input_crashes_a_parser_and_each_rejection_has_a_message) {
    glob_t sources;
    cr_assert_eq(glob(TRI_TEST_SOURCE_DIR "/tests/fuzz/targets/*.c", 0, nullptr, &sources), 0);
    for (size_t i = 0; i < sources.gl_pathc; i++) {
        char *name = basename(sources.gl_pathv[i]);
        expect_no_crash(strsep(&name, "."));
    }
    globfree(&sources);
}
