/* Copying and zeroing with non-temporal stores. */
#include "toolkit/tracing/stream.h"

#include <tricolor/internal/slow_paths.h>

#include <criterion/criterion.h>

TestSuite(nontemporal, .timeout = TRI_TEST_SECONDS);

Test(nontemporal, only_the_requested_words_are_written_at_any_alignment) {
    constexpr size_t WORD_COUNT = 48;
    tri_header from[WORD_COUNT];
    for (size_t i = 0; i < WORD_COUNT; i++)
        from[i].bits = 100 + i;
    for (size_t start = 1; start <= 2; start++)
        for (size_t count = 0; count < WORD_COUNT - 3; count++) {
            tri_header copied[WORD_COUNT] = {};
            tri_header cleared[WORD_COUNT];
            memcpy(cleared, from, sizeof from);
            tri_stream_words(copied + start, from + count % 3, count);
            tri_zero_words_nontemporal(&cleared[start].bits, count);
            tri_stream_fence();
            for (size_t i = 0; i < WORD_COUNT; i++) {
                const bool is_inside = tri_range_contains(tri_range(start, start + count), i);
                TRI_CHECK(copied[i].bits == (is_inside ? from[count % 3 + i - start].bits : 0) &&
                              cleared[i].bits == (is_inside ? 0 : from[i].bits),
                          "word %zu is incorrect for count %zu and start %zu", i, count, start);
            }
        }
}
