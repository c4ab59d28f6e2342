#include "trace_slice.h"

#include "object_name.h"
#include "shadow_graph.h"
#include "sim/sim.h"
#include "source_line.h"
#include "trace.h"

/* A slot that has referred to the slice's object at some point of the trace. */
struct referring_slot {
    object_id holder;
    uint32_t slot;
    bool is_current; /* False once the slot has been overwritten. */
};

/* The state of one forward pass over the trace. */
struct slice {
    object_id object;
    LIST(size_t) object_offsets; /* The current heap offset of each object in bytes, indexed by id. */
    LIST(struct referring_slot) referring_slots;
    uint32_t involved_threads; /* A bit mask of the mutators that have had a relevant event. */
};

static struct referring_slot *find_referring_slot(const struct slice *slice, object_id holder,
                                                  uint32_t slot) {
    for (size_t i = 0; i < slice->referring_slots.count; i++) {
        struct referring_slot *const candidate = &slice->referring_slots.items[i];
        if (candidate->holder == holder && candidate->slot == slot)
            return candidate;
    }
    return nullptr;
}

/* Returns whether the write creates or deletes a reference to the slice's object. */
static bool track_write(struct slice *slice, object_id holder, uint32_t slot, bool stores_object) {
    struct referring_slot *const referring = find_referring_slot(slice, holder, slot);
    const bool overwrites_object = referring && referring->is_current;
    if (referring)
        referring->is_current = stores_object;
    else if (stores_object)
        LIST_ADD(slice->referring_slots) = (struct referring_slot){holder, slot, true};
    return stores_object || overwrites_object;
}

/* Returns whether `event` is relevant. */
static bool track_mutation(struct slice *slice, const struct trace_event *event) {
    if (!event->copy_length)
        return event->holder ? track_write(slice, event->holder, event->slot, event->value == slice->object)
                             : event->value == slice->object;
    bool is_relevant = false;
    for (uint32_t i = 0; i < event->copy_length; i++) {
        const struct referring_slot *const source =
            find_referring_slot(slice, event->value, event->source_slot + i);
        is_relevant |= track_write(slice, event->holder, event->slot + i, source && source->is_current);
    }
    return is_relevant;
}

/* Returns whether `event` accesses the header of the slice's object, or a slot that has referred to it. For a
 * slot, sets `event->holder` and `event->slot`. */
static bool resolve_atomic_access(const struct slice *slice, struct trace_event *event) {
    if (slice->object >= slice->object_offsets.count)
        return false;
    if (event->offset_bytes == slice->object_offsets.items[slice->object])
        return true;
    for (size_t i = 0; i < slice->referring_slots.count; i++) {
        const struct referring_slot referring = slice->referring_slots.items[i];
        const struct shadow_object *const holder = graph_find_object(referring.holder);
        if (holder &&
            event->offset_bytes == slice->object_offsets.items[referring.holder] + TRI_WORD_BYTES +
                                       get_slot_field(holder->descriptor, referring.slot).offset_bytes) {
            event->holder = referring.holder;
            event->slot = referring.slot;
            return true;
        }
    }
    return false;
}

static void mark_relevant_events(object_id object) {
    struct slice slice = {.object = object};
    LIST_EXTEND(slice.object_offsets, tri_max(graph_get_id_limit(), object + 1));
    for (struct trace_event *event = trace_events.items; event < trace_events.items + trace_events.count;
         event++) {
        if (event->kind == EVENT_OBJECT_ADDRESS && event->value < slice.object_offsets.count)
            slice.object_offsets.items[event->value] = event->offset_bytes;
        else if (!object)
            event->is_relevant = event->kind != EVENT_ATOMIC_ACCESS;
        else if (event->kind == EVENT_THREAD_STATE)
            event->is_relevant = slice.involved_threads >> event->thread & 1;
        else
            event->is_relevant = event->kind == EVENT_MUTATION ? track_mutation(&slice, event)
                                 : event->kind == EVENT_LOAD   ? event->value == object
                                                               : resolve_atomic_access(&slice, event);
        slice.involved_threads |= (uint32_t)(event->is_relevant && event->kind != EVENT_ATOMIC_ACCESS)
                                  << event->thread;
    }
    free(slice.object_offsets.items);
    free(slice.referring_slots.items);
}

/* Selects the latest relevant events of each kind, in priority order, up to a limit for each kind and
 * `max_lines` in total. */
static void select_events(size_t max_lines) {
    static const size_t limits[PRINTABLE_EVENT_KIND_COUNT] = {
        [EVENT_MUTATION] = 6, [EVENT_ATOMIC_ACCESS] = 5, [EVENT_THREAD_STATE] = 2, [EVENT_LOAD] = 2};
    for (enum trace_event_kind kind = 0; kind < PRINTABLE_EVENT_KIND_COUNT; kind++)
        for (size_t i = trace_events.count, count = 0; i-- > 0 && count < limits[kind] && max_lines;)
            if (trace_events.items[i].kind == kind && trace_events.items[i].is_relevant) {
                trace_events.items[i].is_selected = true;
                count++;
                max_lines--;
            }
}

static void describe_event(char *text, size_t size_bytes, const struct trace_event *event, object_id object) {
    const struct display_name slot = format_slot_name(event->holder, event->slot);
    const char *const stale_suffix = event->access == TRACE_STALE_READ ? " (stale)" : "";
    if (event->kind == EVENT_THREAD_STATE)
        snprintf(text, size_bytes, "%s", event->verb);
    else if (event->kind == EVENT_ATOMIC_ACCESS)
        snprintf(text, size_bytes, "%s %s%s%s", event->access == TRACE_WRITE ? "writes" : "reads",
                 event->holder ? "" : "the header of ",
                 event->holder ? slot.text : format_object_name(object).text, stale_suffix);
    else if (event->copy_length)
        snprintf(text, size_bytes, "copies %u from %s to %s", event->copy_length,
                 format_slot_name(event->value, event->source_slot).text, slot.text);
    else if (!event->holder)
        snprintf(text, size_bytes, "%s %s", event->verb, format_object_name(event->value).text);
    else
        snprintf(text, size_bytes, "%s %s %s %s%s", event->verb, format_object_name(event->value).text,
                 event->kind == EVENT_LOAD ? "from" : "into", slot.text, stale_suffix);
}

void print_trace_slice(FILE *out, object_id object, size_t max_lines) {
    mark_relevant_events(object);
    select_events(max_lines);
    bool has_heading = false;
    for (const struct trace_event *event = trace_events.items;
         event < trace_events.items + trace_events.count; event++) {
        if (!event->is_selected)
            continue;
        if (!has_heading && object)
            fprintf(out, "Events that involve %s:\n", format_object_name(object).text);
        else if (!has_heading)
            fputs("Last mutator events:\n", out);
        has_heading = true;
        char description[192];
        describe_event(description, sizeof description, event, object);
        print_event_row(out, event->thread, event->phase ? event->phase->name : "-", description,
                        event->code_offset);
    }
}

void print_event_row(FILE *out, unsigned thread, const char *phase, const char *description,
                     uint32_t code_offset) {
    const struct source_line line = find_source_line(code_offset);
    fprintf(out, "  %-15s %-13s %-*s%s%.*s\n", sim_get_thread_name(thread), phase, line.text[0] ? 40 : 0,
            description, line.text[0] ? " " : "", (int)strcspn(line.text, " "), line.text);
}
