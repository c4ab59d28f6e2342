/* Tenuring, promotion and sizing in the contiguous generations. */
#include "support/each_collector.h"

#include <tricolor/toolkit/generations.h>

TestSuite(generations, .timeout = TRI_TEST_SECONDS);

/* Eden is 8 MiB, each survivor space is 1 MiB, and old has the remainder. No cycle starts until old is full.
 */
#define SIZES "-Xmn10m -XX:+UseCMSInitiatingOccupancyOnly -XX:CMSInitiatingOccupancyFraction=100 "

static size_t get_old_used_kib(struct fixture *fixture) {
    return fixture_scan_last_value(fixture, "CMS: %*uK->%zuK");
}

static tri_root push_list_of_size(struct fixture *fixture, size_t size_bytes) {
    return fixture_push_list(fixture, fixture_count_nodes_in(fixture, size_bytes));
}

/* Stops the cycle thread at a breakpoint, so that only pauses free memory. */
static struct fixture *open_without_cycles(size_t heap_bytes, const char *options) {
    struct fixture *const fixture = fixture_open("cms", heap_bytes, options);
    cr_assert_not(tri_run_to(fixture->m, "no such phase"));
    fixture_clear_log(fixture);
    return fixture;
}

Test(generations, an_object_ages_until_the_threshold) {
    static const struct {
        const char *options;
        size_t survival_count;
    } cases[] = {
        {SIZES, 6}, {SIZES "-XX:MaxTenuringThreshold=0", 0}, {SIZES "-XX:MaxTenuringThreshold=15", 15}};
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, cases[i].options);
        push_list_of_size(fixture, 100 * TRI_KIB);
        for (size_t age = 1; age <= cases[i].survival_count; age++) {
            fixture_allocate_until(fixture, "young", 1);
            cr_assert_eq(fixture_scan_last_value(fixture, "- age %zu:"), age);
            cr_assert_eq(get_old_used_kib(fixture), 0);
        }
        fixture_allocate_until(fixture, "young", 1);
        cr_assert_geq(get_old_used_kib(fixture), 99);
        fixture_close(fixture);
    }
}

Test(generations, threshold_16_never_promotes_by_age) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, SIZES "-XX:MaxTenuringThreshold=16");
    push_list_of_size(fixture, 100 * TRI_KIB);
    fixture_allocate_until(fixture, "young", 20);
    cr_assert_eq(get_old_used_kib(fixture), 0);
    fixture_close(fixture);
}

Test(generations, the_threshold_follows_the_cumulative_size_by_age) {
    const struct tri_ages ages = {{0, 30, 15, 10, 100}};
    cr_assert_eq(tri_compute_tenuring_threshold(&ages, 29, 15), 1);
    cr_assert_eq(tri_compute_tenuring_threshold(&ages, 50, 15), 3,
                 "the cumulative size exceeds 50 at age 3, although no single age does");
    cr_assert_eq(tri_compute_tenuring_threshold(&ages, 55, 15), 4);
    cr_assert_eq(tri_compute_tenuring_threshold(&ages, 50, 2), 2);
    cr_assert_eq(tri_compute_tenuring_threshold(&ages, 200, 15), 15);

    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, SIZES "-XX:TargetSurvivorRatio=40");
    for (size_t i = 0; i < 2; i++) {
        push_list_of_size(fixture, 300 * TRI_KIB);
        fixture_allocate_until(fixture, "young", 1);
        cr_assert_eq(
            fixture_scan_last_value(fixture, "Desired survivor size 419424 bytes, new threshold %zu"),
            i ? 2 : 6);
    }
    fixture_allocate_until(fixture, "young", 1);
    cr_assert(get_old_used_kib(fixture) >= 299 && get_old_used_kib(fixture) < 310,
              "only the older list is promoted");
    fixture_close(fixture);
}

Test(generations, survivor_space_overflow_is_promoted) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, SIZES);
    const tri_root list = push_list_of_size(fixture, 3 * TRI_MIB);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert(get_old_used_kib(fixture) >= 2047 && get_old_used_kib(fixture) < 2200);
    fixture_expect_list(fixture, tri_get(list), fixture_count_nodes_in(fixture, 3 * TRI_MIB));
    fixture_close(fixture);
}

Test(generations, large_objects_are_allocated_in_old) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, SIZES "-XX:PretenureSizeThreshold=64k");
    fixture_new_node(fixture, fixture->m, 0);
    tri_new_bytes(fixture->m, 100 * TRI_KIB); /* Fits in the TLAB, so the threshold does not apply. */
    tri_new_bytes(fixture->m, 500 * TRI_KIB);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(get_old_used_kib(fixture), 500);
    fixture_close(fixture);

    struct fixture *const default_fixture = fixture_open("cms", 32 * TRI_MIB, SIZES);
    tri_new_bytes(default_fixture->m, 7 * TRI_MIB);
    tri_new_bytes(default_fixture->m, 9 * TRI_MIB); /* Larger than eden. */
    cr_assert_eq(fixture_count_log_lines(default_fixture, "young"), 0);
    fixture_allocate_until(default_fixture, "young", 1);
    cr_assert_eq(get_old_used_kib(default_fixture), 9 * 1024);
    fixture_close(default_fixture);
}

