/* Formats a run's outcome as text: throughput, latency, and tables of the collector's phases and counters. */
#include "outcome.h"

#include <inttypes.h>
#include <math.h>

static constexpr int NAME_COLUMNS = 30;
static constexpr int INDENT = 2;

static double convert_to_ms(uint64_t ns) {
    return (double)ns / 1e6;
}

static double get_percentile_us(const struct tri_histogram *latency, unsigned parts_per_10000) {
    return (double)tri_histogram_percentile_ns(latency, parts_per_10000) / 1e3;
}

static void print_latency(const char *label, const struct tri_histogram *latency) {
    printf("%-11s p50 %.1f, p99 %.1f, p99.9 %.1f, p99.99 %.1f, max %.1f\n", label,
           get_percentile_us(latency, 5000), get_percentile_us(latency, 9900),
           get_percentile_us(latency, 9990), get_percentile_us(latency, 9999),
           get_percentile_us(latency, 10000));
}

static void print_stalls(const struct outcome *outcome, double wall_ms) {
    const double total_ms = convert_to_ms(outcome->utilisation.total_stall_ns);
    if (outcome->has_utilisation)
        printf("Stalls      up to %.1f ms for one mutator (%.1f%% of wall time), longest %.3f ms, pauses "
               "included\n",
               total_ms, 100 * total_ms / wall_ms, convert_to_ms(outcome->utilisation.max_stall_ns));
    else
        puts("Stalls      unknown, because there were too many to log");
}

static void print_row(int indent, const char *name, const struct tri_timing *timing) {
    printf("%*s%-*s %7" PRIu64 " %10.3f %10.3f %10.3f %10.3f\n", indent, "", NAME_COLUMNS - indent, name,
           timing->count, convert_to_ms(timing->total_ns), convert_to_ms(timing->median_ns),
           convert_to_ms(timing->p99_ns), convert_to_ms(timing->max_ns));
}

/* Prints the table of stop-the-world phases or of concurrent phases. Prints nothing if the table is empty. */
static void print_phases(const struct tri_statistics *gc, bool stw) {
    const struct tri_phase_timing *const end = gc->phases + gc->phase_count;
    size_t printed_count = 0;
    for (const struct tri_phase_timing *phase = gc->phases; phase < end; phase++) {
        if (phase->parent || phase->stw != stw)
            continue;
        if (printed_count++ == 0)
            printf("\n%-*s %7s %10s %10s %10s %10s\n", NAME_COLUMNS, stw ? "Stopped" : "Concurrent", "count",
                   "total ms", "median ms", "p99 ms", "max ms");
        print_row(INDENT, phase->name, &phase->timing);
        for (const struct tri_phase_timing *step = gc->phases; step < end; step++)
            if (is_step_of(step, phase) && !step->per_worker)
                print_row(2 * INDENT, step->name, &step->timing);
    }
    if (stw && printed_count > 0)
        print_row(INDENT, "all pauses", &gc->pauses);
}

static void print_utilisation(const struct utilisation *curve) {
    const char *prefix = "Utilisation at least";
    for (size_t i = 0; i < curve->window_count; i += 3)
        if (curve->windows_ns[i] >= TRI_NS_PER_MS) {
            printf("%s %.0f%% of any %.0f ms", prefix, floor(100 * curve->minimums[i]),
                   convert_to_ms(curve->windows_ns[i]));
            prefix = ",";
        }
    if (*prefix == ',')
        putchar('\n');
}

static void print_counters(const struct tri_statistics *gc) {
    if (gc->reading_count)
        puts("\nCounters");
    for (const struct tri_reading *each = gc->readings; each < gc->readings + gc->reading_count; each++) {
        const char *const unit = each->counter->unit;
        printf("%*s%-*s ", INDENT, "", NAME_COLUMNS - INDENT, each->counter->name);
        if (strcmp(unit, "bytes") == 0)
            printf("%18.1f MiB\n", (double)each->value / TRI_MIB);
        else if (strcmp(unit, "ns") == 0)
            printf("%18.1f ms\n", convert_to_ms(each->value));
        else
            printf("%18" PRIu64 " %s\n", each->value, unit);
    }
}

void outcome_print_text(const struct outcome *outcome) {
    const struct workload_plan *const plan = &outcome->plan;
    const struct workload_result *const result = &outcome->result;
    const double wall_ms = convert_to_ms(result->end_ns - result->start_ns);
    const double paused_ms = convert_to_ms(result->gc.pauses.total_ns);

    printf("%s under %s: %" PRIu64 " thread%s, scale %" PRIu64 ", seed %" PRIu64 ", length %" PRIu64 "\n\n",
           plan->name, outcome->collector, plan->threads, plan->threads == 1 ? "" : "s", plan->scale,
           plan->seed, plan->length);
    printf("Throughput  %.3f million ops/s (%" PRIu64 " ops in %.1f ms)\n",
           (double)result->ops / wall_ms / 1e3, result->ops, wall_ms);
    print_latency("Latency us", &result->latency);
    print_latency("Metered us", &outcome->metered_latency);
    printf("Pauses      %" PRIu64 ", totalling %.1f ms (%.1f%% of wall time), longest %.3f ms\n",
           result->gc.pauses.count, paused_ms, 100 * paused_ms / wall_ms,
           convert_to_ms(result->gc.pauses.max_ns));
    print_stalls(outcome, wall_ms);
    print_utilisation(&outcome->utilisation);
    printf("CPU         %.1f ms, including %.1f ms of GC\n", convert_to_ms(result->cpu_ns),
           convert_to_ms(outcome_get_gc_cpu_ns(outcome)));
    printf("Memory      %.1f MiB heap, %.1f MiB peak resident\n", (double)outcome->heap_bytes / TRI_MIB,
           (double)outcome->peak_resident_bytes / TRI_MIB);
    printf("Checksum    %016" PRIx64 "\n", result->checksum);
    if (outcome_is_behind_rate(outcome))
        printf("\nThe run did not sustain --rate %" PRIu64
               ", so latency grew with the backlog of operations.\n",
               plan->rate);
    if (plan->threads > tri_machine().cpus)
        printf("\nThe thread count exceeds the %u CPUs, so latency includes time spent waiting for a CPU.\n",
               tri_machine().cpus);
    print_phases(&result->gc, true);
    print_phases(&result->gc, false);
    print_counters(&result->gc);
}
