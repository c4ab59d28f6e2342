/* Tests the input parsing, the page data and the error handling of `tricolor report`. */
#include "support/report_harness.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

TestSuite(report, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

/* Returns the digest of the first recording in page.html. */
static json_t *load_digest(void) {
    char *const page = read_text_file("page.html");
    const char *const start = strstr(page, "{\"version\"");
    cr_assert_not_null(start);
    json_t *const data = json_loads(start, JSON_DISABLE_EOF_CHECK, nullptr);
    json_t *const digest = json_deep_copy(get_json_at_path(data, "recordings/0"));
    json_object_del(digest, "path");
    json_decref(data);
    free(page);
    return digest;
}

static json_t *generate_digest(const char *path) {
    generate_report_page(path);
    return load_digest();
}

static double get_number_at(const json_t *root, const char *path) {
    return json_number_value(get_json_at_path(root, path));
}

/* Returns the first item of the array at `array_path` that has `kind` and, unless `name` is null, `name`. */
static const json_t *find_item(const json_t *digest, const char *array_path, const char *kind,
                               const char *name) {
    for (size_t i = 0; i < json_array_size(get_json_at_path(digest, array_path)); i++) {
        const json_t *const item = json_array_get(get_json_at_path(digest, array_path), i);
        if (strcmp(get_json_string(item, "kind"), kind) != 0)
            continue;
        if (!name || !strcmp(name, json_string_value(json_array_get(get_json_at_path(digest, "names"),
                                                                    (size_t)get_json_number(item, "name")))))
            return item;
    }
    cr_assert_fail("no %s %s among the %s", kind, name ? name : "", array_path);
    return nullptr;
}

static void expect_phase(const json_t *actual, const json_t *expected) {
    cr_expect_eq(get_json_number(actual, "count"), get_json_number(expected, "count"), "%s",
                 get_json_string(expected, "name"));
    cr_expect_float_eq(get_json_number(actual, "total") / 1e6, get_json_number(expected, "total_ms"), 0.002,
                       "%s", get_json_string(expected, "name"));
    cr_expect_float_eq(get_json_number(actual, "max") / 1e6, get_json_number(expected, "max_ms"), 0.002, "%s",
                       get_json_string(expected, "name"));
}

/* The run computes these statistics while it executes, and the report recomputes them from the events. */
Test(report, statistics_match_run_result) {
    json_t *const digest = generate_digest(FIXTURE);
    const json_t *const pauses = find_item(digest, "phases", "safepoint", nullptr);
    cr_expect_eq(get_json_number(pauses, "count"), get_number_at(digest, "result/pauses"));
    cr_expect_float_eq(get_json_number(pauses, "total") / 1e6, get_number_at(digest, "result/pause_total_ms"),
                       0.002);
    cr_expect_float_eq(get_number_at(digest, "worst/0/length") / 1e6,
                       get_number_at(digest, "result/pause_max_ms"), 0.002);

    const json_t *const phases = get_json_at_path(digest, "result/phases");
    expect_phase(find_item(digest, "phases", "stop", nullptr), json_array_get(phases, 0));
    size_t checked_count = 0;
    for (size_t i = 1; i < json_array_size(phases); i++) {
        const json_t *const phase = json_array_get(phases, i);
        if (json_is_true(get_json_at_path(phase, "stw"))) {
            expect_phase(find_item(digest, "phases", "pause", get_json_string(phase, "name")), phase);
            checked_count++;
        }
    }
    cr_expect_eq(checked_count, 7);

    const json_t *const curve = get_json_at_path(digest, "result/utilisation");
    cr_assert_eq(json_array_size(get_json_at_path(digest, "utilisation")), json_array_size(curve));
    for (size_t i = 0; i < json_array_size(curve); i++)
        cr_expect_float_eq(get_number_at(json_array_get(get_json_at_path(digest, "utilisation"), i), "1"),
                           get_json_number(json_array_get(curve, i), "minimum"), 0.0001);
    json_decref(digest);
}

Test(report, reads_recordings_of_every_collector) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const struct cli_result run =
            run_cli("run splay --scale 2 --length 3 -Xmx%2$s --json --collector %1$s --record %1$s",
                    (*collector)->name, (*collector)->traits & TRI_COLLECTS ? "16m" : "128m");
        json_t *const result = parse_cli_json(&run);
        json_t *const digest = generate_digest((*collector)->name);
        double pauses = 0;
        for (size_t i = 0; i < json_array_size(get_json_at_path(digest, "pauses")); i++)
            pauses += get_number_at(json_array_get(get_json_at_path(digest, "pauses"), i), "1");
        cr_expect_eq(pauses, get_json_number(result, "pauses"), "%s", (*collector)->name);
        cr_expect_gt(json_array_size(get_json_at_path(digest, "heap/rows")), 0, "%s", (*collector)->name);
        json_decref(digest);
        json_decref(result);
    }
}

