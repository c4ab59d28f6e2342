/* The files that are derived from a comparison's records: summary.json, summary.csv and runs.csv. */
#ifndef TRICOLOR_COMPARE_SUMMARY_FILES_H
#define TRICOLOR_COMPARE_SUMMARY_FILES_H

#include "summary.h"

/* Builds `summary` from the current records, and replaces the three files. `arena` must be empty, because
 * it is freed before each retry. */
[[nodiscard]] bool write_summary_files(struct arena *arena, const struct comparison *comparison,
                                       struct summary *summary, struct tri_error *error);

#endif
