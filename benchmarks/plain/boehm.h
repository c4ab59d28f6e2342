/* Boehm's collector, for allocator.h. */
#ifndef TRICOLOR_BENCHMARKS_BOEHM_H
#define TRICOLOR_BENCHMARKS_BOEHM_H

#define GC_THREADS
#define GC_NO_THREAD_REDIRECTS /* threads register themselves */
#include <gc.h>

#include <string.h>

enum { MUST_FREE = false };

/* From this size on, gc.h advises promising a pointer to the object's start. */
#define VERY_LARGE_BYTES (100 * TRI_KIB)

TRI_INLINE void *allocate_object(size_t size_bytes) {
    return check_allocation(GC_MALLOC(size_bytes));
}

TRI_INLINE void *allocate_data(size_t size_bytes) {
    return check_allocation(GC_MALLOC_ATOMIC(size_bytes));
}

TRI_INLINE void *allocate_zeroes(size_t size_bytes) {
    return memset(size_bytes < VERY_LARGE_BYTES
                      ? allocate_data(size_bytes)
                      : check_allocation(GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size_bytes)),
                  0, size_bytes);
}

TRI_INLINE void free_object(void *, size_t) {
}

#endif
