/* Tests the log with synthetic events: its line formats, its selectors and its files. */
#include "support/options_fixture.h"

#include "telemetry/log.h"

#include <tricolor/platform.h>

#include <glob.h>
#include <regex.h>
#include <unistd.h>

TestSuite(log, .init = enter_scratch_directory, .fini = tear_down_options_fixture);

static const struct tri_phase young = {.name = "young", .title = "Pause Young"};
static const struct tri_phase full = {.name = "full", .title = "Pause Full"};
static const struct tri_phase mark_live = {.name = "mark-live", .title = "Phase 1: Mark live objects"};
static const struct tri_phase untitled = {.name = "roots"};

static struct tri_log *current_log;
static FILE *console;
static uint64_t origin_ns;

#define OPEN_LOG(...) open_log((const char *const[]){__VA_ARGS__, nullptr})

static void open_log(const char *const *specs) {
    struct tri_error error;
    console = fopen("console", "w");
    current_log = tri_log_open(specs, console, &error);
    cr_assert(current_log, "%s", error.message);
    origin_ns = tri_now_ns();
}

static const char *close_log(void) {
    tri_log_close(current_log);
    fclose(console);
    return load_text_file("console");
}

static void emit_event(struct tri_event event, uint64_t start_us, uint64_t time_us) {
    event.start_ns = origin_ns + start_us * 1000;
    event.stopped_ns = event.start_ns + 18900;
    event.time_ns = origin_ns + time_us * 1000;
    const struct tri_listener *listener = tri_log_get_listener(current_log);
    listener->hear(listener->context, &event);
}

static void begin_span(struct tri_event span, uint64_t start_us) {
    span.kind = TRI_EVENT_BEGIN;
    emit_event(span, start_us, start_us);
}

static void end_span(struct tri_event span, uint64_t start_us, uint64_t end_us) {
    span.kind = TRI_EVENT_END;
    emit_event(span, start_us, end_us);
}

static void emit_message(enum tri_log_level level, const char *tags, const char *text) {
    emit_event(
        (struct tri_event){.kind = TRI_EVENT_NOTE, .gc = {-1}, .level = level, .tags = tags, .text = text}, 0,
        0);
}

static struct tri_event make_pause_event(const struct tri_phase *phase, int64_t gc_id, const char *cause) {
    return (struct tri_event){.gc = {gc_id},
                              .span = TRI_SPAN_PAUSE,
                              .phase = phase,
                              .cause = cause,
                              .before = {13 * TRI_MIB - 1, 40 * TRI_MIB},
                              .after = {2 * TRI_MIB, 46 * TRI_MIB}};
}

static const struct tri_event safepoint = {.gc = {-1}, .span = TRI_SPAN_SAFEPOINT, .cause = "GenCollectFull"};

static void expect_match(const char *text, const char *pattern) {
    regex_t regex;
    cr_assert_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    cr_expect_eq(regexec(&regex, text, 0, nullptr, 0), 0, "%s\ndoes not match\n%s", text, pattern);
    regfree(&regex);
}

Test(log, a_full_collection_nests_in_a_young_one) {
    OPEN_LOG(":gc*,safepoint::none");
    const struct tri_event outer = make_pause_event(&young, 14, "Allocation Failure");
    struct tri_event inner = make_pause_event(&full, 15, nullptr);
    inner.parent = &young;
    const struct tri_event step = {.gc = {15}, .span = TRI_SPAN_STEP, .phase = &mark_live, .parent = &full};
    const struct tri_event hidden = {.gc = {14}, .span = TRI_SPAN_STEP, .phase = &untitled, .parent = &young};
    begin_span(safepoint, 0);
    begin_span(outer, 100);
    begin_span(hidden, 100);
    end_span(hidden, 100, 200);
    emit_message(TRI_LOG_INFO, "gc,promotion", "Promotion failed");
    begin_span(inner, 1000);
    begin_span(step, 1000);
    end_span(step, 1000, 2621);
    end_span(inner, 1000, 9472);
    end_span(outer, 100, 11127);
    end_span(safepoint, 0, 11138);
    begin_span(safepoint, 31138);
    expect_match(close_log(), "^Application time: [0-9.]+ seconds\n"
                              "Entering safepoint region: GenCollectFull\n"
                              "GC.14. Pause Young .Allocation Failure.\n"
                              "Promotion failed\n"
                              "GC.15. Pause Full\n"
                              "GC.15. Phase 1: Mark live objects\n"
                              "GC.15. Phase 1: Mark live objects 1.621ms\n"
                              "GC.15. Pause Full 12M->2M.46M. 8.472ms\n"
                              "GC.14. Pause Young .Allocation Failure. 12M->2M.46M. 11.027ms\n"
                              "GC.14. User=[0-9.]+s Sys=[0-9.]+s Real=0.01s\n"
                              "Leaving safepoint region\n"
                              "Total time for which application threads were stopped: 0.0111380 seconds, "
                              "Stopping threads took: 0.0000189 seconds\n"
                              "Application time: 0.0200000 seconds\n");
}

