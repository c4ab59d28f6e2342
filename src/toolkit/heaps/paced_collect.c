/* The paced heap's `collect` hook: throttling, allocation stalls, and the fallback full GC. */
#include "paced_heap_private.h"

static const struct tri_phase FULL = {.name = "full", .title = "Pause Full", .is_complete = true};

void tri_paced_heap_read_collect_flags(struct tri_paced_heap *paced, struct tri_settings *settings) {
    TRI_IN_USE();
    paced->explicit_is_concurrent =
        tri_flag_get_or_set_ergonomic(settings, "ExplicitGCInvokesConcurrent", true);
}

static enum tri_size_class get_size_class(const struct tri_paced_heap *paced, size_t size_words) {
    return size_words < paced->large_threshold_words ? TRI_SMALL : TRI_LARGE;
}

/* Sets `request->memory`, and returns whether that succeeded. `m` is null in a pause. */
static bool retry_allocation(struct tri_paced_heap *paced, struct tri_request *request,
                             struct tri_mutator *m) {
    const size_t size_words = request->size_words;
    request->memory = get_size_class(paced, size_words) == TRI_SMALL
                          ? tri_heap_collector(paced->heap)->allocate(paced, size_words)
                          : tri_paced_heap_allocate_large_slow(paced, size_words, m);
    return !tri_is_null(request->memory);
}

/* A small allocation that would otherwise fail has priority over future large objects. The caller holds
 * `lock`, or the world is stopped. */
static void release_large_share_for(struct tri_paced_heap *paced, const struct tri_request *request) {
    if (get_size_class(paced, request->size_words) == TRI_SMALL)
        tri_paced_heap_release_large_share(paced);
}

/* ---- The fallback full GC ---- */

bool tri_paced_heap_should_compact_large(const struct tri_paced_heap *paced) {
    return TRI_FAILPOINT() || (paced->failed_allocation_words >= paced->large_threshold_words &&
                               !tri_large_space_has_free_run(&paced->large, paced->failed_allocation_words));
}

static void run_full_gc(void *context) {
    struct tri_paced_heap *const paced = context;
    tri_cycle_abandon(paced->heap);
    tri_satb_stop(&paced->satb);
    tri_large_space_begin_epoch(&paced->large);
    tri_large_space_clear_marks(&paced->large);
    paced->last_started_full_cycle++;
    paced->collect_full(paced);
    paced->was_triggered_by_allocation = paced->failed_allocation_words != 0;
    memset(paced->has_stalled, 0,
           sizeof paced->has_stalled); /* This resets `unproductive_cycle_count` below. */
    tri_paced_heap_record_cycle_end(paced, true, paced->pacers[TRI_SMALL].cycle_ns);
    while (tri_paced_heap_shrink(paced))
        continue;
}

struct request_context {
    struct tri_paced_heap *paced;
    struct tri_request *request;
};

static void collect_and_allocate(void *context) {
    struct tri_paced_heap *const paced = ((struct request_context *)context)->paced;
    struct tri_request *const request = ((struct request_context *)context)->request;
    paced->failed_allocation_words = request->size_words;
    tri_collection(paced->heap, &FULL, request->cause, run_full_gc, paced);
    if (!request->size_words || retry_allocation(paced, request, nullptr))
        return;
    release_large_share_for(paced, request);
    request->exhausted = !retry_allocation(paced, request, nullptr);
}

/* ---- Throttling and stalls ---- */

/* Blocks `m` until the deadline, or until `memory_freed` has been notified since the caller read
 * `event_count`. The caller reads it before it checks for free memory, so that it cannot miss a notification.
 */
static void wait_for_freed_memory(struct tri_paced_heap *paced, struct tri_mutator *m, uint32_t event_count,
                                  uint64_t deadline_ns) {
    tri_block(m);
    tri_signal_wait(&paced->memory_freed, event_count, deadline_ns);
    tri_unblock(m);
}

/* Delays the mutator if the pacer throttles its size class, and returns whether it did. Throttling is off
 * while a test controls the cycle through breakpoints. */
