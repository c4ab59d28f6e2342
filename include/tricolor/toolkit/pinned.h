/* The collector's interface to the pinned space. The runtime allocates pinned objects below the collector's
 * part of the heap, and tri_settle_heap sweeps them.
 *
 * A trace of part of the heap, and any pass that only updates slots, treats the slots of pinned objects as
 * roots (TRI_ALL_ROOTS), so those slots need no cards. A trace of the whole heap scans pinned objects like
 * any others, but must not move them. The toolkit's marker, evacuator and compactor do all this.
 *
 * Call these functions only in a pause. */
#ifndef TRICOLOR_TOOLKIT_PINNED_H
#define TRICOLOR_TOOLKIT_PINNED_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* Returns one slot for each pinned object, in order of allocation. */
struct tri_slots tri_get_pinned_objects(const struct tri_heap *heap);

/* Returns a range that covers every word that a pinned object has ever occupied. */
struct tri_range tri_get_pinned_extent(const struct tri_heap *heap);

/* The next three functions provide mark bits and a mark stack to a single-threaded tracer that has none. */

/* Marks `object` and pushes it on the mark stack. Returns false, and does nothing, if it is already marked.
 * After a true result, a tracer that uses toolkit/tracing.h calls tri_notify_reached.
 */
TRI_NODISCARD bool tri_mark_pinned_object(const struct tri_heap *heap, tri_ref object);

/* Returns whether tri_mark_pinned_object has marked `object` since the last sweep. */
bool tri_is_pinned_object_marked(const struct tri_heap *heap, tri_ref object);

/* Pops an object from the mark stack. Returns null if the stack is empty. */
tri_ref tri_pop_grey_pinned_object(const struct tri_heap *heap);

/* Frees each pinned object that is not live, and clears the mark bits. Call it after a trace of the whole
 * heap. */
void tri_sweep_pinned_space(struct tri_heap *heap, tri_is_live_fn *is_live, void *context);

TRI_END_DECLS

#endif
