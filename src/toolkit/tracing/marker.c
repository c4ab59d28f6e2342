/* The control of a marking: creating the marker, beginning a marking, and running passes until no grey object
 * remains. */
#include "marker_private.h"

#include <tricolor/toolkit/pinned.h>

/* A liveness table of this size covers a large address space, of which most is usually uncommitted.
 * Discarding its pages does not touch the unused ones. A smaller table is faster to overwrite. */
static constexpr size_t MIN_DISCARDED_TABLE_BYTES = 256 * TRI_KIB;

static struct tri_range get_marked_range(const struct tri_marker *marker) {
    return tri_range(0, marker->end_word);
}

static bool run_pass(struct tri_marker *marker, struct tri_gang *gang, unsigned worker_count,
                     tri_root_scanner_fn *scan_roots, void *context) {
    marker->pass.scan_roots = scan_roots;
    marker->pass.root_context = context;
    marker->pass.is_concurrent = gang->kind == TRI_GANG_OF_CYCLES;
    marker->pass.is_parallel = worker_count > 1;
    /* During a concurrent pass, mutators mark objects too. */
    marker->pass.has_shared_marks = worker_count > 1 || marker->pass.is_concurrent;
    marker->was_concurrent |= marker->pass.is_concurrent;
    marker->pass.has_overflowed = false;
    const bool has_grey_cards = __atomic_exchange_n(&marker->has_grey_cards, false, __ATOMIC_ACQUIRE);
    marker->pass.grey_card_groups =
        tri_dispenser(has_grey_cards ? tri_get_card_groups(get_marked_range(marker)) : tri_range(0, 0));
    return tri_gang_run(gang, worker_count, tri_mark_run_worker, marker);
}

bool tri_marker_trace(struct tri_marker *marker, struct tri_gang *gang, unsigned worker_count,
                      tri_root_scanner_fn *scan_roots, void *context) {
    marker->is_tracing = true;
    for (; run_pass(marker, gang, worker_count, scan_roots, context); scan_roots = nullptr) {
        if (!marker->pass.has_overflowed) {
            marker->is_tracing = false;
            return true;
        }
        marker->overflow_pass_count++;
    }
    return false;
}

enum tri_colour tri_marker_colour(const struct tri_marker *marker, tri_ref object) {
    if (!tri_is_below_mark_limit(marker->mark_limits, marker->region_shift, object))
        return TRI_UNCOLOURED;
    if (!tri_bitmap_test(marker->marks, object.bits))
        return TRI_WHITE;
    return marker->is_tracing || tri_bitmap_test(marker->grey_cards, object.bits / TRI_CARD_WORDS)
               ? TRI_GREY
               : TRI_BLACK;
}

static void scan_all_roots(void *cursor, struct tri_mark_worker *worker) {
    tri_mark_roots(worker, cursor);
}

void tri_marker_mark_heap(struct tri_marker *marker, struct tri_gang *gang, unsigned worker_count,
                          struct tri_marking_options options) {
    struct tri_root_cursor roots = {.scope = TRI_TRUE_ROOTS};
    tri_marker_begin_with_options(marker, tri_heap_extent_words(marker->heap), options);
    tri_marker_trace(marker, gang, worker_count, scan_all_roots, &roots);
    tri_marker_process_references(marker, gang);
}

static void clear_liveness(const struct tri_marker *marker, struct tri_liveness *table) {
    const size_t size_bytes = marker->region_count * sizeof *table;
    if (size_bytes < MIN_DISCARDED_TABLE_BYTES)
        memset(table, 0, size_bytes);
    else
        tri_zero_table(table, size_bytes);
}

/* `grey_cards` also covers uncommitted memory, so only the words that are not zero are written. */
static void clear_grey_cards(const struct tri_marker *marker) {
    const struct tri_range groups = tri_get_card_groups(get_marked_range(marker));
    for (size_t group = groups.start; group < groups.end; group++)
        if (marker->grey_cards.words[group])
            marker->grey_cards.words[group] = 0;
}

void tri_marker_begin_with_options(struct tri_marker *marker, size_t end_word,
                                   struct tri_marking_options options) {
    if (marker->has_grey_cards || marker->is_tracing)
        clear_grey_cards(marker);
    marker->has_grey_cards = false;
    tri_work_pool_reset(&marker->pool);
    tri_discovery_reset(&marker->workers[0].discovery);
    tri_bitmap_wipe(marker->marks, tri_get_pinned_extent(marker->heap));
    const struct tri_slots pinned = tri_get_pinned_objects(marker->heap);
    marker->initial_pinned_count = pinned.count;
    if (marker->shaded_liveness)
        clear_liveness(marker, marker->shaded_liveness);
    marker->end_word = end_word;
    marker->is_tracing = marker->was_concurrent = false;
    marker->overflow_pass_count = 0;
    marker->handles = tri_heap_get_handles(marker->heap);
    marker->options = options;
    /* A sticky marking treats every pinned object as a root, and frees none of them. */
    for (size_t i = 0; options.is_sticky && i < pinned.count; i++)
        tri_bitmap_claim(marker->marks, pinned.first[i].bits, false);
}

