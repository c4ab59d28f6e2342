/* `tricolor check`: tests one collector against the contracts. */
#include "commands.h"
#include "common/arguments.h"

#include "conformance/runner.h"
#include "options/selection.h"
#include "util/text.h"

/* A longer timeout tolerates a slow collector or a loaded machine, but delays the report of a deadlock. */
static constexpr uint64_t DEFAULT_TIMEOUT_S = 120;
static constexpr uint64_t MAX_TIMEOUT_S = 1'000'000;

/* An option that the collector rejects is a usage error, and must not be reported as a contract violation. */
static bool validate_options(const struct candidate *candidate, size_t option_count,
                             struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    const bool parsed =
        options && tri_options_add(options, option_count, candidate->options, error) &&
        (!tri_options_size_heap(options) ||
         tri_fail(error, TRI_BAD_INPUT,
                  "check accepts no heap size option, because each contract sets its heap size")) &&
        tri_options_select(options, candidate->collector->name, error);
    struct tri_heap *const heap = parsed ? tri_heap_create_with(options, error) : nullptr;
    if (heap)
        tri_heap_destroy(heap);
    tri_options_free(options);
    return heap;
}

static bool debug_contract(const struct candidate *candidate, const char *name, struct tri_error *error) {
    const struct contract *contract;
    for (size_t i = 0; (contract = get_contract(i)) && !tri_is_same_string(contract->name, name);)
        i++;
    if (!contract)
        return tri_fail(error, TRI_BAD_INPUT, "unknown contract '%s'; see 'tricolor list contracts'", name);
    if ((candidate->collector->traits & contract->traits) != contract->traits)
        return tri_fail(error, TRI_BAD_INPUT, "%s does not apply to %s", name, candidate->collector->name);
    contract->test(candidate);
    printf("%s satisfies %s.\n", candidate->collector->name, name);
    return true;
}

struct argument_lists {
    struct tri_strings only;
    struct tri_strings skipped;
    struct tri_strings options;
};

static bool parse_and_run_checks(const char *const *argv, struct argument_lists *lists,
                                 struct tri_error *error) {
    struct conformance_options settings = {.seed = 1, .timeout_s = DEFAULT_TIMEOUT_S};
    const char *collector = nullptr;
    const char *debug_contract_name = nullptr;
    const struct argument arguments[] = {
        {"--collector", .text = &collector},
        {"--only", .list = &lists->only},
        {"--skip", .list = &lists->skipped},
        {"--debug", .text = &debug_contract_name},
        {"--seed", .integer = &settings.seed, .max = UINT64_MAX},
        {"--timeout", .integer = &settings.timeout_s, .min = 1, .max = MAX_TIMEOUT_S},
        {.list = &lists->options},
    };
    if (!parse_arguments(argv, arguments, nullptr, error))
        return false;
    if (!collector)
        return tri_fail(error, TRI_BAD_INPUT, "check needs --collector NAME; see 'tricolor list collectors'");
    settings.only = tri_strings_get_items(&lists->only);
    settings.skipped = tri_strings_get_items(&lists->skipped);
    settings.candidate = (struct candidate){tri_require_collector(collector, nullptr, error),
                                            tri_strings_get_items(&lists->options)};
    if (!settings.candidate.collector)
        return false;
    if (debug_contract_name)
        return debug_contract(&settings.candidate, debug_contract_name, error);
    return (!lists->options.count || validate_options(&settings.candidate, lists->options.count, error)) &&
           run_conformance_checks(&settings, error);
}

bool command_check(const char *const *argv, struct tri_error *error) {
    struct argument_lists lists = {};
    const bool passed = parse_and_run_checks(argv, &lists, error);
    tri_strings_free(&lists.only);
    tri_strings_free(&lists.skipped);
    tri_strings_free(&lists.options);
    return passed;
}

void list_contracts(void) {
    for (size_t i = 0; get_contract(i); i++)
        printf("%-29s %s\n", get_contract(i)->name, get_contract(i)->statement);
}
