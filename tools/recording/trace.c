#include "trace.h"

static json_t *format_microseconds(uint64_t ns) {
    return json_real((double)ns / 1e3);
}

static json_t *format_timestamp(uint64_t time_ns, struct trace_source source) {
    return format_microseconds(tri_saturating_sub(time_ns, source.origin_ns));
}

json_t *trace_format_metadata(const char *name, int thread_id, json_t *args) {
    return json_pack("{ss ss si si so}", "ph", "M", "name", name, "pid", 1, "tid", thread_id, "args", args);
}

json_t *trace_format_point(const char *kind, const char *category, const char *name, uint64_t time_ns,
                           struct trace_source source, json_t *args) {
    return json_pack("{ss ss ss si si so so}", "ph", kind, "cat", category, "name", name, "pid", 1, "tid",
                     source.thread_id, "ts", format_timestamp(time_ns, source), "args", args);
}

static json_t *format_span(const char *category, const char *name, const struct tri_event *event,
                           struct trace_source source, json_t *args) {
    json_t *const line = trace_format_point("X", category, name, event->start_ns, source, args);
    json_object_set_new(line, "dur",
                        format_microseconds(event->time_ns - tri_max(event->start_ns, source.origin_ns)));
    return line;
}

/* Returns the `args` members that identify the collection and the parent phase of `event`. */
static json_t *format_collection_args(const struct tri_event *event) {
    return json_pack("{so* ss*}", "gc", event->gc.number >= 0 ? json_integer(event->gc.number) : nullptr,
                     "parent", event->parent ? event->parent->name : nullptr);
}

static json_t *merge_objects(json_t *first, json_t *second) {
    json_object_update_new(first, second);
    return first;
}

static json_t *format_phase(const struct tri_event *event, struct trace_source source) {
    static const char *const categories[] = {
        [TRI_SPAN_STEP] = "step", [TRI_SPAN_CONCURRENT] = "concurrent", [TRI_SPAN_HANDSHAKE] = "handshake"};
    if (event->span == TRI_SPAN_SAFEPOINT)
        return format_span("safepoint", event->cause, event, source,
                           json_pack("{so so*}", "stop_us",
                                     format_microseconds(event->stopped_ns - event->start_ns), "last",
                                     event->last_thread ? json_integer(event->last_thread) : nullptr));
    if (event->span != TRI_SPAN_PAUSE)
        return format_span(categories[event->span], event->phase->name, event, source,
                           format_collection_args(event));
    return format_span(
        "pause", event->phase->name, event, source,
        merge_objects(format_collection_args(event),
                      json_pack("{ss* sI sI sI so*}", "cause", event->cause, "before",
                                (json_int_t)event->before.used_bytes, "after",
                                (json_int_t)event->after.used_bytes, "capacity",
                                (json_int_t)event->after.capacity_bytes, "predicted_us",
                                event->predicted_ns ? format_microseconds(event->predicted_ns) : nullptr)));
}

bool trace_has_line_for(const struct tri_event *event) {
    return event->kind == TRI_EVENT_END || event->kind == TRI_EVENT_WORKER ||
           event->kind == TRI_EVENT_STALL || event->kind == TRI_EVENT_TASK;
}

json_t *trace_format_event(const struct tri_event *event, struct trace_source source) {
    switch (event->kind) {
    case TRI_EVENT_WORKER:
        return trace_format_point("i", "part", event->phase->name, event->time_ns, source,
                                  merge_objects(format_collection_args(event),
                                                json_pack("{si so}", "worker", (int)event->worker, "busy_us",
                                                          format_microseconds(event->busy_ns))));
    case TRI_EVENT_STALL:
        return format_span("stall", event->cause, event, source, json_object());
    case TRI_EVENT_TASK:
        return format_span("task", event->span == TRI_SPAN_PAUSE ? "pause" : "concurrent", event, source,
                           json_pack("{si}", "worker", (int)event->worker));
    default:
        return format_phase(event, source);
    }
}

json_t *trace_format_usage(struct tri_usage usage) {
    return json_pack("{sI sI}", "used", (json_int_t)usage.used_bytes, "capacity",
                     (json_int_t)usage.capacity_bytes);
}

json_t *trace_format_spaces(const struct tri_survey *snapshot) {
    json_t *const spaces = json_object();
    for (const struct tri_space_kind *kind = snapshot->kinds; kind < snapshot->kinds + snapshot->kind_count;
         kind++)
        if (kind->role != TRI_SPACE_FREE)
            json_object_set_new(spaces, kind->name, json_integer((json_int_t)kind->usage.used_bytes));
    return spaces;
}

json_t *trace_format_map(const struct tri_survey *snapshot) {
    json_t *const names = json_array();
    char kinds[TRI_MAP_CELLS + 1] = "";
    char fill[TRI_MAP_CELLS + 1] = "";
    for (size_t i = 0; i < snapshot->kind_count; i++)
        json_array_append_new(names, json_string(snapshot->kinds[i].name));
    for (size_t i = 0; i < TRI_MAP_CELLS; i++) {
        kinds[i] = (char)(snapshot->cells[i].kind ? 'a' + snapshot->cells[i].kind - 1 : '.');
        fill[i] = (char)('0' + tri_divide_up(snapshot->cells[i].percent_used * (size_t)9, 100));
    }
    return json_pack("{sI so ss ss}", "cell_bytes", (json_int_t)snapshot->cell_bytes, "names", names, "kinds",
                     kinds, "fill", fill);
}
