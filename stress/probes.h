/* Connects the runtime to the stress tool: implements the probes of checked.h, and listens to the heap's
 * events in order to track the current phase and to run the oracle before and after each pause. */
#ifndef STRESS_PROBES_H
#define STRESS_PROBES_H

#include "oracle.h"
#include "test_case.h"

/* Sets the injected fault and the rate of injected failures for a new run. No other thread may be running. */
void configure_probes(const struct test_case *test_case, const struct test_target *target);

void add_heap_listener(struct tri_heap *heap);

/* Runs the oracle, and counts the inspection in the coverage. */
void run_inspection(enum inspection_kind kind);

/* Returns the number of GC cycles that have completed in this run. */
uint64_t get_cycle_count(void);

#endif
