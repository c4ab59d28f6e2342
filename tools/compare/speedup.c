/* A round runs all worker counts consecutively on one machine. A speed-up is therefore computed as the median
 * of the per-round ratios, which cancels differences between rounds and has the same confidence interval as
 * any other median.
 *
 * A phase's time is its mean duration, because a faster collector may execute the phase more or less often.
 */
#include "speedup.h"

#include "notes.h"
#include "statistics.h"

#include "util/array.h"
#include "util/text.h"

#include <math.h>

/* A phase is omitted unless it takes at least this fraction of the time with some worker count. */
static constexpr double MIN_TIME_FRACTION = 0.02;

/* A note is added if the amount of work changes with the worker count by more than this factor. */
static constexpr double MAX_WORK_RATIO = 1.2;

/* A run without --rate keeps at least one CPU busy. A lower ratio of CPU time to wall time suggests that
 * other processes competed for the CPUs. */
static constexpr double MIN_CPU_UTILISATION = 0.8;

#define PAUSE_COUNT_NAME "pauses"
#define COPIED_BYTES_NAME "bytes copied"

/* The value of one measure in one run. */
struct sample {
    const char *name;
    enum measure_kind kind;
    double value;         /* Positive and finite. In milliseconds, unless `kind` is MEASURE_WORK. */
    double time_fraction; /* From 0 to 1. It is 0 for MEASURE_WORK, so that the series omits those. */
};

/* The samples of one run. Their names are unique. */
struct sample_list {
    LIST_MEMBERS(struct sample);
};

/* The input of one scaling_series. */
struct series_samples {
    struct summary *summary;
    const struct plan *plan;
    const struct group *group;
    const char *name;
    size_t min_cpu_count; /* The minimum over the runs. */

    /* Indexed by get_run_samples. A list is empty if the run has not finished, or if any run with its worker
     * count was unsuccessful. */
    struct sample_list *runs;
};

/* ---- Samples ---- */

static struct sample_list *get_run_samples(const struct series_samples *series, size_t worker_index,
                                           size_t round) {
    return &series->runs[worker_index * series->plan->round_count + round];
}

static struct sample *find_sample(const struct sample_list *samples, const char *name) {
    FOR_EACH_ITEM (sample, *samples)
        if (tri_is_same_string(sample->name, name))
            return sample;
    return nullptr;
}

/* Ignores a value that cannot be part of a ratio, and replaces an earlier sample with the same name. */
static void add_sample(struct arena *arena, struct sample_list *samples, struct sample sample) {
    if (!isfinite(sample.value) || sample.value <= 0)
        return;
    struct sample *const earlier = find_sample(samples, sample.name);
    if (earlier)
        *earlier = sample;
    else
        APPEND_ITEM(arena, *samples, sample);
}

/* The time fraction is relative to `reference_ms`. */
static struct sample make_phase_sample(const char *name, enum measure_kind kind,
                                       const struct phase_result *phase, double reference_ms) {
    return (struct sample){name, kind, phase->total_ms / (double)tri_max(phase->execution_count, 1),
                           reference_ms > 0 ? fmin(phase->total_ms / reference_ms, 1) : 0};
}

/* Concurrent phases may nest, so their time fractions are relative to the longest one, not to their sum. */
static void add_phase_samples(struct arena *arena, struct sample_list *samples,
                              const struct run_result *result) {
    const double pause_ms = result->metrics[METRIC_TOTAL_PAUSE].value;
    double max_concurrent_ms = 0;
    FOR_EACH_ITEM (phase, result->phases)
        if (!phase->is_pause)
            max_concurrent_ms = fmax(max_concurrent_ms, phase->total_ms);
    FOR_EACH_ITEM (phase, result->phases) {
        add_sample(arena, samples,
                   phase->is_pause
                       ? make_phase_sample(phase->name, MEASURE_PAUSE, phase, pause_ms)
                       : make_phase_sample(phase->name, MEASURE_CONCURRENT, phase, max_concurrent_ms));
        FOR_EACH_ITEM (step, phase->steps) {
            const char *const name = format_string(arena, "%s: %s", phase->name, step->name);
            add_sample(arena, samples, make_phase_sample(name, MEASURE_STEP, step, pause_ms));
        }
    }
}

