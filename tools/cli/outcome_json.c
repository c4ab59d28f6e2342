/* Formats a run's outcome as one line of JSON. */
#include "common/json_access.h"
#include "common/provenance.h"
#include "outcome.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

/* Enough digits for every value rounded to thousandths, and too few to expose binary rounding error. */
static constexpr int SIGNIFICANT_DIGITS = 15;

/* Returns `amount` / `unit`, rounded to thousandths. */
static json_t *make_json_in_units(uint64_t amount, double unit) {
    return json_real(round((double)amount / unit * 1e3) / 1e3);
}

static json_t *make_json_ms(uint64_t ns) {
    return make_json_in_units(ns, 1e6);
}

static json_t *make_json_percentile_us(const struct tri_histogram *latency, unsigned parts_per_10000) {
    return make_json_in_units(tri_histogram_percentile_ns(latency, parts_per_10000), 1e3);
}

static json_t *make_json_mib(size_t bytes) {
    return bytes % TRI_MIB == 0 ? make_json_count(bytes / TRI_MIB) : make_json_in_units(bytes, TRI_MIB);
}

struct member {
    const char *key;
    json_t *value;
};

/* Takes ownership of the members' values. Returns null if a value is null or memory runs out. */
static json_t *make_json_object(const struct member *members, size_t member_count) {
    json_t *object = json_object();
    for (size_t i = 0; i < member_count; i++) {
        if (json_object_set_new(object, members[i].key, members[i].value) != 0) {
            json_decref(object);
            object = nullptr;
        }
    }
    return object;
}

/* Lists the steps of `parent`, or its per-worker parts if `per_worker` is set. Lists the top-level phases if
 * `parent` is null. */
static json_t *describe_phases(const struct tri_statistics *gc, const struct tri_phase_timing *parent,
                               bool per_worker) {
    json_t *const list = json_array();
    for (const struct tri_phase_timing *phase = gc->phases; phase < gc->phases + gc->phase_count; phase++) {
        if (parent ? !is_step_of(phase, parent) || phase->per_worker != per_worker : phase->parent != nullptr)
            continue;
        const struct member members[] = {
            {"name", json_string(phase->name)},
            {"stw", json_boolean(phase->stw)},
            {"count", make_json_count(phase->timing.count)},
            {"total_ms", make_json_ms(phase->timing.total_ns)},
            {"median_ms", make_json_ms(phase->timing.median_ns)},
            {"p99_ms", make_json_ms(phase->timing.p99_ns)},
            {"max_ms", make_json_ms(phase->timing.max_ns)},
            {"steps", parent ? json_array() : describe_phases(gc, phase, false)},
            {"per_worker", parent ? json_array() : describe_phases(gc, phase, true)},
        };
        if (json_array_append_new(list, make_json_object(members, TRI_COUNT(members))) != 0) {
            json_decref(list);
            return nullptr;
        }
    }
    return list;
}

static json_t *describe_latency_buckets(const struct tri_histogram *latency) {
    json_t *const list = json_array();
    for (size_t i = 0; i < TRI_COUNT(latency->buckets); i++)
        if (latency->buckets[i])
            json_array_append_new(
                list, json_pack("[oo]",
                                make_json_in_units(tri_min(tri_histogram_bound_ns(i), latency->max_ns), 1e3),
                                make_json_count(latency->buckets[i])));
    return list;
}

static json_t *describe_utilisation(const struct utilisation *curve) {
    json_t *const list = json_array();
    for (size_t i = 0; i < curve->window_count; i++)
        json_array_append_new(list, json_pack("{so sf}", "window_ms", make_json_ms(curve->windows_ns[i]),
                                              "minimum", round(curve->minimums[i] * 1e4) / 1e4));
    return list;
}

static json_t *describe_counters(const struct tri_statistics *gc) {
    json_t *const list = json_array();
    for (const struct tri_reading *each = gc->readings; each < gc->readings + gc->reading_count; each++)
        json_array_append_new(list, json_pack("{ss ss ss so}", "name", each->counter->name, "help",
                                              each->counter->help, "unit", each->counter->unit, "value",
                                              make_json_count(each->value)));
    return list;
}

