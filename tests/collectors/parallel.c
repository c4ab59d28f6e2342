/* Parallel Scavenge and Parallel Old, and the log names of every combination of young and old collector. */
#include "support/each_collector.h"

#include "collectors/parallel/ergonomics.h"

TestSuite(parallel, .timeout = TRI_TEST_SECONDS);

/* Returns the state after one young pause and one full pause in a period of 100 ms. */
static struct ps_ergonomics make_ergonomics(uint64_t young_ms, uint64_t full_ms, double pause_goal_ms,
                                            double time_fraction_goal) {
    struct ps_ergonomics ergonomics = {.pause_goal_ns = pause_goal_ms * 1e6,
                                       .time_fraction_goal = time_fraction_goal};
    tri_ps_record_collection(&ergonomics.young, (100 - young_ms) * TRI_NS_PER_MS, 100 * TRI_NS_PER_MS);
    tri_ps_record_collection(&ergonomics.full, (100 - full_ms) * TRI_NS_PER_MS, 100 * TRI_NS_PER_MS);
    return ergonomics;
}

Test(parallel, the_pause_goal_comes_first_and_shrinks_the_slower_generation) {
    const struct ps_ergonomics ergonomics = make_ergonomics(30, 10, 20, 0.01);
    cr_expect_eq(tri_ps_compute_next_words(&ergonomics, &ergonomics.young, 1000), 950);
    cr_expect_eq(tri_ps_compute_next_words(&ergonomics, &ergonomics.full, 1000), 1000);
}

Test(parallel, generations_grow_in_proportion_to_their_cost) {
    const struct ps_ergonomics ergonomics = make_ergonomics(25, 25, 100, 0.01);
    cr_expect_eq(tri_ps_compute_next_words(&ergonomics, &ergonomics.young, 1000), 1500);
    const struct ps_ergonomics young_only = make_ergonomics(25, 0, 100, 0.01);
    cr_expect_eq(tri_ps_compute_next_words(&young_only, &young_only.young, 1000), 2000);
    cr_expect_eq(tri_ps_compute_next_words(&young_only, &young_only.full, 1000), 1000);
}

Test(parallel, the_heap_shrinks_once_both_goals_are_met) {
    const struct ps_ergonomics ergonomics = make_ergonomics(3, 1, 100, 0.5);
    cr_expect_eq(tri_ps_compute_next_words(&ergonomics, &ergonomics.young, 1000), 950);
}

Test(parallel, the_threshold_moves_by_one_towards_the_cheaper_generation) {
    const struct ps_ergonomics costly_young = make_ergonomics(30, 10, 100, 0.01);
    const struct ps_ergonomics costly_full = make_ergonomics(10, 30, 100, 0.01);
    cr_expect_eq(tri_ps_compute_next_threshold(&costly_young, 7, 15, false), 6);
    cr_expect_eq(tri_ps_compute_next_threshold(&costly_young, 1, 15, false), 1);
    cr_expect_eq(tri_ps_compute_next_threshold(&costly_full, 7, 15, false), 8);
    cr_expect_eq(tri_ps_compute_next_threshold(&costly_full, 15, 15, false), 15);
    cr_expect_eq(tri_ps_compute_next_threshold(&costly_full, 7, 15, true), 6);
}

Test(parallel, the_overhead_limit_needs_five_consecutive_collections_over_it) {
    struct ps_ergonomics ergonomics = make_ergonomics(0, 99, 100, 0.01);
    ergonomics.overhead_time_fraction = 0.995;
    ergonomics.overhead_free_fraction = 0.02;
    for (int i = 0; i < 5; i++)
        cr_expect_not(tri_ps_check_overhead_limit(&ergonomics, 0.01));
    ergonomics.overhead_time_fraction = 0.98;
    for (int i = 0; i < 4; i++)
        cr_expect_not(tri_ps_check_overhead_limit(&ergonomics, 0.01));
    cr_expect_not(tri_ps_check_overhead_limit(&ergonomics, 0.03));
    for (int i = 1; i <= 5; i++)
        cr_expect_eq(tri_ps_check_overhead_limit(&ergonomics, 0.01), i == 5);
}

/* Only a few nodes are free, so every few allocations cause a full collection. GCTimeLimit is low because the
 * fraction of time that those take depends on the machine. */