static constexpr int PAUSE_COUNT = 40000;
static constexpr int LONG_PAUSE_INDEX = 23456;
static constexpr int PERIOD_US = 1000;
static constexpr int THREAD_COUNT = 40;

/* Writes 100 us pauses and one 900 us pause, each with a step, a stall and a heap sample. At other indexes
 * there is one long stall, one high sample and one large prediction error. */
static void write_long_recording(const char *path) {
    run_shell("head -n 2 " FIXTURE " >%s", path);
    FILE *const file = fopen(path, "a");
    cr_assert_not_null(file);
    for (int i = 0; i < PAUSE_COUNT; i++) {
        const char *const span =
            "{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"tid\":%d,\"ts\":%d,\"dur\":%d,\"args\":{%s}},\n";
        const int start_us = i * PERIOD_US;
        const int pause_us = i == LONG_PAUSE_INDEX ? 900 : 100;
        fprintf(file, span, "step", "brief", 1, start_us, 5, "\"parent\":\"tidy\"");
        fprintf(file, span, "pause", "tidy", 1, start_us, pause_us,
                i == 777 ? "\"predicted_us\":1" : "\"predicted_us\":200");
        fprintf(file, span, "safepoint", "Tidy", 1, start_us, pause_us, "");
        fprintf(file, span, "stall", "assist", i % THREAD_COUNT, start_us + 200, i == 333 ? 700 : 20, "");
        fprintf(file, "{\"ph\":\"C\",\"cat\":\"heap\",\"ts\":%d,\"args\":{\"used\":%d}},\n", start_us,
                i == 4321 ? 9999 : i % 100);
    }
    fclose(file);
}

static double get_column_max(const json_t *rows, const char *column) {
    double max = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        max = fmax(max, get_number_at(json_array_get(rows, i), column));
    return max;
}

static bool has_span(const json_t *track, double start_ns, double length_ns) {
    for (size_t i = 0; i < json_array_size(get_json_at_path(track, "marks")); i++) {
        const json_t *const mark = json_array_get(get_json_at_path(track, "marks"), i);
        if (get_number_at(mark, "0") == start_ns && get_number_at(mark, "1") == length_ns &&
            !json_is_array(json_array_get(mark, 4)))
            return true;
    }
    return false;
}

/* Counts both individual and aggregated spans. */
static double count_timeline_spans(const json_t *digest) {
    double count = 0;
    for (size_t i = 0; i < json_array_size(get_json_at_path(digest, "tracks")); i++) {
        const json_t *const marks =
            get_json_at_path(json_array_get(get_json_at_path(digest, "tracks"), i), "marks");
        for (size_t k = 0; k < json_array_size(marks); k++)
            count += !json_is_array(json_array_get(json_array_get(marks, k), 4))
                         ? 1
                         : get_number_at(json_array_get(marks, k), "4/0");
    }
    return count;
}

