#include "telemetry/jstat.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The pause of a collection has a `cause`, and the pause of a concurrent cycle has none. */
void tri_jstat_on_event(void *pauses, const struct tri_event *event) {
    struct tri_jstat_pauses *const totals = pauses;
    if (event->kind > TRI_EVENT_END || event->span != TRI_SPAN_PAUSE)
        return;
    if (event->kind == TRI_EVENT_BEGIN) {
        totals->cause = event->parent ? totals->cause : event->cause;
        return;
    }
    const size_t kind = !event->cause               ? TRI_JSTAT_CYCLE
                        : event->phase->is_complete ? TRI_JSTAT_FULL
                                                    : TRI_JSTAT_YOUNG;
    totals->counts[kind]++;
    totals->total_ns[kind] += event->time_ns - event->start_ns - event->nested_ns;
    if (event->cause && !event->parent) {
        totals->last_cause = event->cause;
        totals->cause = nullptr;
    }
}

/* A single survivor space is reported as S1, as in HotSpot's G1. */
void tri_jstat_set_spaces(struct tri_jstat *jstat, const struct tri_survey *snapshot, size_t eden_bytes) {
    struct tri_usage *const spaces = jstat->spaces;
    memset(spaces, 0, TRI_JSTAT_METASPACE * sizeof *spaces);
    size_t free_bytes = 0;
    size_t survivor_count = 0;
    for (size_t i = snapshot->kind_count; i-- > 0;) {
        const struct tri_space_kind *const kind = &snapshot->kinds[i];
        size_t space = kind->role == TRI_SPACE_EDEN ? TRI_JSTAT_EDEN : TRI_JSTAT_OLD;
        if (kind->role == TRI_SPACE_SURVIVOR)
            space = survivor_count++ == 0 ? TRI_JSTAT_S1 : TRI_JSTAT_S0;
        spaces[space].used_bytes += kind->usage.used_bytes;
        spaces[space].capacity_bytes += kind->usage.capacity_bytes;
        free_bytes += kind->role == TRI_SPACE_FREE ? kind->usage.capacity_bytes : 0;
    }
    size_t *const eden_capacity = &spaces[TRI_JSTAT_EDEN].capacity_bytes;
    const size_t reassigned_bytes = tri_min(free_bytes, tri_max(eden_bytes, *eden_capacity) - *eden_capacity);
    *eden_capacity += reassigned_bytes;
    spaces[TRI_JSTAT_OLD].capacity_bytes -= reassigned_bytes;
}

/* ---- The PerfData format ---- */

struct prologue {
    uint8_t magic[4];
    uint8_t is_little_endian;
    uint8_t major_version;
    uint8_t minor_version;
    uint8_t is_accessible;
    uint32_t used_bytes;
    uint32_t overflow_bytes;
    uint64_t modified_ticks;
    uint32_t first_entry_offset;
    uint32_t entry_count;
};

/* An entry's header, which its name and then its value follow. */
struct entry {
    uint32_t size_bytes;
    uint32_t name_offset;
    uint32_t vector_length;
    char type;
    uint8_t flags;
    uint8_t units;
    uint8_t variability;
    uint32_t value_offset;
};

enum units { UNITS_NONE = 1, UNITS_BYTES, UNITS_TICKS, UNITS_EVENTS, UNITS_STRING, UNITS_HERTZ };
static constexpr uint8_t VARIABILITY_VARIABLE = 3;
static constexpr uint32_t TEXT_BYTES = 80;

struct writer {
    char *memory;
    size_t size_bytes;
    uint32_t used_bytes;
    uint32_t entry_count;
    bool is_first_write; /* Later writes update only the values. */
};

