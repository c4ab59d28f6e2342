/* End-to-end tests of `tricolor stress`. Each campaign is bounded by --runs, so no test depends on the
 * machine's speed. */
#include "support/cli_harness.h"

#include <stdlib.h>
#include <unistd.h>

#define SIMULATE "stress --mode simulate --runs 20000 "
#define G1_WITH_FAULT "--collector g1 --inject satb-skip-on-atomic "

constexpr size_t MAX_REPORT_LINES = 24;

TestSuite(stress, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .disabled = !TRI_HAS_SIMULATOR, .timeout = TRI_TEST_SECONDS);

static size_t count_lines(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void expect_violation(const struct cli_result *run, const char *text) {
    cr_expect_eq(run->status, TRI_VIOLATION, "%s: status %d\n%s%s", run->command, run->status, run->out,
                 run->err);
    expect_substring(run->out, text);
}

static void save_failure(void) {
    const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "--save failure.json");
    expect_violation(&run, "failure.json");
}

/* ---- Campaigns ---- */

/* The conformance suite runs a longer campaign for each collector. */
Test(stress, campaign_completes_its_runs_with_a_cycle_in_each) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const struct cli_result run =
            run_cli("stress --collector %s --mode simulate --runs 100 --json", (*collector)->name);
        json_t *const json = parse_cli_json(&run);
        cr_expect(json_is_null(json_object_get(json, "violation")));
        cr_expect_eq(get_json_number(json, "schedules"), 100);
        if ((*collector)->traits & TRI_COLLECTS)
            cr_expect_geq(get_json_number(json, "cycles"), 100);
        json_decref(json);
    }
}

/* A mutator that attaches while refinement swaps the card tables must observe the stores that cleaned the new
 * table. */
Test(stress, g1_publishes_its_card_table_to_attaching_threads) {
    const struct cli_result run = run_cli("stress --collector g1 --memory weak --runs 30000");
    cr_expect_eq(run.status, TRI_OK, "%s", run.out);
}

Test(stress, passing_campaign_prints_its_coverage) {
    const struct cli_result run = run_cli("stress --collector cms --mode simulate --runs 3");
    cr_expect_eq(run.status, TRI_OK);
    expect_substring(run.out, "Simulated: 3 schedules");
    expect_substring(run.out, "remark");
    expect_substring(run.out, "Not modelled: load buffering");
    cr_expect_null(strstr(run.out, "Rare paths not reached: none"));
}

Test(stress, real_threads_find_a_fault) {
    const struct cli_result run =
        run_cli("stress --collector cms --mode threads --inject bulk-copy-no-barrier --runs 1000");
    expect_violation(&run, "with real threads");
}

Test(stress, same_seed_gives_the_same_failure) {
    const struct cli_result first = run_cli(SIMULATE G1_WITH_FAULT "--seed 5 --save failure.json");
    const struct cli_result repeated = run_cli(SIMULATE G1_WITH_FAULT "--seed 5 --save failure.json");
    expect_violation(&first, "VIOLATION");
    cr_expect_str_eq(first.out, repeated.out);
}

/* ---- Reports and saved failures ---- */

Test(stress, report_has_a_trace_and_fits_on_one_screen) {
    /* With this seed, a mutator's exchange loses the object. */
    const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "--seed 2 --dot graph.dot");
    expect_violation(&run, " white");
    expect_substring(run.out, "include/tricolor/access.h:");
    expect_substring(run.out, "shrunk from");
    expect_substring(run.out, "Events that involve ");
    cr_expect_leq(count_lines(run.out), MAX_REPORT_LINES);

    char *const graph = read_text_file("graph.dot");
    expect_substring(graph, "fillcolor=white, color=red");
    free(graph);
}

Test(stress, second_failure_does_not_overwrite_the_first_file) {
    const struct cli_result first = run_cli(SIMULATE G1_WITH_FAULT);
    const struct cli_result second = run_cli(SIMULATE G1_WITH_FAULT);
    expect_violation(&first, "g1-failure-1.json");
    expect_violation(&second, "g1-failure-2.json");
}

Test(stress, failure_is_saved_through_a_symbolic_link) {
    run_shell("ln -s target failure.json");
    save_failure();
    run_shell("test -L failure.json && grep -q tricolor-failure target");
}

Test(stress, failure_gets_a_generated_name_when_saving_fails) {
    const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "--save /dev/full");
    expect_violation(&run, "g1-failure-1.json");
    expect_substring(run.err, "cannot write /dev/full: No space");
}

Test(stress, output_paths_are_checked_before_the_campaign) {
    static const char *const cases[][2] = {
        {"--save absent/failure.json", "cannot write absent/failure.json: No such file"},
        {"--dot .", "cannot write .: Is a directory"},
        {"--save ''", "--save needs a file name"},
        {"--save notes", "--save does not replace notes"},
        {"--dot link", "--dot does not replace link"},
        {"--save graph.dot", "--save does not replace graph.dot"},
        {"--dot failure.json", "--dot does not replace failure.json"},
        {"--save new --dot ./new", "name the same file"},
        {"--save new --dot dangling", "name the same file"},
    };
    for (int i = 0; i < 2; i++) { /* The second campaign replaces the files of the first. */
        const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "--save failure.json --dot graph.dot");
        expect_violation(&run, "failure.json");
        cr_expect_str_empty(run.err);
    }
    run_shell("echo text >notes && ln -s notes link && ln -s new dangling");
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result campaign = run_cli(SIMULATE G1_WITH_FAULT "%s", cases[i][0]);
        expect_failure(&campaign, TRI_BAD_INPUT, cases[i][1]);
        const struct cli_result replay = run_cli("stress --replay failure.json %s", cases[i][0]);
        expect_failure(&replay, TRI_BAD_INPUT, cases[i][1]);
    }
    run_shell("grep -qx text notes && grep -q tricolor-failure failure.json && test ! -e new");
}

