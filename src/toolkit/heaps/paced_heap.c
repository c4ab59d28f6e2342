/* Creation of the paced heap, and the queries of its state. paced_memory.c manages its memory budget,
 * paced_cycles.c its cycles, and paced_collect.c the mutators whose allocation has failed. */
#include "paced_heap_private.h"

#include <limits.h>

/* The region size is the largest power of two that gives TARGET_REGION_COUNT regions, up to MAX_REGION_WORDS.
 * Larger regions need less metadata, but leave more unused memory with each thread. */
static constexpr size_t TARGET_REGION_COUNT = TRI_BATCH(128, 32);
static constexpr size_t MAX_REGION_WORDS = 256 * TRI_KIB / TRI_WORD_BYTES;

/* `large_threshold_words` is the region size divided by this. */
static constexpr size_t LARGE_THRESHOLD_DIVISOR = 8;

/* The large space's page size is `large_threshold_words` divided by this. */
static constexpr size_t LARGE_PAGE_DIVISOR = 8;

/* The large space's address range is this multiple of the maximum heap size. */
static constexpr size_t LARGE_ADDRESS_FACTOR = 2;

static constexpr size_t SATB_BUFFER_SLOTS = TRI_BATCH(1024, 4);

/* ---- Creation ---- */

static bool reserve_spaces(struct tri_paced_heap *paced, struct tri_settings *settings,
                           struct tri_error *error) {
    struct tri_heap *const heap = paced->heap;
    const size_t target_words = tri_flag_size(settings, "MaxHeapSize") / TRI_WORD_BYTES / TARGET_REGION_COUNT;
    const size_t region_words = (size_t)1
                                << tri_log2(tri_clamp(target_words, TRI_CARD_WORDS, MAX_REGION_WORDS));
    paced->bounds = tri_size_bounds_read(settings, region_words, PACED_MIN_REGION_COUNT);
    paced->large_threshold_words = tri_max(region_words / LARGE_THRESHOLD_DIVISOR, TRI_CARD_WORDS / 2);
    tri_heap_reserve_extra_address_space(heap,
                                         LARGE_ADDRESS_FACTOR * paced->bounds.max_words * TRI_WORD_BYTES);

    struct tri_bitmap marks;
    if (!tri_regions_init(&paced->regions, heap, region_words, paced->bounds.max_words / region_words,
                          error) ||
        !tri_bitmap_of_words(&marks, heap, error))
        return false;
    paced->objects = tri_heap_objects(heap);
    paced->soft_limit_words = paced->bounds.initial_words;
    tri_regions_resize(&paced->regions, paced->bounds.initial_words / region_words);
    tri_heap_commit_table(heap, marks.words, CHAR_BIT, tri_paced_heap_get_initial_range(paced));

    const struct tri_range large_range = tri_range(
        tri_regions_get_range(&paced->regions, paced->regions.end).start, tri_heap_extent_words(heap));
    const size_t page_words = tri_max(paced->large_threshold_words / LARGE_PAGE_DIVISOR, TRI_CARD_WORDS);
    tri_heap_set_zeroed_range(heap, large_range);
    return tri_large_space_init(&paced->large, heap, large_range, page_words, marks, &paced->memory_freed,
                                error);
}

bool tri_paced_heap_init(struct tri_paced_heap *paced, struct tri_heap *heap, struct tri_error *error) {
    struct tri_settings *const settings = tri_heap_settings(heap);
    const size_t pause_worker_count = tri_flag_size(settings, "ParallelGCThreads");
    if (!tri_flag_size(settings, "ConcGCThreads"))
        tri_flag_set_ergonomic(settings, "ConcGCThreads", (int64_t)tri_divide_up(pause_worker_count, 4));
    paced->heap = heap;
    tri_paced_heap_read_collect_flags(paced, settings);
    tri_lock_init(&paced->lock);
    if (!reserve_spaces(paced, settings, error))
        return false;
    tri_paced_heap_end_pacing(paced, 0);
    return true;
}

