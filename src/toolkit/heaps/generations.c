/* The flags and the creation of the contiguous generations, and the queries of their state. */
#include "generations_private.h"

static const struct tri_flag flags[] = {
    TRI_SIZE_FLAG("OldSize", 0, "Initial size of the old generation.",
                  .derived = "the initial heap size minus NewSize"),
    TRI_SIZE_FLAG("PretenureSizeThreshold", 0,
                  "Objects of at least this size are allocated in the old generation, unless they fit in the "
                  "thread's TLAB. 0 disables this.",
                  .stress = {.low = 16, .high = 1024}),
    TRI_BOOL_FLAG("HandlePromotionFailure", true,
                  "Attempt a young collection if the old generation has free space for the predicted "
                  "promotion. If off, it needs free space for all young objects, as before JDK 6u24.",
                  .stress = {.low = 0, .high = 1}),
};

const struct tri_flag_table tri_contiguous_flags = {"Contiguous generations", flags, TRI_COUNT(flags)};

bool tri_generations_init(struct tri_generations *generations, struct tri_heap *heap,
                          const struct tri_generations_config *config, struct tri_error *error) {
    struct tri_settings *const settings = tri_heap_settings(heap);
    const size_t pretenure_bytes = tri_flag_size(settings, "PretenureSizeThreshold");
    generations->heap = heap;
    generations->config = *config;
    generations->config.compaction_steps = config->compaction_steps ?: tri_serial_old_steps;
    generations->config.collect_full = config->collect_full ?: tri_generations_compact_and_resize;
    generations->pretenure_words =
        pretenure_bytes ? tri_divide_up(pretenure_bytes, TRI_WORD_BYTES) : SIZE_MAX;
    generations->handles_promotion_failure = tri_flag_bool(settings, "HandlePromotionFailure");
    generations->tenuring = tri_make_tenuring(settings);
    generations->from_space = TRI_SURVIVOR_0;
    return tri_generation_sizes_read(&generations->sizes, settings, config->default_max_young_words, error) &&
           tri_generations_init_spaces(generations, error) &&
           tri_cards_init(&generations->cards, heap, error) &&
           tri_bitmap_init_for_cards(&generations->cards_to_scan, heap, error) &&
           tri_generations_init_evacuator(generations, error) &&
           tri_marker_init(&generations->full_marker, heap, generations->marks, config->old_worker_count,
                           SIZE_MAX, error) &&
           tri_compactor_init(&generations->compactor, heap, generations->marks, generations->starts,
                              error) &&
           tri_gang_init(&generations->gang, heap, TRI_GANG_OF_PAUSES,
                         tri_flag_size(settings, "ParallelGCThreads"), error);
}

void tri_generations_attach_mutator(void *self, struct tri_mutator *m) {
    m->cards = ((struct tri_generations *)self)->cards.states;
}

/* ---- Queries ---- */

struct tri_usage tri_generations_get_usage(const void *self) {
    const struct tri_generations *const generations = self;
    const size_t used_words =
        get_young_used_words(generations) + tri_free_space_used_words(&generations->old);
    const size_t capacity_words =
        get_young_capacity_words(generations) + tri_free_space_capacity_words(&generations->old);
    return (struct tri_usage){used_words * TRI_WORD_BYTES, capacity_words * TRI_WORD_BYTES};
}

void tri_generations_report_occupancy(void *self, struct tri_surveyor *visitor) {
    const struct tri_generations *const generations = self;
    const struct tri_bump_space *const young = generations->young;
    tri_free_space_survey(&generations->old, "old", visitor);
    tri_bump_space_report_occupancy(&young[TRI_EDEN], "eden", TRI_SPACE_EDEN, visitor);
    tri_bump_space_report_occupancy(&young[TRI_SURVIVOR_0], "survivor 0", TRI_SPACE_SURVIVOR, visitor);
    tri_bump_space_report_occupancy(&young[TRI_SURVIVOR_1], "survivor 1", TRI_SPACE_SURVIVOR, visitor);
}

bool tri_generations_is_allocated(const void *self, tri_ref object) {
    const struct tri_generations *const generations = self;
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        if (tri_range_contains(tri_bump_space_get_used_range(&generations->young[i]), object.bits))
            return true;
    return tri_free_space_has_object(&generations->old, object);
}

/* After a failed promotion the cards do not matter, because the compaction traces the whole heap. */
bool tri_generations_is_remembered(const void *self, const tri_slot *slot, tri_ref target) {
    const struct tri_generations *const generations = self;
    const size_t word = tri_get_slot_word(generations->objects, slot);
    return generations->promotion_failed || !tri_range_contains(generations->old.reserved, word) ||
           tri_range_contains(generations->old.reserved, target.bits) ||
           tri_cards_get_state(generations->cards, word) != TRI_CARD_CLEAN;
}

bool tri_generations_check(const void *self, struct tri_error *error) {
    return tri_free_space_check(&((const struct tri_generations *)self)->old, error);
}
