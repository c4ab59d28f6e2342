#include "heaps.h"

#include <stdlib.h>

bool set_default_heap_size(struct tri_options *options, size_t size_bytes, struct tri_error *error) {
    return tri_options_size_heap(options) ||
           (tri_options_set_default(options, "MinHeapSize", size_bytes, error) &&
            tri_options_set_default(options, "InitialHeapSize", size_bytes, error) &&
            tri_options_set_default(options, "MaxHeapSize", size_bytes, error));
}

/* The heap is corrupt and the world is stopped, so an orderly shutdown is impossible. */
static void exit_on_violation(void *, const struct tri_event *event) {
    if (event->kind != TRI_EVENT_VIOLATION)
        return;
    fflush(nullptr);
    fprintf(stderr, "tricolor: %s\n", event->text);
    tri_remove_perf_data();
    _Exit(TRI_VIOLATION);
}

struct tri_heap *create_monitored_heap(const struct tri_options *options, struct tri_error *error) {
    static struct tri_listener listener = {.hear = exit_on_violation};
    struct tri_heap *const heap = tri_heap_create_with(options, error);
    if (heap)
        tri_heap_listen(heap, &listener);
    return heap;
}
