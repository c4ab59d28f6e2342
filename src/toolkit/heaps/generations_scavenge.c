/* The scavenge of the young generation, and the promotion guarantee that precedes it. */
#include "generations_private.h"

static const struct tri_phase FIND_CARDS = {.name = "find-cards"};
static const struct tri_phase COPY = {.name = "copy"};

/* A worker's allocation buffer (PLAB) is its share of the destination space divided by PLABS_PER_WORKER, up
 * to MAX_PLAB_WORDS. Larger buffers need fewer refills, but leave more of a small space unused. */
static constexpr size_t MAX_PLAB_WORDS = 8192;
static constexpr size_t PLABS_PER_WORKER = TRI_BATCH(32, 8);

/* HotSpot's AdaptiveSizePolicyWeight: the average promotion reflects about the last ten scavenges. */
static constexpr double PROMOTION_WEIGHT = 0.1;

/* The predicted promotion is the average plus this many deviations, as in HotSpot. */
static constexpr double PROMOTION_PADDING = 3;

/* ---- The promotion guarantee ---- */

size_t tri_generations_predict_promotion_words(const struct tri_generations *generations) {
    return (size_t)tri_average_get_padded(&generations->promoted_words, PROMOTION_PADDING);
}

bool tri_generations_can_promote(const struct tri_generations *generations) {
    const size_t available_words = tri_free_space_get_available_words(&generations->old);
    return available_words >= get_young_used_words(generations) ||
           (generations->handles_promotion_failure &&
            available_words >= tri_generations_predict_promotion_words(generations));
}

bool tri_generations_can_scavenge(const struct tri_generations *generations) {
    if (tri_bump_space_get_used_words(&generations->young[get_to_space(generations)]))
        return false;
    return generations->young_not_evacuated
               ? tri_free_space_get_available_words(&generations->old) >= get_young_used_words(generations)
               : tri_generations_can_promote(generations);
}

/* ---- The evacuator's hooks ---- */

static struct tri_range allocate_buffer(void *context, unsigned worker_id, enum tri_destination destination,
                                        size_t min_words, size_t max_words) {
    struct tri_generations *const generations = context;
    if (tri_is_old_destination(destination))
        return tri_free_space_allocate_buffer(&generations->old, &generations->chunk_caches[worker_id],
                                              min_words, max_words);
    const struct tri_range buffer =
        tri_bump_space_allocate(&generations->young[get_to_space(generations)], min_words, max_words);
    if (!buffer.start)
        __atomic_store_n(&generations->survivors_overflowed, true, __ATOMIC_RELAXED);
    return buffer;
}

static void retire_buffer(void *context, unsigned worker_id, enum tri_destination destination,
                          struct tri_range unused) {
    struct tri_generations *const generations = context;
    if (tri_is_old_destination(destination))
        tri_free_space_retire_buffer(&generations->old, &generations->chunk_caches[worker_id], unused);
    else
        tri_write_filler(generations->objects, unused);
}

bool tri_generations_init_evacuator(struct tri_generations *generations, struct tri_error *error) {
    const struct tri_evacuator_config config = {
        .region_words = generations->sizes.unit_words,
        .worker_count = generations->config.young_worker_count,
        .hooks = {.context = generations, .allocate_buffer = allocate_buffer, .retire_buffer = retire_buffer},
        .card_state = TRI_CARD_REMEMBERED};
    generations->chunk_caches = tri_heap_allocate_table(
        generations->heap, config.worker_count * sizeof *generations->chunk_caches, error);
    return generations->chunk_caches &&
           tri_evacuator_init(&generations->evacuator, generations->heap, &config, error);
}

/* ---- The scavenge ---- */

struct scavenge {
    struct tri_generations *generations;
    struct tri_range old_span; /* The part of old that contained objects before any promotion. */
    struct tri_old_marking old_marking;
    struct tri_evacuation_totals *totals;
};

static void find_cards(void *context) {
    const struct scavenge *const scavenge = context;
    struct tri_generations *const generations = scavenge->generations;
    tri_cards_drain_marked_parallel(&generations->gang, generations->config.young_worker_count,
                                    generations->cards, tri_get_card_groups(scavenge->old_span),
                                    generations->cards_to_scan, scavenge->old_marking.mod_union);
}

