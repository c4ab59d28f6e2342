/* The report's threaded reader of lines finds the same objects, in the same order, as a plain loop. */
#include "fuzz/fuzz.h"

#include "report/json_lines.h"

/* The input is repeated until it has this many lines, which is several batches, or this many bytes. */
enum { LINES = 600, MAX_BYTES = 1 << 16 };

struct reference_reader {
    const char *rest;
    const char *end;
    size_t line;
    size_t non_object_count; /* lines that are not objects */
};

static size_t get_trimmed_length(const char *text, size_t length, const char *trailing) {
    while (length && text[length - 1] && strchr(trailing, text[length - 1]))
        length--;
    return length;
}

/* Moves past the next line that is not blank. Returns false if there is none. */
static bool read_next_line(struct reference_reader *reader, json_t **value) {
    while (reader->rest < reader->end) {
        const char *const line = reader->rest;
        const char *const newline = memchr(line, '\n', (size_t)(reader->end - line));
        reader->rest = newline ? newline + 1 : reader->end;
        reader->line++;
        const size_t length = (size_t)(reader->rest - line);
        if (get_trimmed_length(line, length, " \t\r\n")) {
            *value = json_loadb(line, get_trimmed_length(line, length, ",] \t\r\n"), 0, nullptr);
            return true;
        }
    }
    return false;
}

static bool check_line(void *context, size_t line, json_t *value, struct tri_error *) {
    struct reference_reader *const reader = context;
    json_auto_t *expected = nullptr;
    TRI_CHECK(read_next_line(reader, &expected) && reader->line == line, "line %zu is out of order", line);
    TRI_CHECK(json_is_object(value) ? json_equal(value, expected) : !json_is_object(expected),
              "line %zu is misread", line);
    reader->non_object_count += !json_is_object(value);
    return true;
}

bool fuzz_parse(char *text, size_t length, struct tri_error *error) {
    static char repeated[MAX_BYTES];
    size_t size = 0;
    for (size_t lines = 0; length && lines < LINES && size < MAX_BYTES; size++) {
        repeated[size] = text[size % length];
        lines += repeated[size] == '\n';
    }
    fuzz_write_file("repeated", repeated, size);
    FILE *const file = fopen("repeated", "re");
    struct reference_reader reader = {.rest = repeated, .end = repeated + size};
    TRI_CHECK(file && visit_json_lines("repeated", file, 1, check_line, &reader, error),
              "the lines cannot be read");
    fclose(file);
    json_auto_t *more = nullptr;
    TRI_CHECK(!read_next_line(&reader, &more), "line %zu is left out", reader.line);
    return !reader.non_object_count || tri_fail(error, TRI_BAD_INPUT, "a line is not an object");
}
