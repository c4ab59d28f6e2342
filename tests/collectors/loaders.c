/* The conditions under which the shipped collectors unload types. */
#include "support/each_collector.h"

TestSuite(loaders, .timeout = TRI_TEST_SECONDS);

Test(loaders, a_young_collection_unloads_nothing) {
    FOR_EACH_COLLECTOR (collector, TRI_GENERATIONAL) {
        struct fixture *const fixture = fixture_open(collector, 8 * TRI_MIB, "");
        tri_type type;
        cr_assert(fixture_load_type(fixture, tri_new_loader(fixture->m), 0, &type));
        fixture_allocate_until(fixture, "young", 2);
        cr_assert_eq(fixture_count_log_lines(fixture, "unloading"), 0);
        fixture_close(fixture);
    }
}

Test(loaders, concurrent_unloading_can_be_disabled) {
    FOR_EACH_COLLECTOR (collector, TRI_CONCURRENT | TRI_GENERATIONAL) {
        struct fixture *const fixture =
            fixture_open(collector, 4 * TRI_MIB,
                         "-XX:+ExplicitGCInvokesConcurrent -XX:-CMSClassUnloadingEnabled "
                         "-XX:-ClassUnloadingWithConcurrentMark");
        tri_type type;
        cr_assert(fixture_load_type(fixture, tri_new_loader(fixture->m), 0, &type));
        fixture_collect(fixture);
        cr_assert_eq(fixture_count_log_lines(fixture, "unloading"), 0);
        fixture_close(fixture);
    }
}

Test(loaders, exceeding_the_metaspace_threshold_starts_a_collection) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open(collector, 16 * TRI_MIB, "-XX:MetaspaceSize=1m");
        const tri_root loader = tri_push(fixture->m, tri_new_loader(fixture->m));
        const bool is_concurrent = tri_heap_collector(fixture->heap)->traits & TRI_CONCURRENT;
        tri_type type;
        /* The fourth type exceeds the threshold, which then rises. */
        for (size_t i = 1; i <= 8; i++) {
            cr_assert(fixture_load_type(fixture, tri_get(loader), (i <= 4 ? 300 : 50) * TRI_KIB, &type));
            tri_run_to_idle(fixture->m);
            cr_assert_eq(
                fixture_count_log_lines(fixture, is_concurrent ? "mark (" : "full (Metadata GC Threshold)"),
                i >= 4, "%s: %zu", collector, i);
        }
        fixture_close(fixture);
    }
}
