/* Adapts the Scheme interpreter as the workload scheme:FILE. */
#ifndef TRICOLOR_SCHEME_WORKLOAD_H
#define TRICOLOR_SCHEME_WORKLOAD_H

#include "scheme.h"
#include "workloads/driver.h"

/* If plan->name is scheme:FILE, loads FILE and points `plan` at it. The caller frees `*program`. */
[[nodiscard]] bool load_scheme_workload(struct workload_plan *plan, struct scheme_program **program,
                                        struct tri_error *error);

#endif
