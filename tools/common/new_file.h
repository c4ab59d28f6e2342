/* Writes a file without overwriting an existing one. Both functions set errno on failure. */
#ifndef TRICOLOR_COMMON_NEW_FILE_H
#define TRICOLOR_COMMON_NEW_FILE_H

#include <stdio.h>

/* Fails with EEXIST if `path` exists, unless it is a pipe or a character device, which has no content to
 * overwrite. */
[[nodiscard]] FILE *open_new_file(const char *path);

/* Returns whether all writes to `file` reached the disk. If they did not, removes the file. */
[[nodiscard]] bool close_new_file(FILE *file, const char *path);

#endif
