/* The concurrent cycle. It marks a snapshot (SATB) of the old and humongous regions, to measure how much of
 * each is live.
 *
 * The snapshot is taken at the end of a young pause, and contains the objects below each region's `tams`. Its
 * roots are the heap's roots and every object in a survivor region. While the concurrent workers trace it,
 * mutators log each reference that they overwrite, so every object that was reachable in the snapshot is
 * marked.
 *
 * An object that is promoted, or allocated as humongous, during marking lies above `tams`. The thread that
 * creates it sets its mark, and it needs no scan. After remark, `marker.marks` therefore has a bit for
 * exactly those old objects that may be live. Remark swaps that bitmap with `starts`, which discards all dead
 * objects at once, so there is no sweep. */
#include "g1.h"

static const char MARKING_TAGS[] = "gc,marking";

static const struct tri_phase START = {.name = "start", .safepoint = "G1CollectForAllocation"};
static const struct tri_phase CYCLE = {.name = "cycle", .title = "Concurrent Cycle", .tags = "gc"};
static const struct tri_phase CLEAR_COUNTS = {
    .name = "clear-counts", .title = "Concurrent Clear Claimed Marks", .tags = MARKING_TAGS};
static const struct tri_phase ROOT_REGIONS = {
    .name = "root-regions", .title = "Concurrent Scan Root Regions", .tags = MARKING_TAGS};
static const struct tri_phase MARK = {
    .name = "mark", .title = "Concurrent Mark From Roots", .tags = MARKING_TAGS};
static const struct tri_phase PRECLEAN = {
    .name = "preclean", .title = "Concurrent Preclean", .tags = MARKING_TAGS};
static const struct tri_phase REMARK = {
    .name = "remark", .title = "Pause Remark", .safepoint = "CGC_Operation"};
static const struct tri_phase REBUILD = {
    .name = "rebuild", .title = "Concurrent Rebuild Remembered Sets", .tags = MARKING_TAGS};
static const struct tri_phase CLEANUP = {
    .name = "cleanup", .title = "Pause Cleanup", .safepoint = "CGC_Operation"};
static const struct tri_phase CLEAR_MARKS = {
    .name = "clear-marks", .title = "Concurrent Cleanup for Next Mark", .tags = MARKING_TAGS};

/* Excludes every region from marking. The marker requires nonzero limits. */
static void reset_tams(struct g1 *g1) {
    for (size_t index = 0; index < g1->pool.end; index++)
        g1->tams[index] = tri_max(g1_get_region_range(g1, index).start, 1);
}

bool tri_g1_init_marking(struct g1 *g1, struct tri_settings *settings, struct tri_error *error) {
    struct tri_heap *const heap = g1->heap;
    g1->tams = tri_heap_allocate_table(heap, g1->pool.end * sizeof *g1->tams, error);
    if (!g1->tams)
        return false;
    reset_tams(g1);
    struct tri_marker_config config = {.worker_count = g1->gang.size,
                                       .max_stack_tasks = tri_flag_size(settings, "MarkStackSizeMax"),
                                       .mark_limits = g1->tams,
                                       .region_words = g1_get_region_words(g1)};
    return tri_bitmap_of_words(&config.marks, heap, error) &&
           tri_bitmap_init_for_cards(&g1->cards_to_rebuild, heap, error) &&
           tri_marker_init_with_config(&g1->marker, heap, &config, error) &&
           tri_satb_init(&g1->satb, &g1->marker, tri_flag_size(settings, "G1SATBBufferSize"), error) &&
           tri_gang_init(&g1->concurrent_gang, heap, TRI_GANG_OF_CYCLES,
                         tri_flag_size(settings, "ConcGCThreads"), error);
}

/* ---- Starting ---- */

void tri_g1_take_snapshot(struct g1 *g1) {
    G1_EACH_REGION (g1, index)
        if (g1_get_role(g1, index) >= G1_OLD)
            g1->tams[index] = g1->regions[index].top;
    /* The pinned space lies below the first region. */
    for (size_t index = 0; index < g1->pool.first; index++)
        g1->tams[index] = g1_get_region_range(g1, index).end;
    tri_marker_begin(&g1->marker, g1_get_heap_range(g1).end);
    tri_shade_roots(&g1->marker, &(struct tri_root_cursor){.scope = g1->options.snapshot_roots});
    g1->root_regions = tri_dispenser(tri_range(g1->pool.first, g1->pool.end));
    tri_satb_start(&g1->satb);
    g1->started_snapshot_count++;
    g1->marking_mutator_ns = 0;
    g1->snapshot_old_regions = g1_count_old_regions(g1);
    g1_set_stage(g1, G1_MARKING);
    tri_cycle_nudge(g1->heap);
    TRI_MILESTONE(g1->heap, TRI_MARKING_BEGAN);
}

