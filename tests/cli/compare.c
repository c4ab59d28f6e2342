/* `tricolor compare`, and the shards of it and of `tricolor stress`. Each test runs in a new directory. */
#include "support/compare_harness.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define JOB_ARRAY_SCRIPT TRI_TEST_SOURCE_DIR "/scripts/job-array"

static void init_test(void) {
    enter_scratch_directory();
    setenv("TRICOLOR", TRI_TEST_CLI, 1);
}

TestSuite(compare, .init = init_test, .fini = remove_scratch_directory, .timeout = TRI_TEST_SECONDS);

/* ---- Execution ---- */

Test(compare, each_combination_runs_with_its_settings) {
    expect_output("compare --collectors serial --config 'mine=-XX:+UseParallelGC "
                  "-Xmx1g' --flag NewRatio=1,3 --flag UseTLAB=false "
                  "--workloads splay,window --heaps 16m,24m --threads 1,2 --scale 1 "
                  "--seed 7 --runs 1 --warmup 0 --out r",
                  TRI_OK, "The results are in r");
    const json_t *const summary = load_json_file("r/summary.json");
    EXPECT_NUMBER(summary, "finished_runs", 32);
    EXPECT_STRING(summary, "groups.7.cells.3.contender", "mine NewRatio=3 UseTLAB=false");
    for (int combination = 0; combination < 32; combination++) {
        const json_t *const run = load_json_file("r/runs/%d-0.json", combination);
        EXPECT_STRING(run, "result.collector", combination & 2 ? "parallel" : "serial");
        EXPECT_NUMBER(run, "result.heap_mib", combination & 4 ? 24 : 16);
        EXPECT_NUMBER(run, "result.threads", combination & 8 ? 2 : 1);
        EXPECT_STRING(run, "result.workload", combination & 16 ? "window" : "splay");
        EXPECT_NUMBER(run, "result.seed", 7);
        run_shell("grep -q -e -XX:NewRatio=%d r/runs/%d-0.json", combination & 1 ? 3 : 1, combination);
    }
    run_shell("grep -q -e -XX:-UseTLAB r/runs/0-0.json");
    run_shell("test $(wc -l <r/runs.csv) = 33 && grep -q collector,NewRatio,UseTLAB,status r/summary.csv");
}

Test(compare, rounds_are_interleaved_after_a_warm_up) {
    run_with_json(
        "compare --collectors serial,marksweep --workloads splay --scale 1 --runs 3 --warmup 2 --out r "
        "-Xlog:gc:file=gc-%p.log");
    run_shell("test $(ls r/gc-*.log | wc -l) = 10");
    double previous_start_ns = 0;
    const char *const order[] = {"0-0", "1-0", "1-1", "0-1", "0-2", "1-2"};
    for (size_t i = 0; i < TRI_COUNT(order); i++) {
        const double start_ns = get_json_number(
            find_json_value(load_json_file("r/runs/%s.json", order[i]), "result"), "start_ns");
        cr_expect_gt(start_ns, previous_start_ns);
        previous_start_ns = start_ns;
    }
}

Test(compare, rate_is_passed_to_the_run_and_disables_overheads) {
    const json_t *const summary = run_with_json(COMPARE_TWO_COLLECTORS "--rates 0,1000000 --runs 1 --out r");
    cr_expect_not_null(find_json_value(summary, "groups.0.cells.0.lbo.wall"));
    cr_expect_null(find_json_value(summary, "groups.1.cells.0.lbo.wall"));
    EXPECT_NUMBER(load_json_file("r/runs/2-0.json"), "result.rate", 1000000);
}

