/* Each thread reads the next batch of lines, parses it, and visits it once all earlier batches have been
 * visited. Visits are therefore serialised in file order, and each JSON value stays in the cache of the one
 * thread that allocates, visits and frees it. */
#include "json_lines.h"

#include "memory.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <string.h>

/* A larger batch needs less synchronisation but may not fit in the cache. */
static constexpr size_t BATCH_LINES = 256;

/* With more threads than this, the serial visits are the bottleneck. */
static constexpr size_t MAX_PARSER_THREADS = 5;

static constexpr size_t MAX_LINE_BYTES = 4 * TRI_MIB;

/* The extra bytes are one that detects an overlong line, the terminator and two sentinel newlines. */
static constexpr size_t BUFFER_BYTES = MAX_LINE_BYTES + 4;

struct line {
    char *text;
    size_t capacity;
    size_t length;
    size_t line_number;
    json_t *value;
};

struct batch {
    struct line lines[BATCH_LINES];
    size_t count;
    size_t index;
};

struct reader {
    struct tri_lock lock; /* Guards `file` through `read_errno`. */
    FILE *file;
    char *buffer; /* Stores one line. Filled with newlines between reads. */
    bool is_too_long;
    size_t next_line;
    size_t next_read_index;
    int read_errno;

    /* The index of the batch that may be visited. visit_batch stores it with release after one batch, and
     * loads it with acquire before the next. */
    size_t next_visit_index;
    struct tri_signal batch_visited;
    bool visit_failed; /* Relaxed atomic. Written only by the thread that is visiting. */
    visit_line_fn *visit;
    void *context;
    struct tri_error *error;
};

/* fgets does not return a length, and the line may contain zero bytes, so strlen cannot be used. The first
 * newline in `buffer` either ends the line and precedes the terminator, or is a sentinel that follows it. */
static size_t get_read_length(const char *buffer) {
    const char *const newline = memchr(buffer, '\n', BUFFER_BYTES);
    return newline[1] ? (size_t)(newline - buffer) - 1 : (size_t)(newline - buffer) + 1;
}

static bool read_line(struct reader *reader, struct line *line) {
    if (reader->read_errno || reader->is_too_long)
        return false;
    if (!fgets(reader->buffer, MAX_LINE_BYTES + 2, reader->file)) {
        reader->read_errno = feof(reader->file) ? 0 : errno;
        return false;
    }
    line->length = get_read_length(reader->buffer);
    reader->is_too_long = line->length > MAX_LINE_BYTES;
    if (reader->is_too_long)
        return false;
    if (line->length >= line->capacity) {
        free(line->text);
        line->capacity = 2 * line->length + 1;
        line->text = report_allocate_zeroed(line->capacity, 1);
    }
    memcpy(line->text, reader->buffer, line->length + 1);
    memset(reader->buffer, '\n', line->length + 1);
    line->line_number = reader->next_line++;
    return true;
}

static void read_batch(struct reader *reader, struct batch *batch) {
    tri_lock(&reader->lock);
    batch->index = reader->next_read_index++;
    for (batch->count = 0; batch->count < BATCH_LINES && read_line(reader, &batch->lines[batch->count]);) {
        const struct line *const line = &batch->lines[batch->count];
        batch->count += strspn(line->text, " \t\r\n") < line->length;
    }
    tri_unlock(&reader->lock);
}

/* Only array punctuation may follow the value. Anything else is a second value, which would be lost. */
static json_t *parse_line(const struct line *line) {
    json_error_t end;
    json_t *const value = json_loadb(line->text, line->length, JSON_DISABLE_EOF_CHECK, &end);
    if (!value || (size_t)end.position + strspn(line->text + end.position, ",] \t\r\n") == line->length)
        return value;
    json_decref(value);
    return nullptr;
}

static bool has_visit_failed(const struct reader *reader) {
    return __atomic_load_n(&reader->visit_failed, __ATOMIC_RELAXED);
}

static void visit_batch(struct reader *reader, const struct batch *batch) {
    TRI_AWAIT(&reader->batch_visited,
              __atomic_load_n(&reader->next_visit_index, __ATOMIC_ACQUIRE) == batch->index);
    for (size_t i = 0; i < batch->count && !has_visit_failed(reader); i++)
        if (!reader->visit(reader->context, batch->lines[i].line_number, batch->lines[i].value,
                           reader->error))
            __atomic_store_n(&reader->visit_failed, true, __ATOMIC_RELAXED);
    __atomic_store_n(&reader->next_visit_index, batch->index + 1, __ATOMIC_RELEASE);
    tri_signal_raise(&reader->batch_visited);
}

static void process_batches(void *context) {
    struct reader *const reader = context;
    struct batch batch = {};
    do {
        read_batch(reader, &batch);
        for (size_t i = 0; i < batch.count; i++)
            batch.lines[i].value = parse_line(&batch.lines[i]);
        visit_batch(reader, &batch);
        for (size_t i = 0; i < batch.count; i++)
            json_decref(batch.lines[i].value);
    } while (batch.count == BATCH_LINES && !has_visit_failed(reader));
    for (size_t i = 0; i < BATCH_LINES; i++)
        free(batch.lines[i].text);
}

bool visit_json_lines(const char *path, FILE *file, size_t first_line, visit_line_fn *visit, void *context,
                      struct tri_error *error) {
    struct reader reader = {
        .file = file, .next_line = first_line, .visit = visit, .context = context, .error = error};
    reader.buffer = memset(report_allocate_zeroed(BUFFER_BYTES, 1), '\n', BUFFER_BYTES);
    tri_lock_init(&reader.lock);
    json_object_seed(0); /* Seeds Jansson's hash function before the threads can race to do so. */

    struct tri_thread threads[MAX_PARSER_THREADS];
    struct tri_error ignored_error; /* If a thread fails to start, the others do its work. */
    size_t thread_count = 0;
    for (const size_t max_threads = tri_min(tri_machine().cpus - 1, MAX_PARSER_THREADS);
         thread_count < max_threads &&
         tri_thread_start(&threads[thread_count], "parser", process_batches, &reader, &ignored_error);)
        thread_count++;
    process_batches(&reader);
    while (thread_count)
        tri_thread_join(&threads[--thread_count]);
    const bool succeeded = !reader.visit_failed &&
                           (!reader.is_too_long ||
                            tri_fail(error, TRI_BAD_INPUT, "'%s' is damaged: line %zu is longer than %zu MiB",
                                     path, reader.next_line, MAX_LINE_BYTES / TRI_MIB));
    free(reader.buffer);
    errno = reader.read_errno;
    return succeeded;
}