static bool throttle_mutator(struct tri_paced_heap *paced, const struct tri_request *request,
                             uint32_t event_count) {
    const enum tri_size_class size_class = get_size_class(paced, request->size_words);
    struct tri_pacer *const pacer = &paced->pacers[size_class];
    const bool is_breakpoint_controlled = tri_cycle_is_steered(paced->heap);
    tri_lock(&paced->lock);
    if (is_breakpoint_controlled)
        pacer->throttle_deadline_ns = 0;
    const uint64_t deadline_ns =
        tri_paced_heap_can_allocate(paced, size_class) ? 0 : pacer->throttle_deadline_ns;
    tri_unlock(&paced->lock);
    if (!deadline_ns)
        return false;
    TRI_COVER("the pacer throttles a mutator");
    const uint64_t start_ns = tri_now_ns();
    wait_for_freed_memory(paced, request->mutator, event_count, deadline_ns);
    tri_report_stall(paced->heap, "pacing", start_ns);
    return true;
}

/* The state of one allocation stall. */
struct stall {
    enum tri_size_class size_class;
    uint64_t initial_cycle_count; /* `completed_cycle_count` when the stall began. */
    uint64_t awaited_full_cycle;  /* The first full cycle that begins after the stall. */
};

static struct stall begin_stall(struct tri_paced_heap *paced, const struct tri_request *request) {
    tri_lock(&paced->lock);
    const struct stall stall = {.size_class = get_size_class(paced, request->size_words),
                                .initial_cycle_count = paced->completed_cycle_count,
                                .awaited_full_cycle = paced->last_started_full_cycle + 1};
    tri_unlock(&paced->lock);
    return stall;
}

/* Returns false if the awaited full cycle has already ended, if cycles are unproductive, or if a test
 * controls the cycle, which may then never end. */
static bool can_wait_for_cycle(struct tri_paced_heap *paced, const struct stall *stall) {
    const bool is_breakpoint_controlled = tri_cycle_is_steered(paced->heap);
    tri_lock(&paced->lock);
    const bool can_wait = !is_breakpoint_controlled &&
                          paced->last_completed_full_cycle < stall->awaited_full_cycle &&
                          !tri_paced_heap_has_unproductive_cycles(paced, stall->size_class);
    tri_unlock(&paced->lock);
    return can_wait;
}

/* Ensures that a cycle is due or running. Once a cycle has ended without satisfying the allocation, the next
 * one must be full. The caller holds `lock`. */
static void request_cycle(struct tri_paced_heap *paced, const struct stall *stall) {
    if (paced->completed_cycle_count > stall->initial_cycle_count)
        paced->requested_full_cycle = tri_max(paced->requested_full_cycle, stall->awaited_full_cycle);
    if (paced->last_completed_full_cycle < stall->awaited_full_cycle)
        tri_paced_heap_trigger_cycle(paced);
}

/* Waits for cycles until the allocation succeeds. Returns false if it needs the full GC instead.
 *
 * `can_wait` is computed before the retry, so a false value means that the retry had the benefit of the
 * awaited cycle. One last retry then follows the release of the large objects' share. */
static bool stall_until_allocated(struct tri_paced_heap *paced, struct tri_request *request) {
    const struct stall stall = begin_stall(paced, request);
    for (bool is_last_retry = false;;) {
        const uint32_t event_count = tri_signal_ticket(&paced->memory_freed);
        if (throttle_mutator(paced, request, event_count))
            continue;
        const bool can_wait = can_wait_for_cycle(paced, &stall);
        if (retry_allocation(paced, request, request->mutator))
            return true;
        if (!can_wait && is_last_retry)
            return false;
        is_last_retry = !can_wait;

        tri_lock(&paced->lock);
        paced->has_stalled[stall.size_class] = true;
        if (can_wait)
            request_cycle(paced, &stall);
        else
            release_large_share_for(paced, request);
        tri_unlock(&paced->lock);
        if (can_wait) {
            TRI_COVER("a mutator stalls until a cycle frees memory");
            wait_for_freed_memory(paced, request->mutator, event_count, TRI_NEVER);
        }
    }
}

void tri_paced_heap_collect(void *self, struct tri_request *request) {
    struct tri_paced_heap *const paced = self;
    if (request->is_explicit && paced->explicit_is_concurrent && !tri_cycle_is_steered(paced->heap)) {
        tri_cycle_await(request->mutator);
        return;
    }
    if (request->size_words && !request->clears_soft) {
        /* After a delay by the pacer, the runtime retries the allocation. */
        if (throttle_mutator(paced, request, tri_signal_ticket(&paced->memory_freed)) ||
            stall_until_allocated(paced, request))
            return;
    }
    tri_stop_world_for_request(request, request->size_words ? "CollectForAllocation" : "CollectFull",
                               collect_and_allocate, &(struct request_context){paced, request});
}
