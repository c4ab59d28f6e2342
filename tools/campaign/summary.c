#include "summary.h"

#include "output_files.h"
#include "shards.h"
#include "stress/failure_file.h"

#include "common/json_access.h"
#include "common/provenance.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

void print_failure(FILE *out, const struct failure *failure) {
    const struct test_target *const target = &failure->target;
    const struct test_case *const test_case = &failure->test_case;
    fprintf(out, "VIOLATION (%s): %s.\n", failure->result.kind, failure->result.message);
    fprintf(out, "Under %s%s%s, ", target->collector, target->fault[0] ? " with " : "", target->fault);
    if (test_case->mode == MODE_THREADS)
        fputs("with real threads.\n", out);
    else if (target->scenario[0])
        fprintf(out, "in the scenario %s, with %s memory.\n", target->scenario,
                memory_names[test_case->plan.memory]);
    else
        fprintf(out, "simulated with %s memory: %zu operations, shrunk from %zu.\n",
                memory_names[test_case->plan.memory], count_operations(&test_case->program),
                failure->original_length);
    fputs(failure->result.report, out);
}

/* Returns the first generated file name that does not exist. */
static const char *generate_failure_path(const struct campaign_summary *summary) {
    static char path[PATH_MAX];
    for (unsigned suffix = 1; suffix == 1 || access(path, F_OK) == 0; suffix++)
        if (summary->output_directory)
            snprintf(path, sizeof path, "%s/shard-%" PRIu64 "-failure-%u.json", summary->output_directory,
                     summary->shard.index + 1, suffix);
        else
            snprintf(path, sizeof path, "%s-failure-%u.json", summary->failure.target.collector, suffix);
    return path;
}

/* Uses a generated file name without --save, or if that path has become unusable during the campaign. Returns
 * the path, or null if no file could be written. */
static const char *save_failure(const struct campaign_summary *summary) {
    json_t *const json = failure_to_json(&summary->failure);
    char *const text = json_dumps(json, JSON_INDENT(1));
    const char *path = summary->save_path;
    if (!path || !write_output_file(OUTPUT_FAILURE, path, text)) {
        path = generate_failure_path(summary);
        if (!write_output_file(OUTPUT_FAILURE, path, text))
            path = nullptr;
    }
    free(text);
    json_decref(json);
    return path;
}

static json_t *summary_to_json(const struct campaign_summary *summary, double elapsed_s,
                               const char *saved_path) {
    const struct coverage *const total = &summary->coverage;
    const struct test_result *const result = &summary->failure.result;
    json_t *const modes = json_object();
    for (enum mode mode = 0; mode < MODE_COUNT; mode++)
        json_object_set_new(modes, mode_names[mode],
                            json_pack("{so so sf}", "schedules",
                                      make_json_count(total->schedule_counts[mode]), "operations",
                                      make_json_count(total->operation_counts[mode]), "busy_s",
                                      (double)total->busy_ns[mode] / 1e9));
    json_t *const violation =
        result->status == TRI_OK
            ? json_null()
            : json_pack("{ss ss ss ss so}", "kind", result->kind, "message", result->message, "report",
                        result->report, "mode", mode_names[summary->failure.test_case.mode], "saved",
                        saved_path ? make_json_string(saved_path) : json_null());
    return json_pack("{ss so so so sf so sb so so}", "collector", summary->failure.target.collector,
                     "schedules", make_json_count(sum_over_modes(total->schedule_counts)), "operations",
                     make_json_count(sum_over_modes(total->operation_counts)), "cycles",
                     make_json_count(total->cycle_count), "elapsed_s", elapsed_s, "violation", violation,
                     "cut_short", summary->has_timed_out, "modes", modes, "coverage",
                     coverage_to_json(total, summary->failure.target.collector));
}

/* Jansson's integers are signed and cannot represent every seed, so the seed is printed separately. */
void print_json_line(const json_t *members, uint64_t seed) {
    printf("{\"seed\":%" PRIu64 ",", seed);
    json_dumpf(members, stdout, JSON_COMPACT | JSON_EMBED | JSON_REAL_PRECISION(6));
    puts("}");
}

static void print_text_summary(const struct campaign_summary *summary, double elapsed_s,
                               const char *saved_path) {
    const struct failure *const failure = &summary->failure;
    if (failure->result.status != TRI_OK) {
        print_failure(stdout, failure);
    } else if (!failure->target.scenario[0] && !summary->conclusion[0]) {
        printf("No violation under %s in %.1f s, with seed %" PRIu64 ".\n", failure->target.collector,
               elapsed_s, summary->seed);
        coverage_print(stdout, &summary->coverage, failure->target.collector);
    }
    if (summary->conclusion[0])
        puts(summary->conclusion);
    if (saved_path)
        printf("Saved for 'tricolor stress --replay': %s\n", saved_path);
}

void report_and_exit(struct campaign_summary *summary) {
    const struct test_result *const result = &summary->failure.result;
    const double elapsed_s = (double)(tri_now_ns() - summary->start_ns) / 1e9;
    if (result->status == TRI_BAD_INPUT) {
        fprintf(stderr, "tricolor: %s\n", result->message);
        _exit(TRI_BAD_INPUT);
    }
    const bool has_failed = result->status != TRI_OK;
    const char *const saved_path = has_failed && (summary->should_save_by_default || summary->save_path)
                                       ? save_failure(summary)
                                       : nullptr;
    if (has_failed && summary->dot_path)
        write_output_file(OUTPUT_GRAPH, summary->dot_path,
                          result->graph[0] ? result->graph : "digraph heap {}\n");
    json_t *const json = summary_to_json(summary, elapsed_s, saved_path);
    struct tri_error error;
    const bool is_result_saved = !summary->output_directory || save_shard_result(summary, json, &error);
    if (!is_result_saved)
        fprintf(stderr, "tricolor: %s\n", error.message);
    if (summary->is_json)
        print_json_line(json, summary->seed);
    else
        print_text_summary(summary, elapsed_s, saved_path);
    json_decref(json);
    const bool is_printed = fflush(stdout) == 0 && !ferror(stdout);
    if (!is_printed)
        fprintf(stderr, "tricolor: cannot write to standard output: %s\n", strerror(errno));

    /* A replay calls this function from inside the failed run, where exit handlers are not safe to run. */
    _exit(has_failed || (is_printed && is_result_saved) ? (int)result->status : TRI_BAD_INPUT);
}
