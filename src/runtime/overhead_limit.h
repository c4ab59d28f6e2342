/* The GC overhead limit, which bounds the collections that a leak causes before an allocation fails.
 *
 * Only complete collections for a failed allocation are considered. One is ineffective if the heap is nearly
 * full after it, and it makes almost no allocation possible. The limit is exceeded when the live size has
 * reached many new peaks in one unbroken series of ineffective collections. A program whose live size is
 * steady therefore never exceeds it. The inputs are sizes, so the result does not depend on the machine's
 * speed. */
#ifndef TRICOLOR_RUNTIME_OVERHEAD_LIMIT_H
#define TRICOLOR_RUNTIME_OVERHEAD_LIMIT_H

#include <tricolor/collector.h>

/* All fields but the first change only in a pause. */
struct tri_overhead_limit {
    bool is_enabled;          /* UseGCOverheadLimit. Fixed at creation. */
    uint64_t complete_count;  /* The complete collections, whatever their cause. */
    size_t reclaimed_bytes;   /* The memory that they have reclaimed since the last check. */
    uint64_t allocated_words; /* The heap's total allocation at the last check. */
    size_t peak_live_bytes;   /* The largest live size in the current series of ineffective collections. */
    unsigned peak_count;      /* The collections of that series that raised `peak_live_bytes`. */
};

/* The state of the check for one request. */
struct tri_overhead_check {
    const struct tri_request *request;
    uint64_t complete_count; /* The limit's `complete_count` before the request. */
    bool is_last_attempt;    /* The allocation fails if the limit is exceeded. */
    bool is_exceeded;        /* Output. */
};

/* Records a complete collection, in its pause. */
void tri_overhead_record_collection(struct tri_overhead_limit *limit, size_t used_before_bytes,
                                    size_t used_after_bytes);

/* The `before_resume` function of an allocation's request. `context` is a struct tri_overhead_check. */
void tri_overhead_check_limit(void *context);

#endif
