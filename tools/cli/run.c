/* `tricolor run`: runs one workload on a new heap, and prints the measurements. */
#include "analysis/metered_latency.h"
#include "analysis/stall_log.h"
#include "commands.h"
#include "common/arguments.h"
#include "common/provenance.h"
#include "heaps.h"
#include "outcome.h"
#include "profile/profile.h"
#include "recording/recorder.h"
#include "scheme/workload.h"
#include "signals.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

/* Sets the same defaults as scripts/hotspot, so that the results are comparable. */
static bool set_default_options(struct tri_options *options, const struct workload_plan *plan,
                                struct tri_error *error) {
    if (!plan->name)
        return tri_fail(error, TRI_BAD_INPUT, "no workload given; see 'tricolor list workloads'");
    const struct workload *const workload = workload_find_for_plan(plan, nullptr);
    if (!workload)
        return tri_fail(error, TRI_BAD_INPUT, "unknown workload '%s'; see 'tricolor list workloads'",
                        plan->name);
    if (!tri_options_set_default(options, "UseTransparentHugePages", true, error) ||
        !tri_options_set_default(options, "UsePerfData", true, error))
        return false;
    return (tri_options_size_heap(options) ||
            tri_options_set_default(options, "AlwaysPreTouch", true, error)) &&
           set_default_heap_size(options, workload_get_default_heap_bytes(workload, plan), error);
}

/* The state of the `--record` option. */
struct recording_request {
    const char *path;
    const char *const *argv;
    struct recorder *recorder; /* Null until begin_recording succeeds. */
};

static void record_timing_boundary(void *recorder, const char *boundary, uint64_t time_ns) {
    recorder_add_event(recorder, boundary, time_ns, json_object());
}

static bool begin_recording(struct recording_request *recording, struct tri_heap *heap,
                            struct workload_plan *plan, struct tri_error *error) {
    const struct tri_heap_info info = tri_heap_info(heap);
    json_t *const command = json_pack("[ss]", "tricolor", "run");
    for (const char *const *argument = recording->argv; *argument; argument++)
        json_array_append_new(command, make_json_string(*argument));
    char date[32];
    strftime(date, sizeof date, "%FT%TZ", gmtime(&(time_t){(time_t)(tri_wall_clock_ns() / TRI_NS_PER_S)}));
    json_t *const header =
        json_pack("{so so ss sI so sI so so so ss}", "command", command, "workload",
                  make_json_string(plan->name), "collector", info.collector, "threads",
                  (json_int_t)plan->threads, "seed", json_sprintf("%" PRIu64, plan->seed), "heap_bytes",
                  (json_int_t)info.max_bytes, "flags", describe_flags_as_json(tri_heap_settings(heap)),
                  "build", describe_build_as_json(), "machine", describe_machine_as_json(), "date", date);
    plan->context = recording->recorder = recorder_open(recording->path, heap, header, error);
    plan->on_timing_boundary = record_timing_boundary;
    return recording->recorder;
}

/* Destroys the heap before it returns, so that no log line follows the printed outcome. */
static bool measure_workload(const struct tri_options *options, struct outcome *outcome,
                             struct recording_request *recording, struct tri_error *error) {
    struct tri_heap *const heap = create_monitored_heap(options, error);
    if (!heap)
        return false;
    struct stall_log stalls;
    start_stall_log(&stalls, heap);
    const bool finished = (!recording->path || begin_recording(recording, heap, &outcome->plan, error)) &&
                          workload_run(heap, &outcome->plan, &outcome->result, error);
    const struct tri_heap_info info = tri_heap_info(heap);
    if (recording->recorder)
        recorder_detach(recording->recorder);
    tri_heap_destroy(heap);
    outcome->collector = info.collector;
    outcome->heap_bytes = info.max_bytes;
    outcome->peak_resident_bytes = tri_process_usage().peak_resident_bytes;
    outcome->has_utilisation =
        finish_stall_log(&stalls,
                         (struct interval){outcome->result.start_ns,
                                           finished ? outcome->result.end_ns : outcome->result.start_ns},
                         &outcome->utilisation);
    if (!finished && error->status == TRI_OUT_OF_MEMORY) {
        const struct tri_error cause = *error;
        return tri_fail(error, cause.status,
                        "%s\n%s does not fit in %zu MiB under %s: try a larger -Xmx or a smaller --scale",
                        cause.message, outcome->plan.name, tri_divide_up(info.max_bytes, TRI_MIB),
                        info.collector);
    }
    return finished;
}

