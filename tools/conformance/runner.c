#include "runner.h"

#include "common/child.h"
#include "util/array.h"
#include "util/text.h"
#include "workloads/driver.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

/* The stress campaign is limited by run count rather than time, so that a seed gives the same result on every
 * machine. */
static constexpr char SIMULATED_RUNS[] = "2000";
static constexpr char THREADED_RUNS[] = "4";

static constexpr size_t CHECKSUM_BYTES = 32;

struct runner {
    const struct conformance_options *options;
    struct tri_strings command; /* The command line of the most recent child process. */
    struct child_result child;
    size_t passed_count;
    size_t failed_count;
    bool has_timed_out;
};

struct test {
    char name[96];
    bool (*run)(struct runner *runner, const struct test *test, struct tri_error *error);
    const char *argument; /* The name of a contract, a workload or a stress mode. */
    const char *statement;
    bool applies;
};

/* ---- Child processes ---- */

static void reset_child(struct runner *runner) {
    tri_strings_free(&runner->command);
    free(runner->child.stdout_text);
    free(runner->child.stderr_text);
    runner->child = (struct child_result){};
}

static void append_arguments(struct tri_strings *command, const char *const *arguments) {
    for (; *arguments; arguments++)
        tri_strings_add(command, "%s", *arguments);
}

/* Runs this program with the given arguments. The user's options are passed only if `collector` is the one
 * under test. */
#define RUN_CHILD(runner, collector, error, ...) \
    run_child(runner, collector, (const char *const[]){__VA_ARGS__, nullptr}, error)

static bool run_child(struct runner *runner, const struct tri_collector *collector,
                      const char *const *arguments, struct tri_error *error) {
    const struct conformance_options *const options = runner->options;
    reset_child(runner);
    tri_strings_add(&runner->command, "%s", program_invocation_name);
    append_arguments(&runner->command, arguments);
    append_arguments(&runner->command, (const char *const[]){"--collector", collector->name, nullptr});
    if (collector == options->candidate.collector)
        append_arguments(&runner->command, options->candidate.options);
    return run_child_process(&runner->child, ".", tri_strings_get_items(&runner->command),
                             (unsigned)options->timeout_s, error);
}

/* ---- Results ---- */

static bool record_pass(struct runner *runner, const struct test *test) {
    printf("ok      %s\n", test->name);
    runner->passed_count++;
    return true;
}

/* Prints `text` after `label`, with all its lines aligned. */
static void print_field(const char *label, const char *text) {
    for (size_t length; *text; text += length + (text[length] == '\n'), label = "") {
        length = strcspn(text, "\n");
        printf("        %-9s %.*s\n", label, (int)length, text);
    }
}

static void begin_failure(struct runner *runner, const struct test *test, const char *statement) {
    printf("BROKEN  %s\n", test->name);
    print_field("Contract:", statement);
    runner->failed_count++;
}

static void print_child_error(struct runner *runner) {
    const struct child_result *const child = &runner->child;
    const char *const fatal_message = tri_skip_prefix(child->stderr_text, "tricolor: fatal: ");
    char text[128];
    snprintf(text, sizeof text, "timed out after %" PRIu64 " s: a deadlock or an infinite loop",
             runner->options->timeout_s);
    print_field("Found:", child->timed_out ? text : fatal_message ? fatal_message : child->stderr_text);
    if (child->signal_number && !child->timed_out && !fatal_message)
        print_field("Crash:", strsignal(child->signal_number));
    runner->has_timed_out = child->timed_out;
}

static bool end_failure(const struct runner *runner) {
    printf("        %-9s", "Repeat:");
    for (size_t i = 0; i < runner->command.count; i++)
        if (!tri_is_same_string(runner->command.items[i], "--json"))
            printf(strpbrk(runner->command.items[i], " *") ? " '%s'" : " %s", runner->command.items[i]);
    putchar('\n');
    return true;
}

/* ---- The three kinds of test ---- */

static const char *find_last_line(const char *text) {
    const char *const end = *text ? memrchr(text, '\n', strlen(text) - 1) : nullptr;
    return end ? end + 1 : text;
}

