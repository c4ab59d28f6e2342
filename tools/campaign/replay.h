/* `tricolor stress --replay`. */
#ifndef TRICOLOR_CAMPAIGN_REPLAY_H
#define TRICOLOR_CAMPAIGN_REPLAY_H

#include "request.h"

/* Repeats the saved run in this process, so that a debugger can follow it, and exits if it fails. If it
 * passes or cannot be repeated, runs the saved program or scenario under new schedules and records the
 * outcome in `summary`. */
[[nodiscard]] bool replay_failure(const struct stress_request *request, struct campaign_summary *summary,
                                  struct campaign campaign, struct tri_error *error);

#endif
