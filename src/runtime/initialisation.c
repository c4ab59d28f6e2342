/* A mutator zeroes or copies a large object in pieces of TRI_PIECE_WORDS, and polls between two pieces if a
 * handshake is pending. If none is, the collector cannot distinguish the object from a small one.
 *
 * Invariant: at each poll the object is in a root, and has a header under which no slot is uninitialised. So
 * the collector may move, promote, mark, count or scan it, and the mutator reloads its address from the root.
 *
 *  - An object without slots has its final header, because no tracer interprets its payload.
 *  - An object with slots is a TRI_TYPE_PLACEHOLDER of the same size until it is zeroed. The mutator then
 *    publishes the final header. That release pairs with tri_header_acquire in a concurrent tracer, which
 *    therefore finds either no slots or zeroed ones. A placeholder's shape is TRI_SHAPE_STRUCT, so no
 * collector moves it to a space whose objects it never scans.
 *  - A clone with slots is zeroed in that way before any slot is copied.
 *
 * After a poll the object may be old or black, but its initialising stores still have no barrier. These are
 * the stores of a clone, and the program's calls of tri_init. Without a replacement, this loses an object:
 *
 *     mutator: polls     pause: promotes the array     mutator: tri_init(array, young)     pause: frees young
 *
 * So the mutator applies each standard barrier component to whole ranges: to each piece that it copies, and
 * to the whole object at the end.
 *
 *  - It dirties the cards. No collector reads their slots before this mutator's next handshake.
 *  - The SATB barrier logs only overwritten references, and an initialising store overwrites null.
 *  - It invalidates the slot log, because logging every slot would not be a bounded piece of work.
 *
 * Custom `store_hooks` need each stored value, so under those an object with slots gets no polls. */
#include "runtime/initialisation.h"

#include "runtime/heap.h"

struct tri_initialisation tri_begin_initialisation(struct tri_mutator *m, tri_ref object, tri_header header) {
    const tri_root root = {m->root_top++, m};
    tri_set(root, object);
    tri_get_mutator_thread(m)->new_object_root = root.slot;
    return (struct tri_initialisation){.m = m,
                                       .root = root,
                                       .size_words = tri_size_words(m->heap->objects, header),
                                       .has_slots = tri_has_slots(m->heap->objects, header)};
}

bool tri_should_poll(const struct tri_initialisation *initialisation) {
    struct tri_mutator *const m = initialisation->m;
    return (tri_has_handshake_request(m) || TRI_FAILPOINT()) &&
           !(initialisation->has_slots && m->heap->collector->store_hooks);
}

void tri_poll_initialisation(struct tri_initialisation *initialisation) {
    TRI_COVER("a mutator polls while it initialises an object");
    initialisation->has_polled = true;
    tri_invalidate_refs(initialisation->m);
    tri_poll_slow(initialisation->m);
}

void tri_record_initialising_stores(const struct tri_initialisation *initialisation, const tri_slot *first,
                                    size_t slot_count) {
    struct tri_mutator *const m = initialisation->m;
    if (!initialisation->has_polled || !initialisation->has_slots || TRI_FAULT("init-card-deferred-too-long"))
        return;
    tri_dirty_cards(m, first, slot_count);
    if (m->invalidate_slot_log)
        m->invalidate_slot_log(m);
}

tri_ref tri_end_initialisation(const struct tri_initialisation *initialisation) {
    struct tri_mutator *const m = initialisation->m;
    const tri_ref object = tri_pop(m, initialisation->root);
    tri_get_mutator_thread(m)->new_object_root = nullptr;
    tri_record_initialising_stores(initialisation, tri_payload(m, object),
                                   (initialisation->size_words - 1) * TRI_SLOTS_PER_WORD);
    return tri_wrap_new_ref(m, object.bits);
}

/* ---- Zeroing ---- */

/* The type of the collector's `allocated` hook. */
typedef void allocated_fn(void *self, tri_ref object, size_t size_words);

static tri_ref get_location(const struct tri_mutator *m, tri_ref object) {
    return tri_ref_at((size_t)(tri_resolve_ref(m, object) - m->heap->objects.base));
}

static void publish_object(const struct tri_heap *heap, tri_ref location, tri_header header,
                           size_t size_words, allocated_fn *allocated) {
    tri_header_publish(heap->objects, location, header);
    if (allocated)
        allocated(heap->collector_state, location, size_words);
}

/* Zeroes pieces of the object from its word `index`, until the end or until a poll is due. Returns the index
 * at which it stopped.
 *
 * Dirtying one card of each piece takes the page faults of the card table here, between polls, instead of
 * when all the object's cards are dirtied at once. */
static size_t zero_pieces(const struct tri_initialisation *initialisation, size_t index) {
    struct tri_mutator *const m = initialisation->m;
    uint64_t *const words = &tri_resolve_ref(m, tri_get(initialisation->root))->bits;
    do {
        const size_t piece_words = tri_min(initialisation->size_words - index, TRI_PIECE_WORDS);
        tri_zero_words(words + index, piece_words);
        if (initialisation->has_slots && !TRI_FAULT("init-card-deferred-too-long"))
            tri_dirty_cards(m, (const tri_slot *)(words + index), 1);
        index += piece_words;
    } while (index < initialisation->size_words && !tri_should_poll(initialisation));
    return index;
}

/* Keeps the placeholder's age bits, which belong to the collector. */
static void replace_placeholder(const struct tri_heap *heap, tri_ref location, tri_header header) {
    TRI_COVER("a placeholder gets its final header");
    header.bits |= (uint64_t)tri_get_header_age(tri_header_at(heap->objects, location)) << TRI_AGE_SHIFT;
    tri_header_publish(heap->objects, location, header);
}

static TRI_NOINLINE tri_ref initialise_in_pieces(struct tri_mutator *m, tri_ref object, tri_header header,
                                                 allocated_fn *allocated) {
    struct tri_initialisation initialisation = tri_begin_initialisation(m, object, header);
    const size_t size_words = initialisation.size_words;
    size_t index = zero_pieces(&initialisation, 1);
    const bool needs_placeholder = index < size_words && initialisation.has_slots;
    publish_object(m->heap, get_location(m, object),
                   needs_placeholder
                       ? tri_make_header(TRI_TYPE_PLACEHOLDER, size_words - TRI_PLACEHOLDER_FIXED_WORDS)
                       : header,
                   size_words, allocated);
    for (; index < size_words; index = zero_pieces(&initialisation, index))
        tri_poll_initialisation(&initialisation);
    if (needs_placeholder)
        replace_placeholder(m->heap, get_location(m, tri_get(initialisation.root)), header);
    return tri_end_initialisation(&initialisation);
}

static tri_ref initialise_object(struct tri_mutator *m, tri_ref object, tri_header header, size_t size_words,
                                 allocated_fn *allocated) {
    const tri_ref location = get_location(m, object);
    if (!tri_range_contains(m->heap->zeroed_range, location.bits)) {
        if (size_words > TRI_PIECE_WORDS)
            return initialise_in_pieces(m, object, header, allocated);
        tri_zero_words(tri_payload(m, object), size_words - 1);
    }
    publish_object(m->heap, location, header, size_words, allocated);
    return object;
}

tri_ref tri_initialise_object(struct tri_mutator *m, tri_ref object, tri_header header, size_t size_words) {
    return initialise_object(m, object, header, size_words, nullptr);
}

tri_ref tri_initialise_outside_tlab(struct tri_mutator *m, tri_ref object, tri_header header,
                                    size_t size_words) {
    return initialise_object(m, object, header, size_words, m->heap->collector->allocated);
}
