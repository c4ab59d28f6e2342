/* Bump allocation in regions, and selection of the regions to evacuate. */
#include "relocate.h"

#include <stdlib.h>

/* ---- Allocation ---- */

struct tri_range tri_relocate_allocate_words(struct relocate *gc, size_t *region_index, size_t min_words,
                                             size_t max_words, size_t reserved_count) {
    if (!*region_index ||
        gc->regions[*region_index].top + min_words > relocate_get_region_range(gc, *region_index).end) {
        const size_t index = tri_paced_heap_allocate_region(&gc->paced, reserved_count);
        if (!index)
            return tri_range(0, 0);
        *region_index = index;
        gc->regions[index].top = relocate_get_region_range(gc, index).start;
    }
    const size_t start = gc->regions[*region_index].top;
    gc->regions[*region_index].top =
        tri_min(start + max_words, relocate_get_region_range(gc, *region_index).end);
    tri_paced_heap_add_used_words(&gc->paced, gc->regions[*region_index].top - start);
    return tri_range(start, gc->regions[*region_index].top);
}

struct tri_range tri_relocate_refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct relocate *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    if (min_words >= paced->large_threshold_words)
        return tri_range(0, 0);
    tri_lock(&paced->lock);
    const struct tri_range allocated =
        tri_paced_heap_can_allocate(paced, TRI_SMALL)
            ? tri_relocate_allocate_words(gc, &gc->allocation_region, min_words, max_words,
                                          paced->reserved_region_count)
            : tri_range(0, 0);
    if (allocated.start)
        tri_paced_heap_record_allocation(paced, TRI_SMALL, tri_range_words(allocated));
    tri_unlock(&paced->lock);
    return allocated;
}

tri_ref tri_relocate_allocate_object(void *self, size_t size_words) {
    struct tri_paced_heap *const paced = self;
    return size_words >= paced->large_threshold_words
               ? tri_paced_heap_allocate_large(paced, size_words)
               : tri_ref_at(tri_relocate_refill_tlab(self, size_words, size_words).start);
}

void tri_relocate_free_region(struct relocate *gc, size_t index) {
    tri_lock(&gc->paced.lock);
    tri_paced_heap_add_used_words(&gc->paced,
                                  relocate_get_region_range(gc, index).start - gc->regions[index].top);
    gc->mark_limits[index] = gc->regions[index].top = relocate_get_region_range(gc, index).start;
    tri_regions_set_allocated(&gc->paced.regions, index, false);
    tri_unlock(&gc->paced.lock);
    tri_signal_raise(&gc->paced.memory_freed);
}

/* ---- Selection ---- */

static void retire_copy_buffer(void *self, struct tri_mutator *m) {
    tri_relocate_flush_counters(self, m->own);
    ((struct relocate_thread *)m->own)->copy_buffer = tri_range(0, 0);
}

void tri_relocate_prepare_marking(struct relocate *gc) {
    tri_visit_mutators(gc->paced.heap, retire_copy_buffer, gc);
    gc->allocation_region = gc->copy_region = 0;
    TRI_EACH_REGION (index, &gc->paced)
        gc->mark_limits[index] = tri_regions_is_allocated(&gc->paced.regions, index)
                                     ? relocate_get_region_range(gc, index).end
                                     : relocate_get_region_range(gc, index).start;
}

void tri_relocate_clear_relocation_set(void *self) {
    struct relocate *const gc = self;
    for (; gc->relocation_set_count; gc->relocation_set_count--) {
        struct forwarding *const forwarding = gc->relocation_set[gc->relocation_set_count - 1];
        gc->regions[relocate_get_region_index(gc, forwarding->words.start)].forwarding = nullptr;
        tri_free_metadata(gc->paced.heap, forwarding);
    }
}

static int compare_live_words(const void *first, const void *second) {
    const struct forwarding *const a = *(struct forwarding *const *)first;
    const struct forwarding *const b = *(struct forwarding *const *)second;
    if (a->live_words != b->live_words)
        return a->live_words < b->live_words ? -1 : 1;
    return a->words.start < b->words.start ? -1 : 1;
}

bool tri_relocate_add_to_relocation_set(struct relocate *gc, size_t index, size_t live_words) {
    struct forwarding *const forwarding = tri_relocate_create_forwarding(
        gc->paced.heap, gc->paced.marker.marks, relocate_get_region_range(gc, index), live_words);
    if (forwarding)
        gc->regions[index].forwarding = gc->relocation_set[gc->relocation_set_count++] = forwarding;
    return forwarding;
}

static void classify_region(struct relocate *gc, const struct tri_marker *marker, size_t index,
                            size_t min_garbage_words) {
    const struct tri_range words = relocate_get_region_range(gc, index);
    const size_t live_words = tri_marker_get_liveness(marker, index).words;
    if (!live_words) {
        tri_relocate_free_region(gc, index);
        return;
    }
    if (tri_range_words(words) - live_words >= min_garbage_words)
        tri_relocate_add_to_relocation_set(gc, index, live_words);
    tri_bitmap_wipe(marker->marks, words);
}

void tri_relocate_select_relocation_set(struct relocate *gc, const struct tri_marker *marker,
                                        size_t min_garbage_words) {
    const bool should_yield = marker->was_concurrent;
    tri_relocate_clear_relocation_set(gc);
    TRI_EACH_REGION (index, &gc->paced) {
        if (gc->mark_limits[index] == relocate_get_region_range(gc, index).end)
            classify_region(gc, marker, index, min_garbage_words);
        if (should_yield && !tri_yield(gc->paced.heap))
            return;
    }
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    qsort(gc->relocation_set, gc->relocation_set_count, sizeof *gc->relocation_set, compare_live_words);
}
