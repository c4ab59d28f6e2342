/* The default collection policy of the contiguous generations, which follows HotSpot's GenCollectedHeap. */
#include "generations_private.h"

static const struct tri_phase YOUNG = {.name = "young", .title = "Pause Young"};
static const struct tri_phase FULL = {.name = "full", .title = "Pause Full", .is_complete = true};

/* ---- Running a collection, under any policy ---- */

struct logged_call {
    struct tri_generations *generations;
    tri_phase_fn *body;
    void *context;
};

static void call_and_log_spaces(void *context) {
    const struct logged_call *const call = context;
    const struct tri_generations *const generations = call->generations;
    struct tri_heap *const heap = generations->heap;
    const struct tri_free_space *const old = &generations->old;
    const size_t young_before_words = get_young_used_words(generations);
    const size_t old_before_words = tri_free_space_used_words(old);
    call->body(call->context);
    tri_log_space(heap, tri_get_pause_id(heap), generations->config.young_name, young_before_words,
                  get_young_used_words(generations), get_young_capacity_words(generations));
    tri_log_space(heap, tri_get_pause_id(heap), generations->config.old_name, old_before_words,
                  tri_free_space_used_words(old), tri_free_space_capacity_words(old));
}

void tri_generations_run_young_collection(struct tri_generations *generations, const char *cause,
                                          tri_phase_fn *body, void *context) {
    tri_collection(generations->heap, &YOUNG, cause, call_and_log_spaces,
                   &(struct logged_call){generations, body, context});
}

void tri_generations_run_full_collection(struct tri_generations *generations, const char *cause,
                                         tri_phase_fn *body, void *context) {
    tri_collection(generations->heap, &FULL, cause, call_and_log_spaces,
                   &(struct logged_call){generations, body, context});
}

/* ---- The default policy ---- */

/* The state of the collections that one safepoint runs. */
struct collection {
    struct tri_generations *generations;
    struct tri_request *request; /* Null in tri_generations_collect_young. */
    const char *cause;
    struct tri_full_options full_options;
    bool has_run_full;
    bool has_compacted;
};

bool tri_generations_compact_and_resize(void *self, struct tri_full_options options) {
    tri_generations_compact(self, options.reserved_old_words);
    tri_generations_resize_old(self);
    return true;
}

static void collect_both_generations(void *context) {
    struct collection *const collection = context;
    struct tri_generations *const generations = collection->generations;
    collection->has_compacted = generations->config.collect_full(generations, collection->full_options);
    collection->has_run_full = true;
}

static void collect_full(void *context) {
    const struct collection *const collection = context;
    collect_both_generations(context);
    tri_generations_resize_young(collection->generations);
}

static void collect_young(void *context) {
    struct collection *const collection = context;
    struct tri_generations *const generations = collection->generations;
    if (!tri_generations_can_scavenge(generations) ||
        !tri_generations_scavenge_and_update_tenuring(generations)) {
        collection->full_options.must_compact = generations->promotion_failed;
        tri_collection(generations->heap, &FULL, collection->cause, collect_both_generations, collection);
    }
    if (generations->config.after_young)
        generations->config.after_young(generations);
    tri_generations_resize_young(generations);
}

bool tri_generations_collect_young(struct tri_generations *generations, const char *cause) {
    struct collection collection = {.generations = generations, .cause = cause};
    tri_generations_run_young_collection(generations, cause, collect_young, &collection);
    return !collection.has_run_full;
}

/* Each attempt is more expensive than the previous one: a young collection, a full collection, a compaction
 * if the full collection did not compact, and the maximal eden. */
static void collect_for_allocation(void *context) {
    struct collection *const collection = context;
    struct tri_generations *const generations = collection->generations;
    struct tri_request *const request = collection->request;
    if (tri_generations_belongs_in_eden(generations, request->size_words))
        tri_generations_run_young_collection(generations, collection->cause, collect_young, collection);
    else
        collection->full_options.reserved_old_words = request->size_words;
    while (!tri_generations_retry_allocation(generations, request)) {
        if (collection->has_compacted) {
            tri_generations_retry_in_maximal_eden(generations, request);
            return;
        }
        collection->full_options.must_compact = collection->has_run_full;
        tri_generations_run_full_collection(generations, collection->cause, collect_full, collection);
    }
}

static void collect_explicitly(void *context) {
    struct collection *const collection = context;
    collection->full_options.is_explicit = true;
    tri_generations_run_full_collection(collection->generations, collection->cause, collect_full, collection);
}

void tri_generations_collect(void *self, struct tri_request *request) {
    struct collection collection = {.generations = self, .request = request, .cause = request->cause};
    if (request->size_words)
        tri_stop_world_for_request(request, "GenCollectForAllocation", collect_for_allocation, &collection);
    else
        tri_stop_world_for_request(request, "GenCollectFull", collect_explicitly, &collection);
}
