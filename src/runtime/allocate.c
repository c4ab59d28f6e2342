/* The slow path of allocation, and explicit collection. */
#include "runtime/allocate.h"

#include "runtime/heap.h"
#include "runtime/initialisation.h"
#include "runtime/oom_retry.h"

/* Collections and other mutators can undo the steps of `prepare_allocation`. An allocation gets this many
 * times the steps that it needs without interference. */
static constexpr size_t MAX_PREPARATION_FACTOR = 16;

const struct tri_error *tri_allocation_error(const struct tri_mutator *m) {
    return &((const struct tri_mutator_thread *)m)->error;
}

tri_ref tri_fail_array_length(struct tri_mutator *m, size_t length) {
    tri_fail(tri_get_mutator_error(m), TRI_OUT_OF_MEMORY, "the array length %zu is over the limit of %zu",
             length, TRI_MAX_LENGTH);
    return tri_null();
}

static tri_ref fail_out_of_memory(struct tri_mutator *m, tri_header header, size_t size_words,
                                  const char *failure_reason) {
    const struct tri_heap *const heap = m->heap;
    TRI_COVER("the heap is exhausted");
    tri_fail(tri_get_mutator_error(m), TRI_OUT_OF_MEMORY,
             "%s: cannot allocate an object of %zu bytes (%s) with %zu KiB in use in a heap of %zu KiB",
             failure_reason ? failure_reason : "heap space", size_words * TRI_WORD_BYTES,
             tri_get_type_info(heap->objects, header)->name, tri_heap_usage(heap).used_bytes / TRI_KIB,
             heap->max_bytes / TRI_KIB);
    return tri_null();
}

static tri_ref format_outside_tlab(struct tri_mutator *m, tri_ref object, tri_header header,
                                   size_t size_words) {
    tri_tlab_count_outside_allocation(tri_get_mutator_thread(m), size_words);
    return tri_initialise_outside_tlab(m, tri_make_ref(m, object.bits), header, size_words);
}

static void prepare_allocation(struct tri_mutator *m, size_t size_words) {
    const struct tri_heap *const heap = m->heap;
    if (size_words <= TRI_COMMIT_STEP_WORDS || !heap->collector->prepare_allocation)
        return;
    for (size_t step_count = MAX_PREPARATION_FACTOR * (size_words / TRI_COMMIT_STEP_WORDS);
         step_count && heap->collector->prepare_allocation(heap->collector_state, size_words); step_count--)
        tri_poll(m);
}

/* Returns whether tri_make_ref may be called, which is always true in a heap without handles. */
static bool ensure_free_handle(struct tri_mutator *m) {
    return !m->handles || m->next_handle < m->end_handle ||
           m->heap->collector->refill_handles(m->heap->collector_state, m);
}

tri_ref tri_allocate_without_collecting(struct tri_mutator *m, tri_header header, size_t size_words) {
    const struct tri_heap *const heap = m->heap;
    tri_claim_mutator(tri_get_mutator_thread(m), false);
    tri_poll(m);
    prepare_allocation(m, size_words);
    if (((heap->collector->traits & TRI_COLLECTS) && TRI_FAILPOINT()) || !ensure_free_handle(m))
        return tri_null();
    const tri_ref in_tlab = tri_tlab_allocate(tri_get_mutator_thread(m), size_words);
    if (!tri_is_null(in_tlab))
        return tri_initialise_object(m, tri_make_ref(m, in_tlab.bits), header, size_words);
    const tri_ref outside_tlab = heap->collector->allocate(heap->collector_state, size_words);
    return tri_is_null(outside_tlab) ? tri_null() : format_outside_tlab(m, outside_tlab, header, size_words);
}

static tri_ref allocate_with_retries(struct tri_mutator *m, tri_header header, size_t size_words,
                                     struct tri_oom_retry *retry) {
    for (bool must_collect = false;;) {
        tri_ref object = must_collect ? tri_null() : tri_allocate_without_collecting(m, header, size_words);
        if (!tri_is_null(object))
            return object;
        struct tri_overhead_check overhead = {.complete_count = m->heap->overhead_limit.complete_count,
                                              .is_last_attempt = must_collect};
        struct tri_request request = {.mutator = m,
                                      .size_words = size_words,
                                      .cause = "Allocation Failure",
                                      .clears_soft = retry->clears_soft,
                                      .before_resume = tri_overhead_check_limit,
                                      .context = &overhead,
                                      .collection_count = m->heap->collection_count};
        overhead.request = &request;
        tri_call_collector(&request);
        must_collect = false;
        if (!tri_is_null(request.memory) && ensure_free_handle(m)) {
            /* If the object is not returned, it is garbage, which must also have a header. */
            object = format_outside_tlab(m, request.memory, header, size_words);
            if (!overhead.is_exceeded)
                return object;
            if (overhead.is_last_attempt)
                return fail_out_of_memory(m, header, size_words, "GC overhead limit exceeded");
            tri_oom_prepare_last_attempt(m, retry);
            must_collect = true;
        } else if (request.exhausted && !(request.failure_reason ? tri_oom_wait_for_finalizers(m, retry)
                                                                 : tri_oom_prepare_retry(m, retry))) {
            return fail_out_of_memory(m, header, size_words, request.failure_reason);
        }
    }
}

tri_ref tri_allocate_slow(struct tri_mutator *m, tri_header header, size_t size_words) {
    if (size_words > m->heap->max_bytes / TRI_WORD_BYTES)
        return fail_out_of_memory(m, header, size_words, nullptr);
    struct tri_oom_retry retry = {};
    const tri_ref object = allocate_with_retries(m, header, size_words, &retry);
    tri_oom_end_retries(m, &retry);
    return object;
}

tri_ref tri_new_builtin(struct tri_mutator *m, enum tri_builtin_type type) {
    const tri_header header = tri_make_header(type, 0);
    return tri_allocate_object(m, header, tri_size_words(m->heap->objects, header));
}

void tri_collect(struct tri_mutator *m) {
    struct tri_request request = {.mutator = m, .cause = "System.gc()", .is_explicit = true};
    tri_poll(m);
    if (m->heap->allows_explicit_gc)
        tri_call_collector(&request);
}
