/* The heap verifier: a serial trace with a separate mark bitmap and mark stack, so that it does not depend on
 * the collector's. */
#ifndef TRICOLOR_RUNTIME_VERIFY_H
#define TRICOLOR_RUNTIME_VERIFY_H

#include <tricolor/collector.h>

struct tri_reachability {
    size_t reachable_words;
    size_t marked_words; /* Under MeasureFloatingGarbage, the reachable words that are grey or black. */
};

/* Reserves the verifier's memory if the flags make pauses run it, because a pause cannot report a failed
 * allocation. */
[[nodiscard]] bool tri_verifier_init(struct tri_heap *heap, struct tri_error *error);

/* Traces the heap with the world stopped. Fails with TRI_VIOLATION at the first invalid edge. If
 * tri_verifier_init reserved no memory, it can also fail to reserve it. */
[[nodiscard]] bool tri_verify_reachable_objects(struct tri_heap *heap, struct tri_reachability *reachability,
                                                struct tri_error *error);

/* As the collector's `is_allocated` and `is_remembered` hooks, but they also accept roots and pinned objects.
 */
bool tri_is_allocated(const struct tri_heap *heap, tri_ref object);
bool tri_is_remembered(const struct tri_heap *heap, const tri_slot *slot, tri_ref target);

#endif
