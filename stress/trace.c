#include "trace.h"

#include "sim/sim.h"
#include "source_line.h"
#include "test_context.h"

trace_event_list trace_events;

static bool is_tracing_enabled;

/* For each thread, 1 + the index of its latest event if that is an EVENT_ATOMIC_ACCESS; otherwise 0. */
static size_t unattributed_accesses[SIM_MAX_THREADS];

void trace_set_enabled(bool is_enabled) {
    is_tracing_enabled = is_enabled;
}

void trace_reset(void) {
    trace_events.count = 0;
    memset(unattributed_accesses, 0, sizeof unattributed_accesses);
}

static bool is_recording(void) {
    return is_tracing_enabled && sim_is_running();
}

static struct trace_event *append_event(enum trace_event_kind kind) {
    unattributed_accesses[sim_get_thread()] = 0;
    LIST_ADD(trace_events) =
        (struct trace_event){.kind = kind,
                             .thread = sim_get_thread(),
                             .phase = current_test.pause_phase ?: current_test.concurrent_phase};
    return &trace_events.items[trace_events.count - 1];
}

static size_t get_heap_offset(uintptr_t address) {
    return address - (uintptr_t)current_test.objects.base;
}

void trace_atomic_access(const void *address, enum trace_access access, uintptr_t pc) {
    if (!is_tracing_enabled ||
        get_heap_offset((uintptr_t)address) >= current_test.extent_words * TRI_WORD_BYTES)
        return;
    struct trace_event *const event = append_event(EVENT_ATOMIC_ACCESS);
    event->access = access;
    event->code_offset = get_code_offset(pc);
    event->offset_bytes = get_heap_offset((uintptr_t)address);
    unattributed_accesses[sim_get_thread()] = trace_events.count;
}

/* An access to a heap slot replaces the event of the atomic access that performed it. It thereby gets the
 * right source line, and the right position in the trace even if other threads have run since. */
static struct trace_event *record_mutator_event(enum trace_event_kind kind, const char *verb,
                                                object_id holder, uint32_t slot, object_id value) {
    const size_t access = holder >= FIRST_OBJECT_ID ? unattributed_accesses[sim_get_thread()] : 0;
    struct trace_event *const event = access ? &trace_events.items[access - 1] : append_event(kind);
    unattributed_accesses[sim_get_thread()] = 0;
    event->kind = kind;
    event->verb = verb;
    event->holder = holder;
    event->slot = slot;
    event->value = value;
    return event;
}

void trace_read(const char *verb, object_id holder, uint32_t slot, object_id value) {
    if (is_recording())
        record_mutator_event(EVENT_LOAD, verb, holder, slot, value);
}

void trace_write(const char *verb, object_id holder, uint32_t slot, object_id value) {
    if (is_recording())
        record_mutator_event(EVENT_MUTATION, verb, holder, slot, value);
}

void trace_copy(object_id destination, uint32_t destination_slot, object_id source, uint32_t source_slot,
                uint32_t length) {
    if (!is_recording() || !length)
        return;
    struct trace_event *const event =
        record_mutator_event(EVENT_MUTATION, "copies", destination, destination_slot, source);
    event->source_slot = source_slot;
    event->copy_length = length;
}

void trace_allocation(struct object_descriptor descriptor, size_t word) {
    trace_object_address(descriptor, word);
    trace_object_event("allocates", descriptor.id);
}

void trace_object_event(const char *verb, object_id object) {
    trace_write(verb, 0, 0, object);
}

void trace_thread_event(const char *verb) {
    if (is_recording())
        append_event(EVENT_THREAD_STATE)->verb = verb;
}

void trace_object_address(struct object_descriptor descriptor, size_t word) {
    if (!is_recording())
        return;
    struct trace_event *const event = append_event(EVENT_OBJECT_ADDRESS);
    event->value = descriptor.id;
    event->offset_bytes = word * TRI_WORD_BYTES;
    event->size_bytes = get_size_words(descriptor) * TRI_WORD_BYTES;
}

object_id trace_find_object_at(uintptr_t address) {
    for (size_t i = trace_events.count; i-- > 0;) {
        const struct trace_event *const event = &trace_events.items[i];
        if (event->kind == EVENT_OBJECT_ADDRESS &&
            get_heap_offset(address) - event->offset_bytes < event->size_bytes)
            return event->value;
    }
    return 0;
}
