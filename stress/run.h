/* Runs one test case in the calling process. */
#ifndef STRESS_RUN_H
#define STRESS_RUN_H

#include "test_case.h"

/* Returns only if the test case passes. A failure calls the handler that was passed to set_failure_handler.
 */
void run_test_case(const struct test_case *test_case, const struct test_target *target);

#endif
