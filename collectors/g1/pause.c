/* Young and mixed pauses. Every reference into the collection set from outside it is in a root, a dirty card,
 * `young_cards` or the remembered set of a collected region. The pause merges the last three into
 * `unrefined_cards`, so that it scans each card once. */
#include "g1.h"

static const struct tri_phase NORMAL = {.name = "young", .title = "Pause Young (Normal)"};
static const struct tri_phase CONCURRENT_START = {.name = "young-concurrent-start",
                                                  .title = "Pause Young (Concurrent Start)"};
static const struct tri_phase PREPARE_MIXED = {.name = "young-prepare-mixed",
                                               .title = "Pause Young (Prepare Mixed)"};
static const struct tri_phase MIXED = {.name = "young-mixed", .title = "Pause Young (Mixed)"};
static const struct tri_phase PREPARE = {.name = "prepare"};
static const struct tri_phase EVACUATE = {.name = "evacuate"};
static const struct tri_phase FINISH = {.name = "finish"};

/* Larger PLABs acquire `lock` less often, but waste more memory at the end of a pause. */
constexpr size_t PLABS_PER_REGION = TRI_BATCH(16, 4);
constexpr size_t MAX_PLAB_WORDS = 16384;

/* A humongous object whose remembered set has more cards than this is probably live, so pauses do not scan
 * those cards to try to reclaim it. */
constexpr size_t MAX_EAGER_CARDS = TRI_BATCH(64, 2);

/* The weight of a new sample in `dirty_cards_per_word`. */
constexpr double DIRTYING_WEIGHT = 0.3;

struct pause {
    struct g1 *g1;
    enum g1_stage stage; /* At the start of the pause. */
    size_t young_words;
    size_t eden_words; /* The part of `young_words` that is in eden. */
    double young_cards;
    struct g1_collection_cost old_cost; /* Of the old regions in the collection set. */
    size_t scanned_cards;
    struct tri_evacuation_totals totals;
};

/* ---- The evacuator's hooks ---- */

static struct tri_range allocate_buffer(void *context, unsigned, enum tri_destination destination,
                                        size_t min_words, size_t max_words) {
    struct g1 *const g1 = context;
    const bool is_survivor = !tri_is_old_destination(destination);
    tri_lock(&g1->lock);
    const struct tri_range buffer =
        tri_g1_allocate_words(g1,
                              is_survivor                      ? G1_SURVIVOR
                              : destination == TRI_TO_OLD_DATA ? G1_OLD_DATA
                                                               : G1_OLD,
                              min_words, max_words, is_survivor ? g1->survivor_region_limit : SIZE_MAX);
    const struct tri_range region = g1_get_region_range(g1, tri_regions_get_index(&g1->pool, buffer.start));
    if (is_survivor && buffer.start && buffer.start == region.start)
        tri_evacuator_set_attributes(&g1->evacuator, region, TRI_REGION_SURVIVOR);
    tri_unlock(&g1->lock);
    return buffer;
}

/* Marking scans survivor regions linearly as root regions, so their gaps need fillers. Old objects are found
 * through `starts`. */
static void retire_buffer(void *context, unsigned, enum tri_destination destination,
                          struct tri_range unused) {
    if (!tri_is_old_destination(destination))
        tri_write_filler(((struct g1 *)context)->objects, unused);
}

/* The evacuator calls this for each reference into a tracked region that it finds. */
static void record_edge(void *context, const tri_slot *slot, tri_ref target) {
    struct g1 *const g1 = context;
    const size_t index = tri_regions_get_index(&g1->pool, target.bits);
    const size_t slot_word = tri_get_slot_word(g1->objects, slot);
    if (__atomic_load_n(&g1->regions[index].is_eager_reclaim_candidate, __ATOMIC_RELAXED))
        __atomic_store_n(&g1->regions[index].is_eager_reclaim_candidate, false, __ATOMIC_RELAXED);
    if (tri_range_contains(g1_get_heap_range(g1), slot_word) &&
        !(g1->evacuator.region_attributes[tri_regions_get_index(&g1->pool, slot_word)] & TRI_REGION_SURVIVOR))
        tri_g1_remember_slot(g1, slot_word, index);
}