Test(compare, minimum_heap_is_the_smallest_in_which_any_configuration_finishes) {
    const json_t *const summary =
        run_with_json("compare --collectors epsilon,markcompact --workloads splay --scale 5 "
                      "--heaps 1x,2x --runs 1 --warmup 0 --out r");
    const int minimum_mib = (int)get_json_number(find_json_value(summary, "minimum_heaps.0"), "heap_mib");
    EXPECT_STRING(summary, "minimum_heaps.0.contender", "markcompact");
    EXPECT_STRING(summary, "groups.0.cells.1.status", "ok");
    EXPECT_NUMBER(summary, "groups.1.cells.1.heap_mib", 2 * minimum_mib);
    cr_expect_eq(run_cli("run splay --scale 5 --collector markcompact -Xmx%dm", minimum_mib - 2).status,
                 TRI_OUT_OF_MEMORY);
    EXPECT_STRING(summary, "groups.0.cells.0.status", "out-of-memory");
    expect_output("compare --out r", TRI_OK, "out of memory in 1 of 1 run\n");
}

Test(compare, timeout_is_reported) {
    expect_output("compare --collectors serial " SMALL_RUN_OPTIONS "--rates 1 --timeout 1 --runs 1 --out r",
                  TRI_OK, "timed out in 1 of 1 run");
}

Test(compare, cpu_list_and_oversubscription_are_reported) {
    run_shell("cpu=$(grep Cpus_allowed_list /proc/self/status | grep -o '[0-9]*$'); "
              "taskset -c $cpu \"$TRICOLOR\" " COMPARE_TWO_COLLECTORS
              "--threads 1,2 --runs 1 --out r >out 2>&1 && "
              "grep -q \"CPUs $cpu, NUMA nodes [0-9]\" out && grep -q 'threads 2, there were more threads "
              "than CPUs' out");
    cr_expect(
        json_is_false(find_json_value(load_json_file("r/summary.json"), "groups.0.cells.0.oversubscribed")));
    cr_expect(
        json_is_true(find_json_value(load_json_file("r/summary.json"), "groups.1.cells.0.oversubscribed")));
}

Test(compare, ineffective_option_is_reported) {
    expect_output(COMPARE_TWO_COLLECTORS "--flag G1ReservePercent=5 --runs 1 --out r", TRI_OK,
                  "no effect under serial; GC flags: -XX:G1ReservePercent=5");
}

