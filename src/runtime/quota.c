#include "runtime/heap.h"
#include "runtime/oom_retry.h"

/* The part of a new threshold that is free, as HotSpot's MinMetaspaceFreeRatio. A higher value means fewer
 * collections and more memory. */
static constexpr size_t MIN_FREE_PERCENT = 40;

void tri_quota_init(struct tri_quota *quota, const char *cause, size_t min_threshold_bytes,
                    size_t limit_bytes) {
    *quota = (struct tri_quota){.cause = cause,
                                .min_threshold_bytes = min_threshold_bytes,
                                .limit_bytes = limit_bytes,
                                .threshold_bytes = min_threshold_bytes};
    tri_lock_init(&quota->lock);
    TRI_IN_USE();
}

static void update_threshold(struct tri_quota *quota, size_t used_bytes) {
    __atomic_store_n(&quota->threshold_bytes,
                     tri_max(used_bytes * 100 / (100 - MIN_FREE_PERCENT), quota->min_threshold_bytes),
                     __ATOMIC_RELAXED);
}

void tri_quota_release(struct tri_quota *quota, size_t size_bytes) {
    __atomic_store_n(&quota->used_bytes, quota->used_bytes - size_bytes, __ATOMIC_RELAXED);
    update_threshold(quota, quota->used_bytes);
}

bool tri_quota_try_allocate(struct tri_quota *quota, size_t size_bytes, tri_quota_allocate_fn *allocate,
                            void *context) {
    tri_lock(&quota->lock);
    const bool is_allocated = size_bytes <= quota->limit_bytes - quota->used_bytes && allocate(context);
    if (is_allocated)
        __atomic_store_n(&quota->used_bytes, quota->used_bytes + size_bytes, __ATOMIC_RELAXED);
    tri_unlock(&quota->lock);
    return is_allocated;
}

static bool is_over_threshold(const struct tri_quota *quota, size_t size_bytes) {
    return tri_quota_get_used_bytes(quota) + size_bytes >
           __atomic_load_n(&quota->threshold_bytes, __ATOMIC_RELAXED);
}

/* Returns whether `size_bytes` more exceed the threshold, so that the caller must trigger a collection. It
 * then raises the threshold under the lock, so that only one thread triggers that collection. */
static bool try_raise_threshold(struct tri_quota *quota, size_t size_bytes) {
    if (!is_over_threshold(quota, size_bytes))
        return false;
    tri_lock(&quota->lock);
    const bool is_over = is_over_threshold(quota, size_bytes);
    if (is_over)
        update_threshold(quota, quota->used_bytes + size_bytes);
    tri_unlock(&quota->lock);
    return is_over;
}

struct allocation {
    struct tri_quota *quota;
    size_t size_bytes;
    tri_quota_allocate_fn *allocate;
    void *context;
    bool has_succeeded;
};

static void attempt_allocation(void *context) {
    struct allocation *const allocation = context;
    allocation->has_succeeded = tri_quota_try_allocate(allocation->quota, allocation->size_bytes,
                                                       allocation->allocate, allocation->context);
}

/* The allocation is attempted before the world resumes. Otherwise other threads could first allocate all the
 * memory that the collection freed. */
static void collect_and_allocate(struct tri_mutator *m, struct allocation *allocation, bool clears_soft) {
    tri_call_collector(&(struct tri_request){.mutator = m,
                                             .cause = allocation->quota->cause,
                                             .clears_soft = clears_soft,
                                             .before_resume = attempt_allocation,
                                             .context = allocation});
}

bool tri_quota_allocate(struct tri_mutator *m, struct tri_quota *quota, size_t size_bytes,
                        tri_quota_allocate_fn *allocate, void *context) {
    struct allocation allocation = {quota, size_bytes, allocate, context, false};
    tri_poll(m);
    if (size_bytes > quota->limit_bytes)
        return false;
    if (try_raise_threshold(quota, size_bytes)) {
        TRI_COVER("the metaspace or the pinned space exceeds its GC threshold");
        if (m->heap->collector->cycle && tri_restart_threads_after_fork(m))
            tri_cycle_request(m->heap, quota->cause);
        else
            collect_and_allocate(m, &allocation, false);
    }
    if (!allocation.has_succeeded)
        attempt_allocation(&allocation);
    struct tri_oom_retry retry = {};
    for (bool should_retry = !allocation.has_succeeded; should_retry;) {
        collect_and_allocate(m, &allocation, retry.clears_soft);
        should_retry = !allocation.has_succeeded && tri_oom_prepare_retry(m, &retry);
    }
    tri_oom_end_retries(m, &retry);
    return allocation.has_succeeded;
}
