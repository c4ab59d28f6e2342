/* Seeded tests of bitmaps against arrays of booleans. */
#include "util/random.h"

#include <tricolor/toolkit/bitmap.h>

#include <criterion/criterion.h>

TestSuite(bitmap, .timeout = TRI_TEST_SECONDS);

static constexpr size_t BIT_COUNT = 400;

static size_t find_first_in_model(const bool *set, const bool *except, struct tri_range range) {
    while (range.start < range.end && !(set[range.start] && !(except && except[range.start])))
        range.start++;
    return range.start;
}

static size_t find_last_in_model(const bool *set, struct tri_range range) {
    for (size_t i = range.end; i-- > range.start;)
        if (set[i])
            return i;
    return range.end;
}

Test(bitmap, searches_and_clearing_match_a_model) {
    for (uint64_t seed = 0; seed < 3000; seed++) {
        struct tri_random random = {seed};
        uint64_t words[2][BIT_COUNT / 64 + 1] = {};
        bool model[2][BIT_COUNT] = {};
        const struct tri_bitmap bitmaps[] = {{words[0]}, {words[1]}};
        for (size_t n = tri_random_next(&random) % (seed % 2 ? 8 : 600); n--;) {
            const size_t bit = tri_random_next(&random) % BIT_COUNT;
            TRI_CHECK(tri_bitmap_claim(bitmaps[n % 2], bit, n % 3) == !model[n % 2][bit], "seed %zu",
                      (size_t)seed);
            model[n % 2][bit] = true;
        }
        const size_t a = tri_random_next(&random) % (BIT_COUNT + 1);
        const size_t b = seed % 5 ? tri_random_next(&random) % (BIT_COUNT + 1) : a / 64 * 64;
        const struct tri_range range = tri_range(tri_min(a, b), tri_max(a, b));
        bool matches_model =
            tri_bitmap_find_first(bitmaps[0], range) == find_first_in_model(model[0], nullptr, range) &&
            tri_bitmap_find_first_except(bitmaps[0], bitmaps[1], range) ==
                find_first_in_model(model[0], model[1], range) &&
            tri_bitmap_find_last(bitmaps[0], range) == find_last_in_model(model[0], range);
        tri_bitmap_clear(bitmaps[0], range);
        for (size_t bit = 0; bit < BIT_COUNT; bit++)
            matches_model &=
                tri_bitmap_test(bitmaps[0], bit) == (model[0][bit] && !tri_range_contains(range, bit));
        cr_assert(matches_model, "seed %zu", (size_t)seed);
    }
}
