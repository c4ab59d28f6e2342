/* Keeps the results of different builds apart. A record without a build id cannot be compared with any build,
 * so it is accepted with a note. A minimum heap that --repeat copied is accepted too, because it is then a
 * setting that gives both comparisons the same heap sizes. */
#ifndef TRICOLOR_COMPARE_BUILDS_H
#define TRICOLOR_COMPARE_BUILDS_H

#include "summary.h"

/* Sets `summary->build_ids` and `summary->lacks_build_id`, and adds the notes about builds. Call it after
 * `summary->builds` is set. */
void collect_build_ids(struct summary *summary);

/* Fails if a build other than the running one stored a record. Warns if a record has no build id. */
[[nodiscard]] bool check_current_build(const struct summary *summary, struct tri_error *error);

/* Fails if the records have more than one build id. */
[[nodiscard]] bool check_single_build(const struct summary *summary, struct tri_error *error);

#endif
