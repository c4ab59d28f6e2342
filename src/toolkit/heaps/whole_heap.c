#include "whole_heap_private.h"

static const struct tri_phase FULL = {.name = "full", .title = "Pause Full", .is_complete = true};
static const struct tri_phase MARK = {.name = "mark", .title = "Phase 1: Mark live objects"};

/* Upper bound on the nursery size that TLABs are sized from. Larger TLABs would not fit in the cache. */
static constexpr size_t MAX_NURSERY_WORDS = 64 * TRI_MIB / TRI_WORD_BYTES;

const struct tri_flag_table *const tri_whole_heap_flags[] = {&tri_resizing_flags, nullptr};

bool tri_whole_heap_read_sizes(struct tri_whole_heap *whole, size_t space_count, struct tri_error *error) {
    struct tri_settings *const settings = tri_heap_settings(whole->heap);
    const struct tri_size_bounds total = tri_size_bounds_read(settings, space_count * TRI_CARD_WORDS, 1);
    whole->bounds = (struct tri_size_bounds){total.min_words / space_count, total.initial_words / space_count,
                                             total.max_words / space_count};
    return tri_free_ratios_read(&whole->free, settings, error);
}

bool tri_whole_heap_use_marker(struct tri_whole_heap *whole, struct tri_bitmap marks,
                               struct tri_error *error) {
    return tri_marker_init(&whole->marker, whole->heap, marks, 1, SIZE_MAX, error) &&
           tri_gang_init(&whole->gang, whole->heap, TRI_GANG_OF_PAUSES, 1, error);
}

static void mark_heap(void *self) {
    struct tri_whole_heap *const whole = self;
    tri_marker_mark_heap(&whole->marker, &whole->gang, 1,
                         (struct tri_marking_options){.compactor = whole->compactor});
}

void tri_whole_heap_mark(struct tri_whole_heap *whole) {
    tri_step(whole->heap, &MARK, mark_heap, whole);
}

static size_t get_capacity_words(const struct tri_whole_heap *whole) {
    return tri_heap_collector(whole->heap)->usage(whole).capacity_bytes / TRI_WORD_BYTES;
}

static size_t get_used_words(const struct tri_whole_heap *whole) {
    return tri_heap_collector(whole->heap)->usage(whole).used_bytes / TRI_WORD_BYTES;
}

size_t tri_whole_heap_nursery_words(const void *self) {
    return tri_min(get_capacity_words(self), MAX_NURSERY_WORDS);
}

struct collection {
    struct tri_whole_heap *whole;
    tri_phase_fn *collect;
    size_t extra_words;
};

static void collect_and_resize(void *context) {
    const struct collection *const collection = context;
    struct tri_whole_heap *const whole = collection->whole;
    collection->collect(whole);
    const size_t needed_words = get_used_words(whole) + collection->extra_words;
    const struct tri_free_ratios ratios =
        collection->extra_words ? get_allocation_ratios(whole) : whole->free;
    whole->resize(whole, tri_capacity_for(ratios, needed_words, get_capacity_words(whole), whole->bounds),
                  false);
}

void tri_whole_heap_run_collection(struct tri_whole_heap *whole, const struct tri_phase *phase,
                                   const char *cause, tri_phase_fn *collect, size_t extra_words) {
    tri_collection(whole->heap, phase, cause, collect_and_resize,
                   &(struct collection){whole, collect, extra_words});
}

void tri_whole_heap_run_full_collection(struct tri_whole_heap *whole, const char *cause, size_t extra_words) {
    tri_whole_heap_run_collection(whole, &FULL, cause, whole->collect, extra_words);
}

bool tri_whole_heap_retry_allocation(struct tri_whole_heap *whole, struct tri_request *request) {
    request->memory = tri_heap_collector(whole->heap)->allocate(whole, request->size_words);
    if (tri_is_null(request->memory)) { /* The free memory may be fragmented. */
        whole->resize(
            whole, tri_min(get_capacity_words(whole) + request->size_words, whole->bounds.max_words), true);
        request->memory = tri_heap_collector(whole->heap)->allocate(whole, request->size_words);
    }
    return !tri_is_null(request->memory);
}

struct request_context {
    void *self;
    struct tri_request *request;
    tri_request_fn *handle_request;
};

static void call_request_handler(void *context) {
    const struct request_context *const call = context;
    call->handle_request(call->self, call->request);
}

void tri_whole_heap_stop_world(void *self, struct tri_request *request, tri_request_fn *handle_request) {
    tri_stop_world_for_request(request, request->size_words ? "GenCollectForAllocation" : "GenCollectFull",
                               call_request_handler,
                               &(struct request_context){self, request, handle_request});
}

/* Memory that was free when the allocation failed is in fragments too small for the object. Resizing counts
 * it as used. Otherwise a fragmented heap would never grow, and every such allocation would cause a
 * collection. */
static void collect_and_allocate(void *self, struct tri_request *request) {
    struct tri_whole_heap *const whole = self;
    const size_t size_words = request->size_words;
    const size_t fragmented_words = size_words ? get_capacity_words(whole) - get_used_words(whole) : 0;
    tri_whole_heap_run_full_collection(whole, request->cause, tri_max(size_words, fragmented_words));
    request->exhausted = size_words && !tri_whole_heap_retry_allocation(whole, request);
}

void tri_whole_heap_collect(void *self, struct tri_request *request) {
    tri_whole_heap_stop_world(self, request, collect_and_allocate);
}
