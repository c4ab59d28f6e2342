/* Increments and decrements. The increment that makes a count nonzero also increments the object's targets,
 * and the decrement that makes it zero also decrements them. Both recursions use `work`. */
#include "refcount.h"

#include <tricolor/toolkit/pinned.h>

/* Always a constant where it is tested, so the compiler specialises the inline functions for each value. */
enum count_update { INCREMENT, DECREMENT };

struct scan {
    struct refcount *gc;
    struct tri_objects objects;
    tri_ref source; /* The object that is being scanned, which guides prefetching. */
    enum count_update update;
};

TRI_INLINE void enqueue_target(const struct scan *scan, tri_ref target) {
    if (!tri_is_null(target))
        tri_work_push_edge(scan->gc->work, tri_make_object_task(target), scan->objects, scan->source, target);
}

/* The barrier logs a slot only while the slot contributes to a count. */
TRI_INLINE void count_slot(void *context, tri_slot *slot) {
    const struct scan *const scan = context;
    tri_slot_log_set_unlogged(&scan->gc->log, slot, scan->update == INCREMENT);
    enqueue_target(scan, tri_slot_read(slot));
}

TRI_INLINE void count_slice(struct scan *scan, tri_task slice) {
    const tri_ref array = tri_get_slice_array(slice);
    const struct tri_range slots = tri_work_split_slice(
        scan->gc->work, slice, tri_get_header_length(tri_header_at(scan->objects, array)));
    tri_scan_slots(tri_get_first_slot(scan->objects, array), slots.start, slots.end, count_slot, scan);
}

TRI_INLINE void count_slots(struct scan *scan, tri_ref object, tri_header header) {
    const struct tri_type_info *const type = tri_get_type_info(scan->objects, header);
    scan->source = object;
    if (TRI_UNLIKELY(type->is_loaded))
        enqueue_target(scan, tri_slot_read(tri_get_class_root(scan->gc->swept.whole.heap, header)));
    if (TRI_UNLIKELY(tri_is_long_array(type, header)))
        count_slice(scan, tri_make_array_task(object, tri_get_header_length(header)));
    else
        tri_scan_object_part(scan->objects, object, header, tri_count_weak_slots(scan->objects, header),
                             SIZE_MAX, count_slot, scan);
}

TRI_INLINE void set_count(const struct scan *scan, tri_ref object, tri_header header, unsigned count) {
    scan->objects.base[object.bits].bits =
        header.bits + (((uint64_t)count - tri_get_header_age(header)) << TRI_AGE_SHIFT);
}

/* Sets the count of a newly marked `object` to 1, and records the object for the sweep and for reference
 * processing. */
TRI_INLINE void initialise_count(const struct scan *scan, tri_ref object, tri_header header) {
    struct refcount *const gc = scan->gc;
    set_count(scan, object, header, 1);
    tri_swept_heap_record_object_bounds(&gc->swept, object, header);
    tri_notify_reached(&gc->discovery, object);
    if (TRI_UNLIKELY(tri_get_type_info(scan->objects, header)->shape == TRI_SHAPE_WEAK) &&
        !refcount_append_object(gc, &gc->references, object))
        gc->has_unscanned_objects = true;
}

/* An excess count of UINT32_MAX is sticky: only the backup trace can reclaim such an object. */
TRI_INLINE void increment_count(struct scan *scan, tri_ref object) {
    struct refcount *const gc = scan->gc;
    const tri_header header = tri_header_at(scan->objects, object);
    const unsigned count = tri_get_header_age(header);
    if (tri_bitmap_claim(gc->swept.marks, object.bits, false)) {
        initialise_count(scan, object, header);
        count_slots(scan, object, header);
    } else if (count < TRI_MAX_AGE) {
        set_count(scan, object, header, count + 1);
        if (count + 1 == TRI_MAX_AGE)
            gc->excess_counts[object.bits] = 0;
    } else if (gc->excess_counts[object.bits] < UINT32_MAX) {
        TRI_COVER("a reference count overflows its header");
        gc->excess_counts[object.bits]++;
    }
}

