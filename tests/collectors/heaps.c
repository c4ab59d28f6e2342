/* Heap sizing, creation errors and verification, under every collector. */
#include "support/each_collector.h"

#include <sys/mman.h>
#include <unistd.h>

TestSuite(heaps, .timeout = TRI_TEST_SECONDS);

Test(heaps, several_heaps_share_one_thread) {
    struct fixture *fixtures[4];
    tri_root lists[4];
    for (size_t i = 0; i < 4; i++) {
        fixtures[i] = fixture_open(tri_collectors[i % 2]->name, 4 * TRI_MIB, "");
        lists[i] = fixture_push_list(fixtures[i], 1000 * (i + 1));
        tri_block(fixtures[i]->m);
    }
    for (size_t i = 0; i < 4; i++) {
        tri_unblock(fixtures[i]->m);
        tri_collect(fixtures[i]->m);
        fixture_expect_list(fixtures[i], tri_get(lists[i]), 1000 * (i + 1));
        fixture_close(fixtures[i]);
    }
}

static size_t count_resident_bytes(const struct fixture *fixture) {
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    const size_t page_count = tri_heap_extent_words(fixture->heap) * TRI_WORD_BYTES / page_bytes;
    unsigned char resident[page_count];
    cr_assert_eq(mincore(fixture->m->base, page_count * page_bytes, resident), 0);
    size_t count = 0;
    for (size_t i = 0; i < page_count; i++)
        count += resident[i] & 1;
    return count * page_bytes;
}

Test(heaps, heap_grows_to_xmx_then_shrinks_and_uncommits) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        const size_t size_factor = get_heap_size_factor(collector);
        struct fixture *const fixture = fixture_open_unverified(collector, 0, "-Xms8m -Xmx128m");
        cr_assert_leq(tri_heap_info(fixture->heap).usage.capacity_bytes, 8 * TRI_MIB);
        const size_t count = fixture_count_nodes_in(fixture, 64 * TRI_MIB) / size_factor;
        const tri_root list = fixture_push_list(fixture, count);
        tri_collect(fixture->m);
        fixture_expect_list(fixture, tri_get(list), count);
        cr_assert_gt(tri_heap_info(fixture->heap).usage.capacity_bytes, 100 * TRI_MIB / size_factor);
        cr_assert_geq(count_resident_bytes(fixture), 64 * TRI_MIB / size_factor);

        tri_pop(fixture->m, list);
        tri_collect(fixture->m);
        cr_assert_leq(tri_heap_info(fixture->heap).usage.capacity_bytes, 8 * TRI_MIB);
        cr_assert_geq(tri_heap_info(fixture->heap).usage.capacity_bytes, 7 * TRI_MIB / size_factor);
        cr_assert_leq(count_resident_bytes(fixture), 9 * TRI_MIB);
        fixture_close(fixture);
    }
}

Test(heaps, the_newest_object_does_not_keep_a_dropped_live_set_resident) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(collector, 0, "-Xms4m -Xmx128m");
        const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, 32 * TRI_MIB));
        const tri_root survivors = fixture_push_list(fixture, 10);
        tri_set(list, tri_null());
        tri_collect(fixture->m);
        cr_expect_leq(count_resident_bytes(fixture), 5 * TRI_MIB, "%s", collector);
        fixture_expect_list(fixture, tri_get(survivors), 10);
        fixture_push_list(fixture, fixture_count_nodes_in(fixture, 8 * TRI_MIB));
        fixture_close(fixture);
    }
}

