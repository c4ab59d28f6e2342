/* A summary as CSV files (RFC 4180). The caller frees `text`. */
#ifndef TRICOLOR_COMPARE_CSV_H
#define TRICOLOR_COMPARE_CSV_H

#include "summary.h"

#include "common/byte_buffer.h"

/* Formats summary.csv, which has a row for each combination. */
void format_summary_csv(const struct summary *summary, struct byte_buffer *text);

/* Formats runs.csv, which has a row for each run. */
void format_runs_csv(const struct summary *summary, struct byte_buffer *text);

#endif
