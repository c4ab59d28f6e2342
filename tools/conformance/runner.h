/* The test runner of `tricolor check`. It runs the contracts, the workloads and a short stress campaign, each
 * in a separate process. */
#ifndef TRICOLOR_CONFORMANCE_RUNNER_H
#define TRICOLOR_CONFORMANCE_RUNNER_H

#include "contract.h"

struct conformance_options {
    struct candidate candidate;
    const char *const *only; /* Null-terminated names of tests or groups. An empty list selects all. */
    const char *const *skipped;
    uint64_t seed;
    uint64_t timeout_s;
};

/* Prints one line per test, and the details of each failure. If a test fails, error->status is TRI_VIOLATION.
 */
[[nodiscard]] bool run_conformance_checks(const struct conformance_options *options, struct tri_error *error);

#endif
