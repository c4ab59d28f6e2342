/* Semispace copying (Cheney 1970): copy the reachable objects from from-space to to-space, then swap the two
 * spaces. The collection time is proportional to the live data. The cost is that half of the heap is always
 * empty.
 *
 * During a collection, to-space has this layout:
 *
 *     | black: copied and scanned | grey: copied | free |
 *                                 grey.start     grey.end
 *
 * The grey copies form the work queue, so the traversal needs no stack. Pinned objects are marked instead of
 * copied. */
#include "barrier.h"

#include <tricolor/toolkit/bump_heap.h>
#include <tricolor/toolkit/pinned.h>
#include <tricolor/toolkit/tracing.h>

struct semispace {
    struct tri_bump_heap bump;
    struct tri_discovery discovery;
    struct tri_range pinned_space;
    struct tri_range grey; /* Cheney's scan and free pointers. */
};

/* Updates `slot` to refer to the to-space copy of its target. The first visit to an object copies it, and
 * replaces the original's header with a forwarding address for later visits. */
TRI_INLINE void forward_slot(void *self, tri_slot *slot) {
    struct semispace *const gc = self;
    const struct tri_objects objects = gc->bump.whole.objects;
    const tri_ref object = tri_slot_read(slot);
    if (!tri_range_contains(gc->bump.spaces[gc->bump.current_index].reserved, object.bits)) {
        if (tri_range_contains(gc->pinned_space, object.bits) &&
            tri_mark_pinned_object(gc->bump.whole.heap, object))
            tri_notify_reached(&gc->discovery, object);
        return;
    }
    tri_header *const header = &objects.base[object.bits];
    if (!(header->bits & TRI_FORWARDED)) {
        const size_t size_words = tri_size_words(objects, *header);
        memcpy(&objects.base[gc->grey.end], header, size_words * TRI_WORD_BYTES);
        *header = tri_make_forwarding_header(tri_ref_at(gc->grey.end));
        gc->grey.end += size_words;
        tri_notify_reached(&gc->discovery, object);
    }
    tri_slot_write(slot, tri_get_forwardee(*header));
}

static void scan_grey_objects(void *self) {
    struct semispace *const gc = self;
    const struct tri_objects objects = gc->bump.whole.objects;
    for (;;) {
        const bool is_copy = gc->grey.start < gc->grey.end;
        const tri_ref object =
            is_copy ? tri_ref_at(gc->grey.start) : tri_pop_grey_pinned_object(gc->bump.whole.heap);
        if (tri_is_null(object))
            return;
        const tri_header header = objects.base[object.bits];
        gc->grey.start += is_copy ? tri_size_words(objects, header) : 0;
        tri_trace_part(&gc->discovery, objects, object, header, 0, SIZE_MAX, forward_slot, gc);
    }
}

static bool is_live(void *self, tri_ref object) {
    const struct semispace *const gc = self;
    if (tri_range_contains(gc->pinned_space, object.bits))
        return tri_is_pinned_object_marked(gc->bump.whole.heap, object);
    return !tri_range_contains(gc->bump.spaces[gc->bump.current_index].reserved, object.bits) ||
           (gc->bump.whole.objects.base[object.bits].bits & TRI_FORWARDED);
}

static void collect_heap(void *self) {
    struct semispace *const gc = self;
    struct tri_bump_space *const from_space = &gc->bump.spaces[gc->bump.current_index];
    struct tri_bump_space *const to_space = &gc->bump.spaces[!gc->bump.current_index];
    gc->grey = tri_range(to_space->reserved.start, to_space->reserved.start);
    tri_scan_roots(gc->bump.whole.heap, &(struct tri_root_cursor){.scope = TRI_TRUE_ROOTS}, forward_slot, gc);
    scan_grey_objects(gc);
    tri_settle_heap(&(struct tri_tracer){&gc->discovery, gc, is_live, forward_slot, scan_grey_objects});
    tri_bump_space_reset(to_space, gc->grey.end - to_space->reserved.start);
    tri_count(gc->bump.whole.heap, &TRI_COPIED, tri_bump_space_get_usage(to_space).used_bytes);
    tri_bump_space_reset(from_space, 0);
    __atomic_store_n(&gc->bump.current_index, !gc->bump.current_index, __ATOMIC_RELAXED);
}

static bool create_semispace(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct semispace *const gc = self;
    if (!tri_bump_heap_init(&gc->bump, heap, 2, collect_heap, error))
        return false;
    gc->pinned_space = tri_heap_get_pinned_space(heap);
    return tri_discovery_init(&gc->discovery, &gc->discovery, heap, error);
}

const struct tri_collector tri_collector_semispace = {
    .name = "semispace",
    .summary = "stop-the-world Cheney copying between two semispaces",
    .log_name = "Semispace",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_HALF_EMPTY,
    .flags = tri_whole_heap_flags,
    .state_bytes = sizeof(struct semispace),
    .create = create_semispace,
    TRI_BUMP_HEAP_HOOKS,
};
