/* The oracle's model of the object graph, built only from the mutators' operation logs. Slots contain object
 * ids, so the model does not depend on addresses or on the collector.
 *
 * Each slot has a committed value, which the previous inspection found in the heap, and a list of the writes
 * logged since then. The logs do not order the writes of different actors. If one actor wrote the slot, its
 * value is known exactly. If several did, the last write of any one of them is a valid value, and the
 * inspection commits the one that it finds in the heap.
 *
 * The graph is accessed only while the world is stopped, or to name objects in the report of a violation. */
#ifndef STRESS_SHADOW_GRAPH_H
#define STRESS_SHADOW_GRAPH_H

#include "operation_log.h"

#include <tricolor/collector.h>

/* The strongest kind of path from a root to an object, in order of decreasing strength. */
enum reachability {
    STRONGLY_REACHABLE,
    SOFTLY_REACHABLE, /* Through soft references that are not cleared, or through ephemerons. */

    /* From a finalizable object that was not yet scheduled for finalization at the previous inspection. */
    FINALIZER_REACHABLE,
    WEAKLY_REACHABLE, /* Through weak or phantom references that are not cleared. */
    UNREACHABLE,
};

struct shadow_object {
    struct object_descriptor descriptor; /* `descriptor.id` is 0 if no object has this id. */
    uint32_t first_slot_index;           /* The index of slot 0 in the graph's array of slots. */
    uint32_t payload_write_count;
    unsigned life_cycle_flags; /* A set of enum life_cycle_flag. */

    /* The latest inspection that visited the object sets these fields. */
    uint32_t inspection_id;
    /* The offset of the header from the heap's base, in words. Initially that of the allocation. */
    size_t word;
    enum tri_colour colour;
    enum reachability reachability;
};

void graph_reset(void);

/* Returns null if no allocation of `id` has been applied. The pointer is valid until the next
 * graph_apply_logs. */
struct shadow_object *graph_find_object(object_id id);

/* Returns a value greater than every object's id. */
size_t graph_get_id_limit(void);

/* Applies the entries of all `logs` and clears them. Returns false, and sets `invalid_entry`, if a mutator
 * read a value that the slot never contained, or logged the same life-cycle event twice. */
bool graph_apply_logs(struct operation_log *logs, size_t log_count, struct log_entry *invalid_entry);

/* Returns whether the logged writes can leave `value` in the slot. */
bool graph_is_valid_value(const struct shadow_object *object, size_t slot, object_id value);

/* Returns one valid value of the slot. It is the only one unless writes have raced. */
object_id graph_get_expected_value(const struct shadow_object *object, size_t slot);

/* Records that the slot contains `value` in the heap. The graph does not change until graph_commit. */
void graph_record_observed_value(const struct shadow_object *object, size_t slot, object_id value);

/* Makes the observed values the committed ones, and discards the logged writes. */
void graph_commit(void);

#endif