static struct sample_list extract_samples(struct arena *arena, const struct group *group,
                                          const struct run_result *result) {
    static const enum metric_id overall_ids[] = {METRIC_WALL_TIME, METRIC_TOTAL_PAUSE, METRIC_TOTAL_STALL,
                                                 METRIC_MAX_STALL};
    const struct metric_value *const values = result->metrics;
    struct sample_list samples = {};
    for (size_t i = 0; i < TRI_COUNT(overall_ids); i++) {
        const enum metric_id id = overall_ids[i];
        if (values[id].is_present && is_metric_ranked(id, group->rate))
            add_sample(arena, &samples,
                       (struct sample){metrics[id].title, MEASURE_OVERALL, values[id].value, 1});
    }
    add_phase_samples(arena, &samples, result);
    add_sample(arena, &samples,
               (struct sample){PAUSE_COUNT_NAME, MEASURE_WORK, values[METRIC_PAUSE_COUNT].value, 0});
    add_sample(arena, &samples, (struct sample){COPIED_BYTES_NAME, MEASURE_WORK, result->copied_bytes, 0});
    return samples;
}

static void add_combination_samples(struct series_samples *series, size_t worker_index,
                                    const struct combination_summary *combination) {
    if (combination->status != RUN_OK)
        return;
    FOR_EACH_ITEM (run, combination->runs) {
        const struct run_result *const result = run->outcome.result;
        *get_run_samples(series, worker_index, run->round) =
            extract_samples(series->summary->arena, series->group, result);
        series->min_cpu_count = tri_min(series->min_cpu_count, result->machine.cpu_count);
        if (!series->group->rate && result->metrics[METRIC_CPU_TIME].value <
                                        MIN_CPU_UTILISATION * result->metrics[METRIC_WALL_TIME].value)
            add_note(series->summary, "Some runs were descheduled for much of their wall time. If the "
                                      "machine was busy, repeat the comparison when it is idle.");
    }
}

/* ---- Medians ---- */

enum sample_quantity { SAMPLE_VALUE, SAMPLE_TIME_FRACTION, SAMPLE_SPEEDUP };

/* Summarises a quantity of the measure `name` over the rounds that have it. A speed-up also needs the same
 * round's sample with one worker. */
static struct statistic summarise_rounds(const struct series_samples *series, size_t worker_index,
                                         const char *name, enum sample_quantity quantity) {
    SCOPED_ARENA(arena);
    double *const values = allocate_array(&arena, series->plan->round_count, sizeof *values);
    size_t value_count = 0;
    for (size_t round = 0; round < series->plan->round_count; round++) {
        const struct sample *const sample = find_sample(get_run_samples(series, worker_index, round), name);
        const struct sample *const one_worker = find_sample(get_run_samples(series, 0, round), name);
        if (sample && quantity != SAMPLE_SPEEDUP)
            values[value_count++] = quantity == SAMPLE_VALUE ? sample->value : sample->time_fraction;
        else if (sample && one_worker)
            values[value_count++] = one_worker->value / sample->value;
    }
    return summarise_samples(values, value_count);
}

/* Returns the serial fraction for which Amdahl's law predicts `speedup` (Karp and Flatt 1990). */
static double compute_serial_fraction(double speedup, size_t worker_count) {
    return ((double)worker_count / speedup - 1) / ((double)worker_count - 1);
}

/* The serial fraction decreases as the speed-up increases, so the interval's bounds are swapped. */
static struct estimate estimate_serial_fraction(struct estimate speedup, size_t worker_count) {
    return (struct estimate){.median = compute_serial_fraction(speedup.median, worker_count),
                             .low = compute_serial_fraction(speedup.high, worker_count),
                             .high = compute_serial_fraction(speedup.low, worker_count),
                             .confidence = speedup.confidence};
}

/* ---- Series ---- */

/* Returns whether a phase had more runnable threads than CPUs, and adds a note if it did. The mutator threads
 * also run during a concurrent phase. */
static bool check_oversubscription(const struct series_samples *series, enum measure_kind kind,
                                   size_t worker_count) {
    const size_t cpu_count = series->min_cpu_count;
    if (worker_count > cpu_count) {
        add_note(series->summary,
                 "The marked points have more workers than the %zu CPU%s, so they show the cost of "
                 "oversubscription and have no serial fraction.",
                 cpu_count, get_plural_suffix(cpu_count));
        return true;
    }
    if (kind == MEASURE_CONCURRENT && worker_count + series->group->thread_count > cpu_count) {
        add_note(series->summary, "A concurrent phase is marked where its worker count plus the mutator "
                                  "thread count exceeds the CPU count.");
        return true;
    }
    return false;
}

