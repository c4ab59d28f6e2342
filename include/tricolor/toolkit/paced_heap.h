/* A heap for a concurrent collector with snapshot-at-the-beginning (SATB) marking.
 *
 * Small objects are allocated in regions, and large objects in a large space. The two size classes share one
 * memory budget, MaxHeapSize. Each class has a pacer, which triggers cycles and throttles allocation during
 * them. The collector supplies small-object allocation within regions, the cycle, and a stop-the-world full
 * GC.
 *
 * A mutator whose allocation fails escalates in three stages:
 *
 *  1. It stalls until the current cycle frees enough memory.
 *  2. It requests a full cycle (one that traces the whole heap), and stalls until that has ended.
 *  3. It stops the world and runs the fallback full GC. It does so earlier if recent cycles were
 *     unproductive: allocations stalled although much memory was free, which indicates fragmentation. It does
 *     so immediately while the heap is nearly full. */
#ifndef TRICOLOR_TOOLKIT_PACED_HEAP_H
#define TRICOLOR_TOOLKIT_PACED_HEAP_H

#include <tricolor/toolkit/large_space.h>
#include <tricolor/toolkit/pacer.h>
#include <tricolor/toolkit/regions.h>
#include <tricolor/toolkit/satb.h>
#include <tricolor/toolkit/sizing.h>

TRI_BEGIN_DECLS

/* Where an object is allocated. */
enum tri_size_class {
    TRI_SMALL,            /* In a region. */
    TRI_LARGE,            /* In the large space: at least `large_threshold_words`. */
    TRI_SIZE_CLASS_COUNT, /* The number of classes. */
};

/* The collector's choices, for tri_paced_heap_configure. */
struct tri_paced_heap_config {
    /* The fallback full GC, which must reclaim all garbage. It receives the collector's state. Before the
     * call, the world is stopped, any cycle is aborted, the SATB barrier is off, and large objects are
     * unmarked. */
    tri_phase_fn *collect_full;

    /* Regions that mutators must leave free, for example as evacuation targets. May be 0. */
    size_t reserved_region_count;

    /* The optional tables of `marker`. The paced heap supplies `marks`, `worker_count`, `max_stack_tasks` and
     * `region_words`. Of the optional tables, `full_marker` uses only `mark_limits`. */
    struct tri_marker_config marker;
};

/* Must be the first member of the collector's state, because the hooks receive its address as `self`. */
struct tri_paced_heap {
    /* Fixed at creation. */
    struct tri_heap *heap;         /* The heap that the collector manages. */
    struct tri_objects objects;    /* tri_heap_objects(heap). */
    struct tri_size_bounds bounds; /* The heap size flags, rounded up to whole regions. */
    size_t large_threshold_words;  /* Objects of at least this size are large. */
    bool explicit_is_concurrent;   /* ExplicitGCInvokesConcurrent. */
    tri_phase_fn *collect_full;    /* From struct tri_paced_heap_config. */
    size_t reserved_region_count;  /* From struct tri_paced_heap_config. */

    /* Components with their own synchronisation. */
    struct tri_gang concurrent_gang; /* ConcGCThreads workers, for concurrent phases. */
    struct tri_gang pause_gang;      /* ParallelGCThreads workers, for the full GC. */
    struct tri_gang serial_gang;     /* One worker, for pauses shorter than a thread's wake-up latency. */
    struct tri_marker marker;        /* For cycles. */
    struct tri_marker full_marker;   /* For the full GC, which may interrupt a task of `marker`'s workers. */
    struct tri_satb satb;            /* The barrier's buffers, which `marker` consumes. */
    struct tri_large_space large;    /* The large objects. */
    struct tri_signal memory_freed;  /* Notify it after freeing memory, to wake stalled mutators. */

    /* Guards all fields below. It is never held across a safepoint, so a pause may access them without it. */
    struct tri_lock lock;

