/* Maps code addresses of the running process to source lines, through elfutils' libdw. The stress tool and
 * libtricolor-debug.a use it for their reports. Only one thread at a time may call these functions. */
#ifndef TRICOLOR_DEBUG_SYMBOLIZER_H
#define TRICOLOR_DEBUG_SYMBOLIZER_H

#include <tricolor/base.h>

/* A function's activation, which may be inlined. The strings stay valid until the process exits. */
struct tri_frame {
    const char *file;     /* Null if the code has no debugging information. */
    const char *function; /* Empty if the name is unknown. */
    int line;
};

/* Returns whether to continue with the next frame. */
typedef bool tri_frame_visitor(void *context, const struct tri_frame *frame);

/* Visits the functions that are inlined at `pc`, innermost first, and then the one that contains them.
 * Returns false if `visit` did. */
bool tri_visit_frames_at(uintptr_t pc, tri_frame_visitor *visit, void *context);

/* Visits the frames of the calling thread's stack, starting with the caller's. */
void tri_visit_stack_frames(tri_frame_visitor *visit, void *context);

#endif
