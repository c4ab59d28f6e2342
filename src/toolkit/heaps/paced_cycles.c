/* The paced heap's cycles: triggering them from allocation, and the bookkeeping at their start and end. */
#include "paced_heap_private.h"

/* A cycle is unproductive for a size class if an allocation of that class stalled, although mutators have
 * allocated less than 1 / `free_divisor` of the free memory since the previous cycle. After `max_cycle_count`
 * such full cycles in a row, a full GC is cheaper than another cycle. The limits for large objects are more
 * tolerant, because there are few of them and they stall more easily. */
static const struct {
    size_t free_divisor;
    unsigned max_cycle_count;
} UNPRODUCTIVE_LIMITS[TRI_SIZE_CLASS_COUNT] = {[TRI_SMALL] = {3, 2}, [TRI_LARGE] = {8, 3}};

/* The heap is nearly full if a collection leaves less than 1 / NEARLY_FULL_DIVISOR of it for allocation.
 * Mutators would then be stalled for most of each cycle, and would need several cycles for the memory that
 * one full GC frees. */
static constexpr size_t NEARLY_FULL_DIVISOR = 64;

/* ---- Pacing. The caller holds `lock`. ---- */

bool tri_paced_heap_can_allocate(const struct tri_paced_heap *paced, enum tri_size_class size_class) {
    const struct tri_pacer *const pacer = &paced->pacers[size_class];
    return !pacer->is_cycle_active || !tri_pacer_should_throttle(pacer, tri_now_ns());
}

double tri_paced_heap_get_words_per_ns(const struct tri_paced_heap *paced) {
    return paced->pacers[TRI_SMALL].words_per_ns + paced->pacers[TRI_LARGE].words_per_ns;
}

static void begin_pacing(struct tri_paced_heap *paced) {
    for (enum tri_size_class size_class = 0; size_class < TRI_SIZE_CLASS_COUNT; size_class++)
        tri_pacer_begin_cycle(&paced->pacers[size_class], tri_now_ns());
}

void tri_paced_heap_end_pacing(struct tri_paced_heap *paced, double next_cycle_ns) {
    for (enum tri_size_class size_class = 0; size_class < TRI_SIZE_CLASS_COUNT; size_class++)
        tri_pacer_end_cycle(&paced->pacers[size_class], tri_now_ns(),
                            tri_paced_heap_get_free_words(paced, size_class, paced->soft_limit_words),
                            next_cycle_ns);
}

void tri_paced_heap_trigger_cycle(struct tri_paced_heap *paced) {
    if (paced->pacers[TRI_SMALL].is_cycle_active)
        return;
    begin_pacing(paced);
    paced->is_cycle_due = true;
    tri_cycle_nudge(paced->heap);
}

/* Cycles are triggered relative to the soft limit, but mutators are throttled only relative to the maximum
 * heap size. */
void tri_paced_heap_record_allocation(struct tri_paced_heap *paced, enum tri_size_class size_class,
                                      size_t size_words) {
    struct tri_pacer *const pacer = &paced->pacers[size_class];
    paced->recent_allocated_words[size_class] += size_words;
    paced->allocated_since_cycle_words += size_words;
    tri_pacer_record_allocation(pacer, pacer->is_cycle_active ? tri_now_ns() : 0, size_words,
                                tri_paced_heap_get_free_words(paced, size_class, paced->bounds.max_words));
    if (!pacer->is_cycle_active && !paced->is_nearly_full &&
        tri_pacer_is_cycle_due(pacer,
                               tri_paced_heap_get_free_words(paced, size_class, paced->soft_limit_words)))
        tri_paced_heap_trigger_cycle(paced);
}

/* ---- The start of a cycle ---- */

bool tri_paced_heap_is_cycle_due(void *self) {
    struct tri_paced_heap *const paced = self;
    tri_lock(&paced->lock);
    const bool is_due = paced->is_cycle_due;
    tri_unlock(&paced->lock);
    return is_due;
}

