/* Contracts on loaded types and the metaspace. */
#include "contract.h"

static size_t count_types(struct fixture *fixture) {
    return tri_heap_info(fixture->heap).types;
}

static tri_type load_type(struct fixture *fixture, tri_ref loader, size_t native_bytes) {
    tri_type type;
    TRI_CHECK(fixture_load_type(fixture, loader, native_bytes, &type), "%s",
              tri_allocation_error(fixture->m)->message);
    return type;
}

static void set_static(struct fixture *fixture, uint32_t type_id, size_t length) {
    const tri_root list = fixture_push_list(fixture, length);
    tri_store(fixture->m, tri_type_statics(fixture->m, type_id), tri_element(0), tri_pop(fixture->m, list));
}

static void expect_static(struct fixture *fixture, uint32_t type_id, size_t length) {
    fixture_expect_list(fixture, tri_load(fixture->m, tri_type_statics(fixture->m, type_id), tri_element(0)),
                        length);
}

static void unload_with_instance(struct fixture *fixture, size_t length) {
    struct tri_mutator *const m = fixture->m;
    const struct tri_heap_info before = tri_heap_info(fixture->heap);
    const tri_root root = tri_push(m, tri_new_loader(m));
    const struct tri_array_layout layout = {"numbers", length == 1 ? 4 : 0, false};
    const tri_type type = load_type(fixture, tri_get(root), 100);
    tri_array_type array_type;
    TRI_CHECK(tri_load_array_type(m, tri_get(root), &layout, (struct tri_type_extras){}, &array_type), "%s",
              tri_allocation_error(m)->message);
    set_static(fixture, type.id, 3);
    char *const native = memcpy(tri_type_native(m, type.id), "code", sizeof "code");
    tri_set(root, tri_new_array(m, array_type, length));
    fixture_collect(fixture);
    TRI_CHECK(count_types(fixture) == before.types + 2,
              "types were unloaded while an array of one of them, of length %zu, was live", length);
    expect_static(fixture, type.id, 3);
    TRI_CHECK(tri_same(m, tri_type_loader(m, type.id), tri_type_loader(m, array_type.id)),
              "two types of one loader refer to different loader objects");
    TRI_CHECK(tri_type_native(m, type.id) == native && strcmp(native, "code") == 0,
              "a type's native memory has changed");

    /* A static that refers to an instance does not keep its own type alive. */
    tri_store(m, tri_type_statics(m, type.id), tri_element(0), tri_pop(m, root));
    fixture_collect(fixture);
    TRI_CHECK(count_types(fixture) == before.types &&
                  fixture_count_log_lines(fixture, "unloading class plain") == 1,
              "a dead loader's types were not unloaded");
    TRI_CHECK(tri_heap_info(fixture->heap).metaspace_bytes == before.metaspace_bytes,
              "unloading did not free the metaspace");
}

static void test_unloading(const struct candidate *candidate) {
    for (size_t length = 1; length < 100000; length *= 300)
        FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "")
            unload_with_instance(fixture, length);
}

static void test_permanent_types(const struct candidate *candidate) {
    for (unsigned may_unload = 0; may_unload <= 1; may_unload++)
        FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, may_unload ? "" : "-Xnoclassgc") {
            const tri_type type = load_type(
                fixture, may_unload ? tri_system_loader(fixture->m) : tri_new_loader(fixture->m), 0);
            set_static(fixture, type.id, 2);
            fixture_collect(fixture);
            expect_static(fixture, type.id, 2);
        }
}

static void test_metaspace_limit(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "-XX:MaxMetaspaceSize=1m");
    struct tri_mutator *const m = fixture->m;
    tri_type type;
    for (size_t i = 0; i < 50; i++) {
        const tri_ref soft = tri_new_reference(m, TRI_SOFT, tri_new_loader(m), tri_null(), tri_null());
        type = load_type(fixture, tri_referent(m, tri_get(tri_push(m, soft))), 100 * TRI_KIB);
    }
    TRI_CHECK(type.id < TRI_BUILTIN_TYPES + 12, "the ids of unloaded types are not reused");
    const tri_root loader = tri_push(m, tri_new_loader(m));
    size_t count = 0;
    while (fixture_load_type(fixture, tri_get(loader), 100 * TRI_KIB, &type))
        count++;
    TRI_CHECK(count == 10, "%zu types of 100 KiB fit in MaxMetaspaceSize=1m; expected 10", count);
    TRI_CHECK(tri_allocation_error(m)->status == TRI_OUT_OF_MEMORY,
              "the allocation error's status is not TRI_OUT_OF_MEMORY");
    fixture_expect_allocation_error(m, tri_null(), "Metaspace");
    TRI_CHECK(!fixture_load_type(fixture, fixture_new_node(fixture, m, 1), 0, &type),
              "tri_load_type accepted a node as its loader");
    fixture_expect_allocation_error(m, tri_null(), "not a loader");
    fixture_close(fixture);
}

const struct contract loader_contracts[] = {
    {"loaders/unloading", TRI_COLLECTS, test_unloading,
     "One live instance keeps all types of its loader, and they are unloaded when the last instance dies. A "
     "whole-heap trace must start from TRI_TRUE_ROOTS and scan with tri_trace_part."},
    {"loaders/permanent", TRI_COLLECTS, test_permanent_types,
     "The statics of the system loader's types stay live. Under -Xnoclassgc, so do those of all other "
     "types."},
    {"loaders/limit", TRI_COLLECTS, test_metaspace_limit,
     "The metaspace is exhausted only if the loaders that fill it are strongly reachable."},
    {},
};
