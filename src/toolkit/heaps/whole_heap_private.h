/* The sizing rule that whole_heap.c and swept_heap.c share. */
#ifndef TRICOLOR_TOOLKIT_WHOLE_HEAP_PRIVATE_H
#define TRICOLOR_TOOLKIT_WHOLE_HEAP_PRIVATE_H

#include <tricolor/toolkit/whole_heap.h>

/* Without a young generation, the free memory is all that mutators can allocate until the next collection.
 * This lower bound on the free ratios limits the tracing to four words for each allocated word. */
static constexpr size_t MIN_ALLOCATION_FREE_PERCENT = 20;

/* Returns the free ratios that apply to a heap in which mutators are allocating. */
static inline struct tri_free_ratios get_allocation_ratios(const struct tri_whole_heap *whole) {
    return (struct tri_free_ratios){tri_max(whole->free.min_percent, MIN_ALLOCATION_FREE_PERCENT),
                                    tri_max(whole->free.max_percent, MIN_ALLOCATION_FREE_PERCENT)};
}

#endif
