/* The verdicts and findings of `tricolor compare`. The tests overwrite stored results with known values. */
#include "support/compare_harness.h"

static constexpr int ROUND_COUNT = 6;

#define COMPARE_THREE_COLLECTORS \
    "compare --collectors serial,marksweep,semispace " SMALL_RUN_OPTIONS "--runs 6 --out r "
#define CELLS "groups.0.cells."

TestSuite(compare_ranking, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

/* Merges the JSON text `members` into the member `key` of one run's record. A null is read as a missing
 * value. */
static void update_run(int combination, int round, const char *key, const char *members) {
    char path[64];
    snprintf(path, sizeof path, "r/runs/%d-%d.json", combination, round);
    json_t *const run = load_json_file("%s", path);
    cr_assert_eq(json_object_update_new(json_object_get(run, key), json_loads(members, 0, nullptr)), 0, "%s",
                 members);
    cr_assert_eq(json_dump_file(run, path, 0), 0);
}

static void update_runs(int combination, const char *key, const char *members) {
    for (int round = 0; round < ROUND_COUNT; round++)
        update_run(combination, round, key, members);
}

/* Sets one member of the results of the three combinations to the JSON texts in `values`. */
static void set_results(const char *key, const char *const values[static 3]) {
    for (int combination = 0; combination < 3; combination++) {
        char members[128];
        snprintf(members, sizeof members, "{\"%s\": %s}", key, values[combination]);
        update_runs(combination, "result", members);
    }
}

#define SET_RESULTS(key, a, b, c) set_results(key, (const char *const[]){#a, #b, #c})

static void expect_no_output(const char *text) {
    const struct cli_result run = run_cli("compare --out r");
    cr_expect_eq(run.status, TRI_OK, "%s", run.err);
    cr_expect_null(strstr(run.out, text), "%s", run.out);
}

Test(compare_ranking, latency_is_ranked_by_metered_percentiles_only) {
    run_with_json(COMPARE_THREE_COLLECTORS);
    SET_RESULTS("p99_us", 34, 50, 10);
    SET_RESULTS("metered_p99_us", 28000, 700, null);
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_STRING(summary, CELLS "2.metrics.p99_us.verdict", "unranked");
    EXPECT_NUMBER(summary, CELLS "2.metrics.p99_us.median", 10);
    cr_expect_null(find_json_value(summary, CELLS "2.metrics.metered_p99_us"));
    expect_output(
        "compare --out r", TRI_OK,
        "Least metered p99 latency: marksweep; serial has 40.00 times as much; semispace is not ranked.");
    SET_RESULTS("metered_p99_us", null, null, null);
    expect_no_output("p99 latency:");
    expect_output("compare --out r", TRI_OK, "closed-loop p99, us");
}

Test(compare_ranking, stalls_are_shown_and_ranked_with_the_pauses) {
    run_with_json(COMPARE_THREE_COLLECTORS);
    SET_RESULTS("stall_total_ms", 605, 55, null);
    SET_RESULTS("stall_max_ms", 12, 24, null);
    const struct cli_result run = run_cli("compare --out r");
    expect_substring(run.out, "605.0 [605.0, 605.0]");
    expect_substring(
        run.out, "Least total stall: marksweep; serial has 11.00 times as much; semispace is not ranked.");
    expect_substring(run.out, "Least longest stall: serial; marksweep has 2.00 times as much");
    expect_substring(run.out, "Some results have no stall times");
}

Test(compare_ranking, tie_has_no_winner) {
    run_with_json(COMPARE_THREE_COLLECTORS);
    SET_RESULTS("pause_total_ms", 0, 5, 0);
    SET_RESULTS("pause_max_ms", 1, 5, 1);
    update_run(2, 0, "result", "{\"pause_max_ms\": 6}");
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_STRING(summary, CELLS "0.metrics.pause_total_ms.verdict", "tied");
    EXPECT_STRING(summary, CELLS "1.metrics.pause_total_ms.verdict", "worse");
    EXPECT_STRING(summary, CELLS "2.metrics.pause_total_ms.verdict", "tied");
    EXPECT_STRING(summary, "groups.0.findings.1",
                  "No winner in total pause: serial and semispace are tied; marksweep has more.");
    EXPECT_STRING(summary, "groups.0.findings.2",
                  "No winner in longest pause: serial, marksweep and semispace do not differ significantly.");
}

Test(compare_ranking, fixed_rate_excludes_wall_time_and_combinations_behind_the_rate) {
    run_with_json(COMPARE_THREE_COLLECTORS "--rates 1000000");
    SET_RESULTS("pause_total_ms", 1, 2, 3);
    SET_RESULTS("is_behind_rate", false, false, false);
    update_run(0, 3, "result", "{\"is_behind_rate\": true}");
    const json_t *const summary = run_with_json("compare --out r");
    cr_expect(json_is_true(find_json_value(summary, CELLS "0.is_behind_rate")));
    cr_expect(json_is_false(find_json_value(summary, CELLS "1.is_behind_rate")));
    EXPECT_STRING(summary, CELLS "0.metrics.pause_total_ms.verdict", "unranked");
    EXPECT_STRING(summary, CELLS "1.metrics.wall_ms.verdict", "unranked");
    EXPECT_STRING(summary, CELLS "1.metrics.cpu_ms.verdict", "unranked");
    EXPECT_STRING(summary, "groups.0.findings.0",
                  "Least total pause: marksweep; serial is not ranked; semispace has 1.50 times as much.");
    expect_output("compare --out r", TRI_OK, "serial fell behind --rate 1000000 in 1 of 6 runs");
}

Test(compare_ranking, missing_keys_are_derived_at_a_fixed_rate) {
    run_with_json(COMPARE_THREE_COLLECTORS "--rates 1000000");
    SET_RESULTS("is_behind_rate", null, null, null);
    SET_RESULTS("metered_p99_us", null, null, null);
    SET_RESULTS("wall_ms", 1000, 1000, 1000);
    SET_RESULTS("ops", 940000, 960000, 1000000);
    SET_RESULTS("p99_us", 1, 2, 3);
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_STRING(summary, CELLS "0.metrics.metered_p99_us.verdict", "unranked");
    EXPECT_STRING(summary, CELLS "1.metrics.metered_p99_us.verdict", "best");
    EXPECT_NUMBER(summary, CELLS "2.metrics.metered_p99_us.median", 3);
}

Test(compare_ranking, noise_is_reported_when_it_is_as_large_as_a_difference) {
    EXPECT_NUMBER(run_with_json(COMPARE_THREE_COLLECTORS), "groups.0.noise.samples", 3 * ROUND_COUNT);
    SET_RESULTS("wall_ms", 100, 110, 200);
    SET_RESULTS("metered_p99_us", 100, 900, 5000);
    const char *const equal_keys[] = {"pause_total_ms", "pause_max_ms", "stall_total_ms", "stall_max_ms"};
    for (size_t i = 0; i < TRI_COUNT(equal_keys); i++)
        SET_RESULTS(equal_keys[i], 1, 1, 1);
    for (int combination = 0; combination < 3; combination++)
        update_runs(combination, "calibration", "{\"wall_ms\": 10, \"stall_max_ms\": 0.01}");
    update_run(0, 0, "calibration",
               "{\"wall_ms\": 99, \"stall_max_ms\": 89}"); /* One outlier is discarded. */
    expect_no_output("as large as");

    update_runs(0, "calibration", "{\"wall_ms\": 12, \"stall_max_ms\": 0.01}");
    EXPECT_NUMBER(run_with_json("compare --out r"), "groups.0.noise.spread", 0.2);
    expect_output("compare --out r", TRI_OK,
                  "noise is as large as the difference between the lowest medians of wall time.");
    update_runs(0, "calibration", "{\"wall_ms\": 10, \"stall_max_ms\": 1}");
    expect_output("compare --out r", TRI_OK, "lowest medians of metered p99 latency.");
}

Test(compare_ranking, differing_checksums_are_a_violation) {
    run_with_json(COMPARE_TWO_COLLECTORS "--heaps 16m,32m --runs 2 --out r");
    update_run(3, 1, "result", "{\"checksum\": \"bad\"}");
    const struct cli_result run = run_cli("compare --out r --summarise");
    cr_expect_eq(run.status, TRI_VIOLATION);
    expect_substring(run.err, "under serial (runs/0-0.json), and bad under marksweep (runs/3-1.json)");
    expect_substring(run.out, "The results are in r");
}

Test(compare_ranking, differing_huge_page_modes_are_noted) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 1 --out r");
    expect_no_output("huge page");
    update_run(0, 0, "result", "{\"machine\": {\"cpus\": 2, \"huge_pages\": \"always\"}}");
    update_run(1, 0, "result", "{\"machine\": {\"cpus\": 2, \"huge_pages\": \"never\"}}");
    expect_output("compare --out r", TRI_OK, "huge page modes: always and never");
}
