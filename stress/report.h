/* The report of a violation, which is limited to one terminal screen, and its object graph in Graphviz
 * format. */
#ifndef STRESS_REPORT_H
#define STRESS_REPORT_H

#include "test_result.h"

#include <stdio.h>

/* Fills `result->report` and `result->graph`. The thread that detected `violation` calls it during the
 * failing run. */
void write_report(struct test_result *result, const struct violation *violation);

/* Prints the calling thread's stack, and returns the number of lines printed. */
size_t print_stack(FILE *out);

#endif
