/* Formats events as the lines of JDK 11's log.
 *
 * Lines that are logged while the world is stopped are only buffered, so that no pause includes I/O. The
 * stream's lock guards struct tri_log, since the stream delivers one event at a time. */
#include "telemetry/log.h"

#include "platform/clock.h"
#include "telemetry/log_output.h"
#include "util/text.h"

#include <tricolor/platform.h>

#include <inttypes.h>
#include <stdlib.h>

static constexpr size_t LINE_BYTES = 2048;
static constexpr size_t MAX_CONCURRENT_DEPTH = 8;

struct tri_log {
    struct tri_listener listener;
    struct tri_log_output *outputs;
    uint64_t opened_ns;
    uint64_t resumed_ns; /* When the mutators last resumed. */
    uint64_t latest_ns;  /* The latest timestamp of any line. */
    bool is_world_stopped;

    /* The process's CPU time when each open span began. */
    bool logs_cpu_time;
    struct tri_process_usage pause_usage;
    struct tri_process_usage concurrent_usage[MAX_CONCURRENT_DEPTH];
    size_t concurrent_depth;
};

static bool is_enabled(const struct tri_log *log, enum tri_log_level level, const char *tags) {
    for (const struct tri_log_output *output = log->outputs; output; output = output->next)
        if (tri_log_output_is_enabled(output, level, tags))
            return true;
    return false;
}

TRI_PRINTF(5, 6)
static void log_line(struct tri_log *log, const struct tri_event *event, enum tri_log_level level,
                     const char *tags, const char *format, ...) {
    if (!is_enabled(log, level, tags))
        return;
    char text[LINE_BYTES];
    size_t length = 0;
    const bool is_safepoint_span = event->kind <= TRI_EVENT_END && event->span == TRI_SPAN_SAFEPOINT;
    if (event->gc.number >= 0 && !is_safepoint_span)
        length = (size_t)snprintf(text, sizeof text, "GC(%" PRId64 ") ", event->gc.number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof text - length, format, arguments);
    va_end(arguments);

    /* Threads read the clock before they acquire the stream's lock, so events can arrive out of order. Log
     * parsers reject a timestamp that decreases. */
    log->latest_ns = tri_max(log->latest_ns, event->time_ns);
    const struct tri_log_line line = {log->latest_ns, log->latest_ns - log->opened_ns, level, tags, text};
    for (struct tri_log_output *output = log->outputs; output; output = output->next)
        if (tri_log_output_is_enabled(output, level, tags))
            tri_log_output_add_line(output, &line);
}

/* Returns 0 if `end_ns` precedes `start_ns`, as when a safepoint is requested before the end of the previous
 * one has been reported. */
static double get_seconds_between(uint64_t start_ns, uint64_t end_ns) {
    return end_ns > start_ns ? (double)(end_ns - start_ns) / (double)TRI_NS_PER_S : 0;
}

static double get_duration_seconds(const struct tri_event *event) {
    return get_seconds_between(event->start_ns, event->time_ns);
}

/* Records the CPU time in `start` when a span begins, and logs the difference when it ends. */
static void log_cpu_time(struct tri_log *log, const struct tri_event *event,
                         struct tri_process_usage *start) {
    if (!log->logs_cpu_time)
        return;
    const struct tri_process_usage now = tri_get_process_cpu_usage();
    if (event->kind == TRI_EVENT_BEGIN)
        *start = now;
    else
        log_line(log, event, TRI_LOG_INFO, "gc,cpu", "User=%.2fs Sys=%.2fs Real=%.2fs",
                 get_seconds_between(start->user_ns, now.user_ns),
                 get_seconds_between(start->system_ns, now.system_ns), get_duration_seconds(event));
}

/* Logs `title` when a span begins, and `title` with the duration when it ends. */
static void log_title(struct tri_log *log, const struct tri_event *event, enum tri_log_level level,
                      const char *tags, const char *title) {
    if (event->kind == TRI_EVENT_BEGIN)
        log_line(log, event, level, tags, "%s", title);
    else
        log_line(log, event, level, tags, "%s %.3fms", title, get_duration_seconds(event) * 1e3);
}

static void log_safepoint(struct tri_log *log, const struct tri_event *event) {
    log->is_world_stopped = event->kind == TRI_EVENT_BEGIN;
    if (log->is_world_stopped) {
        log_line(log, event, TRI_LOG_INFO, "safepoint", "Application time: %.7f seconds",
                 get_seconds_between(log->resumed_ns, event->start_ns));
        log_line(log, event, TRI_LOG_INFO, "safepoint", "Entering safepoint region: %s",
                 event->cause ? event->cause : "Unknown");
        return;
    }
    log->resumed_ns = event->time_ns;
    log_line(log, event, TRI_LOG_INFO, "safepoint", "Leaving safepoint region");
    log_line(log, event, TRI_LOG_INFO, "safepoint",
             "Total time for which application threads were stopped: %.7f seconds, "
             "Stopping threads took: %.7f seconds",
             get_duration_seconds(event), get_seconds_between(event->start_ns, event->stopped_ns));
}

