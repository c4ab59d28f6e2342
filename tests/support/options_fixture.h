/* The fixture that the tests of options and of the log share. It parses and resolves options from text, and
 * owns every result until the test ends. */
#ifndef TRICOLOR_TESTS_OPTIONS_FIXTURE_H
#define TRICOLOR_TESTS_OPTIONS_FIXTURE_H

#include "scratch.h"

#include "options/settings.h"

#include <criterion/criterion.h>

#include <string.h>

#define EXPECT_CONTAINS(text, part) cr_expect(strstr(text, part), "no '%s' in:\n%s", part, text)

/* A suite's `fini` function. It removes the scratch directory and frees the results of the functions
 * below. */
void tear_down_options_fixture(void);

/* These four assert that they succeed. */
const char *load_text_file(const char *path);
struct tri_options *parse_options(const char *text);
struct tri_settings *resolve_options(const struct tri_options *options);
struct tri_settings *resolve_text(const char *text);

/* Asserts that the options in `text` are rejected as invalid input, and returns the error message. */
const char *get_rejection(const char *text);

/* Returns what a heap with these options prints on stderr at startup. */
const char *capture_notices(const struct tri_options *options);

#endif
