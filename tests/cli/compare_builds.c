/* Comparisons and stress campaigns whose output directory has results of another build. */
#include "support/compare_harness.h"

#define OLD_BUILD_ID "0123456789abcdef"

TestSuite(compare_builds, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

/* Gives the files that match `pattern` OLD_BUILD_ID. */
static void replace_build_id(const char *pattern) {
    run_shell("sed -i 's/\"id\": \"[0-9a-f]*\"/\"id\": \"" OLD_BUILD_ID "\"/' %s", pattern);
}

/* Expects that the command fails, names both builds and `expected_advice`, and leaves r unchanged. */
static void expect_rejected_build(const char *arguments, const char *current_id,
                                  const char *expected_advice) {
    run_shell("rm -rf r.old && cp -r r r.old");
    const struct cli_result run = run_cli("%s", arguments);
    expect_failure(&run, TRI_BAD_INPUT, OLD_BUILD_ID);
    expect_substring(run.err, current_id);
    expect_substring(run.err, expected_advice);
    run_shell("diff -r r r.old");
}

struct stored_id {
    char text[128];
};

static struct stored_id read_build_id(const char *file_path, const char *json_path) {
    struct stored_id id;
    snprintf(id.text, sizeof id.text, "%s",
             get_string_or_empty(find_json_value(load_json_file("%s", file_path), json_path)));
    cr_assert_str_not_empty(id.text);
    return id;
}

Test(compare_builds, runs_of_another_build_are_summarised_but_not_reused) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 1 --out r");
    const struct stored_id current = read_build_id("r/runs/0-0.json", "result.build.id");
    replace_build_id("r/runs/*");
    expect_rejected_build(COMPARE_TWO_COLLECTORS "--runs 1 --out r", current.text, "--repeat r");
    expect_output("compare --out r --summarise", TRI_OK, "Measured with build " OLD_BUILD_ID);
    run_shell("rm r/runs/1-0.json");
    expect_rejected_build("compare --out r --shard 1/1", current.text, "--repeat r");
    EXPECT_STRING(run_with_json("compare --repeat r --out new"), "builds.0.id", current.text);
}

Test(compare_builds, unsuccessful_run_of_another_build_is_not_reused) {
    const json_t *const summary = run_with_json(
        "compare --collectors epsilon --workloads splay --scale 5 --heaps 2m --runs 1 --warmup 0 --out r");
    EXPECT_STRING(summary, "groups.0.cells.0.status", "out-of-memory");
    const struct stored_id current = read_build_id("r/runs/0-0.json", "build.id");
    replace_build_id("r/runs/*");
    expect_rejected_build("compare --out r", current.text, "--repeat r");
}

Test(compare_builds, minimum_heap_of_another_build_is_reused_only_by_repeat) {
    run_with_json("compare --collectors serial " SMALL_RUN_OPTIONS "--heaps 4x --runs 1 --prepare --out r");
    const struct stored_id current = read_build_id("r/minimum/0.json", "build.id");
    replace_build_id("r/minimum/*");
    expect_rejected_build("compare --out r", current.text, "--repeat r");
    run_with_json("compare --repeat r --prepare --out new");
    expect_output("compare --out new", TRI_OK,
                  "copied the minimum heaps from another build (" OLD_BUILD_ID ")");
}

Test(compare_builds, summary_of_mixed_builds_fails) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 1 --out r");
    const struct stored_id current = read_build_id("r/runs/0-0.json", "result.build.id");
    replace_build_id("r/runs/1-0.json");
    const struct cli_result run = run_cli("compare --out r --summarise");
    cr_expect_eq(run.status, TRI_BAD_INPUT);
    expect_substring(run.out, "more than one build");
    expect_substring(run.err, OLD_BUILD_ID);
    expect_substring(run.err, current.text);
}

Test(compare_builds, shard_of_another_build_is_merged_but_not_skipped_or_mixed) {
    skip_without_simulator();
    run_with_json(STRESS_CAMPAIGN "--shard 1/2 --out r");
    run_with_json(STRESS_CAMPAIGN "--shard 2/2 --out r");
    const struct stored_id current = read_build_id("r/shards/1.json", "build.id");
    replace_build_id("r/shards/2.json");
    expect_rejected_build(STRESS_CAMPAIGN "--shard 2/2 --out r", current.text, "new directory");
    const struct cli_result mixed = run_cli("stress --merge r");
    cr_expect_eq(mixed.status, TRI_BAD_INPUT);
    expect_substring(mixed.err, OLD_BUILD_ID);
    expect_substring(mixed.err, current.text);

    replace_build_id("r/shards/1.json");
    expect_output("stress --merge r", TRI_OK, "Tested build: " OLD_BUILD_ID);
    run_shell("rm r/shards/1.json");
    expect_rejected_build(STRESS_CAMPAIGN "--shard 1/2 --out r", current.text, "new directory");
}
