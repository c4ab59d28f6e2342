/* Reading a small text file into memory. */
#ifndef TRICOLOR_PLATFORM_FILE_H
#define TRICOLOR_PLATFORM_FILE_H

#include <tricolor/base.h>

/* Returns the file's text, which the caller frees. A leading byte-order mark is replaced by spaces. A file
 * larger than 1 MiB is an error, so reading an endless file terminates. On failure, this returns null and the
 * message of `cause` completes "cannot read FILE: ...". */
[[nodiscard]] char *tri_read_text_file(const char *path, struct tri_error *cause);

#endif
