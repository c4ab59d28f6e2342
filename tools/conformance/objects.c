/* Contracts on objects: slots, payloads and roots. */
#include "contract.h"

struct mixed_fields {
    uint64_t reference_like_integer;
    tri_slot a;
    uint32_t data[5];
    tri_slot b;
    tri_slot c;
    uint64_t more_data[100];
    tri_slot d;
};

static void test_exact_tracing(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_field fields[] = {TRI_FIELD(struct mixed_fields, d), TRI_FIELD(struct mixed_fields, b),
                                TRI_FIELD(struct mixed_fields, a), TRI_FIELD(struct mixed_fields, c)};
    const struct tri_layout layout = {"mixed_fields", sizeof(struct mixed_fields), fields, TRI_COUNT(fields),
                                      false};
    tri_type type;
    struct tri_error error;
    TRI_CHECK(tri_define_type(fixture->heap, &layout, &type, &error), "%s", error.message);

    const tri_root object = tri_push(m, tri_new(m, type));
    for (size_t i = 0; i < TRI_COUNT(fields); i++) {
        const tri_ref node = fixture_new_node(fixture, m, i);
        tri_store(m, tri_get(object), fields[i], node);
    }
    const uint64_t reference_bits = fixture_new_node(fixture, m, 9).bits;
    ((struct mixed_fields *)tri_payload(m, tri_get(object)))->reference_like_integer = reference_bits;
    tri_collect(m);

    for (size_t i = 0; i < TRI_COUNT(fields); i++)
        TRI_CHECK(fixture_get_node_id(m, tri_load(m, tri_get(object), fields[i])) == i,
                  "field %zu does not refer to the object that was stored in it", i);
    TRI_CHECK(((struct mixed_fields *)tri_payload(m, tri_get(object)))->reference_like_integer ==
                  reference_bits,
              "an integer field with the bits of a reference has been modified");
    TRI_CHECK(tri_type_id(m, tri_get(object)) == type.id, "an object's type has changed");
    fixture_close(fixture);
}

static void test_zeroing(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 256 * TRI_KIB, "");
    for (size_t i = 0; i < 20000; i++) {
        const size_t length = i % 100 ? i % 70 : i * 4;
        const tri_ref array = tri_new_bytes(fixture->m, length);
        TRI_CHECK(!tri_is_null(array), "an allocation failed with no live object: %s",
                  tri_allocation_error(fixture->m)->message);
        uint8_t *const bytes = tri_payload(fixture->m, array);
        for (size_t j = 0; j < length; j++)
            TRI_CHECK(!bytes[j], "byte %zu of a new array of %zu bytes is not zero", j, length);
        memset(bytes, 0xFF, length);
    }
    fixture_close(fixture);
}

static void test_identity_hash(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    tri_array_type type;
    struct tri_error error;
    TRI_CHECK(
        tri_define_array_type(fixture->heap, &(struct tri_array_layout){"text", 1, true}, &type, &error),
        "%s", error.message);
    for (size_t length = 0; length <= 17; length++) {
        const tri_root text = tri_push(m, tri_new_array(m, type, length));
        const uint32_t hash = tri_identity_hash(m, tri_get(text));
        memset(tri_payload(m, tri_get(text)), 'x', length);
        tri_collect(m);
        const tri_ref clone = tri_clone(m, tri_get(text));
        TRI_CHECK(hash && tri_identity_hash(m, tri_get(text)) == hash,
                  "the identity hash of an array of %zu bytes has changed", length);
        TRI_CHECK(tri_identity_hash(m, clone) != hash, "a clone has the same identity hash as its original");
        TRI_CHECK(tri_length(m, clone) == length &&
                      memcmp(tri_payload(m, clone), "xxxxxxxxxxxxxxxxx", length) == 0,
                  "an array of %zu bytes has changed", length);
    }
    TRI_CHECK(tri_identity_hash(m, fixture_new_node(fixture, m, 1)) == 0,
              "an object of an unhashed type has an identity hash");
    fixture_close(fixture);
}

static void test_bulk_copy(const struct candidate *candidate) {
    constexpr size_t LENGTH = 200000;
    constexpr size_t COPY_LENGTH = 1000;
    struct fixture *const fixture = candidate_open(candidate, 8 * TRI_MIB, "-Xmn512k");
    struct tri_mutator *const m = fixture->m;
    const tri_root large = tri_push(m, tri_new_refs(m, LENGTH));
    tri_collect(m);
    const tri_root young = fixture_push_array(fixture, COPY_LENGTH);
    TRI_CHECK(tri_array_copy(m, tri_get(large), LENGTH / 2, tri_pop(m, young), 0, COPY_LENGTH),
              "tri_array_copy failed");
    const tri_root clone = tri_push(m, tri_clone(m, tri_get(large)));

    /* A collector that keeps up with its cycles may never need a collection. */
    const size_t target_count = __atomic_load_n(&fixture->collection_count, __ATOMIC_RELAXED) + 3;
    for (size_t i = fixture_count_nodes_in(fixture, 24 * TRI_MIB);
         i && __atomic_load_n(&fixture->collection_count, __ATOMIC_RELAXED) < target_count; i--)
        fixture_new_node(fixture, m, 0);
    for (size_t i = 0; i < COPY_LENGTH; i++) {
        const tri_ref node = tri_load(m, tri_get(clone), tri_element(LENGTH / 2 + i));
        TRI_CHECK(fixture_get_node_id(m, node) == i &&
                      tri_same(m, node, tri_load(m, tri_get(large), tri_element(LENGTH / 2 + i))),
                  "element %zu of the copied range does not refer to the object that was copied", i);
    }
    fixture_close(fixture);
}

static void test_global_roots(const struct candidate *candidate) {
    constexpr size_t GLOBAL_COUNT = 10000;
    static struct tri_global *globals[GLOBAL_COUNT];
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    for (size_t i = 0; i < GLOBAL_COUNT; i++)
        globals[i] = tri_global_new(m, fixture_new_node(fixture, m, i));
    const tri_root weak = tri_push(m, tri_new_weak(m, tri_global_get(m, globals[0])));
    tri_global_free(m, globals[0]);
    tri_collect(m);
    TRI_CHECK(fixture_is_cleared(fixture, weak), "a freed global root still keeps its object alive");
    TRI_CHECK(tri_global_new(m, fixture_new_node(fixture, m, 0)) == globals[0],
              "a freed global root is not reused");
    for (size_t i = 0; i < GLOBAL_COUNT; i++)
        TRI_CHECK(fixture_get_node_id(m, tri_global_get(m, globals[i])) == i,
                  "global root %zu does not refer to the object that was stored in it", i);
    fixture_close(fixture);
}

const struct contract object_contracts[] = {
    {"objects/exact", 0, test_exact_tracing,
     "Every reference field of a type is traced, and no other word is modified."},
    {"objects/zeroed", TRI_COLLECTS, test_zeroing,
     "Objects in reused memory are zeroed, whether they are allocated in a TLAB or outside one."},
    {"objects/hash", 0, test_identity_hash,
     "An object keeps its contents and its identity hash when it moves."},
    {"objects/bulk-copy", TRI_COLLECTS, test_bulk_copy,
     "Edges from an array copy or a clone are kept, in old and large arrays too. A custom barrier must "
     "define `store_hooks` for this."},
    {"objects/globals", TRI_COLLECTS, test_global_roots,
     "A global root keeps its object alive until the root is freed."},
    {},
};
