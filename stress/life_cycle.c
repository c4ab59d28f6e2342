/* The operations on reference objects, finalizers, type loaders, and pinned, interned and scoped objects. */
#include "life_cycle.h"

#include "actor_internal.h"
#include "object_name.h"
#include "test_result.h"
#include "trace.h"

constexpr unsigned MAX_SEARCH_DEPTH = 4;
constexpr size_t INTERNED_STRING_COUNT = 6;
constexpr size_t MAX_PINNED_LENGTH = 24;

static void record_life_cycle_event(struct actor *actor, object_id id, enum life_cycle_flag flag) {
    append_log_entry(actor, (struct log_entry){LOG_LIFE_CYCLE_EVENT, id, .life_cycle_flag = flag});
}

void create_life_cycle_roots(struct actor *main) {
    current_test.reference_queue = tri_global_new(main->m, tri_new_queue(main->m));
    current_test.interned_string = tri_global_new(main->m, tri_null());
}

void clear_life_cycle_roots(struct actor *main) {
    tri_global_set(main->m, current_test.reference_queue, tri_null());
    tri_global_set(main->m, current_test.interned_string, tri_null());
}

/* ---- Reference objects ---- */

static enum object_kind get_box_kind(struct operation operation) {
    switch (operation.code) {
    case OP_NEW_SOFT:
        return OBJECT_SOFT_BOX;
    case OP_NEW_PHANTOM:
        return OBJECT_PHANTOM_BOX;
    case OP_NEW_EPHEMERON:
        return OBJECT_EPHEMERON_BOX;
    default:
        return OBJECT_WEAK_BOX;
    }
}

/* The reference is registered with the queue unless `attachment_root` is null. */
static tri_ref allocate_reference(struct actor *actor, struct operation operation, tri_root attachment_root) {
    const tri_ref referent = get_register(actor, operation.b).ref;
    if (operation.code == OP_NEW_EPHEMERON)
        return tri_new_ephemeron(actor->m, referent, get_register(actor, operation.n).ref);
    const enum tri_strength strength = operation.code == OP_NEW_SOFT      ? TRI_SOFT
                                       : operation.code == OP_NEW_PHANTOM ? TRI_PHANTOM
                                                                          : TRI_WEAK;
    const tri_ref attachment = current_test.api->get_root(attachment_root);
    return tri_new_reference(actor->m, strength, referent,
                             tri_is_null(attachment) ? tri_null()
                                                     : tri_global_get(actor->m, current_test.reference_queue),
                             attachment);
}

/* The attachment of a queued reference stores the id of its box, which run_dequeue reads back. */
void run_new_box(struct actor *actor, struct operation operation) {
    const struct api *const api = current_test.api;
    const enum object_kind kind = get_box_kind(operation);
    if (kind == OBJECT_EPHEMERON_BOX && !get_register(actor, operation.b).descriptor.id)
        return;
    const bool is_queued = operation.code != OP_NEW_WEAK && kind != OBJECT_EPHEMERON_BOX;
    const tri_root attachment = api->push_root(actor->m, is_queued ? tri_new_words(actor->m, 1) : tri_null());
    const tri_root reference = api->push_root(actor->m, allocate_reference(actor, operation, attachment));
    struct checked_ref box;
    if (check_allocation(actor, api->get_root(reference), 4) && allocate_test_object(actor, kind, 1, &box)) {
        api->init(actor->m, box.ref, tri_element(0), api->get_root(reference));
        record_write(actor, "initialises", locate_slot(box, 0), get_register(actor, operation.b));
        if (kind == OBJECT_EPHEMERON_BOX)
            record_write(actor, "initialises", locate_slot(box, 1), get_register(actor, operation.n));
        if (!tri_is_null(api->get_root(attachment))) {
            *(uint64_t *)tri_payload(actor->m, api->get_root(attachment)) = box.descriptor.id;
            record_life_cycle_event(actor, box.descriptor.id, HAS_QUEUE);
        }
        set_register(actor, operation.a, box);
    }
    api->pop_root(actor->m, attachment);
}

/* The modelled slots of a box or an instance are stored in another object: the reference object or the type's
 * statics. */
static bool has_indirect_slots(struct checked_ref value) {
    return value.descriptor.id && value.descriptor.kind >= OBJECT_INSTANCE;
}

