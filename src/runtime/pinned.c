/* The pinned space: a free-list space for objects that never move. It belongs to the runtime, so that
 * tri_new_pinned works under every collector. */
#include "runtime/heap.h"

#include <tricolor/toolkit/free_space.h>
#include <tricolor/toolkit/pinned.h>

/* Mutators change these fields under heap->pinned_quota.lock, and a pause uses them without it. The tables
 * have capacity for one object per word, but only the pages that are touched become resident. */
struct tri_pinned_space {
    struct tri_free_space space;
    size_t highest_end;       /* The largest end word of any object allocated so far. */
    struct tri_slots objects; /* One slot for each object, in order of allocation. */
    struct tri_slots mark_stack;
};

static struct tri_pinned_space *create_pinned_space(struct tri_heap *heap, struct tri_error *error) {
    const size_t extent_words = heap->pinned_space.end;
    const size_t bitmap_words = tri_divide_up(extent_words, TRI_BITS_PER_BITMAP_WORD);
    struct tri_pinned_space *const pinned =
        tri_heap_allocate_table(heap,
                                sizeof *pinned + 2 * bitmap_words * sizeof(uint64_t) +
                                    extent_words * (sizeof(struct tri_slots) + 2 * sizeof(tri_slot)),
                                error);
    if (!pinned)
        return nullptr;
    const struct tri_bitmap starts = {(uint64_t *)(pinned + 1)};
    const struct tri_bitmap marks = {starts.words + bitmap_words};
    heap->roots.pinned_runs = (struct tri_slots *)(marks.words + bitmap_words);
    pinned->objects.first = (tri_slot *)(heap->roots.pinned_runs + extent_words);
    pinned->mark_stack.first = pinned->objects.first + extent_words;
    tri_free_space_init(&pinned->space, heap, heap->pinned_space, starts, marks, TRI_CARD_WORDS);
    return pinned;
}

static void add_root_run(struct tri_heap *heap, tri_ref object, size_t first, size_t count) {
    if (count)
        heap->roots.pinned_runs[heap->roots.pinned_run_count++] =
            (struct tri_slots){tri_get_first_slot(heap->objects, object) + first, count};
}

static void add_root_runs(struct tri_heap *heap, tri_ref object, tri_header header) {
    const struct tri_type_info *const type = tri_get_type_info(heap->objects, header);
    add_root_run(heap, object, type->run.first,
                 type->shape == TRI_SHAPE_REFS ? tri_get_header_length(header) : type->run.count);
    for (const struct tri_slot_run *run = type->more_runs; run && run->count; run++)
        add_root_run(heap, object, run->first, run->count);
}

static void register_object(struct tri_pinned_space *pinned, tri_ref object) {
    pinned->objects.first[pinned->objects.count++].bits = object.bits;
}

/* ---- Allocation ---- */

struct allocation {
    struct tri_mutator *m;
    tri_header header;
    size_t size_words;
    tri_ref object;       /* Output. */
    bool has_table_error; /* Output: create_pinned_space failed, and has set the mutator's error. */
};

/* A pause can start while a larger object is being zeroed, so its slots become roots only afterwards. */
static bool is_initialised_without_polls(size_t size_words) {
    return size_words <= TRI_PIECE_WORDS;
}

static bool try_allocate_locked(void *context) {
    struct allocation *const allocation = context;
    struct tri_heap *const heap = allocation->m->heap;
    if (!heap->pinned)
        heap->pinned = create_pinned_space(heap, tri_get_mutator_error(allocation->m));
    allocation->has_table_error = !heap->pinned;
    if (!heap->pinned)
        return false;
    allocation->object = tri_free_space_allocate(&heap->pinned->space, allocation->size_words, TRI_MAY_GROW);
    if (tri_is_null(allocation->object))
        return false;
    heap->pinned->highest_end =
        tri_max(heap->pinned->highest_end, allocation->object.bits + allocation->size_words);
    register_object(heap->pinned, allocation->object);
    if (is_initialised_without_polls(allocation->size_words))
        add_root_runs(heap, allocation->object, allocation->header);
    return true;
}