    /* Memory. */
    struct tri_regions regions; /* The regions for small objects. */
    size_t free_list_words;     /* Allocatable words inside allocated regions. Updated by the collector. */
    size_t small_used_words;    /* Updated by the collector. Read atomically without `lock`. */
    size_t soft_limit_words;    /* Target heap size for triggering cycles. Read atomically without `lock`. */

    /* Decaying history by size class, which determines the division of the budget. */
    size_t peak_live_words[TRI_SIZE_CLASS_COUNT];        /* Largest live size after a full cycle. */
    size_t recent_allocated_words[TRI_SIZE_CLASS_COUNT]; /* Allocation volume. */

    /* Cycles. */
    struct tri_pacer pacers[TRI_SIZE_CLASS_COUNT]; /* Both begin and end each cycle together. */
    bool is_cycle_due;                             /* A cycle has been triggered but has not begun. */
    bool was_triggered_by_allocation;              /* False if the current cycle was requested explicitly. */
    uint64_t completed_cycle_count;                /* Includes partial cycles and full GCs. */

    /* Sequence numbers of full cycles, starting at 1. A full GC counts as a full cycle. */
    uint64_t last_started_full_cycle;   /* The latest to begin. */
    uint64_t last_completed_full_cycle; /* The latest to end without being aborted. */
    uint64_t requested_full_cycle;      /* The latest that a stalled mutator waits for. */

    /* Inputs of the decision to fall back to a full GC. */
    size_t allocated_since_cycle_words;                      /* Allocated since the last cycle ended. */
    bool has_stalled[TRI_SIZE_CLASS_COUNT];                  /* A mutator has stalled since then. */
    unsigned unproductive_cycle_count[TRI_SIZE_CLASS_COUNT]; /* Consecutive unproductive full cycles. */
    bool is_nearly_full; /* The last collection freed so little that allocation triggers no cycles. */
    size_t failed_allocation_words; /* The allocation that caused the current full GC, or 0 if none did. */
};

/* ---- Creation ---- */

/* Reads the flags, reserves the heap, and initialises `regions` and `large`. The collector's descriptor must
 * list tri_concurrent_flags. */
TRI_NODISCARD bool tri_paced_heap_init(struct tri_paced_heap *paced, struct tri_heap *heap,
                                       struct tri_error *error);

/* Completes the initialisation with the markers, the SATB queue and the gangs. It is a separate step because
 * `config` depends on the layout that tri_paced_heap_init chooses. */
TRI_NODISCARD bool tri_paced_heap_configure(struct tri_paced_heap *paced,
                                            const struct tri_paced_heap_config *config,
                                            struct tri_error *error);

/* Returns the address range of all regions. */
TRI_INLINE struct tri_range tri_paced_heap_get_small_range(const struct tri_paced_heap *paced) {
    return tri_range(tri_regions_get_range(&paced->regions, paced->regions.first).start,
                     paced->large.words.start);
}

/* Returns the address range of the regions that are committed at creation. */
TRI_INLINE struct tri_range tri_paced_heap_get_initial_range(const struct tri_paced_heap *paced) {
    const size_t start = tri_regions_get_range(&paced->regions, paced->regions.first).start;
    return tri_range(start, start + paced->bounds.initial_words);
}

/* Loops `index` over all usable regions, whether allocated or not. */
#define TRI_EACH_REGION(index, paced) \
    for (size_t index = (paced)->regions.first; (index) < (paced)->regions.end; (index)++)

/* ---- The caller holds `lock` ---- */

/* Returns false while the pacer throttles `size_class`. A mutator checks this before it allocates. If the
 * result is false, the allocation must fail, so that tri_paced_heap_collect can delay the mutator. */
bool tri_paced_heap_can_allocate(const struct tri_paced_heap *paced, enum tri_size_class size_class);

/* Reports a mutator's allocation to the pacer, which may trigger a cycle. */
void tri_paced_heap_record_allocation(struct tri_paced_heap *paced, enum tri_size_class size_class,
                                      size_t size_words);

/* Returns the estimated allocation rate of both size classes together. */
double tri_paced_heap_get_words_per_ns(const struct tri_paced_heap *paced);