/* Claims and scans one survivor region. Returns false if none remains. */
static bool scan_root_region(struct g1 *g1) {
    for (struct tri_range indexes; tri_dispense(&g1->root_regions, 1, &indexes);)
        if (g1_get_role(g1, indexes.start) == G1_SURVIVOR) {
            tri_shade_from_range(&g1->marker, g1_get_used_range(g1, indexes.start), TRI_KEEP_WEAK);
            return true;
        }
    return false;
}

static void scan_root_regions_in_pause(void *self, unsigned) {
    while (scan_root_region(self))
        TRI_COVER("a young pause scans a root region");
}

/* A young pause moves the survivors, so it first scans the root regions that are still unclaimed.
 */
void tri_g1_finish_root_regions(struct g1 *g1) {
    if (g1->root_regions.next < g1->root_regions.end)
        tri_gang_run(&g1->gang, g1->gang.size, scan_root_regions_in_pause, g1);
}

static void scan_root_regions_concurrently(void *self, unsigned) {
    while (tri_yield(((struct g1 *)self)->heap) && scan_root_region(self))
        continue;
}

/* Takes the snapshot for an explicitly requested cycle, unless a young pause has just taken one. */
static void run_concurrent_start(void *self) {
    struct g1 *const g1 = self;
    if (g1_get_stage(g1) == G1_MARKING)
        return;
    tri_g1_drop_candidates(g1);
    g1_set_stage(g1, G1_START_REQUESTED);
    tri_g1_collect_young(g1, tri_get_cycle_cause(g1->heap));
}

/* ---- Marking ---- */

static void clear_counts(void *self) {
    tri_marker_clear_counts(&((struct g1 *)self)->marker);
}

static void scan_root_regions(void *self) {
    struct g1 *const g1 = self;
    tri_gang_run(&g1->concurrent_gang, g1->concurrent_gang.size, scan_root_regions_concurrently, g1);
}

static void mark_snapshot(void *self) {
    struct g1 *const g1 = self;
    tri_marker_trace(&g1->marker, &g1->concurrent_gang, g1->concurrent_gang.size, tri_satb_mark_buffers,
                     &g1->satb);
}

static void drain_satb_buffers(void *self) {
    struct g1 *const g1 = self;
    tri_satb_converge(&g1->satb, &g1->concurrent_gang);
}

static void stop_marking(struct g1 *g1) {
    tri_satb_stop(&g1->satb);
    reset_tams(g1);
    g1->root_regions = tri_dispenser(tri_range(0, 0));
    g1->completed_snapshot_count = g1->started_snapshot_count;
}

void tri_g1_abort_marking(struct g1 *g1) {
    tri_cycle_abandon(g1->heap);
    /* The full GC counts as a snapshot, which releases mutators that are waiting for an explicit cycle. */
    g1->started_snapshot_count++;
    stop_marking(g1);
    tri_g1_drop_candidates(g1);
    g1_set_stage(g1, G1_YOUNG_ONLY);
    tri_signal_raise(&g1->cycle_ended);
}

/* ---- Finishing ---- */

static struct tri_liveness get_marked_liveness(const struct g1 *g1, size_t index) {
    return g1->tams[index] > g1_get_region_range(g1, index).start
               ? tri_marker_get_liveness(&g1->marker, index)
               : (struct tri_liveness){};
}

/* For sizing the heap. Objects above `tams` are excluded, because their amount reflects the promotion rate
 * rather than the live data. */
static size_t count_snapshot_live_words(const struct g1 *g1, size_t index) {
    const size_t unit_words = g1_get_role(g1, index) == G1_HUMONGOUS ? g1_get_region_words(g1) : 1;
    return tri_round_up(get_marked_liveness(g1, index).words, unit_words);
}

static struct tri_liveness compute_liveness(const struct g1 *g1, size_t index) {
    const struct tri_range above_tams = tri_range(g1->tams[index], g1->regions[index].top);
    struct tri_liveness live = get_marked_liveness(g1, index);
    live.words += tri_range_words(above_tams);
    if (tri_range_words(above_tams))
        live.object_count += g1_is_old(g1_get_role(g1, index)) ? tri_bitmap_count(g1->starts, above_tams) : 1;
    return live;
}

/* Frees the region if it has no live objects, and otherwise decides whether to start tracking it. Returns
 * whether its remembered set must be rebuilt. */
static bool classify_region(struct g1 *g1, size_t index) {
    struct g1_region *const region = &g1->regions[index];
    region->has_stale_marks = true;
    region->live = compute_liveness(g1, index);
    if (!region->live.words) {
        tri_g1_free_region(g1, index);
        return false;
    }
    if (!tri_g1_is_data_region(g1, index))
        tri_bitmap_fill(g1->cards_to_rebuild, tri_cards_over(g1_get_used_range(g1, index)));
    if (region->tracking != G1_UNTRACKED ||
        !(g1_is_old(g1_get_role(g1, index)) ? tri_g1_should_track_region(g1, index)
                                            : tri_g1_is_data_region(g1, index)))
        return false;
    region->tracking = G1_REBUILDING;
    return true;
}

