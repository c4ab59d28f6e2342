/* The concurrent cycle: mostly-parallel marking (Boehm, Demers and Shenker 1991) of the old generation, in
 * the generational form of Printezis and Detlefs (2000).
 *
 * Invariant: during marking, every reference from a black object to a white one is in a card that is dirty,
 * or set in `mod_union`, or set in `rescan_cards`. Without the card mark, this interleaving would lose an
 * object:
 *
 *     mutator: x = grey.f; grey.f = null; black.f = x        marker: scans grey, never reaches x, frees it
 *
 * The invariant does not cover roots, pinned objects or young objects, so the remark pause scans all of those
 * again, together with the cards. Every young object counts as live. An object that enters old during marking
 * is marked at once. It is scanned from its dirty cards if it was allocated there, or as a grey object if it
 * was promoted. */
#include "cms.h"

static const struct tri_phase INITIAL_MARK = {
    .name = "initial-mark", .title = "Pause Initial Mark", .safepoint = "CMS_Initial_Mark"};
static const struct tri_phase MARK = {.name = "mark", .title = "Concurrent Mark"};
static const struct tri_phase PRECLEAN = {.name = "preclean", .title = "Concurrent Preclean"};
static const struct tri_phase ABORTABLE_PRECLEAN = {.name = "abortable-preclean",
                                                    .title = "Concurrent Abortable Preclean"};
static const struct tri_phase CARD_HANDSHAKE = {.name = "card-handshake"};
static const struct tri_phase REMARK = {
    .name = "remark", .title = "Pause Remark", .safepoint = "CMS_Final_Remark"};
static const struct tri_phase SWEEP = {.name = "sweep", .title = "Concurrent Sweep"};
static const struct tri_phase RESET = {.name = "reset", .title = "Concurrent Reset"};

/* Precleaning processes this many card groups between calls of tri_yield, which takes some tens of
 * microseconds. */
static constexpr size_t CARD_GROUPS_PER_YIELD = TRI_BATCH(2048, 1);

/* The sleep between rounds of the abortable preclean. A shorter sleep leaves fewer cards for the remark, but
 * takes more CPU time from the mutators. */
static constexpr uint64_t PRECLEAN_INTERVAL_NS = 100 * TRI_NS_PER_MS;

static struct tri_range get_old_span(const struct cms *cms) {
    return tri_free_space_span(&cms->generations.old);
}

static size_t get_eden_used_words(const struct cms *cms) {
    return tri_bump_space_get_used_words(&cms->generations.young[TRI_EDEN]);
}

/* ---- Roots, young objects and cards ---- */

/* The work that the workers of one phase claim from. */
struct sources {
    struct cms *cms;
    struct tri_root_cursor roots;
    struct tri_dispenser stripes[TRI_YOUNG_SPACE_COUNT];
    struct tri_card_walk cards;
};

static struct sources make_root_and_young_sources(struct cms *cms) {
    struct sources sources = {.cms = cms, .roots.scope = cms->options.root_scope};
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        sources.stripes[i] =
            tri_dispenser(tri_range(0, tri_bump_space_count_stripes(&cms->generations.young[i])));
    return sources;
}

static bool claim_young_stripe(struct sources *sources, struct tri_range *words) {
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        if (tri_dispense(&sources->stripes[i], 1, words)) {
            *words = tri_bump_space_get_stripe(&sources->cms->generations.young[i], words->start);
            return true;
        }
    return false;
}

/* The weak slots of young objects are skipped. The remark discovers those references. */
static void shade_roots_and_young(void *context, unsigned) {
    struct sources *const sources = context;
    tri_shade_roots(&sources->cms->marker, &sources->roots);
    for (struct tri_range words; claim_young_stripe(sources, &words);)
        tri_shade_from_range(&sources->cms->marker, words, TRI_SKIP_WEAK);
}

static void mark_from_cards(void *context, struct tri_mark_worker *worker) {
    tri_mark_from_cards(worker, &((struct sources *)context)->cards);
}

