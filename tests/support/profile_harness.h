/* Writes the profiles that tests define inline. */
#ifndef TRICOLOR_TESTS_PROFILE_HARNESS_H
#define TRICOLOR_TESTS_PROFILE_HARNESS_H

#include "cli_harness.h"

#include <unistd.h>

/* Writes `text`, with each ' replaced by ", to a temporary file that is deleted when the process exits.
 * Returns a path that child processes can also open. The string is valid until the next call. */
static inline const char *write_profile_file(const char *text) {
    static char path[64];
    FILE *const file = tmpfile();
    cr_assert_not_null(file);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    snprintf(path, sizeof path, "/dev/fd/%d", dup(fileno(file)));
    fclose(file);
    return path;
}

#endif
