#include "records.h"

#include "common/document.h"
#include "common/files.h"

enum record_kind { RECORD_RUN, RECORD_JOINED, RECORD_MINIMUM_HEAP, RECORD_KIND_COUNT };

static const struct {
    const char *subdirectory;
    const char *format;
} record_kinds[RECORD_KIND_COUNT] = {
    [RECORD_RUN] = {"runs", "tricolor-run"},
    [RECORD_JOINED] = {"joined", "tricolor-joined-run"},
    [RECORD_MINIMUM_HEAP] = {"minimum", "tricolor-minimum-heap"},
};

const char *const run_status_names[RUN_STATUS_COUNT] = {
    [RUN_PENDING] = "pending",   [RUN_OK] = "ok",         [RUN_OUT_OF_MEMORY] = "out-of-memory",
    [RUN_TIMED_OUT] = "timeout", [RUN_FAILED] = "failed",
};

/* ---- Paths ---- */

static struct path get_record_directory(const struct comparison *comparison, enum record_kind kind) {
    return format_path("%s/%s", comparison->directory, record_kinds[kind].subdirectory);
}

static struct path get_run_path(const struct comparison *comparison, size_t combination_index, size_t round) {
    return format_path("%s/%zu-%zu.json", get_record_directory(comparison, RECORD_RUN).text,
                       combination_index, round);
}

static struct path get_joined_path(const struct comparison *comparison, const char *line_digest) {
    return format_path("%s/%.16s.json", get_record_directory(comparison, RECORD_JOINED).text, line_digest);
}

static struct path get_minimum_heap_path(const struct comparison *comparison, size_t workload_index) {
    return format_path("%s/%zu.json", get_record_directory(comparison, RECORD_MINIMUM_HEAP).text,
                       workload_index);
}

bool has_run_record(const struct comparison *comparison, size_t combination_index, size_t round) {
    return file_exists(get_run_path(comparison, combination_index, round).text);
}

bool check_run_records_writable(const struct comparison *comparison, struct tri_error *error) {
    return check_directory_writable(get_record_directory(comparison, RECORD_RUN).text, error);
}

size_t count_records(const struct comparison *comparison) {
    size_t count = 0;
    for (enum record_kind kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        struct tri_strings names = {};
        struct tri_error ignored; /* Reading the records reports an unreadable directory. */
        if (list_directory(get_record_directory(comparison, kind).text, &names, &ignored))
            count += names.count;
        tri_strings_free(&names);
    }
    return count;
}

/* ---- Writing ---- */

static json_t *create_record(const struct comparison *comparison, enum record_kind kind) {
    return create_document(record_kinds[kind].format,
                           json_pack("{ss}", "plan", comparison->plan_digest.text));
}

static json_t *encode_build(const char *build_id) {
    return json_pack("{ss?}", "id", build_id);
}

bool write_run_record(const struct comparison *comparison, const struct run_record *record,
                      const struct run_details *details, struct tri_error *error) {
    const struct run_outcome *const outcome = &record->outcome;
    json_auto_t *document = create_record(comparison, RECORD_RUN);
    json_object_set_new(document, "cell", encode_count(record->combination_index));
    json_object_set_new(document, "round", encode_count(record->round));
    json_object_set_new(document, "heap_mib", encode_count(details->heap_mib));
    json_object_set_new(document, "ended_unix_ms", encode_count(record->end_unix_ms));
    json_object_set_new(document, "status", json_string(run_status_names[outcome->status]));
    if (outcome->status == RUN_OK) {
        json_object_set(document, "result", details->result_document);
    } else {
        json_object_set_new(document, "message", json_pack("s?", outcome->message));
        json_object_set_new(document, "build", encode_build(record->build_id)); /* A result has its own. */
    }
    json_object_set_new(document, "command", encode_string_list(details->command));
    json_object_set_new(document, "elapsed_s", json_real(details->elapsed_s));
    json_object_set_new(document, "calibration",
                        json_pack("{sf sf}", "wall_ms", record->calibration.wall_ms, "stall_max_ms",
                                  record->calibration.stall_max_ms));
    json_object_set_new(document, "notices", encode_string_list(outcome->notices));
    return write_document_if_absent(get_run_path(comparison, record->combination_index, record->round).text,
                                    document, error);
}

