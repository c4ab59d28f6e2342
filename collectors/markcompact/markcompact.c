/* Mark-compact: mark the reachable objects, then slide them to the low end of the heap in address order. The
 * free space is always contiguous, so mutators allocate by bumping a pointer. The cost is that each
 * collection moves the live objects and updates every reference to them. */
#include "barrier.h"

#include <tricolor/toolkit/bump_heap.h>

static const struct tri_phase COMPACT = {.name = "compact", .title = "Phase 2: Compact"};

struct markcompact {
    struct tri_bump_heap bump;
    struct tri_compactor compactor;
};

static void compact_heap(void *self) {
    struct markcompact *const gc = self;
    const struct tri_range used = tri_bump_space_get_used_range(gc->bump.spaces);
    struct tri_range source = used;
    struct tri_range destination = used;
    tri_compactor_plan_range(&gc->compactor, &source, &destination);
    tri_compactor_adjust_roots(&gc->compactor, &gc->bump.whole.gang, 1);
    tri_compactor_move_range(&gc->compactor, used);
    tri_compactor_reset_range(&gc->compactor, used);
    tri_bump_space_reset(gc->bump.spaces, destination.start - used.start);
}

static void collect_heap(void *self) {
    struct tri_whole_heap *const whole = self;
    tri_whole_heap_mark(whole);
    tri_step(whole->heap, &COMPACT, compact_heap, self);
}

static bool create_markcompact(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct markcompact *const gc = self;
    return tri_bump_heap_init(&gc->bump, heap, 1, collect_heap, error) &&
           tri_bump_heap_use_compactor(&gc->bump, &gc->compactor, error);
}

const struct tri_collector tri_collector_markcompact = {
    .name = "markcompact",
    .summary = "stop-the-world marking and sliding compaction",
    .log_name = "Mark Compact",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES,
    .flags = tri_whole_heap_flags,
    .state_bytes = sizeof(struct markcompact),
    .create = create_markcompact,
    TRI_BUMP_HEAP_HOOKS,
};