/* With --rate, each sample already starts at its due time. */
static bool measure_with_metering(const struct tri_options *options, struct outcome *outcome,
                                  struct recording_request *recording, struct tri_error *error) {
    struct workload_plan *const plan = &outcome->plan;
    const struct workload_result *const result = &outcome->result;
    plan->completions = plan->rate ? nullptr : calloc(1, sizeof *plan->completions);
    if (!plan->rate && !plan->completions)
        return tri_fail(error, TRI_OUT_OF_MEMORY, "out of memory for the completion log");
    const bool finished = measure_workload(options, outcome, recording, error);
    if (finished && plan->completions)
        compute_metered_latency(&outcome->metered_latency, plan->completions, &result->latency,
                                result->end_ns - result->start_ns);
    else
        outcome->metered_latency = result->latency;
    free(plan->completions);
    plan->completions = nullptr;
    return finished;
}

static bool load_profile_workload(const char *path, struct workload_plan *plan,
                                  struct compiled_profile *compiled, struct tri_error *error) {
    if (plan->name)
        return tri_fail(error, TRI_BAD_INPUT, "specify the workload '%s' or --profile, not both", plan->name);
    plan->profile = compiled;
    plan->name = compiled->name;
    return profile_load(path, plan, compiled, error);
}

static bool parse_and_run_workload(struct tri_options *options, const char *const *argv,
                                   struct scheme_program **program, struct tri_error *error) {
    struct outcome outcome = {.plan = {.threads = 1, .scale = 100, .seed = 1, .length = 1}};
    struct workload_plan *const plan = &outcome.plan;
    const char *collector = nullptr;
    const char *profile_path = nullptr;
    struct compiled_profile compiled;
    struct recording_request recording = {.argv = argv};
    bool prints_json = false;
    const struct argument arguments[] = {
        {"workload", .text = &plan->name},
        {"--profile", .text = &profile_path},
        {"--collector", .text = &collector},
        {"--threads", .integer = &plan->threads, .min = 1, .max = WORKLOAD_MAX_THREADS},
        {"--scale", .integer = &plan->scale, .min = 1, .max = WORKLOAD_MAX_SCALE},
        {"--seed", .integer = &plan->seed, .max = UINT64_MAX},
        {"--length", .integer = &plan->length, .min = 1, .max = WORKLOAD_MAX_LENGTH},
        {"--rate", .integer = &plan->rate, .min = 1, .max = WORKLOAD_MAX_RATE},
        {"--record", .text = &recording.path},
        {"--generic", .flag = &plan->is_generic},
        {"--json", .flag = &prints_json},
        {},
    };
    if (!tri_options_add_environment(options, error) || !parse_arguments(argv, arguments, options, error) ||
        (profile_path && !load_profile_workload(profile_path, plan, &compiled, error)) ||
        !load_scheme_workload(plan, program, error) || !set_default_options(options, plan, error) ||
        (collector && !tri_options_select(options, collector, error)))
        return false;
    tri_options_set_console(options, prints_json ? stderr : stdout);

    remove_perf_data_on_signals();
    bool succeeded = measure_with_metering(options, &outcome, &recording, error);
    if (succeeded && recording.recorder)
        recorder_add_event(recording.recorder, "result", tri_now_ns(), outcome_to_json(&outcome));
    if (succeeded && prints_json)
        succeeded = outcome_print_json(&outcome, error);
    else if (succeeded)
        outcome_print_text(&outcome);
    /* If the run failed, its error takes precedence over an error from recorder_close. */
    if (recording.recorder)
        succeeded &= recorder_close(recording.recorder, succeeded ? nullptr : error->message,
                                    succeeded ? error : &(struct tri_error){});
    return succeeded;
}

bool command_run(const char *const *argv, struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    if (!options)
        return false;
    struct scheme_program *program = nullptr;
    const bool succeeded = parse_and_run_workload(options, argv, &program, error);
    scheme_free(program);
    tri_options_free(options);
    return succeeded;
}