Test(generations, the_strict_guarantee_needs_free_space_for_all_young_objects) {
    for (unsigned is_strict = 0; is_strict <= 1; is_strict++) {
        struct fixture *const fixture =
            fixture_open("serial", 4 * TRI_MIB, is_strict ? "-Xmn3m -XX:-HandlePromotionFailure" : "-Xmn3m");
        fixture_allocate_until(fixture, "young", 3); /* No object survives these. */
        cr_assert_eq(fixture_count_log_lines(fixture, "full"), is_strict ? 3 : 0);
        fixture_close(fixture);
    }
}

Test(generations, a_failed_guarantee_skips_the_scavenge_and_runs_a_full_collection) {
    struct fixture *const fixture = open_without_cycles(20 * TRI_MIB, SIZES "-XX:MaxTenuringThreshold=0");
    tri_root list = push_list_of_size(fixture, 6 * TRI_MIB);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0);
    tri_pop(fixture->m, list); /* Old has 4 MiB free, and the average promotion is 6 MiB. */
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "full (Allocation Failure)"), 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "Promotion failed"), 0);
    cr_assert_eq(get_old_used_kib(fixture), 0);
    fixture_close(fixture);
}

Test(generations, a_full_collection_recovers_from_a_promotion_failure) {
    struct fixture *const fixture = open_without_cycles(22 * TRI_MIB, SIZES "-XX:ParallelGCThreads=4");
    struct tri_mutator *const m = fixture->m;
    tri_new_bytes(m, 9 * TRI_MIB); /* Garbage that leaves 3 MiB of old free. */
    const tri_root lists[] = {push_list_of_size(fixture, 2 * TRI_MIB),
                              push_list_of_size(fixture, 2 * TRI_MIB),
                              push_list_of_size(fixture, 2 * TRI_MIB)};
    const tri_root weak = tri_push(m, tri_new_weak(m, tri_get(lists[2])));
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "Promotion failed"), 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 1);
    for (size_t i = 0; i < TRI_COUNT(lists); i++)
        fixture_expect_list(fixture, tri_get(lists[i]), fixture_count_nodes_in(fixture, 2 * TRI_MIB));
    cr_assert(tri_same(m, tri_weak_get(m, tri_get(weak)), tri_get(lists[2])));
    tri_pop(m, lists[1]);
    tri_collect(m);
    fixture_clear_log(fixture);
    fixture_allocate_until(fixture, "young", 2);
    cr_assert_eq(fixture_count_log_lines(fixture, "full"), 0, "young collections work again");
    fixture_close(fixture);
}

Test(generations, compaction_leaves_contiguous_space_for_the_failed_allocation) {
    struct fixture *fixture = open_without_cycles(100 * TRI_MIB, "-Xmn80m");
    tri_push(fixture->m,
             tri_new_bytes(fixture->m, 30 * TRI_MIB)); /* Too large for old, unlike the list after it. */
    push_list_of_size(fixture, 6 * TRI_MIB);
    cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, 30 * TRI_MIB)));
    fixture_close(fixture);

    fixture = open_without_cycles(90 * TRI_MIB, "");
    tri_new_bytes(fixture->m, 25 * TRI_MIB);
    push_list_of_size(fixture, 20 * TRI_MIB); /* Must stay in young, or the next array does not fit in old. */
    cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, 50 * TRI_MIB)));
    fixture_close(fixture);
}

static size_t get_flag_mib(struct fixture *fixture, const char *name) {
    return tri_flag_size(tri_heap_settings(fixture->heap), name) / TRI_MIB;
}

Test(generations, sizes_follow_the_flags) {
    static const struct {
        const char *options;
        size_t young_mib, max_young_mib, old_mib;
    } cases[] = {
        {"-Xms96m -Xmx192m", 32, 64, 64},
        {"-Xms96m -Xmx96m -XX:NewRatio=3", 24, 24, 72},
        {"-Xms900m -Xmx900m -XX:ParallelGCThreads=2", 166, 166, 733},
        {"-Xms900m -Xmx900m -XX:ParallelGCThreads=2 -XX:NewRatio=2", 300, 300, 600},
        {"-Xms96m -Xmx192m -Xmn40m", 40, 40, 56},
        {"-Xms96m -Xmx192m -XX:NewSize=80m", 80, 80, 16},
        {"-Xms96m -Xmx192m -XX:OldSize=80m", 16, 64, 80},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        struct fixture *const fixture = fixture_open("cms", 0, cases[i].options);
        cr_expect_eq(get_flag_mib(fixture, "NewSize"), cases[i].young_mib, "%s", cases[i].options);
        cr_expect_eq(get_flag_mib(fixture, "MaxNewSize"), cases[i].max_young_mib, "%s", cases[i].options);
        cr_expect_eq(get_flag_mib(fixture, "OldSize"), cases[i].old_mib, "%s", cases[i].options);
        fixture_close(fixture);
    }
}

Test(generations, capacity_keeps_the_free_percentage_within_the_ratios) {
    const struct tri_size_bounds bounds = {100, 100, 1000};
    const struct tri_free_ratios ratios = {40, 70};
    cr_assert_eq(tri_capacity_for(ratios, 300, 400, bounds), 500);
    cr_assert_eq(tri_capacity_for(ratios, 300, 700, bounds), 700);
    cr_assert_eq(tri_capacity_for(ratios, 60, 700, bounds), 200);
    cr_assert_eq(tri_capacity_for(ratios, 900, 950, bounds), 1000);
    cr_assert_eq(tri_capacity_for(ratios, 0, 700, bounds), 100);
    cr_assert_eq(tri_capacity_for((struct tri_free_ratios){0, 100}, 1, 700, bounds), 700);
}
