/* A summary as text tables on standard output. */
#ifndef TRICOLOR_COMPARE_TABLE_H
#define TRICOLOR_COMPARE_TABLE_H

#include "summary.h"

void print_summary_tables(const struct summary *summary);

#endif