bool tri_paced_heap_configure(struct tri_paced_heap *paced, const struct tri_paced_heap_config *config,
                              struct tri_error *error) {
    struct tri_heap *const heap = paced->heap;
    const struct tri_settings *const settings = tri_heap_settings(heap);
    const unsigned concurrent_worker_count = (unsigned)tri_flag_size(settings, "ConcGCThreads");
    const unsigned pause_worker_count = (unsigned)tri_flag_size(settings, "ParallelGCThreads");
    paced->collect_full = config->collect_full;
    paced->reserved_region_count = config->reserved_region_count;

    struct tri_marker_config cycle_config = config->marker;
    cycle_config.marks = paced->large.marks;
    cycle_config.worker_count = concurrent_worker_count;
    cycle_config.max_stack_tasks = tri_flag_size(settings, "MarkStackSizeMax");
    cycle_config.region_words = get_region_words(paced);
    const struct tri_marker_config full_config = {.marks = cycle_config.marks,
                                                  .worker_count = pause_worker_count,
                                                  .max_stack_tasks = cycle_config.max_stack_tasks,
                                                  .mark_limits = cycle_config.mark_limits,
                                                  .region_words = cycle_config.region_words};
    return tri_marker_init_with_config(&paced->marker, heap, &cycle_config, error) &&
           tri_marker_init_with_config(&paced->full_marker, heap, &full_config, error) &&
           tri_satb_init(&paced->satb, &paced->marker, SATB_BUFFER_SLOTS, error) &&
           tri_gang_init(&paced->concurrent_gang, heap, TRI_GANG_OF_CYCLES, concurrent_worker_count, error) &&
           tri_gang_init(&paced->pause_gang, heap, TRI_GANG_OF_PAUSES, pause_worker_count, error) &&
           tri_gang_init(&paced->serial_gang, heap, TRI_GANG_OF_PAUSES, 1, error);
}

/* ---- Queries ---- */

struct tri_usage tri_paced_heap_get_usage(const void *self) {
    const struct tri_paced_heap *const paced = self;
    const size_t large_words = tri_large_space_get_used_words(&paced->large);
    const size_t small_words = __atomic_load_n(&paced->small_used_words, __ATOMIC_RELAXED);
    const size_t capacity_words =
        tri_clamp(get_committed_words(paced), __atomic_load_n(&paced->soft_limit_words, __ATOMIC_RELAXED),
                  paced->bounds.max_words);
    return (struct tri_usage){(small_words + large_words) * TRI_WORD_BYTES, capacity_words * TRI_WORD_BYTES};
}

size_t tri_paced_heap_get_nursery_words(const void *self) {
    const struct tri_paced_heap *const paced = self;
    return tri_min(paced->bounds.max_words / 4, 16 * get_region_words(paced));
}

enum tri_colour tri_paced_heap_get_colour(const void *self, tri_ref object) {
    const struct tri_paced_heap *const paced = self;
    return paced->satb.active && !tri_is_newborn(&paced->marker, object)
               ? tri_marker_colour(&paced->marker, object)
               : TRI_UNCOLOURED;
}

void tri_paced_heap_report_occupancy(struct tri_paced_heap *paced, struct tri_surveyor *visitor,
                                     tri_describe_region_fn *describe_region) {
    const struct tri_regions *const regions = &paced->regions;
    tri_lock(&paced->lock);
    if (!tri_survey_has_map(visitor)) {
        const size_t start = tri_paced_heap_get_small_range(paced).start;
        const size_t end = start + regions->allocated_count * get_region_words(paced);
        tri_survey_add_space(visitor, (struct tri_space){"small", TRI_SPACE_OLD, tri_range(start, end), end,
                                                         paced->small_used_words});
    } else {
        TRI_EACH_REGION (index, paced) {
            const struct tri_range words = tri_regions_get_range(regions, index);
            if (tri_regions_is_allocated(regions, index))
                tri_survey_add_space(visitor, describe_region(paced, index));
            else if (tri_regions_is_committed(regions, index))
                tri_survey_add_space(visitor,
                                     (struct tri_space){"free", TRI_SPACE_FREE, words, words.start, 0});
        }
    }
    tri_unlock(&paced->lock);
    tri_large_space_report_occupancy(&paced->large, visitor);
}
