#include "coverage.h"

#include <inttypes.h>

/* The bounds of the section that TRI_COVER fills. */
// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker defines these names.
extern const struct tri_site __start_tri_sites[], __stop_tri_sites[];

static struct coverage process_local_coverage;
struct coverage *coverage = &process_local_coverage;

constexpr size_t LINE_COLUMNS = 110;

/* The operations whose overlap with each concurrent phase is reported: those that run a barrier, or change
 * the set of running mutators. */
static const enum opcode overlap_opcodes[] = {OP_NEW_NODE, OP_CLONE,    OP_LOAD,    OP_WEAK_LOAD,
                                              OP_STORE,    OP_EXCHANGE, OP_SWAP,    OP_MOVE_EDGE,
                                              OP_COPY,     OP_BLOCK,    OP_REATTACH};

static const char *const model_limitations[] = {
    "load buffering and speculative stores",
    "reordering of plain accesses, which are checked for races instead",
    "stale values more than three stores old",
    "the implementations of locks, event counts, liburcu and malloc",
    "the release build's batch sizes, and its reading of eight cards at once",
};

/* Returns the index of the phase's row, or of the first unused row if the phase has none. */
static size_t find_phase_row(const struct coverage *counts, const struct tri_phase *phase) {
    size_t row = 0;
    for (const struct tri_phase *row_phase;
         (row_phase = __atomic_load_n(&counts->phases[row].phase, __ATOMIC_RELAXED)) && row_phase != phase;)
        TRI_CHECK(++row < MAX_PHASES, "the collector has more than MAX_PHASES (%zu) phases", MAX_PHASES);
    return row;
}

static void add_phase_count(struct coverage *counts, const struct tri_phase *phase, bool is_concurrent,
                            uint64_t count) {
    const size_t row = find_phase_row(counts, phase);
    __atomic_store_n(&counts->phases[row].phase, phase, __ATOMIC_RELAXED);
    counts->phases[row].is_concurrent = is_concurrent;
    counts->phases[row].count += count;
}

void coverage_record_phase(const struct tri_phase *phase, bool is_concurrent) {
    add_phase_count(coverage, phase, is_concurrent, 1);
}

void coverage_record_operation(enum opcode code, const struct tri_phase *concurrent_phase) {
    if (concurrent_phase)
        coverage_set_flag(&coverage->phases[find_phase_row(coverage, concurrent_phase)].overlaps[code]);
}

void tri_probe_site(const struct tri_site *site) {
    TRI_CHECK((size_t)(site - __start_tri_sites) < MAX_SITES,
              "there are more than MAX_SITES (%zu) TRI_COVER sites", MAX_SITES);
    coverage_set_flag(&coverage->reached_sites[site - __start_tri_sites]);
}

static void add_counters(uint64_t *into, const uint64_t *from, size_t count) {
    for (size_t i = 0; i < count; i++)
        into[i] += __atomic_load_n(&from[i], __ATOMIC_RELAXED);
}

void coverage_merge(struct coverage *into, const struct coverage *from) {
    add_counters(into->schedule_counts, from->schedule_counts, MODE_COUNT);
    add_counters(into->operation_counts, from->operation_counts, MODE_COUNT);
    add_counters(into->busy_ns, from->busy_ns, MODE_COUNT);
    add_counters(into->memory_model_counts, from->memory_model_counts, SIM_MEMORY_MODEL_COUNT);
    add_counters(&into->cycle_count, &from->cycle_count, 1);
    add_counters(&into->inspection_count, &from->inspection_count, 1);
    for (size_t row = 0; row < MAX_PHASES && from->phases[row].phase; row++) {
        add_phase_count(into, from->phases[row].phase, from->phases[row].is_concurrent,
                        from->phases[row].count);
        for (size_t code = 0; code < OPCODE_COUNT; code++)
            into->phases[find_phase_row(into, from->phases[row].phase)].overlaps[code] |=
                from->phases[row].overlaps[code];
    }
    for (size_t site = 0; site < MAX_SITES; site++)
        into->reached_sites[site] |= from->reached_sites[site];
}

/* ---- The summary ---- */

/* Returns whether any site was reached whose file name starts with the first `length` bytes of `path`. */
static bool has_reached_site_under(const struct coverage *total, const char *path, size_t length) {
    for (const struct tri_site *site = __start_tri_sites; site < __stop_tri_sites; site++)
        if (total->reached_sites[site - __start_tri_sites] && strncmp(site->file, path, length) == 0)
            return true;
    return false;
}

/* A site in another collector's directory applies only if some site in that directory was reached, as happens
 * for a derived collector. A file with an unnamed site, which marks the creation of its mechanism, applies
 * only if some site in the file was reached. */
