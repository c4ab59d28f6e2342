/* The paced heap's memory budget: its size, its division between the size classes, and allocation within it.
 *
 * Committed regions and committed large pages count towards the same limit, so one class can grow only if
 * free memory of the other is uncommitted. A region with a single live object cannot be uncommitted. If small
 * objects could use every region, scattered survivors would therefore leave no memory for large objects. To
 * prevent that, a share of the budget is set aside for large objects. */
#include "paced_heap_private.h"

/* After a full cycle, the soft limit is LIVE_SIZE_FACTOR times the used size, plus RUNWAY_FACTOR times the
 * allocation expected during one cycle. Larger factors trade memory for fewer cycles. */
static constexpr size_t LIVE_SIZE_FACTOR = 3;
static constexpr size_t RUNWAY_FACTOR = 4;

/* Each full cycle reduces `peak_live_words` and `recent_allocated_words` by 1 / HISTORY_DECAY_DIVISOR. */
static constexpr size_t HISTORY_DECAY_DIVISOR = 128;

/* A share is set aside only if the peak live sizes leave 1 / MIN_SPARE_DIVISOR of the budget free. In a
 * fuller heap, the full GC moves memory between the classes instead. */
static constexpr size_t MIN_SPARE_DIVISOR = 8;

/* ---- The budget. The caller holds `lock`. ---- */

/* The share of large objects is their peak live size, plus a part of the spare memory in proportion to their
 * recent allocation. Adding `limit_words` to the divisor keeps that part small while there is little history.
 */
static size_t get_large_share_words(const struct tri_paced_heap *paced, size_t limit_words) {
    const size_t peak_words = paced->peak_live_words[TRI_SMALL] + paced->peak_live_words[TRI_LARGE];
    if (peak_words > limit_words - limit_words / MIN_SPARE_DIVISOR)
        return 0;
    const size_t *const allocated_words = paced->recent_allocated_words;
    const double spare_share_words =
        (double)(limit_words - peak_words) * (double)allocated_words[TRI_LARGE] /
        (double)(allocated_words[TRI_SMALL] + allocated_words[TRI_LARGE] + limit_words);
    return (size_t)((double)paced->peak_live_words[TRI_LARGE] + spare_share_words);
}

static size_t get_max_region_count(const struct tri_paced_heap *paced, size_t limit_words) {
    const size_t large_words =
        tri_max(get_large_share_words(paced, limit_words), tri_large_space_get_used_words(&paced->large));
    return tri_saturating_sub(limit_words, large_words) / get_region_words(paced);
}

size_t tri_paced_heap_get_free_words(const struct tri_paced_heap *paced, enum tri_size_class size_class,
                                     size_t limit_words) {
    const size_t unavailable_count = paced->regions.allocated_count + paced->reserved_region_count;
    if (size_class == TRI_LARGE)
        return tri_saturating_sub(limit_words, unavailable_count * get_region_words(paced) +
                                                   tri_large_space_get_used_words(&paced->large));
    const size_t free_count = tri_saturating_sub(get_max_region_count(paced, limit_words), unavailable_count);
    return free_count * get_region_words(paced) + paced->free_list_words;
}

void tri_paced_heap_update_budget(struct tri_paced_heap *paced) {
    const size_t used_words[] = {[TRI_SMALL] = paced->small_used_words,
                                 [TRI_LARGE] = tri_large_space_get_used_words(&paced->large)};
    size_t target_words = 0;
    for (enum tri_size_class size_class = 0; size_class < TRI_SIZE_CLASS_COUNT; size_class++) {
        const struct tri_pacer *const pacer = &paced->pacers[size_class];
        target_words += LIVE_SIZE_FACTOR * used_words[size_class];
        if (paced->was_triggered_by_allocation)
            target_words += RUNWAY_FACTOR * tri_pacer_get_runway_words(pacer);

        /* Objects allocated during the cycle survive it without having been found live. */
        const size_t live_words = tri_saturating_sub(used_words[size_class], pacer->period_allocated_words);
        size_t *const peak_words = &paced->peak_live_words[size_class];
        *peak_words = tri_max(live_words, *peak_words - *peak_words / HISTORY_DECAY_DIVISOR);
        paced->recent_allocated_words[size_class] -=
            paced->recent_allocated_words[size_class] / HISTORY_DECAY_DIVISOR;
    }
    const size_t min_region_count =
        PACED_MIN_REGION_COUNT + paced->regions.allocated_count + paced->reserved_region_count;
    target_words = tri_max(target_words, min_region_count * get_region_words(paced) + used_words[TRI_LARGE]);
    __atomic_store_n(&paced->soft_limit_words,
                     tri_clamp(target_words, paced->bounds.min_words, paced->bounds.max_words),
                     __ATOMIC_RELAXED);
}

