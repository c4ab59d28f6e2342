/* The counting pause and the backup trace. They run the same steps, on one thread. */
#include "refcount.h"

static const struct tri_phase INCREMENT = {.name = "increment", .title = "Increment"};
static const struct tri_phase DECREMENT = {.name = "decrement", .title = "Decrement"};
static const struct tri_phase REFERENCES = {.name = "references", .title = "References"};
static const struct tri_phase SWEEP = {.name = "sweep", .title = "Sweep"};

/* The heap is nearly full if less than 1 / NEARLY_FULL_DIVISOR of its maximum size is free. */
constexpr size_t NEARLY_FULL_DIVISOR = 100;

static bool is_live(void *self, tri_ref object) {
    return refcount_is_counted(self, object);
}

/* Increments the target of `slot` until the next pause. */
static void increment_root(void *self, tri_slot *slot) {
    struct refcount *const gc = self;
    const tri_ref object = tri_slot_read(slot);
    if (!tri_is_null(object))
        refcount_append_object(gc, &gc->root_buffer, object);
    refcount_enqueue_update(gc, object);
}

static void apply_increments(void *self) {
    struct refcount *const gc = self;
    tri_scan_roots(gc->swept.whole.heap, &(struct tri_root_cursor){.scope = TRI_TRUE_ROOTS}, increment_root,
                   gc);
    /* Soft referents that the policy retains count as roots. Otherwise every pause would decrement everything
     * that they reach to zero, and then increment it again during reference processing. */
    for (size_t i = 0; i < gc->references.count; i++)
        if (tri_is_referent_strong(gc->swept.whole.heap, gc->swept.whole.objects,
                                   tri_ref_at(gc->references.items[i])))
            increment_root(gc,
                           tri_get_first_slot(gc->swept.whole.objects, tri_ref_at(gc->references.items[i])));
    TRI_EACH_SLOT_CHANGE (change, gc->changes) {
        tri_slot_log_set_unlogged(&gc->log, change->slot, true);
        refcount_enqueue_update(gc, tri_slot_read(change->slot));
        tri_refcount_drain_increments(gc, false);
    }
    tri_refcount_finish_increments(gc);
}

static void apply_decrements(void *self) {
    struct refcount *const gc = self;
    if (gc->counts_are_invalid)
        return;
    gc->is_decrementing = true;
    for (size_t i = 0; i < gc->previous_root_buffer.count; i++)
        refcount_enqueue_update(gc, tri_ref_at(gc->previous_root_buffer.items[i]));
    TRI_EACH_SLOT_CHANGE (change, gc->changes) {
        refcount_enqueue_update(gc, tri_slot_read(&change->first_value));
        tri_refcount_drain_decrements(gc, false);
    }
    tri_refcount_drain_decrements(gc, true);
    gc->is_decrementing = false;
}

/* Applies pending increments and discovers the reference objects that they mark, until neither is left. */
static void discover_references(void *self) {
    struct refcount *const gc = self;
    const struct tri_objects objects = gc->swept.whole.objects;
    for (tri_refcount_finish_increments(gc); gc->discovered_count < gc->references.count;
         tri_refcount_finish_increments(gc)) {
        const tri_ref reference = tri_ref_at(gc->references.items[gc->discovered_count++]);
        if (!tri_discover_reference(&gc->discovery, reference))
            tri_scan_slots(tri_get_first_slot(objects, reference), 0,
                           tri_count_weak_slots(objects, tri_header_at(objects, reference)), increment_root,
                           gc);
    }
}

static void process_references(void *self) {
    struct refcount *const gc = self;
    size_t kept_count = 0;
    for (size_t i = 0; i < gc->references.count; i++)
        if (refcount_is_counted(gc, tri_ref_at(gc->references.items[i])))
            gc->references.items[kept_count++] = gc->references.items[i];
    gc->references.count = kept_count;
    gc->discovered_count = 0;
    discover_references(gc);
    tri_settle_heap(&(struct tri_tracer){&gc->discovery, gc, is_live, increment_root, discover_references});
}

static void sweep_heap(void *self) {
    tri_swept_heap_sweep(self);
}

/* ---- Pauses ---- */

static void reset_counts(struct refcount *gc) {
    for (size_t i = 0; i < REFCOUNT_SPACE_COUNT; i++) {
        tri_bitmap_wipe(gc->swept.marks, tri_refcount_get_space_span(gc, i));
        tri_slot_log_clear_range(&gc->log, tri_refcount_get_space_span(gc, i));
    }
    gc->counts_are_invalid = false;
    tri_slot_log_free_changes(&gc->log, gc->changes);
    gc->changes = nullptr;
    gc->previous_root_buffer.count = gc->references.count = 0;
}

static void run_pause(struct refcount *gc, bool is_backup_trace) {
    struct tri_heap *const heap = gc->swept.whole.heap;
    const struct tri_vector empty_buffer = gc->previous_root_buffer;
    gc->previous_root_buffer = gc->root_buffer;
    gc->root_buffer = empty_buffer;
    if (!tri_slot_log_take_changes(&gc->log, &gc->changes) || is_backup_trace || gc->counts_are_invalid)
        reset_counts(gc);
    tri_step(heap, &INCREMENT, apply_increments, gc);
    tri_step(heap, &DECREMENT, apply_decrements, gc);
    tri_step(heap, &REFERENCES, process_references, gc);
    tri_step(heap, &SWEEP, sweep_heap, gc);
    tri_slot_log_free_changes(&gc->log, gc->changes);
    tri_vector_reset(&gc->previous_root_buffer, heap);
    tri_work_pool_reset(&gc->pool);
    gc->budget_end_words = tri_swept_heap_get_total_allocated_words(&gc->swept) + gc->budget_words;
    /* The next backup trace is due when half of the memory that the last one left free is in use, because all
     * of that growth could be garbage cycles. In a nearly full heap any growth suffices, so that the GC
     * overhead limit detects a leak. */
    const struct tri_usage usage = tri_swept_heap_get_usage(gc);
    gc->used_after_trace_bytes = is_backup_trace ? usage.used_bytes : gc->used_after_trace_bytes;
    const size_t max_bytes = gc->swept.whole.bounds.max_words * TRI_WORD_BYTES;
    const bool is_nearly_full = usage.used_bytes > max_bytes - max_bytes / NEARLY_FULL_DIVISOR;
    if (is_nearly_full)
        gc->used_after_trace_bytes = tri_min(gc->used_after_trace_bytes, usage.used_bytes);
    gc->is_trace_due = is_nearly_full
                           ? usage.used_bytes > gc->used_after_trace_bytes
                           : 2 * usage.used_bytes > gc->used_after_trace_bytes + usage.capacity_bytes;
}

void tri_refcount_update_counts(void *self) {
    run_pause(self, false);
}

void tri_refcount_trace_heap(void *self) {
    run_pause(self, true);
}
