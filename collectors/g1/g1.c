/* Allocation, the choice of a collection when allocation fails, and the descriptor. */
#include "barrier.h"

#include "g1.h"

static const struct tri_phase REFINE = {.name = "refine"};

/* A mutator that waits for a cycle checks this often whether a test has taken control of it. */
constexpr uint64_t BREAKPOINT_CHECK_INTERVAL_NS = 10 * TRI_NS_PER_MS;

/* Any larger object is humongous. */
static size_t get_max_regular_words(const struct g1 *g1) {
    return g1_get_region_words(g1) / 2;
}

/* ---- Allocation ---- */

/* Returns whether eden has reached a target of less than one region. The caller holds `lock`. */
static bool is_partial_eden_full(const struct g1 *g1) {
    const size_t index = g1->allocation_regions[G1_EDEN];
    return g1->eden_target_words < g1_get_region_words(g1) && index &&
           tri_range_words(g1_get_used_range(g1, index)) >= g1->eden_target_words;
}

/* Humongous objects may have taken the regions that the eden target left for evacuation. The caller holds
 * `lock`. */
static size_t get_max_eden_regions(const struct g1 *g1) {
    return g1->humongous_allocated_words && !tri_g1_can_allocate_regions(g1, 1) ? 1 : g1->eden_target_regions;
}

/* Returns `object`, the result of an allocation of `size_words`. The caller holds `lock` or runs a pause. */
static tri_ref record_allocation(struct g1 *g1, tri_ref object, size_t size_words) {
    if (!tri_is_null(object) && tri_max(size_words, get_max_regular_words(g1)) >= g1->stalled_request_words)
        g1->stalled_request_words = 0;
    return object;
}

/* A TLAB is at most half a region, so every humongous allocation takes the slow path. */
static struct tri_range refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct g1 *const g1 = self;
    if (min_words > get_max_regular_words(g1))
        return tri_range(0, 0);
    tri_lock(&g1->lock);
    const size_t full_eden_regions = g1->region_counts[G1_EDEN];
    struct tri_range tlab = tri_range(0, 0);
    if (!g1->throttle_deadline_ns && !is_partial_eden_full(g1))
        tlab = tri_g1_allocate_words(g1, G1_EDEN, min_words, tri_min(max_words, get_max_regular_words(g1)),
                                     get_max_eden_regions(g1));
    const bool should_refine = g1->region_counts[G1_EDEN] > full_eden_regions &&
                               full_eden_regions >= g1->next_refinement_eden_regions;
    if (should_refine) {
        g1->last_refinement_eden_regions = full_eden_regions;
        g1->next_refinement_eden_regions = full_eden_regions + g1->refinement_interval_regions;
    }
    tri_unlock(&g1->lock);
    if (should_refine)
        tri_notify_background_task(g1->heap);
    return tlab;
}

/* A humongous allocation fails, and so triggers a pause, if it would cross the marking threshold or leave too
 * few regions to evacuate the young ones. */
static tri_ref allocate_object(void *self, size_t size_words) {
    struct g1 *const g1 = self;
    if (size_words <= get_max_regular_words(g1))
        return tri_ref_at(refill_tlab(g1, size_words, size_words).start);
    tri_lock(&g1->lock);
    const bool should_fail =
        g1->throttle_deadline_ns || tri_g1_should_start_marking(g1, size_words) ||
        !tri_g1_can_allocate_regions(g1, tri_divide_up(size_words, g1_get_region_words(g1)));
    const tri_ref object = should_fail
                               ? tri_null()
                               : record_allocation(g1, tri_g1_allocate_humongous(g1, size_words), size_words);
    tri_unlock(&g1->lock);
    return object;
}

/* Nothing refers to a new humongous object yet, so its empty remembered set is complete. Its initialising
 * stores have no barrier, so its cards are dirtied in advance. */
static void on_object_allocated(void *self, tri_ref object, size_t size_words) {
    struct g1 *const g1 = self;
    const size_t index = tri_regions_get_index(&g1->pool, object.bits);
    if (g1_get_role(g1, index) != G1_HUMONGOUS)
        return;
    if (tri_g1_is_data_region(g1, index))
        __atomic_store_n(&g1->regions[index].tracking, G1_TRACKED, __ATOMIC_RELAXED);
    else if (tri_needs_initial_cards(g1->objects, tri_header_at(g1->objects, object)) &&
             !TRI_FAULT("init-card-deferred-too-long"))
        tri_cards_set_range(g1_get_active_table(g1), tri_range(object.bits, object.bits + size_words),
                            TRI_CARD_DIRTY);
    tri_bitmap_set(g1->starts, object.bits);
    if (g1_get_stage(g1) == G1_MARKING)
        tri_bitmap_set(g1->marker.marks, object.bits);
}

/* ---- Collection ---- */

struct collection_call {
    struct g1 *g1;
    struct tri_request *request;
    bool should_await_cycle; /* Output. */
};

