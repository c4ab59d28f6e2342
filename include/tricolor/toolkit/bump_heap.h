/* A heap without generations that consists of one bump space, or of two equal semispaces. */
#ifndef TRICOLOR_TOOLKIT_BUMP_HEAP_H
#define TRICOLOR_TOOLKIT_BUMP_HEAP_H

#include <tricolor/toolkit/bump_space.h>
#include <tricolor/toolkit/whole_heap.h>

TRI_BEGIN_DECLS

/* Must be the first member of the collector's state. */
struct tri_bump_heap {
    struct tri_whole_heap whole;     /* The collection and resizing policy. */
    struct tri_bump_space spaces[2]; /* The first `space_count` are in use. */
    size_t space_count;              /* 1 or 2. Fixed at creation. */
    /* Index of the space that contains the objects. The collector changes it in a pause, with an atomic store
     * because any thread may call tri_bump_heap_get_usage. */
    size_t current_index;
};

/* Reads the size flags and reserves `space_count` spaces. `collect` reclaims all garbage, in a pause. */
TRI_NODISCARD bool tri_bump_heap_init(struct tri_bump_heap *bump, struct tri_heap *heap, size_t space_count,
                                      tri_phase_fn *collect, struct tri_error *error);

/* Initialises `compactor` and the marker, for sliding compaction of a single space. Call it from `create`. */
TRI_NODISCARD bool tri_bump_heap_use_compactor(struct tri_bump_heap *bump, struct tri_compactor *compactor,
                                               struct tri_error *error);

/* The `refill` hook: allocates a TLAB in the current space. */
struct tri_range tri_bump_heap_refill_tlab(void *self, size_t min_words, size_t max_words);

/* The `allocate` hook: allocates one object in the current space. */
tri_ref tri_bump_heap_allocate(void *self, size_t size_words);

/* The `usage` hook: returns the usage of the current space alone. */
struct tri_usage tri_bump_heap_get_usage(const void *self);

/* The `survey` hook: reports the current space as "heap" and the other one as "free". */
void tri_bump_heap_report_occupancy(void *self, struct tri_surveyor *visitor);

/* The `is_allocated` hook: returns whether `object` is in the used part of the current space. */
bool tri_bump_heap_is_allocated(const void *self, tri_ref object);

/* Designated initialisers for the hooks above and those of whole_heap.h. */
#define TRI_BUMP_HEAP_HOOKS                                                           \
    .collect = tri_whole_heap_collect, .nursery_words = tri_whole_heap_nursery_words, \
    .refill = tri_bump_heap_refill_tlab, .allocate = tri_bump_heap_allocate,          \
    .usage = tri_bump_heap_get_usage, .survey = tri_bump_heap_report_occupancy,       \
    .is_allocated = tri_bump_heap_is_allocated

TRI_END_DECLS

#endif
