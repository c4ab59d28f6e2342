#include "runtime/oom_retry.h"

#include "runtime/heap.h"

/* A finalizer can make further objects finalizable, and each such step needs another wait. A higher limit
 * handles longer chains, but delays the out-of-memory error. */
static constexpr unsigned MAX_WAIT_COUNT = 4;

bool tri_oom_wait_for_finalizers(struct tri_mutator *m, struct tri_oom_retry *retry) {
    if (retry->wait_count == MAX_WAIT_COUNT || !m->heap->references.has_pending_work)
        return false;
    if (!retry->is_throttling)
        tri_finalizer_begin_throttling(m->heap);
    retry->is_throttling = true;
    if (!tri_finalizer_wait_for_pending_work(m))
        return false;
    TRI_COVER("an allocation waits for finalizers");
    retry->wait_count++;
    return true;
}

bool tri_oom_prepare_retry(struct tri_mutator *m, struct tri_oom_retry *retry) {
    if (tri_oom_wait_for_finalizers(m, retry))
        return true;
    if (retry->clears_soft || !tri_heap_has_soft_references(m->heap))
        return false;
    TRI_COVER("soft references are cleared before an allocation fails");
    retry->clears_soft = true;
    retry->wait_count = 0;
    return true;
}

void tri_oom_prepare_last_attempt(struct tri_mutator *m, struct tri_oom_retry *retry) {
    (void)tri_oom_wait_for_finalizers(m, retry);
    retry->clears_soft = true;
}
