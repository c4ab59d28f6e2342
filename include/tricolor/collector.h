/* The header that a collector includes: the embedding API, and the runtime's services for collectors.
 *
 * A collector is one constant descriptor (toolkit/descriptor.h), named `tri_collector_NAME`, and sequential
 * code that calls the phase runners (toolkit/phases.h). The other headers under toolkit/ provide the
 * mechanisms that it chooses from. */
#ifndef TRICOLOR_COLLECTOR_H
#define TRICOLOR_COLLECTOR_H

#include <tricolor/flags.h>
#include <tricolor/toolkit/descriptor.h>
#include <tricolor/toolkit/memory.h>
#include <tricolor/toolkit/phases.h>
#include <tricolor/toolkit/reporting.h>
#include <tricolor/toolkit/roots.h>
#include <tricolor/tricolor.h>

TRI_BEGIN_DECLS

/* The TRI_FAULT names that apply to every collector that has TRI_COLLECTS, terminated by null. */
extern const char *const tri_common_faults[];

/* Returns the descriptor of the heap's collector. */
const struct tri_collector *tri_heap_collector(const struct tri_heap *heap);

/* For tests and the stress tool: returns the `self` argument of the collector's hooks. */
const void *tri_heap_get_collector_state(const struct tri_heap *heap);

/* Returns the heap's flag values; see flags.h. */
struct tri_settings *tri_heap_settings(struct tri_heap *heap);

/* Returns the time since the heap was created. */
uint64_t tri_heap_get_uptime_ns(const struct tri_heap *heap);

/* ---- Handles and coloured slots ---- */

/* From `create`: makes every reference an index into `handles`, which must have tri_heap_extent_words
 * entries. The handle of a pinned object is equal to its location. */
void tri_heap_use_handles(struct tri_heap *heap, tri_slot *handles);

/* Returns the table that was passed to tri_heap_use_handles, or null if references are direct. */
const tri_slot *tri_heap_get_handles(const struct tri_heap *heap);

/* Returns the location of the object that the slot value `value` refers to. Without handles or colours, that
 * is `value` itself. The toolkit's functions and the descriptor's verification hooks take locations. */
tri_ref tri_heap_locate_object(const struct tri_heap *heap, tri_ref value);

/* Returns the mask of a slot's colour bits, which is 0 unless the descriptor has `slot_bits`. */
tri_bits tri_heap_get_colour_mask(const struct tri_heap *heap);

/* On a GC thread: calls the descriptor's `heal` for `value`, which was loaded from `slot`. */
tri_ref tri_heap_heal_slot(struct tri_heap *heap, tri_slot *slot, tri_ref value);

TRI_END_DECLS

#endif
