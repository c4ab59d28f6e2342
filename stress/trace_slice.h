/* Selects and prints the events of the execution trace that concern one object. */
#ifndef STRESS_TRACE_SLICE_H
#define STRESS_TRACE_SLICE_H

#include "test_object.h"

#include <stdio.h>

/* Prints a heading and at most `max_lines` events that concern `object`. If `object` is 0, prints the
 * mutators' last events instead. */
void print_trace_slice(FILE *out, object_id object, size_t max_lines);

/* Prints one row of the table of events. `code_offset` is 0 if the row has no source line. */
void print_event_row(FILE *out, unsigned thread, const char *phase, const char *description,
                     uint32_t code_offset);

#endif
