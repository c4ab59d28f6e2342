/* Prints one case's medians, with a column for each collector. */
#ifndef TRICOLOR_BENCHMARKS_TABLE_H
#define TRICOLOR_BENCHMARKS_TABLE_H

#include "micro.h"

enum { MAX_COLUMNS = 64 };

struct table {
    const struct micro_case *benchmark;
    size_t size_count;
    size_t sizes[MAX_SIZES];
    size_t column_count;
    struct column {
        const char *collector;
        double medians[MAX_SIZES][MAX_METRICS];
    } columns[MAX_COLUMNS];
};

void print_table(const struct table *table);

#endif