static void mark_from_all_sources(void *context, struct tri_mark_worker *worker) {
    struct sources *const sources = context;
    tri_mark_roots(worker, &sources->roots);
    for (struct tri_range words; claim_young_stripe(sources, &words);)
        tri_mark_from_range(worker, words);
    mark_from_cards(context, worker);
}

/* Moves the cards of `mod_union` to `rescan_cards`, which must be clear, by exchanging the two tables.
 * Scavenges continue to add cards to `mod_union`, and a preclean round must not consume those: their stores
 * may have come after the round's handshake, and may not be visible to its workers. */
static struct tri_card_walk swap_mod_union(struct cms *cms) {
    struct tri_generations *const generations = &cms->generations;
    const struct tri_bitmap cards = cms->mod_union;
    cms->mod_union = cms->rescan_cards;
    cms->rescan_cards = cards;
    return tri_make_card_walk(generations->objects, cards, generations->marks, get_old_span(cms));
}

/* Records the dirty cards of `card_groups` in the mod-union table, and keeps them for young collections. */
static void transition_dirty_cards(void *context, struct tri_range card_groups) {
    const struct cms *const cms = context;
    tri_cards_transition_dirty(cms->generations.cards, card_groups, TRI_CARD_REMEMBERED, cms->mod_union);
}

static void transition_all_dirty_cards(struct cms *cms, unsigned worker_count) {
    struct tri_generations *const generations = &cms->generations;
    tri_gang_run_range(&generations->gang, worker_count, tri_get_card_groups(get_old_span(cms)),
                       TRI_CARD_GROUPS_PER_CLAIM, transition_dirty_cards, cms);
}

static void clear_rescan_cards(const struct cms *cms) {
    tri_bitmap_wipe(cms->rescan_cards, tri_cards_over(get_old_span(cms)));
}

/* ---- Phases ---- */

static void mark_initial_roots(void *context) {
    struct cms *const cms = context;
    struct tri_generations *const generations = &cms->generations;
    cms->is_collecting = true;
    cms->is_marking = true;
    tri_marker_begin(&cms->marker, generations->old.reserved.end);

    /* No object is black yet, so the cards that were dirtied before this pause need no rescan. */
    transition_all_dirty_cards(cms, cms->options.initial_mark_worker_count);
    tri_bitmap_wipe(cms->mod_union, tri_cards_over(get_old_span(cms)));
    clear_rescan_cards(cms);

    struct sources sources = make_root_and_young_sources(cms);
    tri_gang_run(&generations->gang, cms->options.initial_mark_worker_count, shade_roots_and_young, &sources);
    TRI_MILESTONE(cms->heap, TRI_MARKING_BEGAN);
}

static void trace_old_generation(void *context) {
    struct cms *const cms = context;
    tri_marker_trace(&cms->marker, &cms->concurrent_gang, cms->concurrent_gang.size, nullptr, nullptr);
}

/* Rescans the cards that have been dirtied since the previous round. Returns false if the cycle has been
 * aborted.
 *
 * The barrier has no fence between a mutator's store and its card mark. The handshake between
 * cleaning the cards and scanning them replaces it: a store that precedes the handshake is visible to the
 * scan, and a later one dirties its card again. */
static bool run_preclean_round(struct cms *cms) {
    struct tri_dispenser claimer = tri_dispenser(tri_get_card_groups(get_old_span(cms)));
    for (struct tri_range card_groups; tri_dispense(&claimer, CARD_GROUPS_PER_YIELD, &card_groups);) {
        transition_dirty_cards(cms, card_groups);
        if (!tri_yield(cms->heap))
            return false;
    }
    struct sources sources = {.cms = cms, .cards = swap_mod_union(cms)};
    if (!(TRI_FAULT("card-check-no-storeload") ||
          tri_handshake(cms->heap, &CARD_HANDSHAKE, nullptr, nullptr)) ||
        !tri_marker_trace(&cms->marker, &cms->concurrent_gang, cms->concurrent_gang.size, mark_from_cards,
                          &sources))
        return false;
    clear_rescan_cards(cms);
    return true;
}

static void preclean_cards(void *context) {
    run_preclean_round(context);
}

/* Delays the remark until eden is `remark_eden_percent` full. The remark then falls between two young
 * collections instead of directly after one, so that the pauses do not add up. */
