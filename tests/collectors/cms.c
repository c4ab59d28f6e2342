/* The CMS cycle, controlled through phase breakpoints. The fixture verifies the heap after the remark, when
 * an object that marking has missed no longer counts as allocated. */
#include "support/each_collector.h"

#include "collectors/cms/trigger.h"

#include <signal.h>

TestSuite(cms, .timeout = TRI_TEST_SECONDS);

/* Eden is 8 MiB, and old is 22 MiB. */
#define SIZES "-Xmn10m -XX:+UseCMSInitiatingOccupancyOnly -XX:CMSInitiatingOccupancyFraction=100 "
static constexpr size_t HEAP_BYTES = 32 * TRI_MIB;

static size_t get_swept_old_kib(struct fixture *fixture) {
    return fixture_scan_last_value(fixture, "Old: %*uK->%zuK");
}

static void run_cycle(struct fixture *fixture) {
    cr_assert(tri_run_to(fixture->m, "reset"));
    tri_run_to_idle(fixture->m);
}

Test(cms, a_cycle_runs_its_phases_in_order_and_frees_in_place) {
    struct fixture *const fixture =
        fixture_open("cms", HEAP_BYTES, SIZES "-XX:CMSMaxAbortablePrecleanTime=1");
    const tri_root dead = fixture_push_list(fixture, 50000);
    const tri_root live = fixture_push_list(fixture, 1000);
    tri_collect(fixture->m);
    const tri_ref before = tri_get(live);
    tri_set(dead, tri_null());
    tri_new_bytes(fixture->m, 3 * TRI_MIB);
    static const char *const phases[] = {"initial-mark", "mark",  "preclean", "abortable-preclean",
                                         "remark",       "sweep", "reset"};
    for (size_t i = 0; i < TRI_COUNT(phases); i++)
        cr_assert(tri_run_to(fixture->m, phases[i]), "%s", phases[i]);
    tri_run_to_idle(fixture->m);
    cr_assert_eq(fixture_count_log_lines(fixture, "initial-mark"), 1);
    cr_assert_eq(get_swept_old_kib(fixture), 1000 * fixture->node_type.size_words * TRI_WORD_BYTES / TRI_KIB);
    cr_assert(tri_same(fixture->m, tri_get(live), before));
    fixture_close(fixture);
}

/* A heap that is stopped after marking. `black` is a marked array in old. The target is a white list in old
 * that is reachable only through `weak`. */
struct marked_heap {
    struct fixture *fixture;
    tri_root black;
    tri_root weak;
};

static struct marked_heap stop_with_white_target(const char *options, const char *phase) {
    struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, options);
    const tri_root black = tri_push(fixture->m, tri_new_refs(fixture->m, 1000));
    const tri_root weak = tri_push(fixture->m, tri_null());
    const tri_root target = fixture_push_list(fixture, 3);
    tri_set(weak, tri_new_weak(fixture->m, tri_get(target)));
    tri_collect(fixture->m);
    tri_pop(fixture->m, target);
    cr_assert(tri_run_to(fixture->m, phase));
    return (struct marked_heap){fixture, black, weak};
}

static tri_ref get_target(struct marked_heap state) {
    return tri_weak_get(state.fixture->m, tri_get(state.weak));
}

static void expect_target_survives(struct marked_heap state) {
    tri_run_to_idle(state.fixture->m);
    fixture_expect_list(state.fixture, get_target(state), 3);
    fixture_close(state.fixture);
}

static const char *const PHASES_AFTER_MARKING[] = {"preclean", "remark"};

Test(cms, a_white_object_stored_in_a_black_one_is_marked) {
    for (size_t i = 0; i < TRI_COUNT(PHASES_AFTER_MARKING); i++) {
        const struct marked_heap state = stop_with_white_target(SIZES, PHASES_AFTER_MARKING[i]);
        tri_store(state.fixture->m, tri_get(state.black), tri_element(500), get_target(state));
        expect_target_survives(state);
    }
}

Test(cms, a_store_without_the_barrier_loses_the_object, .signal = SIGABRT) {
    const struct marked_heap state = stop_with_white_target(SIZES, "remark");
    cr_assert(freopen("/dev/null", "w", stderr));
    tri_init(state.fixture->m, tri_get(state.black), tri_element(500), get_target(state));
    tri_run_to_idle(state.fixture->m);
}

Test(cms, a_young_collection_saves_dirty_cards_in_the_mod_union_table) {
    for (size_t i = 0; i < TRI_COUNT(PHASES_AFTER_MARKING); i++) {
        const struct marked_heap state = stop_with_white_target(SIZES, PHASES_AFTER_MARKING[i]);
        tri_store(state.fixture->m, tri_get(state.black), tri_element(500), get_target(state));
        fixture_allocate_until(state.fixture, "young", 2);
        expect_target_survives(state);
    }
}

