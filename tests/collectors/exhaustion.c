/* When an allocation fails: not while the live data fits, and after a bounded number of collections. */
#include "support/each_collector.h"

#include <inttypes.h>

TestSuite(exhaustion, .timeout = TRI_TEST_SECONDS);

static constexpr size_t HEAP_BYTES = TRI_MIB;

/* A finalizer that is slower than allocation, so that finalizable objects accumulate. */
static void write_payload(struct tri_mutator *m, tri_root object, void *) {
    for (size_t i = 0; i < 8 * TRI_KIB; i++)
        ((volatile char *)tri_payload(m, tri_get(object)))[i] = 1;
}

static void allocate_finalizable_objects(struct fixture *, struct tri_mutator *m, unsigned, void *) {
    for (size_t i = 0; i < 300; i++) {
        const tri_ref object = tri_new_bytes(m, 8 * TRI_KIB);
        TRI_CHECK(!tri_is_null(object) && tri_add_finalizer(m, object, write_payload, nullptr), "%s",
                  tri_allocation_error(m)->message);
    }
}

Test(exhaustion, finalizable_garbage_from_many_threads_does_not_exhaust_the_heap) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(collector, HEAP_BYTES, "");
        fixture_run_threads(fixture, 12, allocate_finalizable_objects, nullptr);
        fixture_close(fixture);
    }
}

/* Allocates a node, and prepends it to `list` if `is_retained`. Returns false if the allocation fails. */
static bool allocate_node(struct fixture *fixture, tri_root list, bool is_retained) {
    const tri_ref node = tri_new(fixture->m, fixture->node_type);
    if (!tri_is_null(node) && is_retained) {
        tri_init(fixture->m, node, NEXT, tri_get(list));
        tri_set(list, node);
    }
    return !tri_is_null(node);
}

/* Less than 1% of HEAP_BYTES. */
static constexpr size_t FREE_NODE_COUNT = 200;

/* Returns a heap that `*list` fills, except for the smallest multiple of FREE_NODE_COUNT nodes that lets the
 * collector allocate. GCTimeLimit turns off parallel's own limit, which depends on the machine's speed. */
static struct fixture *open_nearly_full_heap(const char *collector, const char *options, tri_root *list) {
    struct fixture *const fixture = fixture_open_with(collector, HEAP_BYTES, "-XX:GCTimeLimit=100",
                                                      (const char *const[]){options, nullptr}, false);
    *list = tri_push(fixture->m, tri_null());
    while (allocate_node(fixture, *list, true))
        continue;
    do {
        for (size_t i = 0; i < FREE_NODE_COUNT; i++)
            tri_set(*list, tri_load(fixture->m, tri_get(*list), NEXT));
    } while (!allocate_node(fixture, *list, false));
    tri_heap_reset_statistics(fixture->heap);
    return fixture;
}

static uint64_t count_pauses(struct fixture *fixture) {
    struct tri_statistics statistics;
    tri_heap_statistics(fixture->heap, &statistics);
    return statistics.pauses.count;
}

Test(exhaustion, a_slow_leak_fails_after_a_bounded_number_of_collections) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        tri_root list;
        struct fixture *const fixture = open_nearly_full_heap(collector, nullptr, &list);
        for (size_t i = 0; allocate_node(fixture, list, i % 100 == 0); i++)
            continue;
        cr_expect_lt(count_pauses(fixture), 150, "%s: %" PRIu64, collector, count_pauses(fixture));
        tri_set(list, tri_null());
        fixture_push_list(fixture, fixture_count_nodes_in(fixture, HEAP_BYTES / 2));
        fixture_close(fixture);
    }
}

Test(exhaustion, a_steady_live_set_never_exceeds_the_overhead_limit) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        tri_root list;
        struct fixture *const fixture = open_nearly_full_heap(collector, nullptr, &list);
        for (size_t i = 0; i < 50 * FREE_NODE_COUNT; i++)
            cr_assert(allocate_node(fixture, list, false), "%s: %s", collector,
                      tri_allocation_error(fixture->m)->message);
        fixture_close(fixture);
    }
}

Test(exhaustion, the_overhead_limit_is_named_in_the_error_and_can_be_disabled) {
    for (int is_enabled = 0; is_enabled <= 1; is_enabled++) {
        tri_root list;
        struct fixture *const fixture =
            open_nearly_full_heap("markcompact", is_enabled ? nullptr : "-XX:-UseGCOverheadLimit", &list);
        for (size_t i = 0; allocate_node(fixture, list, i % 50 == 0); i++)
            continue;
        fixture_expect_allocation_error(fixture->m, tri_null(),
                                        is_enabled ? "GC overhead limit exceeded" : "heap space");
        fixture_close(fixture);
    }
}

Test(exhaustion, soft_references_are_cleared_before_the_overhead_limit_fails_an_allocation) {
    struct fixture *const fixture =
        fixture_open_unverified("markcompact", HEAP_BYTES, "-XX:SoftRefLRUPolicyMSPerMB=2000000000");
    struct tri_mutator *const m = fixture->m;
    const tri_root cache = tri_push(m, tri_new_bytes(m, HEAP_BYTES / 2));
    const tri_root soft = fixture_push_reference(fixture, TRI_SOFT, cache, tri_push(m, tri_null()));
    tri_set(cache, tri_null());
    const tri_root list = tri_push(m, tri_null());
    for (size_t i = 0; i < 20 * fixture_count_nodes_in(fixture, HEAP_BYTES * 5 / 8); i++)
        TRI_CHECK(allocate_node(fixture, list, i % 20 == 0), "%s", tri_allocation_error(m)->message);
    cr_expect(fixture_is_cleared(fixture, soft));
    fixture_close(fixture);
}
