/* Records the intervals in which a heap's mutators could not run: safepoints and per-thread stalls. */
#ifndef TRICOLOR_ANALYSIS_STALL_LOG_H
#define TRICOLOR_ANALYSIS_STALL_LOG_H

#include "utilisation.h"

#include <tricolor/heap.h>

/* Only `listener` writes the other fields while the heap exists, and the heap serialises calls to it. */
struct stall_log {
    struct tri_listener listener;
    struct stall_interval *items;
    size_t count;
    size_t capacity;
    bool is_incomplete; /* `items` could not grow, so later stalls are missing. */
};

void start_stall_log(struct stall_log *log, struct tri_heap *heap);

/* Computes `curve` over `run` and frees the log. Call it after the heap is destroyed. Returns false, and a
 * curve with no windows, if the log is incomplete or memory runs out. */
bool finish_stall_log(struct stall_log *log, struct interval run, struct utilisation *curve);

#endif
