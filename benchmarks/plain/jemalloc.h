/* jemalloc with explicit, sized frees, for allocator.h. */
#ifndef TRICOLOR_BENCHMARKS_JEMALLOC_H
#define TRICOLOR_BENCHMARKS_JEMALLOC_H

#include <jemalloc/jemalloc.h>

enum { MUST_FREE = true };

TRI_INLINE void *allocate_object(size_t size_bytes) {
    return check_allocation(malloc(size_bytes));
}

TRI_INLINE void *allocate_data(size_t size_bytes) {
    return allocate_object(size_bytes);
}

TRI_INLINE void *allocate_zeroes(size_t size_bytes) {
    return check_allocation(calloc(1, size_bytes));
}

TRI_INLINE void free_object(void *memory, size_t size_bytes) {
    sdallocx(memory, size_bytes, 0);
}

#endif
