/* Reference counting (Collins 1960), deferred (Deutsch and Bobrow 1976) and coalescing. Mutators never update
 * a count. A pause increments the targets of the roots and the current target of each logged slot. It then
 * decrements the targets of the previous pause's roots and the old target of each logged slot.
 *
 * Invariant: an object is marked exactly when its count is nonzero, and only the slots of marked objects
 * contribute to counts. A new object therefore costs nothing until its first increment, and an object that
 * dies before its first pause is never visited (Shahriyar, Blackburn and Frampton 2012). An object whose
 * count has just reached zero is in the same state as a new one, so finalization resurrects it with an
 * ordinary increment.
 *
 * The counts in a garbage cycle never reach zero. The backup trace reclaims cycles: it resets every count and
 * then increments from the roots.
 *
 * A pause that cannot allocate native memory for its work list or buffers sets `counts_are_invalid`. It then
 * stops decrementing, and ensures only that the targets of marked objects are marked. The next pause
 * recomputes all counts from the roots.
 *
 *     refcount.c  the descriptor, the flags, and when each kind of pause runs
 *     pause.c     the steps of a pause
 *     counts.c    increments and decrements, and recovery from work list overflow */
#ifndef REFCOUNT_H
#define REFCOUNT_H

#include <tricolor/toolkit/slot_log.h>
#include <tricolor/toolkit/swept_heap.h>

/* Mutators use `swept` and `log`, and read `budget_end_words`. Only the thread that runs a pause writes the
 * other fields. */
struct refcount {
    struct tri_swept_heap swept;
    struct tri_slot_log log;

    /* A count is stored in the header's age bits up to TRI_MAX_AGE. This table, indexed by the object's first
     * word, stores the remainder. An entry is valid only while the age is TRI_MAX_AGE. */
    uint32_t *excess_counts;

    struct tri_work_pool pool;
    struct tri_worklist
        *work; /* Pending decrements if `is_decrementing`, and otherwise pending increments. */
    bool is_decrementing;
    struct tri_slot_changes *changes; /* The slots that were logged since the previous pause. */

    /* Objects that this pause incremented and the next must decrement: the targets of roots, and the
     * referents that reference processing kept alive. */
    struct tri_vector root_buffer;
    struct tri_vector previous_root_buffer;

    struct tri_discovery discovery;
    struct tri_vector references; /* The marked reference objects. Their weak slots are not counted. */
    size_t discovered_count;      /* The number of `references` that this pause has processed. */

    bool counts_are_invalid;    /* A native allocation failed, so decrements are unsafe until a recount. */
    bool has_unscanned_objects; /* After such a failure, a marked object may refer to an unmarked one. */

    size_t budget_words;           /* The allocation volume between two pauses. */
    uint64_t budget_end_words;     /* The total allocation volume at which the next pause is due. */
    size_t used_after_trace_bytes; /* The heap usage after the last backup trace. In a nearly full heap, the
                                      lowest usage since then. */
    bool collects_cycles;          /* RCCollectCycles. */
    bool is_trace_due;             /* Garbage cycles may occupy enough memory to justify a backup trace. */
};

/* The pinned, small and large spaces. */
constexpr size_t REFCOUNT_SPACE_COUNT = 3;

/* counts.c */

struct tri_range tri_refcount_get_space_span(const struct refcount *gc, size_t space_index);

/* Apply the updates on `work`, and those that they cause recursively. Unless `includes_prefetched` is set,
 * tasks that are still in the prefetch queue remain there. */
void tri_refcount_drain_increments(struct refcount *gc, bool includes_prefetched);
void tri_refcount_drain_decrements(struct refcount *gc, bool includes_prefetched);

/* Applies all pending increments. On return, every strong slot of a marked object refers to a marked object,
 * even if `work` has overflowed. */
void tri_refcount_finish_increments(struct refcount *gc);

/* The overflow callback of `pool`. */
void tri_refcount_handle_overflow(struct tri_worklist *list, tri_task task);

/* pause.c. Each function is the body of a pause, and `self` is the struct refcount. */

void tri_refcount_update_counts(void *self);
void tri_refcount_trace_heap(void *self);

TRI_INLINE bool refcount_is_counted(const struct refcount *gc, tri_ref object) {
    return tri_bitmap_test(gc->swept.marks, object.bits);
}

/* Queues an increment or a decrement of `object`, which may be null. */
TRI_INLINE void refcount_enqueue_update(struct refcount *gc, tri_ref object) {
    if (!tri_is_null(object))
        tri_work_push_edge(gc->work, tri_make_object_task(object), gc->swept.whole.objects, tri_null(),
                           object);
}

/* Returns false, and invalidates the counts, if `buffer` cannot grow. */
static inline bool refcount_append_object(struct refcount *gc, struct tri_vector *buffer, tri_ref object) {
    if (tri_vector_push(buffer, gc->swept.whole.heap, object.bits))
        return true;
    gc->counts_are_invalid = true;
    return false;
}

#endif