static bool test_contract(struct runner *runner, const struct test *test, struct tri_error *error) {
    if (!RUN_CHILD(runner, runner->options->candidate.collector, error, "check", "--debug", test->argument))
        return false;
    if (runner->child.exit_status == TRI_OK)
        return record_pass(runner, test);
    begin_failure(runner, test, test->statement);
    print_child_error(runner);
    print_field("Heap:", find_last_line(runner->child.stdout_text));
    return end_failure(runner);
}

/* Returns the collector with the highest `default_rank`, other than `candidate`. Its checksums are the
 * expected values. */
static const struct tri_collector *find_reference_collector(const struct tri_collector *candidate) {
    const struct tri_collector *best = nullptr;
    for (const struct tri_collector *const *each = tri_collectors; *each; each++)
        if (*each != candidate && (!best || (*each)->default_rank > best->default_rank))
            best = *each;
    return best;
}

/* Sets `checksum` to the empty string if the run fails. */
static bool run_workload(struct runner *runner, const struct tri_collector *collector, const char *workload,
                         char checksum[CHECKSUM_BYTES], struct tri_error *error) {
    if (!RUN_CHILD(runner, collector, error, "run", workload, "--scale", "1", "--threads", "2", "--json",
                   "-XX:+UnlockDiagnosticVMOptions", "-XX:+VerifyAfterGC"))
        return false;
    json_auto_t *result =
        runner->child.exit_status == TRI_OK ? json_loads(runner->child.stdout_text, 0, nullptr) : nullptr;
    const char *const text = json_string_value(json_object_get(result, "checksum"));
    snprintf(checksum, CHECKSUM_BYTES, "%s", text ? text : "");
    return true;
}

static bool test_workload(struct runner *runner, const struct test *test, struct tri_error *error) {
    const struct tri_collector *const candidate = runner->options->candidate.collector;
    const struct tri_collector *const reference = find_reference_collector(candidate);
    char expected[CHECKSUM_BYTES];
    char actual[CHECKSUM_BYTES] = "";
    if (!run_workload(runner, reference, test->argument, expected, error) ||
        (*expected && !run_workload(runner, candidate, test->argument, actual, error)))
        return false;
    if (*actual && tri_is_same_string(actual, expected))
        return record_pass(runner, test);
    begin_failure(runner, test, test->statement);
    if (*actual)
        printf("        %-9s the checksum is %s, but %s under %s\n", "Found:", actual, expected,
               reference->name);
    else
        print_child_error(runner);
    return end_failure(runner);
}

static bool test_stress(struct runner *runner, const struct test *test, struct tri_error *error) {
    char seed[24];
    snprintf(seed, sizeof seed, "%" PRIu64, runner->options->seed);
    if (!RUN_CHILD(runner, runner->options->candidate.collector, error, "stress", "--mode", test->argument,
                   "--runs", tri_is_same_string(test->argument, "threads") ? THREADED_RUNS : SIMULATED_RUNS,
                   "--seed", seed, "--json"))
        return false;
    if (runner->child.exit_status == TRI_OK)
        return record_pass(runner, test);
    if (runner->child.exit_status == TRI_BAD_INPUT)
        return tri_fail(error, TRI_BAD_INPUT, "%s could not run: %.*s", test->name,
                        (int)strcspn(find_last_line(runner->child.stderr_text), "\n"),
                        find_last_line(runner->child.stderr_text));
    json_auto_t *result = json_loads(runner->child.stdout_text, JSON_DECODE_INT_AS_REAL, nullptr);
    const char *kind = nullptr;
    const char *message;
    const char *report;
    json_t *saved;
    if (json_unpack(result, "{s{ss ss ss so}}", "violation", "kind", &kind, "message", &message, "report",
                    &report, "saved", &saved) != 0) {
        begin_failure(runner, test, test->statement);
        print_child_error(runner);
        return end_failure(runner);
    }
    begin_failure(runner, test, get_violated_statement(kind));
    printf("        %-9s %s (%s)\n", "Found:", message, kind);
    print_field("", report);
    print_field("Saved:", json_is_string(saved) ? json_string_value(saved) : "");
    return end_failure(runner);
}

/* ---- The test list ---- */

struct test_list {
    struct test *tests;
    size_t count;
};

