/* Sums the durations of the spans in the timed part, by phase and by worker. */
#include "digest.h"

#include "memory.h"

#include <tricolor/histogram.h>

/* Each phase has a 16 KiB histogram. No collector has nearly this many, so the limit only affects damaged
 * files. */
static constexpr size_t MAX_PHASES = 2000;

struct phase {
    const char *kind;
    name_id name;
    name_id parent;
    struct tri_histogram durations;
};

struct phases {
    json_t *index;
    struct phase *items;
    size_t count;
};

/* `kind` points to one of a few static strings, so its address can serve as part of the key. */
static void add_duration(struct phases *phases, const char *kind, name_id name, name_id parent, uint64_t ns) {
    const uintptr_t key[] = {(uintptr_t)kind, name, parent};
    const size_t phase_index = intern_key(phases->index, key, sizeof key);
    if (phase_index >= MAX_PHASES)
        return;
    if (phase_index >= phases->count)
        APPEND(phases->items, phases->count, (struct phase){.kind = kind, .name = name, .parent = parent});
    tri_histogram_add(&phases->items[phase_index].durations, ns);
}

static void add_span(struct phases *phases, const struct recording *recording, const struct span *span) {
    static const char time_to_safepoint[] = "stop";
    const char *const kind = span_kind_names[span->kind];
    const uint64_t ns = get_timed_length_ns(recording, span);
    if (span->kind == SAFEPOINT) {
        const uint64_t untimed_ns = get_length_ns(span->time) - ns;
        add_duration(phases, kind, 0, 0, ns);
        add_duration(phases, time_to_safepoint, 0, 0, span->stop_ns - tri_min(span->stop_ns, untimed_ns));
    } else if (span->kind != TASK && span->kind != PART) {
        add_duration(phases, kind, span->name, span->kind == STEP ? span->parent : 0,
                     ns - tri_min(span->nested_ns, ns));
    }
}

json_t *digest_phases(const struct recording *recording) {
    struct phases phases = {.index = json_object()};
    FOR_EACH_SPAN (span, recording)
        if (is_timed(recording, span))
            add_span(&phases, recording, span);
    json_t *const rows = json_array();
    for (size_t i = 0; i < phases.count; i++) {
        const struct phase *const phase = &phases.items[i];
        const struct tri_histogram *const durations = &phase->durations;
        json_array_append_new(rows,
                              json_pack("{ss sI sI sI sI sI sI sI}", "kind", phase->kind, "name",
                                        JSON_INT(phase->name), "parent", JSON_INT(phase->parent), "count",
                                        JSON_INT(durations->count), "total", JSON_INT(durations->total_ns),
                                        "median", JSON_INT(tri_histogram_percentile_ns(durations, 5000)),
                                        "p99", JSON_INT(tri_histogram_percentile_ns(durations, 9900)), "max",
                                        JSON_INT(durations->max_ns)));
    }
    json_decref(phases.index);
    free(phases.items);
    return rows;
}

json_t *digest_workers(const struct recording *recording) {
    json_t *const index = json_object();
    json_t *const rows = json_array();
    FOR_EACH_SPAN (span, recording) {
        if ((span->kind != TASK && span->kind != PART) || !is_timed(recording, span))
            continue;
        const uint32_t key[] = {span->kind, span->worker, span->name};
        const size_t row_index = intern_key(index, key, sizeof key);
        if (row_index == json_array_size(rows))
            json_array_append_new(rows, json_pack("{ss sI sI si}", "kind", span_kind_names[span->kind],
                                                  "worker", JSON_INT(span->worker), "name",
                                                  JSON_INT(span->name), "total", 0));
        json_t *const total = json_object_get(json_array_get(rows, row_index), "total");
        json_integer_set(
            total, JSON_INT((uint64_t)json_integer_value(total) +
                            (span->kind == PART ? span->busy_ns : get_timed_length_ns(recording, span))));
    }
    json_decref(index);
    return rows;
}
