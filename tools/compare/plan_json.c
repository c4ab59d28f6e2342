/* Run records contain the digest of this document, and a resumed command must produce an equal one. A change
 * to what encode_plan writes for an existing command therefore invalidates existing output directories. */
#include "plan_json.h"

#include "json_codec.h"

#include "common/document.h"

/* ---- Encoding ---- */

json_t *encode_flags(struct flag_list flags) {
    json_t *const object = json_object();
    FOR_EACH_ITEM (flag, flags)
        json_object_set_new(object, flag->name, json_string(flag->value));
    return object;
}

json_t *encode_plan(const struct plan *plan) {
    json_t *const configurations = json_array();
    FOR_EACH_ITEM (configuration, plan->configurations)
        json_array_append_new(configurations, json_pack("{ss ss so so ss*}", "name", configuration->name,
                                                        "base", configuration->base_name, "words",
                                                        encode_string_list(configuration->arguments), "flags",
                                                        encode_flags(configuration->flags), "series",
                                                        configuration->series_name));
    json_t *const workloads = json_array();
    FOR_EACH_ITEM (workload, plan->workloads)
        json_array_append_new(workloads, json_pack("{ss so}", "name", workload->name, "words",
                                                   encode_string_list(workload->arguments)));
    json_t *const heap_sizes = json_array();
    FOR_EACH_ITEM (size, plan->heap_sizes)
        json_array_append_new(heap_sizes, json_string(size->name));

    json_t *const document = create_document(PLAN_FORMAT, json_object());
    json_object_set_new(document, "options", encode_string_list(plan->options));
    json_object_set_new(document, "contenders", configurations);
    json_object_set_new(document, "workloads", workloads);
    json_object_set_new(document, "heaps", heap_sizes);
    json_object_set_new(document, "threads", encode_count_list(plan->thread_counts));
    json_object_set_new(document, "rates", encode_count_list(plan->rates));
    json_object_set_new(document, "scale", encode_count(plan->scale));
    json_object_set_new(document, "length", encode_count(plan->length));
    json_object_set_new(document, "seed", encode_count(plan->seed));
    json_object_set_new(document, "runs", encode_count(plan->round_count));
    json_object_set_new(document, "warmup", encode_count(plan->warmup_count));
    json_object_set_new(document, "timeout", encode_count(plan->timeout_s));
    if (plan->worker_counts.count)
        json_object_set_new(document, "workers", encode_count_list(plan->worker_counts));
    json_object_set_new(document, "inputs", encode_string_list(plan->input_paths));
    return document;
}

/* ---- Decoding ---- */

static const char *decode_name(struct decoder *decoder, const json_t *object) {
    const char *const name = decode_string(decoder, object, "name");
    validate_member(decoder, "name", *name, "Expected a non-empty string");
    return name;
}

static struct configuration decode_configuration(struct decoder *decoder, const json_t *object) {
    struct configuration configuration = {.name = decode_name(decoder, object)};
    configuration.base_name = decode_string(decoder, object, "base");
    configuration.series_name = decode_optional_string(decoder, object, "series");
    configuration.arguments = decode_string_list(decoder, object, "words");
    json_t *const flags = decode_object(decoder, object, "flags");
    for (void *member = json_object_iter(flags); member; member = json_object_iter_next(flags, member)) {
        const char *const name = format_string(decoder->arena, "%s", json_object_iter_key(member));
        APPEND_ITEM(decoder->arena, configuration.flags,
                    (struct flag_setting){name, decode_string(decoder, flags, name)});
    }
    return configuration;
}

static void decode_axes(struct decoder *decoder, const json_t *document, struct plan *plan) {
    const json_t *const configurations = decode_array(decoder, document, "contenders");
    for (size_t i = 0; i < json_array_size(configurations); i++)
        APPEND_ITEM(decoder->arena, plan->configurations,
                    decode_configuration(decoder, json_array_get(configurations, i)));

    const json_t *const workloads = decode_array(decoder, document, "workloads");
    for (size_t i = 0; i < json_array_size(workloads); i++) {
        struct planned_workload workload = {.name = decode_name(decoder, json_array_get(workloads, i))};
        workload.arguments = decode_string_list(decoder, json_array_get(workloads, i), "words");
        APPEND_ITEM(decoder->arena, plan->workloads, workload);
    }

    const struct string_list heap_names = decode_string_list(decoder, document, "heaps");
    FOR_EACH_ITEM (name, heap_names) {
        struct heap_size size;
        validate_member(decoder, "heaps", parse_heap_size(*name, &size),
                        "Expected sizes such as 1.5x, 512m or default");
        APPEND_ITEM(decoder->arena, plan->heap_sizes, size);
    }
    plan->thread_counts = decode_count_list(decoder, document, "threads");
    plan->rates = decode_count_list(decoder, document, "rates");

    const char *const reason = "Expected a non-empty array";
    validate_member(decoder, "contenders", plan->configurations.count, reason);
    validate_member(decoder, "workloads", plan->workloads.count, reason);
    validate_member(decoder, "heaps", plan->heap_sizes.count, reason);
    validate_member(decoder, "threads", plan->thread_counts.count, reason);
    validate_member(decoder, "rates", plan->rates.count, reason);
}

static void decode_worker_counts(struct decoder *decoder, const json_t *document, struct plan *plan) {
    plan->worker_counts = decode_count_list(decoder, document, "workers");
    validate_member(decoder, "workers", has_increasing_worker_counts(plan),
                    "Expected counts that increase from 1");
    validate_member(decoder, "workers",
                    plan->configurations.count % tri_max(plan->worker_counts.count, 1) == 0,
                    "Expected one configuration for each count in every series");
    FOR_EACH_ITEM (configuration, plan->configurations)
        validate_member(decoder, "series", configuration->series_name, "Required in a plan with 'workers'");
}

bool decode_plan(struct arena *arena, const json_t *document, const char *path, struct plan *plan,
                 struct tri_error *error) {
    struct decoder decoder = {.arena = arena};
    *plan = (struct plan){};
    plan->scale = decode_count(&decoder, document, "scale");
    plan->length = decode_count(&decoder, document, "length");
    plan->seed = decode_count(&decoder, document, "seed");
    plan->round_count = decode_count(&decoder, document, "runs");
    validate_member(&decoder, "runs", plan->round_count <= PLAN_MAX_ROUNDS, "Exceeds the maximum of --runs");
    plan->warmup_count = decode_count(&decoder, document, "warmup");
    plan->timeout_s = decode_count(&decoder, document, "timeout");
    decode_axes(&decoder, document, plan);
    plan->options = decode_string_list(&decoder, document, "options");
    plan->input_paths = decode_string_list(&decoder, document, "inputs");
    if (has_member(document, "workers"))
        decode_worker_counts(&decoder, document, plan);
    return check_decoded_file(&decoder, path, "", error) && check_plan_size(plan, path, error);
}
