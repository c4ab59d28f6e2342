/* The listener only copies each event into a batch. A writer thread formats and writes the batches, and
 * defers each flush until no safepoint is in progress. */
#include "recorder.h"
#include "common/new_file.h"
#include "common/provenance.h"
#include "platform/write_guard.h"
#include "trace.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static constexpr int FORMAT_VERSION = 1;
static constexpr size_t BATCH_ENTRIES = 256;
static constexpr int THREAD_CACHE_SIZE = 256;
static constexpr size_t LINES_PER_WRITE = 256;
static constexpr int SIGNIFICANT_DIGITS = 15;

/* The interval between flushes. A killed run loses the events of up to one interval. */
static constexpr uint64_t FLUSH_PERIOD_NS = 50 * TRI_NS_PER_MS;

/* The minimum interval between heap maps, each of which is as large as ten other lines. */
static constexpr uint64_t MAP_PERIOD_NS = 2 * TRI_NS_PER_MS;

/* The first of `line`, `snapshot` and `thread_name` that is set gives the entry's type. If none is set, the
 * entry is `event`. */
struct entry {
    json_t *line;
    struct tri_survey *snapshot;
    char thread_name[TRI_THREAD_NAME_BYTES];
    int thread_id;
    struct tri_event event;
};

struct batch {
    struct batch *next;
    size_t count;
    struct entry entries[BATCH_ENTRIES];
};

struct recorder {
    const char *path;
    struct tri_heap *heap;
    uint64_t origin_ns;
    struct tri_listener listener;
    struct tri_thread writer_thread;
    struct tri_signal changed;
    bool is_closing;     /* Relaxed atomic. Set by recorder_detach. */
    int safepoint_count; /* Relaxed atomic. The number of safepoints in progress. */

    struct tri_lock lock; /* Guards `first` through `named_threads`. */
    struct batch *first;
    struct batch *last;
    uint64_t dropped_count;
    int named_threads[THREAD_CACHE_SIZE]; /* Thread ids. Eviction only repeats a thread_name event. */

    /* These fields are used only by the writer thread while it runs. */
    FILE *file;
    int write_errno;
    size_t line_count;
    uint64_t next_map_ns;
    char buffer[1 << 20]; /* Large enough that stdio writes only when flush_file is called. */
};

/* ---- Listening ---- */

static bool append_entry(struct recorder *recorder, struct entry entry) {
    if (!recorder->last || recorder->last->count == BATCH_ENTRIES) {
        struct batch *const batch = malloc(sizeof *batch);
        if (!batch) {
            recorder->dropped_count++;
            return false;
        }
        batch->next = nullptr;
        batch->count = 0;
        *(recorder->last ? &recorder->last->next : &recorder->first) = batch;
        recorder->last = batch;
    }
    recorder->last->entries[recorder->last->count++] = entry;
    return true;
}

static void append_snapshot(struct recorder *recorder, const struct tri_event *event, int thread_id) {
    struct tri_survey *const copy = malloc(sizeof *copy);
    recorder->dropped_count += !copy;
    if (copy && !append_entry(recorder, (struct entry){.snapshot = memcpy(copy, event->survey, sizeof *copy),
                                                       .thread_id = thread_id,
                                                       .event = *event}))
        free(copy);
}

static void record_event(void *context, const struct tri_event *event) {
    struct recorder *const recorder = context;
    const int thread_id = tri_thread_id();
    if (event->kind <= TRI_EVENT_END && event->span == TRI_SPAN_SAFEPOINT)
        __atomic_fetch_add(&recorder->safepoint_count, event->kind == TRI_EVENT_BEGIN ? 1 : -1,
                           __ATOMIC_RELAXED);
    tri_lock(&recorder->lock);
    if (recorder->named_threads[thread_id % THREAD_CACHE_SIZE] != thread_id ||
        event->kind == TRI_EVENT_ATTACH) {
        struct entry entry = {.thread_id = thread_id, .event.kind = event->kind};
        tri_thread_name(entry.thread_name);
        append_entry(recorder, entry);
        recorder->named_threads[thread_id % THREAD_CACHE_SIZE] = thread_id;
    }
    if (event->kind == TRI_EVENT_SURVEY)
        append_snapshot(recorder, event, thread_id);
    else if (trace_has_line_for(event))
        append_entry(recorder, (struct entry){.thread_id = thread_id, .event = *event});
    tri_unlock(&recorder->lock);
}

