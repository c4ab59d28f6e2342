#include "join.h"

#include "request.h"
#include "run_result.h"

#include "common/files.h"

struct line_reader {
    struct arena *arena;
    const struct plan *plan;
    const char *configuration_name; /* Null to name the configuration after each line's collector. */
    const char *location;           /* FILE:LINE of the current line, for error messages. */
    struct joined_line_list *lines;
    struct tri_error *error;
};

static bool check_setting(const struct line_reader *reader, const char *name, size_t actual,
                          size_t expected) {
    return actual == expected ||
           tri_fail(reader->error, TRI_BAD_INPUT, "%s: its %s is %zu, and the comparison's is %zu",
                    reader->location, name, actual, expected);
}

static bool check_same_work(const struct line_reader *reader, const struct run_result *result) {
    const struct plan *const plan = reader->plan;
    if (!check_setting(reader, "scale", result->scale, plan->scale) ||
        !check_setting(reader, "length", result->length, plan->length) ||
        !check_setting(reader, "seed", result->seed, plan->seed))
        return false;
    if (!has_workload(plan, result->workload))
        return tri_fail(reader->error, TRI_BAD_INPUT, "%s: the comparison has no workload '%s'",
                        reader->location, result->workload);
    return contains_count(plan->thread_counts, result->thread_count) ||
           tri_fail(reader->error, TRI_BAD_INPUT, "%s: the comparison has no runs with %zu threads",
                    reader->location, result->thread_count);
}

static bool add_line(const struct line_reader *reader, json_t *line) {
    struct decoder decoder = {.arena = reader->arena};
    const struct run_result *const result = decode_run_result(&decoder, line, SOURCE_HOTSPOT);
    if (decoder.invalid_key)
        return tri_fail(reader->error, TRI_BAD_INPUT, "%s: not a line from scripts/hotspot: '%s': %s",
                        reader->location, decoder.invalid_key, decoder.reason);
    if (has_member(line, "phases"))
        return tri_fail(reader->error, TRI_BAD_INPUT,
                        "%s: this line is from 'tricolor run', not from scripts/hotspot", reader->location);
    const char *const name = reader->configuration_name
                                 ? reader->configuration_name
                                 : format_string(reader->arena, "hotspot-%s", result->collector);
    if (!check_same_work(reader, result) || !validate_name("--join", name, reader->error))
        return false;
    if (has_configuration(reader->plan, name))
        return tri_fail(reader->error, TRI_BAD_INPUT,
                        "--join: the comparison already has a configuration '%s'", name);
    APPEND_ITEM(reader->arena, *reader->lines, (struct joined_line){name, retain_json(reader->arena, line)});
    return true;
}

/* Parses consecutive JSON objects. An object may span lines, and concatenated files may each have a BOM. */
static bool parse_lines(struct line_reader *reader, const char *path, const char *text) {
    size_t line_number = 1;
    for (const char *next = text;;) {
        next = skip_utf8_bom(next + strspn(next, " \t\r\n"));
        for (; text < next; text++)
            line_number += *text == '\n';
        if (!*next)
            return true;
        reader->location = format_string(reader->arena, "%s:%zu", path, line_number);
        json_error_t syntax_error;
        json_auto_t *line = json_loads(next, JSON_DISABLE_EOF_CHECK, &syntax_error);
        if (!line)
            return tri_fail(reader->error, TRI_BAD_INPUT, "%s: not a line from scripts/hotspot: %s",
                            reader->location, syntax_error.text);
        if (!add_line(reader, line))
            return false;
        next += syntax_error.position; /* After a success, this is the number of bytes parsed. */
    }
}

bool read_joined_lines(struct arena *arena, const struct plan *plan, const char *source,
                       struct joined_line_list *lines, struct tri_error *error) {
    const char *const separator = strstr(source, "=@");
    const char *const path = separator ? separator + strlen("=@") : source;
    SCOPED_BYTE_BUFFER(content);
    if (!read_regular_file(path, &content, error))
        return false;
    if (strlen(content.data) != content.size)
        return tri_fail(error, TRI_BAD_INPUT, "%s is UTF-16 or binary; save it as UTF-8", path);
    struct line_reader reader = {.arena = arena, .plan = plan, .lines = lines, .error = error};
    if (separator)
        reader.configuration_name = copy_bytes(arena, source, (size_t)(separator - source));
    const size_t initial_count = lines->count;
    if (!parse_lines(&reader, path, content.data))
        return false;
    return lines->count > initial_count ||
           tri_fail(error, TRI_BAD_INPUT, "%s is empty; expected lines from scripts/hotspot", path);
}