Test(parallel, an_allocation_fails_when_the_overhead_limit_is_exceeded) {
    struct fixture *const fixture = fixture_open_unverified("parallel", 16 * TRI_MIB, "-XX:GCTimeLimit=1");
    const tri_root list = tri_push(fixture->m, tri_null());
    for (tri_ref node; !tri_is_null(node = tri_new(fixture->m, fixture->node_type)); tri_set(list, node))
        tri_init(fixture->m, node, NEXT, tri_get(list));
    for (int i = 0; i < 4; i++)
        tri_set(list, tri_load(fixture->m, tri_get(list), NEXT));
    for (int i = 0; !tri_is_null(tri_new(fixture->m, fixture->node_type)); i++)
        cr_assert_lt(i, 1000, "no allocation failed within 1000 attempts");
    cr_expect_not_null(strstr(tri_allocation_error(fixture->m)->message, "GC overhead limit exceeded"));
    tri_set(list, tri_null());
    cr_expect_not(tri_is_null(tri_new_bytes(fixture->m, TRI_MIB)));
    fixture_close(fixture);
}

Test(parallel, survivor_spaces_shrink_when_old_is_full) {
    struct fixture *const fixture =
        fixture_open_unverified("parallel", 48 * TRI_MIB, "-XX:-UseGCOverheadLimit");
    for (int i = 0; i < 4; i++) {
        const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, 4 * TRI_MIB));
        fixture_allocate_until(fixture, "young", 1);
        tri_pop(fixture->m, list);
    }
    fixture_allocate_until(fixture, "young", 1);
    size_t array_count = 0;
    while (!tri_is_null(tri_get(tri_push(fixture->m, tri_new_bytes(fixture->m, 10 * TRI_MIB)))))
        array_count++;
    cr_expect_eq(array_count, 4); /* Three in old, and one in an eden that is 3/4 of young. */
    fixture_close(fixture);
}

Test(parallel, eden_grows_while_the_throughput_goal_is_not_met) {
    struct fixture *const fixture = fixture_open("parallel", 0, "-Xms6m -Xmx96m -XX:GCTimeRatio=2000000000");
    fixture_allocate_until(fixture, "young", 8);
    cr_expect_gt(tri_heap_info(fixture->heap).usage.capacity_bytes, 30 * TRI_MIB);
    fixture_close(fixture);
}

Test(parallel, an_explicit_collection_scavenges_first) {
    struct fixture *const fixture = fixture_open("parallel", 8 * TRI_MIB, "");
    tri_collect(fixture->m);
    cr_expect_eq(fixture_count_log_lines(fixture, "young (System.gc())"), 1);
    cr_expect_eq(fixture_count_log_lines(fixture, "full (System.gc())"), 1);
    fixture_close(fixture);
}

Test(parallel, parallel_compaction_keeps_exactly_the_live_objects) {
    struct fixture *const fixture = fixture_open("parallel", 64 * TRI_MIB, "-XX:ParallelGCThreads=5");
    const size_t node_count = fixture_count_nodes_in(fixture, 16 * TRI_MIB);
    const tri_root first = fixture_push_list(fixture, 100);
    const tri_root list = fixture_push_list(fixture, node_count);
    tri_collect(fixture->m);
    tri_set(first, tri_null()); /* Each worker's range now slides into the previous one. */
    tri_collect(fixture->m);
    fixture_expect_list(fixture, tri_get(list), node_count);
    cr_expect_eq(fixture_get_used_bytes(fixture),
                 node_count * fixture->node_type.size_words * TRI_WORD_BYTES);
    fixture_close(fixture);
}

Test(parallel, flags_select_each_combination_of_young_and_old_collector) {
    static const char *const combinations[][4] = {
        {"-XX:+UseSerialGC", "serial", "DefNew:", "Tenured:"},
        {"-XX:+UseParNewGC", "parnew", "ParNew:", "Tenured:"},
        {"-XX:+UseParallelOldGC", "parallel", "PSYoungGen:", "ParOldGen:"},
        {"-XX:+UseParallelGC -XX:-UseParallelOldGC", "parallel", "PSYoungGen:", "PSOldGen:"},
        {"-XX:+UseParNewGC -XX:+UseConcMarkSweepGC", "cms", "ParNew:", "CMS:"},
        {"-XX:+UseConcMarkSweepGC -XX:-UseParNewGC", "cms", "DefNew:", "CMS:"},
    };
    for (size_t i = 0; i < TRI_COUNT(combinations); i++) {
        struct tri_error error;
        struct tri_heap *const heap = tri_heap_create(combinations[i][0], &error);
        cr_assert(heap, "%s", error.message);
        cr_expect_str_eq(tri_heap_info(heap).collector, combinations[i][1]);
        tri_heap_destroy(heap);

        struct fixture *const fixture = fixture_open(combinations[i][1], 4 * TRI_MIB, combinations[i][0]);
        fixture_allocate_until(fixture, "young", 1);
        cr_expect_eq(fixture_count_log_lines(fixture, combinations[i][2]), 1, "%s", combinations[i][0]);
        cr_expect_eq(fixture_count_log_lines(fixture, combinations[i][3]), 1, "%s", combinations[i][0]);
        fixture_close(fixture);
    }
}