void tri_paced_heap_release_large_share(struct tri_paced_heap *paced) {
    paced->peak_live_words[TRI_LARGE] = paced->recent_allocated_words[TRI_LARGE] = 0;
    paced->pacers[TRI_SMALL].headroom_words =
        tri_paced_heap_get_free_words(paced, TRI_SMALL, paced->soft_limit_words);
}

/* Uncommits one step of free memory if more than `limit_words` is committed, and returns whether it did. It
 * prefers memory that does not belong to `kept_class`. */
static bool uncommit_step(struct tri_paced_heap *paced, size_t limit_words, enum tri_size_class kept_class) {
    struct tri_regions *const regions = &paced->regions;
    if (get_committed_words(paced) <= limit_words)
        return false;
    const size_t committed_count = tri_regions_get_committed_count(regions);
    const bool has_free_region = committed_count > regions->allocated_count + paced->reserved_region_count;
    if (!(has_free_region && kept_class == TRI_LARGE) && tri_large_space_uncommit_free_pages(&paced->large))
        return true;
    tri_regions_resize(regions, tri_saturating_sub(committed_count, 1));
    return tri_regions_get_committed_count(regions) < committed_count;
}

size_t tri_paced_heap_allocate_region(struct tri_paced_heap *paced, size_t spare_count) {
    const size_t max_words = paced->bounds.max_words;
    const size_t max_count =
        spare_count < paced->reserved_region_count
            ? tri_saturating_sub(max_words, tri_large_space_get_used_words(&paced->large)) /
                  get_region_words(paced)
            : get_max_region_count(paced, max_words);
    if (paced->regions.allocated_count + spare_count >= max_count)
        return 0;
    /* If a region has to be committed, the total must stay within `max_words`. */
    while (tri_regions_get_committed_count(&paced->regions) == paced->regions.allocated_count &&
           uncommit_step(paced, max_words - get_region_words(paced), TRI_SMALL))
        continue;
    return tri_regions_allocate(&paced->regions, TRI_LOWEST_REGION);
}

static bool has_budget_for_large(const struct tri_paced_heap *paced, size_t size_words) {
    return tri_round_up(size_words, paced->large.page_words) <=
           tri_paced_heap_get_free_words(paced, TRI_LARGE, paced->bounds.max_words);
}

/* ---- These functions acquire `lock` ---- */

bool tri_paced_heap_shrink(struct tri_paced_heap *paced) {
    tri_lock(&paced->lock);
    const bool has_uncommitted = uncommit_step(paced, paced->soft_limit_words, TRI_SMALL);
    tri_unlock(&paced->lock);
    return has_uncommitted;
}

/* Returns null if the budget is exhausted, if the pacer throttles large objects, if no run of pages is long
 * enough, or if other memory must be uncommitted first. Polls `m` while zeroing, unless `m` is null. */
static tri_ref try_allocate_large(struct tri_paced_heap *paced, size_t size_words, struct tri_mutator *m) {
    tri_ref object = tri_null();
    tri_lock(&paced->lock);
    if (has_budget_for_large(paced, size_words) && tri_paced_heap_can_allocate(paced, TRI_LARGE)) {
        const bool may_commit = get_committed_words(paced) + size_words <= paced->bounds.max_words;
        object = tri_large_space_reserve(&paced->large, size_words, may_commit);
    }
    if (!tri_is_null(object))
        tri_paced_heap_record_allocation(paced, TRI_LARGE, size_words);
    tri_unlock(&paced->lock);
    if (!tri_is_null(object))
        tri_large_space_zero_and_publish(&paced->large, object, m);
    return object;
}

/* The `allocate` hook cannot poll, so an object that takes more than one step to zero uses the slow path. */
tri_ref tri_paced_heap_allocate_large(struct tri_paced_heap *paced, size_t size_words) {
    return size_words <= TRI_LARGE_STEP_WORDS ? try_allocate_large(paced, size_words, nullptr) : tri_null();
}

static bool uncommit_for_allocation(struct tri_paced_heap *paced, size_t size_words) {
    tri_lock(&paced->lock);
    const bool has_uncommitted = has_budget_for_large(paced, size_words) &&
                                 uncommit_step(paced, paced->bounds.max_words - size_words, TRI_LARGE);
    tri_unlock(&paced->lock);
    return has_uncommitted;
}

tri_ref tri_paced_heap_allocate_large_slow(struct tri_paced_heap *paced, size_t size_words,
                                           struct tri_mutator *m) {
    const tri_ref object = try_allocate_large(paced, size_words, m);
    if (!tri_is_null(object))
        return object;
    while (uncommit_for_allocation(paced, size_words))
        if (m)
            tri_poll(m);
    return try_allocate_large(paced, size_words, m);
}
