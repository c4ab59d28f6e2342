/* The descriptor and flags of the reference-counting collector, and when each kind of pause runs. */
#include "barrier.h"

#include "refcount.h"

static const struct tri_flag counting_flag_list[] = {
    TRI_BOOL_FLAG("RCCollectCycles", true,
                  "Run a backup trace to reclaim garbage cycles. If disabled, cycles and type loaders leak."),
    TRI_SIZE_FLAG("RCAllocationBudget", 0, "Bytes allocated between two counting pauses.",
                  .derived = "1/8 of the maximum heap size", .stress = {.low = 256, .high = 8192}),
};

static const struct tri_phase COUNT = {.name = "count", .title = "Pause Count"};

/* The default budget is the heap size divided by this. A larger budget gives fewer and longer pauses, and
 * more objects die before they are ever counted. */
constexpr size_t BUDGET_DIVISOR = 8;

/* Allocation fails once the budget is spent, which triggers the counting pause. */
static bool has_budget(const struct refcount *gc) {
    return tri_swept_heap_get_total_allocated_words(&gc->swept) < gc->budget_end_words;
}

static struct tri_range refill_tlab(void *self, size_t min_words, size_t max_words) {
    return has_budget(self) ? tri_swept_heap_refill_tlab(self, min_words, max_words) : tri_range(0, 0);
}

static tri_ref allocate_object(void *self, size_t size_words) {
    return has_budget(self) ? tri_swept_heap_allocate(self, size_words) : tri_null();
}

/* A failed allocation first applies the logged changes to the counts. A trace follows if it is due or if the
 * allocation is about to fail. An explicit collection only traces, unless RCCollectCycles is off. */
static void collect_and_allocate(void *self, struct tri_request *request) {
    struct refcount *const gc = self;
    struct tri_whole_heap *const whole = &gc->swept.whole;
    const size_t size_words = request->size_words;
    if (size_words || !gc->collects_cycles) {
        /* If the budget is not spent, the free memory is too fragmented to use, and resizing must not count
         * it. */
        const struct tri_usage usage = tri_swept_heap_get_usage(gc);
        const size_t fragmented_words =
            size_words && has_budget(gc)
                ? tri_saturating_sub(usage.capacity_bytes, usage.used_bytes) / TRI_WORD_BYTES
                : 0;
        tri_whole_heap_run_collection(whole, &COUNT, request->cause, tri_refcount_update_counts,
                                      tri_max(size_words, fragmented_words));
        const bool must_trace = gc->collects_cycles && (gc->is_trace_due || request->clears_soft);
        if (!size_words || (!must_trace && tri_whole_heap_retry_allocation(whole, request)))
            return;
    }
    if (gc->collects_cycles)
        tri_whole_heap_run_full_collection(whole, request->cause, size_words);
    request->exhausted = size_words && !tri_whole_heap_retry_allocation(whole, request);
}

static void handle_collection_request(void *self, struct tri_request *request) {
    tri_whole_heap_stop_world(self, request, collect_and_allocate);
}

static void attach_mutator(void *self, struct tri_mutator *m) {
    tri_slot_log_attach(&((struct refcount *)self)->log, m);
}

static void detach_mutator(void *self, struct tri_mutator *m) {
    tri_slot_log_detach(&((struct refcount *)self)->log, m);
}

static void free_buffers(void *self) {
    struct refcount *const gc = self;
    tri_vector_free(&gc->root_buffer, gc->swept.whole.heap);
    tri_vector_free(&gc->previous_root_buffer, gc->swept.whole.heap);
    tri_vector_free(&gc->references, gc->swept.whole.heap);
}

static bool create_refcount(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct refcount *const gc = self;
    struct tri_whole_heap *const whole = &gc->swept.whole;
    struct tri_settings *const settings = tri_heap_settings(heap);
    if (!tri_swept_heap_init(&gc->swept, heap, tri_refcount_trace_heap, error))
        return false;
    TRI_IN_USE();
    gc->collects_cycles = tri_flag_bool(settings, "RCCollectCycles");
    const size_t budget_bytes = tri_flag_get_or_set_ergonomic(
        settings, "RCAllocationBudget", whole->bounds.max_words * TRI_WORD_BYTES / BUDGET_DIVISOR);
    gc->budget_end_words = gc->budget_words = budget_bytes / TRI_WORD_BYTES + 1;
    const struct tri_work_pool_config pool_config = {.worker_count = 1,
                                                     .worker_bytes = sizeof *gc->work,
                                                     .max_tasks = SIZE_MAX,
                                                     .on_overflow = tri_refcount_handle_overflow};
    gc->work = tri_work_pool_init(&gc->pool, heap, pool_config, error);
    gc->excess_counts =
        gc->work
            ? tri_heap_allocate_table(heap, tri_heap_extent_words(heap) * sizeof *gc->excess_counts, error)
            : nullptr;
    return gc->excess_counts && tri_slot_log_init(&gc->log, heap, error) &&
           tri_discovery_init(&gc->discovery, &gc->discovery, heap, error) &&
           tri_heap_add_cleanup(heap, free_buffers, gc, error);
}

static const char *const faults[] = {"bulk-copy-no-barrier", "exit-drops-barrier-buffer",
                                     "log-reads-after-claim", nullptr};

static const struct tri_flag_table counting_flags = {"Reference counting", counting_flag_list,
                                                     TRI_COUNT(counting_flag_list)};
static const struct tri_flag_table *const flags[] = {&tri_resizing_flags, &counting_flags, nullptr};

const struct tri_collector tri_collector_refcount = {
    .name = "refcount",
    .summary = "deferred, coalescing reference counting, with a backup trace for cycles",
    .log_name = "Reference Counting",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS,
    .flags = flags,
    .state_bytes = sizeof(struct refcount),
    .create = create_refcount,
    .attach = attach_mutator,
    .detach = detach_mutator,
    .refill = refill_tlab,
    .allocate = allocate_object,
    .collect = handle_collection_request,
    .faults = faults,
    TRI_SWEPT_HEAP_HOOKS,
};
