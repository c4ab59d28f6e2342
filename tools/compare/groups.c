#include "groups.h"

#include "util/text.h"

static struct group *append_group(struct summary *summary, struct group group) {
    APPEND_ITEM(summary->arena, summary->groups, group);
    return &summary->groups.items[summary->groups.count - 1];
}

static void append_run(struct arena *arena, struct combination_summary *combination,
                       const struct run_record *run) {
    APPEND_ITEM(arena, combination->runs, *run);
    if (run->outcome.result) {
        combination->collector = run->outcome.result->collector;
        combination->heap_mib = run->outcome.result->heap_mib;
    }
}

static void add_planned_groups(struct summary *summary) {
    const struct plan *const plan = &summary->comparison->plan;
    for (size_t index = 0; index < count_combinations(plan); index += plan->configurations.count) {
        const struct combination first = get_combination(plan, index);
        const size_t heap_mib = resolve_heap_mib(
            first.heap_size, find_minimum_heap_mib(summary->minimum_heaps, first.workload_index));
        struct group *const group = append_group(summary, (struct group){.workload = first.workload->name,
                                                                         .thread_count = first.thread_count,
                                                                         .rate = first.rate,
                                                                         .heap_size = *first.heap_size});
        FOR_EACH_ITEM (configuration, plan->configurations)
            APPEND_ITEM(summary->arena, group->combinations,
                        (struct combination_summary){.configuration_name = configuration->name,
                                                     .source = SOURCE_TRICOLOR,
                                                     .flags = configuration->flags,
                                                     .heap_mib = heap_mib});
    }
}

/* scripts/hotspot prints the requested heap size, which the JVM then rounds up as Tricolor does. */
static bool has_same_settings(const struct group *group, const struct combination_summary *combination,
                              const struct run_result *result) {
    return tri_is_same_string(group->workload, result->workload) &&
           group->thread_count == result->thread_count && !group->rate &&
           tri_round_up(combination->heap_mib, HEAP_ALIGNMENT_MIB) ==
               tri_round_up(result->heap_mib, HEAP_ALIGNMENT_MIB);
}

static struct group *find_or_add_group(struct summary *summary, const struct run_result *result) {
    FOR_EACH_COMBINATION (group, combination, summary)
        if (has_same_settings(group, combination, result))
            return group;
    const struct heap_size heap_size = {.name = format_string(summary->arena, "%zum", result->heap_mib),
                                        .mib = result->heap_mib};
    return append_group(summary, (struct group){.workload = result->workload,
                                                .thread_count = result->thread_count,
                                                .heap_size = heap_size});
}

static struct combination_summary *find_or_add_joined_combination(struct arena *arena, struct group *group,
                                                                  const struct run_record *run) {
    FOR_EACH_ITEM (combination, group->combinations)
        if (combination->source == SOURCE_HOTSPOT &&
            tri_is_same_string(combination->configuration_name, run->configuration_name) &&
            tri_is_same_string(combination->collector, run->outcome.result->collector) &&
            has_same_settings(group, combination, run->outcome.result))
            return combination;
    APPEND_ITEM(arena, group->combinations,
                (struct combination_summary){.configuration_name = run->configuration_name,
                                             .source = SOURCE_HOTSPOT});
    return &group->combinations.items[group->combinations.count - 1];
}

void group_runs(struct summary *summary, struct run_record_list runs, struct run_record_list joined_runs) {
    add_planned_groups(summary);
    const size_t group_size = summary->comparison->plan.configurations.count;
    FOR_EACH_ITEM (run, runs) {
        struct group *const group = &summary->groups.items[run->combination_index / group_size];
        append_run(summary->arena, &group->combinations.items[run->combination_index % group_size], run);
    }
    FOR_EACH_ITEM (run, joined_runs) {
        struct group *const group = find_or_add_group(summary, run->outcome.result);
        append_run(summary->arena, find_or_add_joined_combination(summary->arena, group, run), run);
    }
}