Test(report, downsampling_preserves_outliers) {
    write_long_recording("long.json");
    json_t *const digest = generate_digest("long.json");
    struct stat page;
    cr_expect(stat("page.html", &page) == 0 && page.st_size < 2 * (off_t)TRI_MIB);
    cr_expect_eq(count_timeline_spans(digest), 4 * PAUSE_COUNT);
    cr_expect_lt(json_array_size(get_json_at_path(digest, "tracks")), THREAD_COUNT);
    cr_expect_eq(get_json_number(find_item(digest, "phases", "pause", "tidy"), "total"),
                 (PAUSE_COUNT + 8) * 100e3);

    const double long_pause_start_ns = LONG_PAUSE_INDEX * 1e3 * PERIOD_US;
    cr_expect_eq(get_number_at(digest, "worst/0/start"), long_pause_start_ns);
    cr_expect(has_span(find_item(digest, "tracks", "safepoint", nullptr), long_pause_start_ns, 900e3));
    cr_expect(has_span(find_item(digest, "tracks", "step", nullptr), long_pause_start_ns, 5e3));
    cr_expect(has_span(find_item(digest, "tracks", "stall", nullptr), 333200e3, 700e3));
    cr_expect_eq(get_column_max(get_json_at_path(digest, "pauses"), "0"), 900e3);
    cr_expect_eq(get_column_max(get_json_at_path(digest, "heap/rows"), "1"), 9999);
    const json_t *const points = get_json_at_path(digest, "predictions/points");
    cr_expect_eq(get_number_at(json_array_get(points, json_array_size(points) - 1), "0"), 1e3);
    cr_expect_eq(get_number_at(digest, "predictions/overruns"), 2);
    json_decref(digest);
}

Test(report, attributes_nested_time_to_inner_pause) {
    run_shell(
        "sed -E "
        "'/\"pause\",\"name\":\"young-mixed/{h;s/young-mixed/rescue/;s/\"gc\"/\"parent\":\"young-mixed\",&/;"
        "s/\"dur\":[0-9.]+/\"dur\":1000/;G}' " FIXTURE " >nested.json");
    json_t *const digest = generate_digest("nested.json");
    cr_expect_eq(get_json_number(find_item(digest, "phases", "pause", "rescue"), "total"), 1e6);
    cr_expect_float_eq(get_json_number(find_item(digest, "phases", "pause", "young-mixed"), "total"), 214e3,
                       1e3);
    json_decref(digest);
}

Test(report, reads_truncated_recording) {
    const char *const truncations[] = {"head -n 300", "head -n 301 | head -c -20",
                                       "head -n 301 | head -c -20; echo",
                                       "head -n 300; head -c 4096 /dev/zero"};
    for (size_t i = 0; i < TRI_COUNT(truncations); i++) {
        run_shell("(%s) <" FIXTURE " >cut.json", truncations[i]);
        const struct cli_result run = generate_report_page("cut.json");
        expect_substring(run.err, "'cut.json' is truncated");
        json_t *const digest = load_digest();
        cr_expect_eq(get_json_number(digest, "events"), 299, "%s", truncations[i]);
        cr_expect(json_is_null(get_json_at_path(digest, "ending")));
        cr_expect_gt(get_json_number(find_item(digest, "phases", "pause", "young"), "count"), 5);
        json_decref(digest);
    }
}

Test(report, accepts_formatting_variations) {
    json_t *const original = generate_digest(FIXTURE);
    const char *const changes[] = {"1s/^/\\xef\\xbb\\xbf/",   "s/$/\\r/", "G", "2,$s/^/  /", "$s/]$/\\n]/",
                                   "s/\"pid\"/\"new\":[1],&/"};
    for (size_t i = 0; i < TRI_COUNT(changes); i++) {
        run_shell("sed '%s' " FIXTURE " >saved.json", changes[i]);
        json_t *const digest = generate_digest("saved.json");
        cr_expect(json_equal(digest, original), "%s", changes[i]);
        json_decref(digest);
    }
    json_decref(original);
}