Test(compare, invalid_option_is_rejected_before_the_directory_is_created) {
    write_text_file("bad.options", "-Xmx32m\n-XX:NewRatoi=2\n");
    const char *const cases[][2] = {
        {"--collectors g2", "g2"},
        {"--collectors serial", "'serial' is given twice"},
        {"--config serial=-Xmn1m", "'serial' is given twice"},
        {"--workloads nothing", "unknown workload 'nothing'"},
        {"--workloads trees,", "empty"},
        {"--config bad=@bad.options", "bad.options:2"},
        {"--config gone=@gone.options", "gone.options"},
        {"--config bare=bad.options", "needs an @"},
        {"--config nameless", "NAME=@FILE"},
        {"--flag NewRatoi=1,2", "NewRatio"},
        {"--flag NewRatio=1,many", "many"},
        {"--flag NewRatio", "NAME=VALUE"},
        {"--heaps 2", "--heaps takes"},
        {"--heaps 0x", "--heaps takes"},
        {"--threads 1,0", "--threads takes"},
        {"--runs 0", "--runs takes"},
        {"--shard 0/2", "from 1 to N"},
        {"--shard 3/2", "from 1 to N"},
        {"--shard 1/2 --prepare", "only one of"},
        {"--repeat other", "whole plan"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli(COMPARE_TWO_COLLECTORS "--out r %s", cases[i][0]);
        expect_failure(&run, TRI_BAD_INPUT, cases[i][1]);
        cr_assert(access("r", F_OK) != 0, "%s", cases[i][0]);
    }
    expect_bad_input(COMPARE_TWO_COLLECTORS, "--out DIR");
    expect_bad_input("compare --out r", "no comparison in r");
    expect_bad_input("compare --collectors serial --out r", "no workload");
}

/* ---- Statistics ---- */

/* Overwrites the metrics in a combination's run records. The wall time of round r becomes `wall_ms` + r. */
static void set_run_metrics(int combination, int round_count, double wall_ms, double pause_ms) {
    for (int round = 0; round < round_count; round++) {
        char path[64];
        snprintf(path, sizeof path, "r/runs/%d-%d.json", combination, round);
        json_t *const run = load_json_file("%s", path);
        json_object_update_new(json_object_get(run, "result"),
                               json_pack("{sf sf sf sf}", "wall_ms", wall_ms + round, "pause_total_ms",
                                         pause_ms, "cpu_ms", 2 * wall_ms, "gc_cpu_ms", wall_ms));
        cr_assert_eq(json_dump_file(run, path, 0), 0);
    }
}

Test(compare, medians_verdicts_and_overheads_match_known_inputs) {
    run_with_json(COMPARE_TWO_COLLECTORS "--heaps 16m,32m --runs 9 --out r");
    set_run_metrics(0, 9, 196, 50);
    set_run_metrics(1, 9, 202, 50);
    set_run_metrics(2, 9, 146, 10);
    set_run_metrics(3, 9, 116, 20); /* The baselines: 100 ms of wall time and 116 ms of CPU time. */
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_NUMBER(summary, "groups.0.cells.0.metrics.wall_ms.median", 200);
    EXPECT_NUMBER(summary, "groups.0.cells.0.metrics.wall_ms.low", 197);
    EXPECT_NUMBER(summary, "groups.0.cells.0.metrics.wall_ms.high", 203);
    EXPECT_STRING(summary, "groups.0.findings.0",
                  "No winner in wall time: serial and marksweep do not differ significantly.");
    EXPECT_STRING(summary, "groups.1.findings.0",
                  "Least wall time: marksweep; serial has 1.25 times as much.");
    EXPECT_NUMBER(summary, "groups.0.cells.0.lbo.wall.median", 2);
    EXPECT_NUMBER(summary, "groups.1.cells.1.lbo.wall.median", 1.2);
    EXPECT_NUMBER(summary, "groups.0.cells.0.lbo.cpu.median", 392.0 / 116);
    expect_output("compare --out r", TRI_OK, "206.0 [203.0, 209.0] ~");
    run_shell("grep -q ',200.0,197.0,203.0,best,' r/summary.csv");
}

Test(compare, verdict_is_unknown_with_too_few_runs) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 5 --out r");
    set_run_metrics(0, 5, 10, 1);
    set_run_metrics(1, 5, 1000, 1);
    EXPECT_STRING(run_with_json("compare --out r"), "groups.0.cells.1.metrics.wall_ms.verdict", "unknown");
    expect_output("compare --out r", TRI_OK,
                  "With 5, the interval shown is the range, which contains the true median with 94%");
}

Test(compare, one_failed_run_suppresses_the_medians) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 2 --out r");
    run_shell(
        "sed -i 's/\"ok\"/\"failed\", \"message\": \"broken\"/; s/\"result\"/\"was\"/' r/runs/1-1.json");
    expect_output("compare --out r", TRI_VIOLATION, "FAILED in 1 of 2 runs: broken");
    cr_expect_eq(
        json_object_size(find_json_value(load_json_file("r/summary.json"), "groups.0.cells.1.metrics")), 0);
}

Test(compare, csv_escapes_names_that_resemble_formulas) {
    run_with_json("compare --config '@SUM(A1),\"x\"=-Xmn4m' --config '+1=-Xmn4m' " SMALL_RUN_OPTIONS
                  "--runs 1 --out r");
    run_shell("grep -qF \",\\\"'@SUM(A1),\\\"\\\"x\\\"\\\"\\\",\" r/summary.csv");
    run_shell("grep -qF \",'+1,\" r/runs.csv");
    expect_bad_input("compare --config 'a\nb=-Xmn4m' " SMALL_RUN_OPTIONS "--out s", "control characters");
}

/* ---- Joined HotSpot runs ---- */

static void write_hotspot_lines(const char *path, int scale, int heap_mib) {
    const char *const checksum = get_json_string(run_with_json("run splay --scale 1"), "checksum");
    FILE *const file = fopen(path, "w");
    TRI_CHECK(file, "cannot create %s", path);
    fputs("\xEF\xBB\xBF", file);
    for (int i = 0; i < 3; i++)
        fprintf(file,
                "{\"workload\": \"splay\", \"threads\": 1, \"scale\": %d, \"seed\": 1, \"length\": 1, "
                "\"wall_ms\": %d, "
                "\"checksum\": \"%s\", \"collector\": \"g1\", \"heap_mib\": %d, \"pause_total_ms\": "
                "500.0}\r\n\r\n",
                scale, 999 + i, checksum, heap_mib);
    fclose(file);
}