static tri_ref load_indirect_slot(struct actor *actor, struct slot_location location) {
    const struct api *const api = current_test.api;
    struct tri_mutator *const m = actor->m;
    const enum object_kind kind = location.holder.descriptor.kind;
    if (kind == OBJECT_INSTANCE)
        return api->load(m, tri_type_statics(m, tri_type_id(m, location.holder.ref)), tri_element(0));
    const tri_ref reference = api->load(m, location.holder.ref, tri_element(0));
    return kind == OBJECT_SOFT_BOX || kind == OBJECT_PHANTOM_BOX
               ? tri_referent(m, reference)
               : api->load_weakly(m, reference, location.field);
}

/* Searches from register `b` for a box or an instance. The setup script stores those in slot 1 of its list
 * elements. */
void run_weak_load(struct actor *actor, struct operation operation) {
    struct checked_ref holder = get_register(actor, operation.b);
    if (!has_indirect_slots(holder))
        get_holder(actor, operation.b, &holder);
    for (unsigned depth = 0; depth < MAX_SEARCH_DEPTH && has_strong_slots(holder.descriptor); depth++) {
        const struct checked_ref leaf = load_slot(actor, locate_slot(holder, 1));
        holder = has_indirect_slots(leaf)
                     ? leaf
                     : load_slot(actor, locate_slot(holder, depth ? 0 : operation.n % 2 * operation.n));
    }
    if (!has_indirect_slots(holder))
        return;
    const struct slot_location location = locate_slot(holder, operation.k);
    const struct checked_ref value =
        record_read(actor, load_indirect_slot(actor, location), holder.descriptor.id, location.slot);
    set_register(actor, operation.a, value);
    trace_read("loads", holder.descriptor.id, location.slot, value.descriptor.id);
    if (holder.descriptor.kind == OBJECT_PHANTOM_BOX && value.descriptor.id)
        stress_fail(&(struct violation){.kind = "edge-changed", .object = value.descriptor.id},
                    "tri_referent returned %s for a phantom reference; expected null",
                    format_object_name(value.descriptor.id).text);
}

void run_dequeue(struct actor *actor, struct operation) {
    struct tri_mutator *const m = actor->m;
    for (tri_ref reference;
         !tri_is_null(tri_global_get(m, current_test.reference_queue)) &&
         !tri_is_null(reference = tri_queue_take(m, tri_global_get(m, current_test.reference_queue), 0));) {
        const uint64_t *const attachment = tri_payload(m, tri_attachment(m, reference));
        const object_id box = (object_id)attachment[0];
        if (!tri_is_null(current_test.api->load(m, reference, tri_element(0))))
            stress_fail(&(struct violation){.kind = "queued-uncleared", .object = box},
                        "a reference was enqueued before its referent was cleared");
        if (box)
            record_life_cycle_event(actor, box, WAS_DEQUEUED);
    }
}

/* ---- Finalizers ---- */

/* Depending on a hash of the object's id, the finalizer resurrects the object, one of its children, or
 * nothing. */
static void finalize_node(struct tri_mutator *m, tri_root object, void *context) {
    const object_id id = (object_id)(uintptr_t)context;
    struct actor actor = {.number = FINALIZER_ACTOR, .log = &current_test.logs[FINALIZER_ACTOR], .m = m};
    push_registers(&actor);
    const struct checked_ref value = check_reference(&actor, current_test.api->get_root(object), 0,
                                                     get_register_index(FINALIZER_ACTOR, 0));
    if (value.descriptor.id != id)
        stress_fail(&(struct violation){.kind = "edge-changed", .object = id},
                    "the finalizer of %s was called with %s", format_object_name(id).text,
                    format_object_name(value.descriptor.id).text);
    set_register(&actor, 0, value);
    record_life_cycle_event(&actor, id, WAS_FINALIZED);
    trace_object_event("finalizes", id);
    actor_run_operation(&actor, (struct operation){.code = OP_POLL});
    actor_run_operation(&actor, (struct operation){.code = OP_LOAD, .a = 1});
    const uint64_t hash = compute_payload_word(id, 0) >> 32;
    if (hash % 4 < 2)
        actor_run_operation(&actor, (struct operation){.code = OP_PUBLISH,
                                                       .a = (uint8_t)(hash % 4),
                                                       .n = (uint16_t)(hash / 4 % GLOBAL_COUNT)});
    pop_registers(&actor);
    __atomic_fetch_add(&current_test.finalized_count, 1, __ATOMIC_RELAXED);
}

void run_new_finalizable(struct actor *actor, struct operation operation) {
    struct checked_ref node;
    if (!allocate_test_object(actor, OBJECT_NODE, 1, &node))
        return;
    init_slot(actor, node, 0, operation.b);
    set_register(actor, operation.a, node);
    if (tri_add_finalizer(actor->m, node.ref, finalize_node, (void *)(uintptr_t)node.descriptor.id))
        record_life_cycle_event(actor, node.descriptor.id, HAS_FINALIZER);
}

