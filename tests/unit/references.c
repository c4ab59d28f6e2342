/* References, finalizers and the intern table, beyond what the conformance suite requires of a collector. */
#include "support/each_collector.h"

TestSuite(references, .timeout = TRI_TEST_SECONDS);

/* ---- Weak and phantom ---- */

Test(references, young_collection_clears_or_updates_young_weak_references) {
    FOR_EACH_COLLECTOR (collector, TRI_GENERATIONAL) {
        struct fixture *const fixture = fixture_open(collector, 8 * TRI_MIB, "");
        struct tri_mutator *const m = fixture->m;
        const tri_root strong = fixture_push_list(fixture, 1);
        const tri_root to_live = tri_push(m, tri_new_weak(m, tri_get(strong)));
        const tri_root to_dead = tri_push(m, tri_new_weak(m, fixture_new_node(fixture, m, 7)));
        fixture_allocate_until(fixture, "young", 1);
        cr_assert(fixture_is_cleared(fixture, to_dead));
        cr_assert(tri_same(m, tri_weak_get(m, tri_get(to_live)), tri_get(strong)));
        fixture_close(fixture);
    }
}

Test(references, invalid_arguments_are_rejected) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_root node = fixture_push_list(fixture, 1);
    fixture_expect_allocation_error(
        m, tri_new_reference(m, TRI_WEAK, tri_get(node), tri_get(node), tri_null()), "tri_new_queue");
    fixture_expect_allocation_error(m, tri_new_ephemeron(m, tri_null(), tri_get(node)),
                                    "key must not be null");
    fixture_expect_allocation_error(m, tri_clone(m, tri_new_weak(m, tri_get(node))),
                                    "'weak' cannot be cloned");
    fixture_close(fixture);
}

/* ---- Soft ---- */

/* 50 ms for each of the heap's 4 MiB. If this thread is descheduled, a recently read reference can also reach
 * this age, so the tests check the clock before they fail. */
static constexpr uint64_t MAX_SOFT_AGE_MS = 200;

static void sleep_past_max_soft_age(void) {
    struct tri_signal unnotified_event = {};
    const uint64_t deadline_ns = tri_now_ns() + (MAX_SOFT_AGE_MS + 2) * TRI_NS_PER_MS;
    TRI_AWAIT_UNTIL(&unnotified_event, false, deadline_ns);
}

static bool has_max_soft_age_elapsed(uint64_t access_ns) {
    return tri_now_ns() - access_ns > (MAX_SOFT_AGE_MS - 2) * TRI_NS_PER_MS;
}

Test(references, least_recently_used_soft_reference_is_cleared_first) {
    struct fixture *const fixture = fixture_open(find_next_collector(nullptr, TRI_COLLECTS), 4 * TRI_MIB,
                                                 "-XX:SoftRefLRUPolicyMSPerMB=50");
    struct tri_mutator *const m = fixture->m;
    const tri_root unused =
        tri_push(m, tri_new_reference(m, TRI_SOFT, fixture_new_node(fixture, m, 1), tri_null(), tri_null()));
    const tri_root used =
        tri_push(m, tri_new_reference(m, TRI_SOFT, fixture_new_node(fixture, m, 2), tri_null(), tri_null()));
    sleep_past_max_soft_age();
    const uint64_t access_ns = tri_now_ns();
    cr_assert_not(fixture_is_cleared(fixture, used));
    tri_collect(m);
    cr_assert(fixture_is_cleared(fixture, unused));
    cr_assert(!fixture_is_cleared(fixture, used) || has_max_soft_age_elapsed(access_ns));
    fixture_close(fixture);
}

Test(references, soft_reference_read_during_marking_is_kept) {
    FOR_EACH_COLLECTOR (collector, TRI_CONCURRENT) {
        struct fixture *const fixture =
            fixture_open(collector, 4 * TRI_MIB, "-XX:SoftRefLRUPolicyMSPerMB=50");
        struct tri_mutator *const m = fixture->m;
        const tri_root soft = tri_push(
            m, tri_new_reference(m, TRI_SOFT, fixture_new_node(fixture, m, 1), tri_null(), tri_null()));
        tri_collect(m);
        sleep_past_max_soft_age();
        cr_assert(tri_run_to(m, "remark"));
        const uint64_t access_ns = tri_now_ns();
        /* The first tri_collect clears the reference if this thread was descheduled before it. */
        const bool was_cleared = fixture_is_cleared(fixture, soft);
        tri_run_to_idle(m);
        cr_assert(was_cleared || !fixture_is_cleared(fixture, soft) || has_max_soft_age_elapsed(access_ns),
                  "%s", collector);
        fixture_close(fixture);
    }
}

/* ---- Finalizers ---- */

static void wait_for_lock(struct tri_mutator *m, tri_root, void *lock) {
    tri_block(m);
    tri_lock(lock);
    tri_unlock(lock);
    tri_unblock(m);
}

Test(references, blocked_finalizer_blocks_neither_queues_nor_allocation_failure) {
    struct fixture *const fixture = fixture_open(find_next_collector(nullptr, TRI_COLLECTS), TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    struct tri_lock lock;
    tri_lock_init(&lock);
    tri_lock(&lock);
    cr_assert(tri_add_finalizer(m, fixture_new_node(fixture, m, 1), wait_for_lock, &lock));
    tri_collect(m);
    const tri_root queue = tri_push(m, tri_new_queue(m));
    const tri_root referent = fixture_push_list(fixture, 1);
    fixture_push_reference(fixture, TRI_PHANTOM, referent, queue);
    tri_set(referent, tri_null());
    tri_collect(m);
    cr_assert_eq(fixture_drain_queue(fixture, queue), 1);
    tri_push(m, tri_new_bytes(m, TRI_MIB / 2));
    fixture_expect_allocation_error(m, tri_new_bytes(m, TRI_MIB / 2), "heap space");
    tri_unlock(&lock);
    fixture_close(fixture);
}

/* ---- The intern table ---- */

static constexpr size_t STRING_COUNT = 3000;

Test(references, purging_the_intern_table_never_collects) {
    struct fixture *const fixture = fixture_open_unverified("markcompact", 256 * TRI_KIB, "");
    struct tri_mutator *const m = fixture->m;
    struct tri_global *const strings = tri_global_new(m, tri_new_refs(m, STRING_COUNT));
    fixture_intern_indexes(m, strings);
    const tri_root live_list = tri_push(m, tri_null());
    for (size_t i = 0; i <= STRING_COUNT / 2; i++) {
        if (i == STRING_COUNT / 2 - 10) /* Fill the heap just before half of the strings are dead. */
            for (tri_ref node; !tri_is_null(node = tri_new(m, fixture->node_type)); tri_set(live_list, node))
                tri_init(m, node, NEXT, tri_get(live_list));
        tri_store(m, tri_global_get(m, strings), tri_element(i), tri_null());
    }
    fixture_clear_log(fixture);
    fixture_collect(fixture);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 1);
    fixture_close(fixture);
}