Test(stress, saving_to_a_redirected_stream_keeps_its_earlier_output) {
    const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "-Dname=value --save /dev/stderr");
    expect_violation(&run, "/dev/stderr");
    expect_substring(run.err, "Tricolor notice");
    expect_substring(run.err, "tricolor-failure");
}

Test(stress, json_sanitises_a_non_utf8_save_path) {
    const struct cli_result run = run_cli(SIMULATE G1_WITH_FAULT "--save 'caf\xE9.json' --json");
    expect_violation(&run, "\"saved\":\"caf?.json\"");
}

Test(stress, failure_replays_identically) {
    save_failure();
    const struct cli_result first = run_cli("stress --replay failure.json");
    expect_violation(&first, "Replayed exactly");
    for (int i = 1; i < 100; i++) {
        const struct cli_result repeated = run_cli("stress --replay failure.json");
        cr_assert_str_eq(repeated.out, first.out);
    }
}

Test(stress, replay_passes_without_the_fault) {
    save_failure();
    const struct cli_result run = run_cli("stress --replay failure.json --inject none --runs 200");
    cr_expect_eq(run.status, TRI_OK);
    expect_substring(run.out, " white");
    expect_substring(run.out, "now passes all of 200 new schedules");
}

Test(stress, format_version_1_still_opens) {
    const struct cli_result run =
        run_cli("stress --replay %s/tests/data/failure-version-1.json --runs 5000", TRI_TEST_SOURCE_DIR);
    expect_violation(&run, "was reachable when marking began");
}

Test(stress, malformed_failure_files_are_rejected) {
    static const char *const cases[][2] = {
        {"", "not a saved failure"},
        {"{\"format\": \"tricolor-failure\",", "not a saved failure"},
        {"{\"collector\": \"g1\"}", "is not a failure that 'tricolor stress' saved"},
        {"{\"format\": \"tricolor-failure\", \"version\": 99}", "format version 99"},
        {"{\"format\": \"tricolor-failure\", \"version\": 1}", "is damaged"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        write_text_file("bad.json", cases[i][0]);
        const struct cli_result run = run_cli("stress --replay bad.json");
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}

Test(stress, invalid_options_are_rejected) {
    static const char *const cases[][2] = {
        {"--mode fast", "one of simulate, threads"},
        {"--memory arm", "one of sc, tso, weak"},
        {"--mode threads --memory tso", "need the simulator"},
        {"--collector cms --inject satb-skip-on-atomic", "has no fault"},
        {"--scenario nonesuch", "unknown scenario"},
        {"--replay missing.json", "cannot read missing.json"},
        {"--replay missing.json --collector g1", "from its file"},
        {"--seconds 0", "--seconds"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("stress %s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
    }
}

/* ---- Scenarios ---- */

Test(stress, memory_models_agree_with_litmus_tests) {
    static const char *const models[] = {"sc", "tso", "weak"};
    enum { TSO = 1, WEAK, NEVER };
    static const struct {
        const char *name;
        size_t strongest_failing_model;
    } tests[] = {
        {"sb", TSO},           {"sb-fenced", NEVER},    {"sb-seq-cst", NEVER}, {"mp", WEAK},
        {"mp-acq-rel", NEVER}, {"mp-fenced", NEVER},    {"wrc", WEAK},         {"wrc-acq-rel", NEVER},
        {"iriw", WEAK},        {"iriw-seq-cst", NEVER}, {"corr", NEVER},       {"lb", NEVER}};
    for (size_t i = 0; i < TRI_COUNT(tests); i++)
        for (size_t model = 0; model < TRI_COUNT(models); model++) {
            const struct cli_result run =
                run_cli("stress --scenario litmus-%s --memory %s", tests[i].name, models[model]);
            expect_substring(run.out, model >= tests[i].strongest_failing_model ? "was observed"
                                                                                : "No violation in all");
        }
}

Test(stress, object_is_lost_only_without_a_barrier) {
    const struct cli_result without_barrier = run_cli("stress --scenario lost-object");
    expect_violation(&without_barrier, "white");
    const struct cli_result cards = run_cli("stress --scenario incremental-update");
    expect_substring(cards.out, "No violation in all");
    const struct cli_result snapshot = run_cli("stress --scenario satb");
    expect_substring(snapshot.out, "No violation in all");
}

Test(stress, protocols_pass_under_every_schedule) {
    static const char *const names[] = {"safepoint", "deque", "termination",
                                        "ephemeron-chain --preemptions 0"};
    for (size_t i = 0; i < TRI_COUNT(names); i++) {
        const struct cli_result run = run_cli("stress --scenario %s", names[i]);
        expect_substring(run.out, "No violation in all");
    }
}

Test(stress, api_misuse_is_reported_at_its_source_line) {
    static const char *const names[] = {"unrooted-reference", "access-while-blocked", "late-initialisation"};
    for (size_t i = 0; i < TRI_COUNT(names); i++) {
        const struct cli_result run = run_cli("stress --scenario %s", names[i]);
        expect_violation(&run, "stress/scenarios/mistakes.c:");
    }
}
