#include "ranking.h"

#include "noise.h"
#include "notes.h"

#include "common/byte_buffer.h"

#include <math.h>

/* The ranked combinations of one group in one metric. */
struct ranking {
    struct group *group;
    enum metric_id id;

    /* The lowest median. If several combinations have it, this has their highest `high` and lowest
     * `confidence`, so that a worse combination is worse than all of them. */
    struct estimate lowest;
    size_t lowest_count; /* How many combinations have that median. 0 if none is ranked. */
};

/* ---- Verdicts ---- */

/* A combination that fell behind the rate ran under a lower load than the others, and its latencies measure
 * the length of the run. */
static bool is_ranked(const struct ranking *ranking, const struct combination_summary *combination) {
    return is_metric_ranked(ranking->id, ranking->group->rate) &&
           combination->metrics[ranking->id].is_present && !combination->behind_rate_count;
}

static void find_lowest_median(struct ranking *ranking) {
    FOR_EACH_ITEM (combination, ranking->group->combinations) {
        if (!is_ranked(ranking, combination))
            continue;
        const struct estimate estimate = combination->metrics[ranking->id].estimate;
        if (!ranking->lowest_count || estimate.median < ranking->lowest.median) {
            ranking->lowest = estimate;
            ranking->lowest_count = 1;
        } else if (estimate.median == ranking->lowest.median) {
            ranking->lowest.high = fmax(ranking->lowest.high, estimate.high);
            ranking->lowest.confidence = fmin(ranking->lowest.confidence, estimate.confidence);
            ranking->lowest_count++;
        }
    }
}

static bool overlaps_lowest(const struct ranking *ranking, const struct combination_summary *combination) {
    return combination->metrics[ranking->id].estimate.low <= ranking->lowest.high;
}

/* Requiring disjoint 95% intervals is stricter than a test at the 5% level, which compensates for the
 * multiple comparisons in a group. */
static enum verdict choose_verdict(const struct ranking *ranking,
                                   const struct combination_summary *combination) {
    if (!is_ranked(ranking, combination))
        return VERDICT_UNRANKED;
    const struct estimate estimate = combination->metrics[ranking->id].estimate;
    if (estimate.median == ranking->lowest.median)
        return ranking->lowest_count > 1 ? VERDICT_TIED : VERDICT_BEST;
    if (fmin(estimate.confidence, ranking->lowest.confidence) < TARGET_CONFIDENCE)
        return VERDICT_UNKNOWN;
    return overlaps_lowest(ranking, combination) ? VERDICT_NOISE : VERDICT_WORSE;
}

/* ---- Findings ---- */

static bool has_comparison_verdict(const struct ranking *ranking) {
    FOR_EACH_ITEM (combination, ranking->group->combinations) {
        const enum verdict verdict = combination->verdicts[ranking->id];
        if (verdict == VERDICT_TIED || verdict == VERDICT_NOISE || verdict == VERDICT_WORSE)
            return true;
    }
    return false;
}

/* Returns the clause of a combination that is not among the candidates for the lowest value. */
static const char *describe_verdict(struct arena *arena, const struct ranking *ranking,
                                    const struct combination_summary *combination) {
    const char *const name = combination->configuration_name;
    if (combination->verdicts[ranking->id] == VERDICT_UNRANKED)
        return format_string(arena, "; %s is not ranked", name);
    if (combination->verdicts[ranking->id] == VERDICT_UNKNOWN)
        return format_string(arena, "; there are too few runs to rank %s", name);
    if (ranking->lowest.median > 0)
        return format_string(arena, "; %s has %.2f times as much", name,
                             combination->metrics[ranking->id].estimate.median / ranking->lowest.median);
    return format_string(arena, "; %s has more", name);
}

/* A finding names a winner only if no other interval overlaps the winner's. */
static void add_finding(struct arena *arena, const struct ranking *ranking) {
    SCOPED_ARENA(scratch);
    SCOPED_BYTE_BUFFER(clauses);
    FILE *const stream = open_byte_stream(&clauses);
    struct string_list candidates = {};
    FOR_EACH_ITEM (combination, ranking->group->combinations) {
        if (is_ranked(ranking, combination) && overlaps_lowest(ranking, combination))
            APPEND_ITEM(&scratch, candidates, combination->configuration_name);
        else if (combination->status == RUN_OK)
            fputs(describe_verdict(&scratch, ranking, combination), stream);
    }
    close_byte_stream(stream);
    const char *const title = metrics[ranking->id].title;
    const char *const names = join_with_and(&scratch, candidates);
    const char *const relation =
        candidates.count == ranking->lowest_count ? "are tied" : "do not differ significantly";
    APPEND_ITEM(arena, ranking->group->findings,
                candidates.count == 1 ? format_string(arena, "Least %s: %s%s.", title, names, clauses.data)
                                      : format_string(arena, "No winner in %s: %s %s%s.", title, names,
                                                      relation, clauses.data));
}

/* Returns whether the machine's noise is at least the difference between the lowest median and a higher one.
 */
static bool is_difference_within_noise(const struct ranking *ranking) {
    const double noise = scale_noise(ranking->group->noise, &metrics[ranking->id], ranking->lowest.median);
    FOR_EACH_ITEM (combination, ranking->group->combinations) {
        const double difference = combination->metrics[ranking->id].estimate.median - ranking->lowest.median;
        if (is_ranked(ranking, combination) && difference > 0 && difference <= noise)
            return true;
    }
    return false;
}

void rank_combinations(struct summary *summary, struct group *group) {
    struct arena *const arena = summary->arena;
    struct string_list noisy_titles = {};
    for (enum metric_id id = 0; id < SUMMARY_METRIC_COUNT; id++) {
        struct ranking ranking = {.group = group, .id = id};
        find_lowest_median(&ranking);
        FOR_EACH_ITEM (combination, group->combinations)
            combination->verdicts[id] = choose_verdict(&ranking, combination);
        if (!metrics[id].title)
            continue;
        if (has_comparison_verdict(&ranking))
            add_finding(arena, &ranking);
        if (is_difference_within_noise(&ranking))
            APPEND_ITEM(arena, noisy_titles, metrics[id].title);
    }
    if (!noisy_titles.count)
        return;
    APPEND_ITEM(
        arena, group->findings,
        format_string(arena,
                      "The machine's noise is as large as the difference between the lowest medians of %s.",
                      join_with_and(arena, noisy_titles)));
    add_note(summary, "The machine's noise is as large as some of the differences. Use an idle machine, or a "
                      "larger --scale or --length.");
}