static void log_pause(struct tri_log *log, const struct tri_event *event) {
    char title[256];
    snprintf(title, sizeof title, event->cause ? "%s (%s)" : "%s", event->phase->title, event->cause);
    if (event->kind == TRI_EVENT_BEGIN)
        log_line(log, event, TRI_LOG_INFO, "gc,start", "%s", title);
    else
        log_line(log, event, TRI_LOG_INFO, "gc", "%s %zuM->%zuM(%zuM) %.3fms", title,
                 event->before.used_bytes / TRI_MIB, event->after.used_bytes / TRI_MIB,
                 event->after.capacity_bytes / TRI_MIB, get_duration_seconds(event) * 1e3);
    if (event->predicted_ns)
        log_line(log, event, TRI_LOG_DEBUG, "gc,ergo", "Predicted %.3fms, took %.3fms",
                 (double)event->predicted_ns / 1e6, get_duration_seconds(event) * 1e3);
    if (!event->parent)
        log_cpu_time(log, event, &log->pause_usage);
}

static void log_concurrent_phase(struct tri_log *log, const struct tri_event *event) {
    const struct tri_phase *phase = event->phase;
    log_title(log, event, TRI_LOG_INFO, phase->tags ? phase->tags : "gc", phase->title);
    if (phase->tags)
        return;
    const size_t depth = event->kind == TRI_EVENT_BEGIN ? log->concurrent_depth++ : --log->concurrent_depth;
    if (depth < MAX_CONCURRENT_DEPTH)
        log_cpu_time(log, event, &log->concurrent_usage[depth]);
}

static void log_span(struct tri_log *log, const struct tri_event *event) {
    const struct tri_phase *phase = event->phase;
    if (event->span == TRI_SPAN_SAFEPOINT)
        log_safepoint(log, event);
    else if (event->span == TRI_SPAN_HANDSHAKE)
        log_title(log, event, TRI_LOG_DEBUG, "handshake", phase->title ? phase->title : phase->name);
    else if (!phase->title)
        return;
    else if (event->span == TRI_SPAN_PAUSE)
        log_pause(log, event);
    else if (event->span == TRI_SPAN_STEP)
        log_title(log, event, TRI_LOG_INFO, event->kind == TRI_EVENT_BEGIN ? "gc,phases,start" : "gc,phases",
                  phase->title);
    else
        log_concurrent_phase(log, event);
}

static void on_event(void *context, const struct tri_event *event) {
    struct tri_log *log = context;
    if (!log->listener.wants_notes)
        return;
    if (event->kind == TRI_EVENT_NOTE)
        log_line(log, event, event->level, event->tags, "%s", event->text);
    else if (event->kind == TRI_EVENT_WORKER)
        log_line(log, event, TRI_LOG_DEBUG, "gc,phases", "    %s (ms): %.3f, worker %u", event->phase->title,
                 (double)event->busy_ns / 1e6, event->worker);
    else if (event->kind == TRI_EVENT_VIOLATION)
        log_line(log, event, TRI_LOG_ERROR, event->tags ? event->tags : "gc,verify", "%s", event->text);
    else if (event->kind == TRI_EVENT_STALL)
        log_line(log, event, TRI_LOG_DEBUG, "gc,alloc", "Stall (%s) %.3fms", event->cause,
                 get_duration_seconds(event) * 1e3);
    else if (event->kind <= TRI_EVENT_END)
        log_span(log, event);
    if (!log->is_world_stopped || event->kind == TRI_EVENT_VIOLATION)
        for (struct tri_log_output *output = log->outputs; output; output = output->next)
            tri_log_output_flush(output);
}

static bool configure_outputs(struct tri_log *log, const char *const *specs, struct tri_error *error) {
    for (; *specs; specs++) {
        struct tri_log_spec spec;
        if (!tri_log_spec_parse(*specs, &spec, error))
            return false;
        if (spec.is_disable)
            tri_log_outputs_close(&log->outputs);
        else if (spec.selector_count > 0 && !tri_log_outputs_configure(&log->outputs, &spec))
            return tri_fail_native_memory(error);
    }
    return true;
}

static bool open_outputs(struct tri_log *log, FILE *console, struct tri_error *error) {
    for (struct tri_log_output *output = log->outputs; output; output = output->next) {
        if (!tri_log_output_open(output, console, error))
            return false;
        log->listener.wants_notes |= tri_log_output_has_enabled_selector(output);
    }
    log->logs_cpu_time = is_enabled(log, TRI_LOG_INFO, "gc,cpu");
    return true;
}

struct tri_log *tri_log_open(const char *const *specs, FILE *console, struct tri_error *error) {
    struct tri_log *log = malloc(sizeof *log);
    if (!log) {
        tri_fail_native_memory(error);
        return nullptr;
    }
    const uint64_t now_ns = tri_now_ns();
    *log = (struct tri_log){
        .listener = {.hear = on_event, .context = log}, .opened_ns = now_ns, .resumed_ns = now_ns};
    /* No file is opened until every spec has been validated. */
    if (configure_outputs(log, specs, error) && open_outputs(log, console, error))
        return log;
    tri_log_close(log);
    return nullptr;
}

struct tri_listener *tri_log_get_listener(struct tri_log *log) {
    return &log->listener;
}

void tri_log_close(struct tri_log *log) {
    if (log)
        tri_log_outputs_close(&log->outputs);
    free(log);
}
