/* The probes of the checked build, for an embedder's program that links libtricolor-debug.a without the
 * stress tool. They inject no fault and record no coverage. A failed precondition is reported with a stack
 * trace. */
#include "debug/symbolizer.h"

#include <tricolor/checked.h>
#include <tricolor/mutator.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static constexpr unsigned MAX_FRAMES = 8;

bool tri_probe_fault(const char *) {
    return false;
}

bool tri_probe_failpoint(void) {
    return false;
}

void tri_probe_site(const struct tri_site *) {
}

void tri_probe_milestone(struct tri_heap *, enum tri_milestone) {
}

struct stack_trace {
    const char *api_function; /* The outermost library function visited so far. */
    unsigned printed_count;
};

/* The error is in the innermost frame outside the library. The trace stops at a frame with no line
 * information, because the frames beyond it would be misleading. */
static bool print_frame(void *context, const struct tri_frame *frame) {
    struct stack_trace *const trace = context;
    if (!frame->file)
        return false;
    if (!trace->printed_count &&
        (strncmp(frame->function, "tri_", 4) == 0 || strstr(frame->file, TRI_LIBRARY_SOURCES))) {
        trace->api_function = frame->function;
        return true;
    }
    if (trace->printed_count++)
        fprintf(stderr, "  from %s:%d in %s\n", frame->file, frame->line, frame->function);
    else
        fprintf(stderr, "  at %s:%d in %s, calling %s\n", frame->file, frame->line, frame->function,
                trace->api_function);
    return trace->printed_count < MAX_FRAMES && strcmp(frame->function, "main") != 0;
}

/* Overrides the runtime's definition, which can report only a line in the library. */
void tri_report_precondition_failure(const char *message) {
    fflush(stdout);
    flockfile(stderr); /* Never unlocked, so that only one thread prints a report. */
    fprintf(stderr, "tricolor: %s\n", message);
    struct stack_trace trace = {.api_function = "the library"};
    tri_visit_stack_frames(print_frame, &trace);
    if (!trace.printed_count)
        fputs("  compile with -g to see where\n", stderr);
    abort();
}
