/* Sweeping, and allocation in the holes that it finds.
 *
 * The sweep reads only bitmaps, never objects. A hole is a run of words that are clear both in
 * `marker.live_words`, which the marker sets, and in `marker.newborn`, which mutators set for memory that
 * they allocate during marking. No hole or small object crosses a region boundary, so a GC worker or a
 * mutator can sweep any region independently.
 *
 * Invariant: no thread allocates in an unswept region. The remark pause discards every hole, both shared and
 * private, and the sweep finds again those that are still free. An allocation after remark therefore needs no
 * bit in either bitmap. */
#include "prism.h"

/* Sweeping more regions at once gives fuller batches in the bins, but lengthens a mutator's assist. */
constexpr size_t REGIONS_PER_BATCH = TRI_BATCH(4, 2);

/* Limits the size of a TLAB. One that is allocated during marking survives the sweep entirely, even if it is
 * mostly unused. */
constexpr size_t MIN_TLABS_PER_REGION = 4;

static void add_hole(const struct prism *gc, struct tri_bins *holes, struct tri_range words) {
    tri_write_filler(gc->paced.objects, words);
    tri_bins_add(holes, gc->paced.objects, words);
}

/* ---- Sweeping ---- */

/* One thread's results for one batch of regions. */
struct sweeper {
    struct prism *gc;
    struct tri_bins holes;
    struct prism_sweep_totals totals;
};

TRI_INLINE void record_hole(struct sweeper *sweeper, struct tri_range words) {
    const size_t size_words = tri_range_words(words);
    sweeper->totals.hole_words[tri_min(tri_log2(size_words), PRISM_HOLE_CLASS_COUNT - 1)] += size_words;
#ifdef TRI_CHECKED
    /* Zeroing the hole lets the stress tool detect a wrongly freed object immediately. */
    memset(sweeper->gc->paced.objects.base + words.start, 0, size_words * TRI_WORD_BYTES);
#endif
    if (size_words >= sweeper->gc->min_hole_words) {
        add_hole(sweeper->gc, &sweeper->holes, words);
        sweeper->totals.listed_words += size_words;
    }
}

/* Records the holes in `words` by visiting each transition between occupied and free words. Returns the
 * number of occupied words. If that is 0, it has recorded no hole, and the caller frees the whole region. */
TRI_INLINE size_t find_holes(struct sweeper *sweeper, struct tri_range words, bool has_newborn) {
    const struct tri_marker *const marker = &sweeper->gc->paced.marker;
    size_t live_words = 0;
    size_t hole_start = 0; /* 0 while the scan is in occupied words. */
    uint64_t last_bit = 1;
    for (size_t bitmap_index = words.start / TRI_BITS_PER_BITMAP_WORD;
         bitmap_index < words.end / TRI_BITS_PER_BITMAP_WORD; bitmap_index++) {
        const uint64_t occupied =
            marker->live_words.words[bitmap_index] | (has_newborn ? marker->newborn.words[bitmap_index] : 0);
        live_words += (size_t)__builtin_popcountll(occupied);
        for (uint64_t transitions = occupied ^ (occupied << 1 | last_bit); transitions;) {
            const size_t word = bitmap_index * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&transitions);
            if (hole_start)
                record_hole(sweeper, tri_range(hole_start, word));
            hole_start = hole_start ? 0 : word;
        }
        last_bit = occupied >> (TRI_BITS_PER_BITMAP_WORD - 1);
    }
    if (hole_start && live_words)
        record_hole(sweeper, tri_range(hole_start, words.end));
    return live_words;
}

