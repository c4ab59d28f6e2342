#include <tricolor/toolkit/bump_heap.h>

static size_t get_current_index(const struct tri_bump_heap *bump) {
    return __atomic_load_n(&bump->current_index, __ATOMIC_RELAXED);
}

static void resize_bump_spaces(void *self, size_t capacity_words, bool) {
    struct tri_bump_heap *const bump = self;
    for (size_t i = 0; i < bump->space_count; i++)
        tri_bump_space_resize(&bump->spaces[i], capacity_words);
}

bool tri_bump_heap_init(struct tri_bump_heap *bump, struct tri_heap *heap, size_t space_count,
                        tri_phase_fn *collect, struct tri_error *error) {
    struct tri_range words;
    bump->whole = (struct tri_whole_heap){.heap = heap, .resize = resize_bump_spaces, .collect = collect};
    bump->space_count = space_count;
    if (!tri_whole_heap_read_sizes(&bump->whole, space_count, error) ||
        !tri_heap_reserve(heap, space_count * bump->whole.bounds.max_words * TRI_WORD_BYTES,
                          TRI_CARD_WORDS * TRI_WORD_BYTES, &words, error))
        return false;
    bump->whole.objects = tri_heap_objects(heap);
    const size_t space_words = bump->whole.bounds.max_words;
    for (size_t i = 0, start = words.start; i < space_count; i++, start += space_words)
        if (!tri_bump_space_init(&bump->spaces[i], heap, tri_range(start, start + space_words), error))
            return false;
    resize_bump_spaces(bump, bump->whole.bounds.initial_words, false);
    return true;
}

bool tri_bump_heap_use_compactor(struct tri_bump_heap *bump, struct tri_compactor *compactor,
                                 struct tri_error *error) {
    struct tri_bitmap marks;
    if (!tri_bitmap_of_words(&marks, bump->whole.heap, error) ||
        !tri_whole_heap_use_marker(&bump->whole, marks, error))
        return false;
    bump->whole.compactor = compactor;
    return tri_compactor_init(compactor, bump->whole.heap, marks, (struct tri_bitmap){}, error);
}

struct tri_range tri_bump_heap_refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct tri_bump_heap *const bump = self;
    return tri_bump_space_allocate(&bump->spaces[get_current_index(bump)], min_words, max_words);
}

tri_ref tri_bump_heap_allocate(void *self, size_t size_words) {
    return tri_ref_at(tri_bump_heap_refill_tlab(self, size_words, size_words).start);
}

struct tri_usage tri_bump_heap_get_usage(const void *self) {
    const struct tri_bump_heap *const bump = self;
    return tri_bump_space_get_usage(&bump->spaces[get_current_index(bump)]);
}

void tri_bump_heap_report_occupancy(void *self, struct tri_surveyor *visitor) {
    const struct tri_bump_heap *const bump = self;
    for (size_t i = 0; i < bump->space_count; i++) {
        const bool is_current = i == get_current_index(bump);
        tri_bump_space_report_occupancy(&bump->spaces[i], is_current ? "heap" : "free",
                                        is_current ? TRI_SPACE_OLD : TRI_SPACE_FREE, visitor);
    }
}

bool tri_bump_heap_is_allocated(const void *self, tri_ref object) {
    const struct tri_bump_heap *const bump = self;
    return tri_range_contains(tri_bump_space_get_used_range(&bump->spaces[get_current_index(bump)]),
                              object.bits);
}