Test(log, concurrent_phases_and_handshakes_log_a_start_and_an_end) {
    static const struct tri_phase sweep = {.name = "sweep", .title = "Concurrent Sweep"};
    static const struct tri_phase scan = {.name = "scan", .title = "Concurrent Scan", .tags = "gc,marking"};
    const struct tri_event spans[] = {
        {.gc = {3}, .span = TRI_SPAN_CONCURRENT, .phase = &sweep},
        {.gc = {3}, .span = TRI_SPAN_CONCURRENT, .phase = &scan},
        {.gc = {3}, .span = TRI_SPAN_HANDSHAKE, .phase = &untitled},
    };
    OPEN_LOG(":all=debug::level,tags");
    for (size_t i = 0; i < TRI_COUNT(spans); i++)
        begin_span(spans[i], 0);
    for (size_t i = TRI_COUNT(spans); i-- > 0;)
        end_span(spans[i], 0, 1890);
    expect_match(close_log(), "^.info..gc. GC.3. Concurrent Sweep\n"
                              ".info..gc,marking. GC.3. Concurrent Scan\n"
                              ".debug..handshake . GC.3. roots\n"
                              ".debug..handshake . GC.3. roots 1.890ms\n"
                              ".info ..gc,marking. GC.3. Concurrent Scan 1.890ms\n"
                              ".info ..gc        . GC.3. Concurrent Sweep 1.890ms\n"
                              ".info ..gc,cpu    . GC.3. User=[^\n]*\n$");
}

Test(log, timestamps_never_decrease) {
    static const struct tri_phase sweep = {.name = "sweep", .title = "Concurrent Sweep"};
    OPEN_LOG(":gc,safepoint::uptimenanos");
    end_span((struct tri_event){.gc = {3}, .span = TRI_SPAN_CONCURRENT, .phase = &sweep}, 0, 5000);
    end_span(safepoint, 1000, 3000);
    expect_match(close_log(), "^(.[0-9]+ns.) GC.3. Concurrent Sweep 5.000ms\n"
                              "\\1 Leaving safepoint region\n"
                              "\\1 Total time .* stopped: 0.0020000 seconds");
}

Test(log, the_last_matching_selector_applies) {
    static const char *const cases[][2] = {
        {":gc::none", "a\n"},
        {":gc*::none", "a\nb\n"},
        {":::none", "a\nb\nd\n"},
        {":age+GC=trace::none", "c\n"},
        {":gc*=trace,gc+heap=off::none", "a\nc\n"},
        {":gc+heap=off,gc*::none", "a\nb\n"},
        {":gc*=warning,class+load::none", ""},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        OPEN_LOG(cases[i][0]);
        emit_message(TRI_LOG_INFO, "gc", "a");
        emit_message(TRI_LOG_INFO, "gc,heap", "b");
        emit_message(TRI_LOG_TRACE, "gc,age", "c");
        emit_message(TRI_LOG_INFO, "safepoint", "d");
        cr_expect_str_eq(close_log(), cases[i][1], "%s", cases[i][0]);
    }
}

Test(log, options_for_one_output_accumulate_until_it_is_disabled) {
    OPEN_LOG(":safepoint", ":gc:unused.log", ":disable", ":async", ":gc", ":gc+heap::none");
    emit_message(TRI_LOG_INFO, "safepoint", "a");
    emit_message(TRI_LOG_INFO, "gc", "b");
    emit_message(TRI_LOG_INFO, "gc,heap", "c");
    cr_expect_str_eq(close_log(), "b\nc\n");
    cr_expect_neq(access("unused.log", F_OK), 0);
}

Test(log, messages_are_not_requested_if_no_selector_is_enabled) {
    OPEN_LOG(":gc*", ":disable", ":all=off");
    cr_expect(!tri_log_get_listener(current_log)->wants_notes);
    close_log();
}

Test(log, decorators_keep_hotspots_order) {
    OPEN_LOG(":gc::tags,l,tid,pid,hn,un,tn,um,tm,uptime,utc,time");
    emit_message(TRI_LOG_INFO, "gc", "Using X");
    expect_match(close_log(),
                 "^(\\[[0-9-]{10}T[0-9:]{8}\\.[0-9]{3}[+-][0-9]{4}]){2}\\[[0-9]+\\.[0-9]{3}s]"
                 "(\\[[0-9]+ms]){2}(\\[[0-9]+ns]){2}\\[[^]]*](\\[[0-9]+]){2}\\[info]\\[gc] Using X\n$");
}

