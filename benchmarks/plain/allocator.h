/* The allocator interface of the plain workloads. The build sets ALLOCATOR_HEADER to a header that defines:
 *
 *   MUST_FREE                      whether free_object has any effect
 *   allocate_object(size_bytes)    memory that may contain pointers; the caller sets them all
 *   allocate_data(size_bytes)      pointer-free memory, which the caller fills
 *   allocate_zeroes(size_bytes)    the same, zeroed; the caller keeps a pointer to its start
 *   free_object(memory, size)      called after the last use; `memory` is not null */
#ifndef TRICOLOR_BENCHMARKS_ALLOCATOR_H
#define TRICOLOR_BENCHMARKS_ALLOCATOR_H

#include <tricolor/histogram.h>

extern const char allocator_name[];

/* Runs on the main thread, before any other thread starts. */
void allocator_start(size_t heap_bytes);

void allocator_enter_thread(void);
void allocator_leave_thread(void);

/* Adds the pauses from now on to `pauses`, or to nothing if that is null. No thread is allocating. */
void allocator_record_pauses(struct tri_histogram *pauses);

/* Returns the bytes that exited threads allocated and did not free. */
int64_t allocator_get_leaked_bytes(void);

[[noreturn, gnu::cold]] void fail_out_of_memory(void);

TRI_INLINE void *check_allocation(void *memory) {
    if (TRI_UNLIKELY(!memory))
        fail_out_of_memory();
    return memory;
}

#include ALLOCATOR_HEADER

#endif
