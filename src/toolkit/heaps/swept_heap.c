#include <tricolor/toolkit/swept_heap.h>

#include "whole_heap_private.h"

/* Objects of at least this size are large. A lower threshold reduces fragmentation of the small space, but
 * causes more page faults. */
static constexpr size_t LARGE_THRESHOLD_WORDS = TRI_BATCH(2048, 96);

/* Smaller pages waste less memory at the end of each large object, but need larger tables. */
static constexpr size_t LARGE_PAGE_WORDS = TRI_BATCH(128, TRI_CARD_WORDS);

/* The large space's address range is this multiple of the maximum heap size, so that its fragmentation rarely
 * causes an allocation to fail. */
static constexpr size_t LARGE_ADDRESS_FACTOR = TRI_BATCH(3, 1);

/* The percentage of `peak_large_words` that is set aside for large objects. A higher value leaves less for
 * small objects, which then cause more collections. */
static constexpr size_t LARGE_SHARE_PERCENT = 150;

static size_t get_capacity_words(const struct tri_swept_heap *swept) {
    return __atomic_load_n(&swept->capacity_words, __ATOMIC_RELAXED);
}

/* Uncommits free large pages until at most `max_committed_words` are committed. Returns false if too few are
 * free. */
static bool shrink_large_space(struct tri_swept_heap *swept, size_t max_committed_words) {
    while (tri_large_space_get_committed_words(&swept->large) > max_committed_words)
        if (!tri_large_space_uncommit_free_pages(&swept->large))
            return false;
    return true;
}

/* Returns the capacity of the small space, in a heap of `total_words`. The large space keeps at least the
 * memory that it used before the sweep, because moving memory between the spaces costs a page fault for each
 * page. */
static size_t choose_small_words(const struct tri_swept_heap *swept, size_t total_words,
                                 bool allocation_failed) {
    const struct tri_size_bounds bounds = {.max_words =
                                               total_words - tri_large_space_get_used_words(&swept->large)};
    const struct tri_free_ratios ratios = {get_allocation_ratios(&swept->whole).min_percent, 100};
    const size_t large_share_words =
        allocation_failed
            ? 0
            : tri_max(swept->peak_large_words * LARGE_SHARE_PERCENT / 100, swept->large_words_before_sweep);
    return tri_capacity_for(ratios, tri_free_space_used_words(&swept->small),
                            tri_saturating_sub(total_words, large_share_words), bounds);
}

/* Divides the capacity between the spaces. The small space cannot shrink below its last object, so it
 * uncommits free chunks instead. After a failed allocation it keeps as many of them as the maximum heap size
 * allows. */
static void resize_spaces(void *self, size_t requested_words, bool allocation_failed) {
    struct tri_swept_heap *const swept = self;
    struct tri_free_space *const small = &swept->small;
    const size_t max_words = swept->whole.bounds.max_words;
    const size_t large_words = tri_large_space_get_used_words(&swept->large);
    const size_t min_small_words =
        allocation_failed ? tri_range_words(tri_free_space_span(small)) : tri_free_space_used_words(small);
    size_t total_words = tri_min(tri_max(requested_words, min_small_words + large_words), max_words);
    swept->peak_large_words = tri_max(swept->peak_large_words, large_words);
    const size_t small_words = choose_small_words(swept, total_words, allocation_failed);
    shrink_large_space(swept, total_words - small_words);
    tri_free_space_recommit_chunks(small);
    tri_free_space_resize(small, small_words);
    /* The capacity of the small space is rounded up to a card, which must not cost it a whole page. */
    const size_t max_small_words =
        tri_round_up(total_words - tri_large_space_get_committed_words(&swept->large), TRI_CARD_WORDS);
    if (!tri_free_space_uncommit_chunks(small, max_small_words,
                                        allocation_failed ? TRI_SMALLEST_FIRST : TRI_LARGEST_FIRST)) {
        const size_t committed_words = tri_free_space_get_committed_words(small);
        shrink_large_space(swept, tri_saturating_sub(total_words, committed_words));
        total_words = tri_clamp(committed_words + large_words, total_words, max_words);
    }
    __atomic_store_n(&swept->capacity_words, total_words, __ATOMIC_RELAXED);
}

