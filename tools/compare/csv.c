/* Each column is written by one call that has both its name and its value. The header is a row that is
 * written with `is_header` set, so the names and the values cannot get out of order. */
#include "csv.h"

#include <string.h>

struct csv_writer {
    FILE *stream;
    const struct plan *plan;
    bool is_header;
    size_t column_index;
};

/* A spreadsheet evaluates text that starts like a formula, even in quotes, unless an apostrophe precedes it.
 */
static void print_escaped_text(FILE *stream, const char *text) {
    const char first = text[strspn(text, " ")];
    const bool needs_quotes = strpbrk(text, "\",;\t\r\n");
    fputs(needs_quotes ? "\"" : "", stream);
    fputs(first && strchr("=+-@\t\r", first) ? "'" : "", stream);
    for (; *text; text++)
        fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    fputs(needs_quotes ? "\"" : "", stream);
}

/* Starts the column whose name is `name` followed by `suffix`. Returns whether the caller must print a value.
 */
static bool begin_field(struct csv_writer *writer, const char *name, const char *suffix) {
    if (writer->column_index++)
        fputc(',', writer->stream);
    if (writer->is_header) {
        print_escaped_text(writer->stream, name);
        fputs(suffix, writer->stream);
    }
    return !writer->is_header;
}

static void end_row(struct csv_writer *writer) {
    fputs("\r\n", writer->stream);
    writer->column_index = 0;
    writer->is_header = false;
}

