/* Tests `tricolor new`, and the code blocks of docs/tutorial.md and docs/prototyping.md.
 *
 * A `console` block contains "$ COMMAND" and then lines that the command must print, in order. "..." matches
 * any text. A `c` block must occur verbatim in the example's sources. */
#include "support/cli_harness.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(prototyping, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .disabled = !TRI_HAS_SIMULATOR, .timeout = TRI_TEST_SECONDS);

static bool matches_line(const char *line, const char *expected) {
    char pattern[512];
    char *output = pattern;
    for (; *expected && output + 2 < pattern + sizeof pattern; expected++) {
        const bool is_wildcard = strncmp(expected, "...", 3) == 0;
        expected += is_wildcard ? 2 : 0;
        output += sprintf(output, is_wildcard ? "*" : "\\%c", *expected);
    }
    *output = '\0';
    return fnmatch(pattern, line, 0) == 0;
}

static void expect_transcript(char *block) {
    const char *const command = strsep(&block, "\n") + strlen("$ ");
    const struct cli_result run = run_executable("env", "%s 2>&1", command);
    char *const output = strdup(run.out);
    char *rest = output;
    for (const char *expected; (expected = strsep(&block, "\n")) && *expected;) {
        const char *line = "";
        while (strcmp(expected, "...") != 0 && (line = strsep(&rest, "\n")) && !matches_line(line, expected))
            continue;
        cr_assert_not_null(line, "$ %s\n%sbut the page has:\n%s", command, run.out, expected);
    }
    free(output);
}

static void check_page(const char *name, const char *example, size_t min_transcript_count) {
    struct cli_result page = run_executable("cat", "'%s/docs/%s.md'", TRI_TEST_SOURCE_DIR, name);
    const struct cli_result sources =
        run_executable("cat", "'%s/examples/%s'/*.[ch]", TRI_TEST_SOURCE_DIR, example);
    cr_assert_eq(run_executable("ln", "-s '%s/examples/%s' build", TRI_TEST_BUILD_DIR, example).status, 0);
    size_t transcript_count = 0;
    for (char *start = page.out, *end; (start = strstr(start, "\n```")); start = end + strlen("```")) {
        char *const block = strchr(start + 1, '\n') + 1;
        end = strstr(block, "```");
        cr_assert_not_null(end);
        *end = '\0';
        if (strncmp(start, "\n```c\n", strlen("\n```c\n")) == 0) {
            cr_expect_not_null(strstr(sources.out, block), "no source file of the example contains:\n%s",
                               block);
        } else if (strncmp(start, "\n```console\n", strlen("\n```console\n")) == 0) {
            expect_transcript(block);
            transcript_count++;
        }
    }
    cr_expect_geq(transcript_count, min_transcript_count);
}

Test(prototyping, the_tutorial_matches_its_documentation) {
    check_page("tutorial", "tutorial", 6);
}

Test(prototyping, the_g1_example_matches_its_documentation) {
    check_page("prototyping", "g1-barrier", 5);
}

Test(prototyping, new_rejects_a_bad_name_and_overwrites_nothing) {
    static const char *const cases[][2] = {
        {"", "usage"},
        {"one two", "usage"},
        {"''", "invalid collector name"},
        {"MyGC", "invalid collector name"},
        {"../up", "invalid collector name"},
        {"2nd", "invalid collector name"},
        {"a23456789012345678901234567890123", "invalid collector name"},
        {"g1", "already a collector called 'g1'"},
        {"mine", "./mine already exists"},
    };
    cr_assert_eq(run_executable("sh", "-c 'mkdir mine && echo precious >mine/mine.c'").status, 0);
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("new %s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
    const struct cli_result remaining = run_executable("grep", "-r '' .");
    cr_expect_str_eq(remaining.out, "./mine/mine.c:precious\n");
}

Test(prototyping, new_leaves_nothing_when_it_cannot_write) {
    const struct cli_result run =
        run_executable("sh", "-c 'trap \"\" XFSZ; ulimit -f 1; exec \"%s\" new mine'", TRI_TEST_CLI);
    expect_failure(&run, TRI_BAD_INPUT, "cannot write mine/mine.c");
    cr_expect_neq(access("mine", F_OK), 0);
}