bool tri_swept_heap_init(struct tri_swept_heap *swept, struct tri_heap *heap, tri_phase_fn *collect,
                         struct tri_error *error) {
    struct tri_whole_heap *const whole = &swept->whole;
    struct tri_range words;
    struct tri_bitmap starts;
    *whole = (struct tri_whole_heap){.heap = heap, .resize = resize_spaces, .collect = collect};
    tri_lock_init(&swept->large_lock);
    if (!tri_whole_heap_read_sizes(whole, 1, error))
        return false;
    const size_t size_bytes = whole->bounds.max_words * TRI_WORD_BYTES;
    tri_heap_reserve_extra_address_space(heap, LARGE_ADDRESS_FACTOR * size_bytes);
    if (!tri_heap_reserve(heap, size_bytes, TRI_CARD_WORDS * TRI_WORD_BYTES, &words, error) ||
        !tri_bitmap_of_words(&starts, heap, error) || !tri_bitmap_of_words(&swept->marks, heap, error))
        return false;
    whole->objects = tri_heap_objects(heap);
    const size_t large_start = words.start + whole->bounds.max_words;
    tri_free_space_init(&swept->small, heap, tri_range(words.start, large_start), starts, swept->marks,
                        TRI_CARD_WORDS);
    if (!tri_large_space_init(&swept->large, heap, tri_range(large_start, words.end), LARGE_PAGE_WORDS,
                              swept->marks, nullptr, error))
        return false;
    resize_spaces(swept, whole->bounds.initial_words, false);
    return true;
}

struct tri_range tri_swept_heap_refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct tri_free_space *const small = &((struct tri_swept_heap *)self)->small;
    return min_words < LARGE_THRESHOLD_WORDS
               ? tri_free_space_allocate_run(small, min_words, max_words, TRI_WITHIN_CAPACITY)
               : tri_range(0, 0);
}

static size_t count_uncommitted_words(const struct tri_free_space *small) {
    return tri_free_space_capacity_words(small) - tri_free_space_get_committed_words(small);
}

/* Returns whether uncommit_for_allocation can succeed. The caller holds `large_lock`. */
static bool can_fit_large_object(const struct tri_swept_heap *swept, size_t size_words, bool may_use_chunks) {
    const struct tri_free_space *const small = &swept->small;
    const size_t min_small_words =
        may_use_chunks ? tri_free_space_used_words(small)
                       : tri_round_up(tri_range_words(tri_free_space_span(small)), TRI_CARD_WORDS) -
                             count_uncommitted_words(small);
    return min_small_words + tri_large_space_get_used_words(&swept->large) + size_words <=
               get_capacity_words(swept) &&
           tri_large_space_has_free_run(&swept->large, size_words);
}

/* Uncommits memory until `size_words` more fit within the capacity: first the unused tail of the small space,
 * then free large pages, and then, if `may_use_chunks`, the free pages among small objects. Returns false if
 * that is impossible. The caller holds `large_lock`. */
static bool uncommit_for_allocation(struct tri_swept_heap *swept, size_t size_words, bool may_use_chunks) {
    struct tri_free_space *const small = &swept->small;
    const size_t large_words = tri_large_space_get_used_words(&swept->large);
    const size_t remaining_words = tri_saturating_sub(get_capacity_words(swept), size_words);
    if (!can_fit_large_object(swept, size_words, may_use_chunks))
        return false;
    const size_t small_words = tri_round_down(
        tri_saturating_sub(remaining_words, tri_large_space_get_committed_words(&swept->large)),
        TRI_CARD_WORDS);
    if (tri_free_space_get_committed_words(small) > small_words)
        tri_free_space_resize(small, small_words + count_uncommitted_words(small));
    if (may_use_chunks)
        tri_free_space_uncommit_chunks(small, remaining_words - large_words, TRI_LARGEST_FIRST);
    return tri_free_space_get_committed_words(small) + large_words <= remaining_words &&
           shrink_large_space(swept, remaining_words - tri_free_space_get_committed_words(small));
}

