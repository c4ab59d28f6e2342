/* A non-moving space with coalescing free lists, and a sweep that can run concurrently with allocation.
 *
 *     reserved.start            top              end             reserved.end
 *     | objects and free chunks | committed tail | not committed |
 *
 * Below `top`, every object and every free chunk has a bit in `starts`. A free run extends from an unmarked
 * start to the next marked one. The sweep therefore reads only the two bitmaps, never a header, and existing
 * free chunks coalesce with adjacent garbage at no extra cost.
 *
 * A sweep first empties the free lists, and then rebuilds them in address order. Memory that has not been
 * swept is thus never allocated, and objects allocated during the sweep need no mark. */
#ifndef TRICOLOR_TOOLKIT_FREE_SPACE_H
#define TRICOLOR_TOOLKIT_FREE_SPACE_H

#include <tricolor/toolkit/bins.h>
#include <tricolor/toolkit/bitmap.h>

TRI_BEGIN_DECLS

/* All addresses are word indexes. Only the functions below write the fields. */
struct tri_free_space {
    /* Fixed at creation. */
    struct tri_heap *heap;      /* The heap that contains the space. */
    struct tri_objects objects; /* tri_heap_objects(heap). */
    struct tri_range reserved;  /* The address range of the space. */
    struct tri_bitmap starts;   /* One bit for the first word of each object, TLAB and free chunk. */
    struct tri_bitmap marks;    /* One bit for the first word of each live object. The collector sets them. */
    size_t growth_words;        /* The capacity changes in multiples of this size. */

    /* Guards the fields below. The first four are stored with relaxed atomics, so that any thread can read
     * them without the lock. */
    struct tri_lock lock;
    size_t top;                     /* End of the objects and free chunks. */
    size_t end;                     /* End of the committed part. */
    size_t used_words;              /* Objects, unswept garbage, and fragments too small to list. */
    uint64_t total_allocated_words; /* Words allocated since creation. */
    struct tri_range unswept;       /* What the current sweep has not reached. Empty outside a sweep. */
    size_t unswept_free_words; /* Words that were free when the sweep began and are not yet listed again. */
    struct tri_bins bins;      /* The free lists. */
    struct tri_bins uncommitted_chunks; /* Free chunks without memory, which allocation does not use. */
    size_t uncommitted_words; /* The size of their uncommitted pages. Stored and read like `used_words`. */
};

/* One worker's private free lists for the duration of a pause. A zeroed struct is empty. */
struct tri_chunk_cache {
    struct tri_bins bins;   /* Chunks moved out of the space's free lists. */
    size_t allocated_words; /* Pending change to the space's `used_words`. Negative values wrap around. */
};

/* Whether an allocation may increase the capacity. */
enum tri_growth {
    TRI_WITHIN_CAPACITY, /* Fail if the committed memory is insufficient. */
    TRI_MAY_GROW,        /* Commit more of the reserved range if necessary. */
};

/* Initialises an empty space with capacity 0. The parameters are described in struct tri_free_space. */
void tri_free_space_init(struct tri_free_space *space, struct tri_heap *heap, struct tri_range reserved,
                         struct tri_bitmap starts, struct tri_bitmap marks, size_t growth_words);

/* Commits or uncommits memory. `capacity_words` is rounded up to `growth_words`, and clamped so that `end` is
 * between `top` and the end of the reserved range. Mutators may be running. */
void tri_free_space_resize(struct tri_free_space *space, size_t capacity_words);

/* Which free chunks tri_free_space_uncommit_chunks takes first. */
enum tri_chunk_order {
    TRI_LARGEST_FIRST,  /* Needs the fewest system calls. */
    TRI_SMALLEST_FIRST, /* Leaves the most contiguous memory for allocation. */
};

/* Uncommits whole system pages within free chunks, until at most `max_committed_words` are committed. Returns
 * false if too few pages are free. The pages are not allocated again until the next sweep, compaction or call
 * of tri_free_space_recommit_chunks. Mutators may be running. */
bool tri_free_space_uncommit_chunks(struct tri_free_space *space, size_t max_committed_words,
                                    enum tri_chunk_order order);

/* Returns all uncommitted chunks to the free lists. Mutators may be running. */
void tri_free_space_recommit_chunks(struct tri_free_space *space);

/* ---- Sizes, from any thread ---- */

