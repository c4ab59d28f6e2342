/* Parses and validates the options of `tricolor stress`. */
#ifndef TRICOLOR_CAMPAIGN_REQUEST_H
#define TRICOLOR_CAMPAIGN_REQUEST_H

#include "summary.h"

constexpr uint64_t DEFAULT_PREEMPTIONS = UINT64_MAX; /* Selects the scenario's default bound. */

/* The values of the options that select what to test. A field is null or 0 if its option was not given. */
struct stress_request {
    const char *collector;
    const char *mode;
    const char *memory;
    const char *fault;
    const char *scenario;
    const char *replay_path;
    const char *shard;
    uint64_t seconds;
    uint64_t runs;
    uint64_t preemptions; /* DEFAULT_PREEMPTIONS if --preemptions was not given. */
};

/* Fills `request` and the option fields of `summary`. Adds the JVM-style options to `options` and to
 * `summary->failure.target`. */
[[nodiscard]] bool parse_stress_request(const char *const *words, struct stress_request *request,
                                        struct campaign_summary *summary, struct tri_options *options,
                                        struct tri_error *error);

/* Rejects incompatible options, and fills `campaign` and `summary->shard`. */
[[nodiscard]] bool plan_campaign(const struct stress_request *request, struct campaign_summary *summary,
                                 struct campaign *campaign, struct tri_error *error);

/* Sets the collector, the fault and the scenario of `target`. */
[[nodiscard]] bool resolve_target(const struct stress_request *request, struct tri_options *options,
                                  struct test_target *target, struct tri_error *error);

/* Sets `target->fault`. A null `name` leaves it unchanged, and "none" clears it. */
[[nodiscard]] bool select_fault(struct test_target *target, const char *name, struct tri_error *error);

#endif
