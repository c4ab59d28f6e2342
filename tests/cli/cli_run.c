/* Tests the defaults of `tricolor run`, and its JSON and text output. */
#include "support/cli_harness.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* This run is long enough, and its heap small enough, for complete concurrent cycles to occur in the timed
 * part. */
#define RUN_WITH_CYCLES "run window --scale 5 --length 3 -Xmx32m"

static const char *get_concurrent_collector_name(void) {
    return find_collector_with_traits(TRI_CONCURRENT, TRI_CONCURRENT)->name;
}

static double run_and_get_number(const char *arguments, const char *key) {
    const struct cli_result run = run_cli("run --json %s", arguments);
    json_t *const json = parse_cli_json(&run);
    const double number = get_json_number(json, key);
    json_decref(json);
    return number;
}

static void expect_ascending(const json_t *json, const char *const *keys) {
    for (; keys[1]; keys++)
        cr_expect_leq(get_json_number(json, keys[0]), get_json_number(json, keys[1]), "%s > %s", keys[0],
                      keys[1]);
}

#define EXPECT_ASCENDING(json, ...) expect_ascending(json, (const char *const[]){__VA_ARGS__, nullptr})

/* Checks each phase and its steps, and returns the total milliseconds of the stop-the-world phases. */
static double check_phases_and_sum_pauses(const json_t *phases) {
    cr_assert(json_is_array(phases));
    double total_ms = 0;
    for (size_t i = 0; i < json_array_size(phases); i++) {
        const json_t *const phase = json_array_get(phases, i);
        cr_expect_str_not_empty(get_json_string(phase, "name"));
        cr_expect_geq(get_json_number(phase, "count"), 1);
        cr_expect(json_is_boolean(json_object_get(phase, "stw")));
        EXPECT_ASCENDING(phase, "median_ms", "p99_ms", "max_ms", "total_ms");
        cr_expect_leq(check_phases_and_sum_pauses(json_object_get(phase, "steps")),
                      get_json_number(phase, "total_ms") + 0.01);
        total_ms += json_is_true(json_object_get(phase, "stw")) ? get_json_number(phase, "total_ms") : 0;
    }
    return total_ms;
}

TestSuite(run, .timeout = TRI_TEST_SECONDS);

Test(run, defaults_to_one_thread_and_the_standard_workload) {
    const struct cli_result run = run_cli("run splay --json");
    json_t *const json = parse_cli_json(&run);
    cr_expect_eq(get_json_number(json, "threads"), 1);
    cr_expect_eq(get_json_number(json, "scale"), 100);
    cr_expect_eq(get_json_number(json, "seed"), 1);
    cr_expect_eq(get_json_number(json, "length"), 1);
    cr_expect_eq(get_json_number(json, "heap_mib"), 288);
    cr_expect_str_eq(get_json_string(json, "checksum"), "ee93d6a3969c9f0b");
    json_decref(json);
}

Test(run, text_output_aligns_its_values) {
    const struct cli_result run = run_cli("run idle --scale 1");
    for (const char *line = strstr(run.out, "Throughput"); *line != '\n'; line = strchr(line, '\n') + 1)
        cr_expect(line[strlen("Utilisation")] == ' ' && line[strlen("Utilisation ")] != ' ', "%s", line);
}

Test(run, accepts_options_in_any_order_and_reports_them) {
    const struct cli_result run = run_cli(
        "run --seed=18446744073709551615 -cp trees --length 2 idle -Xmx24m --json --threads=3 --scale 1");
    json_t *const json = parse_cli_json(&run);
    expect_substring(run.out, "\"seed\":18446744073709551615,");
    cr_expect_str_eq(get_json_string(json, "workload"), "idle");
    cr_expect_eq(get_json_number(json, "threads"), 3);
    cr_expect_eq(get_json_number(json, "length"), 2);
    cr_expect_eq(get_json_number(json, "heap_mib"), 24);
    json_decref(json);
}

Test(run, the_default_heap_follows_the_scale_and_is_pre_touched) {
    cr_expect_eq(run_and_get_number("idle --scale 10 --threads 8", "heap_mib"), 6 + 8 * 32);
    cr_expect_geq(run_and_get_number("idle --scale 1 --threads 8", "max_rss_mib"), 256);
    cr_expect_lt(run_and_get_number("idle --scale 1 --threads 8 -XX:-AlwaysPreTouch", "max_rss_mib"), 256);
    cr_expect_lt(run_and_get_number("idle --scale 1 -Xms256m -Xmx256m", "max_rss_mib"), 256);
}

