/* The sliding compaction of both generations, on `config.old_worker_count` workers. */
#include "generations_private.h"

const struct tri_phase tri_serial_old_steps[TRI_COMPACTION_STEP_COUNT] = {
    [TRI_COMPACTION_MARK] = {.name = "mark", .title = "Phase 1: Mark live objects"},
    [TRI_COMPACTION_PLAN] = {.name = "plan", .title = "Phase 2: Compute new object addresses"},
    [TRI_COMPACTION_ADJUST_ROOTS] = {.name = "adjust-roots", .title = "Phase 3: Adjust pointers"},
    [TRI_COMPACTION_MOVE] = {.name = "move", .title = "Phase 4: Move objects"},
    [TRI_COMPACTION_RESET] = {.name = "reset"},
};

/* The spaces are indexed in address order: old, and then the young spaces. */
enum { OLD_SPACE, FIRST_YOUNG_SPACE, SPACE_COUNT = FIRST_YOUNG_SPACE + TRI_YOUNG_SPACE_COUNT };

/* A worker clears the side tables of this many heap words at a time, which takes some tens of microseconds.
 */
static constexpr size_t WORDS_PER_CLAIM = TRI_BATCH(1 << 20, 256);

struct compaction {
    struct tri_generations *generations;
    struct tri_range sources[SPACE_COUNT]; /* The words of each space that contained objects at the start. */
    struct tri_range
        destinations[SPACE_COUNT]; /* The words of each space that the plan has not assigned yet. */
    size_t reserved_old_words;
};

static void mark_heap(struct tri_generations *generations, const struct tri_compactor *compactor) {
    tri_marker_mark_heap(&generations->full_marker, &generations->gang, generations->config.old_worker_count,
                         (struct tri_marking_options){.compactor = compactor});
}

static void mark_without_compactor(void *generations) {
    mark_heap(generations, nullptr);
}

void tri_generations_mark(struct tri_generations *generations) {
    tri_step(generations->heap, &generations->config.compaction_steps[TRI_COMPACTION_MARK],
             mark_without_compactor, generations);
}

static void mark_with_compactor(void *context) {
    struct tri_generations *const generations = context;
    mark_heap(generations, &generations->compactor);
}

/* Assigns the objects of each card to the lowest space in which they fit. The search always ends, because at
 * worst they fit at their present address. */
static void plan_space(struct compaction *compaction, struct tri_range source) {
    const struct tri_compactor *const compactor = &compaction->generations->compactor;
    while (!tri_compactor_plan_range(compactor, &source, &compaction->destinations[OLD_SPACE])) {
        struct tri_range card = tri_range(source.start, source.start + 1);
        struct tri_range *destination = &compaction->destinations[FIRST_YOUNG_SPACE];
        while (!tri_compactor_plan_range(compactor, &card, destination))
            destination++;
        source.start = tri_min(source.start + TRI_CARD_WORDS, source.end);
        if (source.start == source.end)
            return;
    }
}

static void plan_addresses(void *context) {
    struct compaction *const compaction = context;
    plan_space(compaction, compaction->sources[OLD_SPACE]);
    if (compaction->reserved_old_words <= tri_range_words(compaction->destinations[OLD_SPACE]))
        compaction->destinations[OLD_SPACE].end -= compaction->reserved_old_words;
    for (size_t i = FIRST_YOUNG_SPACE; i < SPACE_COUNT; i++)
        plan_space(compaction, compaction->sources[i]);
}

static void adjust_roots(void *context) {
    struct tri_generations *const generations = context;
    tri_compactor_adjust_roots(&generations->compactor, &generations->gang,
                               generations->config.old_worker_count);
}

static void visit_sources_in_parallel(const struct compaction *compaction, tri_range_fn *visit) {
    struct tri_generations *const generations = compaction->generations;
    for (size_t i = 0; i < SPACE_COUNT; i++)
        tri_gang_run_range(&generations->gang, generations->config.old_worker_count, compaction->sources[i],
                           WORDS_PER_CLAIM, visit, generations);
}

static void clear_starts(void *generations, struct tri_range words) {
    tri_bitmap_wipe(((struct tri_generations *)generations)->starts, words);
}

static void move_objects(void *context) {
    const struct compaction *const compaction = context;
    struct tri_generations *const generations = compaction->generations;
    visit_sources_in_parallel(compaction, clear_starts);
    for (size_t i = 0; i < SPACE_COUNT; i++)
        tri_compactor_move_range_parallel(&generations->compactor, &generations->gang,
                                          generations->config.old_worker_count, compaction->sources[i]);
}

static void clear_plans_and_cards(void *context, struct tri_range words) {
    const struct tri_generations *const generations = context;
    tri_compactor_reset_range(&generations->compactor, words);
    tri_cards_clear_exclusive(generations->cards, words);
}

static void reset_spaces(void *context) {
    const struct compaction *const compaction = context;
    struct tri_generations *const generations = compaction->generations;
    visit_sources_in_parallel(compaction, clear_plans_and_cards);
    generations->promotion_failed = false;
    tri_free_space_reset(&generations->old,
                         compaction->destinations[OLD_SPACE].start - generations->old.reserved.start);
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++) {
        struct tri_bump_space *const space = &generations->young[i];
        tri_bump_space_reset(space,
                             compaction->destinations[FIRST_YOUNG_SPACE + i].start - space->reserved.start);
        tri_bitmap_wipe(generations->starts, tri_bump_space_get_used_range(space));
    }
    if (!tri_bump_space_get_used_words(&generations->young[generations->from_space]))
        generations->from_space = get_to_space(generations);

    /* Any old object may refer to an object that remains in young, so the next scavenge must scan all cards.
     */
    generations->young_not_evacuated = get_young_used_words(generations) != 0;
    if (generations->young_not_evacuated)
        tri_cards_set_range(generations->cards, tri_free_space_span(&generations->old), TRI_CARD_REMEMBERED);
}

void tri_generations_compact(struct tri_generations *generations, size_t reserved_old_words) {
    struct compaction compaction = {.generations = generations,
                                    .sources[OLD_SPACE] = tri_free_space_span(&generations->old),
                                    .destinations[OLD_SPACE] = generations->old.reserved,
                                    .reserved_old_words = reserved_old_words};
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++) {
        compaction.sources[FIRST_YOUNG_SPACE + i] = tri_bump_space_get_used_range(&generations->young[i]);
        compaction.destinations[FIRST_YOUNG_SPACE + i] =
            tri_bump_space_get_committed_range(&generations->young[i]);
    }
    struct tri_heap *const heap = generations->heap;
    const struct tri_phase *const steps = generations->config.compaction_steps;
    tri_step(heap, &steps[TRI_COMPACTION_MARK], mark_with_compactor, generations);
    tri_step(heap, &steps[TRI_COMPACTION_PLAN], plan_addresses, &compaction);
    tri_step(heap, &steps[TRI_COMPACTION_ADJUST_ROOTS], adjust_roots, generations);
    tri_step(heap, &steps[TRI_COMPACTION_MOVE], move_objects, &compaction);
    tri_step(heap, &steps[TRI_COMPACTION_RESET], reset_spaces, &compaction);
}