static struct trace_source make_source(const struct recorder *recorder, int thread_id) {
    return (struct trace_source){thread_id, recorder->origin_ns};
}

static json_t *format_run_event(const struct recorder *recorder, const char *name, uint64_t time_ns,
                                json_t *args) {
    return trace_format_point("i", "run", name, time_ns, make_source(recorder, 0), args);
}

void recorder_add_event(struct recorder *recorder, const char *name, uint64_t time_ns, json_t *args) {
    json_t *const line = format_run_event(recorder, name, time_ns, args);
    tri_lock(&recorder->lock);
    recorder->dropped_count += !line;
    if (line && !append_entry(recorder, (struct entry){.line = line}))
        json_decref(line);
    tri_unlock(&recorder->lock);
}

/* ---- Writing ---- */

static void flush_file(struct recorder *recorder) {
    /* Polls `safepoint_count`, because a notification would add work to the pause. */
    while (__atomic_load_n(&recorder->safepoint_count, __ATOMIC_RELAXED) > 0)
        tri_signal_wait(&recorder->changed, tri_signal_ticket(&recorder->changed),
                        tri_now_ns() + FLUSH_PERIOD_NS / 50);
    if (fflush(recorder->file) != 0 && !recorder->write_errno)
        recorder->write_errno = errno;
}