static struct scaling_measure build_measure(const struct series_samples *series, const char *name,
                                            enum measure_kind kind) {
    struct scaling_measure measure = {.name = name, .kind = kind};
    for (size_t i = 0; i < series->plan->worker_counts.count; i++) {
        const struct statistic speedup = summarise_rounds(series, i, name, SAMPLE_SPEEDUP);
        if (!speedup.is_present)
            continue;
        const size_t worker_count = series->plan->worker_counts.items[i];
        struct scaling_point point = {
            .worker_count = worker_count,
            .median_ms = summarise_rounds(series, i, name, SAMPLE_VALUE).estimate.median,
            .speedup = speedup.estimate,
            .is_oversubscribed = check_oversubscription(series, kind, worker_count)};
        if (worker_count > 1 && !point.is_oversubscribed)
            point.serial_fraction =
                (struct statistic){true, estimate_serial_fraction(point.speedup, worker_count)};
        APPEND_ITEM(series->summary->arena, measure.points, point);
    }
    return measure;
}

static bool has_significant_time(const struct series_samples *series, const char *name) {
    for (size_t i = 0; i < series->plan->worker_counts.count; i++) {
        const struct statistic fraction = summarise_rounds(series, i, name, SAMPLE_TIME_FRACTION);
        if (fraction.is_present && fraction.estimate.median >= MIN_TIME_FRACTION)
            return true;
    }
    return false;
}

/* Adds a note for the largest worker count at which the MEASURE_WORK `name` differs from that with one
 * worker. */
static void check_equal_work(const struct series_samples *series, const char *name) {
    for (size_t i = series->plan->worker_counts.count; i-- > 1;) {
        const struct statistic reduction = summarise_rounds(series, i, name, SAMPLE_SPEEDUP);
        const double median = reduction.estimate.median;
        if (reduction.is_present && fmax(median, 1 / median) > MAX_WORK_RATIO) {
            add_note(series->summary,
                     "On %s, %s had %.2f times as many %s with %zu workers as with one, so its speed-ups "
                     "compare different amounts of work.",
                     series->group->workload, series->name, 1 / median, name,
                     series->plan->worker_counts.items[i]);
            return;
        }
    }
}

/* The series has the measures that occur with one worker, in the order of their first occurrence. */
static struct scaling_series build_series(const struct series_samples *series) {
    struct arena *const arena = series->summary->arena;
    struct scaling_series result = {.name = series->name};
    struct string_list visited_names = {};
    for (size_t round = 0; round < series->plan->round_count; round++) {
        FOR_EACH_ITEM (sample, *get_run_samples(series, 0, round)) {
            if (contains_string(visited_names, sample->name))
                continue;
            APPEND_ITEM(arena, visited_names, sample->name);
            if (has_significant_time(series, sample->name))
                APPEND_ITEM(arena, result.measures, build_measure(series, sample->name, sample->kind));
        }
    }
    return result;
}

/* `first_index` is the index of the series' first configuration, in both the plan and the group. */
static void add_series(struct summary *summary, struct group *group, size_t first_index) {
    const struct plan *const plan = &summary->comparison->plan;
    SCOPED_ARENA(arena);
    struct series_samples series = {
        .summary = summary,
        .plan = plan,
        .group = group,
        .name = plan->configurations.items[first_index].series_name,
        .min_cpu_count = SIZE_MAX,
        .runs = allocate_array(&arena, plan->worker_counts.count * plan->round_count, sizeof *series.runs)};
    for (size_t i = 0; i < plan->worker_counts.count; i++)
        add_combination_samples(&series, i, &group->combinations.items[first_index + i]);
    APPEND_ITEM(summary->arena, group->scaling, build_series(&series));
    check_equal_work(&series, PAUSE_COUNT_NAME);
    check_equal_work(&series, COPIED_BYTES_NAME);
}

void compute_speedups(struct summary *summary) {
    const struct plan *const plan = &summary->comparison->plan;
    if (!plan->worker_counts.count)
        return;
    FOR_EACH_ITEM (group, summary->groups)
        if (group->combinations.items[0].source == SOURCE_TRICOLOR)
            for (size_t index = 0; index < plan->configurations.count; index += plan->worker_counts.count)
                add_series(summary, group, index);
}
