/* Reference counting, with and without the backup trace. */
#include "support/each_collector.h"

TestSuite(refcount, .timeout = TRI_TEST_SECONDS);

#define NO_TRACING "-XX:-RCCollectCycles"

Test(refcount, counting_without_tracing_frees_a_list_and_leaks_a_ring) {
    for (unsigned has_tracing = 0; has_tracing <= 1; has_tracing++) {
        struct fixture *const fixture = fixture_open("refcount", 4 * TRI_MIB, has_tracing ? "" : NO_TRACING);
        struct tri_mutator *const m = fixture->m;
        const tri_root list = fixture_push_list(fixture, 50000);
        const tri_root ring = fixture_push_list(fixture, 2);
        tri_store(m, tri_load(m, tri_get(ring), NEXT), NEXT, tri_get(ring));
        tri_collect(m);
        tri_pop(m, list);
        tri_collect(m);
        cr_assert_eq(fixture_get_used_bytes(fixture),
                     has_tracing ? 0 : fixture->node_type.size_words * TRI_WORD_BYTES * 2);
        fixture_close(fixture);
    }
}

Test(refcount, a_count_that_overflows_the_header_stays_exact) {
    constexpr size_t REFERRER_COUNT = 1000;
    struct fixture *const fixture = fixture_open("refcount", 4 * TRI_MIB, NO_TRACING);
    struct tri_mutator *const m = fixture->m;
    const tri_root referrers = tri_push(m, tri_new_refs(m, REFERRER_COUNT));
    const tri_ref target = fixture_new_node(fixture, m, 1);
    for (size_t i = 0; i < REFERRER_COUNT; i++)
        tri_store(m, tri_get(referrers), tri_element(i), target);
    const tri_root weak = tri_push(m, tri_new_weak(m, target));
    for (size_t i = 0; i < REFERRER_COUNT; i++) {
        tri_collect(m);
        cr_assert_not(tri_is_null(tri_weak_get(m, tri_get(weak))), "cleared after only %zu decrements", i);
        tri_store(m, tri_get(referrers), tri_element(i), tri_null());
    }
    tri_collect(m);
    cr_assert(tri_is_null(tri_weak_get(m, tri_get(weak))));
    fixture_close(fixture);
}

/* Each ring must survive a counting pause. One that dies earlier is never counted, and so does not leak. */
Test(refcount, leaked_rings_trigger_a_trace_or_exhaust_the_heap) {
    constexpr size_t RING_COUNT = 2000;
    constexpr size_t ROUND_COUNT = 100;
    for (unsigned has_tracing = 0; has_tracing <= 1; has_tracing++) {
        struct fixture *const fixture =
            fixture_open_unverified("refcount", TRI_MIB, has_tracing ? "" : NO_TRACING);
        struct tri_mutator *const m = fixture->m;
        const tri_root rings = tri_push(m, tri_new_refs(m, RING_COUNT));
        size_t allocated_count = 0;
        for (tri_ref ring; allocated_count < RING_COUNT * ROUND_COUNT &&
                           !tri_is_null(ring = tri_new(m, fixture->node_type));
             allocated_count++) {
            tri_store(m, ring, NEXT, ring);
            tri_store(m, tri_get(rings), tri_element(allocated_count % RING_COUNT), ring);
        }
        cr_assert_eq(allocated_count == RING_COUNT * ROUND_COUNT, has_tracing);
        cr_assert_eq(fixture_count_log_lines(fixture, "full") > 0, has_tracing);
        cr_assert_gt(fixture_count_log_lines(fixture, "count"), fixture_count_log_lines(fixture, "full"));
        fixture_close(fixture);
    }
}
