#include "api.h"

#include <tricolor/tricolor.h>

static tri_ref allocate_object(struct tri_mutator *m, const struct test_types *types,
                               struct object_descriptor descriptor) {
    if (!is_array_kind(descriptor.kind))
        return tri_new(m, types->structs[descriptor.kind]);
    return tri_new_array(m, descriptor.kind == OBJECT_ARRAY ? types->array : types->data, descriptor.length);
}

/* The release order publishes `value`'s payload to whichever thread loads the slot, as tri_store does. */
static void store_without_barrier(struct tri_mutator *m, tri_ref object, tri_field field, tri_ref value) {
    __atomic_store_n(&tri_get_slot(m, object, field)->bits, tri_encode_slot(m, value.bits), __ATOMIC_RELEASE);
}

static bool open_scope(struct tri_mutator *m, tri_scoped *object, const struct test_types *types,
                       struct node *frame) {
    return tri_scope_open(m, object, types->structs[OBJECT_NODE], frame, sizeof *frame);
}

static bool is_payload_zero(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor) {
    const uint64_t *const words = tri_payload(m, object);
    for (size_t i = 0; i + 1 < get_size_words(descriptor); i++)
        if (words[i])
            return false;
    return true;
}

static void init_payload(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor) {
    void *const payload = tri_payload(m, object);
    *get_id_address(descriptor, payload) = descriptor.id;
    if (descriptor.kind == OBJECT_NODE) {
        ((struct node *)payload)->checksum = compute_node_checksum(descriptor.id);
        ((struct node *)payload)->write_count = 0;
    }
    for (size_t i = 0; descriptor.kind == OBJECT_DATA && i < descriptor.length; i++)
        ((uint64_t *)payload)[i] = compute_payload_word(descriptor.id, i);
}

static void increment_write_count(struct tri_mutator *m, tri_ref node) {
    __atomic_fetch_add(&((struct node *)tri_payload(m, node))->write_count, 1, __ATOMIC_RELAXED);
}

static bool has_expected_payload(struct tri_mutator *m, tri_ref object, struct object_descriptor descriptor) {
    const void *const payload = tri_payload(m, object);
    if (descriptor.kind == OBJECT_NODE)
        return ((const struct node *)payload)->checksum == compute_node_checksum(descriptor.id);
    return descriptor.kind != OBJECT_DATA || ((const uint64_t *)payload)[descriptor.length - 1] ==
                                                 compute_payload_word(descriptor.id, descriptor.length - 1);
}

static bool read_descriptor(struct tri_mutator *m, const struct test_types *types, tri_ref object,
                            struct object_descriptor *descriptor) {
    if (!decode_test_header(types, tri_make_header(tri_type_id(m, object), tri_length(m, object)),
                            descriptor))
        return false;
    descriptor->id = *get_id_address(*descriptor, tri_payload(m, object));
    return descriptor->id && has_expected_payload(m, object, *descriptor);
}

#define API_SYMBOL(build) API_PASTE(build)
#define API_PASTE(build) api_##build

const struct api API_SYMBOL(BARRIER_BUILD) = {
    .barrier = TRI_BARRIER_NAME,
    .attach = tri_attach,
    .poll = tri_poll,
    .push_root = tri_push,
    .pop_root = tri_pop,
    .get_root = tri_get,
    .set_root = tri_set,
    .allocate = allocate_object,
    .load = tri_load,
    .store = tri_store,
    .init = tri_init,
    .store_without_barrier = store_without_barrier,
    .exchange = tri_exchange,
    .compare_and_swap = tri_compare_and_swap,
    .load_weakly = tri_load_weak_slot,
    .open_scope = open_scope,
    .close_scope = tri_scope_close,
    .load_scoped = tri_scoped_load,
    .store_scoped = tri_scoped_store,
    .is_payload_zero = is_payload_zero,
    .init_payload = init_payload,
    .increment_write_count = increment_write_count,
    .read_descriptor = read_descriptor,
    .has_expected_payload = has_expected_payload,
};
