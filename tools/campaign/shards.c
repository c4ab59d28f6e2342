#include "shards.h"

#include "stress/failure_file.h"

#include "common/digest.h"
#include "common/document.h"
#include "common/files.h"
#include "common/json_access.h"
#include "common/output_directory.h"
#include "common/provenance.h"

#include <inttypes.h>
#include <stdlib.h>

#define CAMPAIGN_FORMAT "tricolor-campaign"
#define SHARD_FORMAT "tricolor-campaign-shard"

/* Shard numbers count from 1, as in --shard. */
static struct path get_result_path(const char *directory, size_t shard_number) {
    return format_path("%s/shards/%zu.json", directory, shard_number);
}

static json_t *describe_plan(const struct campaign_summary *summary, const struct campaign *campaign) {
    const struct test_target *const target = &summary->failure.target;
    json_t *const options = target_options_to_json(target);
    const enum mode single_mode = campaign->modes[MODE_SIMULATE] ? MODE_SIMULATE : MODE_THREADS;
    return create_document(
        CAMPAIGN_FORMAT,
        json_pack("{ss so ss ss ss so so so so}", "collector", target->collector, "options", options, "fault",
                  target->fault, "mode",
                  campaign->modes[MODE_SIMULATE] && campaign->modes[MODE_THREADS] ? "both"
                                                                                  : mode_names[single_mode],
                  "memory",
                  campaign->memory == SIM_MEMORY_MODEL_COUNT ? "all" : memory_names[campaign->memory], "seed",
                  json_sprintf("%" PRIu64, campaign->seed), "seconds",
                  make_json_count(campaign->timeout_ns / TRI_NS_PER_S), "runs",
                  campaign->max_runs <= UINT32_MAX ? make_json_count(campaign->max_runs) : json_null(),
                  "shards", make_json_count(campaign->shard_count)));
}

static json_t *read_result(const char *directory, size_t shard_number, const json_t *plan,
                           struct tri_error *error) {
    const struct path path = get_result_path(directory, shard_number);
    json_auto_t *document = read_versioned_document(path.text, SHARD_FORMAT, error);
    if (!document)
        return nullptr;
    if (!has_string_member(document, "plan", compute_json_digest(plan).text) ||
        get_count_member(document, "shard") != shard_number)
        return tri_fail(error, TRI_BAD_INPUT, "%s belongs to another campaign or shard", path.text), nullptr;
    return json_incref(document);
}

static json_t *get_violation(const json_t *result) {
    json_t *const violation = json_object_get(result, "violation");
    return json_is_object(violation) ? violation : nullptr;
}

/* Returns an empty string if `result` has no build id. */
static const char *get_result_build_id(const json_t *result) {
    return get_string_member(json_object_get(result, "build"), "id");
}

/* A result without a build id cannot be compared with any build, so it is accepted. */
static bool check_result_build(const json_t *result, const char *directory, struct tri_error *error) {
    const char *const stored_id = get_result_build_id(result);
    const struct build_id current = get_build_id();
    return !*stored_id || strcmp(stored_id, current.hex) == 0 ||
           tri_fail(
               error, TRI_BAD_INPUT,
               "%s is a result of build %s, and this is build %s; give --out a new directory to test this "
               "build, or use '--merge %s' to print the stored results",
               get_result_path(directory, get_count_member(result, "shard")).text, stored_id, current.hex,
               directory);
}

/* Checks only the first result that has a build id, because reading all results in every shard would take
 * quadratic time. merge_shards checks all of them. */
static bool check_campaign_build(const char *directory, const json_t *plan, struct tri_error *error) {
    for (size_t shard_number = 1; shard_number <= get_count_member(plan, "shards"); shard_number++) {
        if (!file_exists(get_result_path(directory, shard_number).text))
            continue;
        json_auto_t *result = read_result(directory, shard_number, plan, error);
        if (!result || *get_result_build_id(result))
            return result && check_result_build(result, directory, error);
    }
    return true;
}

