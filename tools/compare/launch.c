#include "launch.h"

#include "common/child.h"
#include "util/text.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static constexpr size_t TRIAL_HEAP_MIB = 64;
static constexpr size_t TRIAL_TIMEOUT_S = 1;

/* ---- The command ---- */

static void add_arguments(struct tri_strings *command, struct string_list arguments) {
    FOR_EACH_ITEM (argument, arguments)
        tri_strings_add(command, "%s", *argument);
}

static void add_flags(struct tri_strings *command, struct flag_list flags) {
    FOR_EACH_ITEM (flag, flags) {
        const bool is_true = tri_is_same_string(flag->value, "true");
        if (is_true || tri_is_same_string(flag->value, "false"))
            tri_strings_add(command, "-XX:%c%s", is_true ? '+' : '-', flag->name);
        else
            tri_strings_add(command, "-XX:%s=%s", flag->name, flag->value);
    }
}

/* The last setting of a flag takes effect, so the options are ordered from the most general to the most
 * specific. */
static struct tri_strings build_command(const struct launch *launch) {
    const struct plan *const plan = launch->plan;
    const struct combination *const combination = &launch->combination;
    struct tri_strings command = {};
    tri_strings_add(&command, "tricolor");
    tri_strings_add(&command, "run");
    tri_strings_add(&command, "--json");
    add_arguments(&command, combination->workload->arguments);
    tri_strings_add(&command, "--threads=%zu", combination->thread_count);
    tri_strings_add(&command, "--scale=%zu", launch->scale ? launch->scale : plan->scale);
    tri_strings_add(&command, "--length=%zu", plan->length);
    tri_strings_add(&command, "--seed=%zu", plan->seed);
    if (combination->rate)
        tri_strings_add(&command, "--rate=%zu", combination->rate);
    if (launch->heap_mib)
        tri_strings_add(&command, "-XX:+AlwaysPreTouch");
    add_arguments(&command, plan->options);
    add_arguments(&command, combination->configuration->arguments);
    if (launch->heap_mib) {
        tri_strings_add(&command, "-Xms%zum", launch->heap_mib);
        tri_strings_add(&command, "-Xmx%zum", launch->heap_mib);
    }
    if (!launch->omits_flags)
        add_flags(&command, combination->configuration->flags);
    return command;
}

/* ---- The outcome ---- */

/* Returns the child's last error message, which may follow a long log on its standard error. */
static const char *extract_error_message(struct arena *arena, const struct child_result *child) {
    static const char prefix[] = "tricolor: ";
    if (child->signal_number && child->signal_number != SIGABRT)
        return format_string(arena, "ended by signal %d (%s)", child->signal_number,
                             strsignal(child->signal_number));
    const char *message = child->stderr_text;
    for (const char *match; (match = strstr(message, prefix));)
        message = match + strlen(prefix);
    const size_t length = strlen(message);
    return copy_bytes(arena, message, length && message[length - 1] == '\n' ? length - 1 : length);
}

/* Returns the child's warnings about its options, and overwrites the newlines in `stderr_text`. A warning
 * starts with "Tricolor " and continues on indented lines. */
static struct string_list extract_notices(struct arena *arena, char *stderr_text) {
    struct string_list notices = {};
    bool is_in_notice = false;
    for (const char *line; (line = strsep(&stderr_text, "\n"));) {
        const char *const first_line = tri_skip_prefix(line, "Tricolor ");
        is_in_notice = (first_line || (is_in_notice && line[0] == ' ')) && is_valid_utf8(line);
        if (is_in_notice && first_line) {
            APPEND_ITEM(arena, notices, copy_bytes(arena, first_line, strlen(first_line)));
        } else if (is_in_notice) {
            const char **const notice = &notices.items[notices.count - 1];
            *notice = format_string(arena, "%s; %s", *notice, line + strspn(line, " "));
        }
    }
    return notices;
}

static bool has_crashed(const struct child_result *child) {
    const int signal_number = child->signal_number;
    return signal_number == SIGABRT || signal_number == SIGSEGV || signal_number == SIGBUS ||
           signal_number == SIGILL || signal_number == SIGFPE || signal_number == SIGTRAP;
}

static bool fail_launch(const struct launch *launch, const char *reason, struct tri_error *error) {
    return tri_fail(error, TRI_BAD_INPUT, "%s under %s: %s", launch->combination.workload->name,
                    launch->combination.configuration->name, reason);
}