static void add_test(struct test_list *list, const char *group, struct test test) {
    snprintf(test.name, sizeof test.name, "%s%s", group, test.argument);
    list->tests = tri_resize_array(list->tests, list->count + 1, sizeof test);
    list->tests[list->count++] = test;
}

static struct test_list create_test_list(const struct tri_collector *collector) {
    struct test_list list = {};
    const struct contract *contract;
    for (size_t i = 0; (contract = get_contract(i)); i++)
        add_test(&list, "",
                 (struct test){.run = test_contract,
                               .argument = contract->name,
                               .statement = contract->statement,
                               .applies = (collector->traits & contract->traits) == contract->traits});
    for (const struct workload *const *each = workloads; *each; each++)
        if (workload_is_listed(*each))
            add_test(&list, "workloads/",
                     (struct test){.run = test_workload,
                                   .argument = (*each)->name,
                                   .statement =
                                       "With the collector's barrier inlined, a workload computes the same "
                                       "checksum as under other collectors, and fits in its default heap.",
                                   .applies = collector->traits & TRI_COLLECTS});
    const char *const modes[] = {"simulate", "threads"};
    for (size_t i = 0; i < TRI_COUNT(modes); i++)
        add_test(&list, "stress/",
                 (struct test){.run = test_stress,
                               .argument = modes[i],
                               .statement = "A short stress campaign completes without a violation.",
                               .applies = TRI_HAS_SIMULATOR || !tri_is_same_string(modes[i], "simulate")});
    return list;
}

static bool matches_name(const struct test *test, const char *name) {
    const char *const rest = tri_skip_prefix(test->name, name);
    return rest && (!*rest || *rest == '/');
}

static bool matches_any_name(const struct test *test, const char *const *names) {
    while (*names && !matches_name(test, *names))
        names++;
    return *names;
}

static bool is_selected(const struct test *test, const struct conformance_options *options) {
    return test->applies && (!*options->only || matches_any_name(test, options->only)) &&
           !matches_any_name(test, options->skipped);
}

static bool check_names(struct test_list list, const char *const *names, struct tri_error *error) {
    for (; *names; names++) {
        size_t i = 0;
        while (i < list.count && !matches_name(&list.tests[i], *names))
            i++;
        if (i == list.count)
            return tri_fail(error, TRI_BAD_INPUT,
                            "invalid --only or --skip name '%s'; expected a contract (see 'tricolor list "
                            "contracts'), a group of contracts, 'workloads' or 'stress'",
                            *names);
    }
    return true;
}

/* Stops early after a timeout, because most other tests would time out too, and after a descriptor failure,
 * because they would crash. */
static bool run_tests(struct runner *runner, struct test_list list, struct tri_error *error) {
    const char *const name = runner->options->candidate.collector->name;
    for (const struct test *test = list.tests; test < list.tests + list.count; test++) {
        if (!is_selected(test, runner->options))
            continue;
        if (!test->run(runner, test, error))
            return false;
        fflush(stdout);
        if (runner->has_timed_out || (runner->failed_count && matches_name(test, "descriptor")))
            return tri_fail(error, TRI_VIOLATION, "%s fails %s, so the remaining checks were skipped", name,
                            test->name);
    }
    if (runner->failed_count)
        return tri_fail(error, TRI_VIOLATION, "%s fails %zu of %zu checks", name, runner->failed_count,
                        runner->failed_count + runner->passed_count);
    if (!runner->passed_count)
        return tri_fail(error, TRI_BAD_INPUT, "none of the selected checks applies to %s in this build",
                        name);
    printf("%s passes all %zu checks. Run 'tricolor stress' for a longer search.\n", name,
           runner->passed_count);
    return true;
}

bool run_conformance_checks(const struct conformance_options *options, struct tri_error *error) {
    struct runner runner = {.options = options};
    const struct test_list list = create_test_list(options->candidate.collector);
    unsetenv("JAVA_TOOL_OPTIONS"); /* Only some of the child commands would read it. */
    const bool passed = check_names(list, options->only, error) &&
                        check_names(list, options->skipped, error) && run_tests(&runner, list, error);
    reset_child(&runner);
    free(list.tests);
    return passed;
}
