/* The runtime's collector-independent support for types, arrays and roots. */
#include "support/each_collector.h"

#include <signal.h>

TestSuite(objects, .timeout = TRI_TEST_SECONDS);

static void expect_layout_error(struct fixture *fixture, struct tri_layout layout,
                                const char *expected_message) {
    tri_type type;
    struct tri_error error;
    cr_assert_not(tri_define_type(fixture->heap, &layout, &type, &error));
    cr_assert(strstr(error.message, expected_message), "%s", error.message);
}

Test(objects, invalid_layouts_are_rejected) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "");
    const tri_field duplicate_fields[] = {{8}, {}, {8}};
    const tri_field misaligned_fields[] = {{2}};
    expect_layout_error(fixture, (struct tri_layout){"t", 16, duplicate_fields, 3, false}, "listed twice");
    expect_layout_error(fixture, (struct tri_layout){"t", 8, duplicate_fields, 1, false},
                        "beyond its 8 bytes");
    expect_layout_error(fixture, (struct tri_layout){"t", 16, misaligned_fields, 1, false}, "misaligned");
    expect_layout_error(fixture, (struct tri_layout){"t", 2 * TRI_GIB, nullptr, 0, false}, "over the limit");
    expect_layout_error(fixture, (struct tri_layout){nullptr, 8, nullptr, 0, false}, "needs a name");
    tri_array_type type;
    struct tri_error error;
    cr_assert_not(
        tri_define_array_type(fixture->heap, &(struct tri_array_layout){"t", 3, false}, &type, &error));
    fixture_close(fixture);
}

Test(objects, array_copy_handles_overlap_and_checks_bounds) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_root words = tri_push(m, tri_new_words(m, 6));
    const tri_ref array = tri_get(fixture_push_array(fixture, 6));
    cr_assert(tri_array_copy(m, array, 1, array, 0, 4));
    cr_assert(tri_array_copy(m, array, 2, array, 3, 3));
    const uint64_t expected[] = {0, 0, 2, 3, 5, 5};
    for (size_t i = 0; i < 6; i++)
        cr_assert_eq(fixture_get_node_id(m, tri_load(m, array, tri_element(i))), expected[i]);
    cr_assert(tri_array_copy(m, array, 6, array, 0, 0));
    cr_assert_not(tri_array_copy(m, array, 4, array, 0, 3));
    cr_assert_not(tri_array_copy(m, array, 0, array, 1, SIZE_MAX));
    cr_assert_not(tri_array_copy(m, array, 0, tri_get(words), 0, 1));
    fixture_close(fixture);
}

Test(objects, exchange_and_compare_and_swap) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_ref a = tri_get(fixture_push_list(fixture, 2));
    const tri_ref b = tri_exchange(m, a, NEXT, a);
    cr_assert_eq(fixture_get_node_id(m, b), 1);
    tri_ref expected = b;
    cr_assert_not(tri_compare_and_swap(m, a, NEXT, &expected, tri_null()));
    cr_assert(tri_same(m, expected, a));
    cr_assert(tri_compare_and_swap(m, a, NEXT, &expected, b));
    fixture_expect_list(fixture, a, 2);
    fixture_close(fixture);
}

Test(objects, root_stack_overflow_aborts, .signal = SIGABRT) {
    struct fixture *const fixture = fixture_open(tri_collectors[0]->name, TRI_MIB, "-XX:MaxThreadRoots=16");
    cr_assert(freopen("/dev/null", "w", stderr));
    for (unsigned i = 0; i < 17; i++)
        tri_push(fixture->m, tri_null());
}