TRI_INLINE void decrement_count(struct scan *scan, tri_ref object) {
    struct refcount *const gc = scan->gc;
    const tri_header header = tri_header_at(scan->objects, object);
    const unsigned count = tri_get_header_age(header);
    TRI_CHECK(count, "reference count underflow: the object at word %zu already has count 0",
              (size_t)object.bits);
    if (count == TRI_MAX_AGE && gc->excess_counts[object.bits]) {
        gc->excess_counts[object.bits] -= gc->excess_counts[object.bits] < UINT32_MAX;
        return;
    }
    set_count(scan, object, header, count - 1);
    if (count == 1) {
        gc->swept.marks.words[object.bits / TRI_BITS_PER_BITMAP_WORD] &= ~tri_get_bit_mask(object.bits);
        count_slots(scan, object, header);
    }
}

TRI_INLINE void drain_updates(struct refcount *gc, enum count_update update, bool includes_prefetched) {
    struct scan scan = {gc, gc->swept.whole.objects, tri_null(), update};
    for (tri_task task; tri_work_pop(gc->work, includes_prefetched, &task);)
        if (TRI_UNLIKELY(tri_task_is_slice(task)))
            count_slice(&scan, task);
        else
            (update == INCREMENT ? increment_count : decrement_count)(&scan, tri_get_task_object(task));
}

void tri_refcount_drain_increments(struct refcount *gc, bool includes_prefetched) {
    drain_updates(gc, INCREMENT, includes_prefetched);
}

void tri_refcount_drain_decrements(struct refcount *gc, bool includes_prefetched) {
    drain_updates(gc, DECREMENT, includes_prefetched);
}

struct tri_range tri_refcount_get_space_span(const struct refcount *gc, size_t space_index) {
    const struct tri_range spans[REFCOUNT_SPACE_COUNT] = {tri_get_pinned_extent(gc->swept.whole.heap),
                                                          tri_free_space_span(&gc->swept.small),
                                                          tri_large_space_get_span(&gc->swept.large)};
    return spans[space_index];
}

/* ---- Work list overflow ---- */

/* Dropping a decrement only delays reclamation. An increment must at least mark its object, which
 * tri_refcount_finish_increments scans later. */
void tri_refcount_handle_overflow(struct tri_worklist *list, tri_task task) {
    struct refcount *const gc = (struct refcount *)((char *)list->pool - offsetof(struct refcount, pool));
    const struct scan scan = {.gc = gc, .objects = gc->swept.whole.objects};
    const tri_ref object = tri_get_task_object(task);
    gc->counts_are_invalid = true;
    if (!gc->is_decrementing && tri_bitmap_claim(gc->swept.marks, object.bits, false)) {
        initialise_count(&scan, object, tri_header_at(scan.objects, object));
        gc->has_unscanned_objects = true;
    }
}

static void enqueue_if_unmarked(void *self, tri_slot *slot) {
    const tri_ref target = tri_slot_read(slot);
    if (!refcount_is_counted(self, target))
        refcount_enqueue_update(self, target);
}

/* Also follows weak slots, because their reference object may be missing from `references`. */
static void rescan_marked_objects(struct refcount *gc, struct tri_range words) {
    const struct tri_objects objects = gc->swept.whole.objects;
    for (; (words.start = tri_bitmap_find_first(gc->swept.marks, words)) < words.end; words.start++) {
        const tri_header header = tri_header_at(objects, tri_ref_at(words.start));
        if (tri_get_type_info(objects, header)->is_loaded)
            enqueue_if_unmarked(gc, tri_get_class_root(gc->swept.whole.heap, header));
        tri_scan_object(objects, tri_ref_at(words.start), header, enqueue_if_unmarked, gc);
        tri_refcount_drain_increments(gc, true);
    }
}

void tri_refcount_finish_increments(struct refcount *gc) {
    tri_refcount_drain_increments(gc, true);
    while (gc->has_unscanned_objects) {
        gc->has_unscanned_objects = false;
        for (size_t i = 0; i < REFCOUNT_SPACE_COUNT; i++)
            rescan_marked_objects(gc, tri_refcount_get_space_span(gc, i));
    }
}
