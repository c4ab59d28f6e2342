/* Resolves a list of options into the final flag values of one heap. */
#ifndef TRICOLOR_OPTIONS_SETTINGS_H
#define TRICOLOR_OPTIONS_SETTINGS_H

#include <tricolor/options.h>
#include <tricolor/toolkit/descriptor.h>

/* Selects the collector, validates the flags, and computes MaxHeapSize, InitialHeapSize, MinHeapSize and
 * ParallelGCThreads. Returns null on failure. */
[[nodiscard]] struct tri_settings *tri_settings_resolve(const struct tri_options *options,
                                                        struct tri_error *error);
void tri_settings_free(struct tri_settings *settings);

const struct tri_collector *tri_settings_get_collector(const struct tri_settings *settings);

/* Returns the null-terminated list of -Xlog options, each without its "-Xlog". It includes the translation of
 * JDK 8's logging flags. */
const char *const *tri_settings_get_log_specs(const struct tri_settings *settings);
FILE *tri_settings_get_console(const struct tri_settings *settings);

/* Prints the warnings, the notice of skipped options, and PrintFlagsFinal. Call it after the collector's
 * ergonomics have run. */
void tri_settings_print_notices(const struct tri_settings *settings);

#endif
