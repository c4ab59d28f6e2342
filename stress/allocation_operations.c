/* The operations that allocate nodes and arrays. */
#include "actor_internal.h"

#include "object_name.h"
#include "test_result.h"
#include "trace.h"

constexpr uint32_t GARBAGE_OBJECT_WORDS = 16;
constexpr unsigned MAX_EXHAUSTION_ARRAYS = 64;

/* A failed allocation has just run a collection, so `live_bytes` is current. Under a non-moving collector the
 * worst case is that each live object, of two words at least, is followed by a gap slightly smaller than the
 * request. */
bool check_allocation(struct actor *actor, tri_ref ref, size_t size_words) {
    check_not_in_pause();
    const unsigned traits = current_test.collector->traits;
    const size_t live_bytes = __atomic_load_n(&current_test.live_bytes, __ATOMIC_RELAXED);
    const size_t gap_count = 1 + (traits & TRI_MOVES ? 0 : live_bytes / (2 * TRI_WORD_BYTES));
    const size_t required_bytes = live_bytes + gap_count * size_words * TRI_WORD_BYTES;
    if (tri_is_null(ref) && (traits & TRI_COLLECTS) && required_bytes < current_test.max_heap_bytes / 4)
        stress_fail(&(struct violation){.kind = "false-exhaustion"},
                    "an allocation of %zu words failed, although it and the live objects need only %zu of "
                    "%zu bytes: %s",
                    size_words, required_bytes, current_test.max_heap_bytes,
                    tri_allocation_error(actor->m)->message);
    return !tri_is_null(ref);
}

/* Actors take ids from disjoint residue classes, so that they need no shared counter. */
static object_id get_next_id(const struct actor *actor) {
    return FIRST_OBJECT_ID + actor->number + actor->allocation_count * current_test.actor_count;
}

static struct checked_ref assign_id(struct actor *actor, tri_ref ref, struct object_descriptor descriptor) {
    descriptor.id = get_next_id(actor);
    actor->allocation_count++;
    current_test.api->init_payload(actor->m, ref, descriptor);
    const size_t word = get_object_word(ref);
    if (!actor->log->pending_copy.was_inspected)
        append_log_entry(
            actor, (struct log_entry){LOG_ALLOCATION, descriptor.id,
                                      .allocation = {descriptor.kind, descriptor.length, (uint32_t)word}});
    trace_allocation(descriptor, word);
    return (struct checked_ref){ref, descriptor};
}

struct checked_ref init_new_object(struct actor *actor, tri_ref ref, struct object_descriptor descriptor) {
    if (!current_test.api->is_payload_zero(actor->m, ref, descriptor))
        stress_fail(&(struct violation){.kind = "overlap"},
                    "the payload of a new object of %zu words is not zeroed", get_size_words(descriptor));
    return assign_id(actor, ref, descriptor);
}

bool allocate_test_object(struct actor *actor, enum object_kind kind, uint32_t length,
                          struct checked_ref *object) {
    const struct object_descriptor descriptor = make_descriptor(kind, tri_max(length, 1));
    const tri_ref ref = current_test.api->allocate(actor->m, &current_test.types, descriptor);
    if (!check_allocation(actor, ref, get_size_words(descriptor)))
        return false;
    *object = init_new_object(actor, ref, descriptor);
    return true;
}

void allocate_garbage(struct actor *actor, uint32_t size_words) {
    const struct object_descriptor descriptor = make_descriptor(OBJECT_DATA, GARBAGE_OBJECT_WORDS - 2);
    for (uint32_t allocated_words = 0; allocated_words < size_words; allocated_words += GARBAGE_OBJECT_WORDS)
        if (tri_is_null(current_test.api->allocate(actor->m, &current_test.types, descriptor)))
            return;
}

void run_new_holder(struct actor *actor, struct operation operation) {
    struct checked_ref object;
    const bool is_node = operation.code == OP_NEW_NODE;
    if (!allocate_test_object(actor, is_node ? OBJECT_NODE : OBJECT_ARRAY, operation.n, &object))
        return;
    if (!is_node || (operation.k & 1))
        init_slot(actor, object, is_node ? 0 : operation.k, operation.b);
    if (is_node && (operation.k & 2))
        init_slot(actor, object, NODE_SLOT_COUNT - 1, operation.n);
    set_register(actor, operation.a, object);
}

void run_new_data(struct actor *actor, struct operation operation) {
    struct checked_ref array;
    if (allocate_test_object(actor, OBJECT_DATA, operation.n, &array))
        set_register(actor, operation.a, array);
}

void run_clone(struct actor *actor, struct operation operation) {
    const struct checked_ref original = get_register(actor, operation.b);
    if (!original.descriptor.id || is_box_kind(original.descriptor.kind))
        return;
    actor->log->pending_copy =
        (struct pending_copy){.destination = get_next_id(actor),
                              .source = original.descriptor.id,
                              .slot_count = (uint32_t)get_slot_count(original.descriptor),
                              .cloning_mutator = actor->m};
    const tri_ref ref = tri_clone(actor->m, original.ref);
    if (!check_allocation(actor, ref, get_size_words(original.descriptor))) {
        take_pending_copy(actor);
        return;
    }
    if (!current_test.api->has_expected_payload(actor->m, ref, original.descriptor))
        stress_fail(&(struct violation){.kind = "payload-changed", .object = original.descriptor.id},
                    "the payload of a clone of %s differs from the original",
                    format_object_name(original.descriptor.id).text);
    const struct checked_ref clone = assign_id(actor, ref, original.descriptor);
    record_copy(actor, take_pending_copy(actor));
    set_register(actor, operation.a, clone);
}

void run_allocate_garbage(struct actor *actor, struct operation operation) {
    allocate_garbage(actor, operation.n);
}

/* Two of every three arrays are linked into a list that register `a` keeps alive. The third is kept only in
 * register `b` until it is overwritten, which fragments the heap. */
void run_exhaust_heap(struct actor *actor, struct operation operation) {
    struct checked_ref array;
    for (unsigned count = 0;
         count < MAX_EXHAUSTION_ARRAYS && allocate_test_object(actor, OBJECT_ARRAY, operation.n, &array);
         count++) {
        init_slot(actor, array, 0, operation.a);
        set_register(actor, count % 3 ? operation.a : operation.b, array);
    }
    set_register(actor, operation.a, (struct checked_ref){});
    set_register(actor, operation.b, (struct checked_ref){});
}