bool tri_paced_heap_begin_cycle(struct tri_paced_heap *paced, bool may_be_partial) {
    const bool is_partial = may_be_partial && tri_cycle_make_partial(paced->heap);
    tri_lock(&paced->lock);
    const bool is_full = !is_partial || paced->last_started_full_cycle < paced->requested_full_cycle;
    paced->was_triggered_by_allocation = paced->is_cycle_due;
    paced->is_cycle_due = false;
    paced->last_started_full_cycle += is_full;
    begin_pacing(paced);
    tri_unlock(&paced->lock);
    return is_full;
}

void tri_paced_heap_take_snapshot(struct tri_paced_heap *paced, enum tri_root_scope scope) {
    tri_large_space_begin_epoch(&paced->large);
    tri_satb_log_roots(&paced->satb, scope);
    tri_satb_start(&paced->satb);
    TRI_MILESTONE(paced->heap, TRI_MARKING_BEGAN);
}

void tri_paced_heap_on_allocated(void *self, tri_ref object, size_t) {
    const struct tri_paced_heap *const paced = self;
    if (paced->satb.active && tri_range_contains(paced->large.words, object.bits))
        tri_bitmap_set(paced->marker.marks, object.bits);
}

/* ---- The end of a cycle ---- */

static void update_unproductive_counts(struct tri_paced_heap *paced, bool was_full) {
    const size_t free_words = tri_saturating_sub(
        paced->bounds.max_words, paced->small_used_words + tri_large_space_get_used_words(&paced->large));
    for (enum tri_size_class size_class = 0; size_class < TRI_SIZE_CLASS_COUNT; size_class++) {
        const bool is_unproductive =
            paced->has_stalled[size_class] &&
            paced->allocated_since_cycle_words < free_words / UNPRODUCTIVE_LIMITS[size_class].free_divisor;
        unsigned *const cycle_count = &paced->unproductive_cycle_count[size_class];
        *cycle_count = is_unproductive ? *cycle_count + was_full : 0;
        paced->has_stalled[size_class] = false;
    }
    paced->allocated_since_cycle_words = 0;
}

bool tri_paced_heap_has_unproductive_cycles(const struct tri_paced_heap *paced,
                                            enum tri_size_class size_class) {
    return paced->is_nearly_full ||
           paced->unproductive_cycle_count[size_class] >= UNPRODUCTIVE_LIMITS[size_class].max_cycle_count;
}

/* Mutators may already have allocated much of what a concurrent cycle freed, so that counts too. */
static bool is_nearly_full(const struct tri_paced_heap *paced) {
    const size_t max_words = paced->bounds.max_words;
    const size_t free_words = tri_max(tri_paced_heap_get_free_words(paced, TRI_SMALL, max_words),
                                      tri_paced_heap_get_free_words(paced, TRI_LARGE, max_words));
    return tri_max(free_words, paced->allocated_since_cycle_words) < max_words / NEARLY_FULL_DIVISOR;
}

void tri_paced_heap_record_cycle_end(struct tri_paced_heap *paced, bool was_full, double next_cycle_ns) {
    if (was_full) {
        paced->last_completed_full_cycle = paced->last_started_full_cycle;
        tri_paced_heap_update_budget(paced);
        paced->is_nearly_full = is_nearly_full(paced);
    }
    update_unproductive_counts(paced, was_full);
    paced->completed_cycle_count++;
    paced->is_cycle_due = false;
    tri_paced_heap_end_pacing(paced, next_cycle_ns);
    tri_signal_raise(&paced->memory_freed);
}

void tri_paced_heap_end_cycle(struct tri_paced_heap *paced, bool was_full, double next_cycle_ns) {
    tri_lock(&paced->lock);
    tri_paced_heap_record_cycle_end(paced, was_full, next_cycle_ns);
    tri_unlock(&paced->lock);
    while ((tri_paced_heap_shrink(paced) || tri_large_space_zero_free_pages(&paced->large)) &&
           tri_yield(paced->heap) && !tri_paced_heap_is_cycle_due(paced))
        continue;
}
