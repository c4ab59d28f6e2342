/* The liveness checks at the end of a random program. The main actor runs them after the other actors have
 * detached. */
#ifndef STRESS_FINAL_CHECKS_H
#define STRESS_FINAL_CHECKS_H

#include "actor.h"

/* Drains the reference queue, and checks that every cleared reference that is registered with it was
 * dequeued. */
void check_references_are_enqueued(struct actor *main);

/* Clears all roots, and checks that the collector frees every object within its `garbage_lifetime` and runs
 * every finalizer. `permanent_bytes` is the metaspace of the types that are never unloaded. */
void check_garbage_is_reclaimed(struct actor *main, size_t permanent_bytes);

#endif