void tri_marker_begin(struct tri_marker *marker, size_t end_word) {
    tri_marker_begin_with_options(marker, end_word, (struct tri_marking_options){});
}

void tri_marker_set_marks(struct tri_marker *marker, struct tri_bitmap marks) {
    marker->marks = marks;
}

void tri_marker_clear_counts(struct tri_marker *marker) {
    for (unsigned i = 0; i < marker->pool.list_count; i++)
        clear_liveness(marker, marker->workers[i].liveness);
}

struct tri_liveness tri_marker_get_liveness(const struct tri_marker *marker, size_t region_index) {
    struct tri_liveness liveness = marker->shaded_liveness[region_index];
    for (unsigned i = 0; i < marker->pool.list_count; i++) {
        liveness.words += marker->workers[i].liveness[region_index].words;
        liveness.object_count += marker->workers[i].liveness[region_index].object_count;
    }
    return liveness;
}

/* ---- Creation ---- */

/* Moves a task that does not fit on the stack to `grey_cards`. The current pass may already have scanned past
 * that card, so `has_overflowed` requests another pass. */
static void handle_overflow(struct tri_worklist *list, tri_task task) {
    struct tri_marker *const marker = ((struct tri_mark_worker *)list)->marker;
    TRI_COVER("a mark stack overflows");
    if (tri_task_is_slice(task))
        tri_mark_card_grey(marker, tri_get_slice_array(task));
    else if (TRI_FAULT("overflow-restart-lost"))
        tri_bitmap_set(marker->marks, tri_get_task_object(task).bits);
    else
        tri_shade_object(marker, tri_get_task_object(task));
    if (!__atomic_load_n(&marker->pass.has_overflowed, __ATOMIC_RELAXED))
        __atomic_store_n(&marker->pass.has_overflowed, true, __ATOMIC_RELAXED);
}

static bool init_regions(struct tri_marker *marker, const struct tri_marker_config *config,
                         struct tri_error *error) {
    marker->mark_limits = config->mark_limits;
    marker->region_shift = tri_log2(config->region_words);
    marker->region_count = tri_heap_extent_words(marker->heap) / config->region_words;
    marker->shaded_liveness = tri_heap_allocate_table(
        marker->heap, (config->worker_count + 1) * marker->region_count * sizeof *marker->shaded_liveness,
        error);
    for (unsigned i = 0; marker->shaded_liveness && i < config->worker_count; i++)
        marker->workers[i].liveness = marker->shaded_liveness + (i + 1) * marker->region_count;
    return marker->shaded_liveness;
}

bool tri_marker_init_with_config(struct tri_marker *marker, struct tri_heap *heap,
                                 const struct tri_marker_config *config, struct tri_error *error) {
    *marker =
        (struct tri_marker){.heap = heap,
                            .objects = tri_heap_objects(heap),
                            .marks = config->marks,
                            .colour_mask = tri_heap_get_colour_mask(heap),
                            .mark_limits = &marker->end_word,
                            .region_shift = TRI_REF_BITS,
                            .live_words = config->live_words,
                            .live_words_range = config->live_words_range,
                            .newborn = config->newborn,
                            .newborn_zones = config->newborn_regions,
                            .newborn_shift = config->newborn_regions ? tri_log2(config->region_words) : 0};
    TRI_IN_USE();
    const struct tri_work_pool_config pool_config = {.worker_count = config->worker_count,
                                                     .worker_bytes = sizeof *marker->workers,
                                                     .max_tasks = config->max_stack_tasks,
                                                     .on_overflow = handle_overflow};
    marker->workers = tri_work_pool_init(&marker->pool, heap, pool_config, error);
    if (!marker->workers)
        return false;
    for (unsigned i = 0; i < config->worker_count; i++) {
        marker->workers[i].marker = marker;
        if (!tri_discovery_init(&marker->workers[i].discovery, &marker->workers[0].discovery, heap, error))
            return false;
    }
    return tri_bitmap_init_for_cards(&marker->grey_cards, heap, error) &&
           (!config->mark_limits || init_regions(marker, config, error));
}

bool tri_marker_init(struct tri_marker *marker, struct tri_heap *heap, struct tri_bitmap marks,
                     unsigned worker_count, size_t max_stack_tasks, struct tri_error *error) {
    const struct tri_marker_config config = {
        .marks = marks, .worker_count = worker_count, .max_stack_tasks = max_stack_tasks};
    return tri_marker_init_with_config(marker, heap, &config, error);
}
