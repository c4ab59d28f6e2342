#include <tricolor/toolkit/bump_space.h>

/* Smaller stripes balance a parallel walk better. A stripe cannot split a TLAB, so there is no benefit below
 * the TLAB size. */
static constexpr size_t STRIPE_WORDS = TRI_BATCH(16384, 128);

bool tri_bump_space_init(struct tri_bump_space *space, struct tri_heap *heap, struct tri_range reserved,
                         struct tri_error *error) {
    *space = (struct tri_bump_space){
        .heap = heap, .reserved = reserved, .end = reserved.start, .top = reserved.start};
    space->stripe_starts =
        tri_heap_allocate_table(heap, (tri_range_words(reserved) / STRIPE_WORDS + 1) * sizeof(size_t), error);
    if (!space->stripe_starts)
        return false;
    space->stripe_starts[0] = reserved.start;
    return true;
}

void tri_bump_space_report_occupancy(const struct tri_bump_space *space, const char *name,
                                     enum tri_space_role role, struct tri_surveyor *visitor) {
    const struct tri_range used = tri_bump_space_get_used_range(space);
    tri_survey_add_space(visitor, (struct tri_space){name, role, tri_bump_space_get_committed_range(space),
                                                     used.end, tri_range_words(used)});
}

static size_t get_stripe_index(const struct tri_bump_space *space, size_t word) {
    return (word - space->reserved.start) / STRIPE_WORDS;
}

static void record_stripe_starts(struct tri_bump_space *space, struct tri_range allocated) {
    for (size_t stripe_index = get_stripe_index(space, allocated.start) + 1;
         stripe_index <= get_stripe_index(space, allocated.end); stripe_index++)
        space->stripe_starts[stripe_index] = allocated.end;
}

struct tri_range tri_bump_space_allocate(struct tri_bump_space *space, size_t min_words, size_t max_words) {
    struct tri_range allocated = {.start = tri_bump_space_get_used_range(space).end};
    do {
        allocated.end = tri_min(allocated.start + max_words, tri_bump_space_get_committed_range(space).end);
        if (allocated.end < allocated.start + min_words)
            return tri_range(0, 0);
    } while (!__atomic_compare_exchange_n(&space->top, &allocated.start, allocated.end, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    record_stripe_starts(space, allocated);
    return allocated;
}

void tri_bump_space_resize(struct tri_bump_space *space, size_t capacity_words) {
    const size_t old_end = tri_bump_space_get_committed_range(space).end;
    const size_t end = tri_clamp(space->reserved.start + capacity_words,
                                 tri_bump_space_get_used_range(space).end, space->reserved.end);
    if (end > old_end)
        tri_heap_commit(space->heap, tri_range(old_end, end));
    else if (end < old_end)
        tri_heap_uncommit(space->heap, tri_range(end, old_end));
    __atomic_store_n(&space->end, end, __ATOMIC_RELEASE);
}

void tri_bump_space_set_bounds(struct tri_bump_space *space, struct tri_range reserved) {
    const size_t used_words = tri_bump_space_get_used_words(space);
    const size_t end = tri_min(reserved.start + tri_bump_space_get_capacity_words(space), reserved.end);
    __atomic_store_n(&space->reserved.start, reserved.start, __ATOMIC_RELAXED);
    space->reserved.end = reserved.end;
    space->stripe_starts[0] = reserved.start;
    __atomic_store_n(&space->end, end, __ATOMIC_RELEASE);
    __atomic_store_n(&space->top, reserved.start + used_words, __ATOMIC_RELAXED);
}

void tri_bump_space_reset(struct tri_bump_space *space, size_t used_words) {
    __atomic_store_n(&space->top, space->reserved.start + used_words, __ATOMIC_RELAXED);
    record_stripe_starts(space, tri_bump_space_get_used_range(space));
}

size_t tri_bump_space_count_stripes(const struct tri_bump_space *space) {
    return get_stripe_index(space, tri_bump_space_get_used_range(space).end) + 1;
}

struct tri_range tri_bump_space_get_stripe(const struct tri_bump_space *space, size_t stripe_index) {
    const bool is_last = stripe_index + 1 == tri_bump_space_count_stripes(space);
    return tri_range(space->stripe_starts[stripe_index], is_last ? tri_bump_space_get_used_range(space).end
                                                                 : space->stripe_starts[stripe_index + 1]);
}