void run_await_finalizers(struct actor *actor, struct operation) {
    tri_await_finalizers(actor->m);
}

/* ---- Pinned objects, loaded types, interned strings and scoped objects ---- */

void run_new_pinned(struct actor *actor, struct operation operation) {
    const struct test_types *const types = &current_test.types;
    const struct object_descriptor descriptor =
        make_descriptor((enum object_kind)(operation.k % 3), 1 + operation.n % MAX_PINNED_LENGTH);
    const tri_ref ref =
        descriptor.kind == OBJECT_NODE
            ? tri_new_pinned(actor->m, types->structs[OBJECT_NODE])
            : tri_new_pinned_array(actor->m, descriptor.kind == OBJECT_ARRAY ? types->array : types->data,
                                   descriptor.length);
    if (tri_is_null(ref))
        return;
    const struct checked_ref object = init_new_object(actor, ref, descriptor);
    if (get_slot_count(descriptor))
        init_slot(actor, object, 0, operation.b);
    set_register(actor, operation.a, object);
}

void run_new_instance(struct actor *actor, struct operation operation) {
    static const struct tri_layout layout = {
        .name = "instance", .size_bytes = sizeof(tri_slot), .hashed = true};
    const struct api *const api = current_test.api;
    struct tri_mutator *const m = actor->m;
    const struct object_descriptor descriptor = make_descriptor(OBJECT_INSTANCE, 1);
    const tri_root loader = api->push_root(m, tri_new_loader(m));
    struct test_types types = current_test.types;
    if (!tri_is_null(api->get_root(loader)) &&
        tri_load_type(m, api->get_root(loader), &layout, (struct tri_type_extras){.statics = 1},
                      &types.structs[OBJECT_INSTANCE])) {
        api->store(m, tri_type_statics(m, types.structs[OBJECT_INSTANCE].id), tri_element(0),
                   get_register(actor, operation.b).ref);
        const tri_ref ref = api->allocate(m, &types, descriptor);
        if (check_allocation(actor, ref, get_size_words(descriptor))) {
            const struct checked_ref instance = init_new_object(actor, ref, descriptor);
            record_write(actor, "initialises", locate_slot(instance, 0), get_register(actor, operation.b));
            set_register(actor, operation.a, instance);
        }
    }
    api->pop_root(m, loader);
}

/* All test strings are prefixes of one text, so the length identifies a string. */
static tri_ref intern_prefix(struct tri_mutator *m, size_t length) {
    static const char text[INTERNED_STRING_COUNT + 1] = "intern";
    const tri_ref string = tri_intern(m, text, length);
    if (!tri_is_null(string) &&
        (tri_length(m, string) != length || memcmp(tri_payload(m, string), text, length) != 0))
        stress_fail(&(struct violation){.kind = "payload-changed"},
                    "tri_intern returned a different string for \"%.*s\"", (int)length, text);
    return string;
}

void run_intern(struct actor *actor, struct operation operation) {
    const struct api *const api = current_test.api;
    struct tri_mutator *const m = actor->m;
    const tri_root shared = api->push_root(m, tri_global_get(m, current_test.interned_string));
    if (!tri_is_null(api->get_root(shared))) {
        const tri_ref reinterned = intern_prefix(m, tri_length(m, api->get_root(shared)));
        if (!tri_same(m, reinterned, api->get_root(shared)))
            stress_fail(&(struct violation){.kind = "duplicate-copy"},
                        "tri_intern returned a second object for a string that is still reachable");
    }
    api->pop_root(m, shared);
    const tri_ref string = intern_prefix(m, operation.n % INTERNED_STRING_COUNT);
    if (operation.k % 2)
        tri_global_set(m, current_test.interned_string, string);
}

void run_scope(struct actor *actor, struct operation operation) {
    const struct api *const api = current_test.api;
    const tri_field field = get_slot_field(make_descriptor(OBJECT_NODE, 0), operation.k % NODE_SLOT_COUNT);
    struct node frame;
    tri_scoped object;
    if (!api->open_scope(actor->m, &object, &current_test.types, &frame))
        return;
    api->store_scoped(object, field, get_register(actor, operation.b).ref);
    allocate_garbage(actor, operation.n);
    const struct checked_ref value = get_register(actor, operation.b);
    if (!tri_same(actor->m, api->load_scoped(object, field), value.ref))
        stress_fail(&(struct violation){.kind = "edge-changed", .object = value.descriptor.id},
                    "a slot of a scoped object no longer refers to %s",
                    format_object_name(value.descriptor.id).text);
    api->close_scope(object);
}
