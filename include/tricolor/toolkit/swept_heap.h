/* A non-moving heap without generations: a free-list space for small objects, and a large space.
 *
 * In a single space, a few scattered small survivors could leave no contiguous memory for a large object.
 * Large objects therefore have a separate, larger address range, in which only committed pages count towards
 * the heap size. Resizing sets aside the memory that large objects have needed before, unless small objects
 * need it too. Beyond that, the free pages among small objects are uncommitted to make up the difference. */
#ifndef TRICOLOR_TOOLKIT_SWEPT_HEAP_H
#define TRICOLOR_TOOLKIT_SWEPT_HEAP_H

#include <tricolor/toolkit/free_space.h>
#include <tricolor/toolkit/large_space.h>
#include <tricolor/toolkit/whole_heap.h>

TRI_BEGIN_DECLS

/* Must be the first member of the collector's state. */
struct tri_swept_heap {
    struct tri_whole_heap whole;  /* The collection and resizing policy. */
    struct tri_bitmap marks;      /* The mark bitmap of both spaces. */
    struct tri_free_space small;  /* Small objects, and large ones for which `large` has no memory. */
    struct tri_large_space large; /* Large objects. */
    struct tri_lock
        large_lock; /* Serialises large allocations, which move capacity from `small` to `large`. */
    size_t
        capacity_words; /* Of both spaces together. Changes only in a pause; read atomically at any time. */
    uint64_t total_large_allocated_words; /* Allocated in `large` since creation. A relaxed atomic. */
    size_t peak_large_words; /* Highest usage of `large` after a collection. Accessed only in a pause. */
    size_t large_words_before_sweep; /* Usage of `large` before the last sweep. Accessed only in a pause. */
};

/* Reads the size flags and reserves both spaces. `collect` reclaims all garbage, in a pause. */
TRI_NODISCARD bool tri_swept_heap_init(struct tri_swept_heap *swept, struct tri_heap *heap,
                                       tri_phase_fn *collect, struct tri_error *error);

/* Records the start and the end of a marked object in `small.starts`, which otherwise has only the start of
 * each TLAB. Call it for each newly marked object before the sweep, on one thread in a pause. */
TRI_INLINE void tri_swept_heap_record_object_bounds(const struct tri_swept_heap *swept, tri_ref object,
                                                    tri_header header) {
    const struct tri_free_space *const small = &swept->small;
    const size_t end = object.bits + tri_size_words(swept->whole.objects, header);
    if (object.bits < small->reserved.end)
        tri_bitmap_claim(small->starts, object.bits, false);
    if (end < tri_free_space_span(small).end)
        tri_bitmap_claim(small->starts, end, false);
}

/* Frees the unmarked objects of both spaces, in a pause. It does not clear the marks. */
void tri_swept_heap_sweep(struct tri_swept_heap *swept);

/* Returns the number of words allocated since creation. Any thread may call it. */
uint64_t tri_swept_heap_get_total_allocated_words(const struct tri_swept_heap *swept);

/* The `refill` hook: allocates a TLAB in `small`, unless `min_words` is the size of a large object. */
struct tri_range tri_swept_heap_refill_tlab(void *self, size_t min_words, size_t max_words);

/* The `allocate` hook: allocates one object in the space for its size. */
tri_ref tri_swept_heap_allocate(void *self, size_t size_words);

/* The `prepare_allocation` hook: uncommits one step of free memory, so that `size_words` can be committed. */
bool tri_swept_heap_prepare_allocation(void *self, size_t size_words);

/* The `usage` hook: returns the total of both spaces. */
struct tri_usage tri_swept_heap_get_usage(const void *self);

/* The `survey` hook: reports the spaces as "small" and "large". */
void tri_swept_heap_report_occupancy(void *self, struct tri_surveyor *visitor);

/* The `is_allocated` hook: returns whether `object` is in allocated memory of either space. */
bool tri_swept_heap_is_allocated(const void *self, tri_ref object);

/* Designated initialisers for the shared hooks. The collector sets `refill`, `allocate` and `collect`. */
#define TRI_SWEPT_HEAP_HOOKS                                                                \
    .nursery_words = tri_whole_heap_nursery_words, .usage = tri_swept_heap_get_usage,       \
    .survey = tri_swept_heap_report_occupancy, .is_allocated = tri_swept_heap_is_allocated, \
    .prepare_allocation = tri_swept_heap_prepare_allocation

TRI_END_DECLS

#endif