static struct prism_region sweep_region(struct sweeper *sweeper, size_t index) {
    const struct prism *const gc = sweeper->gc;
    const struct tri_marker *const marker = &gc->paced.marker;
    const struct tri_range words = tri_regions_get_range(&gc->paced.regions, index);
    const bool has_newborn = marker->newborn_zones[index];
    const bool has_marks = tri_bitmap_find_first(marker->live_words, words) < words.end;
    const size_t live_words = has_newborn ? find_holes(sweeper, words, true)
                              : has_marks ? find_holes(sweeper, words, false)
                                          : 0;
    if (has_newborn) {
        tri_bitmap_wipe(marker->newborn, words);
        marker->newborn_zones[index] = false;
    }
    if (has_marks && !gc->has_card_barrier) {
        tri_bitmap_wipe(marker->live_words, words);
        tri_bitmap_wipe(marker->marks, words);
    }
    sweeper->totals.live_words += live_words;
    sweeper->totals.hole_words[PRISM_HOLE_CLASS_COUNT - 1] += live_words ? 0 : tri_range_words(words);
    return (struct prism_region){gc->sweep_epoch, live_words, has_marks && gc->has_card_barrier};
}

/* The caller must hold `paced.lock`. */
static void publish_holes(struct sweeper *sweeper) {
    struct prism *const gc = sweeper->gc;
    tri_bins_move_all(&gc->holes, &sweeper->holes, gc->paced.objects);
    gc->paced.free_list_words += sweeper->totals.listed_words;
    gc->sweep_totals.live_words += sweeper->totals.live_words;
    for (size_t i = 0; i < PRISM_HOLE_CLASS_COUNT; i++)
        gc->sweep_totals.hole_words[i] += sweeper->totals.hole_words[i];
}

bool tri_prism_sweep_batch(struct prism *gc) {
    struct tri_paced_heap *const paced = &gc->paced;
    size_t indexes[REGIONS_PER_BATCH];
    size_t region_count = 0;
    tri_lock(&paced->lock);
    for (; gc->next_unswept_index < paced->regions.end && region_count < REGIONS_PER_BATCH;
         gc->next_unswept_index++)
        if (tri_regions_is_allocated(&paced->regions, gc->next_unswept_index) &&
            gc->regions[gc->next_unswept_index].sweep_epoch < gc->sweep_epoch)
            indexes[region_count++] = gc->next_unswept_index;
    gc->active_sweeper_count += region_count > 0;
    tri_unlock(&paced->lock);
    if (!region_count)
        return false;

    struct sweeper sweeper = {.gc = gc};
    struct prism_region swept[REGIONS_PER_BATCH];
    for (size_t i = 0; i < region_count; i++)
        swept[i] = sweep_region(&sweeper, indexes[i]);

    tri_lock(&paced->lock);
    for (size_t i = 0; i < region_count; i++) {
        gc->regions[indexes[i]] = swept[i];
        tri_regions_set_allocated(&paced->regions, indexes[i], swept[i].live_words);
    }
    publish_holes(&sweeper);
    gc->active_sweeper_count--;
    tri_unlock(&paced->lock);
    tri_signal_raise(&paced->memory_freed);
    return true;
}

/* Adds `allocated_words` to the shared counts. The caller must hold `paced.lock`, or the world must be
 * stopped. */
static void flush_allocated_words(struct prism *gc, size_t allocated_words) {
    gc->paced.free_list_words -= allocated_words;
    gc->allocated_since_sweep_words += allocated_words;
    tri_paced_heap_add_used_words(&gc->paced, allocated_words);
}

void tri_prism_release_holes(void *self, struct tri_mutator *m) {
    struct prism *const gc = self;
    struct prism_mutator *const local = m->own;
    tri_lock(&gc->paced.lock);
    flush_allocated_words(gc, local->unflushed_words);
    local->unflushed_words = 0;
    tri_bins_move_all(&gc->holes, &local->holes, gc->paced.objects);
    tri_unlock(&gc->paced.lock);
}

static void discard_holes(void *self, struct tri_mutator *m) {
    struct prism_mutator *const local = m->own;
    flush_allocated_words(self, local->unflushed_words);
    local->unflushed_words = 0;
    if (!TRI_FAULT("stale-holes-kept"))
        tri_bins_clear(&local->holes);
}

