/* Determines which collector the options select. */
#ifndef TRICOLOR_OPTIONS_SELECTION_H
#define TRICOLOR_OPTIONS_SELECTION_H

#include "options/option_list.h"

/* Returns the collector called `name`, in any case, or null. */
const struct tri_collector *tri_find_collector(const char *name);

/* Like tri_find_collector, but fails with a spelling suggestion. `location` is the file and line
 * that contain the name, or null. */
const struct tri_collector *tri_require_collector(const char *name, const char *location,
                                                  struct tri_error *error);

/* Returns whether `name` is a selector: a flag such as UseSerialGC, whether or not this build has its
 * collector. `name` may be null. */
bool tri_flag_is_selector(const char *name);

/* Returns whether the flag `name` selects the collector or sets the heap's size. `name` may be null. */
bool tri_flag_affects_collector_or_size(const char *name);

/* Returns whether `collector` runs in place of ZGC or Shenandoah: it is the one that resembles them, or it
 * overrides their selection in `options`. */
bool tri_is_substitute_collector(const struct tri_collector *collector, const struct tri_options *options);

/* Sets `settings->collector`. */
[[nodiscard]] bool tri_select_collector(struct tri_settings *settings, const struct tri_options *options,
                                        struct tri_error *error);

#endif