bool tri_g1_init_evacuation(struct g1 *g1, struct tri_error *error) {
    const struct tri_evacuator_config config = {.region_words = g1_get_region_words(g1),
                                                .worker_count = g1->gang.size,
                                                .hooks = {g1, allocate_buffer, retire_buffer, record_edge},
                                                .card_state = TRI_CARD_DIRTY};
    return tri_evacuator_init(&g1->evacuator, g1->heap, &config, error);
}

/* ---- Choosing the collection set ---- */

static void gather_cards(struct pause *pause) {
    struct g1 *const g1 = pause->g1;
    const struct g1_card_counts counts = tri_g1_gather_cards(g1);
    const size_t unrefined_regions = g1->region_counts[G1_EDEN] - g1->last_refinement_eden_regions;
    if (unrefined_regions)
        tri_average_add(&g1->dirty_cards_per_word,
                        (double)counts.dirty / (double)(unrefined_regions * g1_get_region_words(g1)),
                        DIRTYING_WEIGHT);
    pause->young_cards = (double)counts.total;
}

static struct g1_collection_cost predict_total_cost(const struct pause *pause) {
    const struct g1_model *const model = &pause->g1->model;
    struct g1_collection_cost cost = pause->old_cost;
    cost.work.cards += pause->young_cards;
    cost.work.copy_units += tri_g1_predict_young_work(model, pause->young_words).copy_units;
    cost.copied_words += (size_t)(tri_g1_predict_survival_rate(model) * (double)pause->young_words);
    return cost;
}

/* Remembered sets overlap, so each region is charged only for the cards that it adds. */
static void choose_old_regions(struct pause *pause) {
    struct g1 *const g1 = pause->g1;
    for (size_t index; (index = tri_g1_pop_candidate(g1, predict_total_cost(pause)));) {
        g1->regions[index].in_collection_set = true;
        pause->old_cost.work.cards +=
            (double)tri_remset_merge_cards(&g1->remsets, index, g1->unrefined_cards);
        pause->old_cost.work.copy_units += tri_g1_predict_region_work(g1, index).copy_units;
        pause->old_cost.copied_words += g1->regions[index].live.words;
        pause->old_cost.old_region_count++;
    }
    tri_log(g1->heap, tri_get_pause_id(g1->heap), TRI_LOG_DEBUG, "gc,ergo,cset",
            "Old regions chosen: %zu, left: %zu", pause->old_cost.old_region_count, g1->candidate_count);
}

/* Also chooses the candidates for eager reclamation. An object with slots is never one, because concurrent
 * marking may still need to scan it to reach the rest of the snapshot. */
static void set_region_attributes(struct g1 *g1) {
    G1_EACH_REGION (g1, index) {
        struct g1_region *const region = &g1->regions[index];
        region->is_eager_reclaim_candidate = region->tracking == G1_TRACKED &&
                                             g1_get_role(g1, index) == G1_HUMONGOUS &&
                                             tri_g1_is_data_region(g1, index) &&
                                             tri_remset_count_cards(&g1->remsets, index) <= MAX_EAGER_CARDS;
        if (region->is_eager_reclaim_candidate)
            tri_remset_merge_cards(&g1->remsets, index, g1->unrefined_cards);
        unsigned attributes = region->tracking != G1_UNTRACKED ? TRI_REGION_TRACKED : 0;
        if (region->in_collection_set)
            attributes =
                TRI_REGION_COLLECTED | (g1_is_young(g1_get_role(g1, index)) ? 0 : TRI_REGION_TENURED);
        tri_evacuator_set_attributes(&g1->evacuator, g1_get_region_range(g1, index), attributes);
    }
}

static void prepare_collection_set(void *context) {
    struct pause *const pause = context;
    struct g1 *const g1 = pause->g1;
    tri_g1_finish_root_regions(g1);
    G1_EACH_REGION (g1, index)
        if (g1_is_young(g1_get_role(g1, index))) {
            g1->regions[index].in_collection_set = true;
            const size_t used_words = tri_range_words(g1_get_used_range(g1, index));
            pause->young_words += used_words;
            pause->eden_words += g1_get_role(g1, index) == G1_EDEN ? used_words : 0;
        }
    gather_cards(pause);
    g1->reclaimed_words = 0;
    if (pause->stage == G1_MIXED)
        choose_old_regions(pause);
    set_region_attributes(g1);
    pause->scanned_cards = tri_g1_filter_and_count_cards(g1);
    tri_report_prediction(g1->heap,
                          (uint64_t)tri_g1_predict_pause_ns(&g1->model, predict_total_cost(pause).work));
}

