/* Tests `tricolor report --svg` with Chromium, and its error handling with scripts in place of a browser. */
#include "support/report_harness.h"

#include <unistd.h>

TestSuite(report_svg, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

Test(report_svg, saves_every_plot_of_every_input) {
    run_shell("cp " FIXTURE " a.json; cp a.json A.json");
    const struct cli_result run = run_executable("env", "HOME=\"$PWD\" TRICOLOR_BROWSER= '" TRI_TEST_CLI
                                                        "' report a.json A.json " COMPARISON_FIXTURE
                                                        " --svg 'x #%%?/plots' -o page.html");
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    run_shell("mv x*/plots . && ! grep -q '\"isExport\"' page.html");
    run_shell(
        "test -z \"$(find plots -mindepth 1 ! -name '*.svg')$(grep -L '^<svg xmlns=.*</svg>$' plots/*)\"");
    const char *const cases[][2] = {
        {"plots/a-phases-and-threads.svg", ">mutator 2<"},
        {"plots/a-phases-and-threads-2.svg", "width=\"1110\""},
        {"plots/pause-percentiles.svg", ">A<"},
        {"plots/wall-time-splay-1-thread.svg", ">out of memory<"},
        {"plots/peak-resident-mib-splay-1-thread.svg", ">serial UseTLAB=true<"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        char *const svg = read_text_file(cases[i][0]);
        expect_substring(svg, cases[i][1]);
        free(svg);
    }
}

static void expect_export_error(const char *environment, const char *expected_message) {
    const struct cli_result run = run_executable(
        "env", "%s '" TRI_TEST_CLI "' report " FIXTURE " --svg plots -o page.html", environment);
    expect_failure(&run, TRI_BAD_INPUT, expected_message);
    cr_expect_neq(access("page.html", F_OK), 0, "%s left a page", run.command);
}

Test(report_svg, reports_a_missing_or_failing_browser) {
    expect_export_error("PATH=:. TRICOLOR_BROWSER=", "--svg needs a browser, but PATH has no chromium");
    expect_export_error("TRICOLOR_BROWSER=./absent", "TRICOLOR_BROWSER is './absent'");
    cr_expect_neq(access("plots", F_OK), 0);
    expect_export_error("TRICOLOR_BROWSER=true", "did not run the page");
    write_text_file("browser", "#!/bin/sh\necho first >&2; echo last >&2; exit 7\n");
    run_shell("chmod +x browser");
    expect_export_error("TRICOLOR_BROWSER=./browser", "'./browser' failed with status 7: last");
    run_shell("rmdir plots");
}

Test(report_svg, never_replaces_a_file) {
    write_text_file("browser", "#!/bin/sh\necho '<script id=\"plots\" type=\"application/json\">"
                               "[{\"name\":\"a.svg\",\"svg\":\"a\"},{\"name\":\"b.svg\",\"svg\":\"b\"}]'\n");
    run_shell("chmod +x browser && mkdir plots && echo original >plots/b.svg");
    expect_export_error("TRICOLOR_BROWSER=./browser", "'plots/b.svg' exists already");
    run_shell("test \"$(ls -A plots) $(cat plots/b.svg)\" = 'b.svg original'");
}
