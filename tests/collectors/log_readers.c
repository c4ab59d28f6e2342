/* Checks the properties that GCViewer and GCToolKit rely on, in the logs of real collections. The runs
 * include collections that fail and fall back to a full GC. */
#include "support/cli_harness.h"
#include "support/options_fixture.h"

#include <regex.h>

TestSuite(log_readers, .init = enter_scratch_directory, .fini = tear_down_options_fixture,
          .timeout = TRI_TEST_SECONDS);

struct parser_state {
    double uptime;
    size_t pause_depth;
    bool expects_cpu_line;
    bool is_stopped;
};

static bool is_match(const char *line, const char *pattern) {
    regex_t regex;
    cr_assert_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    const bool matched = regexec(&regex, line, 0, nullptr, 0) == 0;
    regfree(&regex);
    return matched;
}

/* GCViewer pairs a pause's start and end lines. GCToolKit ends the outermost pause at the gc+cpu line that
 * follows it. */
static void check_line(struct parser_state *state, const char *line) {
    const double uptime = strtod(line + 1, nullptr);
    cr_assert_geq(uptime, state->uptime, "%s", line);
    state->uptime = uptime;
    cr_assert(!state->expects_cpu_line || strstr(line, "[gc,cpu"), "%s", line);
    state->expects_cpu_line = false;
    if (strstr(line, " safepoint region"))
        state->is_stopped = strstr(line, "Entering");
    if (!strstr(line, ") Pause "))
        return;
    cr_assert(state->is_stopped, "%s", line);
    if (strstr(line, "[gc,start")) {
        state->pause_depth++;
        return;
    }
    cr_assert(is_match(line,
                       "\\[info\\]\\[gc *\\] GC\\([0-9]+\\) Pause (Young|Full|Initial Mark|Remark|Cleanup)"
                       "( \\([A-Za-z1 ]+\\)){0,2} [0-9]+M->[0-9]+M\\([0-9]+M\\) [0-9]+\\.[0-9]{3}ms\n$"),
              "%s", line);
    cr_assert_gt(state->pause_depth, 0, "%s", line);
    state->expects_cpu_line = --state->pause_depth == 0;
}

Test(log_readers, every_pause_has_start_and_end_lines_in_time_order) {
    static const char *const collectors[][2] = {{"serial", "Using Serial"},
                                                {"parnew", "Using Serial"},
                                                {"parallel", "Using Parallel"},
                                                {"cms", "Using Concurrent Mark Sweep"},
                                                {"g1", "Using G1"}};
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        const struct cli_result run = run_cli(
            "run cache --scale 5 -Xmx20m --collector %s '-Xlog:gc*,safepoint:file=gc.log::filecount=0'",
            collectors[i][0]);
        cr_assert_eq(run.status, TRI_OK, "%s", run.err);
        FILE *const log = fopen("gc.log", "r");
        cr_assert_not_null(log);
        struct parser_state state = {};
        bool has_collector_name = false;
        bool has_full = false;
        for (char line[512]; fgets(line, sizeof line, log);) {
            check_line(&state, line);
            has_collector_name |= strstr(line, collectors[i][1]) != nullptr;
            has_full |= strstr(line, "Pause Full") != nullptr;
        }
        fclose(log);
        cr_expect(has_collector_name && has_full && state.pause_depth == 0 && !state.expects_cpu_line, "%s",
                  collectors[i][0]);
    }
}