static void print_stored_status(FILE *out, const json_t *result, const char *path) {
    const size_t shard_number = get_count_member(result, "shard");
    const char *const article = get_violation(result) ? "a" : "no";
    if (*get_result_build_id(result))
        fprintf(out, "Shard %zu had finished, with %s violation: see %s\n", shard_number, article, path);
    else
        fprintf(out,
                "Shard %zu had finished under an earlier build with no build id, which found %s violation: "
                "see %s\n"
                "This build, %s, was not tested: give --out a new directory to test it.\n",
                shard_number, article, path, get_build_id().hex);
}

bool begin_shard(const struct campaign_summary *summary, const struct campaign *campaign,
                 struct tri_error *error) {
    const char *const directory = summary->output_directory;
    json_auto_t *plan = describe_plan(summary, campaign);
    json_auto_t *stored_plan = nullptr;
    if (!read_stored_plan(directory, CAMPAIGN_FORMAT, &stored_plan, error) ||
        !claim_output_directory(directory, plan, error))
        return false;
    const size_t shard_number = campaign->shard_index + 1;
    if (!file_exists(get_result_path(directory, shard_number).text))
        return check_campaign_build(directory, plan, error) &&
               check_directory_writable(format_path("%s/shards", directory).text, error);
    json_auto_t *result = read_result(directory, shard_number, plan, error);
    if (!result || !check_result_build(result, directory, error))
        return false;
    if (summary->is_json) {
        json_object_del(result, "format");
        json_object_del(result, "version");
        print_json_line(result, summary->seed);
    }
    print_stored_status(summary->is_json ? stderr : stdout, result,
                        get_result_path(directory, shard_number).text);
    exit(get_violation(result) ? TRI_VIOLATION : TRI_OK);
}

static json_t *read_plan(const char *directory, struct tri_error *error) {
    json_t *plan = nullptr;
    if (read_stored_plan(directory, CAMPAIGN_FORMAT, &plan, error) && !plan)
        tri_fail(error, TRI_BAD_INPUT, "there is no campaign in %s", directory);
    return plan;
}

bool save_shard_result(const struct campaign_summary *summary, json_t *result, struct tri_error *error) {
    json_auto_t *plan = read_plan(summary->output_directory, error);
    if (!plan)
        return false;
    const size_t shard_number = summary->shard.index + 1;
    json_auto_t *document =
        create_document(SHARD_FORMAT, json_pack("{ss so}", "plan", compute_json_digest(plan).text, "shard",
                                                make_json_count(shard_number)));
    json_object_update(document, result);
    json_object_set_new(document, "build", describe_build_as_json());
    return write_document_if_absent(get_result_path(summary->output_directory, shard_number).text, document,
                                    error);
}

/* ---- Merging ---- */

static void add_result(json_t *merged, const json_t *result, const char *directory) {
    static const char *const summed_keys[] = {"schedules", "operations", "cycles"};
    for (size_t i = 0; i < TRI_COUNT(summed_keys); i++)
        json_object_set_new(merged, summed_keys[i],
                            make_json_count(get_count_member(merged, summed_keys[i]) +
                                            get_count_member(result, summed_keys[i])));
    json_object_set_new(
        merged, "elapsed_s",
        json_real(get_number_member(merged, "elapsed_s") + get_number_member(result, "elapsed_s")));
    FOR_EACH_JSON_ITEM (path, json_object_get(json_object_get(result, "coverage"), "reached"))
        append_distinct_json(json_object_get(merged, "reached"), path);
    json_auto_t *build_id =
        *get_result_build_id(result) ? json_string(get_result_build_id(result)) : json_null();
    append_distinct_json(json_object_get(merged, "build_ids"), build_id);

    json_t *const violation = get_violation(result);
    if (!violation)
        return;
    json_object_set(violation, "shard", json_object_get(result, "shard"));
    if (*get_string_member(violation, "saved")) /* The directory may have moved since. */
        json_object_set_new(
            violation, "saved",
            json_sprintf("%s/%s", directory, basename(get_string_member(violation, "saved"))));
    json_array_append(json_object_get(merged, "violations"), violation);
    if (!get_violation(merged))
        json_object_set(merged, "violation", violation);
}