static bool has_free_chunk(struct tri_free_space *small, size_t size_words) {
    tri_lock(&small->lock);
    const bool has_chunk = tri_bins_find_fit(&small->bins, size_words) != TRI_NO_BIN;
    tri_unlock(&small->lock);
    return has_chunk;
}

/* Follows the order of tri_swept_heap_allocate: it uncommits chunks only if no other memory fits. */
bool tri_swept_heap_prepare_allocation(void *self, size_t size_words) {
    struct tri_swept_heap *const swept = self;
    tri_lock(&swept->large_lock);
    const size_t committed_words = tri_free_space_get_committed_words(&swept->small) +
                                   tri_large_space_get_committed_words(&swept->large);
    const size_t step_end_words =
        tri_saturating_sub(get_capacity_words(swept), committed_words) + TRI_COMMIT_STEP_WORDS;
    const bool needs_chunks = !can_fit_large_object(swept, size_words, false);
    const bool has_uncommitted =
        step_end_words < size_words && !tri_large_space_has_committed_run(&swept->large, size_words) &&
        (!needs_chunks ||
         (can_fit_large_object(swept, size_words, true) && !has_free_chunk(&swept->small, size_words))) &&
        uncommit_for_allocation(swept, step_end_words, needs_chunks);
    tri_unlock(&swept->large_lock);
    return has_uncommitted;
}

static tri_ref allocate_large(struct tri_swept_heap *swept, size_t size_words, bool may_use_chunks) {
    tri_lock(&swept->large_lock);
    tri_ref object = tri_large_space_reserve(&swept->large, size_words, false);
    if (tri_is_null(object) &&
        uncommit_for_allocation(swept, tri_round_up(size_words, LARGE_PAGE_WORDS), may_use_chunks))
        object = tri_large_space_reserve(&swept->large, size_words, true);
    tri_unlock(&swept->large_lock);
    if (!tri_is_null(object)) {
        __atomic_fetch_add(&swept->total_large_allocated_words, size_words, __ATOMIC_RELAXED);
        tri_large_space_publish(&swept->large, object);
    }
    return object;
}

/* A free chunk that fits a large object is cheaper than the pages of several chunks, which must be faulted in
 * again at their new addresses. */
tri_ref tri_swept_heap_allocate(void *self, size_t size_words) {
    struct tri_swept_heap *const swept = self;
    const bool is_large = size_words >= LARGE_THRESHOLD_WORDS;
    tri_ref object = is_large ? allocate_large(swept, size_words, false) : tri_null();
    if (tri_is_null(object))
        object = tri_free_space_allocate(&swept->small, size_words, TRI_WITHIN_CAPACITY);
    return tri_is_null(object) && is_large ? allocate_large(swept, size_words, true) : object;
}

void tri_swept_heap_sweep(struct tri_swept_heap *swept) {
    tri_free_space_sweep_all(&swept->small);
    swept->large_words_before_sweep = tri_large_space_get_used_words(&swept->large);
    tri_large_space_sweep(&swept->large, false);
}

uint64_t tri_swept_heap_get_total_allocated_words(const struct tri_swept_heap *swept) {
    return __atomic_load_n(&swept->small.total_allocated_words, __ATOMIC_RELAXED) +
           __atomic_load_n(&swept->total_large_allocated_words, __ATOMIC_RELAXED);
}

struct tri_usage tri_swept_heap_get_usage(const void *self) {
    const struct tri_swept_heap *const swept = self;
    const size_t used_words =
        tri_free_space_used_words(&swept->small) + tri_large_space_get_used_words(&swept->large);
    return (struct tri_usage){used_words * TRI_WORD_BYTES, get_capacity_words(swept) * TRI_WORD_BYTES};
}

void tri_swept_heap_report_occupancy(void *self, struct tri_surveyor *visitor) {
    struct tri_swept_heap *const swept = self;
    tri_free_space_survey(&swept->small, "small", visitor);
    tri_large_space_report_occupancy(&swept->large, visitor);
}

bool tri_swept_heap_is_allocated(const void *self, tri_ref object) {
    const struct tri_swept_heap *const swept = self;
    return tri_free_space_has_in_use(&swept->small, object) ||
           tri_large_space_has_object(&swept->large, object);
}
