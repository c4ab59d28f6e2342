/* The full GC: a parallel sliding compaction.
 *
 * Each worker claims regions in ascending order and links them into a private chain. Objects slide towards
 * the start of their chain. No object moves between chains, so the chains are compacted in parallel, and each
 * leaves one partly filled region. */
#include "g1.h"

static const struct tri_phase FULL = {.name = "full", .title = "Pause Full", .is_complete = true};
static const struct tri_phase MARK = {.name = "mark", .title = "Phase 1: Mark live objects"};
static const struct tri_phase PLAN = {.name = "plan", .title = "Phase 2: Prepare for compaction"};
static const struct tri_phase ADJUST = {.name = "adjust-roots", .title = "Phase 3: Adjust pointers"};
static const struct tri_phase MOVE = {.name = "move", .title = "Phase 4: Compact heap"};

/* The compaction plan of one region. */
struct g1_region_plan {
    size_t next; /* The index of the next region in the chain, or 0. */
    bool begins_chain;
    enum g1_role role; /* After compaction. A humongous tail is G1_FREE until apply_new_roles. */
    size_t top;
};

struct full {
    struct g1 *g1;
    enum g1_full_kind kind;
    struct tri_dispenser regions;
};

/* A chain while it is being planned. */
struct chain {
    struct g1 *g1;
    size_t tail;             /* The index of the last region, or 0. */
    size_t next_destination; /* The first region with no objects assigned to it, or 0 if there is none yet. */
    size_t destination_index;     /* The region that is being filled, or 0. */
    struct tri_range destination; /* The unassigned words of that region. */
};

bool tri_g1_init_full_gc(struct g1 *g1, struct tri_error *error) {
    g1->region_plans = tri_heap_allocate_table(g1->heap, g1->pool.end * sizeof *g1->region_plans, error);
    if (!g1->region_plans ||
        !tri_marker_init(&g1->full_marker, g1->heap, g1->marker.marks, g1->gang.size, SIZE_MAX, error))
        return false;
    return tri_compactor_init(&g1->compactor, g1->heap, g1->marker.marks, g1->starts, error);
}

static void run_region_task(struct full *full, unsigned worker_count, tri_task_fn *task) {
    full->regions = tri_dispenser(tri_range(full->g1->pool.first, full->g1->pool.end));
    tri_gang_run(&full->g1->gang, worker_count, task, full);
}

static size_t claim_region(struct full *full) {
    struct tri_range indexes;
    return tri_dispense(&full->regions, 1, &indexes) ? indexes.start : 0;
}

/* Returns the words in which the objects of a region start. */
static struct tri_range get_source_range(const struct g1 *g1, size_t index) {
    return tri_range(g1_get_region_range(g1, index).start,
                     tri_min(g1->regions[index].top, g1_get_region_range(g1, index).end));
}

static void clear_bitmaps(void *context, unsigned) {
    const struct g1 *const g1 = ((struct full *)context)->g1;
    for (size_t index; (index = claim_region(context));) {
        tri_bitmap_wipe(g1->marker.marks, g1->regions[index].has_stale_marks ? g1_get_region_range(g1, index)
                                                                             : get_source_range(g1, index));
        g1->regions[index].has_stale_marks = false;
        tri_bitmap_wipe(g1->starts, get_source_range(g1, index));
    }
}

static void mark_live_objects(void *context) {
    struct full *const full = context;
    struct g1 *const g1 = full->g1;
    tri_marker_set_marks(&g1->full_marker, g1->marker.marks);
    tri_compactor_set_bitmaps(&g1->compactor, g1->marker.marks, g1->starts);
    run_region_task(full, g1->gang.size, clear_bitmaps);
    tri_marker_mark_heap(&g1->full_marker, &g1->gang, g1->gang.size,
                         (struct tri_marking_options){.compactor = &g1->compactor});
}

/* ---- Planning ---- */

static void append_region(struct chain *chain, size_t index) {
    chain->g1->region_plans[index].begins_chain = !chain->tail;
    if (chain->tail)
        chain->g1->region_plans[chain->tail].next = index;
    chain->tail = index;
    if (!chain->next_destination)
        chain->next_destination = index;
}

static size_t take_destination_region(struct chain *chain, enum g1_role role) {
    const size_t index = chain->next_destination;
    chain->g1->region_plans[index].role = role;
    chain->next_destination = chain->g1->region_plans[index].next;
    return index;
}

/* A region's live objects fit in that region, so the chain never runs out of destination regions. */
static void plan_regular_objects(struct chain *chain, size_t index) {
    struct g1 *const g1 = chain->g1;
    struct tri_range source = get_source_range(g1, index);
    append_region(chain, index);
    for (bool is_done = false; !is_done;) {
        is_done = tri_compactor_plan_range(&g1->compactor, &source, &chain->destination);
        if (chain->destination_index)
            g1->region_plans[chain->destination_index].top = chain->destination.start;
        if (!is_done) {
            chain->destination_index = take_destination_region(chain, G1_OLD);
            chain->destination = g1_get_region_range(g1, chain->destination_index);
        }
    }
}

/* Moves the object to the start of `chain->next_destination`. The regions that follow that one in the chain
 * must be contiguous in the heap. */
static void plan_humongous(struct chain *chain, size_t index) {
    struct g1 *const g1 = chain->g1;
    const size_t size_words = tri_range_words(g1_get_used_range(g1, index));
    const size_t region_count = tri_divide_up(size_words, g1_get_region_words(g1));
    for (size_t i = 0; i < region_count; i++)
        append_region(chain, index + i);
    const size_t first = take_destination_region(chain, G1_HUMONGOUS);
    for (size_t i = 1; i < region_count; i++)
        take_destination_region(chain, G1_FREE);
    struct tri_range source = get_source_range(g1, index);
    struct tri_range destination =
        tri_range(g1_get_region_range(g1, first).start, g1_get_region_range(g1, first).start + size_words);
    if (first != index)
        TRI_COVER("a humongous object moves");
    g1->region_plans[first].top = destination.end;
    tri_compactor_plan_range(&g1->compactor, &source, &destination);
}

