/* Garbage-First (Detlefs, Flood, Heller and Printezis 2004). The heap consists of equal regions. Each pause
 * evacuates a collection set: all young regions and, after a concurrent marking, the old regions that free
 * the most memory per unit of pause time.
 *
 *     g1.c        allocation, the choice of a collection when it fails, and the descriptor
 *     flags.c     flags and ergonomics
 *     heap.c      regions and their roles
 *     pause.c     young and mixed pauses
 *     card_set.c  the cards that a pause scans
 *     marking.c   the concurrent marking cycle
 *     refine.c    concurrent refinement of dirty cards into remembered sets
 *     remsets.c   the remembered sets
 *     full.c      the fallback full GC
 *     policy.c    what to collect and when
 *     model.c     the predictions that the policy uses
 *
 * Every old or humongous object that may be live has a bit in `starts`. An object without one is dead, and
 * the collector never reads it again. */
#ifndef G1_H
#define G1_H

#include "model.h"
#include "remsets.h"

#include <tricolor/toolkit/evacuator.h>
#include <tricolor/toolkit/satb.h>
#include <tricolor/toolkit/sizing.h>

/* The code compares roles, so their order matters. */
enum g1_role {
    G1_FREE,
    G1_EDEN,
    G1_SURVIVOR,
    G1_OLD,
    G1_OLD_DATA,       /* Promoted objects without slots. These regions are never scanned. */
    G1_HUMONGOUS,      /* The first region of a humongous object. */
    G1_HUMONGOUS_TAIL, /* Any later region of one. */
    G1_ROLE_COUNT
};

/* The state of a region's remembered set. G1 maintains a set only for a region that it may collect before the
 * next marking. */
enum g1_tracking {
    G1_UNTRACKED,  /* The set is empty. */
    G1_REBUILDING, /* New references are recorded, but the rebuild phase has yet to add the older ones. */
    G1_TRACKED,    /* The set is complete. */
};

/* A region changes in a pause, or under `g1.lock` while it is free or is an allocation region. */
struct g1_region {
    /* Outside pauses these two fields are accessed atomically, because refinement may follow a dead object's
     * reference into a region that a mutator is allocating. */
    enum g1_role role;
    enum g1_tracking tracking;

    size_t top; /* The end of the allocated words. For G1_HUMONGOUS, the end of the whole object. */
    struct tri_liveness live; /* As measured by the last marking. */
    bool in_collection_set;   /* The current pause evacuates this region. */

    /* The current pause frees this humongous object, unless a worker finds a reference to it and clears this
     * flag atomically. */
    bool is_eager_reclaim_candidate;

    /* Remark swapped this region's start bits into `marker.marks`, and they have not been cleared yet. Only
     * pauses and the cycle thread access it. */
    bool has_stale_marks;
};

/* An old region that a mixed pause may evacuate. */
struct g1_candidate {
    size_t region_index;
    double words_per_ns; /* GC efficiency: reclaimable words divided by the predicted evacuation time. */
};

/* The flags' values, fixed at creation. tri_g1_configure shows which flag each field comes from. */
struct g1_options {
    double pause_goal_ns;
    size_t gc_time_ratio;
    size_t fixed_min_young_regions; /* 0 unless the user set NewSize. */
    size_t fixed_max_young_regions; /* 0 unless the user set MaxNewSize. */
    size_t new_ratio;               /* 0 unless the user set NewRatio. */
    size_t min_young_percent;
    size_t max_young_percent;
    bool is_min_young_percent_set;
    size_t survivor_ratio;
    size_t live_threshold_percent;
    size_t mixed_count_target;
    bool is_mixed_count_target_set;
    size_t max_old_percent;
    size_t waste_percent;
    size_t reserve_percent;
    size_t refinement_percent;
    bool explicit_is_concurrent;
    enum tri_root_scope snapshot_roots;
    struct tri_size_bounds heap_bounds;
    struct tri_free_ratios free_ratios;
};

/* The progress of old-generation collection. The stages follow in this order, and then repeat. */
enum g1_stage {
    G1_YOUNG_ONLY,
    G1_START_REQUESTED, /* The next pause is a concurrent start. */
    G1_MARKING,         /* From the concurrent start until remark. */
    G1_FINISHING,       /* From remark until the mark bitmap has been cleared. */
    G1_PREPARE_MIXED,   /* One more young pause precedes the mixed ones. */
    G1_MIXED,
};

/* Unless its comment says otherwise, a field changes only in a pause or on the cycle thread, which does not
 * run during a pause. */
struct g1 {
    struct tri_heap *heap;
    struct tri_objects objects;
    struct g1_options options;

