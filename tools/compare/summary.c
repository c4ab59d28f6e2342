#include "summary.h"

#include "builds.h"
#include "checksums.h"
#include "groups.h"
#include "noise.h"
#include "notes.h"
#include "overhead.h"
#include "ranking.h"
#include "speedup.h"
#include "statistics.h"
#include "summary_json.h"

#include <string.h>

const char *const run_source_names[] = {[SOURCE_TRICOLOR] = "tricolor", [SOURCE_HOTSPOT] = "hotspot"};

const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_UNKNOWN] = "unknown", [VERDICT_BEST] = "best",   [VERDICT_TIED] = "tied",
    [VERDICT_NOISE] = "noise",     [VERDICT_WORSE] = "worse", [VERDICT_UNRANKED] = "unranked",
};

const char *const cost_kind_names[COST_KIND_COUNT] = {[COST_WALL_TIME] = "wall", [COST_CPU_TIME] = "cpu"};

bool has_same_work(const struct group *a, const struct group *b) {
    return a->thread_count == b->thread_count && strcmp(a->workload, b->workload) == 0;
}

/* Returns the machine's index in `summary->machines`. */
static size_t intern_machine(struct summary *summary, const struct machine_description *machine) {
    for (size_t i = 0; i < summary->machines.count; i++)
        if (json_equal(summary->machines.items[i].document, machine->document))
            return i;
    APPEND_ITEM(summary->arena, summary->machines, *machine);
    return summary->machines.count - 1;
}

static void intern_build(struct summary *summary, json_t *build) {
    FOR_EACH_ITEM (known_build, summary->builds)
        if (json_equal(*known_build, build))
            return;
    APPEND_ITEM(summary->arena, summary->builds, build);
}

static void collect_provenance(struct summary *summary, struct combination_summary *combination) {
    FOR_EACH_ITEM (run, combination->runs) {
        const struct run_result *const result = run->outcome.result;
        if (!result)
            continue;
        const size_t machine_index = intern_machine(summary, &result->machine);
        if (!contains_count(combination->machine_indexes, machine_index))
            APPEND_ITEM(summary->arena, combination->machine_indexes, machine_index);
        intern_build(summary, result->build);
        combination->is_oversubscribed |= result->is_oversubscribed;
    }
}

bool build_summary(struct arena *arena, const struct comparison *comparison, struct summary *summary,
                   struct tri_error *error) {
    const struct plan *const plan = &comparison->plan;
    *summary = (struct summary){.arena = arena,
                                .comparison = comparison,
                                .planned_run_count = count_combinations(plan) * plan->round_count};
    struct run_record_list runs;
    struct run_record_list joined_runs;
    if (!read_minimum_heaps(arena, comparison, &summary->minimum_heaps, error) ||
        !read_run_records(arena, comparison, SOURCE_TRICOLOR, &runs, error) ||
        !read_run_records(arena, comparison, SOURCE_HOTSPOT, &joined_runs, error))
        return false;
    summary->finished_run_count = runs.count;

    group_runs(summary, runs, joined_runs);
    FOR_EACH_COMBINATION (group, combination, summary) {
        compute_statistics(combination);
        if (combination->source == SOURCE_TRICOLOR)
            collect_provenance(summary, combination);
    }
    collect_build_ids(summary);
    compare_checksums(summary);
    FOR_EACH_ITEM (group, summary->groups) {
        estimate_noise(group);
        rank_combinations(summary, group);
    }
    compute_overheads(summary);
    add_validity_notes(summary);
    compute_speedups(summary);
    return true;
}

json_t *load_summary_json(const char *directory, struct tri_error *error) {
    SCOPED_ARENA(arena);
    struct comparison comparison;
    struct summary summary;
    if (!open_comparison(&arena, directory, &comparison, error) ||
        !build_summary(&arena, &comparison, &summary, error))
        return nullptr;
    return encode_summary(&summary);
}
