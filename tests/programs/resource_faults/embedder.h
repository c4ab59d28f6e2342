/* An embedding program that uses each feature of a heap, and validates its objects and every error it
 * gets. */
#ifndef TRICOLOR_TESTS_RESOURCE_FAULTS_EMBEDDER_H
#define TRICOLOR_TESTS_RESOURCE_FAULTS_EMBEDDER_H

#include <tricolor/base.h>

/* Returns whether a call failed. The first failure disables the faults, and the retried call must succeed.
 * Aborts if any check fails. */
bool run_embedder(const char *options);

#endif
