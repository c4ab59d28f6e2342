#include "replay.h"

#include "searches.h"

#include "stress/failure_file.h"
#include "stress/run.h"

#include <inttypes.h>

/* The failure handler takes no context, so its inputs are static. */
static struct failure saved_failure;
static struct campaign_summary *replay_summary;

static void print_saved_report(const struct campaign_summary *summary) {
    FILE *const out = summary->is_json ? stderr : stdout;
    fputs("The saved run does not repeat exactly: the code or the fault has changed, or the run used real "
          "threads. "
          "The saved report is:\n\n",
          out);
    print_failure(out, &saved_failure);
    fputc('\n', out);
}

static void handle_replayed_failure(const struct test_result *result) {
    struct campaign_summary *const summary = replay_summary;
    const struct test_result *const saved = &saved_failure.result;
    if (result->status == TRI_VIOLATION && result->fingerprint == saved->fingerprint &&
        result->step_count == saved->step_count && strcmp(result->message, saved->message) == 0) {
        snprintf(summary->conclusion, sizeof summary->conclusion, "Replayed exactly, in %" PRIu64 " steps.",
                 result->step_count);
    } else {
        print_saved_report(summary);
        snprintf(summary->conclusion, sizeof summary->conclusion,
                 "The test case still fails under the saved schedule.");
    }
    summary->coverage.schedule_counts[MODE_SIMULATE] = 1;
    report_and_exit(summary);
}

/* Returns the name of the component that `failure` needs and this build lacks, or null. */
static const char *find_missing_component(const struct failure *failure) {
    if (!find_collector(failure->target.collector))
        return "collector";
    if (failure->target.scenario[0] && !find_scenario_by_name(failure->target.scenario))
        return "scenario";
    return failure->test_case.mode == MODE_SIMULATE && !sim_is_available() ? "simulator" : nullptr;
}

bool replay_failure(const struct stress_request *request, struct campaign_summary *summary,
                    struct campaign campaign, struct tri_error *error) {
    struct failure *const failure = &summary->failure;
    if (request->collector || request->scenario || request->mode || request->memory ||
        failure->target.option_count)
        return tri_fail(
            error, TRI_BAD_INPUT,
            "--replay takes the collector, scenario, mode, memory model and options from its file");
    if (!read_failure_file(request->replay_path, &saved_failure, error))
        return false;
    *failure = saved_failure;
    failure->result.status = TRI_OK;
    const char *const missing_component = find_missing_component(failure);
    if (missing_component) {
        print_saved_report(summary);
        return tri_fail(error, TRI_BAD_INPUT, "this build lacks the %s that %s needs", missing_component,
                        request->replay_path);
    }
    if (!select_fault(&failure->target, request->fault, error))
        return false;

    /* A random run without a step count was killed or crashed without a result, so it is not safe to repeat
     * here. */
    const bool is_scenario = failure->target.scenario[0];
    if (failure->test_case.mode == MODE_SIMULATE && (saved_failure.result.step_count || is_scenario)) {
        replay_summary = summary;
        set_failure_handler(&failure->result, REPORT_ALWAYS, handle_replayed_failure);
        run_test_case(&failure->test_case, &failure->target);
    }
    print_saved_report(summary);
    if (is_scenario) {
        campaign.memory = saved_failure.test_case.plan.memory;
        run_scenario_search(summary, campaign, find_scenario_by_name(failure->target.scenario),
                            request->preemptions);
    } else {
        run_retry_search(summary, campaign, &saved_failure.test_case);
    }
    return true;
}
