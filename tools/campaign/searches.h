/* Runs a search of stress/search.h for `summary->failure.target`, shrinks any simulated failure, and records
 * the outcome in `summary`. */
#ifndef TRICOLOR_CAMPAIGN_SEARCHES_H
#define TRICOLOR_CAMPAIGN_SEARCHES_H

#include "summary.h"

#include "stress/scene.h"

void run_random_search(struct campaign_summary *summary, struct campaign campaign);

/* `preemptions` is the bound, or DEFAULT_PREEMPTIONS. */
void run_scenario_search(struct campaign_summary *summary, struct campaign campaign,
                         const struct scenario *scenario, uint64_t preemptions);

/* Runs the program of `test_case`, in its mode, under new schedules. */
void run_retry_search(struct campaign_summary *summary, struct campaign campaign,
                      const struct test_case *test_case);

#endif
