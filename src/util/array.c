#include "util/array.h"

#include "util/error.h"

#include <stdlib.h>

void *tri_resize_array(void *array, size_t count, size_t item_bytes) {
    void *const resized = reallocarray(array, count, item_bytes);
    if (!resized)
        tri_exit_native_memory("a list");
    return resized;
}

void *tri_grow_array(void *array, size_t count, size_t item_bytes) {
    const bool has_space = array && (count & (count - 1)) != 0;
    return has_space ? array : reallocarray(array, tri_max(2 * count, 1), item_bytes);
}