static bool is_site_applicable(const struct coverage *total, const struct tri_site *site,
                               const char *collector) {
    const char *const directory = strstr(site->file, "/collectors/");
    if (directory) {
        const char *const name = directory + strlen("/collectors/");
        return (strncmp(name, collector, strlen(collector)) == 0 && name[strlen(collector)] == '/') ||
               has_reached_site_under(total, site->file,
                                      (size_t)(name - site->file) + strcspn(name, "/") + 1);
    }
    for (const struct tri_site *other = __start_tri_sites; other < __stop_tri_sites; other++)
        if (!other->name && strcmp(other->file, site->file) == 0)
            return has_reached_site_under(total, site->file, strlen(site->file) + 1);
    return true;
}

static json_t *list_rare_paths(const struct coverage *total, const char *collector, bool is_reached) {
    json_t *const names = json_array();
    for (const struct tri_site *site = __start_tri_sites; site < __stop_tri_sites; site++)
        if (site->name && total->reached_sites[site - __start_tri_sites] == is_reached &&
            is_site_applicable(total, site, collector))
            json_array_append_new(names, json_string(site->name));
    return names;
}

json_t *coverage_to_json(const struct coverage *total, const char *collector) {
    json_t *const phases = json_object();
    json_t *const missed = json_array();
    json_t *const limitations = json_array();
    json_int_t overlaps = 0;
    for (size_t row = 0; row < MAX_PHASES && total->phases[row].phase; row++) {
        const char *const name = total->phases[row].phase->name;
        json_object_set_new(phases, name, json_integer((json_int_t)total->phases[row].count));
        for (size_t i = 0; total->phases[row].is_concurrent && i < TRI_COUNT(overlap_opcodes); i++)
            if (total->phases[row].overlaps[overlap_opcodes[i]])
                overlaps++;
            else
                json_array_append_new(missed,
                                      json_sprintf("%s in %s", opcode_names[overlap_opcodes[i]], name));
    }
    for (size_t i = 0; i < TRI_COUNT(model_limitations); i++)
        json_array_append_new(limitations, json_string(model_limitations[i]));
    return json_pack("{so sI so so so so}", "phases", phases, "overlaps", overlaps, "overlaps_missed", missed,
                     "reached", list_rare_paths(total, collector, true), "not_reached",
                     list_rare_paths(total, collector, false), "not_modelled", limitations);
}

/* Prints `heading` and the strings in `items`, wrapped at LINE_COLUMNS. */
static void print_list(FILE *out, const char *heading, const json_t *items) {
    size_t column = (size_t)fprintf(out, "%s:%s", heading, json_array_size(items) ? "" : " none");
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *const item = json_string_value(json_array_get(items, i));
        if (column + strlen(item) + 2 > LINE_COLUMNS)
            column = (size_t)fprintf(out, "\n ") - 1;
        column += (size_t)fprintf(out, " %s%s", item, i + 1 < json_array_size(items) ? ";" : "");
    }
    fputc('\n', out);
}

void coverage_print(FILE *out, const struct coverage *total, const char *collector) {
    for (enum mode mode = 0; mode < MODE_COUNT; mode++) {
        const double busy_s = (double)total->busy_ns[mode] / 1e9;
        if (!total->schedule_counts[mode])
            continue;
        if (mode == MODE_SIMULATE)
            fprintf(out,
                    "Simulated: %" PRIu64 " schedules (sc %" PRIu64 ", tso %" PRIu64 ", weak %" PRIu64
                    "), %.0f a second on each core\n",
                    total->schedule_counts[mode], total->memory_model_counts[SIM_SC],
                    total->memory_model_counts[SIM_TSO], total->memory_model_counts[SIM_WEAK],
                    (double)total->schedule_counts[mode] / busy_s);
        else
            fprintf(out, "Real threads: %" PRIu64 " runs, %" PRIu64 " operations\n",
                    total->schedule_counts[mode], total->operation_counts[mode]);
    }
    fprintf(out,
            "Checked: %" PRIu64 " operations, %" PRIu64 " cycles, %" PRIu64
            " inspections of the whole heap\n",
            sum_over_modes(total->operation_counts), total->cycle_count, total->inspection_count);

    json_t *const summary = coverage_to_json(total, collector);
    json_t *const phases = json_array();
    const char *name;
    json_t *count;
    json_object_foreach (json_object_get(summary, "phases"), name, count)
        json_array_append_new(phases,
                              json_sprintf("%s %" JSON_INTEGER_FORMAT, name, json_integer_value(count)));
    print_list(out, "Phases", phases);
    fprintf(out, "Overlaps of a kind of operation with a concurrent phase: %" JSON_INTEGER_FORMAT "\n",
            json_integer_value(json_object_get(summary, "overlaps")));
    print_list(out, "Overlaps not seen", json_object_get(summary, "overlaps_missed"));
    print_list(out, "Rare paths reached", json_object_get(summary, "reached"));
    print_list(out, "Rare paths not reached", json_object_get(summary, "not_reached"));
    print_list(out, "Not modelled", json_object_get(summary, "not_modelled"));
    json_decref(phases);
    json_decref(summary);
}