static json_t *merge_results(const char *directory, const json_t *plan, struct tri_error *error) {
    json_auto_t *merged = json_pack(
        "{ss si si si sf sn so s[] s[] s[] s[]}", "collector", get_string_member(plan, "collector"),
        "schedules", 0, "operations", 0, "cycles", 0, "elapsed_s", 0.0, "violation", "shards",
        make_json_count(get_count_member(plan, "shards")), "missing", "violations", "reached", "build_ids");
    if (get_count_member(plan, "shards") < 1 || get_count_member(plan, "shards") > MAX_SHARDS)
        return tri_fail(error, TRI_BAD_INPUT, "%s/plan.json is damaged: 'shards' must be from 1 to %zu",
                        directory, (size_t)MAX_SHARDS),
               nullptr;
    for (size_t shard_number = 1; shard_number <= get_count_member(plan, "shards"); shard_number++) {
        if (!file_exists(get_result_path(directory, shard_number).text)) {
            json_array_append_new(json_object_get(merged, "missing"), make_json_count(shard_number));
            continue;
        }
        json_auto_t *result = read_result(directory, shard_number, plan, error);
        if (!result)
            return nullptr;
        add_result(merged, result, directory);
    }
    return json_incref(merged);
}

static void print_merged_result(const json_t *merged) {
    const size_t shard_count = get_count_member(merged, "shards");
    printf("%zu of %zu shards under %s: %zu schedules, %zu operations, %zu cycles and %zu rare paths in %.1f "
           "s.\n",
           shard_count - json_array_size(json_object_get(merged, "missing")), shard_count,
           get_string_member(merged, "collector"), get_count_member(merged, "schedules"),
           get_count_member(merged, "operations"), get_count_member(merged, "cycles"),
           json_array_size(json_object_get(merged, "reached")), get_number_member(merged, "elapsed_s"));
    FOR_EACH_JSON_ITEM (build_id, json_object_get(merged, "build_ids"))
        printf("Tested build: %s.\n",
               json_is_string(build_id) ? json_string_value(build_id) : "an earlier one, with no build id");
    FOR_EACH_JSON_ITEM (violation, json_object_get(merged, "violations")) {
        printf("Shard %zu: VIOLATION (%s): %s.\n", get_count_member(violation, "shard"),
               get_string_member(violation, "kind"), get_string_member(violation, "message"));
        if (*get_string_member(violation, "saved"))
            printf("  Saved for 'tricolor stress --replay': %s\n", get_string_member(violation, "saved"));
    }
    if (!get_violation(merged))
        puts("No violation in these shards.");
}

static bool check_single_build(const json_t *merged, const char *directory, struct tri_error *error) {
    const char *first_id = nullptr;
    FOR_EACH_JSON_ITEM (build_id, json_object_get(merged, "build_ids")) {
        if (!first_id)
            first_id = json_string_value(build_id);
        else if (json_is_string(build_id))
            return tri_fail(error, TRI_BAD_INPUT,
                            "%s mixes shards of builds %s and %s; run all shards with one build, in a new "
                            "--out directory",
                            directory, first_id, json_string_value(build_id));
    }
    return true;
}

bool merge_shards(const char *directory, bool is_json, struct tri_error *error) {
    json_auto_t *plan = read_plan(directory, error);
    json_auto_t *merged = plan ? merge_results(directory, plan, error) : nullptr;
    if (!merged)
        return false;
    if (is_json)
        print_json_line(merged, strtoull(get_string_member(plan, "seed"), nullptr, 10));
    else
        print_merged_result(merged);
    const size_t violation_count = json_array_size(json_object_get(merged, "violations"));
    const json_t *const missing = json_object_get(merged, "missing");
    if (violation_count)
        return tri_fail(error, TRI_VIOLATION, "%zu of the shards found a violation", violation_count);
    if (!check_single_build(merged, directory, error))
        return false;
    return !json_array_size(missing) ||
           tri_fail(error, TRI_BAD_INPUT,
                    "the campaign is incomplete: it lacks %zu of its shards, starting with %.0f",
                    json_array_size(missing), json_number_value(json_array_get(missing, 0)));
}
