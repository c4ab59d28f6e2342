/* The runtime's support for collectors whose slots do not contain an object's location directly: those that
 * use handles, and those that colour slots. */
#include "runtime/heap.h"

void tri_heap_use_handles(struct tri_heap *heap, tri_slot *handles) {
    heap->handles = handles;
}

const tri_slot *tri_heap_get_handles(const struct tri_heap *heap) {
    return heap->handles;
}

tri_bits tri_heap_get_colour_mask(const struct tri_heap *heap) {
    return (tri_bits) ~((tri_bits)-1 >> heap->collector->slot_bits);
}

tri_ref tri_heap_locate_object(const struct tri_heap *heap, tri_ref value) {
    if (heap->collector->locate)
        return heap->collector->locate(heap->collector_state, value);
    return tri_ref_at(heap->handles ? heap->handles[value.bits].bits : value.bits);
}

tri_bits tri_heal_slow(struct tri_mutator *m, const tri_slot *slot, tri_bits value) {
    return m->heap->collector->heal(m->heap->collector_state, m, (tri_slot *)slot, tri_ref_at(value)).bits;
}

tri_ref tri_heap_heal_slot(struct tri_heap *heap, tri_slot *slot, tri_ref value) {
    return heap->collector->heal(heap->collector_state, nullptr, slot, value);
}
