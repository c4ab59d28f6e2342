/* A run's distilled cost is its total cost minus the cost that is directly attributable to collection. It
 * still includes barriers and other indirect costs, so even a workload's smallest distilled cost exceeds its
 * cost with an ideal collector. A total cost divided by that baseline is therefore a lower bound on the
 * overhead. */
#include "overhead.h"

#include "statistics.h"

/* Each source has a separate baseline, because Tricolor and HotSpot compile the same work differently. */
static const struct cost_model {
    enum run_source source;
    enum cost_kind kind;
    enum metric_id total;
    enum metric_id minuend; /* The distilled cost is `minuend` minus `subtrahend`. */
    enum metric_id subtrahend;
} cost_models[] = {
    {SOURCE_TRICOLOR, COST_WALL_TIME, METRIC_WALL_TIME, METRIC_WALL_TIME, METRIC_TOTAL_PAUSE},
    {SOURCE_TRICOLOR, COST_CPU_TIME, METRIC_CPU_TIME, METRIC_CPU_TIME, METRIC_GC_CPU_TIME},
    {SOURCE_HOTSPOT, COST_WALL_TIME, METRIC_WALL_TIME, METRIC_WALL_TIME, METRIC_TOTAL_PAUSE},
    {SOURCE_HOTSPOT, COST_CPU_TIME, METRIC_CPU_TIME, METRIC_MUTATOR_CPU_TIME, NO_METRIC},
};

/* The smallest positive median distilled cost in all groups that do the same work as `group`. */
struct baseline {
    const struct group *group;
    double cost;
};

struct baseline_list {
    LIST_MEMBERS(struct baseline);
};

static struct baseline *find_baseline(struct baseline_list baselines, const struct group *group) {
    FOR_EACH_ITEM (baseline, baselines)
        if (has_same_work(baseline->group, group))
            return baseline;
    return nullptr;
}

/* Runs at a fixed rate are excluded: the rate determines their wall time, and their busy-waiting uses CPU. */
static bool is_model_applicable(const struct cost_model *model, const struct group *group,
                                const struct combination_summary *combination) {
    return !group->rate && combination->source == model->source;
}

static struct baseline_list compute_baselines(const struct summary *summary, const struct cost_model *model) {
    struct baseline_list baselines = {};
    FOR_EACH_COMBINATION (group, combination, summary) {
        if (!is_model_applicable(model, group, combination))
            continue;
        const struct statistic distilled = summarise_metric(combination, model->minuend, model->subtrahend);
        if (!distilled.is_present || distilled.estimate.median <= 0)
            continue;
        struct baseline *const baseline = find_baseline(baselines, group);
        if (!baseline)
            APPEND_ITEM(summary->arena, baselines, (struct baseline){group, distilled.estimate.median});
        else if (distilled.estimate.median < baseline->cost)
            baseline->cost = distilled.estimate.median;
    }
    return baselines;
}

static void apply_cost_model(struct summary *summary, const struct cost_model *model) {
    const struct baseline_list baselines = compute_baselines(summary, model);
    FOR_EACH_COMBINATION (group, combination, summary) {
        const struct baseline *const baseline = find_baseline(baselines, group);
        if (!baseline || !is_model_applicable(model, group, combination))
            continue;
        struct statistic overhead = combination->metrics[model->total];
        overhead.estimate.median /= baseline->cost;
        overhead.estimate.low /= baseline->cost;
        overhead.estimate.high /= baseline->cost;
        combination->overheads[model->kind] = overhead;
    }
}

void compute_overheads(struct summary *summary) {
    for (size_t i = 0; i < TRI_COUNT(cost_models); i++)
        apply_cost_model(summary, &cost_models[i]);
}
