/* A contiguous space with lock-free bump-pointer allocation.
 *
 *     reserved.start   top                  end             reserved.end
 *     | objects        | committed and free | not committed |
 */
#ifndef TRICOLOR_TOOLKIT_BUMP_SPACE_H
#define TRICOLOR_TOOLKIT_BUMP_SPACE_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* All addresses are word indexes. Only the functions below write the fields. */
struct tri_bump_space {
    struct tri_heap *heap; /* Fixed at creation. */
    /* Changes only in a pause. `reserved.start` is stored atomically, because size queries read it at any
     * time. */
    struct tri_range reserved;
    /* The start of each stripe: the end of the allocation that reached the stripe's nominal boundary. The
     * allocating thread writes the entry. Entries are read only in a pause. */
    size_t *stripe_starts;
    /* End of the committed part. The release store in tri_bump_space_resize pairs with the acquire load in
     * tri_bump_space_get_committed_range, so that pre-touching precedes allocation. */
    size_t end;
    /* The allocation pointer. Accesses are relaxed atomics, because `top` does not publish objects. */
    size_t top;
};

/* Initialises an empty space with capacity 0 in the address range `reserved`. */
TRI_NODISCARD bool tri_bump_space_init(struct tri_bump_space *space, struct tri_heap *heap,
                                       struct tri_range reserved, struct tri_error *error);

/* Returns the range from the start of the space to `top`. */
TRI_INLINE struct tri_range tri_bump_space_get_used_range(const struct tri_bump_space *space) {
    return tri_range(space->reserved.start, __atomic_load_n(&space->top, __ATOMIC_RELAXED));
}

/* Returns the range from the start of the space to `end`. */
TRI_INLINE struct tri_range tri_bump_space_get_committed_range(const struct tri_bump_space *space) {
    return tri_range(space->reserved.start, __atomic_load_n(&space->end, __ATOMIC_ACQUIRE));
}

/* Returns the number of words below `*bound`, which is `space->top` or `space->end`. Any thread may call this
 * and the three functions after it, even concurrently with tri_bump_space_set_bounds. */
TRI_INLINE size_t tri_bump_space_count_words_below(const struct tri_bump_space *space, const size_t *bound) {
    const size_t start = __atomic_load_n(&space->reserved.start, __ATOMIC_RELAXED);
    return tri_max(__atomic_load_n(bound, __ATOMIC_RELAXED), start) - start;
}

/* Returns the number of allocated words. */
TRI_INLINE size_t tri_bump_space_get_used_words(const struct tri_bump_space *space) {
    return tri_bump_space_count_words_below(space, &space->top);
}

/* Returns the number of committed words. */
TRI_INLINE size_t tri_bump_space_get_capacity_words(const struct tri_bump_space *space) {
    return tri_bump_space_count_words_below(space, &space->end);
}

/* Returns the allocated and committed sizes in bytes. */
TRI_INLINE struct tri_usage tri_bump_space_get_usage(const struct tri_bump_space *space) {
    const struct tri_usage usage = {tri_bump_space_get_used_words(space) * TRI_WORD_BYTES,
                                    tri_bump_space_get_capacity_words(space) * TRI_WORD_BYTES};
    return usage;
}

/* Reports the space to `visitor` under `name` and `role`. Call it from the `survey` hook. */
void tri_bump_space_report_occupancy(const struct tri_bump_space *space, const char *name,
                                     enum tri_space_role role, struct tri_surveyor *visitor);

/* Allocates as many words as are free, up to `max_words`. Returns an empty range if fewer than `min_words`
 * are free. The caller must cover the range with objects or fillers, so that the space stays parsable. */
struct tri_range tri_bump_space_allocate(struct tri_bump_space *space, size_t min_words, size_t max_words);

/* Commits or uncommits memory. `capacity_words` is clamped between the used size and the reserved size. Calls
 * must be serialised, and other threads may allocate concurrently only if the space grows. */
void tri_bump_space_resize(struct tri_bump_space *space, size_t capacity_words);

/* ---- In a pause ---- */

/* Moves the space to `reserved`, which must be within the range given to tri_bump_space_init. Unless the
 * space is empty, its start must not change. The capacity is preserved as far as it fits, and no memory is
 * committed or uncommitted. */
void tri_bump_space_set_bounds(struct tri_bump_space *space, struct tri_range reserved);

/* Records that the first `used_words` contain objects and that the remainder is free. */
void tri_bump_space_reset(struct tri_bump_space *space, size_t used_words);

/* Returns the number of stripes. Stripes partition the used range at object boundaries, so that workers can
 * walk them in parallel. */
size_t tri_bump_space_count_stripes(const struct tri_bump_space *space);

/* Returns the words of one stripe. The range may be empty. */
struct tri_range tri_bump_space_get_stripe(const struct tri_bump_space *space, size_t stripe_index);

TRI_END_DECLS

#endif
