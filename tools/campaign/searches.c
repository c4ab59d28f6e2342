#include "searches.h"

#include "request.h"

#include <inttypes.h>

/* A failure with real threads cannot be replayed, so the simulator then searches for this long for one that
 * can. */
constexpr uint64_t REPRODUCTION_TIMEOUT_NS = 3 * TRI_NS_PER_S;

static void shrink_if_simulated(struct failure *failure) {
    if (failure->result.status == TRI_VIOLATION && failure->test_case.mode == MODE_SIMULATE)
        shrink_failure(failure);
}

void run_random_search(struct campaign_summary *summary, struct campaign campaign) {
    struct failure *const failure = &summary->failure;
    run_campaign(&campaign, failure, &summary->coverage);
    if (failure->result.status == TRI_VIOLATION && failure->test_case.mode == MODE_THREADS &&
        campaign.modes[MODE_SIMULATE]) {
        campaign.modes[MODE_THREADS] = false;
        campaign.skipped_runs = summary->coverage.schedule_counts[MODE_SIMULATE];
        campaign.timeout_ns = REPRODUCTION_TIMEOUT_NS;
        run_campaign(&campaign, failure, &summary->coverage);
    }
    shrink_if_simulated(failure);
}

void run_scenario_search(struct campaign_summary *summary, struct campaign campaign,
                         const struct scenario *scenario, uint64_t preemptions) {
    const unsigned bound = preemptions == DEFAULT_PREEMPTIONS ? scenario->preemptions : (unsigned)preemptions;
    if (campaign.memory == SIM_MEMORY_MODEL_COUNT)
        campaign.memory = scenario->memory;
    const bool is_complete = explore_scenario(&campaign, bound, &summary->failure, &summary->coverage);
    const uint64_t schedule_count = summary->coverage.schedule_counts[MODE_SIMULATE];
    if (summary->failure.result.status != TRI_OK)
        snprintf(summary->conclusion, sizeof summary->conclusion,
                 "The violation occurred in schedule %" PRIu64 ".", schedule_count);
    else
        snprintf(summary->conclusion, sizeof summary->conclusion,
                 "No violation in %s %" PRIu64
                 " schedules of %s with at most %u preemptions or stale loads, under %s memory.%s",
                 is_complete ? "all" : "the first", schedule_count, scenario->name, bound,
                 memory_names[campaign.memory],
                 is_complete ? "" : " The search timed out: increase --seconds.");
    summary->has_timed_out = !is_complete;
    shrink_if_simulated(&summary->failure);
}

void run_retry_search(struct campaign_summary *summary, struct campaign campaign,
                      const struct test_case *test_case) {
    campaign.retried_case = test_case;
    for (enum mode mode = 0; mode < MODE_COUNT; mode++)
        campaign.modes[mode] = mode == test_case->mode;
    run_campaign(&campaign, &summary->failure, &summary->coverage);
    shrink_if_simulated(&summary->failure);
    snprintf(summary->conclusion, sizeof summary->conclusion,
             summary->failure.result.status == TRI_OK
                 ? "The saved program now passes all of %" PRIu64 " new schedules."
                 : "The saved program fails again, within %" PRIu64 " new schedules.",
             summary->coverage.schedule_counts[test_case->mode]);
}