Test(report, ignores_unknown_events) {
    run_shell("sed '9a{\"ph\":\"X\",\"cat\":\"novel\",\"ts\":\"soon\"},' " FIXTURE " >newer.json");
    json_t *const digest = generate_digest("newer.json");
    cr_expect_eq(get_json_number(find_item(digest, "phases", "safepoint", nullptr), "count"), 19);
    json_decref(digest);
}

static void expect_report_error(const char *arguments, const char *expected_message) {
    const struct cli_result run = run_cli("report %s", arguments);
    expect_failure(&run, TRI_BAD_INPUT, expected_message);
    cr_expect_neq(access("page.html", F_OK), 0, "%s left a page", run.command);
}

Test(report, reports_invalid_files) {
    const char *const cases[][2] = {
        {"true", "'bad' is not a recording from 'tricolor run --record': it is empty"},
        {"gzip", "its first line is not '['"},
        {"echo '[0.003s][info][gc] Using G1'", "its first line is not '['"},
        {"printf '\\377\\376[\\0'", "UTF-16"},
        {"sed 2d", "its first event does not name that format"},
        {"sed 's/,/,\\n/g'", "one event on each line"},
        {"tr -d '\\n'", "one event on each line"},
        {"head -c 50", "it ends before its first event does"},
        {"sed '2s/\"version\":1/\"version\":2/'", "version 2, and this program reads version 1"},
        {"sed '40s/:/;/'", "line 40 is not one JSON event"},
        {"sed '40{N;s/\\n//}'", "line 40 is not one JSON event"},
        {"sed '12s/\"dur\":/&-/'", "line 12 has no valid 'dur'"},
        {"sed '12s/\"ts\"/\"at\"/'", "line 12 has no valid 'ts'"},
        {"sed '5s/\"kinds\":\"/&a/'", "line 5 has no valid 'kinds'"},
        {"sed '$p'", "follows the end of the recording"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        run_shell("%s <" FIXTURE " >bad", cases[i][0]);
        expect_report_error(FIXTURE " bad -o page.html", cases[i][1]);
    }
    expect_report_error("absent -o page.html", "cannot read 'absent': No such file");
    expect_report_error("/dev/zero -o page.html", "is not a recording");
    run_shell("mkdir bare");
    expect_report_error("bare -o page.html", "bare");
}

Test(report, reports_invalid_arguments) {
    expect_report_error("-o page.html", "no recording or comparison given");
    expect_report_error(FIXTURE, "no -o given");
    expect_report_error(FIXTURE " -o", "-o needs a value");
    expect_report_error(FIXTURE " --json -o page.html", "unknown option '--json'");
    expect_report_error(FIXTURE " -Xmx1g -o page.html", "no JVM-style option, but got '-Xmx1g'");
}

Test(report, never_replaces_a_file) {
    run_shell("cp " FIXTURE " run.json && ln -s run.json link.html");
    expect_report_error("run.json -o run.json", "'run.json' exists already");
    expect_report_error("run.json -o link.html", "'link.html' exists already");
    run_shell("cmp run.json " FIXTURE);
}

Test(report, leaves_no_file_after_write_error) {
    expect_report_error(FIXTURE " -o /dev/full", "cannot write '/dev/full': No space left on device");
    expect_report_error(FIXTURE " -o absent/page.html", "cannot write 'absent/page.html': No such file");
    if (geteuid() != 0) {
        run_shell("mkdir -m 555 locked");
        expect_report_error(FIXTURE " -o locked/page.html",
                            "cannot write 'locked/page.html': Permission denied");
    }
    const struct rlimit file_size_limit = {100 * TRI_KIB, 100 * TRI_KIB};
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &file_size_limit), 0);
    expect_report_error(FIXTURE " -o page.html", "cannot write 'page.html': File too large");
}
