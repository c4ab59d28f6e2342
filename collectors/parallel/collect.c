/* Parallel's collection policy. A full collection is a separate collection that follows a young one, whereas
 * the default policy of generations.h runs it inside the young one. */
#include "parallel.h"

/* The state of the collections that one safepoint runs. */
struct collection {
    struct parallel *gc;
    struct tri_request *request;
    size_t reserved_old_words; /* The size of the failed allocation, if it does not belong in eden. */
    bool exceeds_overhead_limit;
};

static void collect_young(void *context) {
    struct parallel *const gc = context;
    const uint64_t start_ns = tri_now_ns();
    struct tri_evacuation_totals totals;
    if (!tri_generations_scavenge(&gc->generations, &totals))
        return;
    tri_ps_record_collection(&gc->ergonomics.young, start_ns, tri_now_ns());
    tri_ps_resize_after_scavenge(gc, totals.promoted_words);
}

/* Returns the free fraction of old and eden at their maximum sizes. */
static double compute_free_fraction(const struct tri_generations *generations) {
    const struct tri_bump_space *const eden = &generations->young[TRI_EDEN];
    const size_t free_words = tri_free_space_get_available_words(&generations->old) +
                              tri_range_words(eden->reserved) - tri_bump_space_get_used_words(eden);
    return (double)free_words / (double)(generations->sizes.old.max_words + tri_range_words(eden->reserved));
}

/* Returns whether the limit is exceeded. Soft references are cleared in the last collection before that. */
static bool check_overhead_limit(struct parallel *gc) {
    const bool is_exceeded =
        tri_ps_check_overhead_limit(&gc->ergonomics, compute_free_fraction(&gc->generations));
    if (gc->ergonomics.over_limit_count == PS_OVERHEAD_LIMIT_COLLECTIONS - 1)
        tri_clear_soft_references(gc->generations.heap);
    return is_exceeded;
}

static void collect_full(void *context) {
    struct collection *const collection = context;
    struct parallel *const gc = collection->gc;
    const uint64_t start_ns = tri_now_ns();
    tri_generations_compact(&gc->generations, collection->reserved_old_words);

    /* An explicit collection is not a cost of allocation, so it does not enter the statistics. */
    if (collection->request->size_words) {
        tri_ps_record_collection(&gc->ergonomics.full, start_ns, tri_now_ns());
        collection->exceeds_overhead_limit = gc->has_overhead_limit && check_overhead_limit(gc);
    }
    tri_ps_resize_after_compaction(gc);
    if (collection->request->is_explicit && gc->uses_adaptive_sizes)
        tri_ps_shrink_generations(gc);
}

static void run_full_collection(struct collection *collection, const char *cause) {
    tri_generations_run_full_collection(&collection->gc->generations, cause, collect_full, collection);
}

/* Runs a young collection if possible. Returns false if it was impossible, or if a promotion failed. */
static bool try_young_collection(struct parallel *gc, const char *cause) {
    if (!tri_generations_can_scavenge(&gc->generations))
        return false;
    tri_generations_run_young_collection(&gc->generations, cause, collect_young, gc);
    return !gc->generations.promotion_failed;
}

/* Returns whether the predicted promotion of the next scavenge would make old grow. */
static bool is_old_nearly_full(const struct tri_generations *generations) {
    const struct tri_free_space *const old = &generations->old;
    return tri_generations_predict_promotion_words(generations) >
           tri_free_space_capacity_words(old) - tri_free_space_used_words(old);
}

static void collect_for_allocation(void *context) {
    struct collection *const collection = context;
    struct tri_generations *const generations = &collection->gc->generations;
    struct tri_request *const request = collection->request;
    bool has_compacted = false;
    if (!tri_generations_belongs_in_eden(generations, request->size_words)) {
        collection->reserved_old_words = request->size_words;
    } else if (!try_young_collection(collection->gc, request->cause) || is_old_nearly_full(generations)) {
        run_full_collection(collection, "Ergonomics");
        has_compacted = true;
        if (collection->exceeds_overhead_limit) {
            request->failure_reason = "GC overhead limit exceeded";
            request->exhausted = true;
            return;
        }
    }
    if (tri_generations_retry_allocation(generations, request))
        return;
    if (!has_compacted) {
        run_full_collection(collection, request->cause);
        if (tri_generations_retry_allocation(generations, request))
            return;
    }
    tri_generations_retry_in_maximal_eden(generations, request);
}

/* HotSpot's ScavengeBeforeFullGC. */
static void collect_explicitly(void *context) {
    struct collection *const collection = context;
    try_young_collection(collection->gc, collection->request->cause);
    run_full_collection(collection, collection->request->cause);
}

void tri_ps_collect(void *self, struct tri_request *request) {
    struct collection collection = {.gc = self, .request = request};
    if (request->size_words)
        tri_stop_world_for_request(request, "ParallelGCFailedAllocation", collect_for_allocation,
                                   &collection);
    else
        tri_stop_world_for_request(request, "ParallelGCSystemGC", collect_explicitly, &collection);
}