Test(run, the_command_line_overrides_the_environment) {
    setenv("JAVA_TOOL_OPTIONS", "-Xmx48m", true);
    cr_expect_eq(run_and_get_number("idle --scale 1", "heap_mib"), 48);
    cr_expect_eq(run_and_get_number("idle --scale 1 -Xmx40m", "heap_mib"), 40);
}

Test(run, pasted_options_apply_on_the_command_line) {
    cr_expect_eq(run_and_get_number("idle --scale 1 '-Da=b -Xmx40m'", "heap_mib"), 40);
    cr_expect_eq(run_and_get_number("idle --scale 1 export JAVA_OPTS='-ea -Xmx40m'", "heap_mib"), 40);
    cr_expect_eq(run_and_get_number("java -Xmx40m com.example.Main idle --scale 1", "heap_mib"), 40);
    const struct cli_result run = run_cli("run idle java -Xmx40m -jar app.jar --port 80");
    expect_failure(&run, TRI_BAD_INPUT, "put the whole java command in quotes");
}

Test(run, the_collector_option_overrides_the_flags) {
    const char *const chosen = find_collector_with_traits(TRI_COLLECTS, 0)->name;
    const struct cli_result run = run_cli("run idle --scale 1 --json --collector %s -XX:Collector=%s", chosen,
                                          get_concurrent_collector_name());
    json_t *const json = parse_cli_json(&run);
    cr_expect_str_eq(get_json_string(json, "collector"), chosen);
    json_decref(json);
}

Test(run, json_metrics_are_consistent) {
    const struct cli_result run =
        run_cli(RUN_WITH_CYCLES " --json --collector %s", get_concurrent_collector_name());
    json_t *const json = parse_cli_json(&run);
    EXPECT_ASCENDING(json, "p50_us", "p99_us", "p999_us", "p9999_us", "max_us");
    EXPECT_ASCENDING(json, "metered_p50_us", "metered_p99_us", "metered_p999_us", "metered_p9999_us",
                     "metered_max_us");
    EXPECT_ASCENDING(json, "p99_us", "metered_p99_us");
    EXPECT_ASCENDING(json, "max_us", "metered_max_us");
    EXPECT_ASCENDING(json, "pause_max_ms", "pause_total_ms", "stall_total_ms", "wall_ms");
    EXPECT_ASCENDING(json, "pause_max_ms", "stall_max_ms", "stall_total_ms");
    EXPECT_ASCENDING(json, "stalled_ms", "wall_ms");
    cr_expect_float_eq((get_json_number(json, "end_ns") - get_json_number(json, "start_ns")) / 1e6,
                       get_json_number(json, "wall_ms"), 0.001);
    cr_expect_gt(get_json_number(json, "cpu_ms"), 0);
    cr_expect_gt(get_json_number(json, "mutator_cpu_ms"), 0);
    cr_expect_gt(get_json_number(json, "pauses"), 0);
    const double phases_ms = check_phases_and_sum_pauses(json_object_get(json, "phases"));
    cr_expect_gt(phases_ms, 0);
    cr_expect_leq(phases_ms, get_json_number(json, "pause_total_ms") + 0.01);
    json_decref(json);
}

Test(run, metered_latency_at_a_fixed_rate_is_the_scheduled_latency) {
    const struct cli_result run = run_cli("run window --scale 1 --threads 2 --rate 2000000 --json");
    json_t *const json = parse_cli_json(&run);
    cr_expect(json_equal(json_object_get(json, "metered_latency"), json_object_get(json, "latency")));
    json_decref(json);
}

/* Every allocation is an assist, and the threads wait for each other's lock and for CPUs. */
Test(run, gc_cpu_time_excludes_waiting) {
    const struct cli_result run = run_cli("run window --scale 2 --threads 16 -Xms32m -Xmx32m -XX:-UseTLAB "
                                          "-XX:PretenureSizeThreshold=256 --collector cms --json");
    json_t *const json = parse_cli_json(&run);
    EXPECT_ASCENDING(json, "gc_cpu_ms", "cpu_ms");
    const json_t *const counters = json_object_get(json, "counters");
    for (size_t i = 0; i < json_array_size(counters); i++)
        if (strcmp(get_json_string(json_array_get(counters, i), "name"), "mutator-gc-cpu") == 0)
            cr_expect_leq(get_json_number(json_array_get(counters, i), "value") / 1e6,
                          get_json_number(json, "mutator_cpu_ms"));
    json_decref(json);
}

