/* Tri-colour marking (Dijkstra et al. 1978). It is parallel, and also concurrent if it runs on a gang of kind
 * TRI_GANG_OF_CYCLES.
 *
 * An object is grey if it is on a work list, or if it is marked and its card is set in `grey_cards`.
 * Otherwise it is black if it is marked, and white if it is not. Invariant: a thread that sets a mark also
 * scans the object, sets its card in `grey_cards`, or knows that the object needs no scan. `grey_cards` lets
 * marking recover from a mark stack overflow, and carries grey objects from one phase to the next. The marker
 * rescans every marked object that starts in such a card, which is harmless if the object was already black.
 *
 * A marking consists of tri_marker_begin in a pause, one or more calls of tri_marker_trace, and
 * tri_marker_process_references in a pause. */
#ifndef TRICOLOR_TOOLKIT_MARKER_H
#define TRICOLOR_TOOLKIT_MARKER_H

#include <tricolor/toolkit/cards.h>
#include <tricolor/toolkit/compactor.h>
#include <tricolor/toolkit/tracing.h>
#include <tricolor/toolkit/work.h>

TRI_BEGIN_DECLS

/* The flags ConcGCThreads, MarkStackSizeMax and ExplicitGCInvokesConcurrent. */
extern const struct tri_flag_table tri_concurrent_flags;

/* The marked objects of one region. */
struct tri_liveness {
    size_t words;        /* Their total size. */
    size_t object_count; /* Their count. */
};

/* The marker's state for one worker thread. It is opaque. */
struct tri_mark_worker;

/* Supplies the initial grey objects of a trace, through the tri_mark_ functions at the end of this header.
 * Every participating worker calls it, so it must divide its work through a shared cursor. */
typedef void tri_root_scanner_fn(void *context, struct tri_mark_worker *worker);

/* The settings that are fixed for the life of a marker. An optional feature is disabled if its fields are
 * zero. The collector owns the tables. */
struct tri_marker_config {
    struct tri_bitmap marks; /* One bit per heap word, set at the start of each marked object. */
    unsigned worker_count;   /* The size of the largest gang that the marker will run on. */
    size_t max_stack_tasks;  /* The capacity limit of each worker's mark stack. */

    /* The size of a region, a power of two. `mark_limits` and `newborn_regions` require it. */
    size_t region_words;

    /* Optional. The mark limit of each region (G1's "top at mark start"), which must not be 0. An object at
     * or above the limit is implicitly live and is not traced. It also enables tri_marker_get_liveness. */
    const size_t *mark_limits;

    /* Optional. For each marked object that starts in `live_words_range`, the marker sets the bits of all of
     * its words in `live_words`, unless the marking has a compactor. */
    struct tri_bitmap live_words;
    struct tri_range live_words_range;

    /* Optional. An object whose first word is set in `newborn` was allocated during the marking, and is live
     * without being marked or scanned. The marker reads `newborn` only in regions whose entry in
     * `newborn_regions` is nonzero. Mutators set both with atomic writes. */
    struct tri_bitmap newborn;
    uint8_t *newborn_regions;
};

/* The settings of one marking. Zero selects the default. */
struct tri_marking_options {
    /* Keeps the marks of the previous marking, and does not trace through the objects that have one. Such a
     * marking covers only part of the heap, so it must start from TRI_ALL_ROOTS. */
    bool is_sticky;

    /* Optional. The marker records every live object in this compactor. */
    const struct tri_compactor *compactor;

    /* As a mutator's `stale`: the marker heals each slot of this colour when it scans it. */
    tri_bits stale_colour;
};

/* Private: the state of one pass, which is one run of the gang. The thread that calls tri_marker_trace writes
 * it before it starts the workers. */
struct tri_mark_pass {
    tri_root_scanner_fn *scan_roots; /* Null if the pass has no roots. */
    void *root_context;              /* The argument of `scan_roots`. */
    bool is_concurrent;              /* Mutators are running. */
    bool is_parallel;                /* Several workers may be running. */
    bool has_shared_marks;           /* Either of the above, so marks need an atomic read-modify-write. */
    bool has_overflowed;             /* Atomic. A mark stack overflowed, so another pass is required. */
    struct tri_dispenser grey_card_groups; /* The words of `grey_cards` that no worker has claimed. */
};