static void finish_marking(void *self) {
    struct g1 *const g1 = self;
    tri_satb_finish(&g1->satb, &g1->gang);

    const struct tri_bitmap marks = g1->marker.marks;
    tri_marker_set_marks(&g1->marker, g1->starts);
    g1->starts = marks;
    g1_set_stage(g1, G1_FINISHING);

    const struct tri_range cards = tri_cards_over(g1_get_heap_range(g1));
    bool needs_rebuild = false;
    size_t live_words = 0;
    /* Retire the old allocation regions, because they may be freed or become candidates. */
    g1->allocation_regions[G1_OLD] = g1->allocation_regions[G1_OLD_DATA] = 0;
    tri_bitmap_wipe(g1->cards_to_rebuild, cards);
    G1_EACH_REGION (g1, index)
        if (g1_is_old(g1_get_role(g1, index)) || g1_get_role(g1, index) == G1_HUMONGOUS) {
            live_words += count_snapshot_live_words(g1, index);
            needs_rebuild |= classify_region(g1, index);
        }
    if (!needs_rebuild)
        tri_bitmap_wipe(g1->cards_to_rebuild, cards);
    stop_marking(g1);
    tri_g1_recompute_used_words(g1);
    tri_g1_resize_heap(g1, live_words);
    tri_g1_update_eden_target(g1);
}

static void choose_candidates(void *self) {
    struct g1 *const g1 = self;
    G1_EACH_REGION (g1, index)
        if (g1->regions[index].tracking == G1_REBUILDING)
            g1->regions[index].tracking = G1_TRACKED;
    tri_g1_rank_candidates(g1);
    if (!tri_g1_retain_candidates(g1))
        tri_g1_ihop_record_marking(&g1->ihop,
                                   g1->marking_mutator_ns + (tri_now_ns() - g1->last_pause_end_ns));
    tri_g1_update_eden_target(g1);
}

static void clear_marks(void *self) {
    struct g1 *const g1 = self;
    G1_EACH_REGION (g1, index)
        if (g1->regions[index].has_stale_marks) {
            if (!tri_bitmap_wipe_yielding(g1->marker.marks, g1->heap, g1_get_region_range(g1, index)))
                return;
            g1->regions[index].has_stale_marks = false;
        }
    g1_set_stage(g1, g1->candidate_count ? G1_PREPARE_MIXED : G1_YOUNG_ONLY);
    tri_signal_raise(&g1->cycle_ended);
}

static double get_uptime_s(const struct g1 *g1) {
    return (double)tri_heap_get_uptime_ns(g1->heap) / 1e9;
}

static void run_marking_phases(void *self) {
    struct g1 *const g1 = self;
    struct tri_heap *const heap = g1->heap;
    tri_concurrent(heap, &CLEAR_COUNTS, clear_counts, g1);
    tri_concurrent(heap, &ROOT_REGIONS, scan_root_regions, g1);

    const double start_s = get_uptime_s(g1);
    tri_log(heap, tri_get_cycle_id(heap), TRI_LOG_INFO, MARKING_TAGS, "Concurrent Mark (%.3fs)", start_s);
    tri_concurrent(heap, &MARK, mark_snapshot, g1);
    tri_concurrent(heap, &PRECLEAN, drain_satb_buffers, g1);
    const double end_s = get_uptime_s(g1);
    tri_log(heap, tri_get_cycle_id(heap), TRI_LOG_INFO, MARKING_TAGS, "Concurrent Mark (%.3fs, %.3fs) %.3fms",
            start_s, end_s, (end_s - start_s) * 1e3);

    tri_pause(heap, &REMARK, finish_marking, g1);
    tri_concurrent(heap, &REBUILD, tri_g1_rebuild_remsets, g1);
    tri_pause(heap, &CLEANUP, choose_candidates, g1);
    tri_concurrent(heap, &CLEAR_MARKS, clear_marks, g1);
    if (!tri_yield(heap))
        tri_log(heap, tri_get_cycle_id(heap), TRI_LOG_INFO, MARKING_TAGS, "Concurrent Mark Abort");
}

void tri_g1_run_cycle(void *self) {
    struct g1 *const g1 = self;
    if (g1_get_stage(g1) != G1_MARKING)
        tri_cycle_stop_world(g1->heap, &START, run_concurrent_start, g1);
    tri_concurrent(g1->heap, &CYCLE, run_marking_phases, g1);
}
