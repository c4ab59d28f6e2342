#include "run_result.h"

#include "analysis/rate.h"
#include "util/text.h"

static struct metric_value decode_metric(struct decoder *decoder, const json_t *object,
                                         const struct metric *metric, enum run_source source) {
    const bool uses_fixed_rate_key =
        metric->fixed_rate_key && has_member(object, "rate") && !has_member(object, metric->key);
    const char *const key = uses_fixed_rate_key ? metric->fixed_rate_key : metric->key;
    if (!(metric->required_sources & 1U << source) && !has_member(object, key))
        return (struct metric_value){};
    return (struct metric_value){.is_present = true,
                                 .is_integer = json_is_integer(json_object_get(object, key)),
                                 .value = decode_number(decoder, object, key)};
}

/* A stored result may lack "is_behind_rate", but has the values from which `run` derives it. */
static bool decode_is_behind_rate(struct decoder *decoder, const json_t *object) {
    if (has_member(object, "is_behind_rate"))
        return decode_boolean(decoder, object, "is_behind_rate");
    return has_member(object, "rate") &&
           is_behind_rate(decode_count(decoder, object, "rate"), decode_count(decoder, object, "ops"),
                          decode_number(decoder, object, "wall_ms") / 1e3);
}

/* Decodes the array `key`, which is a result's "phases" or a phase's "steps". */
static struct phase_list decode_phases(struct decoder *decoder, const json_t *parent, const char *key) {
    const json_t *const array = decode_array(decoder, parent, key);
    struct phase_list phases = {};
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *const object = json_array_get(array, i);
        struct phase_result phase = {.name = decode_string(decoder, object, "name")};
        phase.is_pause = decode_boolean(decoder, object, "stw");
        phase.execution_count = decode_count(decoder, object, "count");
        phase.total_ms = decode_number(decoder, object, "total_ms");
        phase.steps = decode_phases(decoder, object, "steps");
        APPEND_ITEM(decoder->arena, phases, phase);
    }
    return phases;
}

/* Returns 0 if the run's collector has no counter called `name`. */
static double decode_counter(struct decoder *decoder, const json_t *object, const char *name) {
    const json_t *const counters = decode_array(decoder, object, "counters");
    for (size_t i = 0; i < json_array_size(counters); i++)
        if (tri_is_same_string(decode_string(decoder, json_array_get(counters, i), "name"), name))
            return decode_number(decoder, json_array_get(counters, i), "value");
    return 0;
}

static struct machine_description decode_machine(struct decoder *decoder, json_t *object) {
    struct machine_description machine = {.document = retain_json(decoder->arena, object)};
    machine.cpu_count = decode_count(decoder, object, "cpus");
    machine.host = decode_optional_string(decoder, object, "host");
    machine.cpu_model = decode_optional_string(decoder, object, "cpu_model");
    machine.cpu_list = decode_optional_string(decoder, object, "cpu_list");
    machine.numa_nodes = decode_optional_string(decoder, object, "numa_nodes");
    machine.huge_pages = decode_optional_string(decoder, object, "huge_pages");
    return machine;
}

const struct run_result *decode_run_result(struct decoder *decoder, const json_t *object,
                                           enum run_source source) {
    struct run_result *const result = allocate_array(decoder->arena, 1, sizeof *result);
    result->workload = decode_string(decoder, object, "workload");
    result->collector = decode_string(decoder, object, "collector");
    result->checksum = decode_string(decoder, object, "checksum");
    result->thread_count = decode_count(decoder, object, "threads");
    result->scale = decode_count(decoder, object, "scale");
    result->length = decode_count(decoder, object, "length");
    result->seed = decode_count(decoder, object, "seed");
    result->heap_mib = decode_count(decoder, object, "heap_mib");
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        result->metrics[id] = decode_metric(decoder, object, &metrics[id], source);
    if (source == SOURCE_HOTSPOT)
        return result;
    result->phases = decode_phases(decoder, object, "phases");
    result->copied_bytes = decode_counter(decoder, object, "copied");
    result->is_oversubscribed = decode_boolean(decoder, object, "oversubscribed");
    result->is_behind_rate = decode_is_behind_rate(decoder, object);
    result->machine = decode_machine(decoder, decode_object(decoder, object, "machine"));
    result->build = retain_json(decoder->arena, decode_object(decoder, object, "build"));
    return result;
}
