/* The output directory of a comparison or a stress campaign, which many processes share without a lock. It
 * belongs to the plan in its plan.json. Result files appear atomically and never change, so a killed process
 * leaves no partial result, and directories with the same plan are merged by copying. */
#ifndef TRICOLOR_COMMON_OUTPUT_DIRECTORY_H
#define TRICOLOR_COMMON_OUTPUT_DIRECTORY_H

#include "files.h"

#include <jansson.h>

struct path get_plan_path(const char *directory);

/* Sets `*plan` to a new reference to the directory's plan, or to null if the directory is empty or does not
 * exist. Fails if the directory has files but no plan, or a plan in another `format`. */
[[nodiscard]] bool read_stored_plan(const char *directory, const char *format, json_t **plan,
                                    struct tri_error *error);

/* Stores `plan` if the directory has none. If it has a different plan, fails and names a key that differs. */
[[nodiscard]] bool claim_output_directory(const char *directory, const json_t *plan, struct tri_error *error);

#endif
