/* The speed-up of each GC phase with the number of workers. */
#ifndef TRICOLOR_COMPARE_SPEEDUP_H
#define TRICOLOR_COMPARE_SPEEDUP_H

#include "summary.h"

/* If the plan has worker counts, fills each planned group's `scaling` and adds the notes that qualify it.
 * Call it after compute_statistics. */
void compute_speedups(struct summary *summary);

#endif
