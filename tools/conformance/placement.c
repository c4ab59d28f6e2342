/* Contracts on pinned and scoped objects, which are outside the collector's spaces. */
#include "contract.h"

static void test_pinned_objects(const struct candidate *candidate) {
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "") {
        struct tri_mutator *const m = fixture->m;
        tri_new_pinned_array(m, TRI_BYTES, 1000); /* Garbage that compaction could slide over. */
        const tri_root parent = fixture_push_list(fixture, 1);
        const tri_ref pinned = tri_new_pinned(m, fixture->node_type);
        const struct node *const address = tri_payload(m, pinned);
        tri_store(m, tri_get(parent), OTHER, pinned);
        for (size_t round = 1; round <= 3; round++) {
            const tri_root list = fixture_push_list(fixture, 10 * round);
            tri_store(m, tri_load(m, tri_get(parent), OTHER), NEXT, tri_pop(m, list));
            for (size_t i = 0; i < fixture_count_nodes_in(fixture, 4 * TRI_MIB); i++)
                fixture_new_node(fixture, m, i);
            fixture_collect(fixture);
            TRI_CHECK(tri_payload(m, tri_load(m, tri_get(parent), OTHER)) == address,
                      "a pinned object has moved");
            fixture_expect_list(fixture, tri_load(m, tri_load(m, tri_get(parent), OTHER), NEXT), 10 * round);
        }
        TRI_CHECK(tri_heap_info(fixture->heap).pinned_bytes == fixture->node_type.size_words * TRI_WORD_BYTES,
                  "`pinned_bytes` is not the size of the one live pinned object");

        tri_store(m, tri_load(m, tri_get(parent), OTHER), OTHER, tri_get(parent));
        tri_pop(m, parent);
        fixture_collect(fixture);
        TRI_CHECK(tri_heap_info(fixture->heap).pinned_bytes == 0,
                  "an unreachable cycle between the heap and the pinned space was not freed");
    }
}

static void test_pinned_limit(const struct candidate *candidate) {
    constexpr size_t ARRAY_BYTES = 10000;
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "-XX:MaxPinnedSize=100k");
    struct tri_mutator *const m = fixture->m;
    for (size_t i = 0; i < 100; i++) {
        const tri_ref array = tri_new_pinned_array(m, TRI_BYTES, ARRAY_BYTES);
        TRI_CHECK(!tri_is_null(array), "an allocation failed with no live pinned object: %s",
                  tri_allocation_error(m)->message);
        uint8_t *const bytes = tri_payload(m, array);
        TRI_CHECK(bytes[0] == 0 && memcmp(bytes, bytes + 1, ARRAY_BYTES - 1) == 0,
                  "a new pinned array is not zeroed");
        memset(bytes, 0xFF, ARRAY_BYTES);
    }
    size_t count = 0;
    while (!tri_is_null(tri_get(tri_push(m, tri_new_pinned_array(m, TRI_BYTES, ARRAY_BYTES)))))
        count++;
    TRI_CHECK(count == 10, "%zu arrays of 10000 bytes fit in MaxPinnedSize=100k; expected 10", count);
    fixture_expect_allocation_error(m, tri_null(), "MaxPinnedSize");
    fixture_close(fixture);
}

static void allocate_pinned_garbage(struct fixture *, struct tri_mutator *m, unsigned, void *) {
    for (size_t i = 0; i < 300; i++)
        TRI_CHECK(!tri_is_null(tri_new_pinned_array(m, TRI_BYTES, 60000)),
                  "an allocation failed with no live pinned object: %s", tri_allocation_error(m)->message);
}

static void test_pinned_contention(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open_unverified(candidate, TRI_MIB, "-XX:MaxPinnedSize=64k");
    fixture_run_threads(fixture, 8, allocate_pinned_garbage, nullptr);
    fixture_close(fixture);
}

static void test_scoped_objects(const struct candidate *candidate) {
    for (unsigned has_escape_analysis = 0; has_escape_analysis <= 1; has_escape_analysis++) {
        struct fixture *const fixture =
            candidate_open(candidate, 4 * TRI_MIB, has_escape_analysis ? "" : "-XX:-DoEscapeAnalysis");
        struct tri_mutator *const m = fixture->m;
        const tri_slot *const roots_before = m->root_top;
        struct node frame = {.id = 7};
        tri_scoped object;
        TRI_CHECK(tri_scope_open(m, &object, fixture->node_type, &frame, sizeof frame), "%s",
                  tri_allocation_error(m)->message);
        TRI_CHECK(((struct node *)tri_scoped_payload(object))->id == 0, "a new scoped object is not zeroed");
        ((struct node *)tri_scoped_payload(object))->id = UINT64_MAX; /* Not a valid reference. */
        fixture_new_node(fixture, m, 0);
        tri_scoped_store(object, OTHER, tri_pop(m, fixture_push_list(fixture, 5)));
        tri_collect(m);
        fixture_expect_list(fixture, tri_scoped_load(object, OTHER), 5);
        TRI_CHECK(tri_is_null(tri_scoped_load(object, NEXT)) &&
                      ((struct node *)tri_scoped_payload(object))->id == UINT64_MAX,
                  "a scoped object has changed");
        fixture_verify_heap(m); /* The pause updates `allocated_bytes`. */
        TRI_CHECK(fixture_count_nodes_in(fixture, tri_heap_info(fixture->heap).allocated_bytes) ==
                      6 + !has_escape_analysis,
                  "a scoped object was %sallocated", has_escape_analysis ? "" : "not ");
        tri_scope_close(object);
        TRI_CHECK(m->root_top == roots_before, "tri_scope_close did not restore `root_top`");
        fixture_close(fixture);
    }
}

const struct contract placement_contracts[] = {
    {"placement/pinned", TRI_COLLECTS, test_pinned_objects,
     "A pinned object never moves, keeps the objects that it refers to alive, and is freed when it is "
     "unreachable. See toolkit/pinned.h."},
    {"placement/pinned-limit", TRI_COLLECTS, test_pinned_limit,
     "The pinned space is exhausted only if the objects that fill it are reachable."},
    {"placement/pinned-share", TRI_COLLECTS, test_pinned_contention,
     "A thread that triggers a collection of the pinned space can allocate the freed memory first: `collect` "
     "runs the request's `before_resume` before mutators resume, as tri_stop_world_for_request does."},
    {"placement/scoped", 0, test_scoped_objects,
     "A scoped object's reference fields are roots, and its other fields are not modified."},
    {},
};
