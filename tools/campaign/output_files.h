/* The files of `stress --save` and `--dot`. Each may replace only an empty file or a file of its own kind. */
#ifndef TRICOLOR_CAMPAIGN_OUTPUT_FILES_H
#define TRICOLOR_CAMPAIGN_OUTPUT_FILES_H

#include <tricolor/base.h>

enum output_kind { OUTPUT_FAILURE, OUTPUT_GRAPH };

/* Checks that both files can be written, without changing them. A path is null if its option was not given.
 */
[[nodiscard]] bool check_output_paths(const char *save_path, const char *dot_path, struct tri_error *error);

/* `text` is null if serialisation failed. Prints any error. */
bool write_output_file(enum output_kind kind, const char *path, const char *text);

#endif
