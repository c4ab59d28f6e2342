#include "table.h"

#include "notes.h"

#include <stdio.h>
#include <string.h>

static constexpr int COLUMN_GAP = 2;

/* ---- Layout ---- */

struct table {
    struct arena arena; /* Owns the rows. */
    struct {
        LIST_MEMBERS(struct string_list);
    } rows;
};

static void begin_row(struct table *table) {
    APPEND_ITEM(&table->arena, table->rows, (struct string_list){});
}

static void append_field(struct table *table, const char *text) {
    APPEND_ITEM(&table->arena, table->rows.items[table->rows.count - 1], text);
}

/* Appends a field with printf formatting to the last row. */
#define ADD_FIELD(table, ...) append_field(table, format_string(&(table)->arena, __VA_ARGS__))

static size_t count_code_points(const char *utf8) {
    size_t count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xC0) != 0x80;
    return count;
}

/* A row's last field is not padded and does not affect its column's width, so a message can span columns. */
static size_t get_column_width(const struct table *table, size_t column) {
    size_t width = 0;
    FOR_EACH_ITEM (row, table->rows)
        if (column + 1 < row->count)
            width = tri_max(width, count_code_points(row->items[column]));
    return width;
}

static void print_and_free_table(struct table *table) {
    FOR_EACH_ITEM (row, table->rows) {
        for (size_t column = 0; column < row->count; column++) {
            const char *const text = row->items[column];
            const size_t padding =
                column + 1 < row->count ? get_column_width(table, column) - count_code_points(text) : 0;
            printf("%*s%s%*s", COLUMN_GAP, "", text, (int)padding, "");
        }
        putchar('\n');
    }
    free_arena(&table->arena);
}

static int choose_decimal_count(double value) {
    if (value >= 1000)
        return 0;
    if (value >= 10)
        return 1;
    return value >= 1 || value == 0 ? 2 : 3;
}

static const char *get_text_or_empty(const char *text) {
    return text ? text : "";
}

/* ---- Metrics ---- */

static const char *describe_failure(struct arena *arena, const struct combination_summary *combination) {
    if (combination->status == RUN_PENDING)
        return "not run yet";
    const char *const counts =
        format_string(arena, "%zu of %zu run%s", combination->failure_count, combination->runs.count,
                      get_plural_suffix(combination->runs.count));
    if (combination->status == RUN_OUT_OF_MEMORY)
        return format_string(arena, "out of memory in %s", counts);
    const char *const message = get_text_or_empty(combination->message);
    return format_string(arena, "%s in %s: %.*s",
                         combination->status == RUN_TIMED_OUT ? "timed out" : "FAILED", counts,
                         (int)strcspn(message, "\n"), message);
}

static const char *get_verdict_mark(enum verdict verdict) {
    if (verdict == VERDICT_TIED)
        return " =";
    return verdict == VERDICT_NOISE ? " ~" : "";
}

static void add_metric_field(struct table *table, const struct combination_summary *combination,
                             enum metric_id id) {
    const struct estimate estimate = combination->metrics[id].estimate;
    const int decimals = choose_decimal_count(estimate.median);
    if (combination->metrics[id].is_present)
        ADD_FIELD(table, "%.*f [%.*f, %.*f]%s", decimals, estimate.median, decimals, estimate.low, decimals,
                  estimate.high, get_verdict_mark(combination->verdicts[id]));
    else
        append_field(table, "-");
}

/* The closed-loop latency is shown only if it is the only latency that some combination has. */
static bool shows_closed_loop_latency(const struct group *group) {
    FOR_EACH_ITEM (combination, group->combinations)
        if (combination->metrics[METRIC_P99_LATENCY].is_present &&
            !combination->metrics[METRIC_METERED_P99_LATENCY].is_present)
            return true;
    return false;
}

static void add_combination_row(struct table *table, const struct combination_summary *combination,
                                bool has_closed_loop_column) {
    begin_row(table);
    ADD_FIELD(table, "%s%s", combination->configuration_name,
              combination->behind_rate_count ? " (behind rate)" : "");
    if (combination->heap_mib)
        ADD_FIELD(table, "%zu", combination->heap_mib);
    else
        append_field(table, "-");
    ADD_FIELD(table, "%zu", combination->runs.count);
    if (combination->status != RUN_OK) {
        append_field(table, describe_failure(&table->arena, combination));
        return;
    }
    for (enum metric_id id = 0; id < SUMMARY_METRIC_COUNT; id++)
        if (metrics[id].title)
            add_metric_field(table, combination, id);
    if (has_closed_loop_column)
        add_metric_field(table, combination, METRIC_P99_LATENCY);
    for (enum cost_kind kind = 0; kind < COST_KIND_COUNT; kind++) {
        if (combination->overheads[kind].is_present)
            ADD_FIELD(table, "%.2f", combination->overheads[kind].estimate.median);
        else
            append_field(table, "-");
    }
}

static void print_group_title(const char *prefix, const struct group *group) {
    printf("%s%s, %zu thread%s, heap %s", prefix, group->workload, group->thread_count,
           get_plural_suffix(group->thread_count), group->heap_size.name);
    if (group->rate)
        printf(", %zu operations a second", group->rate);
    putchar('\n');
}

static void print_noise(struct noise noise) {
    if (noise.sample_count)
        printf("%*sMachine noise: the calibration loop varied by %.1f%%, and stalled for %.*f ms.\n",
               COLUMN_GAP, "", 100 * noise.spread, choose_decimal_count(noise.stall_ms), noise.stall_ms);
}