Test(heaps, free_pages_among_small_objects_serve_large_objects) {
    constexpr size_t HEAP_BYTES = 8 * TRI_MIB;
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        if (get_collector_traits(collector) & TRI_MOVES)
            continue;
        struct fixture *const fixture = fixture_open(collector, HEAP_BYTES, "");
        struct tri_mutator *const m = fixture->m;
        const tri_root list = tri_push(m, tri_null());
        const tri_root buffers = tri_push(m, tri_new_refs(m, HEAP_BYTES / TRI_KIB));
        size_t node_count = 0;
        for (size_t i = 0; i < HEAP_BYTES / TRI_KIB * 9 / 10; i++) {
            const tri_ref buffer = tri_new_bytes(m, TRI_KIB);
            tri_store(m, tri_get(buffers), tri_element(i), buffer);
            if (i % 256 == 0) {
                const tri_ref node = fixture_new_node(fixture, m, ++node_count);
                tri_init(m, node, NEXT, tri_get(list));
                tri_set(list, node);
            }
        }
        tri_set(buffers, tri_null());
        for (unsigned round = 0; round < 3; round++) {
            tri_set(buffers, tri_new_bytes(m, HEAP_BYTES / 2));
            cr_assert_not(tri_is_null(tri_get(buffers)), "%s", tri_allocation_error(m)->message);
            tri_collect(m);
            tri_set(buffers, tri_null());
            tri_pop(m, fixture_push_list(fixture, fixture_count_nodes_in(fixture, HEAP_BYTES * 3 / 4)));
            cr_expect_leq(count_resident_bytes(fixture), HEAP_BYTES + HEAP_BYTES / 32, "%s", collector);
        }
        fixture_expect_list(fixture, tri_get(list), node_count);
        fixture_close(fixture);
    }
}

Test(heaps, a_free_ratio_of_zero_does_not_cause_continuous_collections) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(
            collector, 0, "-Xms1m -Xmx64m -XX:MinHeapFreeRatio=0 -XX:MaxHeapFreeRatio=0");
        for (size_t i = 0; i < 4 * TRI_KIB; i++) {
            cr_assert_not(tri_is_null(tri_get(tri_push(fixture->m, tri_new_bytes(fixture->m, TRI_KIB)))));
            cr_assert_lt(__atomic_load_n(&fixture->collection_count, __ATOMIC_RELAXED), 100, "%s", collector);
        }
        fixture_close(fixture);
    }
}

Test(heaps, fragmented_heap_grows) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(collector, 0, "-Xms8m -Xmx128m");
        const tri_root live_list = tri_push(fixture->m, tri_null());
        for (size_t i = 0; i < fixture_count_nodes_in(fixture, 8 * TRI_MIB); i++) {
            const tri_ref node = fixture_new_node(fixture, fixture->m, i);
            tri_init(fixture->m, node, NEXT, tri_get(live_list));
            if (i % 2)
                tri_set(live_list, node);
        }
        fixture_clear_log(fixture);
        for (int i = 0; i < 1000; i++)
            cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, TRI_KIB)));
        cr_expect_lt(fixture_count_log_lines(fixture, "full"), 10, "%s", collector);
        fixture_close(fixture);
    }
}

Test(heaps, always_pretouch_makes_the_initial_heap_resident) {
    FOR_EACH_COLLECTOR (collector, 0) {
        struct fixture *fixture = fixture_open(collector, 32 * TRI_MIB, "");
        cr_assert_lt(count_resident_bytes(fixture), 4 * TRI_MIB);
        fixture_close(fixture);
        fixture = fixture_open(collector, 32 * TRI_MIB, "-XX:+AlwaysPreTouch");
        cr_assert_geq(count_resident_bytes(fixture), 31 * TRI_MIB);
        fixture_close(fixture);
    }
}

static void expect_creation_error(const char *collector, const char *options, const char *expected_message) {
    char text[256];
    struct tri_error error;
    snprintf(text, sizeof text, "-XX:Collector=%s %s", collector, options);
    cr_assert_null(tri_heap_create(text, &error), "%s", text);
    cr_assert_eq(error.status, TRI_BAD_INPUT);
    cr_assert(strstr(error.message, expected_message), "%s", error.message);
}

Test(heaps, excessive_heap_size_is_rejected) {
    char excessive_size_option[64];
    snprintf(excessive_size_option, sizeof excessive_size_option, "-Xmx%zum",
             tri_machine().memory_bytes / TRI_MIB + 64);
    FOR_EACH_COLLECTOR (collector, 0) {
        expect_creation_error(collector, "-Xmx5t", "addressable by");
        expect_creation_error(collector, excessive_size_option, "Lower -Xmx");
    }
}

Test(heaps, a_thread_that_cannot_start_is_an_error) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)1 << 50);
    cr_assert_eq(pthread_setattr_default_np(&attributes), 0);
    FOR_EACH_COLLECTOR (collector, TRI_CONCURRENT) {
        expect_creation_error(collector, "-Xmx8m -XX:ParallelGCThreads=1", "cannot start the thread");
        expect_creation_error(collector, "-Xmx8m -XX:ParallelGCThreads=4", "cannot start the thread");
    }
}

