/* Epsilon allocates and never collects. It is the baseline for measuring the cost of garbage collection. */
#include "barrier.h"

#include <tricolor/toolkit/bitmap.h>
#include <tricolor/toolkit/bump_space.h>
#include <tricolor/toolkit/sizing.h>

/* The minimum heap expansion. A larger value takes `growth_lock` less often but commits memory earlier. */
constexpr size_t GROWTH_WORDS = 32 * TRI_MIB / TRI_WORD_BYTES;

/* The runtime derives the TLAB size from the nursery size. Epsilon has no nursery, so it reports the heap
 * size, up to this limit. */
constexpr size_t MAX_NURSERY_WORDS = 64 * TRI_MIB / TRI_WORD_BYTES;

struct epsilon {
    struct tri_bump_space space;
    struct tri_lock growth_lock; /* Serialises resizing of `space`. Allocation itself is lock-free. */
};

static bool create_epsilon(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct epsilon *const epsilon = self;
    const struct tri_size_bounds bounds = tri_size_bounds_read(tri_heap_settings(heap), TRI_CARD_WORDS, 1);
    struct tri_range words;
    tri_lock_init(&epsilon->growth_lock);
    if (!tri_heap_reserve(heap, bounds.max_words * TRI_WORD_BYTES, TRI_CARD_WORDS * TRI_WORD_BYTES, &words,
                          error) ||
        !tri_bump_space_init(&epsilon->space, heap, words, error))
        return false;
    tri_bump_space_resize(&epsilon->space, bounds.initial_words);
    return true;
}

static struct tri_range refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct epsilon *const epsilon = self;
    struct tri_bump_space *const space = &epsilon->space;
    struct tri_range tlab = tri_bump_space_allocate(space, min_words, max_words);
    if (tlab.start)
        return tlab;
    tri_lock(&epsilon->growth_lock);
    while (!(tlab = tri_bump_space_allocate(space, min_words, max_words)).start &&
           tri_bump_space_get_used_range(space).end + min_words <= space->reserved.end)
        tri_bump_space_resize(space,
                              tri_bump_space_get_capacity_words(space) + tri_max(min_words, GROWTH_WORDS));
    tri_unlock(&epsilon->growth_lock);
    return tlab;
}

static tri_ref allocate_object(void *self, size_t size_words) {
    return tri_ref_at(refill_tlab(self, size_words, size_words).start);
}

/* Grows the heap in steps, because AlwaysPreTouch makes growth slow. */
static bool prepare_allocation(void *self, size_t size_words) {
    struct epsilon *const epsilon = self;
    struct tri_bump_space *const space = &epsilon->space;
    tri_lock(&epsilon->growth_lock);
    const size_t required_words = tri_bump_space_get_used_words(space) + size_words;
    const size_t capacity_words = tri_bump_space_get_capacity_words(space);
    const bool must_grow =
        capacity_words < required_words && required_words <= tri_range_words(space->reserved);
    if (must_grow)
        tri_bump_space_resize(space, capacity_words + TRI_COMMIT_STEP_WORDS);
    tri_unlock(&epsilon->growth_lock);
    return must_grow;
}

static void fail_request(void *, struct tri_request *request) {
    request->exhausted = true;
}

static struct tri_usage get_usage(const void *self) {
    return tri_bump_space_get_usage(&((const struct epsilon *)self)->space);
}

static size_t get_nursery_words(const void *self) {
    return tri_min(tri_range_words(((const struct epsilon *)self)->space.reserved), MAX_NURSERY_WORDS);
}

static bool is_allocated(const void *self, tri_ref object) {
    return tri_range_contains(tri_bump_space_get_used_range(&((const struct epsilon *)self)->space),
                              object.bits);
}

const struct tri_collector tri_collector_epsilon = {
    .name = "epsilon",
    .summary = "allocates without collecting, as a baseline",
    .log_name = "Epsilon",
    .selected_by = "UseEpsilonGC",
    .barrier = TRI_BARRIER_NAME,
    .state_bytes = sizeof(struct epsilon),
    .create = create_epsilon,
    .refill = refill_tlab,
    .allocate = allocate_object,
    .prepare_allocation = prepare_allocation,
    .collect = fail_request,
    .usage = get_usage,
    .nursery_words = get_nursery_words,
    .is_allocated = is_allocated,
};
