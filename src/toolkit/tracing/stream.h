/* Non-temporal (streaming) stores, which bypass the cache. An ordinary store first reads its cache line,
 * which for uncached memory costs more than the write. Streaming is faster only if whole lines are written
 * and are not read again soon. */
#ifndef TRICOLOR_TOOLKIT_STREAM_H
#define TRICOLOR_TOOLKIT_STREAM_H

#include <tricolor/toolkit/layout.h>

#include <string.h>

/* Other builds use ordinary stores: AArch64 processors detect streaming writes by themselves, and the checked
 * build and ThreadSanitizer must see every access. */
#if defined(__x86_64__) && !defined(TRI_CHECKED) && !defined(TRI_THREAD_SANITIZER)
#include <emmintrin.h>

TRI_INLINE void tri_stream_header(tri_header *to, tri_header header) {
    _mm_stream_si64((long long *)to, (long long)header.bits);
}

TRI_INLINE void tri_stream_pair(tri_header *to, const tri_header *from) {
    _mm_stream_si128((__m128i *)to, _mm_loadu_si128((const __m128i *)from));
}

/* Copies `count` words. The two ranges must not overlap. */
TRI_INLINE void tri_stream_words(tri_header *to, const tri_header *from, size_t count) {
    /* This distance often reaches into the next object to be copied. */
    constexpr size_t PREFETCH_DISTANCE_WORDS = 256;
    size_t i = 0;
    if (count && (uintptr_t)to % sizeof(__m128i))
        tri_stream_header(to, from[i++]);
    for (; i + 8 <= count; i += 8) {
        __builtin_prefetch(from + i + PREFETCH_DISTANCE_WORDS);
        tri_stream_pair(to + i, from + i);
        tri_stream_pair(to + i + 2, from + i + 2);
        tri_stream_pair(to + i + 4, from + i + 4);
        tri_stream_pair(to + i + 6, from + i + 6);
    }
    for (; i + 2 <= count; i += 2)
        tri_stream_pair(to + i, from + i);
    if (i < count)
        tri_stream_header(to + i, from[i]);
}

/* A release operation does not order earlier non-temporal stores unless this fence lies between them. */
TRI_INLINE void tri_stream_fence(void) {
    _mm_sfence();
}

#else

TRI_INLINE void tri_stream_header(tri_header *to, tri_header header) {
    __atomic_store_n(&to->bits, header.bits, __ATOMIC_RELAXED);
}

TRI_INLINE void tri_stream_words(tri_header *to, const tri_header *from, size_t count) {
    memcpy(to, from, count * TRI_WORD_BYTES);
}

TRI_INLINE void tri_stream_fence(void) {
}

#endif

#endif
