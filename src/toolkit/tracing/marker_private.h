/* The marker's internal interface. marker.c controls a marking, marker_scan.c contains the workers' loops,
 * shade.c makes objects grey without a work list, and marker_references.c processes reference objects. */
#ifndef TRICOLOR_TOOLKIT_MARKER_PRIVATE_H
#define TRICOLOR_TOOLKIT_MARKER_PRIVATE_H

#include <tricolor/toolkit/marker.h>

/* Only the worker's own thread accesses this state during a parallel pass, apart from `list.queue`. */
struct tri_mark_worker {
    struct tri_worklist list;
    struct tri_marker *marker;
    struct tri_discovery discovery;
    struct tri_liveness *liveness; /* By region. Null if the marker has no `mark_limits`. */
    size_t tasks_since_poll;
    bool is_aborted; /* The worker has observed that the cycle was aborted. */
};

/* Moves the white objects among the first `count` of `objects` to the front, and returns their count.
 * `are_below_limit` asserts that every object is non-null and below its mark limit. No branch depends on a
 * bitmap, so the cache misses overlap. */
TRI_INLINE size_t tri_marker_filter_unmarked(const struct tri_marker *marker, tri_slot *objects, size_t count,
                                             bool are_below_limit) {
    const struct tri_bitmap marks = marker->marks;
    const size_t *const mark_limits = marker->mark_limits;
    const unsigned region_shift = marker->region_shift;
    size_t unmarked_count = 0;
    for (size_t i = 0; i < count; i++) {
        const tri_ref object = tri_ref_at((objects[unmarked_count] = objects[i]).bits);
        const size_t is_below_limit =
            are_below_limit || tri_is_below_mark_limit(mark_limits, region_shift, object);
        unmarked_count += is_below_limit & !tri_bitmap_test(marks, is_below_limit * object.bits);
    }
    if (!marker->newborn_zones)
        return unmarked_count;
    size_t white_count = 0;
    for (size_t i = 0; i < unmarked_count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): `unmarked_count` is at most `count`
        const tri_ref object = tri_ref_at((objects[white_count] = objects[i]).bits);
        white_count += !tri_bitmap_test(marker->newborn,
                                        (size_t)tri_is_in_allocation_region(marker, object) * object.bits);
    }
    return white_count;
}

/* The gang task of one pass. `context` is the marker. */
void tri_mark_run_worker(void *context, unsigned worker_id);

/* Makes the next pass rescan `object`, which is marked. */
void tri_mark_card_grey(struct tri_marker *marker, tri_ref object);

/* Pushes the target of `slot` on the worker's list if it is unmarked. */
void tri_mark_push_if_white(struct tri_mark_worker *worker, tri_slot *slot);

/* Rescans `object`, which is marked. Sets `worker->is_aborted` if the cycle was aborted. */
void tri_mark_rescan_object(struct tri_mark_worker *worker, tri_ref object);

/* Runs tasks until the worker's stack is empty. Returns false if the cycle was aborted. */
bool tri_mark_drain_stack(struct tri_mark_worker *worker);

#endif