void tri_prism_begin_sweep(struct prism *gc) {
    tri_visit_mutators(gc->paced.heap, discard_holes, gc);
    tri_bins_clear(&gc->holes);
    gc->sweep_epoch++;
    gc->next_unswept_index = gc->paced.regions.first;
    gc->sweep_totals = (struct prism_sweep_totals){};
    gc->paced.free_list_words = gc->allocated_since_sweep_words = 0;
    gc->min_hole_words = tri_max(gc->next_min_hole_words, TRI_MIN_CHUNK_WORDS);
}

static bool try_end_sweep(struct prism *gc) {
    tri_lock(&gc->paced.lock);
    const bool has_ended = !gc->active_sweeper_count;
    if (has_ended) {
        tri_paced_heap_add_used_words(&gc->paced, gc->sweep_totals.live_words +
                                                      gc->allocated_since_sweep_words -
                                                      gc->paced.small_used_words);
        gc->next_min_hole_words = tri_prism_compute_min_hole_words(gc->sweep_totals.hole_words);
    }
    tri_unlock(&gc->paced.lock);
    return has_ended;
}

/* Waiting without yielding cannot deadlock: a mutator that is sweeping does not poll, and blocks only on
 * `paced.lock`. */
void tri_prism_end_sweep(struct prism *gc) {
    TRI_AWAIT(&gc->paced.memory_freed, try_end_sweep(gc));
}

/* ---- Allocation ---- */

/* Ensures that `destination` has a hole of at least `min_words`, taken from the shared bins or from a free
 * region. Returns false if there is none. It prefers the smallest holes that fit, to keep large ones for
 * large requests. The caller must hold `paced.lock`. */
static bool fetch_holes(struct prism *gc, struct tri_bins *destination, size_t min_words) {
    struct tri_paced_heap *const paced = &gc->paced;
    const unsigned bin = tri_bins_find_fit(&gc->holes, min_words);
    if (bin != TRI_NO_BIN) {
        if (destination != &gc->holes)
            tri_bins_move_batch(destination, &gc->holes, paced->objects, bin);
        return true;
    }
    const size_t index = tri_paced_heap_allocate_region(paced, 0);
    if (index) {
        gc->regions[index] = (struct prism_region){.sweep_epoch = gc->sweep_epoch};
        paced->free_list_words += tri_regions_get_region_words(&paced->regions);
        add_hole(gc, destination, tri_regions_get_range(&paced->regions, index));
    }
    return index;
}

/* Calls fetch_holes, and sweeps more regions while that fails. Returns with `paced.lock` held, even on
 * failure. */
static bool lock_and_fetch_holes(struct prism *gc, struct tri_bins *destination, size_t min_words) {
    for (bool has_swept = true;;) {
        tri_lock(&gc->paced.lock);
        if (!tri_paced_heap_can_allocate(&gc->paced, TRI_SMALL))
            return false;
        const bool has_holes = fetch_holes(gc, destination, min_words);
        if (has_holes || !has_swept)
            return has_holes;
        tri_unlock(&gc->paced.lock);
        const uint64_t start_ns = tri_begin_assist();
        has_swept = tri_prism_sweep_batch(gc);
        if (has_swept) {
            TRI_COVER("a mutator sweeps");
            tri_report_assist(gc->paced.heap, "sweep", start_ns);
        }
    }
}

/* Removes a hole from `bin` and returns its first `max_words`. If the remainder would be smaller than
 * `min_hole_words`, returns the whole hole. */
TRI_INLINE struct tri_range split_hole(const struct prism *gc, struct tri_bins *holes, unsigned bin,
                                       size_t max_words, size_t *allocated_words) {
    struct tri_range hole = tri_bins_pop(holes, gc->paced.objects, bin);
    if (tri_range_words(hole) >= max_words + gc->min_hole_words) {
        add_hole(gc, holes, tri_range(hole.start + max_words, hole.end));
        hole.end = hole.start + max_words;
    }
    *allocated_words += tri_range_words(hole);
    return hole;
}