    /* Regions. While mutators run, `lock` guards this group of fields. */
    struct tri_lock lock;
    struct tri_regions pool;
    struct g1_region *regions;

    /* For each region, the lowest start of an object that overlaps it. Card walks read the entries atomically
     * without `lock`. */
    size_t *min_object_starts;

    size_t region_counts[G1_ROLE_COUNT];
    size_t used_words;                        /* Also read atomically without `lock`. */
    size_t allocation_regions[G1_ROLE_COUNT]; /* The index of the region being filled for each role, or 0. */
    size_t young_end_index;     /* Young regions come from below this index while any region there is free. */
    size_t eden_target_regions; /* A pause starts when eden would exceed this. */
    size_t eden_target_words;   /* The same in words, except that it may be a fraction of one region. */
    uint64_t throttle_deadline_ns;       /* Unless 0, allocation fails and waits for the cycle until then. */
    size_t humongous_allocated_words;    /* Since the last pause. */
    size_t next_refinement_eden_regions; /* Refinement is requested when this many eden regions are full. */
    size_t last_refinement_eden_regions; /* The number that were full at the last request. */

    enum g1_stage
        stage; /* Accessed atomically, because mutators read it while the cycle thread changes it. */

    /* Cards and remembered sets, which the refinement thread also writes between pauses. Mutators dirty the
     * active table while that thread cleans the inactive one. */
    struct tri_cards card_tables[2];

    /* The release store in tri_g1_refine_cards pairs with the acquire load in g1_get_active_table, so a
     * table's cleaning happens before its next use. */
    unsigned active_table_index;

    bool inactive_table_has_dirty_cards;
    struct tri_bitmap unrefined_cards; /* Cards that were drained from a table and are not yet scanned. */
    struct tri_bitmap young_cards;     /* Cards in which refinement found a reference to a young region. */
    struct tri_remsets remsets;
    uint64_t collection_count; /* A change tells the refinement thread that a pause has consumed its cards. */

    /* Evacuation. */
    struct tri_gang gang;
    struct tri_evacuator evacuator;
    struct tri_bitmap starts;
    struct tri_tenuring tenuring;
    size_t max_survivor_regions;
    size_t
        survivor_region_limit; /* `max_survivor_regions` plus the survivor regions in the collection set. */

    /* Concurrent marking. */
    struct tri_gang concurrent_gang;
    struct tri_marker marker;
    struct tri_satb satb;
    size_t *tams; /* Each region's top at mark start. Only objects below it are traced. */
    struct tri_dispenser root_regions;
    struct tri_bitmap cards_to_rebuild; /* The cards that the rebuild phase scans. */
    uint64_t started_snapshot_count;
    uint64_t completed_snapshot_count; /* Snapshots that reached remark, or that a full GC superseded. */

    size_t snapshot_old_regions;   /* The old and humongous regions when the snapshot was taken. */
    struct tri_signal cycle_ended; /* Notified when `stage` leaves G1_MARKING and G1_FINISHING. */

    /* The largest allocation that waited for a cycle and has not succeeded since, or 0, and the
     * `started_snapshot_count` of that cycle. While mutators run, `lock` guards the size. */
    size_t stalled_request_words;
    uint64_t stalled_snapshot_count;

    /* Full GC. */
    struct tri_marker full_marker;
    struct tri_compactor compactor;
    struct g1_region_plan *region_plans;

    /* Policy. */
    struct g1_model model;
    struct g1_ihop ihop;
    struct g1_candidate *candidates; /* In ascending order of efficiency. */
    size_t candidate_count;
    size_t candidate_garbage_words;
    size_t reclaimed_words; /* The garbage in the candidates that the current or last pause evacuated. */
    struct tri_average promoted_per_eden_word;
    size_t old_regions_per_pause;            /* The rate that meets G1MixedGCCountTarget. */
    struct tri_average dirty_cards_per_word; /* Per word of eden allocation. */
    struct tri_average young_card_fraction;  /* Of refined cards. The refinement thread updates it. */
    size_t refinement_interval_regions;      /* The eden allocation between two refinement requests. */
    uint64_t last_pause_end_ns;
    uint64_t marking_mutator_ns; /* Mutator time since the concurrent start. */
    struct tri_average pause_time_fraction;
    size_t old_live_words; /* From the last marking or full GC. A humongous object counts whole regions. */
    size_t eden_regions_since_marking; /* Collected since `old_live_words` was measured. */
};

#define G1_EACH_REGION(g1, index) for (size_t index = (g1)->pool.first; (index) < (g1)->pool.end; (index)++)

