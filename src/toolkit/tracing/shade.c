/* Shading: making an object grey without a work list, by setting its mark and its card's bit in `grey_cards`.
 */
#include "marker_private.h"

#include <tricolor/toolkit/pinned.h>

/* The write to `grey_cards` releases the object's mark to scan_grey_cards, so it is made even if the bit is
 * already set. */
void tri_mark_card_grey(struct tri_marker *marker, tri_ref object) {
    tri_bitmap_set(marker->grey_cards, object.bits / TRI_CARD_WORDS);
    tri_marker_publish_grey_cards(marker);
}

/* Accumulates the effects of shading many objects. The shared `shaded_liveness` is updated only when the
 * region changes, and `has_grey_cards` only at the end. */
struct shader {
    struct tri_marker *marker;
    size_t region_index;
    struct tri_liveness liveness;
    bool has_shaded;
};

static void flush_liveness(struct shader *shader) {
    if (!shader->liveness.object_count)
        return;
    struct tri_liveness *const liveness = &shader->marker->shaded_liveness[shader->region_index];
    __atomic_fetch_add(&liveness->words, shader->liveness.words, __ATOMIC_RELAXED);
    __atomic_fetch_add(&liveness->object_count, shader->liveness.object_count, __ATOMIC_RELAXED);
    shader->liveness = (struct tri_liveness){};
}

static void shade_white_object(struct shader *shader, tri_ref object) {
    const struct tri_marker *const marker = shader->marker;
    if (!tri_bitmap_claim(marker->marks, object.bits, true))
        return;
    /* This write is unconditional, as in tri_mark_card_grey. */
    tri_bitmap_set(marker->grey_cards, object.bits / TRI_CARD_WORDS);
    shader->has_shaded = true;
    if (!marker->shaded_liveness)
        return;
    if ((size_t)object.bits >> marker->region_shift != shader->region_index)
        flush_liveness(shader);
    shader->region_index = (size_t)object.bits >> marker->region_shift;
    shader->liveness.words += tri_size_words(marker->objects, tri_header_at(marker->objects, object));
    shader->liveness.object_count++;
}

static void end_shading(struct shader *shader) {
    flush_liveness(shader);
    if (shader->has_shaded)
        tri_marker_publish_grey_cards(shader->marker);
}

void tri_shade_object(struct tri_marker *marker, tri_ref object) {
    if (!tri_is_white(marker, object))
        return;
    struct shader shader = {.marker = marker};
    shade_white_object(&shader, object);
    end_shading(&shader);
}

TRI_INLINE void shade_slot(void *context, tri_slot *slot) {
    struct shader *const shader = context;
    const tri_ref target = tri_slot_read(slot);
    if (tri_is_white(shader->marker, target))
        shade_white_object(shader, target);
}

void tri_shade_slots(struct tri_marker *marker, struct tri_slots slots) {
    struct shader shader = {.marker = marker};
    tri_scan_slots(slots.first, 0, slots.count, shade_slot, &shader);
    end_shading(&shader);
}

void tri_shade_roots(struct tri_marker *marker, struct tri_root_cursor *cursor) {
    for (struct tri_slots slots; tri_roots_claim(marker->heap, cursor, &slots);)
        tri_shade_slots(marker, slots);
}

void tri_shade_from_range(struct tri_marker *marker, struct tri_range range, enum tri_weak_edges weak_edges) {
    const struct tri_objects objects = marker->objects;
    struct shader shader = {.marker = marker};
    for (size_t word = range.start; word < range.end;) {
        const tri_header header = tri_header_acquire(objects, tri_ref_at(word));
        if (TRI_UNLIKELY(tri_get_type_info(objects, header)->is_loaded))
            shade_slot(&shader, tri_get_class_root(marker->heap, header));
        tri_scan_object_part(objects, tri_ref_at(word), header,
                             weak_edges == TRI_SKIP_WEAK ? tri_count_weak_slots(objects, header) : 0,
                             SIZE_MAX, shade_slot, &shader);
        word += tri_size_words(objects, header);
    }
    end_shading(&shader);
}

struct tri_slots tri_marker_get_new_pinned(const struct tri_marker *marker) {
    const struct tri_slots pinned = tri_get_pinned_objects(marker->heap);
    return pinned.count > marker->initial_pinned_count
               ? (struct tri_slots){pinned.first + marker->initial_pinned_count,
                                    pinned.count - marker->initial_pinned_count}
               : (struct tri_slots){nullptr, 0};
}

void tri_shade_pinned(struct tri_marker *marker) {
    const struct tri_slots pinned = tri_get_pinned_objects(marker->heap);
    for (size_t i = 0; i < pinned.count; i++) {
        const tri_ref object = tri_slot_read(&pinned.first[i]);
        if (tri_bitmap_test(marker->marks, object.bits))
            tri_mark_card_grey(marker, object);
        else if (i >= marker->initial_pinned_count)
            tri_shade_object(marker, object);
    }
}
