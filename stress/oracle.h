/* The oracle. While the world is stopped, it compares the heap with the shadow graph and checks the
 * collector's invariants. It decodes objects without the collector's code, and calls only the query hooks of
 * struct tri_collector.
 *
 * oracle.c runs an inspection, heap_walk.c computes reachability, and edge_checks.c checks each edge and
 * object. */
#ifndef STRESS_ORACLE_H
#define STRESS_ORACLE_H

#include "test_context.h"

enum inspection_kind {
    INSPECT_DEFAULT,

    /* After a pause that reclaims all garbage: every reference to garbage must be cleared, and every
     * unreachable finalizable object must be scheduled for finalization. */
    INSPECT_AFTER_COMPLETE_COLLECTION,
    INSPECT_MARKING_BEGAN, /* Records the objects that a snapshot collector must mark. */
    INSPECT_MARKING_ENDED, /* No strongly reachable object, and no object of the snapshot, may be white. */
};

/* Prepares the oracle for the new heap of `current_test`. */
void oracle_reset(void);

/* The world must be stopped. Does not return if it finds a violation. */
void oracle_inspect_heap(enum inspection_kind kind);

/* Checks that each object that had all of `precondition_flags` at the last inspection also had
 * `expected_flag`. The message of a violation is the object's name followed by `description`. */
void oracle_expect_flag(unsigned precondition_flags, enum life_cycle_flag expected_flag,
                        const char *description);

#endif
