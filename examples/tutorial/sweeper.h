#include "space.h"

/* ---- Cycles on the collector's own thread: when one starts, and its sweep ---- */

struct sweeper {
    struct space space;
    size_t trigger_percent;
    size_t trigger_words;    /* atomic: a cycle starts when the used words exceed this */
    struct tri_range marked; /* the words whose marks the cycle has to clear */
    bool explicit_is_concurrent;
};

static const struct tri_flag own_flags[] = {
    TRI_PERCENT_FLAG("CycleTriggerPercent", 30,
                     "A cycle starts when this much is used of what the last collection left free.",
                     .stress = {.low = 0, .high = 100}),
    TRI_BOOL_FLAG("ExplicitGCInvokesConcurrent", false, "An explicit collection is a cycle.",
                  .stress = {.low = 0, .high = 1}),
};
static const struct tri_flag_table cycle_flags = {"Starting a cycle", own_flags, TRI_COUNT(own_flags)};
static const struct tri_flag_table *const flags[] = {&tri_resizing_flags, &cycle_flags, nullptr};

static const struct tri_counter ABANDONED = {"abandoned-cycles", "cycles",
                                             "Cycles that a full collection took over from."};
static const struct tri_counter *const counters[] = {&ABANDONED, nullptr};

static const struct tri_phase SWEEP = {.name = "concurrent-sweep", .title = "Concurrent Sweep"};
static const struct tri_phase RESET = {.name = "reset", .title = "Concurrent Reset"};

static void set_trigger(struct sweeper *sweeper) {
    const size_t used_words = tri_free_space_used_words(&sweeper->space.lists);
    const size_t capacity_words = tri_max(tri_free_space_capacity_words(&sweeper->space.lists), used_words);
    __atomic_store_n(&sweeper->trigger_words,
                     used_words + (capacity_words - used_words) * sweeper->trigger_percent / 100,
                     __ATOMIC_RELAXED);
}

static bool cycle_due(void *self) {
    const struct sweeper *const sweeper = self;
    return tri_free_space_used_words(&sweeper->space.lists) >
           __atomic_load_n(&sweeper->trigger_words, __ATOMIC_RELAXED);
}

static struct tri_range sweeper_refill(void *self, size_t min_words, size_t max_words) {
    const struct tri_range words = space_refill(self, min_words, max_words);
    if (cycle_due(self))
        tri_cycle_nudge(((struct space *)self)->whole.heap);
    return words;
}

/* Runs in a pause. Afterwards allocation uses only swept memory, so new objects need no marks. */
static void begin_sweep(struct sweeper *sweeper) {
    sweeper->marked = tri_free_space_span(&sweeper->space.lists);
    tri_free_space_begin_sweep(&sweeper->space.lists);
}

static void sweep(void *self) {
    struct space *const space = self;
    while (tri_free_space_sweep(&space->lists))
        if (!tri_yield(space->whole.heap))
            return;
    resize_space(space,
                 tri_capacity_for(space->whole.free, tri_free_space_used_words(&space->lists),
                                  tri_free_space_capacity_words(&space->lists), space->whole.bounds),
                 false);
    set_trigger(self);
}

static void clear_marks(void *self) {
    const struct sweeper *const sweeper = self;
    tri_bitmap_wipe_yielding(sweeper->space.lists.marks, sweeper->space.whole.heap, sweeper->marked);
}

/* Runs when the heap fills before the cycle completes, or for an explicit full collection. */
static void abandon_and_collect(void *self) {
    struct space *const space = self;
    if (tri_cycle_abandon(space->whole.heap)) {
        TRI_COVER("a full collection takes over from a cycle");
        tri_count(space->whole.heap, &ABANDONED, 1);
        tri_bitmap_wipe(space->lists.marks, tri_free_space_span(&space->lists));
    }
    mark_and_sweep(space);
    set_trigger(self);
}

static void collect(void *self, struct tri_request *request) {
    if (request->is_explicit && ((const struct sweeper *)self)->explicit_is_concurrent)
        tri_cycle_await(request->mutator);
    else
        tri_whole_heap_collect(self, request);
}

static bool init_sweeper(struct sweeper *sweeper, struct tri_heap *heap, tri_phase_fn *collect_all,
                         struct tri_error *error) {
    const struct tri_settings *const settings = tri_heap_settings(heap);
    TRI_IN_USE();
    sweeper->trigger_percent = tri_flag_size(settings, "CycleTriggerPercent");
    sweeper->explicit_is_concurrent = tri_flag_bool(settings, "ExplicitGCInvokesConcurrent");
    if (!init_space(&sweeper->space, heap, collect_all, error))
        return false;
    set_trigger(sweeper);
    return true;
}

#define SWEEPER_HOOKS \
    SPACE_HOOKS, .flags = flags, .counters = counters, .collect = collect, .cycle_due = cycle_due