static tri_ref allocate_pinned(struct tri_mutator *m, tri_header header, size_t size_words) {
    struct tri_heap *const heap = m->heap;
    const size_t size_bytes = size_words * TRI_WORD_BYTES;
    struct allocation allocation = {.m = m, .header = header, .size_words = size_words};
    if (!tri_quota_allocate(m, &heap->pinned_quota, size_bytes, try_allocate_locked, &allocation)) {
        if (!allocation.has_table_error)
            tri_fail(tri_get_mutator_error(m), TRI_OUT_OF_MEMORY,
                     "pinned space: cannot allocate an object of %zu bytes (%s) with %zu KiB in use. "
                     "MaxPinnedSize is %zu KiB",
                     size_bytes, tri_get_type_info(heap->objects, header)->name,
                     tri_quota_get_used_bytes(&heap->pinned_quota) / TRI_KIB,
                     heap->pinned_quota.limit_bytes / TRI_KIB);
        return tri_null();
    }
    const tri_ref object = allocation.object;
    tri_tlab_count_outside_allocation(tri_get_mutator_thread(m), size_words);
    if (m->handles)
        m->handles[object.bits].bits = object.bits;
    const tri_ref result = tri_initialise_object(m, tri_wrap_new_ref(m, object.bits), header, size_words);
    if (!is_initialised_without_polls(size_words)) {
        tri_lock(&heap->pinned_quota.lock);
        add_root_runs(heap, object, header);
        tri_unlock(&heap->pinned_quota.lock);
    }
    return result;
}

tri_ref tri_new_pinned(struct tri_mutator *m, tri_type type) {
    return allocate_pinned(m, tri_make_header(type.id, 0), type.size_words);
}

tri_ref tri_new_pinned_array(struct tri_mutator *m, tri_array_type type, size_t length) {
    return length > TRI_MAX_LENGTH
               ? tri_fail_array_length(m, length)
               : allocate_pinned(m, tri_make_header(type.id, length), tri_array_words(type, length));
}

/* ---- In a pause ---- */

struct tri_slots tri_get_pinned_objects(const struct tri_heap *heap) {
    return heap->pinned ? heap->pinned->objects : (struct tri_slots){};
}

struct tri_range tri_get_pinned_extent(const struct tri_heap *heap) {
    return tri_range(0, heap->pinned ? heap->pinned->highest_end : 0);
}

bool tri_mark_pinned_object(const struct tri_heap *heap, tri_ref object) {
    struct tri_pinned_space *const pinned = heap->pinned;
    if (!tri_bitmap_claim(pinned->space.marks, object.bits, false))
        return false;
    pinned->mark_stack.first[pinned->mark_stack.count++].bits = object.bits;
    return true;
}

bool tri_is_pinned_object_marked(const struct tri_heap *heap, tri_ref object) {
    return tri_bitmap_test(heap->pinned->space.marks, object.bits);
}

tri_ref tri_pop_grey_pinned_object(const struct tri_heap *heap) {
    struct tri_pinned_space *const pinned = heap->pinned;
    return pinned && pinned->mark_stack.count
               ? tri_ref_at(pinned->mark_stack.first[--pinned->mark_stack.count].bits)
               : tri_null();
}

void tri_sweep_pinned_space(struct tri_heap *heap, tri_is_live_fn *is_live, void *context) {
    struct tri_pinned_space *const pinned = heap->pinned;
    if (!pinned)
        return;
    const struct tri_slots objects = pinned->objects;
    size_t freed_words = 0;
    pinned->objects.count = heap->roots.pinned_run_count = 0;
    for (size_t i = 0; i < objects.count; i++) {
        const tri_ref object = tri_ref_at(objects.first[i].bits);
        const tri_header header = tri_header_at(heap->objects, object);
        if (is_live(context, object)) {
            tri_bitmap_claim(pinned->space.marks, object.bits, false);
            register_object(pinned, object);
            add_root_runs(heap, object, header);
        } else {
            freed_words += tri_size_words(heap->objects, header);
            /* tri_is_allocated recognises a freed object by this filler header. */
            tri_write_filler(heap->objects, tri_range(object.bits, object.bits + 1));
        }
    }
    tri_free_space_sweep_all(&pinned->space);
    tri_bitmap_wipe(pinned->space.marks, tri_get_pinned_extent(heap));
    tri_lock(&heap->pinned_quota.lock);
    tri_quota_release(&heap->pinned_quota, freed_words * TRI_WORD_BYTES);
    tri_free_space_resize(&pinned->space, heap->pinned_quota.threshold_bytes / TRI_WORD_BYTES);
    tri_unlock(&heap->pinned_quota.lock);
}
