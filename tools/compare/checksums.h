/* Runs that do the same work must compute the same checksum, whatever their collector, heap size and rate. */
#ifndef TRICOLOR_COMPARE_CHECKSUMS_H
#define TRICOLOR_COMPARE_CHECKSUMS_H

#include "summary.h"

/* Sets `summary->checksum_mismatch`, and adds a note for each workload and thread count with a mismatch. */
void compare_checksums(struct summary *summary);

#endif
