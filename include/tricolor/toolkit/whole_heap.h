/* The collection and resizing policy of a heap without generations: collect when an allocation fails, then
 * resize according to MinHeapFreeRatio and MaxHeapFreeRatio. bump_heap.h combines it with bump allocation,
 * and swept_heap.h with free lists. */
#ifndef TRICOLOR_TOOLKIT_WHOLE_HEAP_H
#define TRICOLOR_TOOLKIT_WHOLE_HEAP_H

#include <tricolor/toolkit/bump_space.h>
#include <tricolor/toolkit/marker.h>
#include <tricolor/toolkit/sizing.h>

TRI_BEGIN_DECLS

/* Must be the first member of the collector's state, because the callbacks receive its address as `self`. The
 * collector initialises `heap`, `objects`, `resize` and `collect`. All fields are fixed after creation. */
struct tri_whole_heap {
    struct tri_heap *heap;         /* The heap that the collector manages. */
    struct tri_objects objects;    /* tri_heap_objects(heap). */
    struct tri_size_bounds bounds; /* Size limits of one space. Set by tri_whole_heap_read_sizes. */
    struct tri_free_ratios free;   /* Set by tri_whole_heap_read_sizes. */

    /* Sets the capacity of each space, in a pause. `allocation_failed` is true if an allocation has failed
     * even after a collection, so that no memory should be held in reserve. */
    void (*resize)(void *self, size_t capacity_words, bool allocation_failed);

    /* Reclaims all garbage, in a pause. */
    tri_phase_fn *collect;

    struct tri_gang gang;     /* One worker. Initialised by tri_whole_heap_use_marker. */
    struct tri_marker marker; /* Initialised by tri_whole_heap_use_marker. */

    /* Optional. The marker records each live object in it. Set by tri_bump_heap_use_compactor. */
    const struct tri_compactor *compactor;
};

/* Sets `bounds` and `free` from the flags, for a heap of `space_count` equal spaces. */
bool tri_whole_heap_read_sizes(struct tri_whole_heap *whole, size_t space_count, struct tri_error *error);

/* Initialises `marker` and `gang` for single-threaded marking into `marks`. Call it from `create`. */
bool tri_whole_heap_use_marker(struct tri_whole_heap *whole, struct tri_bitmap marks,
                               struct tri_error *error);

/* Marks all reachable objects and processes references, as the step "mark" of the current pause. */
void tri_whole_heap_mark(struct tri_whole_heap *whole);

/* ---- Members of struct tri_collector ---- */

/* The `collect` hook: stops the world, runs a full collection, and retries the allocation. */
void tri_whole_heap_collect(void *self, struct tri_request *request);

/* The `nursery_words` hook: returns the heap's capacity, up to 64 MiB. */
size_t tri_whole_heap_nursery_words(const void *self);

/* The `flags` member, for a collector that defines no flags itself. */
extern const struct tri_flag_table *const tri_whole_heap_flags[];

/* ---- The steps of tri_whole_heap_collect, for a collector with several kinds of collection ---- */

/* Handles `request` while the world is stopped. */
typedef void tri_request_fn(void *self, struct tri_request *request);

/* Calls `handle_request` through tri_stop_world_for_request, with HotSpot's safepoint names. */
void tri_whole_heap_stop_world(void *self, struct tri_request *request, tri_request_fn *handle_request);

/* Runs `collect` as one collection of kind `phase`, and then resizes the heap as if a further `extra_words`
 * were in use. The world must be stopped. */
void tri_whole_heap_run_collection(struct tri_whole_heap *whole, const struct tri_phase *phase,
                                   const char *cause, tri_phase_fn *collect, size_t extra_words);

/* Calls tri_whole_heap_run_collection with the phase "full" and `whole->collect`. */
void tri_whole_heap_run_full_collection(struct tri_whole_heap *whole, const char *cause, size_t extra_words);

/* Allocates `request->memory`, and grows the heap if that is necessary. Returns false if the allocation still
 * fails. The world must be stopped. */
TRI_NODISCARD bool tri_whole_heap_retry_allocation(struct tri_whole_heap *whole, struct tri_request *request);

TRI_END_DECLS

#endif
