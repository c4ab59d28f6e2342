/* Output directories that format version 1 stored. Their derived files and their .txt files are the original
 * output, whose values must be reproduced. Keys, columns and notes may be added, and verdicts withdrawn. */
#include "support/compare_harness.h"

#include <stdlib.h>

#define DATA_PATH TRI_TEST_SOURCE_DIR "/tests/data"
#define DATA_DIRECTORY "'" DATA_PATH "'"

TestSuite(compare_fixtures, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

static void expect_same_text(const char *original, const char *actual) {
    const bool was_verdict = strcmp(original, "best") == 0 || strcmp(original, "unknown") == 0;
    const bool is_withdrawn = strcmp(actual, "unranked") == 0 || strcmp(actual, "tied") == 0;
    if (!was_verdict || !is_withdrawn)
        cr_expect_str_eq(actual, original);
}

/* `name` is the key of the innermost object member that contains `original`. */
static void expect_original_json(json_t *original, const json_t *actual, const char *name) {
    cr_assert(actual && json_typeof(actual) == json_typeof(original), "'%s' is missing or has another type",
              name);
    if (json_is_object(original)) {
        const char *key;
        json_t *value;
        json_object_foreach (original, key, value)
            if (strcmp(key, "notes") != 0)
                expect_original_json(value, json_object_get(actual, key), key);
    } else if (json_is_array(original)) {
        cr_expect_eq(json_array_size(actual), json_array_size(original), "the length of '%s' changed", name);
        FOR_EACH_JSON_ITEM (item, original)
            expect_original_json(item, json_array_get(actual, item_index), name);
    } else if (json_is_string(original)) {
        expect_same_text(json_string_value(original), json_string_value(actual));
    } else {
        cr_expect(json_equal(original, actual), "'%s' changed", name);
    }
}

/* Each original field must be in its original row and column. The fixtures have no quoted fields. */
static void expect_original_csv(const char *fixture_name, const char *file_name) {
    char path[1024];
    snprintf(path, sizeof path, DATA_PATH "/%s/%s", fixture_name, file_name);
    char *const original_text = read_text_file(path);
    snprintf(path, sizeof path, "r/%s", file_name);
    char *const actual_text = read_text_file(path);
    char *actual_rows = actual_text;
    for (char *original_rows = original_text, *original_row; (original_row = strsep(&original_rows, "\n"));) {
        char *actual_row = strsep(&actual_rows, "\n");
        original_row[strcspn(original_row, "\r")] = '\0';
        for (const char *field; (field = strsep(&original_row, ","));) {
            const char *const actual_field = strsep(&actual_row, ",");
            cr_assert_not_null(actual_field, "%s lacks a row or a column", file_name);
            expect_same_text(field, actual_field);
        }
    }
    cr_expect_null(actual_rows, "%s has an additional row", file_name);
    free(original_text);
    free(actual_text);
}

/* Copies a fixture to r, and runs the command on it to regenerate the derived files. */
static void expect_original_values(const char *name, const char *arguments, enum tri_status status) {
    run_shell("rm -rf r && cp -r " DATA_DIRECTORY "/%s r && rm r/summary.json r/*.csv", name);
    const struct cli_result run = run_cli("%s --out r", arguments);
    cr_expect_eq(run.status, (int)status, "%s", run.err);
    expect_substring(run.out, "Results without a build id come from an earlier build");
    run_shell("diff -r -x scaling.html -x summary.json -x '*.csv' " DATA_DIRECTORY "/%s r", name);

    json_auto_t *original = json_incref(load_json_file(DATA_PATH "/%s/summary.json", name));
    expect_original_json(original, load_json_file("r/summary.json"), "summary");
    expect_original_csv(name, "summary.csv");
    expect_original_csv(name, "runs.csv");

    /* The tables have the same numbers in the same order. */
    write_text_file("output", run.out);
    run_shell("list_numbers() { grep -v -e '^Note' -e ' runs  wall time' \"$1\" | grep -o '[0-9][0-9.]*'; }; "
              "list_numbers output >actual && list_numbers " DATA_DIRECTORY "/%s.txt | diff - actual",
              name);
}

/* The fixture's joined line has the checksum 0, which differs from that of its runs. */
Test(compare_fixtures, version_1_comparison_gives_its_original_values) {
    expect_original_values("comparison-version-1", "compare", TRI_VIOLATION);
    const json_t *const summary = load_json_file("r/summary.json");
    EXPECT_STRING(summary, "groups.0.cells.1.metrics.wall_ms.verdict", "best");
    EXPECT_STRING(summary, "groups.0.cells.1.metrics.p99_us.verdict", "unranked");
    cr_expect(json_is_true(find_json_value(summary, "groups.1.cells.1.is_behind_rate")));
    run_shell("rm -r r/joined");
    run_with_json("compare --out r");
}

Test(compare_fixtures, version_1_scaling_comparison_gives_its_original_values) {
    expect_original_values("scaling-version-1", "scaling", TRI_OK);
    expect_original_values(
        "scaling-version-1",
        "scaling --collectors cms --workers 1,2 --workloads splay --heaps 8m --scale 2 --runs 1 --warmup 0",
        TRI_OK);
}

Test(compare_fixtures, version_1_comparison_resumes_with_its_original_command) {
    run_shell("cp -r " DATA_DIRECTORY
              "/comparison-version-1 r && rm -r r/runs/0-0.json r/joined && cp r/inputs/*/* .");
    const struct cli_result run =
        run_cli("compare --collectors epsilon --config serial=@serial.options --flag UseTLAB=true "
                "--workloads splay --heaps 2x --rates 0,2000000 --scale 2 --runs 1 --warmup 0 --out r");
    cr_expect_eq(run.status, TRI_OK, "%s", run.err);
    expect_substring(run.err, "results of an earlier build");
    expect_substring(run.out, "more than one build");
    EXPECT_NUMBER(load_json_file("r/summary.json"), "finished_runs", 4);
    run_shell("diff -r -x 0-0.json " DATA_DIRECTORY "/comparison-version-1/runs r/runs");
}

Test(compare_fixtures, version_1_campaign_resumes_and_merges) {
    skip_without_simulator();
    run_shell("cp -r " DATA_DIRECTORY "/campaign-version-1 r");
    expect_output("stress --merge r", TRI_BAD_INPUT, "1 of 2 shards under serial: 10 schedules");
    expect_output(STRESS_CAMPAIGN "--shard 1/2 --out r", TRI_OK, "had finished under an earlier build");
    run_with_json(STRESS_CAMPAIGN "--shard 2/2 --out r");
    const json_t *const merged = run_with_json("stress --merge r");
    EXPECT_NUMBER(merged, "schedules", 20);
    cr_expect_eq(json_array_size(find_json_value(merged, "build_ids")), 2);
}
