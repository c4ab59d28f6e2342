/* The region table of a heap of equal-sized regions. Each region is uncommitted, free or allocated.
 *
 * A region's index is the address of its first word divided by the region size. The lowest regions contain
 * null and the pinned space and are never allocated, so index 0 means "no region".
 *
 * The functions do not lock: the caller must serialise changes. */
#ifndef TRICOLOR_TOOLKIT_REGIONS_H
#define TRICOLOR_TOOLKIT_REGIONS_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* Only the functions below write the fields. The first five are fixed at creation. */
struct tri_regions {
    struct tri_heap *heap;  /* The heap that the regions divide. */
    unsigned shift;         /* Base-2 logarithm of the region size in words. */
    size_t first;           /* Index of the first usable region. */
    size_t end;             /* One past the index of the last region. */
    uint8_t *states;        /* The state of each region, by index. */
    size_t committed_count; /* Free and allocated regions. A relaxed atomic, which any thread may read. */
    size_t allocated_count; /* Allocated regions. */
    size_t
        committed_end; /* One past the index of the last committed region. Accessed like `committed_count`. */
};

/* Which free region tri_regions_allocate chooses. */
enum tri_region_end {
    TRI_LOWEST_REGION,  /* The one with the lowest address. */
    TRI_HIGHEST_REGION, /* The one with the highest address. */
};

/* Reserves the heap as `region_count` uncommitted regions. `region_words` must be a power of two. */
TRI_NODISCARD bool tri_regions_init(struct tri_regions *regions, struct tri_heap *heap, size_t region_words,
                                    size_t region_count, struct tri_error *error);

/* Returns the size of one region. */
TRI_INLINE size_t tri_regions_get_region_words(const struct tri_regions *regions) {
    return (size_t)1 << regions->shift;
}

/* Returns the index of the region that contains the address `word`. */
TRI_INLINE size_t tri_regions_get_index(const struct tri_regions *regions, size_t word) {
    return word >> regions->shift;
}

/* Returns the words of the region `index`. */
TRI_INLINE struct tri_range tri_regions_get_range(const struct tri_regions *regions, size_t index) {
    return tri_range(index << regions->shift, (index + 1) << regions->shift);
}

/* Returns the number of usable regions, in any state. */
TRI_INLINE size_t tri_regions_get_count(const struct tri_regions *regions) {
    return regions->end - regions->first;
}

/* Returns the number of committed regions. Any thread may call it. */
TRI_INLINE size_t tri_regions_get_committed_count(const struct tri_regions *regions) {
    return __atomic_load_n(&regions->committed_count, __ATOMIC_RELAXED);
}

/* Returns the words from the first usable region to the end of the last committed one. A pass over a side
 * table needs to cover no more. Any thread may call it. */
TRI_INLINE struct tri_range tri_regions_get_committed_span(const struct tri_regions *regions) {
    return tri_range(regions->first << regions->shift,
                     __atomic_load_n(&regions->committed_end, __ATOMIC_RELAXED) << regions->shift);
}

/* Returns the number of regions that are free or uncommitted. */
TRI_INLINE size_t tri_regions_get_available_count(const struct tri_regions *regions) {
    return tri_regions_get_count(regions) - regions->allocated_count;
}

/* Returns whether the region `index` is allocated. */
bool tri_regions_is_allocated(const struct tri_regions *regions, size_t index);

/* Returns whether the region `index` is free or allocated. */
bool tri_regions_is_committed(const struct tri_regions *regions, size_t index);

/* Allocates the free region nearest to `end`. If none is free, commits and allocates the lowest uncommitted
 * region. Returns its index, or 0 if all regions are allocated. */
size_t tri_regions_allocate(struct tri_regions *regions, enum tri_region_end end);

/* Allocates the highest free region whose index is below `end_index`. If there is none, it behaves as
 * tri_regions_allocate with TRI_LOWEST_REGION. */
size_t tri_regions_allocate_below(struct tri_regions *regions, size_t end_index);

/* Allocates the lowest run of `region_count` contiguous free regions. If there is none, the run may include
 * uncommitted regions. AlwaysPreTouch does not touch those, because zeroing the object does so between polls.
 * Returns the index of the first region, or 0 on failure. */
size_t tri_regions_allocate_run(struct tri_regions *regions, size_t region_count);

/* Sets the committed region `index` to allocated or free. */
void tri_regions_set_allocated(struct tri_regions *regions, size_t index, bool is_allocated);

/* Commits the lowest uncommitted regions, or uncommits the highest free ones, until `committed_count` regions
 * are committed or no candidate remains. */
void tri_regions_resize(struct tri_regions *regions, size_t committed_count);

TRI_END_DECLS

#endif