/* ---- Evacuation ---- */

static void evacuate_collection_set(void *context) {
    struct pause *const pause = context;
    struct g1 *const g1 = pause->g1;
    struct tri_evacuator *const evacuator = &g1->evacuator;
    g1->allocation_regions[G1_EDEN] = g1->allocation_regions[G1_SURVIVOR] = 0;
    g1->survivor_region_limit = g1->region_counts[G1_SURVIVOR] + g1->max_survivor_regions;
    const size_t plab_words = tri_min(g1_get_region_words(g1) / PLABS_PER_REGION, MAX_PLAB_WORDS);
    const struct tri_evacuation_options options = {
        .starts = g1->starts,
        .cards = g1_get_active_table(g1),
        .survivor_lab_words = plab_words,
        .old_lab_words = plab_words,
        .tenuring_threshold = g1->tenuring.threshold,
        .marks = pause->stage == G1_MARKING ? g1->marker.marks : (struct tri_bitmap){}};
    pause->totals =
        tri_evacuate_regions(evacuator, &g1->gang, g1->gang.size,
                             tri_g1_make_card_walk(g1, g1->unrefined_cards, g1_get_heap_range(g1)), &options);
}

/* A region in which evacuation failed keeps its self-forwarded objects and becomes old. */
static void free_collection_set(void *context) {
    const struct pause *const pause = context;
    struct g1 *const g1 = pause->g1;
    tri_g1_clear_unrefined_cards(g1);
    G1_EACH_REGION (g1, index) {
        struct g1_region *const region = &g1->regions[index];
        if (region->in_collection_set && pause->totals.failed_words &&
            tri_evacuator_restore_self_forwarded(&g1->evacuator, g1_get_used_range(g1, index))) {
            if (pause->stage == G1_MARKING) {
                TRI_COVER("evacuation fails during marking");
                tri_bitmap_merge(g1->marker.marks, g1->starts, g1_get_used_range(g1, index));
            }
            tri_g1_untrack_region(g1, index);
            tri_g1_set_role(g1, index, G1_OLD, region->top);
        } else if (region->in_collection_set || region->is_eager_reclaim_candidate) {
            if (region->is_eager_reclaim_candidate)
                TRI_COVER("a humongous object is reclaimed eagerly");
            tri_g1_free_region(g1, index);
        }
        region->in_collection_set = region->is_eager_reclaim_candidate = false;
    }
    tri_g1_recompute_used_words(g1);
    if (pause->stage == G1_START_REQUESTED)
        tri_g1_take_snapshot(g1);
}

/* ---- Updating the policy ---- */

/* Adds the pause to the model, and returns the number of young words that it promoted. */
static size_t record_measurements(const struct pause *pause, uint64_t evacuate_ns, uint64_t pause_ns) {
    const struct tri_evacuation_totals *const totals = &pause->totals;
    const size_t promoted_words =
        tri_saturating_sub(totals->promoted_words + totals->failed_words, pause->old_cost.copied_words);
    const size_t survivor_words = tri_ages_sum_words(&totals->ages);
    const double copy_units = tri_g1_compute_copy_units(
        survivor_words + totals->promoted_words + totals->failed_words, totals->object_count);

    double busy_ns = 1;
    for (size_t subphase = 0; subphase < TRI_EVACUATION_SUBPHASE_COUNT; subphase++)
        busy_ns += (double)totals->subphase_ns[subphase];
    const double wall_to_busy_ratio = (double)evacuate_ns / busy_ns;
    const struct g1_sample sample = {
        .young_words = pause->young_words,
        .survived_words = survivor_words + promoted_words,
        .young_work = {pause->young_cards, copy_units > pause->old_cost.work.copy_units
                                               ? copy_units - pause->old_cost.work.copy_units
                                               : 0},
        .total_work = {(double)pause->scanned_cards, copy_units},
        .card_ns = wall_to_busy_ratio * (double)totals->subphase_ns[TRI_EVACUATION_CARDS],
        .copy_ns = wall_to_busy_ratio * (double)(totals->subphase_ns[TRI_EVACUATION_COPYING] +
                                                 totals->subphase_ns[TRI_EVACUATION_TERMINATION]),
        .pause_ns = (double)pause_ns,
    };
    tri_g1_record_sample(&pause->g1->model, &sample);
    return promoted_words;
}