static size_t compute_plab_words(size_t capacity_words, unsigned worker_count) {
    return tri_min(capacity_words / (worker_count * PLABS_PER_WORKER), MAX_PLAB_WORDS);
}

static void copy_survivors(void *context) {
    const struct scavenge *const scavenge = context;
    struct tri_generations *const generations = scavenge->generations;
    struct tri_evacuator *const evacuator = &generations->evacuator;
    const struct tri_bump_space *const to_space = &generations->young[get_to_space(generations)];
    const unsigned worker_count = generations->config.young_worker_count;
    tri_evacuator_set_attributes(evacuator, generations->young[TRI_EDEN].reserved, TRI_REGION_COLLECTED);
    tri_evacuator_set_attributes(evacuator, generations->young[generations->from_space].reserved,
                                 TRI_REGION_COLLECTED);
    tri_evacuator_set_attributes(evacuator, to_space->reserved, TRI_REGION_SURVIVOR);
    const struct tri_evacuation_options options = {
        .starts = generations->starts,
        .cards = generations->cards,
        .survivor_lab_words = compute_plab_words(tri_bump_space_get_capacity_words(to_space), worker_count),
        .old_lab_words = compute_plab_words(tri_free_space_capacity_words(&generations->old), worker_count),
        .tenuring_threshold = generations->tenuring.threshold,
        .marks = scavenge->old_marking.marks,
        .grey_cards = scavenge->old_marking.grey_cards,
        .unswept = generations->old.unswept,
        .unswept_marks = generations->marks};
    const struct tri_card_walk card_walk = tri_make_card_walk(
        generations->objects, generations->cards_to_scan, generations->starts, scavenge->old_span);
    *scavenge->totals =
        tri_evacuate_regions(evacuator, &generations->gang, worker_count, card_walk, &options);
    for (unsigned i = 0; i < worker_count; i++)
        tri_free_space_flush_cache(&generations->old, &generations->chunk_caches[i]);
    tri_bitmap_wipe(generations->cards_to_scan, tri_cards_over(scavenge->old_span));
}

bool tri_generations_scavenge(struct tri_generations *generations, struct tri_evacuation_totals *totals) {
    struct tri_heap *const heap = generations->heap;
    const struct tri_generations_config *const config = &generations->config;
    struct tri_bump_space *const eden = &generations->young[TRI_EDEN];
    struct tri_bump_space *const from_space = &generations->young[generations->from_space];
    if (config->logs_worker_count)
        tri_log(heap, tri_get_pause_id(heap), TRI_LOG_INFO, "gc,task",
                "Using %u workers of %u for evacuation", config->young_worker_count, generations->gang.size);

    struct scavenge scavenge = {
        .generations = generations, .old_span = tri_free_space_span(&generations->old), .totals = totals};
    if (config->before_scavenge)
        scavenge.old_marking = config->before_scavenge(generations);
    generations->survivors_overflowed = false;
    tri_step(heap, &FIND_CARDS, find_cards, &scavenge);
    tri_step(heap, &COPY, copy_survivors, &scavenge);
    tri_average_add(&generations->promoted_words, (double)(totals->promoted_words + totals->failed_words),
                    PROMOTION_WEIGHT);
    generations->promotion_failed = totals->failed_words != 0;
    if (generations->promotion_failed) {
        tri_log(heap, tri_make_null_gc_id(), TRI_LOG_INFO, "gc,promotion", "Promotion failed");
        tri_evacuator_restore_self_forwarded(&generations->evacuator, tri_bump_space_get_used_range(eden));
        tri_evacuator_restore_self_forwarded(&generations->evacuator,
                                             tri_bump_space_get_used_range(from_space));
        return false;
    }

    tri_bump_space_reset(eden, 0);
    tri_bump_space_reset(from_space, 0);
    generations->from_space = get_to_space(generations);
    generations->young_not_evacuated = false;
    return true;
}

bool tri_generations_scavenge_and_update_tenuring(struct tri_generations *generations) {
    struct tri_evacuation_totals totals;
    if (!tri_generations_scavenge(generations, &totals))
        return false;
    tri_tenuring_update_threshold(
        &generations->tenuring, generations->heap, &totals.ages,
        tri_bump_space_get_capacity_words(&generations->young[get_to_space(generations)]));
    return true;
}