Test(log, only_a_violation_is_flushed_inside_a_pause) {
    OPEN_LOG(":gc*::none");
    begin_span(safepoint, 0);
    emit_message(TRI_LOG_INFO, "gc", "a");
    cr_expect_str_empty(load_text_file("console"));
    end_span(safepoint, 0, 1);
    cr_expect_str_eq(load_text_file("console"), "a\n");
    begin_span(safepoint, 2);
    emit_message(TRI_LOG_INFO, "gc", "b");
    emit_event((struct tri_event){.kind = TRI_EVENT_VIOLATION, .gc = {7}, .text = "broken"}, 2, 3);
    cr_expect_str_eq(load_text_file("console"), "a\nb\nGC(7) broken\n");
    close_log();
}

Test(log, invalid_options_are_reported_and_modify_no_file) {
    static const char *const cases[][2] = {
        {":gc+haep", "Invalid tag 'haep'. Did you mean 'heap'?"},
        {":gc=verbose", "Invalid level 'verbose'"},
        {":gc::tiem", "Invalid decorator 'tiem'. Did you mean 'time'?"},
        {":gc:files=x", "Invalid output 'files=x'"},
        {":gc:file=", "The file has no name"},
        {":gc:x::filecount=-1", "filecount must be in the range"},
        {":gc:x::filesize=1MB", "filesize must be a size"},
        {":gc:x::files=1", "Invalid output option 'files'"},
    };
    write_text_file("gc.log", "earlier");
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        struct tri_error error;
        cr_assert(!tri_log_open((const char *const[]){":gc:gc.log", cases[i][0], nullptr}, stdout, &error));
        EXPECT_CONTAINS(error.message, cases[i][1]);
    }
    struct tri_error error;
    cr_assert(!tri_log_open((const char *const[]){":gc:gc.log/x", nullptr}, stdout, &error));
    EXPECT_CONTAINS(error.message, "Cannot open the log file 'gc.log/x': Not a directory");
    cr_expect_str_eq(load_text_file("gc.log"), "earlier");
}

Test(log, a_file_name_is_expanded_and_its_directory_is_created) {
    OPEN_LOG(":gc:file=\"logs/a:b/gc_%p_%t.log\"");
    close_log();
    char pattern[96];
    snprintf(pattern, sizeof pattern, "logs/a:b/gc_%d_20*-*-*_*-*-*.log", getpid());
    glob_t found;
    cr_expect_eq(glob(pattern, 0, nullptr, &found), 0);
    globfree(&found);
}

Test(log, the_log_of_an_earlier_run_is_archived) {
    static const char *const runs[] = {"first", "second", "third"};
    for (size_t i = 0; i < TRI_COUNT(runs); i++) {
        OPEN_LOG(":gc:gc.log:none:filecount=32");
        emit_message(TRI_LOG_INFO, "gc", runs[i]);
        close_log();
    }
    cr_expect_str_eq(load_text_file("gc.log.00"), "first\n");
    cr_expect_str_eq(load_text_file("gc.log.01"), "second\n");
    cr_expect_str_eq(load_text_file("gc.log"), "third\n");
}

Test(log, full_files_rotate_through_a_ring) {
    static const char *const lines[] = {"1", "2", "3", "4", "5", "6", "7"};
    OPEN_LOG(":gc:gc.log:none:filecount=2,filesize=4");
    for (size_t i = 0; i < TRI_COUNT(lines); i++)
        emit_message(TRI_LOG_INFO, "gc", lines[i]);
    close_log();
    cr_expect_str_eq(load_text_file("gc.log.1"), "3\n4\n");
    cr_expect_str_eq(load_text_file("gc.log.0"), "5\n6\n");
    cr_expect_str_eq(load_text_file("gc.log"), "7\n");
}

Test(log, a_second_option_for_a_file_changes_only_the_rotation_that_it_sets) {
    OPEN_LOG(":gc:gc.log:none:filecount=11,filesize=1m", ":safepoint:./gc.log:none:filesize=2",
             ":gc+heap:gc.log:none");
    emit_message(TRI_LOG_INFO, "gc", "1");
    close_log();
    cr_expect_str_eq(load_text_file("gc.log.00"), "1\n");
}

Test(log, a_link_is_written_through_and_never_moved) {
    write_text_file("real", "earlier\n");
    cr_assert_eq(symlink("real", "gc.log"), 0);
    OPEN_LOG(":gc:gc.log:none:filesize=1");
    emit_message(TRI_LOG_INFO, "gc", "a");
    emit_message(TRI_LOG_INFO, "gc", "b");
    close_log();
    cr_expect_str_eq(load_text_file("real"), "earlier\na\nb\n");
}
