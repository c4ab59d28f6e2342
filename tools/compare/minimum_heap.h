/* Finds a workload's minimum heap: the smallest in which any of the plan's configurations finishes it. */
#ifndef TRICOLOR_COMPARE_MINIMUM_HEAP_H
#define TRICOLOR_COMPARE_MINIMUM_HEAP_H

#include "records.h"

/* If the combination's heap size is a multiple of a minimum heap that the output directory does not have,
 * finds and stores that minimum. `minimums` caches the stored minimum heaps in `arena`, and is updated. */
[[nodiscard]] bool ensure_minimum_heap(struct arena *arena, const struct comparison *comparison,
                                       size_t combination_index, struct minimum_heap_list *minimums,
                                       struct tri_error *error);

#endif
