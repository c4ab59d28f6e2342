/* Sorts a comparison's runs into groups and combinations. */
#ifndef TRICOLOR_COMPARE_GROUPS_H
#define TRICOLOR_COMPARE_GROUPS_H

#include "summary.h"

/* Fills `summary->groups` with the plan's groups, and with further groups for `joined_runs` that match none
 * of those. `summary->minimum_heaps` must be set. Computes no statistics. */
void group_runs(struct summary *summary, struct run_record_list runs, struct run_record_list joined_runs);

#endif