Test(compare, joined_lines_are_grouped_by_heap_size) {
    write_hotspot_lines("same", 1, 16);
    write_hotspot_lines("larger", 1, 64);
    run_with_json(COMPARE_TWO_COLLECTORS "--heaps 16m --runs 1 --join same --out r");
    const json_t *const summary = run_with_json("compare --out r --join same --join tuned=@larger");
    EXPECT_STRING(summary, "groups.0.cells.2.contender", "hotspot-g1");
    EXPECT_NUMBER(summary, "groups.0.cells.2.runs", 3);
    EXPECT_NUMBER(summary, "groups.0.cells.2.lbo.wall.median", 2);
    EXPECT_STRING(summary, "groups.1.heap", "64m");
    EXPECT_STRING(summary, "groups.1.cells.0.contender", "tuned");
    EXPECT_NUMBER(summary, "finished_runs", 2);
    cr_expect_null(find_json_value(summary, "groups.0.cells.2.metrics.metered_p99_us"));
    cr_expect_null(find_json_value(summary, "groups.0.cells.2.metrics.stall_max_ms"));
}

Test(compare, invalid_or_mismatched_joined_lines_are_rejected) {
    run_with_json(COMPARE_TWO_COLLECTORS "--prepare --out r");
    write_hotspot_lines("scaled", 2, 16);
    expect_bad_input("compare --out r --join scaled", "scaled:1: its scale is 2, and the comparison's is 1");
    write_hotspot_lines("cut", 1, 16);
    run_shell("echo '{\"workload\": \"spl' >>cut; : >empty; echo '{\"workload\": 1}' >odd");
    expect_bad_input("compare --out r --join odd", "'workload': Expected string");
    expect_bad_input("compare --out r --join cut", "cut:7: not a line from scripts/hotspot");
    expect_bad_input("compare --out r --join empty", "empty is empty");
    cr_expect(access("r/joined", F_OK) != 0);
}

/* ---- The output directory ---- */

Test(compare, killed_comparison_resumes_without_changing_finished_runs) {
    run_shell("\"$TRICOLOR\" " COMPARE_TWO_COLLECTORS "--rates 20000 --runs 6 --out r 2>/dev/null & "
              "while ! test -e r/runs/1-0.json; do kill -0 $! || exit 1; sleep 0.01; done; "
              "kill -9 $!; wait; cksum r/runs/*.json >before");
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_NUMBER(summary, "finished_runs", 12);
    run_shell("cksum $(cut -d' ' -f3 before) | cmp -s - before");
}

Test(compare, accepts_pasted_options_and_collector_names_in_any_case) {
    const json_t *const summary = run_with_json(
        "compare --collectors Serial 'java -Xmx26m Main input' " SMALL_RUN_OPTIONS "--runs 1 --out first");
    EXPECT_STRING(summary, "plan.options.0", "-Xmx26m");
    EXPECT_NUMBER(summary, "groups.0.cells.0.heap_mib", 26);
    expect_bad_input("compare --collectors g1,G1 --workloads idle --out second", "'g1' is given twice");
}