static void print_group_metrics(const struct group *group) {
    print_group_title("", group);
    struct table table = {};
    begin_row(&table);
    append_field(&table, "");
    append_field(&table, "MiB");
    append_field(&table, "runs");
    for (enum metric_id id = 0; id < SUMMARY_METRIC_COUNT; id++)
        if (metrics[id].title)
            ADD_FIELD(&table, "%s, %s", metrics[id].title, metrics[id].unit);
    const bool has_closed_loop_column = shows_closed_loop_latency(group);
    if (has_closed_loop_column)
        append_field(&table, "closed-loop p99, us");
    append_field(&table, "LBO");
    append_field(&table, "CPU LBO");
    FOR_EACH_ITEM (combination, group->combinations)
        add_combination_row(&table, combination, has_closed_loop_column);
    print_and_free_table(&table);
    print_noise(group->noise);
    FOR_EACH_ITEM (finding, group->findings)
        printf("%*s%s\n", COLUMN_GAP, "", *finding);
    putchar('\n');
}

/* ---- Speed-ups ---- */

static const char *format_ratio(struct arena *arena, struct estimate ratio, bool includes_interval) {
    return includes_interval ? format_string(arena, "%.2f [%.2f, %.2f]", ratio.median, ratio.low, ratio.high)
                             : format_string(arena, "%.2f", ratio.median);
}

static const struct scaling_point *find_point(const struct scaling_measure *measure, size_t worker_count) {
    FOR_EACH_ITEM (point, measure->points)
        if (point->worker_count == worker_count)
            return point;
    return nullptr;
}

/* To limit the row's width, only the largest worker count shows its interval, and only the last point that
 * has a serial fraction shows it. */
static void add_speedup_row(struct table *table, struct count_list worker_counts,
                            const struct scaling_measure *measure) {
    const struct scaling_point *const one_worker = find_point(measure, 1);
    const double one_worker_ms = one_worker ? one_worker->median_ms : 0;
    begin_row(table);
    ADD_FIELD(table, "%s%s", measure->kind == MEASURE_STEP ? "  " : "", measure->name);
    ADD_FIELD(table, "%.*f", choose_decimal_count(one_worker_ms), one_worker_ms);
    const char *serial_fraction = "-";
    for (size_t i = 1; i < worker_counts.count; i++) {
        const struct scaling_point *const point = find_point(measure, worker_counts.items[i]);
        if (!point) {
            append_field(table, "-");
            continue;
        }
        ADD_FIELD(table, "%s%s", format_ratio(&table->arena, point->speedup, i + 1 == worker_counts.count),
                  point->is_oversubscribed ? " *" : "");
        if (point->serial_fraction.is_present)
            serial_fraction = format_string(
                &table->arena, "%s at %zu",
                format_ratio(&table->arena, point->serial_fraction.estimate, true), point->worker_count);
    }
    append_field(table, serial_fraction);
}

static void print_series(struct count_list worker_counts, const struct scaling_series *series) {
    struct table table = {};
    begin_row(&table);
    append_field(&table, series->name);
    append_field(&table, "1 worker, ms");
    for (size_t i = 1; i < worker_counts.count; i++)
        ADD_FIELD(&table, "with %zu", worker_counts.items[i]);
    append_field(&table, "serial fraction");
    FOR_EACH_ITEM (measure, series->measures)
        add_speedup_row(&table, worker_counts, measure);
    print_and_free_table(&table);
    putchar('\n');
}

static void print_group_speedups(struct count_list worker_counts, const struct group *group) {
    SCOPED_ARENA(arena);
    print_group_title("Speed-up on ", group);
    FOR_EACH_ITEM (combination, group->combinations)
        if (combination->status != RUN_OK)
            printf("%*s%s: %s\n", COLUMN_GAP, "", combination->configuration_name,
                   describe_failure(&arena, combination));
    print_noise(group->noise);
    putchar('\n');
    FOR_EACH_ITEM (series, group->scaling)
        if (series->measures.count)
            print_series(worker_counts, series);
}

/* ---- The summary ---- */

static void print_legend(const struct summary *summary) {
    bool has_enough_runs = true;
    FOR_EACH_COMBINATION (group, combination, summary)
        if (combination->status == RUN_OK && combination->runs.count < MIN_SAMPLES_FOR_CONFIDENCE)
            has_enough_runs = false;
    printf("Medians [95%% confidence interval%s]; %s\n",
           has_enough_runs ? "" : ", or the range of too few runs",
           summary->comparison->plan.worker_counts.count
               ? "a phase's time is its mean length; * marks too few CPUs.\n"
                 "The serial fraction is Karp and Flatt's: 0 is ideal, 1 is no gain, and more is a loss."
               : "= ties for the lowest, and ~ overlaps the lowest. LBO is the lower-bound overhead.");
}

void print_summary_tables(const struct summary *summary) {
    const struct plan *const plan = &summary->comparison->plan;
    FOR_EACH_ITEM (group, summary->groups) {
        if (group->scaling.count)
            print_group_speedups(plan->worker_counts, group);
        else
            print_group_metrics(group);
    }
    print_legend(summary);
    FOR_EACH_ITEM (minimum, summary->minimum_heaps)
        printf("The minimum heap of %s is %zu MiB, under %s.\n",
               plan->workloads.items[minimum->workload_index].name, minimum->heap_mib,
               minimum->configuration_name);
    FOR_EACH_ITEM (machine, summary->machines)
        printf("Measured on %s (%s): CPUs %s, NUMA nodes %s.\n", get_text_or_empty(machine->host),
               get_text_or_empty(machine->cpu_model), get_text_or_empty(machine->cpu_list),
               get_text_or_empty(machine->numa_nodes));
    FOR_EACH_ITEM (build_id, summary->build_ids)
        printf("Measured with build %s.\n", *build_id);
    FOR_EACH_ITEM (note, summary->notes)
        printf("Note: %s\n", *note);
}
