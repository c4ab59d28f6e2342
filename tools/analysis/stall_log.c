#include "stall_log.h"

#include <tricolor/platform.h>

#include <stdlib.h>

static constexpr size_t INITIAL_CAPACITY = 1024;
static constexpr size_t MAX_CAPACITY = 1 << 22; /* About 100 MiB of intervals. */

static void record_stall(void *context, const struct tri_event *event) {
    struct stall_log *const log = context;
    const bool is_pause = event->kind == TRI_EVENT_END && event->span == TRI_SPAN_SAFEPOINT;
    if (log->is_incomplete || !(is_pause || event->kind == TRI_EVENT_STALL))
        return;
    if (log->count == log->capacity) {
        log->capacity = tri_max(2 * log->capacity, INITIAL_CAPACITY);
        struct stall_interval *const items =
            log->capacity <= MAX_CAPACITY ? realloc(log->items, log->capacity * sizeof *items) : nullptr;
        log->is_incomplete = !items;
        if (!items)
            return;
        log->items = items;
    }
    log->items[log->count++] = (struct stall_interval){{event->start_ns, event->time_ns},
                                                       is_pause ? ALL_THREADS : (uint32_t)tri_thread_id()};
}

void start_stall_log(struct stall_log *log, struct tri_heap *heap) {
    *log = (struct stall_log){.listener = {.hear = record_stall, .context = log}};
    tri_heap_listen(heap, &log->listener);
}

bool finish_stall_log(struct stall_log *log, struct interval run, struct utilisation *curve) {
    const bool is_computed = !log->is_incomplete && compute_utilisation(curve, log->items, log->count, run);
    if (!is_computed)
        curve->window_count = 0;
    free(log->items);
    return is_computed;
}