Test(run, peak_resident_memory_excludes_the_parent_process) {
    constexpr size_t PARENT_MIB = 256;
    void *const memory = mmap(nullptr, PARENT_MIB * TRI_MIB, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    cr_assert_neq(memory, MAP_FAILED);
    cr_expect_lt(run_and_get_number("idle --scale 1 -Xmx8m", "max_rss_mib"), PARENT_MIB);
    munmap(memory, PARENT_MIB * TRI_MIB);
}

Test(run, reports_whether_it_fell_behind_the_rate) {
    static const struct {
        const char *options;
        bool is_behind_rate;
    } cases[] = {{"", false}, {"--rate 2000000000", true}};
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        const struct cli_result run = run_cli("run window --scale 1 --json %s", cases[i].options);
        json_t *const json = parse_cli_json(&run);
        cr_expect_eq(json_object_get(json, "is_behind_rate"), json_boolean(cases[i].is_behind_rate));
        json_decref(json);
    }
}

Test(run, reports_the_build_id_of_its_executable) {
    const struct cli_result run = run_cli("run idle --scale 1 --json");
    json_t *const json = parse_cli_json(&run);
    char expected[128];
    snprintf(expected, sizeof expected, "Build ID: %s\n",
             get_json_string(json_object_get(json, "build"), "id"));
    const struct cli_result notes = run_executable("readelf", "--notes " TRI_TEST_CLI);
    expect_substring(notes.out, expected);
    json_decref(json);
}

/* The set-up alone fills this young generation several times. */
Test(run, statistics_exclude_set_up_and_warm_up) {
    const struct cli_result run =
        run_cli("run cache --scale 5 -Xmn4m --json -Xlog:safepoint --collector %s",
                find_collector_with_traits(TRI_GENERATIONAL, TRI_GENERATIONAL)->name);
    json_t *const json = parse_cli_json(&run);
    double logged_count = 0;
    for (const char *line = run.err; (line = strstr(line, "threads were stopped")); line++)
        logged_count++;
    cr_expect_gt(get_json_number(json, "pauses"), 0);
    cr_expect_lt(get_json_number(json, "pauses"), logged_count - 5);
    json_decref(json);
}

Test(run, json_output_moves_the_log_to_stderr) {
    const struct cli_result text_run = run_cli("run idle --scale 1 -Xlog:gc");
    expect_substring(text_run.out, "Using ");
    const struct cli_result json_run = run_cli("run idle --scale 1 -Xlog:gc --json");
    json_decref(parse_cli_json(&json_run));
    expect_substring(json_run.err, "Using ");
}

/* RLIMIT_STACK sets the stack size of new threads, here to the whole address space. qemu ignores the limit.
 */
Test(run, a_thread_that_cannot_start_is_a_clear_error, .disabled = TRI_IS_CROSS_COMPILED) {
    const struct rlimit stack = {.rlim_cur = (rlim_t)1 << 48, .rlim_max = RLIM_INFINITY};
    cr_assert_eq(setrlimit(RLIMIT_STACK, &stack), 0);
    const struct cli_result run = run_cli("run idle --scale 1 --threads 2 -XX:-UsePerfData --collector %s",
                                          find_collector_with_traits(TRI_COLLECTS, 0)->name);
    expect_failure(&run, TRI_BAD_INPUT, "cannot start the thread 'mutator'");
}

Test(run, text_output_lists_each_phase) {
    const struct cli_result run = run_cli(RUN_WITH_CYCLES " --collector %s", get_concurrent_collector_name());
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    static const char *const substrings[] = {
        "million ops/s", "p99.9",     "\nMetered us ",          "\nPauses ",       "\nStalls ",
        "\nStopped ",    "median ms", "\n  time-to-safepoint ", "\n  all pauses ", "\nConcurrent "};
    const char *rest = run.out;
    for (size_t i = 0; i < TRI_COUNT(substrings); i++) {
        rest = strstr(rest, substrings[i]);
        cr_assert_not_null(rest, "'%s' is missing or out of order in:\n%s", substrings[i], run.out);
    }
}
