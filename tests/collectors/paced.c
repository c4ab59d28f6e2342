/* Behaviour specific to the collectors that use the paced heap, and the arithmetic of the pacer and of
 * Prism's policy. */
#include "support/each_collector.h"
#include "util/random.h"

#include <tricolor/toolkit/pacer.h>

#include "collectors/prism/policy.h"

static const char *const collectors[] = {"prism", "relocate"};

TestSuite(paced, .timeout = TRI_TEST_SECONDS);

/* Fills most of the heap with arrays that each refer to a node with the array's index as its id, and keeps
 * one array in eight. */
static tri_root push_scattered_arrays(struct fixture *fixture, size_t count, size_t size_bytes) {
    struct tri_mutator *const m = fixture->m;
    const tri_root arrays = tri_push(m, tri_new_refs(m, count));
    for (size_t k = 0; k < count; k++) {
        const tri_root array = tri_push(m, tri_new_refs(m, size_bytes / sizeof(tri_slot)));
        cr_assert(!tri_is_null(tri_get(array)), "%s", tri_allocation_error(m)->message);
        const tri_ref node = fixture_new_node(fixture, m, k);
        tri_store(m, tri_get(array), tri_element(k), node);
        tri_store(m, tri_get(arrays), tri_element(k), tri_pop(m, array));
    }
    for (size_t k = 0; k < count; k++)
        if (k % 8)
            tri_store(m, tri_get(arrays), tri_element(k), tri_null());
    return arrays;
}

static void expect_scattered_arrays(struct tri_mutator *m, tri_ref arrays) {
    for (size_t k = 0; k < tri_length(m, arrays); k += 8)
        cr_assert_eq(fixture_get_node_id(m, tri_load(m, tri_load(m, arrays, tri_element(k)), tri_element(k))),
                     k);
}

Test(paced, large_objects_are_compacted_when_no_free_run_is_long_enough) {
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        struct fixture *const fixture = fixture_open_unverified(collectors[i], 16 * TRI_MIB, "");
        const tri_root small_arrays = push_scattered_arrays(fixture, 280, 48 * TRI_KIB);
        const tri_root large_arrays = push_scattered_arrays(fixture, 25, 480 * TRI_KIB);
        fixture_clear_log(fixture);
        cr_assert(!tri_is_null(tri_new_bytes(fixture->m, 10 * TRI_MIB)), "%s",
                  tri_allocation_error(fixture->m)->message);
        cr_assert_eq(fixture_count_log_lines(fixture, "full"), 1, "%s", collectors[i]);
        expect_scattered_arrays(fixture->m, tri_get(small_arrays));
        expect_scattered_arrays(fixture->m, tri_get(large_arrays));
        fixture_close(fixture);
    }
}

Test(paced, a_large_object_is_zeroed_when_it_reuses_pages) {
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        struct fixture *const fixture = fixture_open_unverified(collectors[i], 16 * TRI_MIB, "");
        struct tri_random random = {1};
        const tri_root kept = tri_push(fixture->m, tri_new_refs(fixture->m, 8));
        for (unsigned round = 0; round < 400; round++) {
            const size_t length = 2000 + tri_random_next(&random) % 150000;
            const tri_ref array = tri_new_words(fixture->m, length);
            cr_assert(!tri_is_null(array), "%s", tri_allocation_error(fixture->m)->message);
            uint64_t *const words = tri_payload(fixture->m, array);
            cr_assert(!words[0] && !memcmp(words, words + 1, (length - 1) * sizeof *words), "round %u",
                      round);
            memset(words, 0xAB, length * sizeof *words);
            tri_store(fixture->m, tri_get(kept), tri_element(tri_random_next(&random) % 8), array);
        }
        fixture_close(fixture);
    }
}

static const char *const snapshot_collectors[] = {"prism", "relocate", "g1"};

static bool is_white(const struct fixture *fixture, tri_ref object) {
    return tri_heap_collector(fixture->heap)->colour(tri_heap_get_collector_state(fixture->heap), object) ==
           TRI_WHITE;
}

