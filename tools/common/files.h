/* Paths, and operations on whole files. A file that these functions write appears atomically, so concurrent
 * readers never see part of it and a killed process leaves no partial file. */
#ifndef TRICOLOR_COMMON_FILES_H
#define TRICOLOR_COMMON_FILES_H

#include "byte_buffer.h"

#include "util/text.h"

#include <limits.h>

struct path {
    char text[PATH_MAX];
};

/* Truncates a result that is longer than PATH_MAX - 1 bytes. */
struct path format_path(const char *format, ...) TRI_PRINTF(1, 2);

bool file_exists(const char *path);

/* Fails for a directory, a device or a pipe, and for a file over 64 MiB. The caller frees `content`. */
[[nodiscard]] bool read_regular_file(const char *path, struct byte_buffer *content, struct tri_error *error);

/* Returns `text` without its leading byte order mark, if it has one. */
const char *skip_utf8_bom(const char *text);

/* Creates the file and its parent directories. If the file exists, succeeds and leaves it unchanged. */
[[nodiscard]] bool write_file_if_absent(const char *path, const char *data, size_t size,
                                        struct tri_error *error);

/* On failure, as on a full disk, an existing file at `path` is unchanged. */
[[nodiscard]] bool replace_file_atomically(const char *path, const char *data, size_t size,
                                           struct tri_error *error);

/* Checks that replace_file_atomically could write `path`, by writing a temporary file beside it. */
[[nodiscard]] bool check_file_creatable(const char *path, struct tri_error *error);

/* Creates `directory` if necessary and writes a temporary file in it. Call this before a long run, so that
 * its result is not lost to an unwritable directory. */
[[nodiscard]] bool check_directory_writable(const char *directory, struct tri_error *error);

/* Appends the names of the entries that are not hidden to `names`, in version order ("2" before "10"). A
 * directory that does not exist has no entries. */
[[nodiscard]] bool list_directory(const char *directory, struct tri_strings *names, struct tri_error *error);

#endif
