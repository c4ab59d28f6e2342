/* A page-based space for large objects.
 *
 * Its address range is larger than the memory that it may commit, and only committed pages count towards the
 * heap size, so gaps between objects need not cost memory. Freed pages normally stay committed and are reused
 * first, because zeroing a page is cheaper than a page fault. A concurrent collector can zero them between
 * cycles.
 *
 * Allocation has two steps, so that a mutator can reach safepoints while it zeroes a long object. Reserving
 * assigns the pages. Publishing turns the reservation into an object. The sweep and the compaction leave
 * reservations alone. */
#ifndef TRICOLOR_TOOLKIT_LARGE_SPACE_H
#define TRICOLOR_TOOLKIT_LARGE_SPACE_H

#include <tricolor/toolkit/bitmap.h>

TRI_BEGIN_DECLS

/* The number of size orders. An object of order `n` has at least 2^n and fewer than 2^(n+1) pages. */
enum { TRI_LARGE_ORDER_COUNT = 32 };

/* The amount that one step zeroes, moves or uncommits. A step takes some tens of microseconds. */
#define TRI_LARGE_STEP_WORDS ((size_t)TRI_BATCH(256 * TRI_KIB, 2 * TRI_KIB) / TRI_WORD_BYTES)

/* An entry of the page table. */
struct tri_large_object {
    uint32_t page_count; /* Size of the object or reservation that starts at this page, or 0 if none does. */
    uint32_t epoch;      /* The epoch in which the object was published, or 0 for a reservation. */
};

/* Only the functions below write the fields. */
struct tri_large_space {
    /* Fixed at creation. */
    struct tri_heap *heap;   /* The heap that contains the space. */
    struct tri_range words;  /* The address range of the space. */
    size_t page_words;       /* The unit of allocation. It need not be the system's page size. */
    struct tri_bitmap marks; /* One bit for the first word of each live object. The collector sets them. */
    struct tri_signal *sweep_event; /* Notified after each complete sweep. May be null. */

    struct tri_lock lock;                   /* Guards the fields below. */
    struct tri_bitmap allocated_pages;      /* Pages of objects and reservations. */
    struct tri_bitmap committed_free_pages; /* Free pages that are still committed. */
    struct tri_bitmap dirty_pages;          /* Committed free pages and reserved pages that need zeroing. */
    struct tri_large_object *page_table;    /* Indexed by page. */
    size_t end_page;                        /* One past the highest page that has ever been allocated. */
    size_t lowest_free_page;                /* All lower pages are allocated. */
    size_t
        rovers[TRI_LARGE_ORDER_COUNT]; /* By order: where the next search of `committed_free_pages` starts. */
    uint32_t epoch;                    /* Always odd. Changes only in a pause, without the lock. */
    size_t used_words;                 /* Size of the allocated pages. Read atomically without the lock. */
    size_t committed_words; /* Size of the allocated and committed free pages. Read like `used_words`. */
};

/* Initialises an empty space. The parameters are described in struct tri_large_space. */
TRI_NODISCARD bool tri_large_space_init(struct tri_large_space *space, struct tri_heap *heap,
                                        struct tri_range words, size_t page_words, struct tri_bitmap marks,
                                        struct tri_signal *sweep_event, struct tri_error *error);

/* Returns `used_words`. Any thread may call it. */
TRI_INLINE size_t tri_large_space_get_used_words(const struct tri_large_space *space) {
    return __atomic_load_n(&space->used_words, __ATOMIC_RELAXED);
}

/* Returns `committed_words`. Any thread may call it. */
TRI_INLINE size_t tri_large_space_get_committed_words(const struct tri_large_space *space) {
    return __atomic_load_n(&space->committed_words, __ATOMIC_RELAXED);
}

/* Reports the space to `visitor` as "large". Call it from the `survey` hook. */
void tri_large_space_report_occupancy(struct tri_large_space *space, struct tri_surveyor *visitor);

/* ---- Allocation ---- */

/* Reserves contiguous pages for `size_words` and returns their address, or null if no run is long enough. If
 * `may_commit` is false, only committed free pages are considered. */
TRI_NODISCARD tri_ref tri_large_space_reserve(struct tri_large_space *space, size_t size_words,
                                              bool may_commit);

/* Zeroes the reservation `object` and publishes it in the current epoch. Unless `m` is null, it polls `m`
 * after each step. The caller must write the object's header before the next safepoint. */
void tri_large_space_zero_and_publish(struct tri_large_space *space, tri_ref object, struct tri_mutator *m);

/* Publishes the reservation `object` without zeroing it, for a collector that never marks concurrently. The
 * object survives the next sweep only if it is marked. */
void tri_large_space_publish(struct tri_large_space *space, tri_ref object);

/* Returns whether there are contiguous free pages for `size_words`. It does not lock, so no other thread may
 * reserve or sweep concurrently. */
bool tri_large_space_has_free_run(const struct tri_large_space *space, size_t size_words);

/* Returns whether there are contiguous committed free pages for `size_words`. */
bool tri_large_space_has_committed_run(struct tri_large_space *space, size_t size_words);

/* ---- Free pages ---- */

/* Zeroes one step of dirty free pages. Returns false if there were none. */
bool tri_large_space_zero_free_pages(struct tri_large_space *space);

/* Uncommits one step of the highest committed free pages. Returns false if there were none. */
bool tri_large_space_uncommit_free_pages(struct tri_large_space *space);

/* ---- Collection ---- */

/* Starts a new epoch. Call it in the pause that begins marking. Objects published in the current epoch
 * survive the sweep without a mark. */
TRI_INLINE void tri_large_space_begin_epoch(struct tri_large_space *space) {
    space->epoch += 2; /* The epoch stays odd, so it is never 0 even if it wraps. */
}

/* Frees the unmarked objects of earlier epochs, and clears the marks of the current epoch's objects. Mutators
 * may be running. If `yields`, it calls tri_yield regularly, and returns false if the cycle has been aborted.
 */
bool tri_large_space_sweep(struct tri_large_space *space, bool yields);

/* Clears the marks of all objects. Mutators may be running. */
void tri_large_space_clear_marks(struct tri_large_space *space);

/* ---- In a pause ---- */

/* Returns a range that contains all objects. */
struct tri_range tri_large_space_get_span(const struct tri_large_space *space);

/* Returns whether an object or a reservation starts at `object`. */
bool tri_large_space_has_object(const struct tri_large_space *space, tri_ref object);

/* Receives an object, and the address that tri_large_space_compact would move it to. */
typedef void tri_large_object_fn(void *context, tri_ref object, size_t new_address);

/* Calls `visit` for each published object, in address order. */
void tri_large_space_visit_objects(struct tri_large_space *space, tri_large_object_fn *visit, void *context);

/* Slides each object down to the end of the preceding object or reservation. Reservations do not move. The
 * marks must be clear, and the caller must update the references to the objects. */
void tri_large_space_compact(struct tri_large_space *space);

TRI_END_DECLS

#endif
