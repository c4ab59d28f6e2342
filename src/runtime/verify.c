#include "runtime/verify.h"

#include "runtime/heap.h"

#include <inttypes.h>

struct verifier {
    struct tri_heap *heap;
    uint8_t *mark_bits; /* One bit for each heap word. */
    tri_ref *stack;     /* It has one element for each heap word, but only the used part becomes resident. */
    size_t depth;
    tri_ref source; /* The object whose slots are being visited, or null for roots. */
    bool is_valid;
    struct tri_error *error;
};

bool tri_is_allocated(const struct tri_heap *heap, tri_ref object) {
    if (tri_range_contains(heap->pinned_space, object.bits))
        return tri_is_valid_header(heap, tri_header_at(heap->objects, object));
    return !tri_is_null(object) && heap->collector->is_allocated(heap->collector_state, object);
}

bool tri_is_remembered(const struct tri_heap *heap, const tri_slot *slot, tri_ref target) {
    return !heap->collector->is_remembered || tri_range_contains(heap->pinned_space, target.bits) ||
           !tri_range_contains(tri_range(heap->pinned_space.end, heap->extent_words),
                               tri_get_slot_word(heap->objects, slot)) ||
           heap->collector->is_remembered(heap->collector_state, slot, target);
}

/* Returns why the edge in `slot` is invalid, as the end of a sentence about its target; or null if it is
 * valid. */
static const char *find_edge_error(const struct verifier *verifier, const tri_slot *slot, tri_ref value) {
    const struct tri_heap *const heap = verifier->heap;
    if ((value.bits & ~tri_heap_get_colour_mask(heap)) >= heap->extent_words)
        return "is outside the heap";
    const tri_ref target = tri_heap_locate_object(heap, value);
    if (!tri_is_allocated(heap, target))
        return "is not allocated";
    const tri_header header = tri_header_at(heap->objects, target);
    if (header.bits & TRI_STATE_MASK)
        return "is still forwarded";
    if (!tri_is_valid_header(heap, header) ||
        (tri_get_header_type(header) == TRI_TYPE_PLACEHOLDER && !tri_is_null(verifier->source)))
        return "has no valid header";
    if (tri_size_words(heap->objects, header) > heap->extent_words - target.bits)
        return "runs past the end of the heap";
    if (!tri_is_remembered(heap, slot, target))
        return "a partial collection would miss, since the edge is not remembered";
    return nullptr;
}

static bool report_invalid_edge(const struct verifier *verifier, const tri_slot *slot, tri_ref target,
                                const char *reason) {
    const struct tri_objects objects = verifier->heap->objects;
    const tri_ref source = verifier->source;
    if (tri_is_null(source))
        return tri_fail(verifier->error, TRI_VIOLATION, "a root refers to word %" PRIu64 ", which %s",
                        (uint64_t)target.bits, reason);
    return tri_fail(verifier->error, TRI_VIOLATION,
                    "slot %td of the %s at word %" PRIu64 " refers to word %" PRIu64 ", which %s",
                    slot - tri_get_first_slot(objects, source),
                    tri_get_type_info(objects, tri_header_at(objects, source))->name, (uint64_t)source.bits,
                    (uint64_t)target.bits, reason);
}

static void verify_slot(void *context, tri_slot *slot) {
    struct verifier *const verifier = context;
    const tri_ref value = tri_slot_read(slot);
    if (!verifier->is_valid || tri_is_null(value))
        return;
    const char *const reason = find_edge_error(verifier, slot, value);
    if (reason) {
        verifier->is_valid = report_invalid_edge(verifier, slot, value, reason);
        return;
    }
    const tri_ref target = tri_heap_locate_object(verifier->heap, value);
    const uint8_t bit = (uint8_t)(1U << target.bits % 8);
    if (!(verifier->mark_bits[target.bits / 8] & bit)) {
        verifier->mark_bits[target.bits / 8] |= bit;
        verifier->stack[verifier->depth++] = target;
    }
}

static size_t get_stack_bytes(const struct tri_heap *heap) {
    return heap->extent_words * sizeof(tri_ref);
}

static bool reserve_scratch_pages(const struct tri_heap *heap, struct tri_pages *scratch,
                                  struct tri_error *error) {
    return tri_pages_reserve(scratch, get_stack_bytes(heap) + heap->extent_words / 8 + 1, 0, "verification",
                             error);
}

bool tri_verifier_init(struct tri_heap *heap, struct tri_error *error) {
    return !(heap->should_verify_before || heap->should_verify_after ||
             heap->metrics.measures_floating_garbage) ||
           reserve_scratch_pages(heap, &heap->verifier_pages, error);
}

bool tri_verify_reachable_objects(struct tri_heap *heap, struct tri_reachability *reachability,
                                  struct tri_error *error) {
    struct tri_pages scratch = heap->verifier_pages;
    if (!scratch.start && !reserve_scratch_pages(heap, &scratch, error))
        return false;
    struct verifier verifier = {.heap = heap,
                                .mark_bits = (uint8_t *)scratch.start + get_stack_bytes(heap),
                                .stack = (tri_ref *)scratch.start,
                                .is_valid = true,
                                .error = error};
    struct tri_root_cursor roots = {.scope = TRI_ALL_ROOTS};
    tri_scan_roots(heap, &roots, verify_slot, &verifier);
    *reachability = (struct tri_reachability){};
    while (verifier.is_valid && verifier.depth) {
        verifier.source = verifier.stack[--verifier.depth];
        const tri_header header = tri_header_at(heap->objects, verifier.source);
        reachability->reachable_words += tri_size_words(heap->objects, header);
        if (heap->metrics.measures_floating_garbage && heap->collector->colour &&
            heap->collector->colour(heap->collector_state, verifier.source) > TRI_WHITE)
            reachability->marked_words += tri_size_words(heap->objects, header);
        tri_scan_object(heap->objects, verifier.source, header, verify_slot, &verifier);
    }
    (heap->verifier_pages.start ? tri_pages_discard : tri_pages_release)(scratch);
    return verifier.is_valid;
}
