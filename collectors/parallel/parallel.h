/* The state of the Parallel collector, and the functions that its source files share. */
#ifndef PARALLEL_H
#define PARALLEL_H

#include "ergonomics.h"

#include <tricolor/toolkit/generations.h>

/* After creation, the fields change only in a pause. */
struct parallel {
    struct tri_generations generations;
    struct ps_ergonomics ergonomics;
    bool uses_adaptive_sizes; /* UseAdaptiveSizePolicy. */
    bool has_overhead_limit;  /* UseGCOverheadLimit. */
    size_t target_eden_words; /* The size that the adaptive policy chose, before rounding to whole units. */
};

/* The `collect` hook. */
void tri_ps_collect(void *self, struct tri_request *request);

/* Resizes the young spaces and sets the tenuring threshold, after a successful scavenge that promoted
 * `promoted_words`. */
void tri_ps_resize_after_scavenge(struct parallel *gc, size_t promoted_words);

/* Resizes the generations after a full collection. */
void tri_ps_resize_after_compaction(struct parallel *gc);

/* Shrinks the generations to the sizes that MaxHeapFreeRatio and NewRatio give, after an explicit collection.
 */
void tri_ps_shrink_generations(struct parallel *gc);

#endif
