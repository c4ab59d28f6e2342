/* The commands `stress` and `list scenarios` of tricolor-checked. */
#include "output_files.h"
#include "replay.h"
#include "searches.h"
#include "shards.h"

#include "cli/commands.h"
#include "common/arguments.h"
#include "util/text.h"

static bool run_stress(const char *const *words, struct tri_options *options,
                       struct campaign_summary *summary, struct tri_error *error) {
    struct stress_request request;
    struct campaign campaign;
    summary->start_ns = tri_now_ns();
    if (!parse_stress_request(words, &request, summary, options, error) ||
        !plan_campaign(&request, summary, &campaign, error))
        return false;
    if (request.replay_path)
        return check_output_paths(summary->save_path, summary->dot_path, error) &&
               replay_failure(&request, summary, campaign, error);
    if (!resolve_target(&request, options, &summary->failure.target, error) ||
        (summary->output_directory && !begin_shard(summary, &campaign, error)) ||
        !check_output_paths(summary->save_path, summary->dot_path, error))
        return false;
    summary->should_save_by_default = !request.scenario;
    if (request.scenario)
        run_scenario_search(summary, campaign, find_scenario_by_name(request.scenario), request.preemptions);
    else
        run_random_search(summary, campaign);
    return true;
}

static bool run_merge(const char *const *words, struct tri_error *error) {
    const char *directory = nullptr;
    bool is_json = false;
    struct tri_strings other_words = {};
    const struct argument arguments[] = {
        {"--merge", .text = &directory}, {"--json", .flag = &is_json}, {.list = &other_words}};
    const bool is_valid = parse_arguments(words, arguments, nullptr, error) && !other_words.count;
    tri_strings_free(&other_words);
    return is_valid ? merge_shards(directory, is_json, error)
                    : tri_fail(error, TRI_BAD_INPUT, "usage: tricolor stress --merge DIR [--json]");
}

bool command_stress(const char *const *words, struct tri_error *error) {
    static struct campaign_summary summary;
    for (const char *const *word = words; *word; word++)
        if (tri_skip_prefix(*word, "--merge"))
            return run_merge(words, error);
    struct tri_options *const options = tri_options_new(error);
    const bool has_run = options && run_stress(words, options, &summary, error);
    tri_options_free(options);
    if (has_run)
        report_and_exit(&summary);
    return false;
}

bool list_scenarios(struct tri_error *) {
    const struct scenario *scenario;
    for (size_t i = 0; (scenario = get_scenario(i)); i++)
        printf("%-22s %s\n", scenario->name, scenario->summary);
    return true;
}
