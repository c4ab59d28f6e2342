/* Allocation in the contiguous generations: which generation receives an object. */
#include "generations_private.h"

size_t tri_generations_get_nursery_words(const void *self) {
    return tri_bump_space_get_capacity_words(&((const struct tri_generations *)self)->young[TRI_EDEN]);
}

bool tri_generations_belongs_in_eden(const struct tri_generations *generations, size_t size_words) {
    return size_words < generations->pretenure_words &&
           size_words <= tri_generations_get_nursery_words(generations);
}

struct tri_range tri_generations_refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct tri_generations *const generations = self;
    return tri_generations_belongs_in_eden(generations, min_words)
               ? tri_bump_space_allocate(&generations->young[TRI_EDEN], min_words, max_words)
               : tri_range(0, 0);
}

static tri_ref allocate_in_eden(struct tri_generations *generations, size_t size_words) {
    return tri_ref_at(tri_generations_refill_tlab(generations, size_words, size_words).start);
}

tri_ref tri_generations_allocate(void *self, size_t size_words) {
    struct tri_generations *const generations = self;
    const tri_ref young_object = allocate_in_eden(generations, size_words);
    if (!tri_is_null(young_object) ||
        (tri_generations_belongs_in_eden(generations, size_words) && !generations->young_not_evacuated))
        return young_object;

    /* An allocation in old may have to sweep, so its time counts as an assist. */
    const uint64_t start_ns = tri_begin_assist();
    const tri_ref old_object = tri_free_space_allocate(&generations->old, size_words, TRI_WITHIN_CAPACITY);
    tri_report_assist(generations->heap, "allocation", start_ns);
    return old_object;
}

/* Initialising stores have no barrier, so the cards are dirtied in advance. No thread scans them before the
 * mutator's next safepoint, and by then the stores are complete. */
void tri_generations_on_allocated(void *self, tri_ref object, size_t size_words) {
    const struct tri_generations *const generations = self;
    if (!tri_range_contains(generations->old.reserved, object.bits))
        return;
    const tri_header header = tri_header_at(generations->objects, object);
    if (tri_needs_initial_cards(generations->objects, header) && !TRI_FAULT("init-card-deferred-too-long"))
        tri_cards_set_range(generations->cards, tri_range(object.bits, object.bits + size_words),
                            TRI_CARD_DIRTY);
}

bool tri_generations_retry_allocation(struct tri_generations *generations, struct tri_request *request) {
    request->memory = allocate_in_eden(generations, request->size_words);
    if (tri_is_null(request->memory))
        request->memory = tri_free_space_allocate(&generations->old, request->size_words, TRI_MAY_GROW);
    return !tri_is_null(request->memory);
}

void tri_generations_retry_in_maximal_eden(struct tri_generations *generations, struct tri_request *request) {
    const size_t size_words = request->size_words;
    tri_generations_maximize_eden(generations);
    request->memory =
        tri_ref_at(tri_bump_space_allocate(&generations->young[TRI_EDEN], size_words, size_words).start);
    request->exhausted = tri_is_null(request->memory);
}
