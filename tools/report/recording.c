#include "recording.h"

#include "common/files.h"
#include "common/json_access.h"
#include "json_lines.h"
#include "memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>

static constexpr int FORMAT_VERSION = 1;
static constexpr int MAX_WORKER = 1 << 16;

/* A double represents every integer up to this value exactly. In microseconds it is about thirty years. */
static constexpr double MAX_NUMBER = 1e15;

const char *const span_kind_names[SPAN_KIND_COUNT] = {"safepoint", "pause", "step", "concurrent",
                                                      "handshake", "stall", "task", "part"};

struct reader {
    struct recording *recording;
    const char *path;
    json_t *name_index;
    json_t *thread_index;
    const char *invalid_key; /* A missing or invalid member of the current event, or null. */
    size_t malformed_line;   /* A line that is not JSON, or 0. Only the last line may be malformed. */
    bool timed_part_ended;

    /* Inner spans precede outer ones in the file, so these fields accumulate until the enclosing pause or
     * safepoint is read. */
    uint64_t nested_ns;
    name_id main_pause;
    name_id main_cause;
    uint64_t main_pause_ns;
};

static double read_number(struct reader *reader, const json_t *object, const char *key, double max) {
    const json_t *const value = json_object_get(object, key);
    if (json_is_number(value) && json_number_value(value) >= 0 && json_number_value(value) <= max)
        return json_number_value(value);
    reader->invalid_key = key;
    return 0;
}

static double read_optional_number(struct reader *reader, const json_t *object, const char *key) {
    return json_object_get(object, key) ? read_number(reader, object, key, MAX_NUMBER) : 0;
}

static uint64_t convert_us_to_ns(double us) {
    return (uint64_t)llround(us * 1e3);
}

static name_id read_name_id(struct reader *reader, const json_t *object, const char *key) {
    const char *const name = get_string_member(object, key);
    const size_t id = *name ? 1 + intern_key(reader->name_index, name, strlen(name)) : 0;
    if (id == json_array_size(reader->recording->names))
        json_array_append_new(reader->recording->names, json_string(name));
    return (name_id)id;
}

static uint32_t read_thread_index(struct reader *reader, const json_t *object, const char *key) {
    const double tid = read_number(reader, object, key, MAX_NUMBER);
    const size_t thread = intern_key(reader->thread_index, &tid, sizeof tid);
    if (thread == json_array_size(reader->recording->threads))
        json_array_append_new(reader->recording->threads, json_sprintf("thread %.0f", tid));
    return (uint32_t)thread;
}

static uint64_t read_time_ns(struct reader *reader, const json_t *event) {
    const uint64_t time_ns = convert_us_to_ns(read_number(reader, event, "ts", MAX_NUMBER));
    reader->recording->length_ns = tri_max(reader->recording->length_ns, time_ns);
    return time_ns;
}

static void read_safepoint(struct reader *reader, struct span *span, const json_t *args) {
    span->stop_ns =
        tri_min(convert_us_to_ns(read_optional_number(reader, args, "stop_us")), get_length_ns(span->time));
    span->last_thread = json_object_get(args, "last") ? read_thread_index(reader, args, "last") : NO_THREAD;
    span->main_pause = reader->main_pause ? reader->main_pause : span->name;
    span->cause = reader->main_cause;
    reader->main_pause = 0;
    reader->main_cause = 0;
    reader->main_pause_ns = 0;
}

static void read_pause(struct reader *reader, struct span *span, const json_t *args) {
    span->predicted_ns = convert_us_to_ns(read_optional_number(reader, args, "predicted_us"));
    span->cause = read_name_id(reader, args, "cause");
    span->before_bytes = (float)read_optional_number(reader, args, "before");
    span->after_bytes = (float)read_optional_number(reader, args, "after");
    span->nested_ns = span->parent ? 0 : tri_min(reader->nested_ns, get_length_ns(span->time));
    reader->nested_ns = span->parent ? reader->nested_ns + get_length_ns(span->time) : 0;
    if (get_length_ns(span->time) - span->nested_ns >= reader->main_pause_ns) {
        reader->main_pause = span->name;
        reader->main_cause = span->cause;
        reader->main_pause_ns = get_length_ns(span->time) - span->nested_ns;
    }
    /* A nested pause without a cause has that of the pause around it. */
    if (span->nested_ns && !reader->main_cause)
        reader->main_cause = span->cause;
}

static void read_span(struct reader *reader, enum span_kind kind, const json_t *event, const json_t *args) {
    struct recording *const recording = reader->recording;
    const uint64_t start_ns = read_time_ns(reader, event);
    struct span span = {
        .time = {start_ns,
                 start_ns +
                     (kind == PART ? 0 : convert_us_to_ns(read_number(reader, event, "dur", MAX_NUMBER)))},
        .kind = kind,
        .name = read_name_id(reader, event, "name"),
        .parent = read_name_id(reader, args, "parent"),
        .thread = read_thread_index(reader, event, "tid"),
        .gc = json_object_get(args, "gc") ? (int32_t)read_number(reader, args, "gc", INT32_MAX) : -1,
    };
    if (kind == SAFEPOINT)
        read_safepoint(reader, &span, args);
    if (kind == PAUSE)
        read_pause(reader, &span, args);
    if (kind == TASK || kind == PART)
        span.worker = (uint32_t)read_number(reader, args, "worker", MAX_WORKER);
    if (kind == PART)
        span.busy_ns = convert_us_to_ns(read_number(reader, args, "busy_us", MAX_NUMBER));
    recording->length_ns = tri_max(recording->length_ns, span.time.end_ns);
    APPEND(recording->spans, recording->span_count, span);
}

