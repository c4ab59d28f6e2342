#include "request.h"

#include "cli/commands.h"
#include "common/arguments.h"
#include "stress/scene.h"

constexpr uint64_t DEFAULT_SECONDS = 10;
constexpr uint64_t DEFAULT_SCENARIO_SECONDS = 600;
constexpr uint64_t MAX_SECONDS = 1'000'000;
constexpr uint64_t MAX_PREEMPTIONS = 16;

/* ---- Parsing ---- */

/* Copies the JVM-style options among `words`, with their arguments, into `target`. */
static bool copy_jvm_options(struct test_target *target, const char *const *words, struct tri_error *error) {
    for (size_t remaining_words = 0; *words; words++) {
        remaining_words = remaining_words ? remaining_words : tri_option_words(*words);
        if (!remaining_words)
            continue;
        remaining_words--;
        if (target->option_count == MAX_OPTION_WORDS || strlen(*words) >= MAX_OPTION_BYTES)
            return tri_fail(error, TRI_BAD_INPUT,
                            "stress takes at most %zu options of %zu bytes; put the rest in an @file",
                            MAX_OPTION_WORDS, MAX_OPTION_BYTES - 1);
        snprintf(target->options[target->option_count++], MAX_OPTION_BYTES, "%s", *words);
    }
    return true;
}

bool parse_stress_request(const char *const *words, struct stress_request *request,
                          struct campaign_summary *summary, struct tri_options *options,
                          struct tri_error *error) {
    *request = (struct stress_request){.preemptions = DEFAULT_PREEMPTIONS};
    summary->seed = 1;
    const struct argument arguments[] = {
        {"--collector", .text = &request->collector},
        {"--mode", .text = &request->mode},
        {"--memory", .text = &request->memory},
        {"--inject", .text = &request->fault},
        {"--scenario", .text = &request->scenario},
        {"--replay", .text = &request->replay_path},
        {"--shard", .text = &request->shard},
        {"--out", .text = &summary->output_directory},
        {"--save", .text = &summary->save_path},
        {"--dot", .text = &summary->dot_path},
        {"--seconds", .integer = &request->seconds, .min = 1, .max = MAX_SECONDS},
        {"--runs", .integer = &request->runs, .min = 1, .max = UINT32_MAX},
        {"--preemptions", .integer = &request->preemptions, .max = MAX_PREEMPTIONS},
        {"--seed", .integer = &summary->seed, .max = UINT64_MAX},
        {"--json", .flag = &summary->is_json},
        {},
    };
    return parse_arguments(words, arguments, options, error) &&
           copy_jvm_options(&summary->failure.target, words, error);
}

/* ---- The campaign ---- */

/* Sets `index` to the position of `text` in `names`, or to `count` if `text` is null. */
static bool parse_choice(const char *option, const char *text, const char *const *names, unsigned count,
                         unsigned *index, struct tri_error *error) {
    char valid_choices[64] = "";
    for (*index = 0; *index < count; ++*index) {
        if (text && strcmp(text, names[*index]) == 0)
            return true;
        snprintf(valid_choices + strlen(valid_choices), sizeof valid_choices - strlen(valid_choices), "%s%s",
                 *index ? ", " : "", names[*index]);
    }
    return !text ||
           tri_fail(error, TRI_BAD_INPUT, "%s takes one of %s, not '%s'", option, valid_choices, text);
}

bool plan_campaign(const struct stress_request *request, struct campaign_summary *summary,
                   struct campaign *campaign, struct tri_error *error) {
    unsigned mode;
    unsigned memory;
    if (!parse_choice("--mode", request->mode, mode_names, MODE_COUNT, &mode, error) ||
        !parse_choice("--memory", request->memory, memory_names, SIM_MEMORY_MODEL_COUNT, &memory, error))
        return false;
    if (mode == MODE_THREADS && (request->memory || request->scenario))
        return tri_fail(error, TRI_BAD_INPUT,
                        "--memory and --scenario need the simulator, not --mode threads");
    const bool must_simulate = mode == MODE_SIMULATE || request->memory || request->scenario;
    if (must_simulate && !sim_is_available())
        return tri_fail(error, TRI_BAD_INPUT, "a sanitizer build has no simulator: use --mode threads");
    if ((request->shard || summary->output_directory) && (request->scenario || request->replay_path))
        return tri_fail(error, TRI_BAD_INPUT,
                        "--shard and --out divide random runs, not a --scenario or a --replay");
    if (summary->output_directory && summary->save_path)
        return tri_fail(error, TRI_BAD_INPUT,
                        "--save cannot be combined with --out, which saves a failure in the directory %s",
                        summary->output_directory);
    if (!parse_shard(request->shard, &summary->shard, error))
        return false;
    const uint64_t seconds = request->seconds    ? request->seconds
                             : request->scenario ? DEFAULT_SCENARIO_SECONDS
                             : request->runs     ? MAX_SECONDS
                                                 : DEFAULT_SECONDS;
    *campaign = (struct campaign){.modes = {[MODE_SIMULATE] = mode != MODE_THREADS && sim_is_available(),
                                            [MODE_THREADS] = !must_simulate},
                                  .memory = memory,
                                  .seed = summary->seed,
                                  .timeout_ns = seconds * TRI_NS_PER_S,
                                  .shard_index = summary->shard.index,
                                  .shard_count = summary->shard.count,
                                  .max_runs = request->runs ? request->runs : UINT64_MAX / 2,
                                  .should_print_progress = true};
    return true;
}

/* ---- The target ---- */

static const char *find_collector_name_by_traits(unsigned traits) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        if (((*collector)->traits & traits) == traits)
            return (*collector)->name;
    return nullptr;
}

/* Creates one heap from the user's options alone. That validates the options, prints their warnings once, and
 * shows which collector they select if `name` is null. */
static bool select_collector(struct test_target *target, struct tri_options *options, const char *name,
                             struct tri_error *error) {
    if ((name && !tri_options_select(options, name, error)) ||
        (!tri_options_size_heap(options) && !tri_options_set(options, "MaxHeapSize", TRI_MIB, error)))
        return false;
    tri_options_set_console(options, stderr);
    struct tri_heap *const heap = tri_heap_create_with(options, error);
    if (!heap)
        return false;
    snprintf(target->collector, sizeof target->collector, "%s", tri_heap_info(heap).collector);
    tri_heap_destroy(heap);
    return true;
}

bool select_fault(struct test_target *target, const char *name, struct tri_error *error) {
    if (!name)
        return true;
    target->fault[0] = '\0';
    if (strcmp(name, "none") == 0)
        return true;
    if (!collector_has_fault(find_collector(target->collector), name))
        return tri_fail(error, TRI_BAD_INPUT,
                        "the collector %s has no fault '%s'; see 'tricolor list faults'", target->collector,
                        name);
    snprintf(target->fault, sizeof target->fault, "%s", name);
    return true;
}

bool resolve_target(const struct stress_request *request, struct tri_options *options,
                    struct test_target *target, struct tri_error *error) {
    const char *collector = request->collector;
    if (request->scenario) {
        const struct scenario *const scenario = find_scenario_by_name(request->scenario);
        if (!scenario)
            return tri_fail(error, TRI_BAD_INPUT, "unknown scenario '%s'; see 'tricolor list scenarios'",
                            request->scenario);
        snprintf(target->scenario, sizeof target->scenario, "%s", scenario->name);
        if (!collector)
            collector = find_collector_name_by_traits(scenario->traits);
    }
    return select_collector(target, options, collector, error) && select_fault(target, request->fault, error);
}
