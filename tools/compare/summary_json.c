#include "summary_json.h"

#include "plan_json.h"

#include "common/document.h"

#include <math.h>

static const char *const measure_kind_names[MEASURE_KIND_COUNT] = {
    [MEASURE_OVERALL] = "overall",       [MEASURE_PAUSE] = "pause", [MEASURE_STEP] = "step",
    [MEASURE_CONCURRENT] = "concurrent", [MEASURE_WORK] = "work",
};

/* JSON has no infinity, which a ratio of extreme values in an edited record can be. */
static json_t *encode_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *encode_estimate(struct estimate estimate) {
    return json_pack("{so so so so}", "median", encode_real(estimate.median), "low",
                     encode_real(estimate.low), "high", encode_real(estimate.high), "confidence",
                     encode_real(estimate.confidence));
}

static json_t *encode_metrics(const struct combination_summary *combination) {
    json_t *const object = json_object();
    for (enum metric_id id = 0; id < SUMMARY_METRIC_COUNT; id++) {
        if (!combination->metrics[id].is_present)
            continue;
        json_t *const statistic = encode_estimate(combination->metrics[id].estimate);
        json_object_set_new(statistic, "verdict", json_string(verdict_names[combination->verdicts[id]]));
        json_object_set_new(object, metrics[id].key, statistic);
    }
    return object;
}

static json_t *encode_overheads(const struct combination_summary *combination) {
    json_t *const object = json_object();
    for (enum cost_kind kind = 0; kind < COST_KIND_COUNT; kind++)
        if (combination->overheads[kind].is_present)
            json_object_set_new(object, cost_kind_names[kind],
                                encode_estimate(combination->overheads[kind].estimate));
    return object;
}

static json_t *encode_combination(const struct combination_summary *combination) {
    json_t *const object = json_object();
    json_object_set_new(object, "contender", json_string(combination->configuration_name));
    json_object_set_new(object, "source", json_string(run_source_names[combination->source]));
    json_object_set_new(object, "collector", json_pack("s?", combination->collector));
    json_object_set_new(object, "flags", encode_flags(combination->flags));
    json_object_set_new(object, "heap_mib",
                        combination->heap_mib ? encode_count(combination->heap_mib) : json_null());
    json_object_set_new(object, "status", json_string(run_status_names[combination->status]));
    json_object_set_new(object, "runs", encode_count(combination->runs.count));
    json_object_set_new(object, "failures", encode_count(combination->failure_count));
    json_object_set_new(object, "message", json_pack("s?", combination->message));
    json_object_set_new(object, "metrics", encode_metrics(combination));
    json_object_set_new(object, "lbo", encode_overheads(combination));
    json_object_set_new(object, "oversubscribed", json_boolean(combination->is_oversubscribed));
    json_object_set_new(object, "is_behind_rate", json_boolean(combination->behind_rate_count > 0));
    json_object_set_new(object, "machines", encode_count_list(combination->machine_indexes));
    return object;
}

static json_t *encode_point(const struct scaling_point *point) {
    json_t *const object = json_object();
    json_object_set_new(object, "workers", encode_count(point->worker_count));
    json_object_set_new(object, "ms", encode_real(point->median_ms));
    json_object_set_new(object, "speedup", encode_estimate(point->speedup));
    json_object_set_new(object, "serial_fraction",
                        point->serial_fraction.is_present ? encode_estimate(point->serial_fraction.estimate)
                                                          : json_null());
    json_object_set_new(object, "oversubscribed", json_boolean(point->is_oversubscribed));
    return object;
}

static json_t *encode_series(const struct scaling_series *series) {
    json_t *const measures = json_array();
    FOR_EACH_ITEM (measure, series->measures) {
        json_t *const points = json_array();
        FOR_EACH_ITEM (point, measure->points)
            json_array_append_new(points, encode_point(point));
        json_array_append_new(measures, json_pack("{ss ss so}", "name", measure->name, "kind",
                                                  measure_kind_names[measure->kind], "points", points));
    }
    return json_pack("{ss so}", "contender", series->name, "measures", measures);
}

static json_t *encode_noise(struct noise noise) {
    if (!noise.sample_count)
        return json_null();
    return json_pack("{so so so}", "samples", encode_count(noise.sample_count), "spread",
                     encode_real(noise.spread), "stall_ms", encode_real(noise.stall_ms));
}

static json_t *encode_group(const struct plan *plan, const struct group *group) {
    json_t *const combinations = json_array();
    FOR_EACH_ITEM (combination, group->combinations)
        json_array_append_new(combinations, encode_combination(combination));
    json_auto_t *scaling = json_array();
    FOR_EACH_ITEM (series, group->scaling)
        json_array_append_new(scaling, encode_series(series));

    json_t *const object = json_object();
    json_object_set_new(object, "workload", json_string(group->workload));
    json_object_set_new(object, "threads", encode_count(group->thread_count));
    json_object_set_new(object, "rate", encode_count(group->rate));
    json_object_set_new(object, "heap", json_string(group->heap_size.name));
    json_object_set_new(object, "heap_multiple",
                        group->heap_size.multiple > 0 ? json_real(group->heap_size.multiple) : json_null());
    json_object_set_new(object, "noise", encode_noise(group->noise));
    json_object_set_new(object, "findings", encode_string_list(group->findings));
    json_object_set_new(object, "cells", combinations);
    if (plan->worker_counts.count)
        json_object_set(object, "scaling", scaling);
    return object;
}

json_t *encode_summary(const struct summary *summary) {
    const struct plan *const plan = &summary->comparison->plan;
    json_t *const minimum_heaps = json_array();
    FOR_EACH_ITEM (minimum, summary->minimum_heaps)
        json_array_append_new(minimum_heaps, json_pack("{ss so ss}", "workload",
                                                       plan->workloads.items[minimum->workload_index].name,
                                                       "heap_mib", encode_count(minimum->heap_mib),
                                                       "contender", minimum->configuration_name));
    json_t *const machines = json_array();
    FOR_EACH_ITEM (machine, summary->machines)
        json_array_append(machines, machine->document);
    json_t *const builds = json_array();
    FOR_EACH_ITEM (build, summary->builds)
        json_array_append(builds, *build);
    json_t *const groups = json_array();
    FOR_EACH_ITEM (group, summary->groups)
        json_array_append_new(groups, encode_group(plan, group));

    json_t *const document = create_document("tricolor-summary", json_object());
    json_object_set(document, "plan", summary->comparison->plan_document);
    json_object_set_new(document, "planned_runs", encode_count(summary->planned_run_count));
    json_object_set_new(document, "finished_runs", encode_count(summary->finished_run_count));
    json_object_set_new(document, "minimum_heaps", minimum_heaps);
    json_object_set_new(document, "machines", machines);
    json_object_set_new(document, "builds", builds);
    json_object_set_new(document, "notes", encode_string_list(summary->notes));
    json_object_set_new(document, "groups", groups);
    return document;
}