static void preclean_until_remark_is_due(void *context) {
    struct cms *const cms = context;
    const uint64_t deadline_ns = tri_now_ns() + cms->options.max_preclean_ns;
    const size_t remark_eden_words =
        tri_generations_get_nursery_words(cms) * cms->options.remark_eden_percent / 100;
    for (bool is_first_round = true;
         get_eden_used_words(cms) < remark_eden_words && tri_now_ns() < deadline_ns; is_first_round = false) {
        if (!is_first_round && !run_preclean_round(cms))
            break;
        __atomic_store_n(&cms->remark_eden_words, remark_eden_words, __ATOMIC_RELAXED);
        if (!tri_cycle_sleep(cms->heap, tri_min(tri_now_ns() + PRECLEAN_INTERVAL_NS, deadline_ns)))
            break;
    }
    __atomic_store_n(&cms->remark_eden_words, SIZE_MAX, __ATOMIC_RELAXED);
}

static void finish_marking(void *context) {
    struct cms *const cms = context;
    struct tri_generations *const generations = &cms->generations;
    if (cms->options.scavenges_before_remark &&
        !tri_generations_collect_young(generations, "CMS Final Remark"))
        return; /* It became a full collection, which aborted the cycle. */

    transition_all_dirty_cards(cms, cms->options.remark_worker_count);
    struct sources sources = make_root_and_young_sources(cms);
    sources.cards = swap_mod_union(cms);
    tri_shade_pinned(&cms->marker);
    tri_marker_trace(&cms->marker, &generations->gang, cms->options.remark_worker_count,
                     mark_from_all_sources, &sources);
    if (cms->marker.overflow_pass_count)
        tri_log(cms->heap, tri_get_cycle_id(cms->heap), TRI_LOG_DEBUG, "gc,marking",
                "Mark stack overflowed: %zu extra passes", cms->marker.overflow_pass_count);
    TRI_MILESTONE(cms->heap, TRI_MARKING_ENDED);
    tri_marker_process_references(&cms->marker, &generations->gang);
    cms->is_marking = false;
    cms->marked_end = get_old_span(cms).end;
    tri_free_space_begin_sweep(&generations->old);
}

static void sweep_old_generation(void *context) {
    struct cms *const cms = context;
    while (tri_free_space_sweep(&cms->generations.old))
        if (!tri_yield(cms->heap))
            return;
    if (!tri_generations_resize_old_yielding(&cms->generations))
        return;
    cms->capacity_after_collection_words = tri_free_space_capacity_words(&cms->generations.old);
    cms->is_collecting = false;
    tri_cms_trigger_record_cycle_time(&cms->trigger, tri_now_ns() - cms->cycle_start_ns);
}

static void clear_marks(void *context) {
    const struct cms *const cms = context;
    tri_bitmap_wipe_yielding(cms->generations.marks, cms->heap,
                             tri_range(cms->generations.old.reserved.start, cms->marked_end));
}

void tri_cms_run_cycle(void *self) {
    struct cms *const cms = self;
    struct tri_heap *const heap = cms->heap;
    const struct tri_free_space *const old = &cms->generations.old;
    const size_t before_words = tri_free_space_used_words(old);
    cms->cycle_start_ns = tri_now_ns();

    tri_pause(heap, &INITIAL_MARK, mark_initial_roots, cms);
    tri_concurrent(heap, &MARK, trace_old_generation, cms);
    if (cms->options.precleans) {
        tri_concurrent(heap, &PRECLEAN, preclean_cards, cms);
        if (get_eden_used_words(cms) > cms->options.preclean_eden_words)
            tri_concurrent(heap, &ABORTABLE_PRECLEAN, preclean_until_remark_is_due, cms);
    }
    tri_pause(heap, &REMARK, finish_marking, cms);
    tri_concurrent(heap, &SWEEP, sweep_old_generation, cms);
    tri_concurrent(heap, &RESET, clear_marks, cms);

    tri_log_space(heap, tri_get_cycle_id(heap), "Old", before_words, tri_free_space_used_words(old),
                  tri_free_space_capacity_words(old));
}