static bool retry_allocation(struct g1 *g1, struct tri_request *request) {
    const size_t size_words = request->size_words;
    request->memory =
        size_words > get_max_regular_words(g1)
            ? tri_g1_allocate_humongous(g1, size_words)
            : tri_ref_at(tri_g1_allocate_words(g1, G1_EDEN, size_words, size_words, SIZE_MAX).start);
    return !tri_is_null(record_allocation(g1, request->memory, size_words));
}

/* A running cycle has done part of the marking that a full GC would repeat, and does not stop other threads.
 * An allocation waits for at most one cycle, so that it reaches a full GC even if cycles never stop. */
static bool try_stall_for_cycle(struct g1 *g1, size_t size_words) {
    if (tri_cycle_is_steered(g1->heap) ||
        (g1->stalled_request_words && g1->stalled_snapshot_count != g1->started_snapshot_count))
        return false;
    TRI_COVER("a failed allocation waits for the cycle");
    g1->stalled_request_words = tri_max(g1->stalled_request_words, size_words);
    g1->stalled_snapshot_count = g1->started_snapshot_count;
    return true;
}

/* Escalates from a young or mixed pause to the rest of the cycle and its mixed pauses, then to a parallel
 * full GC, and then to maximal compaction. */
static void collect_for_allocation(void *context) {
    struct collection_call *const call = context;
    struct g1 *const g1 = call->g1;
    struct tri_request *const request = call->request;
    const bool is_humongous = request->size_words > get_max_regular_words(g1);
    const char *const cause = is_humongous ? "G1 Humongous Allocation" : "G1 Evacuation Pause";
    if (is_humongous && tri_g1_should_start_marking(g1, request->size_words))
        g1_set_stage(g1, G1_START_REQUESTED);
    const size_t allocated_before = g1->pool.allocated_count;
    const enum g1_stage stage_before = g1_get_stage(g1);
    const bool was_cycle_running = g1_is_cycle_running(g1);
    tri_g1_collect_young(g1, cause);
    if (retry_allocation(g1, request))
        return;
    call->should_await_cycle = was_cycle_running && try_stall_for_cycle(g1, request->size_words);
    if (call->should_await_cycle)
        return;
    /* The next pause will evacuate old regions, so the mutator retries, unless a mixed pause has just failed
     * to free any. */
    if (g1_get_stage(g1) == G1_MIXED &&
        (stage_before != G1_MIXED || g1->pool.allocated_count < allocated_before))
        return;
    tri_g1_collect_full(g1, G1_FULL_PARALLEL, cause);
    if (retry_allocation(g1, request))
        return;
    tri_g1_collect_full(g1, G1_FULL_MAXIMAL, cause);
    request->exhausted = !retry_allocation(g1, request);
}

static void collect_whole_heap(void *context) {
    const struct collection_call *const call = context;
    tri_g1_collect_full(call->g1, G1_FULL_PARALLEL, call->request->cause);
}

/* Blocks `m` until the running cycle has ended, or until `deadline_ns`. The ticket is read before `stage`,
 * and `cycle_ended` is notified after `stage` is written, so no notification is missed. */
static void wait_for_cycle(struct g1 *g1, struct tri_mutator *m, uint64_t deadline_ns) {
    const uint32_t ticket = tri_signal_ticket(&g1->cycle_ended);
    if (!g1_is_cycle_running(g1))
        return;
    tri_block(m);
    for (uint64_t now_ns = tri_now_ns();
         now_ns < deadline_ns && tri_signal_ticket(&g1->cycle_ended) == ticket &&
         !tri_cycle_is_steered(g1->heap);
         now_ns = tri_now_ns()) {
        const uint64_t check_ns = now_ns + BREAKPOINT_CHECK_INTERVAL_NS;
        tri_signal_wait(&g1->cycle_ended, ticket, check_ns < deadline_ns ? check_ns : deadline_ns);
    }
    tri_unblock(m);
}

/* Returns whether the allocation failed because mutators are throttled. It can then be retried. */
static bool wait_if_throttled(struct g1 *g1, struct tri_mutator *m) {
    tri_lock(&g1->lock);
    const uint64_t deadline_ns = g1->throttle_deadline_ns;
    tri_unlock(&g1->lock);
    if (!deadline_ns)
        return false;
    TRI_COVER("a late cycle throttles a mutator");
    const uint64_t start_ns = tri_now_ns();
    wait_for_cycle(g1, m, deadline_ns);
    tri_report_stall(g1->heap, "pacing", start_ns);
    tri_lock(&g1->lock);
    if (g1->throttle_deadline_ns == deadline_ns)
        g1->throttle_deadline_ns = 0;
    tri_unlock(&g1->lock);
    return true;
}

static void handle_collection_request(void *self, struct tri_request *request) {
    struct g1 *const g1 = self;
    struct collection_call call = {.g1 = g1, .request = request};
    if (request->size_words) {
        if (wait_if_throttled(g1, request->mutator))
            return;
        tri_stop_world_for_request(request, "G1CollectForAllocation", collect_for_allocation, &call);
        if (call.should_await_cycle)
            wait_for_cycle(g1, request->mutator, TRI_NEVER);
    } else if (!(request->is_explicit && g1->options.explicit_is_concurrent)) {
        tri_stop_world_for_request(request, "G1CollectFull", collect_whole_heap, &call);
    } else {
        /* An earlier snapshot may contain objects that are garbage now, so wait for a later one. */
        for (const uint64_t earlier_snapshot_count = g1->started_snapshot_count;
             g1->completed_snapshot_count <= earlier_snapshot_count;)
            tri_cycle_await(request->mutator);
    }
}

