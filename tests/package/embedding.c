/* The README's first program, and the precondition checks of libtricolor-debug.a. */
#include "support/cli_harness.h"

#include <signal.h>
#include <sys/resource.h>

TestSuite(embedding, .timeout = TRI_TEST_SECONDS);

static size_t count_lines_before(const char *text, const char *end) {
    size_t line_count = 0;
    for (; text < end; text++)
        line_count += *text == '\n';
    return line_count;
}

static struct cli_result read_source_file(const char *path) {
    const struct cli_result file = run_executable("cat", "'%s/%s'", TRI_TEST_SOURCE_DIR, path);
    cr_assert_eq(file.status, 0, "%s", file.err);
    return file;
}

Test(embedding, the_first_program_runs) {
    const struct cli_result run = run_executable(TRI_TEST_CLI "-first", "%s", "");
    cr_expect_eq(run.status, TRI_OK, "%s", run.err);
    expect_substring(run.out, " KiB in use\n");
}

Test(embedding, the_readme_shows_the_first_program_in_at_most_30_lines) {
    const struct cli_result program = read_source_file("examples/first.c");
    const struct cli_result readme = read_source_file("README.md");
    char block[CLI_OUTPUT_BYTES + 16];
    snprintf(block, sizeof block, "```c\n%s```\n", program.out);
    expect_substring(readme.out, block);
    cr_expect_leq(count_lines_before(program.out, strchr(program.out, '\0')), 30);
}

static void expect_precondition_failure(const char *name, const char *expected_message,
                                        const char *expected_frame) {
    const struct cli_result program = read_source_file("tests/programs/mistakes.c");
    char text[256];
    snprintf(text, sizeof text, "/* %s */", name);
    const char *const line = strstr(program.out, text);
    cr_assert_not_null(line);
    snprintf(text, sizeof text, "mistakes.c:%zu in %s\n", count_lines_before(program.out, line) + 1,
             expected_frame);

    setrlimit(RLIMIT_CORE, &(struct rlimit){});
    const struct cli_result run = run_executable(TRI_TEST_CLI "-mistakes", "%s", name);
    cr_expect_eq(run.status, 128 + SIGABRT, "%s: status %d", name, run.status);
    expect_substring(run.err, expected_message);
    expect_substring(run.err, text);
    expect_substring(run.err, " in main\n");
}

Test(embedding, api_misuse_is_reported_with_its_precondition_and_line) {
    expect_precondition_failure("unrooted", "held across a safepoint without a root",
                                "store_unrooted_ref, calling tri_store");
    expect_precondition_failure("out-of-line", "held across a safepoint without a root",
                                "clone_unrooted_ref, calling tri_clone");
    expect_precondition_failure("blocked", "inside a blocking region",
                                "read_root_while_blocked, calling tri_get");
    expect_precondition_failure("late", "an object that is not new",
                                "initialise_after_safepoint, calling tri_init");
    cr_expect_eq(run_executable(TRI_TEST_CLI "-mistakes", "none").status, TRI_OK);
}
