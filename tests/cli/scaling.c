/* `tricolor scaling`. report_page.c tests its HTML page. */
#include "support/report_harness.h"

#include "common/json_access.h"

#include <tricolor/platform.h>

#include <unistd.h>

#define SMALL_RUN_OPTIONS "--scale 1 --warmup 0 --out r "

TestSuite(scaling, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

static json_t *run_with_json(const char *arguments) {
    const struct cli_result run = run_cli("%s --json", arguments);
    return parse_cli_json(&run);
}

static void expect_number(const json_t *root, const char *path, double expected) {
    const json_t *const value = get_json_at_path(root, path);
    cr_expect(json_is_number(value), "%s", path);
    cr_expect_float_eq(json_number_value(value), expected, 1e-9, "%s is %g", path, json_number_value(value));
}

Test(scaling, defaults_are_all_parallel_collectors_up_to_the_cpu_count) {
    json_auto_t *summary = run_with_json("scaling " SMALL_RUN_OPTIONS "--prepare");
    const json_t *const counts = get_json_at_path(summary, "plan/workers");
    FOR_EACH_JSON_ITEM (count, counts)
        cr_expect_eq((size_t)json_number_value(count),
                     tri_min((size_t)1 << count_index, tri_max(tri_machine().cpus, 2)));
    cr_expect_geq(json_number_value(json_array_get(counts, json_array_size(counts) - 1)), tri_machine().cpus);
    json_auto_t *names = json_array();
    FOR_EACH_JSON_ITEM (series, get_json_at_path(summary, "groups/0/scaling"))
        json_array_append(names, json_object_get(series, "contender"));
    json_auto_t *expected_names =
        json_pack("[ssssss]", "cms", "g1", "parallel", "parnew", "prism", "relocate");
    cr_expect(json_equal(names, expected_names));
}

Test(scaling, each_run_gets_only_the_flags_that_its_collector_has) {
    const struct cli_result run =
        run_cli("scaling --collectors parallel,prism --config 'mine=-XX:+UseG1GC "
                "-XX:NewRatio=5 -XX:ParallelGCThreads=9' --workers 1,3 --runs 1 " SMALL_RUN_OPTIONS);
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    cr_expect(!strstr(run.out, "no effect") && !strstr(run.err, "no effect"), "%s%s", run.out, run.err);
    run_shell("for run in 0 1 3 5; do grep -o -e '-XX:[^\"]*' r/runs/$run-0.json | xargs; done >flags");
    char *const flags = read_text_file("flags");
    cr_expect_str_eq(flags, "-XX:ParallelGCThreads=1 -XX:NewRatio=2 -XX:-UseAdaptiveSizePolicy\n"
                            "-XX:ParallelGCThreads=3 -XX:NewRatio=2 -XX:-UseAdaptiveSizePolicy\n"
                            "-XX:ParallelGCThreads=3 -XX:ConcGCThreads=3\n"
                            "-XX:+UseG1GC -XX:NewRatio=5 -XX:ParallelGCThreads=9 -XX:ParallelGCThreads=3 "
                            "-XX:ConcGCThreads=3\n");
    free(flags);
}

Test(scaling, speedups_and_serial_fractions_match_known_inputs) {
    write_synthetic_scaling_results();
    json_auto_t *summary = run_with_json("scaling --out r");
    const json_t *const measures = get_json_at_path(summary, "groups/0/scaling/0/measures");
    const char *const names[] = {"wall time", "total pause", "young", "young: copy", "young: plan", "mark"};
    cr_assert_eq(json_array_size(measures), TRI_COUNT(names), "the phase called tiny must be omitted");
    FOR_EACH_JSON_ITEM (measure, measures)
        cr_expect_str_eq(get_string_member(measure, "name"), names[measure_index]);

    /* The times differ more between rounds than between worker counts, and the per-round ratios cancel that.
     */
    expect_number(measures, "2/points/1/speedup/low", 100.0 / 60);
    expect_number(measures, "2/points/1/speedup/high", 100.0 / 60);
    expect_number(measures, "2/points/1/serial_fraction/median", 0.2);
    expect_number(measures, "2/points/2/serial_fraction/median", 0.2);
    expect_number(measures, "3/points/2/serial_fraction/median", 0);
    expect_number(measures, "4/points/2/serial_fraction/median", 1);

    /* The mark phase executes more often with more workers, and its speed-up differs between rounds. */
    expect_number(measures, "5/points/0/ms", 35);
    expect_number(measures, "5/points/1/speedup/median", 1.25);
    expect_number(measures, "5/points/1/speedup/low", 1);
    expect_number(measures, "5/points/1/speedup/high", 1.5);
    expect_number(measures, "5/points/1/serial_fraction/low", 1.0 / 3);
    expect_number(measures, "5/points/1/serial_fraction/high", 1);

    /* Four CPUs suffice for four workers in a pause, but not in a concurrent phase, where a mutator also
     * runs. */
    cr_expect(json_is_false(get_json_at_path(measures, "2/points/2/oversubscribed")));
    cr_expect(json_is_true(get_json_at_path(measures, "5/points/2/oversubscribed")));
    cr_expect(json_is_true(get_json_at_path(measures, "2/points/3/oversubscribed")));
    cr_expect(json_is_null(get_json_at_path(measures, "2/points/3/serial_fraction")));

    const struct cli_result run = run_cli("scaling --out r | tr -s ' '");
    expect_substring(run.out, " young 35.0 1.67 2.50 3.33 [3.33, 3.33] * 0.20 [0.20, 0.20] at 4\n");
    expect_substring(run.out, "more workers than the 4 CPUs");
    expect_substring(run.out, "cms had 2.00 times as many bytes copied with 8 workers as with one");
    cr_expect_null(strstr(run.out, "as many pauses"));
    cr_expect_null(strstr(run.out, "descheduled"));
    run_shell("sed -i 's/\"cpu_ms\": 2000/\"cpu_ms\": 500/' r/runs/1-1.json");
    const struct cli_result low_cpu_time = run_cli("scaling --out r");
    expect_substring(low_cpu_time.out, "descheduled");
}

Test(scaling, stall_times_are_shown_with_the_pauses) {
    write_synthetic_scaling_results();
    run_shell(
        "sed -i 's/\\(stall_total_ms.:\\) null/\\1 600/; s/\\(stall_max_ms.:\\) null/\\1 40/' r/runs/*");
    const struct cli_result run = run_cli("scaling --out r | tr -s ' '");
    expect_substring(run.out, " total stall 600.0 1.00 ");
    expect_substring(run.out, " longest stall 40.0 1.00 ");
}

Test(scaling, wall_time_has_no_speedup_at_a_fixed_rate) {
    const struct cli_result run =
        run_cli("scaling --collectors cms --workers 1,2 --rates 1000000 --runs 1 " SMALL_RUN_OPTIONS);
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    cr_expect_null(strstr(run.out, "  wall time"), "%s", run.out);
}

Test(scaling, failed_worker_count_has_no_point_and_failed_baseline_has_no_measures) {
    write_synthetic_scaling_results();
    const char *const mark_out_of_memory = "sed -i 's/\"ok\"/\"out-of-memory\"/; s/\"result\"/\"was\"/'";
    run_shell("%s r/runs/1-3.json", mark_out_of_memory);
    const struct cli_result one_count_failed = run_cli("scaling --out r | tr -s ' '");
    expect_substring(one_count_failed.out, "cms workers=2: out of memory in 1 of 6 runs");
    expect_substring(one_count_failed.out, " young 35.0 - 2.50 ");
    run_shell("%s r/runs/0-0.json", mark_out_of_memory);
    json_auto_t *summary = run_with_json("scaling --out r");
    cr_expect_eq(json_array_size(get_json_at_path(summary, "groups/0/scaling/0/measures")), 0);
}

Test(scaling, invalid_option_is_rejected_before_the_directory_is_created) {
    const char *const cases[][2] = {
        {"--workers 2,4", "rise from 1"},
        {"--workers 1", "rise from 1"},
        {"--workers 1,4,2", "rise from 1"},
        {"--workers 1,2,2", "'2' is given twice"},
        {"--workers 1,1025", "--workers takes a whole number from 1 to 1024"},
        {"--flag ConcGCThreads=1,2", "so --flag cannot"},
        {"--collectors g2", "g2"},
        {"-XX:NewRatoi=2", "NewRatio"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("scaling " SMALL_RUN_OPTIONS "%s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
        cr_assert(access("r", F_OK) != 0, "%s", cases[i][0]);
    }
    const struct cli_result without_directory = run_cli("scaling");
    expect_failure(&without_directory, TRI_BAD_INPUT, "scaling needs --out DIR");
}

Test(scaling, plan_without_valid_worker_counts_is_rejected) {
    json_decref(run_with_json("compare --collectors cms --workloads splay --prepare " SMALL_RUN_OPTIONS));
    cr_expect(access("r/scaling.html", F_OK) != 0);
    const struct cli_result without_workers = run_cli("scaling --out r");
    expect_failure(&without_workers, TRI_BAD_INPUT, "not one of worker counts");
    run_shell("sed -i 's/\"heaps\"/\"workers\": [1, 2], &/' r/plan.json");
    const struct cli_result damaged = run_cli("scaling --out r");
    expect_failure(&damaged, TRI_BAD_INPUT, "'workers' is missing or wrong");
}