Test(compare, moved_directory_repeats_without_the_original_input_files) {
    write_text_file("my options", "\xEF\xBB\xBF# tuned\r\n-XX:VMOptionsFile=inner\r\n");
    write_text_file("inner", "-XX:+UseParallelGC -XX:Flags=flags");
    write_text_file("flags", "MaxHeapSize=26m");
    setenv("JAVA_TOOL_OPTIONS", "-Xms26m", 1);
    run_with_json("compare --config 'mine=@my options' " SMALL_RUN_OPTIONS "--runs 1 --prepare --out first");
    setenv("JAVA_TOOL_OPTIONS", "-Xmx48m", 1);
    run_shell("rm 'my options' inner flags && mv first moved");
    const json_t *const summary = run_with_json("compare --repeat moved --out again");
    EXPECT_STRING(summary, "groups.0.cells.0.collector", "parallel");
    EXPECT_NUMBER(summary, "groups.0.cells.0.heap_mib", 26);
    EXPECT_STRING(summary, "plan.options.0", "-Xms26m");
    run_shell("echo NewRatio=1 | tee -a moved/inputs/*/flags >/dev/null");
    expect_bad_input("compare --out moved", "has changed since the comparison began");
}

Test(compare, a_profile_is_copied_and_named_after_its_file) {
    write_text_file("my shop.json", "{\"live\": \"4m\", \"allocate\": \"16m\"}");
    run_with_json(
        "compare --collectors serial --profiles 'my shop.json' --heaps 3x --runs 1 --prepare --out r");
    write_text_file("my shop.json", "{\"lives\": 1}");
    expect_bad_input("compare --collectors serial --profiles 'my shop.json' --out s", "lives");
    const json_t *const summary = run_with_json("compare --out r");
    EXPECT_STRING(summary, "groups.0.workload", "my shop");
    EXPECT_STRING(summary, "groups.0.cells.0.status", "ok");
    cr_expect_geq(get_json_number(find_json_value(summary, "minimum_heaps.0"), "heap_mib"), 4);
}

Test(compare, directory_with_another_plan_or_unrelated_files_is_not_modified) {
    write_text_file("mine", "-Xmn4m");
    run_with_json(COMPARE_TWO_COLLECTORS "@mine --runs 1 --out r");
    run_shell("mkdir unrelated && echo original >unrelated/summary.csv && cp -r r r.old && cp -r unrelated "
              "unrelated.old");
    expect_bad_input(COMPARE_TWO_COLLECTORS "@mine --runs 2 --out r", "differs in its 'runs'");
    write_text_file("mine", "-Xmn6m");
    expect_bad_input(COMPARE_TWO_COLLECTORS "@mine --runs 1 --out r", "differs in its 'options'");
    expect_bad_input(COMPARE_TWO_COLLECTORS "--out unrelated", "contains other files");
    expect_bad_input("stress --runs 1 --out r", "not a tricolor-campaign file");
    expect_bad_input(COMPARE_TWO_COLLECTORS "--out mine/below", "Not a directory");
    run_shell("diff -r r r.old && diff -r unrelated unrelated.old");
}

Test(compare, invalid_stored_file_is_reported) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 1 --out good");
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 1 --seed 2 --out other");
    const char *const cases[][2] = {
        {": >r/runs/0-0.json", "r/runs/0-0.json is empty"},
        {"truncate -s 99 r/runs/0-0.json", "not a tricolor-run file"},
        {"echo '[1]' >r/runs/notes", "r/runs/notes is not a tricolor-run file"},
        {"cp other/runs/0-0.json r/runs", "belongs to another comparison"},
        {"cp r/runs/0-0.json r/runs/copy.json", "would count twice"},
        {"sed -i 's/\"cell\": 0/\"cell\": 9/' r/runs/0-0.json", "is damaged"},
        {"sed -i 's/\"version\": 1/\"version\": 2/' r/plan.json", "has format version 2"},
        {"sed -i 's/\"heaps\"/\"heapz\"/' r/plan.json", "'heaps' is missing"},
        {"sed -i 's/\"p99_us\"/\"p99\"/' r/runs/0-0.json", "0-0.json is damaged: its 'p99_us' is missing"},
        {"sed -i 's/\"round\": 0/\"round\": \"0\"/' r/runs/0-0.json", "Expected integer, got string"},
        {"sed -i 's/\"ok\"/\"okay\"/' r/runs/0-0.json", "its 'status' is missing or wrong"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        run_shell("rm -rf r && cp -r good r && %s", cases[i][0]);
        expect_bad_input("compare --out r", cases[i][1]);
    }
}

