/* Converts a failure to and from its JSON file. docs/stress.md describes the format. */
#ifndef STRESS_FAILURE_FILE_H
#define STRESS_FAILURE_FILE_H

#include "search.h"

json_t *failure_to_json(const struct failure *failure);
json_t *target_options_to_json(const struct test_target *target);

/* Returns whether the file at `path` is a saved failure, of any format version. */
bool is_failure_file(const char *path);

/* Fails if the file is malformed, has another format version, or names an operation that this build lacks. */
[[nodiscard]] bool read_failure_file(const char *path, struct failure *failure, struct tri_error *error);

#endif