Test(heaps, list_of_20_million_nodes_survives_collection) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        constexpr size_t NODE_COUNT = 20'000'000;
        struct fixture *const fixture =
            fixture_open_unverified(collector, 0, "-Xms1600m -Xmx1600m -XX:+UseTransparentHugePages");
        const tri_root list = fixture_push_list(fixture, NODE_COUNT);
        tri_run_to(fixture->m, "remark");
        tri_run_to_idle(fixture->m);
        tri_collect(fixture->m);
        fixture_expect_list(fixture, tri_get(list), NODE_COUNT);
        fixture_close(fixture);
    }
}

Test(heaps, explicit_collection_can_be_disabled) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open(collector, 4 * TRI_MIB, "-XX:+DisableExplicitGC");
        const tri_root weak =
            tri_push(fixture->m, tri_new_weak(fixture->m, fixture_new_node(fixture, fixture->m, 1)));
        tri_collect(fixture->m);
        cr_assert_eq(fixture_get_node_id(fixture->m, tri_weak_get(fixture->m, tri_get(weak))), 1);
        fixture_close(fixture);
    }
}

Test(heaps, disable_explicit_gc_does_not_affect_runtime_requests) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture =
            fixture_open(collector, 4 * TRI_MIB, "-XX:+DisableExplicitGC -XX:MaxPinnedSize=16k");
        tri_collect(fixture->m);
        cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0);
        for (size_t i = 0; i < 2; i++)
            cr_assert_not(tri_is_null(tri_new_pinned_array(fixture->m, TRI_BYTES, 10000)));
        cr_assert_eq(fixture_count_log_lines(fixture, "full (Pinned Space GC Threshold)"), 1);
        fixture_close(fixture);
    }
}

static void expect_violation(struct fixture *fixture, const char *expected_message) {
    struct tri_error error;
    cr_assert_not(tri_heap_verify(fixture->m, &error));
    cr_assert_eq(error.status, TRI_VIOLATION);
    cr_assert(strstr(error.message, expected_message), "%s", error.message);
}

Test(heaps, verification_finds_a_stale_reference_and_a_missing_barrier) {
    FOR_EACH_COLLECTOR (collector, TRI_GENERATIONAL) {
        struct fixture *const fixture = fixture_open(collector, 8 * TRI_MIB, "");
        struct tri_mutator *const m = fixture->m;
        const tri_root old = fixture_push_list(fixture, 1);
        const tri_ref stale = tri_get(old);
        tri_collect(m);
        if (!tri_same(m, stale, tri_get(old))) {
            const tri_root root = tri_push(m, stale);
            expect_violation(fixture, "a root refers to");
            tri_pop(m, root);
        }
        const tri_ref young = fixture_new_node(fixture, m, 2);
        tri_init(m, tri_get(old), OTHER, young);
        expect_violation(fixture, "slot 1 of the node");
        expect_violation(fixture, "not remembered");
        tri_store(m, tri_get(old), OTHER, young);
        fixture_close(fixture);
    }
}

Test(heaps, statistics_count_each_pause_once) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(
            collector, 4 * TRI_MIB, "-XX:-ExplicitGCInvokesConcurrent -XX:ParallelGCThreads=1");
        tri_collect(fixture->m);
        tri_heap_reset_statistics(fixture->heap);
        for (unsigned i = 0; i < 3; i++)
            tri_collect(fixture->m);
        struct tri_statistics statistics;
        tri_heap_statistics(fixture->heap, &statistics);
        cr_assert_eq(statistics.pauses.count, 3);
        uint64_t stopped_ns = 0;
        for (size_t i = 0; i < statistics.phase_count; i++) {
            cr_assert_eq(statistics.phases[i].timing.count, 3, "%s", statistics.phases[i].name);
            if (statistics.phases[i].stw && !statistics.phases[i].parent)
                stopped_ns += statistics.phases[i].timing.total_ns;
        }
        cr_assert(stopped_ns > 0 && stopped_ns <= statistics.pauses.total_ns);
        cr_assert_gt(tri_heap_info(fixture->heap).metadata_bytes, 0);
        fixture_close(fixture);
    }
}

Test(heaps, code_compiled_for_another_barrier_cannot_attach) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "");
    struct tri_error error;
    cr_assert_null(tri_attach_with_barrier(fixture->heap, "unknown-barrier", &error));
    cr_assert(strstr(error.message, "compiled for the barrier"));
    fixture_close(fixture);
}
