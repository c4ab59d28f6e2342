/* Lower-bound overhead (Cai, Blackburn, Bond and Maas, ISPASS 2022). */
#ifndef TRICOLOR_COMPARE_OVERHEAD_H
#define TRICOLOR_COMPARE_OVERHEAD_H

#include "summary.h"

/* Sets the `overheads` of every combination to which they apply. */
void compute_overheads(struct summary *summary);

#endif