static void read_sample(struct reader *reader, struct samples *samples, const json_t *event, json_t *args) {
    struct sample sample = {.time_ns = read_time_ns(reader, event)};
    const char *name;
    const json_t *value;
    json_object_foreach (args, name, value) {
        if (!json_is_number(value))
            continue;
        const size_t series = intern_key(samples->series, name, strlen(name));
        if (series < MAX_SERIES)
            sample.bytes[series] = (float)read_number(reader, args, name, MAX_NUMBER);
        else
            reader->invalid_key = name;
    }
    APPEND(samples->items, samples->count, sample);
}

static void read_map_buckets(struct reader *reader, char *buckets, const json_t *args, const char *key,
                             const char *alphabet) {
    const char *const text = get_string_member(args, key);
    const size_t length = strspn(text, alphabet);
    if (text[length] || length > MAX_MAP_BUCKETS)
        reader->invalid_key = key;
    else
        memcpy(buckets, text, length + 1);
}

static void read_map(struct reader *reader, const json_t *event, const json_t *args) {
    struct recording *const recording = reader->recording;
    struct map map = {.time_ns = read_time_ns(reader, event),
                      .bucket_bytes = (uint64_t)read_number(reader, args, "cell_bytes", MAX_NUMBER),
                      .names = json_object_get(args, "names")};
    read_map_buckets(reader, map.kinds, args, "kinds", ".abcdefghijklmnopqrstuvwxyz");
    read_map_buckets(reader, map.fill, args, "fill", "0123456789");
    if (!json_is_array(map.names))
        reader->invalid_key = "names";
    json_t *const previous_names =
        recording->map_count ? recording->maps[recording->map_count - 1].names : nullptr;
    map.names =
        json_equal(map.names, previous_names) ? json_incref(previous_names) : json_deep_copy(map.names);
    APPEND(recording->maps, recording->map_count, map);
}

static void copy_args(json_t **destination, json_t *args) {
    json_decref(*destination);
    *destination = json_is_object(args) ? json_deep_copy(args) : json_object();
}

static void read_run_event(struct reader *reader, const json_t *event, json_t *args) {
    struct recording *const recording = reader->recording;
    const uint64_t time_ns = read_time_ns(reader, event);
    if (has_string_member(event, "name", "timed-start")) {
        recording->reached_timed_part = true;
        recording->timed.start_ns = time_ns;
    } else if (has_string_member(event, "name", "timed-end")) {
        reader->timed_part_ended = true;
        recording->timed.end_ns = time_ns;
    } else if (has_string_member(event, "name", "result")) {
        copy_args(&recording->result, args);
    } else if (has_string_member(event, "name", "end")) {
        copy_args(&recording->end_event, args);
    }
}

static void read_event(struct reader *reader, const json_t *event) {
    struct recording *const recording = reader->recording;
    json_t *const args = json_object_get(event, "args");
    const char *const category = get_string_member(event, "cat");
    for (enum span_kind kind = 0; kind < SPAN_KIND_COUNT; kind++)
        if (strcmp(category, span_kind_names[kind]) == 0 &&
            has_string_member(event, "ph", kind == PART ? "i" : "X"))
            read_span(reader, kind, event, args);
    if (strcmp(category, "heap") == 0)
        read_sample(reader, &recording->heap, event, args);
    else if (strcmp(category, "spaces") == 0)
        read_sample(reader, &recording->spaces, event, args);
    else if (strcmp(category, "map") == 0)
        read_map(reader, event, args);
    else if (strcmp(category, "run") == 0)
        read_run_event(reader, event, args);
    else if (!*category && has_string_member(event, "name", "thread_name"))
        json_array_set_new(recording->threads, read_thread_index(reader, event, "tid"),
                           json_string(get_string_member(args, "name")));
}

static const char not_line_delimited[] = "it does not have one event on each line. Was it reformatted?";

static bool reject_file(const char *path, const char *reason, struct tri_error *error) {
    return tri_fail(error, TRI_BAD_INPUT, "'%s' is not a recording from 'tricolor run --record': %s", path,
                    reason);
}

static bool read_header(struct reader *reader, const json_t *event, struct tri_error *error) {
    json_t *const args = json_object_get(event, "args");
    if (!has_string_member(args, "format", "tricolor-recording"))
        return reject_file(reader->path, "its first event does not name that format", error);
    const double version = get_number_member(args, "version");
    if (version == 0)
        return reject_file(reader->path, "its first event has no number for 'version'", error);
    if (version != FORMAT_VERSION)
        return tri_fail(error, TRI_BAD_INPUT,
                        "'%s' is a recording of version %g, and this program reads version %d", reader->path,
                        version, FORMAT_VERSION);
    copy_args(&reader->recording->header, args);
    return true;
}