static void write_line(struct recorder *recorder, json_t *line, const char *terminator) {
    if (!line && !recorder->write_errno)
        recorder->write_errno = ENOMEM;
    if (!recorder->write_errno) {
        json_dumpf(line, recorder->file, JSON_COMPACT | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
        fputs(terminator, recorder->file);
    }
    json_decref(line);
    if (++recorder->line_count % LINES_PER_WRITE == 0)
        flush_file(recorder);
}

static void write_point(struct recorder *recorder, const char *kind, const char *name, uint64_t time_ns,
                        json_t *args) {
    write_line(recorder, trace_format_point(kind, name, name, time_ns, make_source(recorder, 0), args),
               ",\n");
}

static void write_snapshot(struct recorder *recorder, const struct tri_survey *snapshot, uint64_t time_ns) {
    write_point(recorder, "C", "spaces", time_ns, trace_format_spaces(snapshot));
    if (snapshot->cell_bytes && time_ns >= recorder->next_map_ns) {
        write_point(recorder, "i", "map", time_ns, trace_format_map(snapshot));
        recorder->next_map_ns = time_ns + MAP_PERIOD_NS;
    }
}

static void write_entry(struct recorder *recorder, const struct entry *entry) {
    const struct tri_event *const event = &entry->event;
    if (entry->line) {
        write_line(recorder, entry->line, ",\n");
    } else if (entry->snapshot) {
        if (event->gc.number < 0)
            write_point(recorder, "C", "heap", event->time_ns, trace_format_usage(event->after));
        write_snapshot(recorder, entry->snapshot, event->time_ns);
        free(entry->snapshot);
    } else if (entry->thread_name[0]) {
        json_t *const args = json_pack("{so so*}", "name", make_json_string(entry->thread_name), "mutator",
                                       event->kind == TRI_EVENT_ATTACH ? json_true() : nullptr);
        write_line(recorder, trace_format_metadata("thread_name", entry->thread_id, args), ",\n");
    } else {
        write_line(recorder, trace_format_event(event, make_source(recorder, entry->thread_id)), ",\n");
        if (event->kind == TRI_EVENT_END && event->span == TRI_SPAN_PAUSE && !event->parent) {
            write_point(recorder, "C", "heap", event->start_ns, trace_format_usage(event->before));
            write_point(recorder, "C", "heap", event->time_ns, trace_format_usage(event->after));
        }
    }
}

static void write_batches(struct recorder *recorder) {
    tri_lock(&recorder->lock);
    struct batch *batch = recorder->first;
    recorder->first = recorder->last = nullptr;
    tri_unlock(&recorder->lock);
    for (struct batch *next; batch; batch = next) {
        for (size_t i = 0; i < batch->count; i++)
            write_entry(recorder, &batch->entries[i]);
        next = batch->next;
        free(batch);
    }
    flush_file(recorder);
}

static void sample_heap(struct recorder *recorder) {
    struct tri_survey snapshot;
    tri_heap_survey(recorder->heap, &snapshot);
    struct tri_event event = {.time_ns = tri_now_ns(), .gc.number = -1, .survey = &snapshot};
    event.after = tri_heap_usage(recorder->heap);
    tri_lock(&recorder->lock);
    append_snapshot(recorder, &event, 0);
    tri_unlock(&recorder->lock);
}

static void write_periodically(void *context) {
    struct recorder *const recorder = context;
    while (!__atomic_load_n(&recorder->is_closing, __ATOMIC_RELAXED)) {
        sample_heap(recorder);
        write_batches(recorder);
        const uint64_t deadline_ns = tri_now_ns() + FLUSH_PERIOD_NS;
        TRI_AWAIT_UNTIL(&recorder->changed, __atomic_load_n(&recorder->is_closing, __ATOMIC_RELAXED),
                        deadline_ns);
    }
}

/* ---- Opening and closing ---- */

static FILE *create_file(const char *path, struct tri_error *error) {
    FILE *const file = open_new_file(path);
    if (!file && errno == EEXIST)
        tri_fail(error, TRI_BAD_INPUT,
                 "%s exists, and a recording never overwrites: remove it or choose another name", path);
    else if (!file)
        tri_fail(error, TRI_BAD_INPUT, "cannot record to %s: %s", path, strerror(errno));
    return file;
}

static bool close_file(struct recorder *recorder, struct tri_error *error) {
    if (fclose(recorder->file) != 0 && !recorder->write_errno)
        recorder->write_errno = errno;
    const bool is_complete =
        !recorder->write_errno || tri_fail(error, TRI_BAD_INPUT, "the recording %s is truncated: %s",
                                           recorder->path, strerror(recorder->write_errno));
    free(recorder);
    return is_complete;
}

struct recorder *recorder_open(const char *path, struct tri_heap *heap, json_t *header,
                               struct tri_error *error) {
    TRI_GUARD_WRITES();
    struct recorder *const recorder = calloc(1, sizeof *recorder);
    if (recorder)
        recorder->file = create_file(path, error);
    else
        tri_fail(error, TRI_OUT_OF_MEMORY, "out of memory for the recording");
    if (!recorder || !recorder->file) {
        json_decref(header);
        free(recorder);
        return nullptr;
    }
    recorder->path = path;
    recorder->heap = heap;
    recorder->origin_ns = tri_now_ns();
    recorder->listener =
        (struct tri_listener){.hear = record_event, .context = recorder, .wants_details = true};
    tri_lock_init(&recorder->lock);
    setvbuf(recorder->file, recorder->buffer, _IOFBF, sizeof recorder->buffer);
    json_t *const args = json_pack("{ss si}", "format", "tricolor-recording", "version", FORMAT_VERSION);
    json_object_update_new(args, header);
    fputs("[\n", recorder->file);
    write_line(recorder, trace_format_metadata("tricolor", 0, args), ",\n");
    flush_file(recorder);
    if (recorder->write_errno ||
        !tri_thread_start_masked(&recorder->writer_thread, "recorder", write_periodically, recorder, error)) {
        close_file(recorder, error);
        return nullptr;
    }
    tri_heap_listen(heap, &recorder->listener);
    return recorder;
}

void recorder_detach(struct recorder *recorder) {
    __atomic_store_n(&recorder->is_closing, true, __ATOMIC_RELAXED);
    tri_signal_raise(&recorder->changed);
    tri_thread_join(&recorder->writer_thread);
}

bool recorder_close(struct recorder *recorder, const char *run_error, struct tri_error *error) {
    TRI_GUARD_WRITES();
    write_batches(recorder);
    json_t *const args =
        json_pack("{so* so*}", "error", run_error ? make_json_string(run_error) : nullptr, "dropped",
                  recorder->dropped_count ? json_integer((json_int_t)recorder->dropped_count) : nullptr);
    write_line(recorder, format_run_event(recorder, "end", tri_now_ns(), args), "]\n");
    return close_file(recorder, error);
}
