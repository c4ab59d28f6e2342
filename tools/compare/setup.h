/* Stores a plan and its input files in an output directory. Both functions succeed if the directory already
 * has the same plan, and fail if it has another. */
#ifndef TRICOLOR_COMPARE_SETUP_H
#define TRICOLOR_COMPARE_SETUP_H

#include "request.h"

[[nodiscard]] bool init_directory_from_request(const char *directory, const struct request *request,
                                               struct tri_error *error);

/* Also copies the minimum heaps from `source_directory`, so that both comparisons have the same heap sizes.
 */
[[nodiscard]] bool init_directory_from_comparison(const char *directory, const char *source_directory,
                                                  struct tri_error *error);

#endif
