/* An actor's accesses to registers and slots. Each access validates the reference that it reads, and updates
 * the operation log and the execution trace. */
#include "actor_internal.h"

#include "object_name.h"
#include "test_result.h"
#include "trace.h"

/* During a pause only the thread that stopped the world may run, and that thread is never between the steps
 * that call this function. */
void check_not_in_pause(void) {
    const struct tri_phase *const pause = __atomic_load_n(&current_test.pause_phase, __ATOMIC_RELAXED);
    if (pause)
        stress_fail(&(struct violation){.kind = "ran-in-pause"},
                    "a mutator is using the heap during the pause '%s'", pause->name);
}

struct checked_ref check_reference(struct actor *actor, tri_ref ref, object_id holder, uint32_t slot) {
    struct checked_ref value = {.ref = ref};
    check_not_in_pause();
    if (!tri_is_null(ref) &&
        (ref.bits >= current_test.extent_words ||
         !current_test.api->read_descriptor(actor->m, &current_test.types, ref, &value.descriptor)))
        stress_fail(
            &(struct violation){
                .kind = "lost-object", .holder = holder, .slot = slot, .is_about_slot_value = true},
            "a mutator read a reference from %s that does not point to a valid object",
            format_slot_name(holder, slot).text);
    return value;
}

/* ---- Registers ---- */

void push_registers(struct actor *actor) {
    for (size_t i = 0; i < REGISTER_COUNT; i++) {
        actor->registers[i] = current_test.api->push_root(actor->m, tri_null());
        actor->log->expected_registers[i] = (struct object_descriptor){};
    }
    actor->log->register_slots = actor->registers[0].slot;
}

void pop_registers(struct actor *actor) {
    current_test.api->pop_root(actor->m, actor->registers[0]);
    actor->log->register_slots = nullptr;
}

struct checked_ref get_register(struct actor *actor, unsigned index) {
    index %= REGISTER_COUNT;
    const uint32_t register_index = get_register_index(actor->number, index);
    const object_id expected = actor->log->expected_registers[index].id;
    const struct checked_ref value =
        check_reference(actor, current_test.api->get_root(actor->registers[index]), 0, register_index);
    if (value.descriptor.id != expected)
        stress_fail(&(struct violation){.kind = "edge-changed", .object = expected},
                    "%s should refer to %s, but refers to %s", format_slot_name(0, register_index).text,
                    format_object_name(expected).text, format_object_name(value.descriptor.id).text);
    return value;
}

void set_register(struct actor *actor, unsigned index, struct checked_ref value) {
    current_test.api->set_root(actor->registers[index % REGISTER_COUNT], value.ref);
    actor->log->expected_registers[index % REGISTER_COUNT] = value.descriptor;
}

struct checked_ref fetch_global(struct actor *actor, unsigned index, uint32_t global) {
    global %= GLOBAL_COUNT;
    const struct checked_ref value =
        record_read(actor, tri_global_get(actor->m, current_test.globals[global]), GLOBALS_ID, global);
    trace_read("loads", GLOBALS_ID, global, value.descriptor.id);
    set_register(actor, index, value);
    return value;
}

bool get_holder(struct actor *actor, unsigned index, struct checked_ref *holder) {
    *holder = get_register(actor, index);
    if (!has_strong_slots(holder->descriptor))
        *holder = fetch_global(actor, index, index);
    return has_strong_slots(holder->descriptor);
}

/* ---- Slots ---- */

struct checked_ref record_read(struct actor *actor, tri_ref ref, object_id holder, uint32_t slot) {
    const struct checked_ref value = check_reference(actor, ref, holder, slot);
    append_log_entry(actor, (struct log_entry){LOG_READ, holder, .access = {slot, value.descriptor.id}});
    return value;
}

void record_write(struct actor *actor, const char *verb, struct slot_location location,
                  struct checked_ref value) {
    const object_id holder = location.holder.descriptor.id;
    append_log_entry(actor,
                     (struct log_entry){LOG_WRITE, holder, .access = {location.slot, value.descriptor.id}});
    trace_write(verb, holder, location.slot, value.descriptor.id);
}

void record_copy(struct actor *actor, struct pending_copy copy) {
    log_copied_slots(actor->log, &copy);
    trace_copy(copy.destination, copy.slot, copy.source, copy.source_slot, copy.slot_count);
}

struct pending_copy take_pending_copy(struct actor *actor) {
    const struct pending_copy copy = actor->log->pending_copy;
    actor->log->pending_copy = (struct pending_copy){};
    return copy;
}

struct checked_ref load_slot(struct actor *actor, struct slot_location location) {
    const tri_ref ref = current_test.api->load(actor->m, location.holder.ref, location.field);
    const struct checked_ref value = record_read(actor, ref, location.holder.descriptor.id, location.slot);
    trace_read("loads", location.holder.descriptor.id, location.slot, value.descriptor.id);
    return value;
}

void store_slot(struct actor *actor, struct slot_location location, struct checked_ref value) {
    if (actor->has_no_barrier)
        current_test.api->store_without_barrier(actor->m, location.holder.ref, location.field, value.ref);
    else
        current_test.api->store(actor->m, location.holder.ref, location.field, value.ref);
    record_write(actor, "stores", location, value);
}

void init_slot(struct actor *actor, struct checked_ref object, uint32_t slot, unsigned index) {
    const struct slot_location location = locate_slot(object, slot);
    const struct checked_ref value = get_register(actor, index);
    current_test.api->init(actor->m, object.ref, location.field, value.ref);
    if (value.descriptor.id)
        record_write(actor, "initialises", location, value);
}