static bool has_live_humongous(const struct g1 *g1, size_t index) {
    return g1_get_role(g1, index) >= G1_HUMONGOUS &&
           tri_bitmap_test(g1->marker.marks, g1->min_object_starts[index]);
}

/* In G1_FULL_PARALLEL each humongous object forms a separate chain, so it does not move. */
static void plan_chain(void *context, unsigned) {
    struct full *const full = context;
    struct g1 *const g1 = full->g1;
    struct chain chain = {.g1 = g1};
    for (size_t index; (index = claim_region(full));) {
        if (!tri_regions_is_committed(&g1->pool, index))
            continue;
        if (!has_live_humongous(g1, index))
            plan_regular_objects(&chain, index);
        else if (g1_get_role(g1, index) == G1_HUMONGOUS)
            plan_humongous(full->kind == G1_FULL_MAXIMAL ? &chain : &(struct chain){.g1 = g1}, index);
    }
}

static void plan_compaction(void *context) {
    struct full *const full = context;
    struct g1 *const g1 = full->g1;
    memset(g1->region_plans, 0, g1->pool.end * sizeof *g1->region_plans);
    if (full->kind == G1_FULL_MAXIMAL)
        tri_regions_resize(&g1->pool, g1->pool.end);
    run_region_task(full, full->kind == G1_FULL_MAXIMAL ? 1 : g1->gang.size, plan_chain);
}

/* ---- Moving ---- */

static void adjust_roots(void *context) {
    struct g1 *const g1 = ((struct full *)context)->g1;
    tri_compactor_adjust_roots(&g1->compactor, &g1->gang, g1->gang.size);
}

static void move_chains(void *context, unsigned) {
    const struct g1 *const g1 = ((struct full *)context)->g1;
    for (size_t first; (first = claim_region(context));)
        for (size_t index = g1->region_plans[first].begins_chain ? first : 0; index;
             index = g1->region_plans[index].next)
            tri_compactor_move_range(&g1->compactor, get_source_range(g1, index));
}

static void reset_plans(void *context, unsigned) {
    const struct g1 *const g1 = ((struct full *)context)->g1;
    for (size_t index; (index = claim_region(context));)
        tri_compactor_reset_range(&g1->compactor, get_source_range(g1, index));
}

static void move_objects(void *context) {
    struct full *const full = context;
    run_region_task(full, full->g1->gang.size, move_chains);
    run_region_task(full, full->g1->gang.size, reset_plans);
}

/* No region is young or tracked after a full GC, so no card needs scanning. */
static void clear_cards(struct g1 *g1) {
    for (size_t i = 0; i < TRI_COUNT(g1->card_tables); i++)
        tri_cards_drain_marked_parallel(&g1->gang, g1->gang.size, g1->card_tables[i],
                                        tri_get_card_groups(g1_get_heap_range(g1)), g1->unrefined_cards,
                                        (struct tri_bitmap){});
    tri_g1_clear_unrefined_cards(g1);
    tri_bitmap_wipe(g1->young_cards, tri_cards_over(g1_get_heap_range(g1)));
}

static void apply_new_roles(struct g1 *g1) {
    memset(g1->allocation_regions, 0, sizeof g1->allocation_regions);
    G1_EACH_REGION (g1, index) {
        const struct g1_region_plan *const plan = &g1->region_plans[index];
        tri_g1_untrack_region(g1, index);
        if (tri_regions_is_committed(&g1->pool, index))
            tri_g1_set_role(g1, index, plan->role,
                            plan->role == G1_FREE ? g1_get_region_range(g1, index).start : plan->top);
    }
    G1_EACH_REGION (g1, index)
        if (g1_get_role(g1, index) == G1_HUMONGOUS)
            tri_g1_set_humongous_roles(g1, g1_get_used_range(g1, index));
    tri_g1_recompute_used_words(g1);
}

static void run_full_gc(void *context) {
    struct g1 *const g1 = ((struct full *)context)->g1;
    size_t counts_before[G1_ROLE_COUNT];
    memcpy(counts_before, g1->region_counts, sizeof counts_before);
    g1->collection_count++;
    tri_g1_abort_marking(g1);
    tri_log(g1->heap, tri_get_pause_id(g1->heap), TRI_LOG_INFO, "gc,task",
            "Using %u workers of %u for full compaction", g1->gang.size, g1->gang.size);

    tri_step(g1->heap, &MARK, mark_live_objects, context);
    tri_step(g1->heap, &PLAN, plan_compaction, context);
    tri_step(g1->heap, &ADJUST, adjust_roots, context);
    tri_step(g1->heap, &MOVE, move_objects, context);

    clear_cards(g1);
    apply_new_roles(g1);
    tri_g1_resize_heap(g1, g1->pool.allocated_count * g1_get_region_words(g1));
    tri_g1_plan_next_pause(g1);
    g1->humongous_allocated_words = g1->stalled_request_words = 0;
    g1->throttle_deadline_ns = 0;
    g1->last_pause_end_ns = tri_now_ns();
    tri_g1_log_regions(g1, counts_before);
}

void tri_g1_collect_full(struct g1 *g1, enum g1_full_kind kind, const char *cause) {
    tri_collection(g1->heap, &FULL, cause, run_full_gc, &(struct full){.g1 = g1, .kind = kind});
}
