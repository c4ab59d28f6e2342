/* Tests the `help` and `list` commands, and the rejection of bad arguments. */
#include "support/cli_harness.h"

static void expect_output(const char *arguments, const char *substring) {
    const struct cli_result run = run_cli("%s", arguments);
    cr_expect_eq(run.status, TRI_OK, "%s: %s", run.command, run.err);
    expect_substring(run.out, substring);
}

/* Asserts that `line` starts with `name`, and returns the next line. */
static const char *expect_item(const char *line, const char *name) {
    cr_assert(strncmp(line, name, strlen(name)) == 0 && line[strlen(name)] == ' ',
              "expected '%s' at the start of: %s", name, line);
    return line + strcspn(line, "\n") + 1;
}

TestSuite(cli, .timeout = TRI_TEST_SECONDS);

Test(cli, prints_help_and_version) {
    expect_output("help", "--threads N");
    expect_output("--help", "--threads N");
    expect_output("run trees -h", "--threads N");
    expect_output("help flags", "MaxHeapSize");
    expect_output("help flags --markdown", "| `-XX:MaxHeapSize=");
    expect_output("--version", "tricolor 0.");
}

Test(cli, lists_each_collector_once) {
    const struct cli_result run = run_cli("list collectors");
    const char *line = run.out;
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        line = expect_item(line, (*collector)->name);
    cr_expect_str_empty(line);
}

Test(cli, lists_each_workload_once) {
    static const char *const names[] = {"cache", "fragment", "graph", "idle", "splay", "trees", "window"};
    const struct cli_result run = run_cli("list workloads");
    const char *line = run.out;
    for (size_t i = 0; i < TRI_COUNT(names); i++)
        line = expect_item(line, names[i]);
    cr_expect_str_empty(line);
}

Test(cli, bad_arguments_are_rejected_with_their_cause) {
    static const char *const cases[][2] = {
        {"", "no command"},
        {"walk", "unknown command 'walk'"},
        {"list", "collectors|workloads"},
        {"list collectors workloads", "collectors|workloads"},
        {"list workloads >/dev/full", "cannot write to standard output"},
        {"help me", "usage"},
        {"--version 2", "usage"},
        {"run", "no workload"},
        {"run tree", "unknown workload 'tree'"},
        {"run trees window", "not both 'trees' and 'window'"},
        {"run idle --thread 2", "--thread"},
        {"run idle --threads", "--threads needs a value"},
        {"run idle --threads 0", "from 1 to 1024, not '0'"},
        {"run idle --threads=1025", "from 1 to 1024, not '1025'"},
        {"run idle --scale 1.5", "from 1 to 10000, not '1.5'"},
        {"run idle --length ''", "from 1 to 1000000, not ''"},
        {"run idle --seed -1", "from 0 to 18446744073709551615, not '-1'"},
        {"run idle --seed 18446744073709551616", "from 0 to 18446744073709551615"},
        {"run idle --json=yes", "--json takes no value"},
        {"run idle --collector nonesuch", "nonesuch"},
        {"run idle -XX:MaxHeapSiz=8m", "MaxHeapSize"},
        {"run idle @/nonexistent/options", "/nonexistent/options"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("%s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}
