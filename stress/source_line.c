#include "source_line.h"

#include "debug/symbolizer.h"

#include <stdio.h>
#include <string.h>

static const char *strip_source_root(const char *file) {
    for (const char *const *root = source_roots; *root; root++)
        if (strncmp(file, *root, strlen(*root)) == 0)
            return file + strlen(*root);
    return file;
}

static bool is_stress_tool_file(const char *file) {
    return strncmp(file, "stress/", 7) == 0 && strncmp(file, "stress/scenarios/", 17) != 0;
}

static bool is_header_file(const char *file) {
    return file[strlen(file) - 1] == 'h';
}

static struct source_line format_frame(const struct tri_frame *frame) {
    struct source_line formatted;
    snprintf(formatted.text, sizeof formatted.text, "%s:%d %s", strip_source_root(frame->file), frame->line,
             frame->function);
    return formatted;
}

/* Visits the inlined frames from the innermost outwards, until one is outside a header. */
static bool choose_frame(void *context, const struct tri_frame *frame) {
    if (!frame->file || is_stress_tool_file(strip_source_root(frame->file)))
        return false;
    *(struct source_line *)context = format_frame(frame);
    return is_header_file(frame->file);
}

struct source_line find_source_line(uint32_t code_offset) {
    struct source_line line = {""};
    if (code_offset)
        tri_visit_frames_at((uintptr_t)__executable_start + code_offset - 1, choose_frame, &line);
    return line;
}

struct backtrace {
    struct source_line *lines;
    size_t count;
    size_t max_count;
    bool is_in_header; /* Whether the last line is in a header. */
};

/* Skips the C library's frames, which have relative paths or none. Of consecutive frames in headers, only the
 * outermost is kept. */
static bool add_frame(void *context, const struct tri_frame *frame) {
    struct backtrace *const backtrace = context;
    if (!frame->file || frame->file[0] != '/' || is_stress_tool_file(strip_source_root(frame->file)) ||
        strcmp(frame->function, "tri_report_precondition_failure") == 0)
        return true;
    backtrace->count -= backtrace->is_in_header && is_header_file(frame->file);
    backtrace->is_in_header = is_header_file(frame->file);
    backtrace->lines[backtrace->count++] = format_frame(frame);
    return backtrace->count < backtrace->max_count;
}

size_t get_backtrace(struct source_line *lines, size_t max_count) {
    struct backtrace backtrace = {lines, 0, max_count, false};
    tri_visit_stack_frames(add_frame, &backtrace);
    return backtrace.count;
}