Test(paced, a_chain_of_ephemerons_is_marked_before_the_pause) {
    constexpr size_t LENGTH = 5000;
    constexpr size_t STRIDE = 1237;
    for (size_t i = 0; i < TRI_COUNT(snapshot_collectors); i++) {
        struct fixture *const fixture = fixture_open(snapshot_collectors[i], 8 * TRI_MIB, "");
        struct tri_mutator *const m = fixture->m;
        const tri_root links = tri_push(m, tri_new_refs(m, LENGTH));
        const tri_root key = tri_push(m, fixture_new_node(fixture, m, LENGTH));
        for (size_t k = LENGTH; k-- > 0;) {
            const tri_root value = tri_push(m, tri_get(key));
            tri_set(key, fixture_new_node(fixture, m, k));
            const tri_ref link = tri_new_ephemeron(m, tri_get(key), tri_pop(m, value));
            tri_store(m, tri_get(links), tri_element(k * STRIDE % LENGTH), link);
        }
        tri_collect(m);
        cr_assert(tri_run_to(m, "remark"));
        for (size_t k = 0; k < LENGTH; k++) {
            const tri_ref link = tri_load(m, tri_get(links), tri_element(k * STRIDE % LENGTH));
            const tri_ref value = tri_ephemeron_value(m, link);
            cr_assert(!is_white(fixture, value), "%s: link %zu", snapshot_collectors[i], k);
            cr_assert_eq(fixture_get_node_id(m, value), k + 1);
        }
        tri_run_to_idle(m);
        fixture_close(fixture);
    }
}

Test(paced, many_roots_are_copied_in_the_pause_and_marked_concurrently) {
    constexpr size_t ROOT_COUNT = 5000;
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        struct fixture *const fixture = fixture_open(collectors[i], 8 * TRI_MIB, "");
        struct tri_mutator *const m = fixture->m;
        tri_root *const roots = calloc(ROOT_COUNT, sizeof *roots);
        for (size_t k = 0; k < ROOT_COUNT; k++)
            roots[k] = tri_push(m, fixture_new_node(fixture, m, k));
        cr_assert(tri_run_to(m, "mark"));
        cr_assert(is_white(fixture, tri_get(roots[ROOT_COUNT / 2])), "%s", collectors[i]);
        const tri_ref array = tri_new_refs(m, ROOT_COUNT); /* It is new, so the marker will not scan it. */
        for (size_t k = ROOT_COUNT; k-- > 0;)
            tri_init(m, array, tri_element(k), tri_pop(m, roots[k]));
        const tri_root kept = tri_push(m, array);
        tri_run_to_idle(m);
        fixture_push_list(fixture, fixture_count_nodes_in(fixture, TRI_MIB));
        for (size_t k = 0; k < ROOT_COUNT; k++)
            cr_assert_eq(fixture_get_node_id(m, tri_load(m, tri_get(kept), tri_element(k))), k);
        free(roots);
        fixture_close(fixture);
    }
}

Test(paced, one_live_large_object_does_not_reserve_the_rest_of_the_heap) {
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        struct fixture *const fixture = fixture_open_unverified(collectors[i], 32 * TRI_MIB, "");
        tri_push(fixture->m, tri_new_bytes(fixture->m, 2 * TRI_MIB));
        tri_collect(fixture->m);
        fixture_clear_log(fixture);
        fixture_push_list(fixture, fixture_count_nodes_in(fixture, 3 * TRI_MIB));
        cr_assert_eq(fixture_count_log_lines(fixture, "initial-mark"), 0, "%s", collectors[i]);
        fixture_close(fixture);
    }
}

Test(paced, a_cycle_that_became_due_under_breakpoint_control_starts_afterwards) {
    for (size_t i = 0; i < TRI_COUNT(collectors); i++) {
        struct fixture *const fixture = fixture_open_unverified(collectors[i], 2 * TRI_MIB, "");
        for (unsigned round = 0; round < 20; round++) {
            cr_assert_not(tri_run_to(fixture->m, "no-such-phase"));
            for (size_t n = fixture_count_nodes_in(fixture, 3 * TRI_MIB / 2); n; n--)
                fixture_new_node(fixture, fixture->m, 0);
            tri_run_to_idle(fixture->m);
            fixture_allocate_until(fixture, "initial-mark", 2);
        }
        fixture_close(fixture);
    }
}

Test(paced, a_heap_whose_large_space_is_not_addressable_is_rejected) {
    struct tri_error error;
    if (sizeof(tri_slot) == 8)
        cr_skip_test("64-bit slots can address any heap");
    cr_assert_null(tri_heap_create("-XX:Collector=relocate -Xmx5g", &error));
    cr_assert(strstr(error.message, "TRICOLOR_WIDE_SLOTS"), "%s", error.message);
}

