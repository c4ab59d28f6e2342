/* A summary's notes: sentences about conditions that limit the validity of its statistics. */
#ifndef TRICOLOR_COMPARE_NOTES_H
#define TRICOLOR_COMPARE_NOTES_H

#include "summary.h"

/* Appends the formatted sentence to `summary->notes`, unless it is already there. */
void add_note(struct summary *summary, const char *format, ...) TRI_PRINTF(2, 3);

/* Adds the notes about the machines, heaps and runs. Call it after the statistics and the provenance are set.
 */
void add_validity_notes(struct summary *summary);

/* Returns the suffix of an English noun for `count` items. */
const char *get_plural_suffix(size_t count);

/* Returns "a", "a and b" or "a, b and c". */
const char *join_with_and(struct arena *arena, struct string_list words);

#endif