/* A marker. It must not be moved after initialisation. */
struct tri_marker {
    /* A collector may read these fields. */
    struct tri_heap *heap;             /* The heap that is marked. */
    struct tri_objects objects;        /* A copy of tri_heap_objects(heap). */
    struct tri_bitmap marks;           /* From the configuration, or from tri_marker_set_marks. */
    struct tri_bitmap grey_cards;      /* One bit per card; see tri_marker_publish_grey_cards. */
    struct tri_bitmap live_words;      /* From the configuration. */
    struct tri_range live_words_range; /* From the configuration. */
    tri_bits colour_mask;              /* A copy of tri_heap_get_colour_mask(heap). */
    bool was_concurrent;               /* Some pass of this marking ran concurrently with mutators. */
    size_t overflow_pass_count;        /* Extra passes that mark stack overflows caused in this marking. */

    /* The configuration's `newborn` and `newborn_regions`, and the log2 of the words that one entry of
     * `newborn_zones` covers. A collector that calls tri_marker_init may set these three fields itself,
     * before the first marking. */
    struct tri_bitmap newborn;
    uint8_t *newborn_zones;
    unsigned newborn_shift;

    /* The remaining fields are private. This group is fixed at creation. Without configured regions,
     * `region_count` is 0 and `mark_limits` points to `end_word`, so that the whole heap is one region. */
    const size_t *mark_limits;
    unsigned region_shift;
    size_t region_count;
    struct tri_liveness *shaded_liveness; /* By region. The tri_shade_ functions add to it atomically. */
    struct tri_mark_worker *workers;

    /* This group is set when a marking begins. */
    size_t end_word;
    struct tri_marking_options options;
    const tri_slot *handles;     /* A copy of tri_heap_get_handles(heap). */
    size_t initial_pinned_count; /* The number of pinned objects at that time. */

    bool has_grey_cards; /* Atomic. `grey_cards` may have gained a bit since the last pass began. */
    bool is_tracing;     /* A trace is running or was aborted, so work lists may contain grey objects. */
    struct tri_mark_pass pass;
    struct tri_work_pool pool;
};

/* ---- Creation ---- */

/* Initialises a marker, whose memory is freed with the heap. */
TRI_NODISCARD bool tri_marker_init_with_config(struct tri_marker *marker, struct tri_heap *heap,
                                               const struct tri_marker_config *config,
                                               struct tri_error *error);

/* Initialises a marker with none of the optional features of struct tri_marker_config. */
bool tri_marker_init(struct tri_marker *marker, struct tri_heap *heap, struct tri_bitmap marks,
                     unsigned worker_count, size_t max_stack_tasks, struct tri_error *error);

/* Replaces the mark bitmap between two markings, for a collector that alternates between two bitmaps. */
void tri_marker_set_marks(struct tri_marker *marker, struct tri_bitmap marks);

/* ---- The steps of a marking ---- */

/* Begins a marking of the objects below `end_word`, in a pause, and discards the state of an aborted one.
 * `marks` must be clear unless `options.is_sticky` is set. */
void tri_marker_begin_with_options(struct tri_marker *marker, size_t end_word,
                                   struct tri_marking_options options);

/* Begins a marking with the default options. */
void tri_marker_begin(struct tri_marker *marker, size_t end_word);

/* Zeroes the workers' liveness counts. A marker with `mark_limits` requires this call before the first trace
 * of each marking. It is separate from tri_marker_begin so that it can run outside the pause. */
void tri_marker_clear_counts(struct tri_marker *marker);

/* Marks everything that is reachable from the grey objects and from the roots that `scan_roots` supplies.
 * `scan_roots` may be null. Returns false if the trace was concurrent and the cycle was aborted. */
bool tri_marker_trace(struct tri_marker *marker, struct tri_gang *gang, unsigned worker_count,
                      tri_root_scanner_fn *scan_roots, void *context);

/* Shortens the final pause, after a concurrent trace. It drops the discovered references whose referents have
 * been marked since their discovery, and traces chains of ephemerons. Returns false if the cycle was aborted.
 */
TRI_NODISCARD bool tri_marker_preclean_references(struct tri_marker *marker, struct tri_gang *gang);

/* Ends the marking, in a pause, with tri_settle_heap, or with tri_process_references if the marking is
 * sticky. Either may mark more objects. */
void tri_marker_process_references(struct tri_marker *marker, struct tri_gang *gang);

/* Performs a complete marking of the heap from TRI_TRUE_ROOTS, within the current pause. */
void tri_marker_mark_heap(struct tri_marker *marker, struct tri_gang *gang, unsigned worker_count,
                          struct tri_marking_options options);

/* ---- Queries ---- */

