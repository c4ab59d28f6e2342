/* Opens reports in headless Chromium, and checks the page snapshots that support/probe.js takes. */
#include "support/report_harness.h"

#include <unistd.h>

TestSuite(report_page, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

static const char *get_string_at(const json_t *root, const char *path) {
    return json_string_value(get_json_at_path(root, path));
}

static json_int_t get_integer_at(const json_t *root, const char *path) {
    return json_integer_value(get_json_at_path(root, path));
}

/* Checks the invariants that apply to every snapshot of every page. */
static void expect_valid_snapshot(const json_t *snapshot) {
    cr_expect(json_is_false(get_json_at_path(snapshot, "hasBadNumber")), "%s",
              get_string_at(snapshot, "text"));
    cr_expect_eq(get_integer_at(snapshot, "injectedElements"), 0);
    expect_substring(get_string_at(snapshot, "text"), "do not predict a JVM's performance");
    const char *title;
    const json_t *figure;
    json_object_foreach ((json_t *)get_json_at_path(snapshot, "figures"), title, figure) {
        cr_expect_str_not_empty(get_string_at(figure, "saved"), "'%s' was not saved as a complete SVG file",
                                title);
        cr_expect_eq(get_integer_at(figure, "unreadableTexts"), 0, "%s", title);
        cr_expect_eq(get_integer_at(figure, "wrongTooltips"), 0, "%s", title);
    }
}

/* Adds probe.js to page.html, and loads `path`, which is that page or has it in a frame. */
static json_t *open_page(const char *path) {
    run_shell("{ echo '<script>'; cat '%s/tests/support/probe.js'; echo '</script>'; } >>page.html",
              TRI_TEST_SOURCE_DIR);
    run_shell("HOME=$PWD timeout 120 chromium --headless %s --disable-gpu --no-first-run "
              "--disable-background-networking "
              "--disable-component-update --disable-sync --host-resolver-rules='MAP * ~NOTFOUND' "
              "--user-data-dir=profile --window-size=1300,900 --dump-dom "
              "\"file://$PWD/%s\" >seen 2>log "
              "|| { cat log; false; }",
              geteuid() == 0 ? "--no-sandbox" : "", path);
    char *const document = read_text_file("seen");
    const char *const start = strstr(document, "{\"opened\"");
    cr_assert_not_null(start, "the page contains no output from probe.js");
    json_t *const snapshots = json_loads(start, JSON_DISABLE_EOF_CHECK, nullptr);
    free(document);
    cr_expect_str_empty(get_string_at(snapshots, "errors"));
    const char *name;
    const json_t *snapshot;
    json_object_foreach (snapshots, name, snapshot)
        if (json_is_object(snapshot))
            expect_valid_snapshot(snapshot);
    return snapshots;
}

static void expect_no_substring(const char *text, const char *substring) {
    cr_expect_null(strstr(text, substring), "'%s' is in '%s'", substring, text);
}

static json_t *open_report(const char *inputs) {
    generate_report_page(inputs);
    return open_page("page.html");
}

Test(report_page, draws_a_recording) {
    json_t *const snapshots = open_report(FIXTURE);
    const char *const findings = get_string_at(snapshots, "opened/findings");
    expect_substring(findings, "The longest pause, 5.17 ms, was young at ");
    expect_substring(findings, "caused by G1 Evacuation Pause. Its step evacuate took 98% of it.");
    expect_substring(findings, "33.3 ms in 19 pauses");
    expect_substring(findings, "11.9 ms at worst");
    expect_substring(get_string_at(snapshots, "opened/tiles"),
                     "76.7 ms|19|5.17 ms|43%|11 ms|64.6 ms|8.65 ms|23.7 ms");
    expect_substring(findings, "paused or stalled for up to 11 ms at a time, and up to 64.6 ms in total.");
    cr_expect_str_eq(get_string_at(snapshots, "opened/scope"),
                     "The findings cover only the timed part, from 0.011 s to 0.087 s.");
    expect_substring(get_string_at(snapshots, "opened/cells"), "barrier-slow-paths|");
    cr_expect_str_empty(get_string_at(snapshots, "opened/warnings"));

    const json_t *const figures = get_json_at_path(snapshots, "opened/figures");
    const char *const titles[] = {"Phases and threads",
                                  "Length of each pause",
                                  "Heap occupancy",
                                  "Map of the heap",
                                  "Pause percentiles",
                                  "Latency percentiles",
                                  "Minimum mutator utilisation",
                                  "Predicted against actual pauses",
                                  "Stopped, by phase",
                                  "Concurrent work and stalls",
                                  "Pauses, by worker",
                                  "Tasks, by worker"};
    for (size_t i = 0; i < TRI_COUNT(titles); i++)
        cr_expect_gt(get_integer_at(get_json_at_path(figures, titles[i]), "shapes"), 1, "%s", titles[i]);
    expect_substring(get_string_at(figures, "Phases and threads/text"), "mutator 1|mutator 2");
    cr_expect_eq(get_integer_at(figures, "Length of each pause/dots"), 19);
    cr_expect_eq(get_integer_at(figures, "Predicted against actual pauses/dots"), 17);
    cr_expect_str_eq(get_string_at(figures, "Heap occupancy/keys"),
                     "used|capacity|eden|survivor|old|humongous");
    cr_expect_str_eq(get_string_at(figures, "Heap occupancy/saved"), "heap-occupancy.svg");

    /* Zooming one plot zooms the others. */
    const json_int_t visible_pause_count =
        get_integer_at(snapshots, "dragged/figures/Length of each pause/dots");
    cr_expect(visible_pause_count > 1 && visible_pause_count < 10, "%d pauses", (int)visible_pause_count);
    expect_substring(get_string_at(snapshots, "zoomed/figures/Phases and threads/labels"), "young|evacuate");
    expect_substring(get_string_at(snapshots, "tooltip"), "world stopped: young 5.17 ms at ");
    expect_substring(get_string_at(snapshots, "tooltip"), "cause: G1 Evacuation Pause");
    expect_substring(get_string_at(snapshots, "laneTooltips"),
                     "GC(7) 5.12 ms at 0.034 s cause: G1 Evacuation Pause");
    expect_substring(get_string_at(snapshots, "laneTooltips"),
                     "worker 1: roots 270 ns remembered-sets 25.6 µs copying 877 µs termination 71 ns");
    cr_expect_geq(get_integer_at(snapshots, "zoomed/figures/Phases and threads/parts"), 4);
    cr_expect_str_eq(get_string_at(snapshots, "toggled/figures/Length of each pause/yAxis"),
                     "10 ms|1 ms|100 µs|10 µs|Pause");
    cr_expect_eq(get_integer_at(snapshots, "narrow/figures/Length of each pause/dots"),
                 get_integer_at(snapshots, "zoomed/figures/Length of each pause/dots"),
                 "resizing reset the zoom");

    cr_expect_gt(get_integer_at(figures, "Map of the heap/used"), 50);
    cr_expect_eq(get_integer_at(snapshots, "changed/figures/Map of the heap/used"), 0,
                 "the heap began empty");
    json_decref(snapshots);
}

Test(report_page, compares_recordings_and_warns_of_incomplete_ones) {
    run_shell("head -n 300 " FIXTURE " >cut.json; head -n 2 " FIXTURE " >stub.json");
    cr_assert_eq(run_cli("run splay -Xmx8m --record failed.json").status, TRI_OUT_OF_MEMORY);
    json_t *const snapshots = open_report(FIXTURE " cut.json failed.json stub.json");
    const char *const warnings = get_string_at(snapshots, "opened/warnings");
    expect_substring(warnings, "cut.json is truncated after ");
    expect_substring(warnings, "failed.json records a failed run: ");
    expect_substring(warnings, "stub.json has no timed part");
    const json_t *const figures = get_json_at_path(snapshots, "opened/figures");
    cr_expect_str_eq(get_string_at(figures, "Pause percentiles/keys"), "recording-version-1|cut|failed");
    cr_expect_eq(get_integer_at(figures, "Pause percentiles/lines"), 3);
    cr_expect_eq(get_integer_at(figures, "Minimum mutator utilisation/lines"), 3);
    cr_expect_eq(get_integer_at(figures, "Latency percentiles/lines"), 1);
    expect_substring(get_string_at(snapshots, "changed/findings"), "No stop-the-world pause was recorded");
    json_decref(snapshots);
}

/* Writes a recording that starts with its timed part, and has one safepoint with three collections. The
 * longest phase is "full", but the longest step is in a "young" phase, and the two "mark" steps together are
 * longer. */
static void write_multiple_collections(const char *path) {
    run_shell("head -n 2 " FIXTURE " >%s", path);
    FILE *const file = fopen(path, "a");
    cr_assert_not_null(file);
    fputs("{\"ph\":\"i\",\"cat\":\"run\",\"name\":\"timed-start\",\"ts\":0},\n", file);
    fputs("{\"ph\":\"i\",\"cat\":\"part\",\"name\":\"roots\",\"tid\":1,\"ts\":1500,"
          "\"args\":{\"gc\":0,\"parent\":\"young\",\"worker\":0,\"busy_us\":500}},\n",
          file);
    const struct {
        const char *kind, *name;
        int start_ms, length_ms, gc;
        const char *args;
    } spans[] = {
        {"step", "copy", 1, 5, 0, "\"parent\":\"young\""},
        {"pause", "young", 1, 5, 0, "\"cause\":\"Allocation Failure\",\"before\":8192,\"after\":4096"},
        {"step", "mark", 6, 4, 1, "\"parent\":\"full\""},
        {"pause", "full", 6, 6, 1, "\"cause\":\"Ergonomics\",\"before\":4096,\"after\":2048"},
        {"step", "mark", 12, 4, 2, "\"parent\":\"full\""},
        {"pause", "full", 12, 5, 2, "\"cause\":\"Last Resort\",\"before\":2048,\"after\":1024"},
        {"safepoint", "Collect", 0, 18, 0, "\"stop_us\":1000"},
    };
    for (size_t i = 0; i < TRI_COUNT(spans); i++)
        fprintf(file,
                "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"tid\":1,\"ts\":%d,\"dur\":%d,\"args\":{"
                "\"gc\":%d,%s}},\n",
                spans[i].kind, spans[i].name, 1000 * spans[i].start_ms, 1000 * spans[i].length_ms,
                spans[i].gc, spans[i].args);
    fclose(file);
}

Test(report_page, describes_a_pause_with_several_collections_or_without_its_end) {
    write_multiple_collections("whole.json");
    run_shell("head -n 5 whole.json >step.json; head -n 6 whole.json >pause.json");
    json_t *const snapshots = open_report("whole.json step.json pause.json");
    expect_substring(get_string_at(snapshots, "opened/findings"),
                     "caused by Ergonomics. It held 3 collections. Its step copy (in young) took 28% of it. "
                     "Heap usage changed from 8 KiB to 1 KiB.");
    const char *const cells = get_string_at(snapshots, "opened/cells");
    expect_substring(cells, "18 ms|full (of 3 collections)|Ergonomics|copy (in young), 5 ms|");
    expect_substring(cells, "step|splay under g1|6 ms|1|5 ms|83%|5 ms|5 ms|");
    expect_substring(get_string_at(snapshots, "opened/warnings"), "pause.json ends during a pause");
    expect_no_substring(get_string_at(snapshots, "opened/warnings"), "whole.json ends during a pause");
    expect_substring(get_string_at(snapshots, "changed/findings"),
                     "5 ms, was young at 0.001 s, caused by Allocation Failure.");
    expect_no_substring(get_string_at(snapshots, "changed/findings"), "No stop-the-world pause");
    json_decref(snapshots);
}

/* The three runs have the same number of operations. */
Test(report_page, distinguishes_different_work_and_kinds_of_latency) {
    run_shell("sed 's/\"scale\":2,/\"scale\":4,\"stall_max_ms\":50,\"stall_total_ms\":70,"
              "\"metered_latency\":[[20000,90],[30000,10]],/' " FIXTURE " >scale.json");
    run_shell("sed 's/\"rate\":null/\"rate\":5000,\"is_behind_rate\":true/' " FIXTURE " >rate.json");
    json_t *const snapshots = open_report("scale.json " FIXTURE " rate.json");
    const char *const findings = get_string_at(snapshots, "opened/findings");
    expect_substring(findings, "did not all do the same work: they differ in scale, rate.");
    expect_substring(findings, "to 50 ms in scale.");
    expect_substring(findings, "up to 50 ms at a time, and up to 70 ms in total.");
    expect_substring(findings, "Metered latency was at most 30 ms in 99% of samples");
    expect_substring(get_string_at(snapshots, "opened/warnings"), "rate.json records a run that fell behind");
    cr_expect_str_eq(get_string_at(snapshots, "opened/figures/Metered latency percentiles/keys"),
                     "scale|rate");
    cr_expect_eq(get_integer_at(snapshots, "opened/figures/Latency percentiles/lines"), 3);
    json_decref(snapshots);
}

#define MARKUP "</script><img src=x><!--"

Test(report_page, escapes_markup_in_names) {
    run_shell("sed -E 's,\"(splay|young|evacuate|copying|eden|mutator|allocated|MaxHeapSize|G1 Evac[^\"]*)\","
              "\"" MARKUP "\\1\\\\u0001\",g' " FIXTURE " >'<img src=x>\xff.json'");
    json_t *const snapshots = open_report("*.json");
    expect_substring(get_string_at(snapshots, "opened/title"), MARKUP "splay");
    expect_substring(get_string_at(snapshots, "opened/findings"), "was " MARKUP "young");
    expect_substring(get_string_at(snapshots, "opened/figures/Heap occupancy/keys"), MARKUP "eden");
    expect_substring(get_string_at(snapshots, "opened/cells"), MARKUP "allocated");
    expect_substring(get_string_at(snapshots, "opened/cells"), "<img src=x>?.json");
    expect_substring(get_string_at(snapshots, "tooltip"), MARKUP "young");
    json_decref(snapshots);
}

Test(report_page, draws_a_comparison_with_its_failures) {
    const struct cli_result run =
        run_cli("compare --collectors cms --config '<img>=-XX:+UseSerialGC' --workloads splay "
                "--scale 3 --heaps 2m,12m,16m --runs 2 --warmup 0 --out results");
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    json_t *const snapshots = open_report("results " FIXTURE);
    const json_t *const plot = get_json_at_path(snapshots, "opened/figures/Wall time: splay, 1 thread");
    cr_expect_str_eq(get_string_at(plot, "keys"), "cms|<img>|out of memory");
    cr_expect_eq(get_integer_at(plot, "errorBars"), 4);
    cr_expect_eq(get_integer_at(plot, "failures"), 2);
    expect_substring(get_string_at(snapshots, "opened/findings"), "Wall time had no winner in 2 settings");
    expect_substring(get_string_at(snapshots, "opened/findings"),
                     "cms gave no result in 1 of 3 settings (out of memory).");
    expect_no_substring(get_string_at(snapshots, "opened/findings"), "was lowest for");
    expect_substring(get_string_at(snapshots, "opened/cells"), "2m|cms|out of memory");
    expect_substring(get_string_at(snapshots, "opened/text"), "confidence level as low as 50%");
    expect_substring(get_string_at(snapshots, "opened/text"), "splay under g1");
    cr_expect_eq(get_integer_at(snapshots, "changed/figures/Longest pause: splay, 1 thread/errorBars"), 4);
    json_decref(snapshots);
}

#define LONG_NAME "g1 MaxGCPauseMillis=200 InitiatingHeapOccupancyPercent=45 G1HeapRegionSize="

/* The error bar reaches from half of `median` to twice `median`. */
static json_t *make_estimate(double median, const char *verdict) {
    return json_pack("{sf sf sf sf ss}", "median", median, "low", median / 2, "high", median * 2,
                     "confidence", 0.95, "verdict", verdict);
}

/* Each end of the first cell's error bars is at the height of another cell's median. */
static json_t *make_group(int heap_mib) {
    const char *const names[] = {LONG_NAME "1m", LONG_NAME "2m", "serial"};
    const double medians[] = {100, 200, 50};
    json_t *const cells = json_array();
    for (size_t i = 0; i < TRI_COUNT(names); i++) {
        const bool is_behind_rate = i == 2;
        const char *const verdict = is_behind_rate  ? "unranked"
                                    : !i            ? "best"
                                    : heap_mib == 4 ? "noise"
                                                    : "worse";
        json_array_append_new(
            cells, json_pack("{ss si ss si sb s{so so so so so so}}", "contender", names[i], "heap_mib",
                             heap_mib, "status", "ok", "runs", 6, "is_behind_rate", is_behind_rate, "metrics",
                             "wall_ms", make_estimate(medians[i], "unranked"), "pause_max_ms",
                             make_estimate(is_behind_rate ? 0 : 7, is_behind_rate ? "unranked" : "tied"),
                             "stall_max_ms", make_estimate(i ? 5000 : 2, verdict), "stall_total_ms",
                             make_estimate(medians[i], verdict), "p99_us", make_estimate(1, "unranked"),
                             "metered_p99_us", make_estimate(medians[i], verdict)));
    }
    return json_pack("{ss si si so s[] so}", "workload", "splay", "threads", 1, "rate", 9, "heap",
                     json_sprintf("%dm", heap_mib), "findings", "cells", cells);
}

/* Writes page.html for a comparison with heaps of 4, 6 and 256 MiB. */
static void write_synthetic_comparison_page(void) {
    generate_report_page(COMPARISON_FIXTURE);
    char *const page = read_text_file("page.html");
    const char *const start = strstr(page, "{\"version\"");
    cr_assert_not_null(start);
    json_auto_t *data = json_loads(start, JSON_DISABLE_EOF_CHECK, nullptr);
    json_object_set_new((json_t *)get_json_at_path(data, "comparisons/0"), "groups",
                        json_pack("[ooo]", make_group(4), make_group(6), make_group(256)));
    FILE *const file = fopen("page.html", "w");
    cr_assert_not_null(file);
    fwrite(page, 1, (size_t)(start - page), file);
    json_dumpf(data, file, JSON_COMPACT);
    fputs(strstr(start, "</script>"), file);
    fclose(file);
    free(page);
}

#define RATE_SETTING ": splay, 1 thread, 9 a second"

Test(report_page, follows_verdicts_and_separates_series) {
    write_synthetic_comparison_page();
    json_t *const snapshots = open_page("page.html");
    const char *const findings = get_string_at(snapshots, "opened/findings");
    expect_no_substring(findings, "Wall time");
    expect_substring(findings, "Longest pause had no winner in 3 settings");
    expect_substring(findings,
                     "Longest stall was lowest for " LONG_NAME "1m in 2 of 3 settings. Elsewhere no lead");
    expect_substring(findings, "Metered latency at 99% was lowest for " LONG_NAME "1m");
    expect_substring(findings, "serial fell behind its rate in 3 settings");
    expect_substring(get_string_at(snapshots, "opened/scope"), "only the timed part");
    expect_substring(get_string_at(snapshots, "opened/cells"), "|= 7 ms");
    expect_no_substring(get_string_at(snapshots, "opened/bestCells"), "7 ms");

    const json_t *const plot = get_json_at_path(snapshots, "opened/figures/Wall time" RATE_SETTING);
    cr_expect_str_eq(get_string_at(plot, "keys"), LONG_NAME "1m|" LONG_NAME "2m|serial|fell behind its rate");
    cr_expect_str_eq(get_string_at(plot, "xAxis"), "4|6|256|Heap (MiB, logarithmic)");
    cr_expect_str_eq(get_string_at(plot, "yAxis"), "400|300|200|100|0|Wall time (ms)");
    cr_expect_str_eq(get_string_at(snapshots, "toggled/figures/Wall time" RATE_SETTING "/yAxis"),
                     "1 s|500 ms|200 ms|100 ms|50 ms|20 ms|10 ms|Wall time");

    /* A pause metric is accompanied by the stalls. The menu's selection persists when the page is resized. */
    cr_expect_eq(json_object_size(get_json_at_path(snapshots, "narrow/figures")), 3);
    const json_t *const stalls = get_json_at_path(snapshots, "narrow/figures/Longest stall" RATE_SETTING);
    expect_substring(get_string_at(stalls, "xAxis"), "4|6|256|");
    expect_substring(get_string_at(stalls, "yAxis"), "10 s|1 s|100 ms|");
    json_decref(snapshots);
}

Test(report_page, menu_matches_plot_after_back) {
    write_synthetic_comparison_page();
    write_text_file("back.html", "<script>onload = () => setTimeout(() => history.back());</script>");
    /* The first frame's open document delays the load event, and therefore --dump-dom, until the probe is
     * done. */
    write_text_file(
        "frame.html",
        "<iframe></iframe><iframe src=page.html width=1250 height=800></iframe>"
        "<script>frames[0].document.open();"
        "onmessage = event => { document.body.append(event.data); frames[0].document.close(); };</script>");
    json_t *const snapshots = open_page("frame.html");
    char path[128];
    snprintf(path, sizeof path, "opened/figures/%s" RATE_SETTING, get_string_at(snapshots, "opened/menu"));
    cr_expect_eq(get_integer_at(get_json_at_path(snapshots, path), "errorBars"), 9);
    json_decref(snapshots);
}

#define SETTING ": splay, 1 thread, heap default"

Test(report_page, draws_speed_up_against_workers) {
    write_synthetic_scaling_results();
    cr_assert_eq(run_cli("scaling --out r").status, TRI_OK);
    generate_report_page("r");
    run_shell("cmp page.html r/scaling.html");
    json_t *const snapshots = open_page("page.html");
    const json_t *const figures = get_json_at_path(snapshots, "opened/figures");
    cr_expect_eq(json_object_size(figures), 5);
    cr_expect_str_eq(get_string_at(figures, "Total pause" SETTING "/keys"),
                     "cms|ideal|more threads than CPUs");
    cr_expect_str_eq(get_string_at(figures, "Concurrent phases of cms" SETTING "/keys"),
                     "mark|ideal|more threads than CPUs");
    const json_t *const steps = get_json_at_path(figures, "Steps of pauses of cms" SETTING);
    cr_expect_str_eq(get_string_at(steps, "keys"), "young: copy|young: plan|ideal|more threads than CPUs");
    cr_expect_eq(get_integer_at(steps, "lines"), 3);
    cr_expect_eq(get_integer_at(steps, "errorBars"), 6);
    cr_expect_eq(get_integer_at(steps, "oversubscribed"), 1);
    expect_substring(get_string_at(steps, "text"), "1|2|4|8|Workers");
    expect_substring(get_string_at(snapshots, "opened/findings"),
                     "the pauses of cms were 2.50× as fast (2.50× – 2.50×) with 4 workers");
    expect_substring(get_string_at(snapshots, "opened/findings"), "a serial fraction of 0.20.");
    expect_substring(get_string_at(snapshots, "opened/cells"), "mark|35 ms|1.25×1.00× – 1.50×|* 1.25×");
    expect_substring(get_string_at(snapshots, "opened/warnings"), "more workers than the 4 CPUs");
    json_decref(snapshots);
}