bool write_joined_record(const struct comparison *comparison, const char *configuration_name, json_t *line,
                         struct tri_error *error) {
    const struct digest digest = compute_json_digest(line);
    json_auto_t *document = create_record(comparison, RECORD_JOINED);
    json_object_set_new(document, "digest", json_string(digest.text));
    json_object_set_new(document, "contender", json_string(configuration_name));
    json_object_set_new(document, "status", json_string(run_status_names[RUN_OK]));
    json_object_set(document, "result", line);
    return write_document_if_absent(get_joined_path(comparison, digest.text).text, document, error);
}

bool write_minimum_heap(const struct comparison *comparison, const struct minimum_heap *minimum,
                        struct tri_error *error) {
    json_auto_t *document = create_record(comparison, RECORD_MINIMUM_HEAP);
    json_object_set_new(document, "workload", encode_count(minimum->workload_index));
    json_object_set_new(document, "heap_mib", encode_count(minimum->heap_mib));
    json_object_set_new(document, "contender", json_string(minimum->configuration_name));
    json_object_set_new(document, "build", encode_build(minimum->build_id));
    json_object_set_new(document, "is_copied", json_boolean(minimum->is_copied));
    return write_document_if_absent(get_minimum_heap_path(comparison, minimum->workload_index).text, document,
                                    error);
}

/* ---- Reading ---- */

/* Decodes `document` and appends it to `list`. Returns the path at which a record with its content belongs.
 */
typedef struct path decode_record_fn(struct decoder *decoder, const struct comparison *comparison,
                                     const json_t *document, void *list);

static enum run_status decode_status(struct decoder *decoder, const json_t *document) {
    const char *const name = decode_string(decoder, document, "status");
    for (enum run_status status = RUN_OK; status < RUN_STATUS_COUNT; status++)
        if (tri_is_same_string(name, run_status_names[status]))
            return status;
    validate_member(decoder, "status", false, "Expected ok, out-of-memory, timeout or failed");
    return RUN_FAILED;
}

/* Returns the `id` in the member "build" of `object`, or null if there is none. */
static const char *decode_build_id(struct decoder *decoder, const json_t *object) {
    return decode_optional_string(decoder, json_object_get(object, "build"), "id");
}

static struct calibration decode_calibration(struct decoder *decoder, const json_t *document) {
    if (!has_member(document, "calibration"))
        return (struct calibration){};
    const json_t *const object = decode_object(decoder, document, "calibration");
    struct calibration calibration = {.wall_ms = decode_number(decoder, object, "wall_ms")};
    calibration.stall_max_ms = decode_number(decoder, object, "stall_max_ms");
    return calibration;
}

/* Appends `record`, whose file is at `path`, to `records`. Returns `path`. */
static struct path append_run_record(struct decoder *decoder, const struct comparison *comparison,
                                     struct run_record_list *records, struct run_record record,
                                     struct path path) {
    record.relative_path =
        format_string(decoder->arena, "%s", path.text + strlen(comparison->directory) + strlen("/"));
    APPEND_ITEM(decoder->arena, *records, record);
    return path;
}

static struct path decode_run_record(struct decoder *decoder, const struct comparison *comparison,
                                     const json_t *document, void *list) {
    struct run_record_list *const records = list;
    struct run_record record = {.combination_index = decode_count(decoder, document, "cell")};
    validate_member(decoder, "cell", record.combination_index < count_combinations(&comparison->plan),
                    "The plan has no such combination");
    record.round = decode_count(decoder, document, "round");
    validate_member(decoder, "round", record.round < comparison->plan.round_count,
                    "The plan has no such round");
    record.end_unix_ms = decode_count(decoder, document, "ended_unix_ms");
    record.outcome.status = decode_status(decoder, document);
    if (record.outcome.status == RUN_OK)
        record.outcome.result =
            decode_run_result(decoder, decode_object(decoder, document, "result"), SOURCE_TRICOLOR);
    else
        record.outcome.message = decode_optional_string(decoder, document, "message");
    record.outcome.notices = decode_string_list(decoder, document, "notices");
    record.build_id =
        decode_build_id(decoder, record.outcome.result ? json_object_get(document, "result") : document);
    record.calibration = decode_calibration(decoder, document);
    return append_run_record(decoder, comparison, records, record,
                             get_run_path(comparison, record.combination_index, record.round));
}