static void advance_stage(struct g1 *g1, enum g1_stage stage) {
    if (stage == G1_PREPARE_MIXED)
        tri_g1_ihop_record_marking(&g1->ihop, g1->marking_mutator_ns);
    if (stage == G1_PREPARE_MIXED || stage == G1_MIXED)
        g1_set_stage(g1, tri_g1_retain_candidates(g1) ? G1_MIXED : G1_YOUNG_ONLY);
    tri_g1_plan_next_pause(g1);
    if (tri_g1_should_start_marking(g1, 0))
        g1_set_stage(g1, G1_START_REQUESTED);
}

/* If eden is less than a region, copying a whole survivor region repeatedly would dominate the pauses. */
static size_t get_survivor_capacity_words(const struct g1 *g1) {
    return g1->eden_target_words < g1_get_region_words(g1)
               ? g1->eden_target_words
               : g1->max_survivor_regions * g1_get_region_words(g1);
}

/* ---- The pause ---- */

static void log_step(struct tri_heap *heap, const char *title, uint64_t duration_ns) {
    tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc,phases", "  %s: %.1fms", title,
            (double)duration_ns / 1e6);
}

static void run_pause(void *context) {
    struct g1 *const g1 = context;
    struct tri_heap *const heap = g1->heap;
    const uint64_t start_ns = tri_now_ns();
    struct pause pause = {.g1 = g1, .stage = g1_get_stage(g1)};
    size_t counts_before[G1_ROLE_COUNT];
    memcpy(counts_before, g1->region_counts, sizeof counts_before);
    g1->collection_count++;
    g1->eden_regions_since_marking += g1->region_counts[G1_EDEN];
    g1->model.is_tracking = pause.stage > G1_MARKING;
    tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc,task", "Using %u workers of %u for evacuation",
            g1->gang.size, g1->gang.size);

    const uint64_t prepare_ns = tri_step(heap, &PREPARE, prepare_collection_set, &pause);
    const uint64_t evacuate_ns = tri_step(heap, &EVACUATE, evacuate_collection_set, &pause);
    const uint64_t finish_ns = tri_step(heap, &FINISH, free_collection_set, &pause);

    if (pause.totals.failed_words)
        tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc", "To-space exhausted");
    tri_g1_record_pause(g1, start_ns, pause.eden_words,
                        record_measurements(&pause, evacuate_ns, tri_now_ns() - start_ns));
    advance_stage(g1, pause.stage);
    tri_tenuring_update_threshold(&g1->tenuring, heap, &pause.totals.ages, get_survivor_capacity_words(g1));
    g1->throttle_deadline_ns =
        tri_g1_is_cycle_behind(g1) ? start_ns + (uint64_t)g1->options.pause_goal_ns : 0;
    log_step(heap, "Pre Evacuate Collection Set", prepare_ns);
    log_step(heap, "Evacuate Collection Set", evacuate_ns);
    log_step(heap, "Post Evacuate Collection Set", finish_ns);
    log_step(heap, "Other", tri_now_ns() - start_ns - prepare_ns - evacuate_ns - finish_ns);
    tri_g1_log_regions(g1, counts_before);
}

void tri_g1_collect_young(struct g1 *g1, const char *cause) {
    static const struct tri_phase *const phases[] = {
        [G1_YOUNG_ONLY] = &NORMAL, [G1_START_REQUESTED] = &CONCURRENT_START, [G1_MARKING] = &NORMAL,
        [G1_FINISHING] = &NORMAL,  [G1_PREPARE_MIXED] = &PREPARE_MIXED,      [G1_MIXED] = &MIXED,
    };
    tri_collection(g1->heap, phases[g1_get_stage(g1)], cause, run_pause, g1);
}