json_t *outcome_to_json(const struct outcome *outcome) {
    const struct workload_plan *const plan = &outcome->plan;
    const struct workload_result *const result = &outcome->result;
    const struct member members[] = {
        {"workload", make_json_string(plan->name)},
        {"collector", json_string(outcome->collector)},
        {"threads", make_json_count(plan->threads)},
        {"scale", make_json_count(plan->scale)},
        {"length", make_json_count(plan->length)},
        {"wall_ms", make_json_ms(result->end_ns - result->start_ns)},
        {"ops", make_json_count(result->ops)},
        {"checksum", json_sprintf("%016" PRIx64, result->checksum)},
        {"samples", make_json_count(result->latency.count)},
        {"p50_us", make_json_percentile_us(&result->latency, 5000)},
        {"p99_us", make_json_percentile_us(&result->latency, 9900)},
        {"p999_us", make_json_percentile_us(&result->latency, 9990)},
        {"p9999_us", make_json_percentile_us(&result->latency, 9999)},
        {"max_us", make_json_percentile_us(&result->latency, 10000)},
        {"metered_p50_us", make_json_percentile_us(&outcome->metered_latency, 5000)},
        {"metered_p99_us", make_json_percentile_us(&outcome->metered_latency, 9900)},
        {"metered_p999_us", make_json_percentile_us(&outcome->metered_latency, 9990)},
        {"metered_p9999_us", make_json_percentile_us(&outcome->metered_latency, 9999)},
        {"metered_max_us", make_json_percentile_us(&outcome->metered_latency, 10000)},
        {"stalled_ms", make_json_ms(result->stalled_ns)},
        {"cpu_ms", make_json_ms(result->cpu_ns)},
        {"mutator_cpu_ms", make_json_ms(result->mutator_cpu_ns)},
        {"start_ns", make_json_count(result->start_ns)},
        {"end_ns", make_json_count(result->end_ns)},
        {"heap_mib", make_json_mib(outcome->heap_bytes)},
        {"max_rss_mib", make_json_mib(outcome->peak_resident_bytes)},
        {"pauses", make_json_count(result->gc.pauses.count)},
        {"pause_total_ms", make_json_ms(result->gc.pauses.total_ns)},
        {"pause_max_ms", make_json_ms(result->gc.pauses.max_ns)},
        {"stall_total_ms", make_json_ms(outcome->utilisation.total_stall_ns)},
        {"stall_max_ms", make_json_ms(outcome->utilisation.max_stall_ns)},
        {"phases", describe_phases(&result->gc, nullptr, false)},
        {"rate", plan->rate ? make_json_count(plan->rate) : json_null()},
        {"is_behind_rate", json_boolean(outcome_is_behind_rate(outcome))},
        {"latency", describe_latency_buckets(&result->latency)},
        {"metered_latency", describe_latency_buckets(&outcome->metered_latency)},
        {"utilisation", describe_utilisation(&outcome->utilisation)},
        {"gc_cpu_ms", make_json_ms(outcome_get_gc_cpu_ns(outcome))},
        {"counters", describe_counters(&result->gc)},
        {"oversubscribed", json_boolean(plan->threads > tri_machine().cpus)},
        {"build", describe_build_as_json()},
        {"machine", describe_machine_as_json()},
    };
    json_t *const object = make_json_object(members, TRI_COUNT(members));
    if (!outcome->has_utilisation) {
        json_object_del(object, "stall_total_ms");
        json_object_del(object, "stall_max_ms");
    }
    return object;
}

bool outcome_print_json(const struct outcome *outcome, struct tri_error *error) {
    json_t *const object = outcome_to_json(outcome);
    if (!object)
        return tri_fail(error, TRI_OUT_OF_MEMORY, "out of memory for the JSON output");

    /* Jansson's integers are signed, so `seed` is printed directly and the other members are embedded after
     * it. */
    printf("{\"seed\":%" PRIu64 ",", outcome->plan.seed);
    json_dumpf(object, stdout, JSON_EMBED | JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    puts("}");
    json_decref(object);
    return true;
}
