/* The project that `tricolor new` writes: the tutorial's last collector, under the name that the user chose.
 */
#ifndef TRICOLOR_CLI_SKELETON_H
#define TRICOLOR_CLI_SKELETON_H

#include <stdio.h>

/* The values of the placeholders in a template. */
struct skeleton_values {
    const char *name;              /* %NAME%: the collector's name. */
    const char *identifier;        /* %ID%: the name as a C identifier. */
    const char *program_directory; /* %HOME%: this program's directory, escaped for a CMake string. */
};

/* Both fields are templates. */
struct skeleton_file {
    const char *name;
    const char *text;
};

/* The last entry has a null `name`. */
extern const struct skeleton_file skeleton_files[];

/* Writes the template `text` to `output`, with its placeholders replaced by `values`. */
void expand_template(FILE *output, const char *text, const struct skeleton_values *values);

#endif
