#include "support/cli_harness.h"

#include <unistd.h>

TestSuite(recording, .init = enter_scratch_directory, .fini = remove_scratch_directory,
          .timeout = TRI_TEST_SECONDS);

#define SHORT_RUN "run splay --scale 3 --length 8 -Xmx12m --json "

static json_t *load_events(const char *path) {
    json_error_t error;
    json_t *const events = json_load_file(path, JSON_DECODE_INT_AS_REAL, &error);
    cr_assert(events, "%s:%d: %s", path, error.line, error.text);
    return events;
}

static bool has_string(const json_t *event, const char *key, const char *text) {
    const char *const found = json_string_value(json_object_get(event, key));
    return found && strcmp(found, text) == 0;
}

static const json_t *find_event(const json_t *events, const char *key, const char *text) {
    for (size_t i = 0; i < json_array_size(events); i++)
        if (has_string(json_array_get(events, i), key, text))
            return json_array_get(events, i);
    cr_assert_fail("no event has the %s '%s'", key, text);
    return nullptr;
}

static bool is_mutator(const json_t *events, double thread) {
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *const event = json_array_get(events, i);
        if (has_string(event, "name", "thread_name") && get_json_number(event, "tid") == thread &&
            json_object_get(json_object_get(event, "args"), "mutator"))
            return true;
    }
    return false;
}

Test(recording, pause_total_matches_result_for_every_collector) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        if (!((*collector)->traits & TRI_COLLECTS))
            continue;
        const struct cli_result run =
            run_cli(SHORT_RUN "-Xmx16m --threads 3 --collector %1$s --record %1$s", (*collector)->name);
        json_t *const result = parse_cli_json(&run);
        json_t *const events = load_events((*collector)->name);
        const double start_us = get_json_number(find_event(events, "name", "timed-start"), "ts");
        const double end_us = get_json_number(find_event(events, "name", "timed-end"), "ts");
        double paused_us = 0;
        for (size_t i = 0; i < json_array_size(events); i++) {
            const json_t *const event = json_array_get(events, i);
            if (!has_string(event, "cat", "safepoint"))
                continue;
            const double from_us = get_json_number(event, "ts");
            const double to_us = from_us + get_json_number(event, "dur");
            const json_t *const last = json_object_get(json_object_get(event, "args"), "last");
            paused_us +=
                to_us > start_us && to_us < end_us ? to_us - (from_us > start_us ? from_us : start_us) : 0;
            cr_assert(!last || is_mutator(events, json_number_value(last)));
        }
        /* The statistics are read shortly after the bounds of the timed part, and a concurrent collector may
         * pause in between. */
        if ((*collector)->traits & TRI_CONCURRENT)
            cr_expect_float_eq(paused_us / 1e3, get_json_number(result, "pause_total_ms"),
                               2 * get_json_number(result, "pause_max_ms"));
        else
            cr_expect_float_eq(paused_us / 1e3, get_json_number(result, "pause_total_ms"), 0.002, "%s",
                               (*collector)->name);
        cr_expect(has_string(json_object_get(find_event(events, "name", "result"), "args"), "checksum",
                             get_json_string(result, "checksum")));
        cr_expect(has_string(json_array_get(events, json_array_size(events) - 1), "name", "end"));
        json_decref(events);
        json_decref(result);
    }
}

Test(recording, contains_every_event_category_and_provenance) {
    const struct cli_result run =
        run_cli(SHORT_RUN "--collector g1 -XX:InitiatingHeapOccupancyPercent=10 --record 'a \"b\".json'");
    cr_assert_eq(run.status, TRI_OK, "%s", run.err);
    json_t *const events = load_events("a \"b\".json");
    static const char *const categories[] = {"pause", "step", "concurrent", "handshake", "task",
                                             "stall", "part", "heap",       "spaces",    "map"};
    for (size_t i = 0; i < TRI_COUNT(categories); i++)
        cr_expect(find_event(events, "cat", categories[i]));
    const json_t *const header = json_object_get(json_array_get(events, 0), "args");
    const json_t *const command = json_object_get(header, "command");
    cr_expect_eq(get_json_number(header, "version"), 1);
    cr_expect_str_eq(json_string_value(json_array_get(command, json_array_size(command) - 1)),
                     "a \"b\".json");
    cr_expect_eq(get_json_number(json_object_get(header, "flags"), "InitiatingHeapOccupancyPercent"), 10);
    cr_expect_geq(get_json_number(json_object_get(header, "machine"), "cpus"), 1);
    cr_expect_eq(get_json_number(json_object_get(header, "build"), "slot_bits"), 8 * sizeof(tri_slot));
    cr_expect_str_not_empty(get_json_string(json_object_get(header, "build"), "id"));
    cr_expect_not_null(json_object_get(json_object_get(header, "machine"), "huge_pages"));
    json_decref(events);
}

/* The run is killed once it has written a pause. Only its last line may be incomplete. */
Test(recording, killed_run_leaves_complete_lines) {
    const struct cli_result run = run_cli(
        SHORT_RUN
        "--length 100000 --record killed & until grep -qs safepoint killed; do sleep 0.01; done; kill -9 $!");
    cr_assert_eq(run.status, 0);
    FILE *const file = fopen("killed", "r");
    cr_assert_not_null(file);
    char *line = nullptr;
    size_t event_count = 0;
    for (size_t size = 0; getline(&line, &size, file) > 0 && strchr(line, '\n');) {
        json_t *const event = json_loads(line, JSON_DISABLE_EOF_CHECK, nullptr);
        cr_assert(event || strcmp(line, "[\n") == 0, "%s", line);
        event_count += event != nullptr;
        json_decref(event);
    }
    cr_assert_gt(event_count, 2);
    free(line);
    fclose(file);
}

Test(recording, failed_run_records_error_in_end_event) {
    const struct cli_result run = run_cli("run splay -Xmx8m --record failed");
    cr_assert_eq(run.status, TRI_OUT_OF_MEMORY);
    json_t *const events = load_events("failed");
    expect_substring(get_json_string(json_object_get(find_event(events, "name", "end"), "args"), "error"),
                     "does not fit");
    json_decref(events);
}

Test(recording, unwritable_or_existing_file_is_an_error) {
    const struct cli_result full = run_cli(SHORT_RUN "--record /dev/full");
    expect_failure(&full, TRI_BAD_INPUT, "No space left");
    const struct cli_result missing_directory = run_cli(SHORT_RUN "--record no/such/directory");
    expect_failure(&missing_directory, TRI_BAD_INPUT, "cannot record to no/such/directory");
    cr_assert_eq(run_cli(SHORT_RUN "--record once").status, TRI_OK);
    const struct cli_result repeated = run_cli(SHORT_RUN "--record once");
    expect_failure(&repeated, TRI_BAD_INPUT, "never overwrites");
    json_decref(load_events("once"));
}