Test(cms, a_white_object_stored_in_a_root_or_a_young_object_is_marked) {
    struct marked_heap state = stop_with_white_target(SIZES, "remark");
    tri_push(state.fixture->m, get_target(state));
    expect_target_survives(state);

    state = stop_with_white_target(SIZES, "remark");
    const tri_root young = fixture_push_list(state.fixture, 1);
    tri_init(state.fixture->m, tri_get(young), OTHER, get_target(state));
    expect_target_survives(state);
}

Test(cms, a_white_object_stored_in_one_that_enters_old_is_marked) {
    struct marked_heap state = stop_with_white_target(SIZES "-XX:MaxTenuringThreshold=0", "remark");
    const tri_root promoted = fixture_push_list(state.fixture, 1);
    tri_init(state.fixture->m, tri_get(promoted), OTHER, get_target(state));
    fixture_allocate_until(state.fixture, "young", 1);
    expect_target_survives(state);

    state = stop_with_white_target(SIZES "-XX:PretenureSizeThreshold=1m", "remark");
    const tri_root large = tri_push(state.fixture->m, tri_new_refs(state.fixture->m, 500000));
    tri_init(state.fixture->m, tri_get(large), tri_element(400000), get_target(state));
    expect_target_survives(state);
}

Test(cms, remark_clears_weak_references_in_both_generations) {
    const struct marked_heap state = stop_with_white_target(SIZES "-XX:MaxTenuringThreshold=0", "remark");
    struct tri_mutator *const m = state.fixture->m;
    const tri_root promoted = tri_push(m, tri_new_weak(m, get_target(state)));
    fixture_allocate_until(state.fixture, "young", 1);
    const tri_root young = tri_push(m, tri_new_weak(m, get_target(state)));
    tri_run_to_idle(m);
    cr_assert(tri_is_null(get_target(state)));
    cr_assert(tri_is_null(tri_weak_get(m, tri_get(promoted))));
    cr_assert(tri_is_null(tri_weak_get(m, tri_get(young))));
    fixture_close(state.fixture);
}

Test(cms, floating_garbage_survives_until_the_next_cycle) {
    struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, SIZES);
    const tri_root array = tri_push(fixture->m, tri_new_bytes(fixture->m, 9 * TRI_MIB));
    cr_assert(tri_run_to(fixture->m, "preclean"));
    tri_pop(fixture->m, array);
    run_cycle(fixture);
    cr_assert_eq(get_swept_old_kib(fixture), 9 * 1024);
    run_cycle(fixture);
    cr_assert_eq(get_swept_old_kib(fixture), 0);
    fixture_close(fixture);
}

Test(cms, allocation_and_promotion_during_the_sweep_survive_it) {
    struct fixture *const fixture =
        fixture_open("cms", HEAP_BYTES, SIZES "-XX:MaxTenuringThreshold=0 -XX:ParallelGCThreads=3");
    struct tri_mutator *const m = fixture->m;
    const tri_root dead = tri_push(m, tri_new_refs(m, 20 * TRI_MIB / sizeof(tri_slot)));
    const tri_root list = fixture_push_list(fixture, 100000);
    tri_store(m, tri_get(dead), tri_element(7), tri_get(list));
    tri_set(dead, tri_null());
    cr_assert(tri_run_to(m, "sweep"));
    fixture_allocate_until(fixture, "young", 1); /* The promotion fits only after the dead array is swept. */
    const tri_root large = tri_push(m, tri_new_bytes(m, 9 * TRI_MIB));
    tri_run_to_idle(m);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0);
    cr_assert_eq(tri_length(m, tri_get(large)), 9 * TRI_MIB);
    fixture_expect_list(fixture, tri_get(list), 100000);
    fixture_close(fixture);
}

Test(cms, adjacent_free_chunks_coalesce_across_cycles) {
    constexpr size_t ARRAY_COUNT = 20;
    struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, SIZES "-XX:PretenureSizeThreshold=512k");
    struct tri_mutator *const m = fixture->m;
    tri_root arrays[ARRAY_COUNT + 1];
    for (size_t i = 0; i <= ARRAY_COUNT; i++)
        arrays[i] = tri_push(m, tri_new_bytes(m, TRI_MIB));
    for (size_t parity = 0; parity < 2; parity++) {
        for (size_t i = parity; i < ARRAY_COUNT; i += 2)
            tri_set(arrays[i], tri_null());
        run_cycle(fixture);
    }
    cr_assert_not(tri_is_null(tri_new_bytes(m, ARRAY_COUNT * TRI_MIB)));
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0);
    fixture_close(fixture);
}

static tri_ref build_tree(struct fixture *fixture, unsigned height) {
    const tri_root root = fixture_push_list(fixture, 1);
    for (unsigned i = 0; height && i < 2; i++) {
        const tri_ref child = build_tree(fixture, height - 1);
        tri_store(fixture->m, tri_get(root), i ? NEXT : OTHER, child);
    }
    return tri_pop(fixture->m, root);
}