static inline enum g1_role g1_get_role(const struct g1 *g1, size_t index) {
    return __atomic_load_n(&g1->regions[index].role, __ATOMIC_RELAXED);
}

static inline bool g1_is_young(enum g1_role role) {
    return role == G1_EDEN || role == G1_SURVIVOR;
}

static inline bool g1_is_old(enum g1_role role) {
    return role == G1_OLD || role == G1_OLD_DATA;
}

static inline enum g1_stage g1_get_stage(const struct g1 *g1) {
    return __atomic_load_n(&g1->stage, __ATOMIC_RELAXED);
}

static inline void g1_set_stage(struct g1 *g1, enum g1_stage stage) {
    __atomic_store_n(&g1->stage, stage, __ATOMIC_RELAXED);
}

static inline bool g1_is_cycle_running(const struct g1 *g1) {
    const enum g1_stage stage = g1_get_stage(g1);
    return stage == G1_MARKING || stage == G1_FINISHING;
}

static inline size_t g1_count_young_regions(const struct g1 *g1) {
    return g1->region_counts[G1_EDEN] + g1->region_counts[G1_SURVIVOR];
}

/* Includes humongous regions. */
static inline size_t g1_count_old_regions(const struct g1 *g1) {
    return g1->pool.allocated_count - g1_count_young_regions(g1);
}

static inline struct tri_cards g1_get_active_table(const struct g1 *g1) {
    return g1->card_tables[__atomic_load_n(&g1->active_table_index, __ATOMIC_ACQUIRE)];
}

static inline struct tri_cards g1_get_inactive_table(const struct g1 *g1) {
    return g1->card_tables[!__atomic_load_n(&g1->active_table_index, __ATOMIC_RELAXED)];
}

static inline size_t g1_get_region_words(const struct g1 *g1) {
    return tri_regions_get_region_words(&g1->pool);
}

static inline struct tri_range g1_get_region_range(const struct g1 *g1, size_t index) {
    return tri_regions_get_range(&g1->pool, index);
}

/* Returns the allocated words of a region. A humongous object belongs entirely to its first region. */
static inline struct tri_range g1_get_used_range(const struct g1 *g1, size_t index) {
    return tri_range(g1_get_region_range(g1, index).start, g1->regions[index].top);
}

/* Returns the words that a pass over a side table covers. Cards above them may remain set after the heap has
 * shrunk. That is harmless: when their region is reused, each costs at most one unnecessary scan. */
static inline struct tri_range g1_get_heap_range(const struct g1 *g1) {
    return tri_regions_get_committed_span(&g1->pool);
}

/* ---- flags.c ---- */

extern const struct tri_flag_table tri_g1_flags;

/* Validates the flags, stores them in `g1`, and chooses `*region_words`. */
[[nodiscard]] bool tri_g1_configure(struct g1 *g1, struct tri_settings *settings, size_t *region_words,
                                    struct tri_error *error);

/* ---- heap.c. To change a region, the caller must hold `lock` or be the only running thread of a pause. ----
 */

[[nodiscard]] bool tri_g1_init_heap(struct g1 *g1, size_t region_words, struct tri_error *error);

/* Allocates `min_words` to `max_words` in the allocation region of `role`. Starts a new region if necessary,
 * unless the role already has `max_regions`. Returns an empty range on failure. */
[[nodiscard]] struct tri_range tri_g1_allocate_words(struct g1 *g1, enum g1_role role, size_t min_words,
                                                     size_t max_words, size_t max_regions);

/* Returns null if no run of free regions is long enough. */
[[nodiscard]] tri_ref tri_g1_allocate_humongous(struct g1 *g1, size_t size_words);

void tri_g1_set_role(struct g1 *g1, size_t index, enum g1_role role, size_t top);

/* Sets the roles of all the regions that the humongous `object` occupies. */
void tri_g1_set_humongous_roles(struct g1 *g1, struct tri_range object);

/* Also frees the tail regions of a humongous object. */
void tri_g1_free_region(struct g1 *g1, size_t index);

/* In a pause: as tri_regions_resize, and also uncommits the side tables of the regions that it uncommits. */
void tri_g1_set_committed_count(struct g1 *g1, size_t committed_count);

void tri_g1_untrack_region(struct g1 *g1, size_t index);
void tri_g1_recompute_used_words(struct g1 *g1);
void tri_g1_log_regions(const struct g1 *g1, const size_t counts_before[G1_ROLE_COUNT]);

/* Returns whether the region is old or humongous, and its objects have no slots. */
bool tri_g1_is_data_region(const struct g1 *g1, size_t index);