/* Objects allocated during marking are not in the snapshot, and must survive the sweep. They are recorded in
 * `marker.newborn` instead of being marked, so that they are still young in the next cycle. */
TRI_INLINE void record_newborn(const struct prism *gc, struct tri_range words) {
    const struct tri_marker *const marker = &gc->paced.marker;
    if (TRI_LIKELY(!gc->paced.satb.active) || TRI_FAULT("newborn-swept"))
        return;
    uint8_t *const flag = &marker->newborn_zones[words.start >> marker->newborn_shift];
    if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
        __atomic_store_n(flag, true, __ATOMIC_RELAXED);
    tri_bitmap_set_range(marker->newborn, words, true);
}

/* A request that is much larger than the previous one gets only `min_words`. Otherwise the small objects that
 * follow it would fill a large hole while small holes are still available. */
TRI_INLINE struct tri_range allocate_tlab(const struct prism *gc, struct prism_mutator *local, unsigned bin,
                                          size_t min_words) {
    const bool is_outlier = local->last_request_words < min_words / 2 &&
                            tri_bins_find_fit(&gc->holes, local->last_request_words + 1) < bin;
    const size_t tlab_words =
        tri_max(tri_regions_get_region_words(&gc->paced.regions) / MIN_TLABS_PER_REGION, min_words);
    const struct tri_range tlab =
        split_hole(gc, &local->holes, bin, is_outlier ? min_words : tlab_words, &local->unflushed_words);
    local->last_request_words = min_words;
    record_newborn(gc, tlab);
    return tlab;
}

/* Refills the mutator's bins from the shared ones, and reports its allocation to the pacer. */
static TRI_NOINLINE struct tri_range allocate_tlab_slow(struct prism *gc, struct prism_mutator *local,
                                                        size_t min_words) {
    const struct tri_range tlab =
        lock_and_fetch_holes(gc, &local->holes, min_words)
            ? allocate_tlab(gc, local, tri_bins_find_fit(&local->holes, min_words), min_words)
            : tri_range(0, 0);
    flush_allocated_words(gc, local->unflushed_words);
    tri_paced_heap_record_allocation(&gc->paced, TRI_SMALL,
                                     (intptr_t)local->unflushed_words > 0 ? local->unflushed_words : 0);
    local->unflushed_words = 0;
    tri_unlock(&gc->paced.lock);
    return tlab;
}

struct tri_range tri_prism_exchange_tlab(void *self, struct tri_mutator *m, struct tri_range unused,
                                         size_t min_words) {
    struct prism *const gc = self;
    struct prism_mutator *const local = m->own;
    if (tri_range_words(unused) >= gc->min_hole_words) {
        add_hole(gc, &local->holes, unused);
        local->unflushed_words -= tri_range_words(unused);
    }
    if (min_words >= gc->paced.large_threshold_words)
        return tri_range(0, 0);
    const unsigned bin = tri_bins_find_fit(&local->holes, min_words);
    if (TRI_UNLIKELY(bin == TRI_NO_BIN || tri_bins_find_fit(&gc->holes, min_words) < bin))
        return allocate_tlab_slow(gc, local, min_words);
    return allocate_tlab(gc, local, bin, min_words);
}

tri_ref tri_prism_allocate_object(void *self, size_t size_words) {
    struct prism *const gc = self;
    if (size_words >= gc->paced.large_threshold_words)
        return tri_paced_heap_allocate_large(&gc->paced, size_words);
    struct tri_range memory = {};
    if (lock_and_fetch_holes(gc, &gc->holes, size_words)) {
        size_t allocated_words = 0;
        memory = split_hole(gc, &gc->holes, tri_bins_find_fit(&gc->holes, size_words), size_words,
                            &allocated_words);
        record_newborn(gc, memory);
        flush_allocated_words(gc, allocated_words);
        tri_paced_heap_record_allocation(&gc->paced, TRI_SMALL, allocated_words);
    }
    tri_unlock(&gc->paced.lock);
    return tri_ref_at(memory.start);
}
