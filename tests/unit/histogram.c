/* The precision of duration histograms. */

#include <tricolor/histogram.h>

#include <criterion/criterion.h>

TestSuite(histogram, .timeout = TRI_TEST_SECONDS);

Test(histogram, a_percentile_exceeds_the_exact_value_by_at_most_one_32nd) {
    static struct tri_histogram histogram;
    for (uint64_t ns = 1; ns <= 100000; ns++)
        tri_histogram_add(&histogram, ns * 7);
    for (unsigned basis_points = 1; basis_points <= 10000; basis_points += 101) {
        const uint64_t exact_ns = UINT64_C(70) * basis_points;
        const uint64_t actual_ns = tri_histogram_percentile_ns(&histogram, basis_points);
        cr_assert(actual_ns >= exact_ns && actual_ns <= exact_ns + exact_ns / 32);
    }
    cr_assert_eq(tri_histogram_percentile_ns(&histogram, 10000), 700000);
}