struct tri_card_walk tri_g1_make_card_walk(const struct g1 *g1, struct tri_bitmap cards,
                                           struct tri_range words);
void tri_g1_report_occupancy(void *self, struct tri_surveyor *surveyor);
[[nodiscard]] bool tri_g1_check_invariants(const void *self, struct tri_error *error);

/* ---- card_set.c ---- */

/* Removes from `unrefined_cards` the cards of regions that are free, young, G1_OLD_DATA or in the collection
 * set. */
void tri_g1_filter_cards(const struct g1 *g1);

struct g1_card_counts {
    size_t dirty; /* Cards that were dirtied since the last refinement. */
    size_t total; /* The dirty cards and `young_cards` together. */
};

/* The next three functions run in a pause, on all workers. */

/* Adds to `unrefined_cards` every card that may refer to a young region, and cleans the card tables. */
struct g1_card_counts tri_g1_gather_cards(struct g1 *g1);

/* Filters as tri_g1_filter_cards does, and returns the number of remaining cards. */
size_t tri_g1_filter_and_count_cards(struct g1 *g1);

void tri_g1_clear_unrefined_cards(struct g1 *g1);

/* ---- pause.c ---- */

[[nodiscard]] bool tri_g1_init_evacuation(struct g1 *g1, struct tri_error *error);

/* Runs the young or mixed pause that `stage` calls for. The world must be stopped. */
void tri_g1_collect_young(struct g1 *g1, const char *cause);

/* ---- marking.c ---- */

[[nodiscard]] bool tri_g1_init_marking(struct g1 *g1, struct tri_settings *settings, struct tri_error *error);
void tri_g1_take_snapshot(struct g1 *g1);
void tri_g1_finish_root_regions(struct g1 *g1);
void tri_g1_abort_marking(struct g1 *g1);
void tri_g1_run_cycle(void *self);

/* ---- refine.c ---- */

/* Adds the card of `slot_word` to the remembered set of `target_region`, unless it lies in that region. */
void tri_g1_remember_slot(struct g1 *g1, size_t slot_word, size_t target_region);

void tri_g1_refine_cards(void *self);
void tri_g1_rebuild_remsets(void *self);
bool tri_g1_is_remembered(const void *self, const tri_slot *slot, tri_ref target);

/* ---- full.c ---- */

enum g1_full_kind {
    G1_FULL_PARALLEL,
    G1_FULL_MAXIMAL, /* Plans on one thread, so that it leaves no gaps, and also moves humongous objects. */
};

[[nodiscard]] bool tri_g1_init_full_gc(struct g1 *g1, struct tri_error *error);
void tri_g1_collect_full(struct g1 *g1, enum g1_full_kind kind, const char *cause);

/* ---- policy.c ---- */

/* Sizes eden and schedules refinement, at the end of a collection. */
void tri_g1_plan_next_pause(struct g1 *g1);

/* Sizes eden only. Remark and cleanup call it, because they change its inputs between collections. */
void tri_g1_update_eden_target(struct g1 *g1);

/* Returns whether the old occupancy plus `request_words` exceeds the threshold for starting a marking. */
bool tri_g1_should_start_marking(struct g1 *g1, size_t request_words);

/* Returns whether allocating `region_count` regions leaves enough free ones to evacuate the young regions. */
bool tri_g1_can_allocate_regions(const struct g1 *g1, size_t region_count);

/* Returns whether the heap is likely to fill before the running cycle ends. */
bool tri_g1_is_cycle_behind(const struct g1 *g1);

void tri_g1_record_pause(struct g1 *g1, uint64_t start_ns, size_t eden_words, size_t promoted_words);

/* Applies the free ratios, after a marking or a full GC has found `old_live_words` and reclaimed regions. */
void tri_g1_resize_heap(struct g1 *g1, size_t old_live_words);

bool tri_g1_should_track_region(const struct g1 *g1, size_t index);
void tri_g1_rank_candidates(struct g1 *g1);

/* Drops all candidates if too little garbage remains in them. Returns whether mixed pauses should continue.
 */
bool tri_g1_retain_candidates(struct g1 *g1);

void tri_g1_drop_candidates(struct g1 *g1);
struct g1_work tri_g1_predict_region_work(const struct g1 *g1, size_t index);

/* The predicted cost of a collection set, or of a part of one. */
struct g1_collection_cost {
    struct g1_work work;
    size_t old_region_count;
    size_t copied_words;
};

/* Removes and returns the most efficient candidate, or returns 0 if a collection set with this `cost` should
 * not grow further. */
size_t tri_g1_pop_candidate(struct g1 *g1, struct g1_collection_cost cost);

#endif
