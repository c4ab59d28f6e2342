/* CMS's stop-the-world full collection. It aborts the cycle, and then either sweeps old in place or compacts
 * the heap. */
#include "cms.h"

static const struct tri_phase SWEEP = {.name = "sweep"};

static void abort_cycle(struct cms *cms, bool is_explicit) {
    tri_cycle_abandon(cms->heap);
    if (cms->is_collecting) {
        TRI_COVER("a full collection interrupts a cycle");
        tri_log(cms->heap, tri_get_pause_id(cms->heap), TRI_LOG_DEBUG, "gc", "Concurrent mode %s",
                is_explicit ? "interrupted" : "failure");
        /* The cycle would have taken longer than its elapsed time, by an unknown amount. Assume twice as
         * long. */
        if (!is_explicit)
            tri_cms_trigger_record_cycle_time(&cms->trigger, 2 * (tri_now_ns() - cms->cycle_start_ns));
    }
    cms->is_collecting = cms->is_marking = false;
    tri_bitmap_wipe(cms->generations.marks, tri_free_space_span(&cms->generations.old));
}

static bool should_compact(const struct cms *cms, struct tri_full_options options) {
    const bool is_due =
        options.is_explicit || cms->sweeps_since_compaction >= cms->options.sweeps_between_compactions;
    return options.must_compact || (cms->options.full_compacts && is_due);
}

static void sweep_old_and_clear_marks(void *context) {
    struct tri_generations *const generations = context;
    const struct tri_range old_span = tri_free_space_span(&generations->old); /* The sweep may lower `top`. */
    tri_free_space_sweep_all(&generations->old);
    tri_bitmap_wipe(generations->marks, old_span);
    for (size_t i = 0; i < TRI_YOUNG_SPACE_COUNT; i++)
        tri_bitmap_wipe(generations->marks, tri_bump_space_get_used_range(&generations->young[i]));
}

/* After the sweep, dead young objects may refer to freed old ones, and a remark would treat them as roots. A
 * scavenge removes them. Returns false if it is impossible or fails, in which case a compaction must follow.
 */
static bool try_mark_sweep(struct tri_generations *generations) {
    TRI_COVER("a full collection sweeps");
    tri_generations_mark(generations);
    tri_step(generations->heap, &SWEEP, sweep_old_and_clear_marks, generations);
    return tri_generations_can_scavenge(generations) &&
           tri_generations_scavenge_and_update_tenuring(generations);
}

bool tri_cms_collect_full(void *self, struct tri_full_options options) {
    struct cms *const cms = self;
    struct tri_generations *const generations = &cms->generations;
    abort_cycle(cms, options.is_explicit);
    const bool compacts = should_compact(cms, options) || !try_mark_sweep(generations);
    if (compacts)
        tri_generations_compact(generations, options.reserved_old_words);
    tri_generations_resize_old(generations);
    cms->sweeps_since_compaction = compacts ? 0 : cms->sweeps_since_compaction + 1;
    cms->capacity_after_collection_words = tri_free_space_capacity_words(&generations->old);
    return compacts;
}
