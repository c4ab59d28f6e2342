#include <tricolor/toolkit/vector.h>

static constexpr size_t INITIAL_CAPACITY = TRI_BATCH(256, 4);

/* A higher limit saves a few reallocations in each collection, but retains more memory between collections.
 */
static constexpr size_t MAX_RETAINED_CAPACITY = TRI_BATCH(32768, 32);

bool tri_vector_grow(struct tri_vector *vector, struct tri_heap *heap, size_t max_capacity) {
    const size_t capacity = tri_min(tri_max(2 * vector->capacity, INITIAL_CAPACITY), max_capacity);
    uint64_t *const items = capacity > vector->capacity
                                ? tri_resize_metadata(heap, vector->items, capacity * sizeof *items)
                                : nullptr;
    if (!items)
        return false;
    vector->items = items;
    vector->capacity = capacity;
    return true;
}

void tri_vector_reset(struct tri_vector *vector, struct tri_heap *heap) {
    vector->count = 0;
    if (vector->capacity > MAX_RETAINED_CAPACITY)
        tri_vector_free(vector, heap);
}

void tri_vector_free(struct tri_vector *vector, struct tri_heap *heap) {
    tri_free_metadata(heap, vector->items);
    *vector = (struct tri_vector){};
}
