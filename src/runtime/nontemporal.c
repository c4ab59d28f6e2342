/* Zeroes large objects with non-temporal stores, which do not read the cache lines that they overwrite. */
#include <tricolor/allocate.h>

/* AArch64 processors detect streaming stores without special instructions. The checked and ThreadSanitizer
 * builds need stores that their instrumentation can observe. */
#if defined(__x86_64__) && !defined(TRI_CHECKED) && !defined(TRI_THREAD_SANITIZER)
#include <emmintrin.h>

void tri_zero_words_nontemporal(uint64_t *words, size_t count) {
    uint64_t *const end = words + count;
    if (count && (uintptr_t)words % sizeof(__m128i))
        _mm_stream_si64((long long *)words++, 0);
#pragma GCC unroll 4
    for (; end - words >= 2; words += 2)
        _mm_stream_si128((__m128i *)words, _mm_setzero_si128());
    if (words < end)
        _mm_stream_si64((long long *)words, 0);
    _mm_sfence(); /* A release store does not order earlier non-temporal stores without this fence. */
}
#else
void tri_zero_words_nontemporal(uint64_t *words, size_t count) {
    memset(words, 0, count * TRI_WORD_BYTES);
}
#endif
