/* The fallback full GC. With the world stopped, it marks the heap, slides the objects of every region that
 * has garbage, and flips the colours. It records the moves in forwarding tables, so slots are healed lazily,
 * as after a concurrent cycle. */
#include "relocate.h"

/* Moves the region's objects to `buffer`. When that is full, the rest slide down within the region itself,
 * which is safe because no mutator is running, so compaction needs no free region. Returns the unused part of
 * the destination. */
static struct tri_range slide_region(struct relocate *gc, struct forwarding *forwarding,
                                     struct tri_range buffer) {
    const struct tri_objects objects = gc->paced.objects;
    tri_bits *entry = forwarding->entries;
    for (size_t block = 0; block < forwarding_count_blocks(forwarding); block++)
        for (uint64_t marks = forwarding->blocks[block].marks; marks;) {
            const size_t old_address =
                forwarding->words.start + block * TRI_BITS_PER_BITMAP_WORD + tri_pop_bit(&marks);
            const size_t size_words =
                tri_size_words(objects, tri_header_at(objects, tri_ref_at(old_address)));
            if (size_words > tri_range_words(buffer))
                buffer = forwarding->words;
            memmove(objects.base + buffer.start, objects.base + old_address, size_words * TRI_WORD_BYTES);
            *entry++ = (tri_bits)buffer.start;
            buffer.start += size_words;
            const size_t index = relocate_get_region_index(gc, buffer.end - 1);
            tri_paced_heap_add_used_words(&gc->paced, buffer.start - gc->regions[index].top);
            gc->regions[index].top = buffer.start;
        }
    if (buffer.end != forwarding->words.end)
        tri_relocate_free_region(gc, relocate_get_region_index(gc, forwarding->words.start));
    tri_count(gc->paced.heap, &TRI_COPIED, forwarding->live_words * TRI_WORD_BYTES);
    return buffer;
}

struct large_compaction {
    struct relocate *gc;
    bool is_missing_forwarding; /* A table could not be allocated, so no large object may move. */
};

static void ensure_forwarding(void *context, tri_ref object, size_t) {
    struct large_compaction *const compaction = context;
    struct relocate *const gc = compaction->gc;
    const size_t index = relocate_get_region_index(gc, object.bits);
    if (!gc->regions[index].forwarding && !tri_relocate_add_to_relocation_set(gc, index, 0))
        compaction->is_missing_forwarding = true;
}

static void forward_large_object(void *self, tri_ref object, size_t new_address) {
    const struct relocate *const gc = self;
    *forwarding_get_entry(gc->regions[relocate_get_region_index(gc, object.bits)].forwarding, object.bits) =
        (tri_bits)new_address;
}

static void compact_large_space(struct relocate *gc) {
    struct tri_large_space *const large = &gc->paced.large;
    tri_large_space_sweep(large, false);
    const bool should_compact = tri_paced_heap_should_compact_large(&gc->paced);
    struct large_compaction compaction = {.gc = gc};
    if (should_compact)
        tri_large_space_visit_objects(large, ensure_forwarding, &compaction);
    tri_large_space_clear_marks(large);
    if (should_compact && !compaction.is_missing_forwarding) {
        tri_large_space_visit_objects(large, forward_large_object, gc);
        tri_large_space_compact(large);
    }
}

static void close_forwardings(const struct relocate *gc) {
    for (size_t i = 0; i < gc->relocation_set_count; i++)
        tri_relocate_close_forwarding(gc->relocation_set[i]);
}

/* Closing the tables of an aborted cycle first fixes the address of each object that it had not copied, so
 * that the marker can heal stale slots. */
void tri_relocate_compact_heap(void *self) {
    struct relocate *const gc = self;
    struct tri_paced_heap *const paced = &gc->paced;
    close_forwardings(gc);
    tri_relocate_prepare_marking(gc);
    tri_bitmap_wipe(paced->marker.marks, tri_regions_get_committed_span(&paced->regions));
    tri_marker_clear_counts(&paced->full_marker);
    tri_marker_mark_heap(&paced->full_marker, &paced->pause_gang, paced->pause_gang.size,
                         (struct tri_marking_options){.stale_colour = gc->stale_colour});
    tri_relocate_select_relocation_set(gc, &paced->full_marker, 1);
    struct tri_range buffer = {};
    for (size_t i = 0; i < gc->relocation_set_count; i++)
        buffer = slide_region(gc, gc->relocation_set[i], buffer);
    gc->allocation_region = buffer.start ? relocate_get_region_index(gc, buffer.end - 1) : 0;
    compact_large_space(gc);
    close_forwardings(gc);
    tri_relocate_flip_colours(gc);
}
