/* Contracts on heap size, usage accounting and heap exhaustion. */
#include "contract.h"

#include <math.h>

static void test_tiny_heap(const struct candidate *candidate) {
    constexpr size_t RING_LENGTH = 500;
    constexpr size_t NODE_COUNT = 50000;
    struct fixture *const fixture = candidate_open(candidate, 64 * TRI_KIB, "");
    const tri_root ring = tri_push(fixture->m, tri_new_refs(fixture->m, RING_LENGTH));
    for (size_t i = 0; i < NODE_COUNT; i++) {
        const tri_ref node = fixture_new_node(fixture, fixture->m, i);
        tri_store(fixture->m, tri_get(ring), tri_element(i % RING_LENGTH), node);
    }
    for (size_t i = 0; i < RING_LENGTH; i++)
        TRI_CHECK(fixture_get_node_id(fixture->m, tri_load(fixture->m, tri_get(ring), tri_element(i))) ==
                      NODE_COUNT - RING_LENGTH + i,
                  "array element %zu does not refer to the object that was stored in it", i);
    const size_t max_bytes = tri_heap_info(fixture->heap).max_bytes;
    TRI_CHECK(max_bytes == 64 * TRI_KIB * get_heap_size_factor(candidate->collector->name),
              "`max_bytes` is %zu; expected the requested heap size", max_bytes);
    fixture_close(fixture);
}

static void test_reclamation(const struct candidate *candidate) {
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "") {
        const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, TRI_MIB));
        const tri_root ring = fixture_push_list(fixture, 1);
        tri_store(fixture->m, tri_get(ring), NEXT, tri_get(ring));
        fixture_collect(fixture);
        TRI_CHECK(fixture_get_used_bytes(fixture) >= TRI_MIB, "`usage` reports %zu bytes, with 1 MiB live",
                  fixture_get_used_bytes(fixture));
        tri_pop(fixture->m, list);
        fixture_collect(fixture);
        TRI_CHECK(fixture_get_used_bytes(fixture) == 0,
                  "nothing is reachable, but %zu bytes are still in use", fixture_get_used_bytes(fixture));
    }
}

/* Prepends nodes to `list` until an allocation fails, and returns their count. */
static size_t exhaust_heap(struct fixture *fixture, tri_root list) {
    size_t count = 0;
    for (tri_ref node; !tri_is_null(node = tri_new(fixture->m, fixture->node_type)); tri_set(list, node)) {
        count++;
        *(struct node *)tri_payload(fixture->m, node) = (struct node){.id = count, .check = ~count};
        tri_init(fixture->m, node, NEXT, tri_get(list));
    }
    return count;
}

static void test_exhaustion(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 0, "-Xms2m -Xmx8m");
    const tri_root list = tri_push(fixture->m, tri_null());
    const size_t count = exhaust_heap(fixture, list);
    const size_t live_bytes = count * fixture->node_type.size_words * TRI_WORD_BYTES;
    fixture_expect_allocation_error(fixture->m, tri_null(), "heap space");
    TRI_CHECK(tri_allocation_error(fixture->m)->status == TRI_OUT_OF_MEMORY,
              "the allocation error's status is not TRI_OUT_OF_MEMORY");
    TRI_CHECK(live_bytes > 7 * TRI_MIB / get_heap_size_factor(candidate->collector->name),
              "an allocation failed with only %zu KiB live", live_bytes / TRI_KIB);
    fixture_expect_list(fixture, tri_get(list), count);
    fixture_close(fixture);
}

static void test_recovery(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 2 * TRI_MIB, "");
    const tri_root list = tri_push(fixture->m, tri_null());
    const size_t first_count = exhaust_heap(fixture, list);
    for (unsigned round = 0; round < 3; round++) {
        tri_set(list, tri_null());
        const size_t count = exhaust_heap(fixture, list);
        TRI_CHECK(count > first_count * 9 / 10,
                  "the heap had space for %zu nodes at first, but only %zu after it was exhausted",
                  first_count, count);
        fixture_expect_list(fixture, tri_get(list), count);
    }
    fixture_close(fixture);
}

static void test_oversize_allocation(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, TRI_MIB, "");
    fixture_expect_allocation_error(fixture->m, tri_new_words(fixture->m, SIZE_MAX / 8 + 2),
                                    "over the limit of 4294967295");
    fixture_expect_allocation_error(fixture->m, tri_new_refs(fixture->m, TRI_MAX_LENGTH), "heap space");
    TRI_CHECK(!__atomic_load_n(&fixture->collection_count, __ATOMIC_RELAXED),
              "an allocation larger than the heap triggered a collection");
    fixture_expect_list(fixture, tri_get(fixture_push_list(fixture, 10)), 10);
    fixture_close(fixture);
}

static void test_occupancy_totals(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 16 * TRI_MIB, "");
    fixture_push_list(fixture, 100000);
    tri_push(fixture->m, tri_new_bytes(fixture->m, 3 * TRI_MIB));
    tri_collect(fixture->m);
    tri_run_to_idle(fixture->m);
    struct tri_survey survey;
    tri_block(fixture->m);
    tri_heap_survey(fixture->heap, &survey);
    tri_unblock(fixture->m);
    size_t used_bytes = 0;
    double mapped_bytes = 0;
    for (size_t i = 0; i < survey.kind_count; i++)
        used_bytes += survey.kinds[i].usage.used_bytes;
    for (size_t i = 0; i < TRI_MAP_CELLS; i++)
        mapped_bytes += (double)(survey.cells[i].percent_used * survey.cell_bytes) / 100;
    TRI_CHECK(used_bytes == fixture_get_used_bytes(fixture),
              "the spaces use %zu bytes, but `usage` reports %zu", used_bytes,
              fixture_get_used_bytes(fixture));
    TRI_CHECK(fabs(mapped_bytes / (double)used_bytes - 1) <= 0.03,
              "the spaces use %zu bytes, but the heap map shows %.0f", used_bytes, mapped_bytes);
    fixture_close(fixture);
}

const struct contract heap_contracts[] = {
    {"heap/tiny", TRI_COLLECTS, test_tiny_heap,
     "A heap of exactly 64 KiB preserves all reachable objects through many collections."},
    {"heap/reclaims", TRI_COLLECTS, test_reclamation,
     "One explicit collection frees all garbage, or `garbage_lifetime` of them if they are concurrent. "
     "`usage` reports the remaining bytes."},
    {"heap/exhaustion", 0, test_exhaustion,
     "The heap grows to -Xmx. An allocation fails only if 7/8 of that size is live (half as much under "
     "TRI_HALF_EMPTY), and the failure loses no object."},
    {"heap/recovery", TRI_COLLECTS, test_recovery,
     "After an exhausted heap is emptied, at least 90% of its capacity can be allocated again."},
    {"heap/oversize", 0, test_oversize_allocation,
     "An allocation that is larger than the heap fails without a collection."},
    {"heap/survey", 0, test_occupancy_totals,
     "The used bytes of the spaces that `survey` reports sum to the value that `usage` reports."},
    {},
};
