/* The copies of option files, profiles and programs in a comparison's output directory. Runs read only the
 * copies, so editing or moving an original does not affect a comparison that has started. */
#ifndef TRICOLOR_COMPARE_INPUTS_H
#define TRICOLOR_COMPARE_INPUTS_H

#include "comparison.h"

struct input_file {
    const char *path; /* inputs/DIGEST/NAME, relative to the output directory. */
    const char *data;
    size_t size;
};

struct input_list {
    LIST_MEMBERS(struct input_file);
};

/* Reads the files that `original` refers to into `inputs`. Fills `plan` with a copy of `original` that refers
 * to their paths in the output directory instead. Writes no file. */
[[nodiscard]] bool copy_plan_inputs(struct arena *arena, const struct plan *original, struct plan *plan,
                                    struct input_list *inputs, struct tri_error *error);

/* Reads the copies in the comparison's directory. Fails if one has been modified. */
[[nodiscard]] bool read_inputs(struct arena *arena, const struct comparison *comparison,
                               struct input_list *inputs, struct tri_error *error);

[[nodiscard]] bool write_inputs(const char *directory, struct input_list inputs, struct tri_error *error);

#endif
