/* Accounting for the metaspace and the pinned space. They lie outside the collector's spaces, and only a
 * collection of the whole heap frees their memory. Such a collection is triggered when the usage exceeds a
 * threshold, which is then recomputed. */
#ifndef TRICOLOR_RUNTIME_QUOTA_H
#define TRICOLOR_RUNTIME_QUOTA_H

#include <tricolor/collector.h>

struct tri_quota {
    /* Fixed at creation. */
    const char *cause; /* The logged cause of the collections that this quota triggers. */
    size_t min_threshold_bytes;
    size_t limit_bytes;

    /* Guards writes to the next two fields, and the space itself. It is never held across a safepoint. */
    struct tri_lock lock;
    size_t used_bytes;      /* Atomic, relaxed, so that any thread may read it without the lock. */
    size_t threshold_bytes; /* Likewise. */
};

/* `min_threshold_bytes` is also the initial threshold. */
void tri_quota_init(struct tri_quota *quota, const char *cause, size_t min_threshold_bytes,
                    size_t limit_bytes);

static inline size_t tri_quota_get_used_bytes(const struct tri_quota *quota) {
    return __atomic_load_n(&quota->used_bytes, __ATOMIC_RELAXED);
}

/* Allocates in the quota's space and returns whether it succeeded. It runs with the quota's lock held. */
typedef bool tri_quota_allocate_fn(void *context);

/* Calls `allocate` if `size_bytes` more are within the limit, and counts them if it succeeds. Any thread may
 * call it. */
[[nodiscard]] bool tri_quota_try_allocate(struct tri_quota *quota, size_t size_bytes,
                                          tri_quota_allocate_fn *allocate, void *context);

/* As tri_quota_try_allocate, but it collects when necessary. It is a safepoint, but reaches none after
 * `allocate` has succeeded. */
[[nodiscard]] bool tri_quota_allocate(struct tri_mutator *m, struct tri_quota *quota, size_t size_bytes,
                                      tri_quota_allocate_fn *allocate, void *context);

/* Subtracts the `size_bytes` that a collection freed, and recomputes the threshold. The caller holds the
 * lock. */
void tri_quota_release(struct tri_quota *quota, size_t size_bytes);

#endif
