/* Plans that run each configuration with several GC worker counts. */
#ifndef TRICOLOR_COMPARE_WORKERS_H
#define TRICOLOR_COMPARE_WORKERS_H

#include "request.h"

/* Adds the defaults of `tricolor scaling` for whichever of the worker counts, collectors and workloads
 * `request` does not specify. */
[[nodiscard]] bool add_scaling_defaults(struct request *request, struct tri_error *error);

/* Validates `plan->worker_counts`, and replaces each configuration with a series that has one configuration
 * for each count. */
[[nodiscard]] bool expand_worker_counts(struct arena *arena, struct plan *plan, struct tri_error *error);

#endif
