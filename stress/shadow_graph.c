#include "shadow_graph.h"

/* A mutator does not see the values that an array copy moves, so such a write records its source slot
 * instead. */
struct logged_write {
    uint32_t previous; /* 1 + the index in `writes` of the slot's previous write, or 0 if there is none. */
    uint32_t actor;
    bool is_copy;
    union {
        object_id value;       /* If `is_copy` is false. */
        uint32_t source_index; /* If `is_copy` is true: an index in `slots`. */
    };
};

struct shadow_slot {
    object_id committed_value;
    uint32_t last_write; /* 1 + the index in `writes` of the slot's last write, or 0 if there is none. */
    uint32_t search_id;  /* The latest search that visited this slot. Copies can form cycles. */
};

struct observation {
    uint32_t slot_index;
    object_id value;
};

static LIST(struct shadow_object) objects; /* Indexed by id. */
static LIST(struct shadow_slot) slots;
static LIST(struct logged_write) writes;
static LIST(uint32_t) written_slots; /* The index of each slot whose `last_write` is not 0. */
static LIST(struct observation) observations;
static uint32_t current_search_id;

static void add_object(struct object_descriptor descriptor, size_t word) {
    LIST_EXTEND(objects, (size_t)descriptor.id + 1);
    objects.items[descriptor.id] = (struct shadow_object){
        .descriptor = descriptor, .first_slot_index = (uint32_t)slots.count, .word = word};
    LIST_EXTEND(slots, slots.count + get_slot_count(descriptor));
}

void graph_reset(void) {
    objects.count = slots.count = writes.count = written_slots.count = observations.count = 0;
    add_object((struct object_descriptor){GLOBALS_ID, OBJECT_ARRAY, GLOBAL_COUNT}, 0);
}

struct shadow_object *graph_find_object(object_id id) {
    return id && id < objects.count && objects.items[id].descriptor.id ? &objects.items[id] : nullptr;
}

size_t graph_get_id_limit(void) {
    return objects.count;
}

static bool can_have_contained(uint32_t slot_index, object_id value);

static bool can_have_written(const struct logged_write *write, object_id value) {
    return write->is_copy ? can_have_contained(write->source_index, value) : write->value == value;
}

/* Returns whether the slot can have contained `value` at any time since the last graph_commit. The caller
 * starts a search by incrementing `current_search_id`. */
static bool can_have_contained(uint32_t slot_index, object_id value) {
    struct shadow_slot *const slot = &slots.items[slot_index];
    if (slot->search_id == current_search_id)
        return false;
    slot->search_id = current_search_id;
    bool is_possible = slot->committed_value == value;
    for (uint32_t link = slot->last_write; link && !is_possible; link = writes.items[link - 1].previous)
        is_possible = can_have_written(&writes.items[link - 1], value);
    return is_possible;
}

static void add_write(uint32_t slot_index, struct logged_write write) {
    write.previous = slots.items[slot_index].last_write;
    if (!write.previous)
        LIST_ADD(written_slots) = slot_index;
    LIST_ADD(writes) = write;
    slots.items[slot_index].last_write = (uint32_t)writes.count;
}

/* Validates `id` and `slot`, because a mutator that has read a corrupt object can log any values. */
static bool find_slot_index(object_id id, uint32_t slot, uint32_t *slot_index) {
    const struct shadow_object *const object = graph_find_object(id);
    if (!object || slot >= get_slot_count(object->descriptor))
        return false;
    *slot_index = object->first_slot_index + slot;
    return true;
}

static void apply_write(const struct log_entry *entry, uint32_t actor) {
    uint32_t slot_index;
    uint32_t source_index;
    if (entry->kind == LOG_PAYLOAD_WRITE && graph_find_object(entry->object))
        graph_find_object(entry->object)->payload_write_count++;
    else if (entry->kind == LOG_WRITE && find_slot_index(entry->object, entry->access.slot, &slot_index))
        add_write(slot_index, (struct logged_write){.actor = actor, .value = entry->access.value});
    else if (entry->kind == LOG_COPY && find_slot_index(entry->object, entry->copy.slot, &slot_index) &&
             find_slot_index(entry->copy.source, entry->copy.source_slot, &source_index))
        add_write(slot_index,
                  (struct logged_write){.actor = actor, .is_copy = true, .source_index = source_index});
}

