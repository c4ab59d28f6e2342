/* A growable array of 64-bit integers in the heap's native memory. */
#ifndef TRICOLOR_TOOLKIT_VECTOR_H
#define TRICOLOR_TOOLKIT_VECTOR_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* A zeroed vector is empty. It is not thread-safe. */
struct tri_vector {
    uint64_t *items; /* Null if `capacity` is 0. */
    size_t count;    /* Items in use. */
    size_t capacity; /* Items allocated. */
};

/* Doubles the capacity, up to `max_capacity`. Returns false if the capacity is already `max_capacity`, or if
 * memory is exhausted. */
TRI_NODISCARD bool tri_vector_grow(struct tri_vector *vector, struct tri_heap *heap, size_t max_capacity);

/* Appends `item`. Returns false if memory is exhausted. */
TRI_INLINE bool tri_vector_push(struct tri_vector *vector, struct tri_heap *heap, uint64_t item) {
    if (TRI_UNLIKELY(vector->count == vector->capacity) && !tri_vector_grow(vector, heap, SIZE_MAX))
        return false;
    vector->items[vector->count++] = item;
    return true;
}

/* Empties the vector, and frees its memory if the capacity is large. */
void tri_vector_reset(struct tri_vector *vector, struct tri_heap *heap);

/* Empties the vector and frees its memory. */
void tri_vector_free(struct tri_vector *vector, struct tri_heap *heap);

TRI_END_DECLS

#endif
