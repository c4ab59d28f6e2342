/* Runs `tricolor compare` and the shards of `tricolor stress`, and inspects the files that they store. */
#ifndef TRICOLOR_TESTS_COMPARE_HARNESS_H
#define TRICOLOR_TESTS_COMPARE_HARNESS_H

#include "cli_harness.h"

#include "common/json_access.h"

#define SMALL_RUN_OPTIONS "--workloads splay --scale 1 --warmup 0 "
#define COMPARE_TWO_COLLECTORS "compare --collectors serial,marksweep " SMALL_RUN_OPTIONS
#define STRESS_CAMPAIGN "stress --collector serial --mode simulate --runs 20 "

/* The results of these two are valid until the next call of the same function. */
const json_t *run_with_json(const char *arguments);
json_t *load_json_file(const char *format, ...) TRI_PRINTF(1, 2);

/* `path` is a sequence of keys and indexes, such as "groups.0.heap". Returns null if there is no such value.
 */
const json_t *find_json_value(const json_t *json, const char *path);

#define EXPECT_NUMBER(json, path, expected)                                                           \
    cr_expect(json_is_number(find_json_value(json, path)) &&                                          \
                  __builtin_fabs(json_number_value(find_json_value(json, path)) - (expected)) < 1e-6, \
              "%s is %g", path, json_number_value(find_json_value(json, path)))
#define EXPECT_STRING(json, path, expected) \
    cr_expect_str_eq(get_string_or_empty(find_json_value(json, path)), expected)

void expect_bad_input(const char *arguments, const char *expected_message);

/* Expects the exit `status`, and `expected_text` on standard output. */
void expect_output(const char *arguments, enum tri_status status, const char *expected_text);

void skip_without_simulator(void);

#endif
