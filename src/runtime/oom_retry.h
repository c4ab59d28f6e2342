/* The retries before an allocation fails: wait for finalizers, and then clear soft references. */
#ifndef TRICOLOR_RUNTIME_OOM_RETRY_H
#define TRICOLOR_RUNTIME_OOM_RETRY_H

#include "runtime/finalizer.h"

/* What one allocation has tried since a full collection first freed too little. It starts as zero. */
struct tri_oom_retry {
    bool clears_soft;    /* The next collection must clear soft references. */
    unsigned wait_count; /* The waits for the finalizer thread since `clears_soft` last changed. */
    bool is_throttling;  /* The allocation has called tri_finalizer_begin_throttling. */
};

/* Waits for the finalizer thread if it has work. Returns whether another collection might now free more. A
 * safepoint. */
[[nodiscard]] bool tri_oom_wait_for_finalizers(struct tri_mutator *m, struct tri_oom_retry *retry);

/* As tri_oom_wait_for_finalizers. If that cannot help and there are soft references, it sets `clears_soft`
 * and returns true, once. */
[[nodiscard]] bool tri_oom_prepare_retry(struct tri_mutator *m, struct tri_oom_retry *retry);

/* Waits for the finalizer thread if it has work, and sets `clears_soft`, so that the next collection frees as
 * much as possible. A safepoint. */
void tri_oom_prepare_last_attempt(struct tri_mutator *m, struct tri_oom_retry *retry);

/* Must be called when the allocation has succeeded or failed. It is not a safepoint. */
static inline void tri_oom_end_retries(struct tri_mutator *m, const struct tri_oom_retry *retry) {
    if (retry->is_throttling)
        tri_finalizer_end_throttling(m->heap);
}

#endif
