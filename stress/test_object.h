/* The objects that test mutators allocate. Each object stores a unique id and a payload derived from that id,
 * so a mutator or the oracle can validate any reference without help from the collector. */
#ifndef STRESS_TEST_OBJECT_H
#define STRESS_TEST_OBJECT_H

#include <tricolor/toolkit/layout.h>

/* Stored in the object's hash word, which is its last four bytes. Id 0 represents null. */
typedef uint32_t object_id;

enum object_kind {
    OBJECT_NODE,  /* A struct node. */
    OBJECT_ARRAY, /* An array of references. */
    OBJECT_DATA,  /* An array of 64-bit words. */

    /* An instance of an unloadable type. It has no reference fields; the oracle models the single static
     * field of its type as slot 0. */
    OBJECT_INSTANCE,

    /* A reference object has no space for an id, so it is wrapped in a box that has one. The oracle models
     * the box and the reference object as one object, whose slot 0 is the referent or the ephemeron's key,
     * and whose slot 1 is the ephemeron's value. */
    OBJECT_WEAK_BOX,
    OBJECT_SOFT_BOX,
    OBJECT_PHANTOM_BOX,
    OBJECT_EPHEMERON_BOX,
    OBJECT_KIND_COUNT,
};

constexpr uint32_t NODE_SLOT_COUNT = 3;

/* The scalar fields lie between the slots, so that the type has two separate runs of slots to scan. */
struct node {
    tri_slot first[NODE_SLOT_COUNT - 1];
    uint32_t write_count; /* Incremented with relaxed atomics by OP_WRITE_PAYLOAD, to detect lost writes. */
    uint32_t checksum;    /* The low half of compute_payload_word(id, 0). */
    tri_slot last;
};

/* The heap types of the object kinds. */
struct test_types {
    tri_type structs[OBJECT_KIND_COUNT]; /* Indexed by kind; unused for the two array kinds. */
    tri_array_type array;
    tri_array_type data;
    const struct tri_type_info *table; /* The heap's type table, indexed by type id. */
};

struct object_descriptor {
    object_id id;
    enum object_kind kind;
    uint32_t length; /* In words for OBJECT_DATA, and in slots for every other kind. */
};

static inline bool is_array_kind(enum object_kind kind) {
    return kind == OBJECT_ARRAY || kind == OBJECT_DATA;
}

static inline bool is_box_kind(enum object_kind kind) {
    return kind >= OBJECT_WEAK_BOX;
}

/* Returns a descriptor with id 0. `array_length` is ignored unless `kind` is an array kind. */
static inline struct object_descriptor make_descriptor(enum object_kind kind, size_t array_length) {
    const size_t fixed_length = kind == OBJECT_NODE ? NODE_SLOT_COUNT : kind == OBJECT_EPHEMERON_BOX ? 2 : 1;
    return (struct object_descriptor){0, kind, (uint32_t)(is_array_kind(kind) ? array_length : fixed_length)};
}

static inline size_t get_slot_count(struct object_descriptor descriptor) {
    return descriptor.kind == OBJECT_DATA ? 0 : descriptor.length;
}

static inline tri_field get_slot_field(struct object_descriptor descriptor, size_t slot) {
    return descriptor.kind == OBJECT_NODE && slot == NODE_SLOT_COUNT - 1 ? TRI_FIELD(struct node, last)
                                                                         : tri_element(slot);
}

/* Returns the object's size, including its header and its id. */
static inline size_t get_size_words(struct object_descriptor descriptor) {
    const size_t element_count = is_array_kind(descriptor.kind) ? descriptor.length : 1;
    const size_t payload_bytes =
        descriptor.kind == OBJECT_NODE
            ? sizeof(struct node)
            : element_count * (descriptor.kind == OBJECT_DATA ? 8 : sizeof(tri_slot));
    return 1 + tri_divide_up(payload_bytes + sizeof(object_id), TRI_WORD_BYTES);
}

static inline object_id *get_id_address(struct object_descriptor descriptor, void *payload) {
    return (object_id *)((uint64_t *)payload + get_size_words(descriptor) - 1) - 1;
}

/* Returns the expected value of word `index` of the data array `id`. */
static inline uint64_t compute_payload_word(object_id id, size_t index) {
    return (id + index + 1) * UINT64_C(0x9E3779B97F4A7C15);
}

static inline uint32_t compute_node_checksum(object_id id) {
    return (uint32_t)compute_payload_word(id, 0);
}

/* Decodes the kind and length in `header` into `descriptor`, with id 0. Returns false if `header` is not the
 * header of a test object. */
[[nodiscard]] static inline bool decode_test_header(const struct test_types *types, tri_header header,
                                                    struct object_descriptor *descriptor) {
    const uint32_t type = tri_get_header_type(header);
    for (enum object_kind kind = 0; kind < OBJECT_KIND_COUNT; kind++)
        if (kind == OBJECT_INSTANCE ? types->table[type].is_loaded
                                    : type == (kind == OBJECT_ARRAY  ? types->array.id
                                               : kind == OBJECT_DATA ? types->data.id
                                                                     : types->structs[kind].id)) {
            *descriptor = make_descriptor(kind, tri_get_header_length(header));
            return descriptor->length <= UINT16_MAX;
        }
    return false;
}

#endif
