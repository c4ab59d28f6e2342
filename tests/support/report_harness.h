/* Creates files for the tests of `tricolor report`, which run in a scratch directory. */
#ifndef TRICOLOR_TESTS_REPORT_HARNESS_H
#define TRICOLOR_TESTS_REPORT_HARNESS_H

#include "cli_harness.h"

/* A real run of G1, with a full collection among its 19 timed pauses. */
#define FIXTURE "'" TRI_TEST_SOURCE_DIR "/tests/data/recording-version-1.json'"

/* A comparison of two configurations, of which one ran out of memory. */
#define COMPARISON_FIXTURE "'" TRI_TEST_SOURCE_DIR "/tests/data/comparison-version-1'"

/* Regenerates page.html from `inputs`, and asserts that the command succeeds. */
struct cli_result generate_report_page(const char *inputs);

/* Creates the directory r with a comparison of cms at 1, 2, 4 and 8 workers, and overwrites the results of
 * its six rounds with known values. With 4 CPUs, the young pause has a serial fraction of 0.2. Round n is n
 * times as slow as the first. The stall times are null. */
void write_synthetic_scaling_results(void);

/* Returns the value at a `path` of keys and indexes, such as "recordings/0/length", and asserts that it
 * exists. */
const json_t *get_json_at_path(const json_t *root, const char *path);

#endif
