/* The checked accesses and allocations from which operations are composed, and the operation handlers. */
#ifndef STRESS_ACTOR_INTERNAL_H
#define STRESS_ACTOR_INTERNAL_H

#include "actor.h"

/* A validated reference. `ref` is not a root, so it is valid only until the next safepoint. */
struct checked_ref {
    tri_ref ref;
    struct object_descriptor descriptor; /* All zero for a null reference. */
};

struct slot_location {
    struct checked_ref holder;
    uint32_t slot;
    tri_field field;
};

static inline void append_log_entry(struct actor *actor, struct log_entry entry) {
    LIST_ADD(actor->log->entries) = entry;
}

/* Reduces `index` modulo the holder's length. */
static inline struct slot_location locate_slot(struct checked_ref holder, uint32_t index) {
    const uint32_t slot = index % holder.descriptor.length;
    return (struct slot_location){holder, slot, get_slot_field(holder.descriptor, slot)};
}

static inline bool has_strong_slots(struct object_descriptor descriptor) {
    return descriptor.id && (descriptor.kind == OBJECT_NODE || descriptor.kind == OBJECT_ARRAY);
}

/* ---- actor_access.c. Register indexes are reduced modulo REGISTER_COUNT. ---- */

/* Reports a violation if a pause is in progress. */
void check_not_in_pause(void);

/* Validates a reference that was read from slot `slot` of `holder`, or from register index `slot` if `holder`
 * is 0. */
struct checked_ref check_reference(struct actor *actor, tri_ref ref, object_id holder, uint32_t slot);

void push_registers(struct actor *actor);
void pop_registers(struct actor *actor);
struct checked_ref get_register(struct actor *actor, unsigned index);
void set_register(struct actor *actor, unsigned index, struct checked_ref value);

/* Loads global root `global` into register `index`. */
struct checked_ref fetch_global(struct actor *actor, unsigned index, uint32_t global);

/* Reads register `index` into `holder`, after loading it from a global root if it does not refer to a node or
 * a reference array. Returns whether `holder` is now a node or a reference array. */
bool get_holder(struct actor *actor, unsigned index, struct checked_ref *holder);

/* Validates `ref`, and logs it as read from slot `slot` of `holder`. */
struct checked_ref record_read(struct actor *actor, tri_ref ref, object_id holder, uint32_t slot);

/* `verb` describes the write in the execution trace. */
void record_write(struct actor *actor, const char *verb, struct slot_location location,
                  struct checked_ref value);
void record_copy(struct actor *actor, struct pending_copy copy);

/* Returns the log's `pending_copy`, and clears it. */
struct pending_copy take_pending_copy(struct actor *actor);

struct checked_ref load_slot(struct actor *actor, struct slot_location location);
void store_slot(struct actor *actor, struct slot_location location, struct checked_ref value);

/* Performs an initialising store of register `index` into the newly allocated `object`. */
void init_slot(struct actor *actor, struct checked_ref object, uint32_t slot, unsigned index);

/* ---- allocation_operations.c ---- */

/* Returns whether the allocation that returned `ref` succeeded. Reports a violation if it failed although the
 * heap has enough free space. */
[[nodiscard]] bool check_allocation(struct actor *actor, tri_ref ref, size_t size_words);

/* Checks that the new object `ref` is zeroed, assigns an id to it, and logs the allocation. */
struct checked_ref init_new_object(struct actor *actor, tri_ref ref, struct object_descriptor descriptor);

/* Returns false if the heap is exhausted. `length` is ignored unless `kind` is an array kind. */
[[nodiscard]] bool allocate_test_object(struct actor *actor, enum object_kind kind, uint32_t length,
                                        struct checked_ref *object);
void allocate_garbage(struct actor *actor, uint32_t size_words);

/* ---- Handlers. actor.c maps each opcode to one. ---- */

typedef void operation_fn(struct actor *actor, struct operation operation);

/* allocation_operations.c */
operation_fn run_new_holder, run_new_data, run_clone, run_allocate_garbage, run_exhaust_heap;

/* access_operations.c */
operation_fn run_slot_access, run_array_copy, run_write_payload, run_publish, run_fetch, run_drop;

/* life_cycle.c */
operation_fn run_new_box, run_weak_load, run_dequeue, run_new_finalizable, run_await_finalizers,
    run_new_pinned, run_new_instance, run_intern, run_scope;

#endif