static struct path decode_joined_record(struct decoder *decoder, const struct comparison *comparison,
                                        const json_t *document, void *list) {
    struct run_record_list *const records = list;
    struct run_record record = {.configuration_name = decode_string(decoder, document, "contender")};
    record.outcome.status = decode_status(decoder, document);
    validate_member(decoder, "status", record.outcome.status == RUN_OK, "Expected ok");
    record.outcome.result =
        decode_run_result(decoder, decode_object(decoder, document, "result"), SOURCE_HOTSPOT);
    return append_run_record(decoder, comparison, records, record,
                             get_joined_path(comparison, decode_string(decoder, document, "digest")));
}

static struct path decode_minimum_heap(struct decoder *decoder, const struct comparison *comparison,
                                       const json_t *document, void *list) {
    struct minimum_heap_list *const minimums = list;
    struct minimum_heap minimum = {.workload_index = decode_count(decoder, document, "workload")};
    validate_member(decoder, "workload", minimum.workload_index < comparison->plan.workloads.count,
                    "The plan has no such workload");
    minimum.heap_mib = decode_count(decoder, document, "heap_mib");
    validate_member(decoder, "heap_mib", minimum.heap_mib > 0, "Expected a positive integer");
    minimum.configuration_name = decode_string(decoder, document, "contender");
    minimum.build_id = decode_build_id(decoder, document);
    minimum.is_copied = has_member(document, "is_copied") && decode_boolean(decoder, document, "is_copied");
    APPEND_ITEM(decoder->arena, *minimums, minimum);
    return get_minimum_heap_path(comparison, minimum.workload_index);
}

static bool read_records(struct arena *arena, const struct comparison *comparison, enum record_kind kind,
                         decode_record_fn *decode_record, void *list, struct tri_error *error) {
    const struct path directory = get_record_directory(comparison, kind);
    [[gnu::cleanup(tri_strings_free)]] struct tri_strings names = {};
    if (!list_directory(directory.text, &names, error))
        return false;
    FOR_EACH_ITEM (name, names) {
        const struct path path = format_path("%s/%s", directory.text, *name);
        json_auto_t *document = read_versioned_document(path.text, record_kinds[kind].format, error);
        if (!document)
            return false;
        struct decoder decoder = {.arena = arena};
        if (!tri_is_same_string(decode_string(&decoder, document, "plan"), comparison->plan_digest.text))
            return tri_fail(error, TRI_BAD_INPUT, "%s belongs to another comparison, or plan.json was edited",
                            path.text);
        const struct path expected_path = decode_record(&decoder, comparison, document, list);
        if (!check_decoded_file(&decoder, path.text, "; remove the file to have it regenerated", error))
            return false;
        if (!tri_is_same_string(path.text, expected_path.text))
            return tri_fail(error, TRI_BAD_INPUT, "%s is a copy of %s, and would count twice", path.text,
                            expected_path.text);
    }
    return true;
}

bool read_run_records(struct arena *arena, const struct comparison *comparison, enum run_source source,
                      struct run_record_list *records, struct tri_error *error) {
    *records = (struct run_record_list){};
    if (source == SOURCE_HOTSPOT)
        return read_records(arena, comparison, RECORD_JOINED, decode_joined_record, records, error);
    return read_records(arena, comparison, RECORD_RUN, decode_run_record, records, error);
}

bool read_minimum_heaps(struct arena *arena, const struct comparison *comparison,
                        struct minimum_heap_list *minimums, struct tri_error *error) {
    *minimums = (struct minimum_heap_list){};
    return read_records(arena, comparison, RECORD_MINIMUM_HEAP, decode_minimum_heap, minimums, error);
}

size_t find_minimum_heap_mib(struct minimum_heap_list minimums, size_t workload_index) {
    FOR_EACH_ITEM (minimum, minimums)
        if (minimum->workload_index == workload_index)
            return minimum->heap_mib;
    return 0;
}
