/* The options that configure the log. */
#ifndef TRICOLOR_OPTIONS_LOGGING_H
#define TRICOLOR_OPTIONS_LOGGING_H

#include "options/values.h"

/* Fills `settings->log_specs`. The flags must already have their values. Returns false if native memory is
 * exhausted. */
[[nodiscard]] bool tri_build_log_specs(struct tri_settings *settings, const struct tri_options *options);

#endif
