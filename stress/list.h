/* Growable arrays for the stress tool's bookkeeping. A zero-initialised list is empty. */
#ifndef STRESS_LIST_H
#define STRESS_LIST_H

#include <tricolor/base.h>

#include <stdlib.h>
#include <string.h>

#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

static inline void *list_ensure_capacity(void *items, size_t *capacity, size_t count, size_t item_bytes) {
    if (count <= *capacity)
        return items;
    *capacity = 2 * count + 16;
    void *const resized = realloc(items, *capacity * item_bytes);
    TRI_CHECK(resized, "the stress tool cannot allocate %zu list items of %zu bytes", *capacity, item_bytes);
    return resized;
}

#define LIST_RESERVE(list, min_capacity) \
    ((list).items = list_ensure_capacity((list).items, &(list).capacity, min_capacity, sizeof *(list).items))

/* Appends an uninitialised item, and evaluates to that item as an lvalue. */
#define LIST_ADD(list) (*(LIST_RESERVE(list, (list).count + 1), &(list).items[(list).count++]))

/* Appends zeroed items until the list has at least `min_count`. */
#define LIST_EXTEND(list, min_count)                                                                  \
    for (const size_t min_count_ = (min_count); (list).count < min_count_; (list).count = min_count_) \
    LIST_RESERVE(list, min_count_),                                                                   \
        memset((list).items + (list).count, 0, (min_count_ - (list).count) * sizeof *(list).items)

#endif