/* Allocates the lowest free region and returns its index. Returns 0 if the budget would be left with fewer
 * than `spare_count` regions. Mutators pass `reserved_region_count`. A smaller value also permits the use of
 * memory that is set aside for future large objects. */
size_t tri_paced_heap_allocate_region(struct tri_paced_heap *paced, size_t spare_count);

/* Adds `delta_words` to `small_used_words`. To subtract, pass a negated value. */
TRI_INLINE void tri_paced_heap_add_used_words(struct tri_paced_heap *paced, size_t delta_words) {
    __atomic_store_n(&paced->small_used_words, paced->small_used_words + delta_words, __ATOMIC_RELAXED);
}

/* ---- The caller does not hold `lock` ---- */

/* Allocates a zeroed large object, for the `allocate` hook. Returns null if the allocation needs the slow
 * path in tri_paced_heap_collect. */
tri_ref tri_paced_heap_allocate_large(struct tri_paced_heap *paced, size_t size_words);

/* Call this first in a cycle. Returns true if the cycle must be full, which is always so unless
 * `may_be_partial`. */
bool tri_paced_heap_begin_cycle(struct tri_paced_heap *paced, bool may_be_partial);

/* Call this in the pause that begins marking, after tri_marker_begin. Logs the roots in `scope` and enables
 * the SATB barrier. */
void tri_paced_heap_take_snapshot(struct tri_paced_heap *paced, enum tri_root_scope scope);

/* Call this last in a cycle, in a concurrent phase, unless the cycle was aborted. `next_cycle_ns` is the
 * predicted duration of the next cycle. Wakes stalled mutators, and then uncommits and zeroes free memory
 * until there is no more to do or the next cycle is due. */
void tri_paced_heap_end_cycle(struct tri_paced_heap *paced, bool was_full, double next_cycle_ns);

/* For `collect_full`, after it has swept the large space: returns whether the failed allocation needs that
 * space to be compacted. */
bool tri_paced_heap_should_compact_large(const struct tri_paced_heap *paced);

/* Returns the name and occupancy of the allocated region `region_index`. It is called with `lock` held. */
typedef struct tri_space tri_describe_region_fn(const void *self, size_t region_index);

/* Reports the regions and the large space to `visitor`. Call it from the `survey` hook. */
void tri_paced_heap_report_occupancy(struct tri_paced_heap *paced, struct tri_surveyor *visitor,
                                     tri_describe_region_fn *describe_region);

/* ---- Members of struct tri_collector ---- */

/* The `allocated` hook: marks a large object that is allocated during marking. */
void tri_paced_heap_on_allocated(void *self, tri_ref object, size_t size_words);

/* The `collect` hook: throttles, stalls or runs the full GC, as described at the top of this file. */
void tri_paced_heap_collect(void *self, struct tri_request *request);

/* The `usage` hook. The capacity is the committed size or `soft_limit_words`, whichever is larger. */
struct tri_usage tri_paced_heap_get_usage(const void *self);

/* The `nursery_words` hook: returns 16 regions, or a quarter of the maximum heap size if that is less. */
size_t tri_paced_heap_get_nursery_words(const void *self);

/* The `cycle_due` hook: returns `is_cycle_due`. */
bool tri_paced_heap_is_cycle_due(void *self);

/* The `colour` hook: returns the colour in `marker` of an object that existed when marking began. */
enum tri_colour tri_paced_heap_get_colour(const void *self, tri_ref object);

/* Designated initialisers for the hooks above. */
#define TRI_PACED_HEAP_HOOKS                                                              \
    .allocated = tri_paced_heap_on_allocated, .collect = tri_paced_heap_collect,          \
    .usage = tri_paced_heap_get_usage, .nursery_words = tri_paced_heap_get_nursery_words, \
    .cycle_due = tri_paced_heap_is_cycle_due, .colour = tri_paced_heap_get_colour

TRI_END_DECLS

#endif
