/* TLAB sizes and the waste limit, as the gc,tlab log lines report them. */
#include "support/each_collector.h"

TestSuite(tlabs, .timeout = TRI_TEST_SECONDS);

/* This makes eden 8 MiB. */
#define YOUNG_SIZE_OPTION "-Xmn10m "

static size_t read_desired_kib(struct fixture *fixture) {
    return fixture_scan_last_value(fixture, "TLAB: desired_size: %zuKB");
}

static size_t read_refill_count(struct fixture *fixture) {
    return fixture_scan_last_value(fixture, "TLAB: desired_size: %*uKB refills: %zu");
}

static size_t read_slow_allocation_count(struct fixture *fixture) {
    return fixture_scan_last_value(fixture, "TLAB: desired_size: %*uKB refills: %*u slow allocs: %zu");
}

Test(tlabs, resize_towards_50_refills) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, YOUNG_SIZE_OPTION "-XX:TLABSize=4k");
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(read_desired_kib(fixture), 4);
    fixture_allocate_until(fixture, "young", 2);
    cr_assert_eq(read_desired_kib(fixture), 8192 / 50);
    cr_assert_eq(read_refill_count(fixture), 50);
    fixture_close(fixture);
}

Test(tlabs, size_is_fixed_without_resize_tlab) {
    struct fixture *const fixture =
        fixture_open("cms", 32 * TRI_MIB, YOUNG_SIZE_OPTION "-XX:TLABSize=4k -XX:-ResizeTLAB");
    fixture_allocate_until(fixture, "young", 3);
    cr_assert_eq(read_desired_kib(fixture), 4);
    cr_assert_gt(read_refill_count(fixture), 2000);
    fixture_close(fixture);
}

Test(tlabs, every_allocation_is_slow_without_use_tlab) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, YOUNG_SIZE_OPTION "-XX:-UseTLAB");
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(read_refill_count(fixture), 0);
    cr_assert_eq(read_slow_allocation_count(fixture),
                 8 * TRI_MIB / TRI_WORD_BYTES / fixture->node_type.size_words);
    fixture_close(fixture);
}

/* A TLAB of 8,192 words has an initial waste limit of 128 words. With 148 words free, the limit must rise by
 * 4 words five times before the TLAB is replaced. */
Test(tlabs, waste_limit_rises_with_each_allocation_outside_the_tlab) {
    struct fixture *const fixture = fixture_open("cms", 32 * TRI_MIB, YOUNG_SIZE_OPTION "-XX:TLABSize=64k");
    tri_new_words(fixture->m, 0);
    tri_new_words(fixture->m, 8192 - 148 - 1);
    for (unsigned i = 0; i < 8; i++)
        tri_new_words(fixture->m, 200);
    tri_collect(fixture->m);
    cr_assert_eq(read_slow_allocation_count(fixture), 5);
    cr_assert_eq(read_refill_count(fixture), 2);
    fixture_close(fixture);
}