Test(cms, marking_recovers_from_mark_stack_overflow) {
    struct fixture *const fixture =
        fixture_open("cms", HEAP_BYTES, SIZES "-XX:MarkStackSizeMax=1 -XX:ConcGCThreads=2");
    const tri_root forest = tri_push(fixture->m, tri_new_refs(fixture->m, 3000));
    for (size_t i = 0; i < 3000; i++) {
        const tri_ref top = build_tree(fixture, i % 1000 ? 2 : 12);
        tri_store(fixture->m, tri_get(forest), tri_element(i), top);
    }
    tri_collect(fixture->m);
    const size_t live_kib = fixture_scan_last_value(fixture, "CMS: %*uK->%zuK");
    run_cycle(fixture);
    cr_assert_eq(fixture_count_log_lines(fixture, "Mark stack overflowed"), 1);
    cr_assert_eq(get_swept_old_kib(fixture), live_kib);
    fixture_close(fixture);
}

Test(cms, a_concurrent_mode_failure_in_any_phase_causes_a_compaction) {
    static const char *const phases[] = {"mark", "preclean", "remark", "sweep"};
    for (size_t i = 0; i < TRI_COUNT(phases); i++) {
        struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, SIZES "-XX:ConcGCThreads=2");
        const tri_root list = fixture_push_list(fixture, 10000);
        const tri_root floating = tri_push(fixture->m, tri_new_bytes(fixture->m, 15 * TRI_MIB));
        cr_assert(tri_run_to(fixture->m, phases[i]));
        tri_set(floating, tri_null());
        cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, 15 * TRI_MIB)));
        cr_assert_eq(fixture_count_log_lines(fixture, "Concurrent mode failure"), 1);
        run_cycle(fixture);
        cr_assert_eq(fixture_count_log_lines(fixture, "reset"), 1, "the first cycle was aborted");
        fixture_expect_list(fixture, tri_get(list), 10000);
        fixture_close(fixture);
    }
}

Test(cms, a_promotion_may_fail_in_the_middle_of_marking) {
    struct fixture *const fixture = fixture_open("cms", 22 * TRI_MIB, SIZES);
    tri_new_bytes(fixture->m, 9 * TRI_MIB);
    cr_assert(tri_run_to(fixture->m, "remark"));
    const size_t node_count = fixture_count_nodes_in(fixture, 6 * TRI_MIB);
    const tri_root list = fixture_push_list(fixture, node_count);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "Promotion failed"), 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "Concurrent mode failure"), 1);
    fixture_expect_list(fixture, tri_get(list), node_count);
    fixture_close(fixture);
}

Test(cms, an_explicit_collection_interrupts_a_cycle_or_runs_one) {
    struct fixture *fixture = fixture_open("cms", HEAP_BYTES, SIZES);
    cr_assert(tri_run_to(fixture->m, "remark"));
    tri_collect(fixture->m);
    cr_assert_eq(fixture_count_log_lines(fixture, "Concurrent mode interrupted"), 1);
    fixture_close(fixture);

    fixture = fixture_open("cms", HEAP_BYTES, SIZES "-XX:+ExplicitGCInvokesConcurrent");
    tri_new_bytes(fixture->m, 9 * TRI_MIB);
    tri_collect(fixture->m);
    cr_assert_eq(fixture_count_log_lines(fixture, "young (System.gc())"), 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0);
    cr_assert_eq(get_swept_old_kib(fixture), 0);
    fixture_close(fixture);
}

Test(cms, a_heap_can_be_destroyed_in_mid_cycle) {
    struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, SIZES);
    cr_assert(tri_run_to(fixture->m, "remark"));
    fixture_close(fixture);
}

Test(cms, flags_select_the_phases_of_the_cycle) {
    struct fixture *fixture = fixture_open(
        "cms", HEAP_BYTES, SIZES "-XX:-CMSPrecleaningEnabled -XX:+CMSScavengeBeforeRemark -XX:-UseParNewGC");
    cr_assert(tri_run_to(fixture->m, "remark"));
    cr_assert_eq(fixture_count_log_lines(fixture, "preclean") + fixture_count_log_lines(fixture, "young"), 0);
    run_cycle(fixture);
    cr_assert_eq(fixture_count_log_lines(fixture, "young (CMS Final Remark)"), 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "DefNew: "), 1);
    fixture_close(fixture);

    fixture = fixture_open("cms", HEAP_BYTES, SIZES);
    cr_assert_not(tri_run_to(fixture->m, "abortable-preclean"), "eden is nearly empty");
    fixture_close(fixture);
}

