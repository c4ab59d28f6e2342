/* Selecting, decorating and buffering the lines of one output. */
#include "telemetry/log_output.h"

#include "platform/process.h"
#include "platform/write_guard.h"
#include "util/text.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

bool tri_log_outputs_configure(struct tri_log_output **outputs, const struct tri_log_spec *spec) {
    while (*outputs && ((*outputs)->spec.target != spec->target ||
                        !tri_is_same_string((*outputs)->spec.path, spec->path)))
        outputs = &(*outputs)->next;
    const bool is_new = !*outputs;
    if (is_new)
        *outputs = calloc(1, sizeof **outputs);
    struct tri_log_output *output = *outputs;
    struct tri_log_selector *selectors =
        output ? reallocarray(output->selectors, output->selector_count + spec->selector_count,
                              sizeof *selectors)
               : nullptr;
    if (!selectors)
        return false;
    const struct tri_log_rotation earlier_rotation = is_new ? spec->rotation : output->spec.rotation;
    output->spec = *spec;
    if (!spec->has_file_count)
        output->spec.rotation.file_count = earlier_rotation.file_count;
    if (!spec->has_file_bytes)
        output->spec.rotation.file_bytes = earlier_rotation.file_bytes;
    output->selectors = selectors;
    for (size_t i = 0; i < spec->selector_count; i++)
        selectors[output->selector_count++] = spec->selectors[i];
    return true;
}

void tri_log_outputs_close(struct tri_log_output **outputs) {
    while (*outputs) {
        struct tri_log_output *output = *outputs;
        *outputs = output->next;
        if (output->pending) {
            tri_log_output_flush(output);
            fclose(output->pending);
        }
        tri_log_file_close(&output->file);
        free(output->buffer);
        free(output->selectors);
        free(output);
    }
}

bool tri_log_output_open(struct tri_log_output *output, FILE *console, struct tri_error *error) {
    tzset(); /* Otherwise the first date would read the time zone file, possibly in a pause. */
    output->pending = open_memstream(&output->buffer, &output->buffer_bytes);
    if (!output->pending)
        return tri_fail_native_memory(error);
    if (output->spec.target == TRI_LOG_TO_FILE)
        return tri_log_file_open(&output->file, output->spec.path, output->spec.rotation, error);
    output->stream = output->spec.target == TRI_LOG_TO_STDERR ? stderr : console;
    return true;
}

bool tri_log_output_has_enabled_selector(const struct tri_log_output *output) {
    for (size_t i = 0; i < output->selector_count; i++)
        if (output->selectors[i].level != TRI_LOG_OFF)
            return true;
    return false;
}

bool tri_log_output_is_enabled(const struct tri_log_output *output, enum tri_log_level level,
                               const char *tags) {
    for (size_t i = output->selector_count; i-- > 0;)
        if (tri_log_selector_matches(&output->selectors[i], tags))
            return level >= output->selectors[i].level;
    return false;
}

static int print_date(FILE *out, struct tm *(*convert_time)(const time_t *, struct tm *)) {
    const uint64_t ms = tri_wall_clock_ns() / TRI_NS_PER_MS;
    const time_t seconds = (time_t)(ms / 1000);
    struct tm fields;
    char date[32];
    char zone[8];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", convert_time(&seconds, &fields));
    strftime(zone, sizeof zone, "%z", &fields);
    return fprintf(out, "%s.%03" PRIu64 "%s", date, ms % 1000, zone);
}

static int print_host(FILE *out) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host);
    return fprintf(out, "%s", host);
}

/* Returns the printed width, or a negative value on failure. */
static int print_decoration(FILE *out, enum tri_decorator decorator, const struct tri_log_line *line) {
    switch (decorator) {
    case TRI_DECORATOR_TIME:
        return print_date(out, localtime_r);
    case TRI_DECORATOR_UTCTIME:
        return print_date(out, gmtime_r);
    case TRI_DECORATOR_UPTIME:
        return fprintf(out, "%" PRIu64 ".%03" PRIu64 "s", line->uptime_ns / TRI_NS_PER_S,
                       line->uptime_ns / TRI_NS_PER_MS % 1000);
    case TRI_DECORATOR_TIMEMILLIS:
        return fprintf(out, "%" PRIu64 "ms", tri_wall_clock_ns() / TRI_NS_PER_MS);
    case TRI_DECORATOR_UPTIMEMILLIS:
        return fprintf(out, "%" PRIu64 "ms", line->uptime_ns / TRI_NS_PER_MS);
    case TRI_DECORATOR_TIMENANOS:
        return fprintf(out, "%" PRIu64 "ns", line->time_ns);
    case TRI_DECORATOR_UPTIMENANOS:
        return fprintf(out, "%" PRIu64 "ns", line->uptime_ns);
    case TRI_DECORATOR_HOSTNAME:
        return print_host(out);
    case TRI_DECORATOR_PID:
        return fprintf(out, "%d", tri_get_process_id());
    case TRI_DECORATOR_TID:
        return fprintf(out, "%d", tri_thread_id());
    case TRI_DECORATOR_LEVEL:
        return fprintf(out, "%s", tri_log_level_names[line->level]);
    default:
        return fprintf(out, "%s", line->tags);
    }
}

void tri_log_output_add_line(struct tri_log_output *output, const struct tri_log_line *line) {
    for (enum tri_decorator decorator = 0; decorator < TRI_DECORATOR_COUNT; decorator++) {
        if (!(output->spec.decorators & 1U << decorator))
            continue;
        output->is_out_of_memory |= fputc('[', output->pending) == EOF;
        const int width = print_decoration(output->pending, decorator, line);
        if (width > output->widths[decorator])
            output->widths[decorator] = width;
        output->is_out_of_memory |=
            width < 0 || fprintf(output->pending, "%*s]", output->widths[decorator] - width, "") < 0;
    }
    output->is_out_of_memory |=
        fprintf(output->pending, "%s%s\n", output->spec.decorators ? " " : "", line->text) < 0;
}

static bool write_buffer(struct tri_log_output *output, size_t length) {
    if (output->is_out_of_memory) {
        errno = ENOMEM;
        return false;
    }
    if (!output->stream)
        return tri_log_file_write(&output->file, output->buffer, length);
    return fwrite(output->buffer, 1, length, output->stream) == length && fflush(output->stream) == 0;
}

static void write_buffer_or_warn(struct tri_log_output *output) {
    TRI_GUARD_WRITES();
    output->has_failed = !write_buffer(output, output->buffer_bytes);
    if (output->has_failed)
        fprintf(stderr, "Tricolor warning: The log to %s stops here: %s\n",
                output->stream ? "the console" : output->file.path, strerror(errno));
}

void tri_log_output_flush(struct tri_log_output *output) {
    fflush(output->pending);
    if (output->buffer_bytes > 0 && !output->has_failed)
        write_buffer_or_warn(output);
    fseek(output->pending, 0, SEEK_SET);
}