static bool parse_result(struct arena *arena, const struct launch *launch, const char *stdout_text,
                         struct run_outcome *outcome, struct run_details *details, struct tri_error *error) {
    json_auto_t *document = json_loads(stdout_text, 0, nullptr);
    if (!document)
        return fail_launch(launch, "the run did not print one line of JSON", error);
    struct decoder decoder = {.arena = arena};
    outcome->status = RUN_OK;
    outcome->result = decode_run_result(&decoder, document, SOURCE_TRICOLOR);
    details->result_document = retain_json(arena, document);
    return !decoder.invalid_key || fail_launch(launch,
                                               format_string(arena, "the run printed an invalid '%s': %s",
                                                             decoder.invalid_key, decoder.reason),
                                               error);
}

static bool classify_exit(struct arena *arena, const struct launch *launch, const struct child_result *child,
                          struct run_outcome *outcome, struct run_details *details, struct tri_error *error) {
    if (child->timed_out) {
        outcome->status = RUN_TIMED_OUT;
        outcome->message = format_string(arena, "still running after %zu s", launch->timeout_s);
        return true;
    }
    if (child->exit_status == TRI_OK)
        return parse_result(arena, launch, child->stdout_text, outcome, details, error);
    const char *const message = extract_error_message(arena, child);
    if (child->exit_status != TRI_OUT_OF_MEMORY && child->exit_status != TRI_VIOLATION && !has_crashed(child))
        return fail_launch(launch, message, error);
    outcome->status = child->exit_status == TRI_OUT_OF_MEMORY ? RUN_OUT_OF_MEMORY : RUN_FAILED;
    outcome->message = is_valid_utf8(message) ? message : nullptr;
    return true;
}

bool launch_run(struct arena *arena, const struct launch *launch, struct run_outcome *outcome,
                struct run_details *details, struct tri_error *error) {
    unsetenv("JAVA_TOOL_OPTIONS"); /* The plan's options already include its value. */
    [[gnu::cleanup(tri_strings_free)]] struct tri_strings command = build_command(launch);
    struct child_result child;
    if (!run_child_process(&child, launch->working_directory, tri_strings_get_items(&command),
                           (unsigned)launch->timeout_s, error))
        return false;
    *outcome = (struct run_outcome){};
    *details =
        (struct run_details){.heap_mib = launch->heap_mib, .elapsed_s = (double)child.elapsed_ns / 1e9};
    FOR_EACH_ITEM (argument, command)
        APPEND_ITEM(arena, details->command, copy_bytes(arena, *argument, strlen(*argument)));
    const bool has_outcome = classify_exit(arena, launch, &child, outcome, details, error);
    outcome->notices = extract_notices(arena, child.stderr_text);
    free(child.stdout_text);
    free(child.stderr_text);
    return has_outcome;
}

/* ---- Trial runs ---- */

static bool launch_trial_run(const struct plan *plan, struct combination combination, bool prints_notices,
                             struct tri_error *error) {
    combination.rate = 0;
    const bool has_fixed_heap = resolve_heap_mib(combination.heap_size, TRIAL_HEAP_MIB) > 0;
    const struct launch launch = {.working_directory = ".",
                                  .plan = plan,
                                  .combination = combination,
                                  .heap_mib = has_fixed_heap ? TRIAL_HEAP_MIB : 0,
                                  .scale = 1,
                                  .timeout_s = TRIAL_TIMEOUT_S};
    SCOPED_ARENA(arena);
    struct run_outcome outcome;
    struct run_details details;
    if (!launch_run(&arena, &launch, &outcome, &details, error))
        return false;
    if (prints_notices)
        FOR_EACH_ITEM (notice, outcome.notices)
            fprintf(stderr, "%s: %s\n", combination.configuration->name, *notice);
    return true;
}

bool launch_trial_runs(const struct plan *plan, struct tri_error *error) {
    const size_t combination_count = count_combinations(plan);
    const size_t combinations_per_workload = combination_count / plan->workloads.count;
    for (size_t i = 0; i < combination_count; i++) {
        const bool is_in_first_group = i < plan->configurations.count;
        if ((is_in_first_group || i % combinations_per_workload == 0) &&
            !launch_trial_run(plan, get_combination(plan, i), is_in_first_group, error))
            return false;
    }
    return true;
}