/* A null read from a reference object is always accepted here. The heap walk checks whether the collector was
 * allowed to clear the reference. */
static bool is_valid_read(const struct log_entry *entry) {
    uint32_t slot_index;
    current_search_id++;
    return find_slot_index(entry->object, entry->access.slot, &slot_index) &&
           (can_have_contained(slot_index, entry->access.value) ||
            (!entry->access.value && is_box_kind(graph_find_object(entry->object)->descriptor.kind)));
}

/* Returns false if the flag was already set. */
static bool set_life_cycle_flag(const struct log_entry *entry) {
    struct shadow_object *const object = graph_find_object(entry->object);
    if (!object || (object->life_cycle_flags & entry->life_cycle_flag))
        return false;
    object->life_cycle_flags |= entry->life_cycle_flag;
    return true;
}

#define EACH_ENTRY(entry, logs, log_count)                                \
    for (uint32_t actor = 0; actor < (log_count); actor++)                \
        for (const struct log_entry *entry = (logs)[actor].entries.items; \
             entry < (logs)[actor].entries.items + (logs)[actor].entries.count; entry++)

/* One log can refer to an allocation or a write in any other, so allocations, writes and reads take separate
 * passes. */
bool graph_apply_logs(struct operation_log *logs, size_t log_count, struct log_entry *invalid_entry) {
    bool is_valid = true;
    EACH_ENTRY (entry, logs, log_count)
        if (entry->kind == LOG_ALLOCATION)
            add_object(
                (struct object_descriptor){entry->object, entry->allocation.kind, entry->allocation.length},
                entry->allocation.word);
    EACH_ENTRY (entry, logs, log_count)
        apply_write(entry, actor);
    EACH_ENTRY (entry, logs, log_count)
        if (is_valid && ((entry->kind == LOG_READ && !is_valid_read(entry)) ||
                         (entry->kind == LOG_LIFE_CYCLE_EVENT && !set_life_cycle_flag(entry)))) {
            *invalid_entry = *entry;
            is_valid = false;
        }
    for (size_t actor = 0; actor < log_count; actor++)
        logs[actor].entries.count = 0;
    return is_valid;
}

bool graph_is_valid_value(const struct shadow_object *object, size_t slot, object_id value) {
    const struct shadow_slot *const shadow = &slots.items[object->first_slot_index + slot];
    /* A bit mask. Only the last write of each actor can be the slot's final value. */
    uint32_t seen_actors = 0;
    for (uint32_t link = shadow->last_write; link; link = writes.items[link - 1].previous) {
        const struct logged_write *const write = &writes.items[link - 1];
        current_search_id++;
        if (!(seen_actors >> write->actor & 1) && can_have_written(write, value))
            return true;
        seen_actors |= 1U << write->actor;
    }
    return !shadow->last_write && shadow->committed_value == value;
}

object_id graph_get_expected_value(const struct shadow_object *object, size_t slot) {
    current_search_id++;
    struct shadow_slot *shadow = &slots.items[object->first_slot_index + slot];
    while (shadow->last_write && shadow->search_id != current_search_id) {
        const struct logged_write *const write = &writes.items[shadow->last_write - 1];
        if (!write->is_copy)
            return write->value;
        shadow->search_id = current_search_id;
        shadow = &slots.items[write->source_index];
    }
    return shadow->committed_value;
}

void graph_record_observed_value(const struct shadow_object *object, size_t slot, object_id value) {
    const uint32_t slot_index = object->first_slot_index + (uint32_t)slot;
    if (slots.items[slot_index].committed_value != value)
        LIST_ADD(observations) = (struct observation){slot_index, value};
}

void graph_commit(void) {
    for (size_t i = 0; i < observations.count; i++)
        slots.items[observations.items[i].slot_index].committed_value = observations.items[i].value;
    for (size_t i = 0; i < written_slots.count; i++)
        slots.items[written_slots.items[i]].last_write = 0;
    writes.count = written_slots.count = observations.count = 0;
}
