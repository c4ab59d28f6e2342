/* Foreign options: those that match no flag of the runtime or of the selected collector. */
#ifndef TRICOLOR_OPTIONS_FOREIGN_H
#define TRICOLOR_OPTIONS_FOREIGN_H

#include "options/values.h"

/* The names of HotSpot's flags. Each list is null-terminated. */
extern const char *const tri_hotspot_gc_flags[];
extern const char *const tri_hotspot_other_flags[];

/* Returns whether `name` is a flag with which HotSpot determines the heap's size or the collector in a way
 * that Tricolor does not implement. */
bool tri_flag_is_unsupported(const char *name);

/* Skips `option` if it is a real JVM option. Rejects it if it would determine the heap's size or the
 * collector, or if no JVM has it and `ignore_unknown` is false. */
[[nodiscard]] bool tri_settings_skip_option(struct tri_settings *settings, const struct tri_options *options,
                                            const struct tri_option *option, bool ignore_unknown,
                                            struct tri_error *error);

#endif
