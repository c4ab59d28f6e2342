#include "notes.h"

#include "common/byte_buffer.h"

void add_note(struct summary *summary, const char *format, ...) {
    SCOPED_BYTE_BUFFER(sentence);
    FILE *const stream = open_byte_stream(&sentence);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stream, format, arguments);
    va_end(arguments);
    close_byte_stream(stream);
    if (!contains_string(summary->notes, sentence.data))
        APPEND_ITEM(summary->arena, summary->notes, copy_bytes(summary->arena, sentence.data, sentence.size));
}

const char *get_plural_suffix(size_t count) {
    return count == 1 ? "" : "s";
}

const char *join_with_and(struct arena *arena, struct string_list words) {
    SCOPED_BYTE_BUFFER(text);
    FILE *const stream = open_byte_stream(&text);
    for (size_t i = 0; i < words.count; i++) {
        if (i > 0)
            fputs(i + 1 < words.count ? ", " : " and ", stream);
        fputs(words.items[i], stream);
    }
    close_byte_stream(stream);
    return copy_bytes(arena, text.data, text.size);
}

static void check_machines(struct summary *summary) {
    if (summary->machines.count > 1)
        add_note(summary, "The runs come from more than one machine or set of CPUs.");
    struct string_list modes = {};
    FOR_EACH_ITEM (machine, summary->machines)
        if (machine->huge_pages && !contains_string(modes, machine->huge_pages))
            APPEND_ITEM(summary->arena, modes, machine->huge_pages);
    if (modes.count > 1)
        add_note(summary, "The runs had different transparent huge page modes: %s.",
                 join_with_and(summary->arena, modes));
}

static void check_heap_sizes(struct summary *summary, const struct group *group) {
    size_t first_mib = 0;
    FOR_EACH_ITEM (combination, group->combinations) {
        const size_t mib = tri_round_up(combination->heap_mib, HEAP_ALIGNMENT_MIB);
        first_mib = first_mib ? first_mib : mib;
        if (mib && mib != first_mib)
            add_note(summary, "The configurations' options set different heap sizes. Use --heaps to set the "
                              "same size for all.");
    }
}

static void check_missing_metrics(struct summary *summary, const struct combination_summary *combination) {
    if (!combination->metrics[METRIC_METERED_P99_LATENCY].is_present)
        add_note(summary, "Results without metered latency are not ranked by latency, because closed-loop "
                          "percentiles omit the operations that a pause delays.");
    if (!combination->metrics[METRIC_MAX_STALL].is_present)
        add_note(summary, "Some results have no stall times. Their mutators may have been stalled for longer "
                          "than their pauses.");
}

static void check_combination(struct summary *summary, const struct group *group,
                              const struct combination_summary *combination) {
    if (combination->status == RUN_OK && combination->runs.count < MIN_SAMPLES_FOR_CONFIDENCE)
        add_note(
            summary,
            "A 95%% interval needs %d runs. With %zu, the interval shown is the range, which contains the "
            "true median with %.0f%% confidence, and no difference is tested for significance.",
            MIN_SAMPLES_FOR_CONFIDENCE, combination->runs.count,
            100 * combination->metrics[METRIC_WALL_TIME].estimate.confidence);
    if (combination->status == RUN_OK)
        check_missing_metrics(summary, combination);
    if (combination->behind_rate_count)
        add_note(summary,
                 "%s fell behind --rate %zu in %zu of %zu run%s of %s with --threads %zu and heap %s, so it "
                 "is not ranked there.",
                 combination->configuration_name, group->rate, combination->behind_rate_count,
                 combination->runs.count, get_plural_suffix(combination->runs.count), group->workload,
                 group->thread_count, group->heap_size.name);
    if (combination->is_oversubscribed)
        add_note(
            summary,
            "With --threads %zu, there were more threads than CPUs, so the times include waiting for a CPU.",
            group->thread_count);
    if (combination->source == SOURCE_HOTSPOT)
        add_note(summary, "HotSpot's runs were measured separately, on an unrecorded machine, and their "
                          "overheads have a separate baseline.");
}

static void check_runs(struct summary *summary, const struct group *group,
                       const struct combination_summary *combination) {
    FOR_EACH_ITEM (run, combination->runs) {
        FOR_EACH_ITEM (notice, run->outcome.notices)
            add_note(summary, "%s: %s", combination->configuration_name, *notice);
        const struct run_result *const result = run->outcome.result;
        if (result && combination->source == SOURCE_TRICOLOR && result->heap_mib != combination->heap_mib)
            add_note(summary, "The runs of %s with --threads %zu and heap %s had different heap sizes.",
                     group->workload, group->thread_count, group->heap_size.name);
    }
}

void add_validity_notes(struct summary *summary) {
    if (summary->finished_run_count < summary->planned_run_count)
        add_note(summary, "The comparison is incomplete: %zu of %zu runs have finished.",
                 summary->finished_run_count, summary->planned_run_count);
    check_machines(summary);
    FOR_EACH_ITEM (group, summary->groups) {
        check_heap_sizes(summary, group);
        FOR_EACH_ITEM (combination, group->combinations) {
            check_combination(summary, group, combination);
            check_runs(summary, group, combination);
        }
    }
}
