/* Growable arrays. */
#ifndef TRICOLOR_UTIL_ARRAY_H
#define TRICOLOR_UTIL_ARRAY_H

#include <stddef.h>

/* Like reallocarray, but ends the process if native memory is exhausted. A heap must report that failure
 * instead, so the runtime does not use this function. */
[[nodiscard, gnu::returns_nonnull]] void *tri_resize_array(void *array, size_t count, size_t item_bytes);

/* Returns `array`, which has `count` items, with space for one more, or null if memory runs out. The capacity
 * doubles when `count` is a power of two, so only this function may have allocated `array`. */
[[nodiscard]] void *tri_grow_array(void *array, size_t count, size_t item_bytes);

#endif
