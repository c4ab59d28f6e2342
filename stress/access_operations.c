/* The operations that read and write slots, payloads and roots. */
#include "actor_internal.h"

#include "trace.h"

constexpr size_t MAX_COPIED_SLOTS = 8;

static void exchange_slot(struct actor *actor, struct slot_location location, unsigned index) {
    const struct checked_ref value = get_register(actor, index);
    const tri_ref old_ref =
        current_test.api->exchange(actor->m, location.holder.ref, location.field, value.ref);
    record_write(actor, "exchanges", location, value);
    const struct checked_ref old_value =
        record_read(actor, old_ref, location.holder.descriptor.id, location.slot);
    set_register(actor, index, old_value);
    trace_read("reads", location.holder.descriptor.id, location.slot, old_value.descriptor.id);
}

static void compare_and_swap_slot(struct actor *actor, struct slot_location location, unsigned index) {
    const struct checked_ref value = get_register(actor, index);
    struct checked_ref expected = load_slot(actor, location);
    if (current_test.api->compare_and_swap(actor->m, location.holder.ref, location.field, &expected.ref,
                                           value.ref))
        record_write(actor, "swaps", location, value);
    else
        expected = record_read(actor, expected.ref, location.holder.descriptor.id, location.slot);
    set_register(actor, index, expected);
}

/* Loads `location`. Most slots of a large array are null, so after a null result this function tries the next
 * slot and then slot 1. It updates `location` to the last slot that it loaded. */
static struct checked_ref probe_slots(struct actor *actor, struct slot_location *location) {
    struct checked_ref value = load_slot(actor, *location);
    for (unsigned retries = 2; retries && !value.descriptor.id; retries--) {
        *location = locate_slot(location->holder, retries == 1 ? 1 : location->slot + 1);
        value = load_slot(actor, *location);
    }
    return value;
}

static void move_edge(struct actor *actor, struct slot_location from, struct operation operation) {
    struct checked_ref destination;
    if (!get_holder(actor, operation.b, &destination))
        return;
    const struct checked_ref value = probe_slots(actor, &from);
    store_slot(actor, locate_slot(destination, operation.k), value);
    store_slot(actor, from, (struct checked_ref){});
}

void run_slot_access(struct actor *actor, struct operation operation) {
    struct checked_ref holder;
    if (!get_holder(actor, operation.code == OP_LOAD ? operation.b : operation.a, &holder))
        return;
    struct slot_location location = locate_slot(holder, operation.n);
    switch (operation.code) {
    case OP_LOAD:
        set_register(actor, operation.a, probe_slots(actor, &location));
        break;
    case OP_STORE:
        store_slot(actor, location, get_register(actor, operation.b));
        break;
    case OP_CLEAR:
        store_slot(actor, location, (struct checked_ref){});
        break;
    case OP_EXCHANGE:
        exchange_slot(actor, location, operation.b);
        break;
    case OP_SWAP:
        compare_and_swap_slot(actor, location, operation.b);
        break;
    default:
        move_edge(actor, location, operation);
    }
}

/* Searches all registers for a reference array, starting at `*index`, and then tries a global root. Sets
 * `*index` to the register that contains the array. */
static bool find_array(struct actor *actor, unsigned *index, struct checked_ref *array) {
    for (unsigned i = *index; i < *index + REGISTER_COUNT; i++) {
        const struct object_descriptor descriptor = actor->log->expected_registers[i % REGISTER_COUNT];
        if (descriptor.id && descriptor.kind == OBJECT_ARRAY) {
            *index = i;
            break;
        }
    }
    return get_holder(actor, *index, array) && array->descriptor.kind == OBJECT_ARRAY;
}

/* Half of the copies use the form that polls. */
void run_array_copy(struct actor *actor, struct operation operation) {
    struct checked_ref destination;
    struct checked_ref source;
    unsigned to_register = operation.a;
    unsigned from_register = operation.b;
    if (!find_array(actor, &to_register, &destination) || !find_array(actor, &from_register, &source))
        return;
    const uint32_t to = locate_slot(destination, operation.n).slot;
    const uint32_t from = locate_slot(source, operation.k).slot;
    const size_t slot_count = tri_min(
        tri_min(destination.descriptor.length - to, source.descriptor.length - from), MAX_COPIED_SLOTS);
    actor->log->pending_copy = (struct pending_copy){.destination = destination.descriptor.id,
                                                     .slot = to,
                                                     .source = source.descriptor.id,
                                                     .source_slot = from,
                                                     .slot_count = (uint32_t)slot_count};
    const bool is_copied =
        (operation.n ^ operation.k) & 1
            ? tri_array_copy_rooted(actor->m, actor->registers[to_register % REGISTER_COUNT], to,
                                    actor->registers[from_register % REGISTER_COUNT], from, slot_count)
            : tri_array_copy(actor->m, destination.ref, to, source.ref, from, slot_count);
    TRI_CHECK(is_copied, "a valid copy of %zu slots from index %u to index %u was rejected", slot_count, from,
              to);
    record_copy(actor, take_pending_copy(actor));
}

void run_write_payload(struct actor *actor, struct operation operation) {
    const struct checked_ref node = get_register(actor, operation.a);
    if (!node.descriptor.id || node.descriptor.kind != OBJECT_NODE)
        return;
    current_test.api->increment_write_count(actor->m, node.ref);
    append_log_entry(actor, (struct log_entry){.kind = LOG_PAYLOAD_WRITE, .object = node.descriptor.id});
    trace_object_event("writes to", node.descriptor.id);
}

void run_publish(struct actor *actor, struct operation operation) {
    const struct checked_ref value = get_register(actor, operation.a);
    const uint32_t global = operation.n % GLOBAL_COUNT;
    tri_global_set(actor->m, current_test.globals[global], value.ref);
    record_write(actor, "stores", (struct slot_location){.holder.descriptor.id = GLOBALS_ID, .slot = global},
                 value);
}

void run_fetch(struct actor *actor, struct operation operation) {
    fetch_global(actor, operation.a, operation.n);
}

void run_drop(struct actor *actor, struct operation operation) {
    set_register(actor, operation.a, (struct checked_ref){});
}
