/* Fuzzes the files of a comparison's output directory, and every output that is derived from them. The parts
 * of the input are the plan, five records, and a file for --join. */
#include "fuzz/fuzz.h"

#include "common/document.h"
#include "compare/csv.h"
#include "compare/join.h"
#include "compare/summary_json.h"
#include "compare/table.h"

#define DIRECTORY "results"

/* A record must contain its plan's digest, which a mutation would not produce. Unless `plan_digest` is null,
 * it replaces a placeholder in the part. */
static void write_next_part(const char *path, char **rest, const struct digest *plan_digest) {
    static const char placeholder[sizeof plan_digest->text] = "DIGEST-OF-A-PLAN";
    char *const part = fuzz_next_part(rest);
    char *const match = part && plan_digest ? strstr(part, placeholder) : nullptr;
    if (match)
        memcpy(match, plan_digest->text, sizeof placeholder - 1);
    fuzz_write_file(path, part, part ? strlen(part) : 0);
}

static bool format_all_outputs(struct arena *arena, const struct comparison *comparison,
                               struct tri_error *error) {
    struct summary summary;
    if (!build_summary(arena, comparison, &summary, error))
        return false;
    SCOPED_BYTE_BUFFER(runs_csv);
    SCOPED_BYTE_BUFFER(summary_csv);
    SCOPED_BYTE_BUFFER(summary_json);
    format_runs_csv(&summary, &runs_csv);
    format_summary_csv(&summary, &summary_csv);
    json_auto_t *document = encode_summary(&summary);
    serialize_document(document, &summary_json);
    TRI_CHECK(runs_csv.size && summary_csv.size && summary_json.size, "a summary file is empty");
    print_summary_tables(&summary);
    return true;
}

bool fuzz_parse(char *text, size_t, struct tri_error *error) {
    static const char *const paths[] = {DIRECTORY "/runs/0-0.json", DIRECTORY "/runs/0-1.json",
                                        DIRECTORY "/runs/1-0.json", DIRECTORY "/minimum/0.json",
                                        DIRECTORY "/joined/0.json", "lines"};
    write_next_part(DIRECTORY "/plan.json", &text, nullptr);
    SCOPED_ARENA(arena);
    struct comparison comparison;
    if (!fuzz_check_message(DIRECTORY, open_comparison(&arena, DIRECTORY, &comparison, error), error))
        return false;
    for (size_t i = 0; i < TRI_COUNT(paths); i++)
        write_next_part(paths[i], &text, &comparison.plan_digest);
    struct joined_line_list lines = {};
    return fuzz_check_message(DIRECTORY, format_all_outputs(&arena, &comparison, error), error) &&
           read_joined_lines(&arena, &comparison.plan, "lines", &lines, error);
}
