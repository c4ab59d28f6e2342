/* Heap creation, shared by `run` and `demo`. */
#ifndef TRICOLOR_CLI_HEAPS_H
#define TRICOLOR_CLI_HEAPS_H

#include <tricolor/heap.h>

/* Fixes the heap size at `size_bytes`, unless an option already sets a heap size. */
[[nodiscard]] bool set_default_heap_size(struct tri_options *options, size_t size_bytes,
                                         struct tri_error *error);

/* Creates a heap whose verification failures exit the process with TRI_VIOLATION. The listener is static, so
 * only one such heap may exist at a time. */
struct tri_heap *create_monitored_heap(const struct tri_options *options, struct tri_error *error);

#endif