static bool read_line(void *context, size_t line_number, json_t *event, struct tri_error *error) {
    struct reader *const reader = context;
    if (reader->malformed_line && !reader->recording->header)
        return reject_file(reader->path, not_line_delimited, error);
    if (reader->malformed_line)
        return tri_fail(error, TRI_BAD_INPUT, "'%s' is damaged: line %zu is not one JSON event", reader->path,
                        reader->malformed_line);
    if (!json_is_object(event)) {
        reader->malformed_line = line_number;
        return true;
    }
    if (!reader->recording->event_count++)
        return read_header(reader, event, error);
    if (reader->recording->end_event)
        return tri_fail(error, TRI_BAD_INPUT, "'%s' is damaged: line %zu follows the end of the recording",
                        reader->path, line_number);
    read_event(reader, event);
    return !reader->invalid_key ||
           tri_fail(error, TRI_BAD_INPUT, "'%s' is damaged: the event on line %zu has no valid '%s'",
                    reader->path, line_number, reader->invalid_key);
}

/* Reads a bounded prefix, because the first line of a file in another format may never end. */
static bool read_first_line(const char *path, FILE *file, struct tri_error *error) {
    char line[64];
    if (!fgets(line, sizeof line, file))
        return reject_file(path, "it is empty", error);
    if (strncmp(line, "\xff\xfe", 2) == 0 || strncmp(line, "\xfe\xff", 2) == 0)
        return reject_file(path, "it is in UTF-16, not UTF-8", error);
    const char *const text = skip_utf8_bom(line);
    const int next = text[0] == '[' ? text[1 + strspn(text + 1, " \t\r\n")] : '?';
    return !next || reject_file(path, next == '{' ? not_line_delimited : "its first line is not '['", error);
}

/* A safepoint's event follows those of the spans inside it, so a recording that ends during a pause lacks it.
 * Appends a safepoint that covers the pauses, steps and parts after the last recorded safepoint. */
static void infer_last_safepoint(struct reader *reader) {
    struct recording *const recording = reader->recording;
    struct span safepoint = {.time = {UINT64_MAX, 0}, .kind = SAFEPOINT, .gc = -1};
    for (size_t i = recording->span_count; i > 0 && recording->spans[i - 1].kind != SAFEPOINT; i--) {
        const struct span *const span = &recording->spans[i - 1];
        if (span->kind != PAUSE && !((span->kind == STEP || span->kind == PART) && span->parent))
            continue;
        const uint64_t start_ns =
            tri_saturating_sub(span->time.start_ns, span->kind == PART ? span->busy_ns : 0);
        safepoint.time.start_ns = tri_min(safepoint.time.start_ns, start_ns);
        safepoint.time.end_ns = tri_max(safepoint.time.end_ns, span->time.end_ns);
        safepoint.name = span->kind == PAUSE ? span->name : span->parent;
        recording->ends_in_pause = true;
    }
    if (!recording->ends_in_pause)
        return;
    read_safepoint(reader, &safepoint, nullptr);
    APPEND(recording->spans, recording->span_count, safepoint);
}

bool recording_read(struct recording *recording, const char *path, struct tri_error *error) {
    *recording =
        (struct recording){.names = json_pack("[s]", ""),
                           .threads = json_array(),
                           /* FOR_EACH_SPAN does pointer arithmetic on `spans`, so it must not be null. */
                           .spans = report_allocate_zeroed(1, sizeof(struct span)),
                           .heap.series = json_pack("{si}", "used", 0),
                           .spaces.series = json_object()};
    FILE *const file = fopen(path, "r");
    if (!file)
        return tri_fail(error, TRI_BAD_INPUT, "cannot read '%s': %s", path, strerror(errno));
    struct reader reader = {recording, path, .name_index = json_object(), .thread_index = json_object()};
    bool succeeded =
        read_first_line(path, file, error) && visit_json_lines(path, file, 2, read_line, &reader, error);
    if (ferror(file))
        succeeded = tri_fail(error, TRI_BAD_INPUT, "cannot read '%s': %s", path, strerror(errno));
    fclose(file);
    infer_last_safepoint(&reader);
    json_decref(reader.name_index);
    json_decref(reader.thread_index);
    if (!reader.timed_part_ended || recording->timed.end_ns < recording->timed.start_ns)
        recording->timed.end_ns = recording->length_ns;
    return succeeded &&
           (recording->header || reject_file(path, "it ends before its first event does", error));
}

void recording_free(struct recording *recording) {
    json_t *const values[] = {recording->header,       recording->result,  recording->end_event,
                              recording->names,        recording->threads, recording->heap.series,
                              recording->spaces.series};
    for (size_t i = 0; i < TRI_COUNT(values); i++)
        json_decref(values[i]);
    for (size_t i = 0; i < recording->map_count; i++)
        json_decref(recording->maps[i].names);
    free(recording->spans);
    free(recording->heap.items);
    free(recording->spaces.items);
    free(recording->maps);
}