static bool is_cycle_due(void *self) {
    return g1_get_stage(self) == G1_MARKING;
}

/* ---- Creation and queries ---- */

static bool create_g1(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct g1 *const g1 = self;
    struct tri_settings *const settings = tri_heap_settings(heap);
    size_t region_words;
    g1->heap = heap;
    if (!tri_g1_configure(g1, settings, &region_words, error) || !tri_g1_init_heap(g1, region_words, error) ||
        !tri_gang_init(&g1->gang, heap, TRI_GANG_OF_PAUSES, tri_flag_size(settings, "ParallelGCThreads"),
                       error) ||
        !tri_g1_init_evacuation(g1, error) || !tri_g1_init_marking(g1, settings, error) ||
        !tri_g1_init_full_gc(g1, error))
        return false;
    tri_g1_plan_next_pause(g1);
    g1->last_pause_end_ns = tri_now_ns();
    const size_t region_kib = region_words * TRI_WORD_BYTES / TRI_KIB;
    tri_log(heap, tri_make_null_gc_id(), TRI_LOG_INFO, "gc,heap", "Heap region size: %zu%c",
            region_kib < 1024 ? region_kib : region_kib / 1024, region_kib < 1024 ? 'K' : 'M');
    return true;
}

static void attach_mutator(void *self, struct tri_mutator *m) {
    struct g1 *const g1 = self;
    m->cards = g1_get_active_table(g1).states;
    m->region_words = g1_get_region_words(g1);
    tri_satb_attach(&g1->satb, m);
}

static void detach_mutator(void *self, struct tri_mutator *m) {
    tri_satb_detach(&((struct g1 *)self)->satb, m);
}

static struct tri_usage get_usage(const void *self) {
    const struct g1 *const g1 = self;
    return (struct tri_usage){__atomic_load_n(&g1->used_words, __ATOMIC_RELAXED) * TRI_WORD_BYTES,
                              tri_regions_get_committed_count(&g1->pool) * g1_get_region_words(g1) *
                                  TRI_WORD_BYTES};
}

static size_t get_nursery_words(const void *self) {
    const struct g1 *const g1 = self;
    return tri_min(g1->eden_target_words, g1->eden_target_regions * g1_get_region_words(g1));
}

static bool is_allocated(const void *self, tri_ref object) {
    const struct g1 *const g1 = self;
    const size_t index = tri_regions_get_index(&g1->pool, object.bits);
    return object.bits < g1->regions[index].top &&
           (g1_is_young(g1_get_role(g1, index)) || tri_bitmap_test(g1->starts, object.bits));
}

static enum tri_colour get_colour(const void *self, tri_ref object) {
    return tri_marker_colour(&((const struct g1 *)self)->marker, object);
}

static const char *const faults[] = {"satb-skip-on-atomic",         "weak-get-no-keepalive",
                                     "safepoint-inside-barrier",    "bulk-copy-no-barrier",
                                     "card-check-no-storeload",     "init-card-deferred-too-long",
                                     "publish-before-init",         "exit-drops-barrier-buffer",
                                     "attach-stale-marking-flag",   "overflow-restart-lost",
                                     "termination-no-recheck",      "eager-reclaim-on-mark-stack",
                                     "evac-fail-self-forward-left", "forward-twice",
                                     "redirty-races-region-free",   nullptr};

static const struct tri_flag_table *const flags[] = {&tri_generational_flags, &tri_resizing_flags,
                                                     &tri_concurrent_flags, &tri_g1_flags, nullptr};

const struct tri_collector tri_collector_g1 = {
    .name = "g1",
    .summary = "region-based and generational, with concurrent marking and a pause time goal",
    .log_name = "G1",
    .selected_by = "UseG1GC",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_GENERATIONAL | TRI_CONCURRENT | TRI_SNAPSHOT,
    .default_rank = 2,
    .flags = flags,
    .state_bytes = sizeof(struct g1),
    .create = create_g1,
    .attach = attach_mutator,
    .detach = detach_mutator,
    .refill = refill_tlab,
    .allocate = allocate_object,
    .allocated = on_object_allocated,
    .collect = handle_collection_request,
    .usage = get_usage,
    .survey = tri_g1_report_occupancy,
    .nursery_words = get_nursery_words,
    .cycle_due = is_cycle_due,
    .cycle = tri_g1_run_cycle,
    .background_task = tri_g1_refine_cards,
    .background_phase = &REFINE,
    .is_allocated = is_allocated,
    .is_remembered = tri_g1_is_remembered,
    .colour = get_colour,
    .check = tri_g1_check_invariants,
    /* Young and old garbage can keep each other alive until all of it has been promoted. */
    .garbage_lifetime = TRI_MAX_AGE + 2,
    .faults = faults,
};
