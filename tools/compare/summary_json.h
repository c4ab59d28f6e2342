/* The format of summary.json. */
#ifndef TRICOLOR_COMPARE_SUMMARY_JSON_H
#define TRICOLOR_COMPARE_SUMMARY_JSON_H

#include "summary.h"

/* Returns a new reference, which remains valid after the summary's arena is freed. */
json_t *encode_summary(const struct summary *summary);

#endif
