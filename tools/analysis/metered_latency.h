/* Metered latency, after DaCapo Chopin (Blackburn et al. 2025). The samples of a run are due at the run's own
 * mean rate. A sample's metered latency runs from its due time to its end, and is never less than its own
 * length. A pause therefore counts against every sample that it delays.
 *
 * Unlike in DaCapo, a run cannot get ahead of its schedule: when a sample starts early, the schedule
 * continues from that start. This models a server that idles until the next request arrives. With a fixed
 * schedule, a run that is faster at first builds up a lead, which hides all of its later pauses. */
#ifndef TRICOLOR_ANALYSIS_METERED_LATENCY_H
#define TRICOLOR_ANALYSIS_METERED_LATENCY_H

#include "workloads/completion_log.h"

#include <tricolor/histogram.h>

/* `completions` and `latency` describe the same samples, of a run that lasted `run_ns`. */
void compute_metered_latency(struct tri_histogram *metered, const struct completion_log *completions,
                             const struct tri_histogram *latency, uint64_t run_ns);

#endif
