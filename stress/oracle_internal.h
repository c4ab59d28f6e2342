/* The state and functions that the oracle's files share. They are used only while the world is stopped. */
#ifndef STRESS_ORACLE_INTERNAL_H
#define STRESS_ORACLE_INTERNAL_H

#include "object_name.h"
#include "oracle.h"
#include "shadow_graph.h"
#include "test_result.h"

/* A slot in the heap or a root, together with its counterpart in the model. */
struct edge {
    object_id holder; /* 0 for a register or for the referent of a finalizer entry. */
    uint32_t slot;    /* The slot index in `holder`, or a register index. */
    const tri_slot *address;
    /* The expected target of a finalizer entry or of the root of a partial clone; otherwise 0. */
    object_id known_target;
};

struct heap_walk {
    uint32_t inspection_id;         /* Equals `shadow_object.inspection_id` of each visited object. */
    enum reachability reachability; /* Assigned to the objects that are visited next. */
    LIST(object_id) visited;        /* In breadth-first order. It is also the work queue. */
    size_t scanned_count; /* The number of `visited` objects whose strong slots have been scanned. */
    /* The visited object that occupies each heap word. All 0 between inspections. */
    LIST(object_id) word_owners;
};

extern struct heap_walk heap_walk;

static inline struct shadow_object *get_visited_object(size_t index) {
    return graph_find_object(heap_walk.visited.items[index]);
}

static inline void *get_payload(size_t word) {
    return current_test.objects.base + word + 1;
}

static inline struct violation make_edge_violation(const char *kind, struct edge edge, object_id object) {
    return (struct violation){.kind = kind, .object = object, .holder = edge.holder, .slot = edge.slot};
}

/* ---- heap_walk.c ---- */

/* Visits and checks every reachable object, and updates `current_test.live_bytes`. */
void walk_heap(enum inspection_kind kind);

/* ---- pending_operations.c ---- */

/* Logs the slots that the copies in progress may have written. A partial clone becomes a shadow object. */
void log_pending_copies(void);

/* Visits the roots of the partial clones that log_pending_copies has found. */
void visit_partial_clones(void);

/* Returns the total size of the objects that mutators are initialising and that the shadow graph omits. */
size_t count_unmodelled_words(void);

/* ---- edge_checks.c ---- */

object_id get_expected_target(struct edge edge);
enum tri_colour get_colour(size_t word);

/* Checks `edge` and its target, and appends the target to `heap_walk.visited` on its first visit. */
void visit_edge(struct edge edge);

/* Follows the slot at `address` to a runtime object that implements part of `holder`, such as the reference
 * object of a box. Checks that the object is allocated and has type id `type`, and returns its slots. */
const tri_slot *follow_runtime_edge(object_id holder, const tri_slot *address, uint32_t type);

/* Removes `object` from `heap_walk.word_owners`. */
void release_object_words(const struct shadow_object *object);

/* Reports "SLOT should refer to OBJECT, but `problem`". The kind is "edge-changed" if the slot should be
 * null. */
[[noreturn]] void fail_edge(const char *kind, struct edge edge, const char *problem);

#endif
