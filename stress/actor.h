/* An actor is a test mutator. It interprets the operations of program.h, validates every reference that it
 * obtains, and records its heap accesses in an operation log for the oracle. */
#ifndef STRESS_ACTOR_H
#define STRESS_ACTOR_H

#include "test_context.h"

struct actor {
    uint32_t number; /* 0 for the main thread; the threads that it starts count from 1. */
    struct operation_log *log;
    struct tri_mutator *m;
    tri_root registers[REGISTER_COUNT];
    uint32_t allocation_count;
    /* If set, stores skip the write barrier. A scenario uses this to show a lost object. */
    bool has_no_barrier;
};

/* Initialises `actor`, and attaches it to the heap of `current_test`. */
void actor_attach(struct actor *actor, uint32_t number);
void actor_detach(struct actor *actor);

/* Does not return if the operation detects a violation. */
void actor_run_operation(struct actor *actor, struct operation operation);

#endif