/* Returns the range below `top`, which contains all objects. */
TRI_INLINE struct tri_range tri_free_space_span(const struct tri_free_space *space) {
    return tri_range(space->reserved.start, __atomic_load_n(&space->top, __ATOMIC_RELAXED));
}

/* Returns `used_words`. */
TRI_INLINE size_t tri_free_space_used_words(const struct tri_free_space *space) {
    return __atomic_load_n(&space->used_words, __ATOMIC_RELAXED);
}

/* Returns the number of words below `end`. They are committed, except for `uncommitted_words`. */
TRI_INLINE size_t tri_free_space_capacity_words(const struct tri_free_space *space) {
    return __atomic_load_n(&space->end, __ATOMIC_RELAXED) - space->reserved.start;
}

/* Returns the capacity minus `uncommitted_words`. No other thread may change either concurrently. */
TRI_INLINE size_t tri_free_space_get_committed_words(const struct tri_free_space *space) {
    return tri_free_space_capacity_words(space) -
           __atomic_load_n(&space->uncommitted_words, __ATOMIC_RELAXED);
}

/* Returns the number of free words, including those that are not committed yet. */
TRI_INLINE size_t tri_free_space_get_available_words(const struct tri_free_space *space) {
    return tri_range_words(space->reserved) - tri_free_space_used_words(space);
}

/* Reports the space to `visitor` as an old space called `name`. Call it from the `survey` hook. */
void tri_free_space_survey(const struct tri_free_space *space, const char *name,
                           struct tri_surveyor *visitor);

/* ---- Allocation, from any thread ---- */

/* Allocates up to `max_words` of the best-fitting chunk that has at least `min_words`. Returns an empty range
 * if there is none. Only the first word of the range gets a bit in `starts`. */
struct tri_range tri_free_space_allocate_run(struct tri_free_space *space, size_t min_words, size_t max_words,
                                             enum tri_growth growth);

/* Allocates the memory of one object. Returns null on failure. */
TRI_INLINE tri_ref tri_free_space_allocate(struct tri_free_space *space, size_t size_words,
                                           enum tri_growth growth) {
    return tri_ref_at(tri_free_space_allocate_run(space, size_words, size_words, growth).start);
}

/* ---- Promotion buffers, for the workers of a pause ---- */

/* As tri_free_space_allocate_run with TRI_MAY_GROW, but small chunks come from `cache` without locking. The
 * caller must set a bit in `starts` for each object that it copies into the buffer. */
struct tri_range tri_free_space_allocate_buffer(struct tri_free_space *space, struct tri_chunk_cache *cache,
                                                size_t min_words, size_t max_words);

/* Frees `unused`, the remainder of a buffer. */
void tri_free_space_retire_buffer(struct tri_free_space *space, struct tri_chunk_cache *cache,
                                  struct tri_range unused);

/* Returns the chunks of `cache` to the space and updates `used_words`. Call it before the pause ends. */
void tri_free_space_flush_cache(struct tri_free_space *space, struct tri_chunk_cache *cache);

/* ---- Collection ---- */

/* Starts a sweep, in a pause. `marks` must be final, and must not change until the sweep has ended. */
void tri_free_space_begin_sweep(struct tri_free_space *space);

/* Performs one bounded step of the sweep. Returns false if the sweep had already ended. Mutators may be
 * running; an allocation that finds no chunk also performs steps. */
bool tri_free_space_sweep(struct tri_free_space *space);

/* Starts a sweep and completes it, in a pause. */
void tri_free_space_sweep_all(struct tri_free_space *space);

/* Records the result of a compaction, in a pause: objects fill the first `used_words`, and `starts` is
 * already up to date. */
void tri_free_space_reset(struct tri_free_space *space, size_t used_words);

/* ---- Verification, in a pause ---- */

/* Returns whether `object` has a bit in `starts` and is not garbage that the current sweep will free. */
bool tri_free_space_has_object(const struct tri_free_space *space, tri_ref object);

/* As tri_free_space_has_object, for a space that allocates TLABs. Only the first object of a TLAB has a bit
 * in `starts`. */
bool tri_free_space_has_in_use(const struct tri_free_space *space, tri_ref object);

/* Checks that objects and free chunks cover the span without gaps, and that the chunks account for all words
 * counted as free. Checks nothing during a sweep. */
TRI_NODISCARD bool tri_free_space_check(const struct tri_free_space *space, struct tri_error *error);

TRI_END_DECLS

#endif
