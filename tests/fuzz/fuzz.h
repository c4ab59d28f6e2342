/* The interface of the fuzz targets. Each file of targets/ tests one parser, and is linked either to
 * libFuzzer or, for the tests, to the seeded mutation driver in seeded.c. A violated property aborts the
 * process. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include <tricolor/base.h>

#include <string.h>

#define INPUT_FILE "input"

/* Each target defines this function, which returns whether the parser accepted the input. It runs in a
 * temporary directory, where INPUT_FILE contains the input. `text` is a mutable, NUL-terminated copy. */
bool fuzz_parse(char *text, size_t length, struct tri_error *error);

/* Runs the target on one input, and checks that a rejection has TRI_BAD_INPUT and a message. */
bool fuzz_run_input(const uint8_t *data, size_t size);

/* Writes `text` to `path`, creating its parent directories. If `text` is null, it removes the file. */
void fuzz_write_file(const char *path, const char *text, size_t length);

/* Splits an input that encodes several files: returns the text before the next form feed, or null at the
 * end. */
char *fuzz_next_part(char **rest);

/* Returns `accepted`. If that is false, it checks that the message of `error` contains `file`. */
bool fuzz_check_message(const char *file, bool accepted, const struct tri_error *error);

/* Applies one mutation, which often preserves the input's syntax. Returns the new size. */
size_t fuzz_mutate(uint8_t *data, size_t size, size_t max_size, uint64_t seed);

#endif