Test(cms, abortable_preclean_lasts_until_eden_is_half_full) {
    struct fixture *const fixture =
        fixture_open("cms", HEAP_BYTES, SIZES "-XX:CMSMaxAbortablePrecleanTime=1000000");
    tri_new_bytes(fixture->m, 3 * TRI_MIB);
    cr_assert(tri_run_to(fixture->m, "abortable-preclean"));
    tri_new_bytes(fixture->m, 2 * TRI_MIB);
    cr_assert(tri_run_to(fixture->m, "remark"));
    fixture_close(fixture);
}

/* Runs one full collection for each character of `pattern`. 'C' expects it to move an object that is above
 * garbage, and '-' expects it not to. */
static void expect_compactions(const char *options, const char *pattern) {
    struct fixture *const fixture = fixture_open("cms", HEAP_BYTES, options);
    struct tri_mutator *const m = fixture->m;
    cr_assert_not(tri_run_to(m, "no such phase"));
    for (const char *expected = pattern; *expected; expected++) {
        tri_new_bytes(m, 12 * TRI_MIB);
        const tri_root above = tri_push(m, tri_new_bytes(m, 9 * TRI_MIB));
        const tri_ref before = tri_get(above);
        fixture_clear_log(fixture);
        tri_new_bytes(m, 9 * TRI_MIB);
        cr_assert_eq(fixture_count_log_lines(fixture, "full"), 1);
        cr_assert_eq(tri_same(m, tri_pop(m, above), before), *expected == '-', "%s at %s", options, expected);
        run_cycle(fixture);
        cr_assert_not(tri_run_to(m, "no such phase"));
    }
    fixture_close(fixture);
}

Test(cms, flags_select_which_full_collections_compact) {
    expect_compactions(SIZES, "CC");
    expect_compactions(SIZES "-XX:CMSFullGCsBeforeCompaction=2", "--C--C");
    expect_compactions(SIZES "-XX:-UseCMSCompactAtFullCollection", "---");
}

Test(cms, a_cycle_starts_at_the_initiating_fraction) {
    struct fixture *const fixture =
        fixture_open("cms", HEAP_BYTES, SIZES "-XX:CMSInitiatingOccupancyFraction=60");
    tri_push(fixture->m, tri_new_bytes(fixture->m, 12 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 3);
    cr_assert_eq(fixture_count_log_lines(fixture, "Starting a cycle"), 0);
    tri_push(fixture->m, tri_new_bytes(fixture->m, 9 * TRI_MIB));
    fixture_allocate_until(fixture, "initial-mark", 1);
    cr_assert_geq(fixture_count_log_lines(fixture, "Starting a cycle: occupancy is over the initiating"), 1);
    fixture_close(fixture);
}

/* ---- The trigger, without a heap ---- */

static bool should_start_cycle(const struct cms_trigger *trigger, size_t used_words) {
    return tri_cms_trigger_get_reason(trigger, (struct cms_trigger_inputs){used_words, 1000, 0, true, false});
}

Test(cms, the_default_fraction_is_92) {
    cr_assert_eq(tri_cms_compute_initiating_percent(-1, 40, 80), 92);
    cr_assert_eq(tri_cms_compute_initiating_percent(75, 40, 80), 75);
    const struct cms_trigger trigger = {.initiating_percent = 92, .occupancy_only = true};
    cr_assert(!should_start_cycle(&trigger, 920) && should_start_cycle(&trigger, 921));
    cr_assert(tri_cms_trigger_get_reason(&trigger, (struct cms_trigger_inputs){0, 1000, 0, false, false}));
    cr_assert_null(tri_cms_trigger_get_reason(&trigger, (struct cms_trigger_inputs){0, 1000, 0, true, true}));
}

Test(cms, the_prediction_follows_the_rate_of_promotion) {
    struct cms_trigger trigger = {.initiating_percent = 92, .bootstrap_percent = 50};
    cr_assert(!should_start_cycle(&trigger, 500) && should_start_cycle(&trigger, 501));
    cr_assert(tri_cms_trigger_get_reason(&trigger, (struct cms_trigger_inputs){0, 1000, 0, true, true}));

    uint64_t now_ns = 1;
    uint64_t total_words = 0;
    tri_cms_trigger_record_cycle_time(&trigger, 300);
    for (unsigned i = 0; i < 20; i++)
        tri_cms_trigger_record_sample(&trigger, now_ns += 100, total_words += 25);
    cr_assert(!should_start_cycle(&trigger, 880) && should_start_cycle(&trigger, 900),
              "old fills by 100 words in one cycle plus one young period");
    for (unsigned i = 0; i < 20; i++)
        tri_cms_trigger_record_sample(&trigger, now_ns += 100, total_words += 100);
    cr_assert(!should_start_cycle(&trigger, 550) && should_start_cycle(&trigger, 600),
              "old fills by 400 words in that time at the higher rate");
}