/* Jansson formats the value, so that it has a decimal point or an exponent as in summary.json. */
static void print_real(FILE *stream, double value) {
    json_auto_t *real = json_real(value);
    json_dumpf(real, stream, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
}

/* In the following functions, a null `text` or a false `is_present` gives an empty field. */

static void write_text(struct csv_writer *writer, const char *name, const char *text) {
    if (begin_field(writer, name, "") && text)
        print_escaped_text(writer->stream, text);
}

static void write_count(struct csv_writer *writer, const char *name, bool is_present, size_t count) {
    if (begin_field(writer, name, "") && is_present)
        fprintf(writer->stream, "%zu", count);
}

static void write_boolean(struct csv_writer *writer, const char *name, bool is_present, bool value) {
    if (begin_field(writer, name, "") && is_present)
        fputs(value ? "true" : "false", writer->stream);
}

static void write_real(struct csv_writer *writer, const char *name, const char *suffix, bool is_present,
                       double value) {
    if (begin_field(writer, name, suffix) && is_present)
        print_real(writer->stream, value);
}

static void write_statistic(struct csv_writer *writer, const char *name, struct statistic statistic) {
    write_real(writer, name, "", statistic.is_present, statistic.estimate.median);
    write_real(writer, name, "_low", statistic.is_present, statistic.estimate.low);
    write_real(writer, name, "_high", statistic.is_present, statistic.estimate.high);
}

static void write_ranked_metric(struct csv_writer *writer, const struct combination_summary *combination,
                                enum metric_id id) {
    write_statistic(writer, metrics[id].key, combination->metrics[id]);
    if (begin_field(writer, metrics[id].key, "_verdict") && combination->metrics[id].is_present)
        fputs(verdict_names[combination->verdicts[id]], writer->stream);
}

static void write_metric_value(struct csv_writer *writer, const char *name, struct metric_value metric) {
    if (!begin_field(writer, name, "") || !metric.is_present)
        return;
    if (metric.is_integer)
        fprintf(writer->stream, "%.0f", metric.value);
    else
        print_real(writer->stream, metric.value);
}

/* Writes the columns with which both files start. */
static void write_settings(struct csv_writer *writer, const struct group *group,
                           const struct combination_summary *combination, size_t heap_mib) {
    write_text(writer, "workload", group->workload);
    write_count(writer, "threads", true, group->thread_count);
    write_count(writer, "rate", true, group->rate);
    write_text(writer, "heap", group->heap_size.name);
    write_real(writer, "heap_multiple", "", group->heap_size.multiple > 0, group->heap_size.multiple);
    write_count(writer, "heap_mib", heap_mib > 0, heap_mib);
    write_text(writer, "contender", combination->configuration_name);
    write_text(writer, "source", run_source_names[combination->source]);
    write_text(writer, "collector", combination->collector);
    FOR_EACH_ITEM (flag, writer->plan->configurations.items[0].flags)
        write_text(writer, flag->name, find_flag_value(combination->flags, flag->name));
}

static void write_combination_row(struct csv_writer *writer, const struct group *group,
                                  const struct combination_summary *combination) {
    write_settings(writer, group, combination, combination->heap_mib);
    write_text(writer, "status", run_status_names[combination->status]);
    write_count(writer, "runs", true, combination->runs.count);
    write_count(writer, "failures", true, combination->failure_count);
    write_boolean(writer, "oversubscribed", true, combination->is_oversubscribed);
    const struct statistic wall_time = combination->metrics[METRIC_WALL_TIME];
    write_real(writer, "confidence", "", wall_time.is_present, wall_time.estimate.confidence);
    for (enum metric_id id = 0; id < FIRST_APPENDED_METRIC; id++)
        write_ranked_metric(writer, combination, id);
    write_statistic(writer, "lbo_wall", combination->overheads[COST_WALL_TIME]);
    write_statistic(writer, "lbo_cpu", combination->overheads[COST_CPU_TIME]);
    write_boolean(writer, "is_behind_rate", true, combination->behind_rate_count > 0);
    write_real(writer, "noise_spread", "", group->noise.sample_count > 0, group->noise.spread);
    write_real(writer, "noise_stall_ms", "", group->noise.sample_count > 0, group->noise.stall_ms);
    for (enum metric_id id = FIRST_APPENDED_METRIC; id < SUMMARY_METRIC_COUNT; id++)
        write_ranked_metric(writer, combination, id);
    end_row(writer);
}

static void write_run_row(struct csv_writer *writer, const struct group *group,
                          const struct combination_summary *combination, const struct run_record *run) {
    static const struct run_result empty_result = {};
    const bool has_result = run->outcome.result != nullptr;
    const struct run_result *const result = has_result ? run->outcome.result : &empty_result;
    const bool is_tricolor = combination->source == SOURCE_TRICOLOR;

    write_settings(writer, group, combination, has_result ? result->heap_mib : combination->heap_mib);
    write_count(writer, "round", is_tricolor, run->round);
    write_count(writer, "ended_unix_ms", is_tricolor, run->end_unix_ms);
    write_text(writer, "status", run_status_names[run->outcome.status]);
    for (enum metric_id id = 0; id < FIRST_APPENDED_METRIC; id++)
        write_metric_value(writer, metrics[id].key, result->metrics[id]);
    write_text(writer, "checksum", result->checksum);
    write_boolean(writer, "oversubscribed", is_tricolor && has_result, result->is_oversubscribed);
    write_text(writer, "host", result->machine.host);
    write_count(writer, "cpus", is_tricolor && has_result, result->machine.cpu_count);
    write_text(writer, "cpu_list", result->machine.cpu_list);
    write_text(writer, "numa_nodes", result->machine.numa_nodes);
    write_text(writer, "huge_pages", result->machine.huge_pages);
    write_text(writer, "build_id", run->build_id);
    write_boolean(writer, "is_behind_rate", has_result, result->is_behind_rate);
    for (enum metric_id id = FIRST_APPENDED_METRIC; id < SUMMARY_METRIC_COUNT; id++)
        write_metric_value(writer, metrics[id].key, result->metrics[id]);
    end_row(writer);
}

void format_summary_csv(const struct summary *summary, struct byte_buffer *text) {
    struct csv_writer writer = {open_byte_stream(text), &summary->comparison->plan, .is_header = true};
    write_combination_row(&writer, &(struct group){}, &(struct combination_summary){});
    FOR_EACH_COMBINATION (group, combination, summary)
        write_combination_row(&writer, group, combination);
    close_byte_stream(writer.stream);
}

void format_runs_csv(const struct summary *summary, struct byte_buffer *text) {
    struct csv_writer writer = {open_byte_stream(text), &summary->comparison->plan, .is_header = true};
    write_run_row(&writer, &(struct group){}, &(struct combination_summary){}, &(struct run_record){});
    FOR_EACH_COMBINATION (group, combination, summary)
        FOR_EACH_ITEM (run, combination->runs)
            write_run_row(&writer, group, combination, run);
    close_byte_stream(writer.stream);
}