/* Returns whether `object` is non-null and lies below the entry of `mark_limits` for its region. */
TRI_INLINE bool tri_is_below_mark_limit(const size_t *mark_limits, unsigned region_shift, tri_ref object) {
    /* Subtracting 1 wraps null around to the largest value, so one comparison tests both conditions. */
    return (size_t)object.bits - 1 < mark_limits[(size_t)object.bits >> region_shift] - 1;
}

/* Returns whether the region of `object` may contain objects that were allocated during the marking. */
TRI_INLINE bool tri_is_in_allocation_region(const struct tri_marker *marker, tri_ref object) {
    return marker->newborn_zones &&
           __atomic_load_n(&marker->newborn_zones[(size_t)object.bits >> marker->newborn_shift],
                           __ATOMIC_RELAXED);
}

/* Returns whether `object` was allocated during the marking, according to `marker->newborn`. */
TRI_INLINE bool tri_is_newborn(const struct tri_marker *marker, tri_ref object) {
    return tri_is_in_allocation_region(marker, object) && tri_bitmap_test(marker->newborn, object.bits);
}

/* Returns whether `object` is non-null, unmarked and not implicitly live. */
TRI_INLINE bool tri_is_white(const struct tri_marker *marker, tri_ref object) {
    return tri_is_below_mark_limit(marker->mark_limits, marker->region_shift, object) &&
           !tri_bitmap_test(marker->marks, object.bits) && !tri_is_newborn(marker, object);
}

/* Returns the colour of `object`, for a collector's `colour` hook. While a trace is incomplete, every marked
 * object is reported as grey. */
enum tri_colour tri_marker_colour(const struct tri_marker *marker, tri_ref object);

/* Returns the totals of the marked objects in a region, once marking has ended. Requires `mark_limits`. */
struct tri_liveness tri_marker_get_liveness(const struct tri_marker *marker, size_t region_index);

/* Returns the pinned objects that have been allocated since the marking began. The last trace of a concurrent
 * marking must treat them as roots. */
struct tri_slots tri_marker_get_new_pinned(const struct tri_marker *marker);

/* ---- Shading ----
 *
 * These functions make white objects grey through `grey_cards`, without a work list. Any thread may therefore
 * call them, even during a trace. The next trace that begins scans the objects. */

/* Selects how tri_shade_from_range treats the weak slots of reference objects. */
enum tri_weak_edges {
    TRI_SKIP_WEAK, /* They are ignored. */
    TRI_KEEP_WEAK, /* They are treated as strong. */
};

/* Shades `object`, which may be null. */
void tri_shade_object(struct tri_marker *marker, tri_ref object);

/* Shades the targets of `slots`. */
void tri_shade_slots(struct tri_marker *marker, struct tri_slots slots);

/* Shades the targets of the roots that this thread claims from `cursor`, in a pause. */
void tri_shade_roots(struct tri_marker *marker, struct tri_root_cursor *cursor);

/* Shades everything that the objects in `range` refer to. `range` must be parsable: objects and fillers cover
 * it without gaps. */
void tri_shade_from_range(struct tri_marker *marker, struct tri_range range, enum tri_weak_edges weak_edges);

/* For the final pause of an incremental-update marking. Shades the pinned objects that were allocated during
 * the marking, and makes the marked ones grey again, because no card records stores into them. */
void tri_shade_pinned(struct tri_marker *marker);

/* Makes the next pass scan `grey_cards`. Call it when bits are set there other than by shading. The release
 * pairs with the acquire at the start of that pass. It is an exchange, not a store, so that the pass
 * synchronises with every thread that has set the flag. */
TRI_INLINE void tri_marker_publish_grey_cards(struct tri_marker *marker) {
    (void)__atomic_exchange_n(&marker->has_grey_cards, true, __ATOMIC_RELEASE);
}

/* ---- Functions for a tri_root_scanner_fn ---- */

/* Marks from the targets of `slots`, which must stay valid across any pause that occurs during the call.
 * Returns false if the cycle was aborted. */
bool tri_mark_slots(struct tri_mark_worker *worker, struct tri_slots slots);

/* Marks from the roots that this worker claims from `cursor`, in a pause. */
void tri_mark_roots(struct tri_mark_worker *worker, struct tri_root_cursor *cursor);

/* Marks from the slots of every object in `range`, which must be parsable. */
void tri_mark_from_range(struct tri_mark_worker *worker, struct tri_range range);

/* Rescans the slots in the cards that this worker claims from `walk`. `walk->starts` should be the marker's
 * `marks`, so that only marked objects are scanned. */
void tri_mark_from_cards(struct tri_mark_worker *worker, struct tri_card_walk *walk);

TRI_END_DECLS

#endif