Test(compare, failed_write_preserves_existing_files) {
    run_with_json(COMPARE_TWO_COLLECTORS "--runs 3 --out r");
    run_shell("cp -r r r.old");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, limit.rlim_max});
    const struct cli_result run = run_cli("compare --out r");
    setrlimit(RLIMIT_FSIZE, &limit);
    expect_failure(&run, TRI_BAD_INPUT, "cannot write r/runs.csv: File too large");
    run_shell("diff -r r r.old");
}

/* ---- Shards ---- */

Test(compare, shards_are_disjoint_and_merge_by_copying) {
    run_with_json(COMPARE_TWO_COLLECTORS "--heaps 16m,32m --runs 4 --prepare --out all");
    run_shell("for i in 1 2 3; do cp -r all $i; \"$TRICOLOR\" compare --out $i --shard $i/3 >log 2>&1 "
              "|| exit 1; done");
    run_shell("test $(ls [123]/runs/* | wc -l) = 16");
    expect_output("compare --out 2 --summarise", TRI_OK, "incomplete: 6 of 16");
    run_shell("for i in 1 2 3; do cp -r $i/. all; done");
    EXPECT_NUMBER(run_with_json("compare --out all --summarise"), "finished_runs", 16);
}

Test(compare, job_script_runs_shards_concurrently_and_does_not_expand_arguments) {
    run_shell("export SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=2 SLURM_ARRAY_TASK_COUNT=3; "
              "for i in 0 1 2; do (SLURM_ARRAY_TASK_ID=$i " JOB_ARRAY_SCRIPT
              " \"$TRICOLOR\" " COMPARE_TWO_COLLECTORS
              "--config '$(touch injected); *=-Xmn1m' --heaps 4x --runs 3 --out 'a `b`' >$i.log 2>&1 || "
              "touch injected) & done; wait");
    cr_expect(access("injected", F_OK) != 0);
    const json_t *const summary = load_json_file("a `b`/summary.json");
    EXPECT_NUMBER(summary, "finished_runs", 9);
    EXPECT_STRING(summary, "groups.0.cells.2.contender", "$(touch injected); *");
    run_shell("SLURM_ARRAY_TASK_ID=1 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=5 "
              "SLURM_ARRAY_TASK_COUNT=2 " JOB_ARRAY_SCRIPT
              " \"$TRICOLOR\" compare 2>&1 | grep -q 'has gaps'");
}

Test(compare, merged_campaign_shards_equal_the_unsharded_campaign) {
    skip_without_simulator();
    const double operations = get_json_number(run_with_json(STRESS_CAMPAIGN), "operations");
    EXPECT_NUMBER(run_with_json(STRESS_CAMPAIGN "--shard 1/3 --out r"), "schedules", 7);
    EXPECT_NUMBER(run_with_json(STRESS_CAMPAIGN "--shard 3/3 --out r"), "schedules", 6);
    expect_output("stress --merge r", TRI_BAD_INPUT, "2 of 3 shards");
    run_with_json(STRESS_CAMPAIGN "--shard 2/3 --out r");
    expect_output(STRESS_CAMPAIGN "--shard 2/3 --out r", TRI_OK, "had finished");
    const json_t *const merged = run_with_json("stress --merge r");
    EXPECT_NUMBER(merged, "schedules", 20);
    EXPECT_NUMBER(merged, "operations", operations);
    expect_bad_input(STRESS_CAMPAIGN "--shard 1/4 --out r", "differs in its 'shards'");
    expect_bad_input("stress --scenario lost-object --shard 1/2", "not a --scenario");
}

Test(compare, shard_failure_is_saved_and_can_be_replayed) {
    skip_without_simulator();
    expect_output(
        "stress --collector cms --inject attach-during-pause --mode simulate --runs 5000 --shard 2/2 --out r",
        TRI_VIOLATION, "r/shard-2-failure-1.json");
    run_shell("mv r moved");
    expect_output("stress --merge moved", TRI_VIOLATION, "moved/shard-2-failure-1.json");
    expect_output("stress --replay moved/shard-2-failure-1.json", TRI_VIOLATION, "Replayed exactly");
}
