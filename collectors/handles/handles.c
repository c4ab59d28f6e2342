/* Mark-compact through a handle table, as in Smalltalk-80 and the first JVMs. A reference is an index into
 * the table, and only the table entry (the handle) contains the object's address. Moving an object therefore
 * updates one handle and no slots. Compared with markcompact, every access costs a second load, and every
 * allocation needs a free handle.
 *
 * A null handle is free. Between two collections, each chunk of the table is claimed by at most one mutator,
 * which then allocates from the chunk's runs of free handles without synchronisation. */
#include "barrier.h"

#include <tricolor/toolkit/bump_heap.h>

static const struct tri_phase FREE = {.name = "free-handles", .title = "Phase 2: Free handles"};
static const struct tri_phase COMPACT = {.name = "compact", .title = "Phase 3: Compact"};

/* Larger chunks are claimed less often, but leave more unused handles reserved by each mutator. */
constexpr size_t CHUNK_HANDLES = TRI_BATCH(1024, 8);

struct handles {
    struct tri_bump_heap bump;
    struct tri_compactor compactor;
    tri_slot *table;
    struct tri_range indexes; /* The valid indexes of `table`: one per heap word, the minimum object size. */
    size_t next_chunk; /* The first index of the next unclaimed chunk. Mutators advance it atomically. */
    size_t used_end;   /* All handles from this index on were free after the last collection. */
};

/* Assigns to `m` the first run of free handles in [index, chunk_end). Returns false if there is none. */
static bool find_free_run(const struct handles *gc, struct tri_mutator *m, size_t index, size_t chunk_end) {
    chunk_end = tri_min(chunk_end, gc->indexes.end);
    while (index < chunk_end && gc->table[index].bits)
        index++;
    m->next_handle = index;
    while (index < chunk_end && !gc->table[index].bits)
        index++;
    m->end_handle = index;
    return m->next_handle < m->end_handle;
}

static bool refill_handles(void *self, struct tri_mutator *m) {
    struct handles *const gc = self;
    if (find_free_run(gc, m, m->end_handle, tri_round_up(m->end_handle, CHUNK_HANDLES)))
        return true;
    for (size_t chunk;
         (chunk = __atomic_fetch_add(&gc->next_chunk, CHUNK_HANDLES, __ATOMIC_RELAXED)) < gc->indexes.end;)
        if (find_free_run(gc, m, tri_max(chunk, gc->indexes.start), chunk + CHUNK_HANDLES))
            return true;
    return false;
}

static void retire_chunk(void *, struct tri_mutator *m) {
    m->next_handle = m->end_handle = 0;
}

static void free_dead_handles(void *self) {
    struct handles *const gc = self;
    const size_t end = tri_clamp(gc->next_chunk, gc->used_end, gc->indexes.end);
    gc->used_end = gc->indexes.start;
    for (size_t index = gc->indexes.start; index < end; index++) {
        const bool is_live = tri_bitmap_test(gc->compactor.marks, gc->table[index].bits);
        gc->table[index].bits = is_live ? gc->table[index].bits : 0;
        gc->used_end = is_live ? index + 1 : gc->used_end;
    }
    gc->next_chunk = tri_round_down(gc->indexes.start, CHUNK_HANDLES);
    tri_visit_mutators(gc->bump.whole.heap, retire_chunk, gc);
}

static void compact_heap(void *self) {
    struct handles *const gc = self;
    const struct tri_range used = tri_bump_space_get_used_range(gc->bump.spaces);
    struct tri_range source = used;
    struct tri_range destination = used;
    tri_compactor_plan_range(&gc->compactor, &source, &destination);
    tri_compactor_adjust_slots(
        &gc->compactor, (struct tri_slots){gc->table + gc->indexes.start, gc->used_end - gc->indexes.start});
    tri_compactor_slide_range(&gc->compactor, used);
    tri_compactor_reset_range(&gc->compactor, used);
    tri_bump_space_reset(gc->bump.spaces, destination.start - used.start);
}

static void collect_heap(void *self) {
    struct tri_whole_heap *const whole = self;
    tri_whole_heap_mark(whole);
    tri_step(whole->heap, &FREE, free_dead_handles, self);
    tri_step(whole->heap, &COMPACT, compact_heap, self);
}

static bool create_handles(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct handles *const gc = self;
    if (!tri_bump_heap_init(&gc->bump, heap, 1, collect_heap, error) ||
        !tri_bump_heap_use_compactor(&gc->bump, &gc->compactor, error))
        return false;
    gc->indexes = gc->bump.spaces[0].reserved;
    gc->next_chunk = tri_round_down(gc->indexes.start, CHUNK_HANDLES);
    gc->used_end = gc->indexes.start;
    gc->table = tri_heap_side_table(heap, gc->indexes.end * sizeof *gc->table, error);
    tri_heap_use_handles(heap, gc->table);
    return gc->table;
}

const struct tri_collector tri_collector_handles = {
    .name = "handles",
    .summary = "mark-compact with a handle table: moving an object updates one handle and no slots",
    .log_name = "Handles",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES,
    .flags = tri_whole_heap_flags,
    .state_bytes = sizeof(struct handles),
    .create = create_handles,
    .refill_handles = refill_handles,
    TRI_BUMP_HEAP_HOOKS,
};
