/* Compares the combinations of one group, metric by metric. */
#ifndef TRICOLOR_COMPARE_RANKING_H
#define TRICOLOR_COMPARE_RANKING_H

#include "summary.h"

/* Sets each combination's `verdicts` and the group's `findings`, and adds a note if the noise is as large as
 * a difference. Call it after compute_statistics and estimate_noise. */
void rank_combinations(struct summary *summary, struct group *group);

#endif