/* ---- Pacer and policy arithmetic ---- */

constexpr uint64_t MS = 1'000'000;

/* Mutators allocate one word per nanosecond, and a cycle takes 10 ms. */
static struct tri_pacer make_trained_pacer(size_t headroom_words) {
    struct tri_pacer pacer = {};
    tri_pacer_record_allocation(&pacer, 0, 50 * MS, headroom_words);
    tri_pacer_begin_cycle(&pacer, 50 * MS);
    tri_pacer_end_cycle(&pacer, 60 * MS, headroom_words, 10 * MS);
    return pacer;
}

Test(paced, a_cycle_starts_while_the_headroom_still_covers_its_runway) {
    const struct tri_pacer pacer = make_trained_pacer(40 * MS);
    cr_assert_eq(tri_pacer_get_runway_words(&pacer), 10 * MS);
    cr_assert_not(tri_pacer_is_cycle_due(&pacer, 20 * MS));
    cr_assert(tri_pacer_is_cycle_due(&pacer, 12 * MS));
    const struct tri_pacer low_headroom_pacer = make_trained_pacer(4 * MS);
    cr_assert_not(tri_pacer_is_cycle_due(&low_headroom_pacer, 3 * MS));
    cr_assert(tri_pacer_is_cycle_due(&low_headroom_pacer, 2 * MS));
}

/* Returns the longest wait of a mutator that would allocate one word per nanosecond. */
static uint64_t simulate_cycle(size_t *free_words, uint64_t cycle_ns) {
    constexpr size_t TLAB_WORDS = 4096;
    struct tri_pacer pacer = make_trained_pacer(*free_words);
    uint64_t longest_ns = 0;
    tri_pacer_begin_cycle(&pacer, 60 * MS);
    for (uint64_t now_ns = 60 * MS; now_ns < 60 * MS + cycle_ns; now_ns += TLAB_WORDS) {
        cr_assert_geq(*free_words, TLAB_WORDS);
        tri_pacer_record_allocation(&pacer, now_ns, TLAB_WORDS, *free_words -= TLAB_WORDS);
        if (tri_pacer_should_throttle(&pacer, now_ns)) {
            longest_ns = tri_max(longest_ns, pacer.throttle_deadline_ns - now_ns);
            now_ns = pacer.throttle_deadline_ns;
        }
    }
    return longest_ns;
}

Test(paced, mutators_are_throttled_briefly_and_only_when_headroom_is_low) {
    size_t free_words = 15 * MS;
    cr_assert_eq(simulate_cycle(&free_words, 10 * MS), 0);
    free_words = 3 * MS;
    const uint64_t longest_ns = simulate_cycle(&free_words, 10 * MS);
    cr_assert(longest_ns > 0 && longest_ns < MS / 5);
    cr_assert_lt(free_words, MS / 2);
    free_words = 3 * MS;
    cr_assert_lt(simulate_cycle(&free_words, 15 * MS), MS, "a cycle that overruns by half");
}

Test(paced, inefficient_young_cycles_back_off_exponentially) {
    struct prism_policy policy = {};
    for (unsigned failure = 1; failure <= 3; failure++) {
        unsigned full_cycles = 0;
        do {
            tri_prism_record_cycle(&policy, true, 100, 1000, 1000);
            full_cycles++;
        } while (!tri_prism_should_run_young_cycle(&policy));
        cr_assert_eq(full_cycles, 1U << (failure - 1));
        tri_prism_record_cycle(&policy, false, 50, 900, 100);
    }
}

Test(paced, efficient_young_cycles_continue_until_free_memory_has_halved) {
    struct prism_policy policy = {};
    tri_prism_record_cycle(&policy, true, 100, 1000, 1000);
    tri_prism_record_cycle(&policy, false, 5, 600, 600);
    cr_assert(tri_prism_should_run_young_cycle(&policy));
    tri_prism_record_cycle(&policy, false, 5, 400, 400);
    cr_assert_not(tri_prism_should_run_young_cycle(&policy));
}

Test(paced, the_smallest_holes_are_skipped_only_if_they_contain_little_memory) {
    cr_assert_eq(tri_prism_compute_min_hole_words((size_t[PRISM_HOLE_CLASS_COUNT]){10, 10, 10, 500, 500}), 8);
    cr_assert_eq(tri_prism_compute_min_hole_words((size_t[PRISM_HOLE_CLASS_COUNT]){0, 500, 10, 10, 10}), 2);
}
