/* Runs the `tricolor` program through the shell, and captures its output. */
#ifndef TRICOLOR_TESTS_CLI_HARNESS_H
#define TRICOLOR_TESTS_CLI_HARNESS_H

#include "scratch.h"

#include <tricolor/collector.h>

#include <criterion/criterion.h>
#include <jansson.h>

static constexpr size_t CLI_OUTPUT_BYTES = 1 << 16;

struct cli_result {
    int status; /* The exit status, or 128 plus the signal number. */
    char command[1024];
    char out[CLI_OUTPUT_BYTES];
    char err[CLI_OUTPUT_BYTES];
};

/* Runs `program`. The formatted arguments use shell syntax. */
struct cli_result run_executable(const char *program, const char *format, ...) TRI_PRINTF(2, 3);
#define run_cli(...) run_executable(TRI_TEST_CLI, __VA_ARGS__)

/* Asserts that `run` succeeded and printed exactly one line of JSON, and parses that line. All numbers are
 * parsed as reals. */
json_t *parse_cli_json(const struct cli_result *run);
double get_json_number(const json_t *object, const char *key);
const char *get_json_string(const json_t *object, const char *key);

void expect_substring(const char *text, const char *substring);

/* Expects that `run` exited with `status`, printed nothing on standard output, and printed `expected_message`
 * on standard error. */
void expect_failure(const struct cli_result *run, enum tri_status status, const char *expected_message);

/* Returns the first collector whose traits, masked by `mask`, equal `traits`. */
const struct tri_collector *find_collector_with_traits(unsigned mask, unsigned traits);

#endif