/* Advances `writer` past one entry, and returns the address of the entry's value. */
static void *add_entry(struct writer *writer, const char *prefix, const char *suffix, enum units units) {
    const bool is_text = units == UNITS_STRING;
    const size_t name_bytes = strlen(prefix) + strlen(suffix) + 1;
    const uint32_t value_offset = (uint32_t)tri_round_up(sizeof(struct entry) + name_bytes, sizeof(uint64_t));
    const struct entry entry = {.size_bytes =
                                    value_offset + (is_text ? TEXT_BYTES : (uint32_t)sizeof(uint64_t)),
                                .name_offset = sizeof entry,
                                .vector_length = is_text ? TEXT_BYTES : 0,
                                .type = is_text ? 'B' : 'J',
                                .units = (uint8_t)units,
                                .variability = VARIABILITY_VARIABLE,
                                .value_offset = value_offset};
    char *const start = writer->memory + writer->used_bytes;
    writer->used_bytes += entry.size_bytes;
    writer->entry_count++;
    TRI_CHECK(writer->used_bytes <= writer->size_bytes,
              "the PerfData entry %s%s does not fit in the file's %zu bytes", prefix, suffix,
              writer->size_bytes);
    if (writer->is_first_write) {
        memcpy(start, &entry, sizeof entry);
        snprintf(start + sizeof entry, name_bytes, "%s%s", prefix, suffix);
    }
    return start + value_offset;
}

static void write_integer(struct writer *writer, const char *prefix, const char *suffix, enum units units,
                          uint64_t value) {
    __atomic_store_n((uint64_t *)add_entry(writer, prefix, suffix, units), value, __ATOMIC_RELAXED);
}

static void write_string(struct writer *writer, const char *name, const char *text) {
    strncpy(add_entry(writer, name, "", UNITS_STRING), text, TEXT_BYTES - 1);
}

static void write_space(struct writer *writer, const char *name, struct tri_usage usage) {
    write_integer(writer, name, ".used", UNITS_BYTES, usage.used_bytes);
    write_integer(writer, name, ".capacity", UNITS_BYTES, usage.capacity_bytes);
}

static void write_counters(struct writer *writer, const struct tri_jstat *jstat) {
    static const char *const spaces[TRI_JSTAT_SPACES] = {
        "sun.gc.generation.0.space.0", "sun.gc.generation.0.space.1", "sun.gc.generation.0.space.2",
        "sun.gc.generation.1.space.0", "sun.gc.metaspace"};
    static const char *const collectors[TRI_JSTAT_COLLECTORS] = {"sun.gc.collector.0", "sun.gc.collector.1",
                                                                 "sun.gc.collector.2"};
    const struct tri_jstat_pauses *const pauses = &jstat->pauses;
    for (size_t i = 0; i < TRI_JSTAT_SPACES; i++)
        write_space(writer, spaces[i], jstat->spaces[i]);
    write_space(writer, "sun.gc.compressedclassspace", (struct tri_usage){});
    for (size_t i = 0; i < TRI_JSTAT_COLLECTORS; i++) {
        write_integer(writer, collectors[i], ".invocations", UNITS_EVENTS, pauses->counts[i]);
        write_integer(writer, collectors[i], ".time", UNITS_TICKS, pauses->total_ns[i]);
    }
    write_string(writer, "sun.gc.cause", pauses->cause ? pauses->cause : "No GC");
    write_string(writer, "sun.gc.lastCause", pauses->last_cause ? pauses->last_cause : "No GC");
    write_integer(writer, "sun.os.hrt", ".frequency", UNITS_HERTZ, TRI_NS_PER_S);

    /* For `jstat -t`, older JDKs read `ticks` and newer JDKs read `createVmBeginTime`. */
    write_integer(writer, "sun.os.hrt", ".ticks", UNITS_TICKS, jstat->uptime_ns);
    write_integer(writer, "sun.rt", ".createVmBeginTime", UNITS_NONE, jstat->created_epoch_ms);

    /* jps lists this name. */
    write_string(writer, "sun.rt.javaCommand", program_invocation_short_name);
}

void tri_jstat_write(const struct tri_jstat *jstat, void *memory, size_t size_bytes) {
    struct prologue *const prologue = memory;
    struct writer writer = {memory, size_bytes, sizeof *prologue, 0, !prologue->is_accessible};
    write_counters(&writer, jstat);
    if (!writer.is_first_write)
        return;
    *prologue = (struct prologue){.magic = {0xCA, 0xFE, 0xC0, 0xC0},
                                  .is_little_endian = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                                  .major_version = 2,
                                  .used_bytes = writer.used_bytes,
                                  .first_entry_offset = sizeof *prologue,
                                  .entry_count = writer.entry_count};
    /* jstat reads the prologue and the entries only after it has seen `is_accessible`. */
    __atomic_store_n(&prologue->is_accessible, 1, __ATOMIC_RELEASE);
}
