#include "runtime/overhead_limit.h"

#include "runtime/heap.h"

/* A collection is ineffective if both the memory that it reclaimed and the allocation since the previous one
 * are less than 1 / MIN_YIELD_DIVISOR of the live size, and less than 1 / MAX_FREE_DIVISOR of the heap is
 * free. The latter allows for the memory that a collector withholds, such as a survivor space. */
static constexpr size_t MIN_YIELD_DIVISOR = 100;
static constexpr size_t MAX_FREE_DIVISOR = 8;

/* A higher limit lets a growing program use more of the last percent of the heap, but delays the error. */
static constexpr unsigned MAX_PEAK_COUNT = 32;

void tri_overhead_record_collection(struct tri_overhead_limit *limit, size_t used_before_bytes,
                                    size_t used_after_bytes) {
    limit->complete_count++;
    limit->reclaimed_bytes += tri_saturating_sub(used_before_bytes, used_after_bytes);
}

static bool is_ineffective(const struct tri_heap *heap, size_t live_bytes, size_t yield_bytes) {
    const size_t usable_bytes = heap->max_bytes / (heap->collector->traits & TRI_HALF_EMPTY ? 2 : 1);
    return live_bytes > usable_bytes - usable_bytes / MAX_FREE_DIVISOR &&
           yield_bytes < live_bytes / MIN_YIELD_DIVISOR;
}

static void reset_series(struct tri_overhead_limit *limit) {
    limit->peak_live_bytes = 0;
    limit->peak_count = 0;
}

void tri_overhead_check_limit(void *context) {
    struct tri_overhead_check *const check = context;
    struct tri_heap *const heap = check->request->mutator->heap;
    struct tri_overhead_limit *const limit = &heap->overhead_limit;
    if (!limit->is_enabled || limit->complete_count == check->complete_count)
        return;
    const size_t live_bytes = heap->references.used_bytes;
    const uint64_t allocated_words = tri_count_allocated_words(heap);
    const size_t allocated_bytes =
        tri_saturating_sub(allocated_words, limit->allocated_words) * TRI_WORD_BYTES;
    if (!is_ineffective(heap, live_bytes, tri_max(allocated_bytes, limit->reclaimed_bytes))) {
        reset_series(limit);
    } else if (live_bytes > limit->peak_live_bytes) {
        limit->peak_live_bytes = live_bytes;
        limit->peak_count++;
    }
    limit->allocated_words = allocated_words;
    limit->reclaimed_bytes = 0;
    check->is_exceeded = limit->peak_count >= MAX_PEAK_COUNT;
    /* The program may handle the error by releasing some memory, so its peak no longer applies. */
    if (check->request->exhausted || (check->is_exceeded && check->is_last_attempt))
        reset_series(limit);
}
