/* Fuzzes the command line of `tricolor compare`, with one argument on each line. A valid command's plan must
 * be unchanged by writing and reading it. */
#include "fuzz/fuzz.h"

#include "common/arguments.h"
#include "common/document.h"
#include "common/shard.h"
#include "compare/comparison.h"
#include "compare/plan_json.h"
#include "compare/request.h"

static void check_round_trip(struct arena *arena, const struct plan *plan) {
    json_auto_t *document = encode_plan(plan);
    SCOPED_BYTE_BUFFER(text);
    serialize_document(document, &text);
    fuzz_write_file("results/plan.json", text.data, text.size);

    struct comparison stored;
    struct tri_error error;
    TRI_CHECK(open_comparison(arena, "results", &stored, &error), "%s", error.message);
    json_auto_t *reencoded = encode_plan(&stored.plan);
    TRI_CHECK(json_equal(document, reencoded), "the plan changed when it was written and read");
    const struct combination last = get_combination(plan, count_combinations(plan) - 1);
    TRI_CHECK(last.workload->name && last.configuration->name && last.thread_count,
              "the plan's last combination is incomplete");
}

bool fuzz_parse(char *text, size_t, struct tri_error *error) {
    struct tri_strings words = {};
    for (const char *word; (word = strsep(&text, "\n")) && (*word || text);)
        tri_strings_add(&words, "%s", word);
    struct request request = {.scale = 1, .length = 1, .round_count = 1};
    const char *shard_text = nullptr;
    const struct argument arguments[] = {
        REQUEST_ARGUMENTS(request),
        {"--shard", .text = &shard_text},
        {.list = &request.lists[REQUEST_OPTIONS]},
    };
    SCOPED_ARENA(arena);
    struct shard shard;
    struct plan plan;
    const bool is_valid = parse_arguments(tri_strings_get_items(&words), arguments, nullptr, error) &&
                          parse_shard(shard_text, &shard, error) &&
                          build_plan(&arena, &request, &plan, error);
    if (is_valid) {
        TRI_CHECK(shard.index < shard.count, "shard.index is not below shard.count");
        check_round_trip(&arena, &plan);
    }
    free_request(&request);
    tri_strings_free(&words);
    return is_valid;
}
