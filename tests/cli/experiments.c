/* Runs the commands in docs/experiments.md. Each `console` block contains "$ COMMAND" and then its expected
 * output. */
#include "support/cli_harness.h"

#include <libgen.h>
#include <stdlib.h>

static constexpr size_t MIN_EXPERIMENT_COUNT = 16;

static const char BLOCK_START[] = "```console\n$ ";

/* The documented commands are shell lines that find `tricolor` through PATH. */
static void put_program_on_path(void) {
    char program[] = TRI_TEST_CLI;
    const char *const rest = getenv("PATH");
    char *path;
    cr_assert_gt(asprintf(&path, "%s:%s", dirname(program), rest ? rest : "/usr/bin:/bin"), 0);
    setenv("PATH", path, true);
    free(path);
    unsetenv("JAVA_TOOL_OPTIONS");
}

/* A loop or a pipe hides the exit status, so standard error is captured too: an error message then fails the
 * comparison. */
static struct cli_result run_shell_line(const char *command) {
    setenv("EXPERIMENT", command, true); /* Avoids quoting `command` for the outer shell. */
    return run_executable("/bin/sh", "-c \"$EXPERIMENT\" 2>&1");
}

/* If `text` starts with a duration in ms or ns, returns the length of its numeric part. Otherwise returns 0.
 */
static size_t get_duration_length(const char *text) {
    const size_t length = strspn(text, "0123456789.");
    const char *const unit = text + length + (text[length] == ' ');
    return strncmp(unit, "ms", 2) == 0 || strncmp(unit, "ns", 2) == 0 ? length : 0;
}

static bool is_equal_except_durations(const char *a, const char *b) {
    while (*a && *b) {
        if (get_duration_length(a) && get_duration_length(b)) {
            a += get_duration_length(a);
            b += get_duration_length(b);
        }
        if (*a++ != *b++)
            return false;
    }
    return *a == *b;
}

/* Terminates `text` at the first `delimiter`, and returns the text after the delimiter. */
static char *split_at(char *text, const char *delimiter) {
    char *const found = strstr(text, delimiter);
    cr_assert_not_null(found, "no '%s' after: %s", delimiter, text);
    *found = '\0';
    return found + strlen(delimiter);
}

TestSuite(experiments, .timeout = TRI_TEST_SECONDS);

Test(experiments, only_durations_may_differ) {
    cr_expect(is_equal_except_durations("8M->1M 0.25ms, 9.5 ns\n", "8M->1M 12.125ms, 10.0 ns\n"));
    cr_expect_not(is_equal_except_durations("8M->1M 0.25ms\n", "8M->2M 0.25ms\n"));
    cr_expect_not(is_equal_except_durations("1 ms\n", "1 ns\n"));
    cr_expect_not(is_equal_except_durations("1 ms\n", "1 ms\nmore\n"));
}

Test(experiments, output_matches_the_documentation, .init = put_program_on_path) {
    char *const page = read_text_file(TRI_TEST_SOURCE_DIR "/docs/experiments.md");

    size_t count = 0;
    for (char *rest = page; strstr(rest, BLOCK_START); count++) {
        char *const command = split_at(rest, BLOCK_START);
        char *const expected = split_at(command, "\n");
        rest = split_at(expected, "```");
        const struct cli_result run = run_shell_line(command);
        cr_expect_eq(run.status, 0, "%s", command);
        cr_expect(is_equal_except_durations(run.out, expected), "$ %s\n%sbut the page has:\n%s", command,
                  run.out, expected);
    }
    cr_expect_geq(count, MIN_EXPERIMENT_COUNT);
    free(page);
}

Test(experiments, every_demo_runs_under_every_collector) {
    struct cli_result list = run_cli("list demos");
    cr_assert_str_not_empty(list.out);
    for (char *name = list.out, *next; *name; name = next) {
        next = split_at(split_at(name, " "), "\n");
        for (const struct tri_collector *const *each = tri_collectors; *each; each++) {
            const struct cli_result run =
                run_cli("demo %s --collector %s -XX:ParallelGCThreads=2", name, (*each)->name);
            if (run.status == TRI_OUT_OF_MEMORY && !((*each)->traits & TRI_COLLECTS))
                expect_substring(run.err, "heap space");
            else
                cr_expect(run.status == TRI_OK && *run.out, "%s: status %d\n%s", run.command, run.status,
                          run.err);
        }
    }
}

Test(experiments, a_failing_demo_reports_the_cause) {
    static const struct {
        const char *arguments;
        enum tri_status status;
        const char *expected_message;
    } failures[] = {
        {"", TRI_BAD_INPUT, "no demo"},
        {"hole", TRI_BAD_INPUT, "unknown demo 'hole'"},
        {"holes --collector nonesuch", TRI_BAD_INPUT, "nonesuch"},
        {"sparse -Xmx8m", TRI_OUT_OF_MEMORY, "heap space"},
        {"unload -XX:MaxMetaspaceSize=150k", TRI_OUT_OF_MEMORY, "Metaspace"},
    };
    for (size_t i = 0; i < TRI_COUNT(failures); i++) {
        const struct cli_result run = run_cli("demo %s", failures[i].arguments);
        expect_failure(&run, failures[i].status, failures[i].expected_message);
    }
}
