/* Two contiguous generations, as in HotSpot's Serial, ParNew, Parallel and CMS collectors.
 *
 *     | old | eden | survivor 0 | survivor 1 |
 *
 * A scavenge copies the live objects of eden and the from-space to the to-space or to old. A compaction
 * slides all live objects towards the start of old. A card table records the references from old to young.
 *
 * tri_generations_collect implements the default policy, which a collector can extend through the hooks of
 * struct tri_generations_config. A collector with a different policy composes the steps at the end of this
 * file. */
#ifndef TRICOLOR_TOOLKIT_GENERATIONS_H
#define TRICOLOR_TOOLKIT_GENERATIONS_H

#include <tricolor/toolkit/average.h>
#include <tricolor/toolkit/bump_space.h>
#include <tricolor/toolkit/evacuator.h>
#include <tricolor/toolkit/free_space.h>
#include <tricolor/toolkit/marker.h>
#include <tricolor/toolkit/sizing.h>

TRI_BEGIN_DECLS

/* OldSize, PretenureSizeThreshold and HandlePromotionFailure. */
extern const struct tri_flag_table tri_contiguous_flags;

/* The flag tables that the collector's descriptor must list. */
#define TRI_GENERATIONS_FLAGS &tri_generational_flags, &tri_resizing_flags, &tri_contiguous_flags

/* The spaces of the young generation, in address order. */
enum tri_young_space {
    TRI_EDEN,              /* Where mutators allocate. */
    TRI_SURVIVOR_0,        /* The survivor spaces alternate as from-space and to-space. */
    TRI_SURVIVOR_1,        /* The other survivor space. */
    TRI_YOUNG_SPACE_COUNT, /* The number of spaces. */
};

/* The steps of a compaction, in order. */
enum tri_compaction_step {
    TRI_COMPACTION_MARK,         /* Marks the live objects. */
    TRI_COMPACTION_PLAN,         /* Computes their new addresses. */
    TRI_COMPACTION_ADJUST_ROOTS, /* Updates the roots. */
    TRI_COMPACTION_MOVE,         /* Moves the objects and updates their slots. */
    TRI_COMPACTION_RESET,        /* Resets the spaces and the side tables. */
    TRI_COMPACTION_STEP_COUNT,   /* The number of steps. */
};

/* The tables that a scavenge must update while old is being marked concurrently. All are null otherwise. */
struct tri_old_marking {
    struct tri_bitmap mod_union;  /* Receives the dirty cards that the scavenge cleans. */
    struct tri_bitmap marks;      /* Receives a mark for each promoted object. */
    struct tri_bitmap grey_cards; /* Receives the cards of promoted objects that the marker must scan. */
};

/* The constraints on a full collection. */
struct tri_full_options {
    bool is_explicit;  /* It was not caused by an allocation failure. */
    bool must_compact; /* A promotion has failed, or a full collection without compaction was insufficient. */
    size_t reserved_old_words; /* To pass to tri_generations_compact. */
};

/* The collector's choices, for tri_generations_init. Hooks are optional, run in a pause, and receive the
 * collector's state. */
struct tri_generations_config {
    const char *young_name;         /* The young generation's name in the log. */
    const char *old_name;           /* The old generation's name in the log. */
    size_t default_max_young_words; /* See tri_generation_sizes_read. */
    unsigned young_worker_count;    /* Workers of a scavenge, from 1 to ParallelGCThreads. */
    unsigned old_worker_count;      /* Workers of a compaction, from 1 to ParallelGCThreads. */
    bool logs_worker_count;         /* Whether each scavenge logs "Using N workers". */

    /* Optional. The phases of a compaction, indexed by enum tri_compaction_step. The default is Serial Old's.
     */
    const struct tri_phase *compaction_steps;

    /* Called at the start of each scavenge, for a collector that marks old concurrently. */
    struct tri_old_marking (*before_scavenge)(void *self);

    /* Default policy only. Called at the end of each young collection, even if it became a full one. */
    void (*after_young)(void *self);

    /* Default policy only. Collects both generations and resizes old. Returns whether it compacted. The
     * default calls tri_generations_compact and tri_generations_resize_old. */
    bool (*collect_full)(void *self, struct tri_full_options options);
};

/* Must be the first member of the collector's state, because the hooks receive its address as `self`. The
 * spaces and the cards synchronise their own accesses. The other fields change only in a pause. */
struct tri_generations {
    /* Fixed at creation. */
    struct tri_heap *heap;                /* The heap that the collector manages. */
    struct tri_objects objects;           /* tri_heap_objects(heap). */
    struct tri_generations_config config; /* With the defaults filled in. */
    struct tri_generation_sizes sizes;    /* The limits on each generation. */
    size_t pretenure_words;               /* PretenureSizeThreshold, or SIZE_MAX if it is off. */
    bool handles_promotion_failure;       /* HandlePromotionFailure. */

    struct tri_free_space old;                          /* The old generation. */
    struct tri_bump_space young[TRI_YOUNG_SPACE_COUNT]; /* Indexed by enum tri_young_space. */
    enum tri_young_space from_space;                    /* The survivor space that contains the survivors. */
    struct tri_tenuring tenuring;                       /* The policy sets the threshold between scavenges. */
    struct tri_average promoted_words;                  /* Per scavenge, including failed promotions. */
    bool survivors_overflowed; /* The to-space was too small in the last scavenge. Workers store it
                                  atomically. */
    bool promotion_failed;     /* The last scavenge failed, and a compaction must follow. */
    bool young_not_evacuated;  /* The last compaction left objects in young, and no scavenge has succeeded
                                  since. */

    struct tri_cards cards;          /* The card table that the barrier marks. */
    struct tri_bitmap cards_to_scan; /* The cards of the current scavenge. Clear otherwise. */
    struct tri_bitmap starts;        /* The starts of the objects and free chunks of old. */
    struct tri_bitmap marks;         /* Clear between collections of old. */

    struct tri_gang gang;                 /* ParallelGCThreads workers, for pauses. */
    struct tri_chunk_cache *chunk_caches; /* One for each worker of a scavenge. */
    struct tri_evacuator evacuator;       /* For scavenges. */
    struct tri_marker full_marker;        /* For full collections. */
    struct tri_compactor compactor;       /* For compactions. */
};

/* Reads the flags, reserves the heap, and initialises `*generations`, which must be zeroed. */
TRI_NODISCARD bool tri_generations_init(struct tri_generations *generations, struct tri_heap *heap,
                                        const struct tri_generations_config *config, struct tri_error *error);

/* ---- Members of struct tri_collector ---- */

/* The `attach` hook: gives `m` the card table. */
void tri_generations_attach_mutator(void *self, struct tri_mutator *m);

/* The `refill` hook: allocates a TLAB in eden. */
struct tri_range tri_generations_refill_tlab(void *self, size_t min_words, size_t max_words);

/* The `allocate` hook: allocates in eden. It uses old instead if the object does not belong in eden, or if
 * eden is full and `young_not_evacuated` is set. */
tri_ref tri_generations_allocate(void *self, size_t size_words);

/* The `allocated` hook: dirties the cards of a new object in old. */
void tri_generations_on_allocated(void *self, tri_ref object, size_t size_words);

/* The `collect` hook of the default policy. After an allocation failure it tries a young collection, then a
 * full collection, and then the largest possible eden. An explicit request runs a full collection. */
void tri_generations_collect(void *self, struct tri_request *request);

/* The `usage` hook. The capacity counts only one survivor space. */
struct tri_usage tri_generations_get_usage(const void *self);

/* The `survey` hook: reports old, eden and both survivor spaces. */
void tri_generations_report_occupancy(void *self, struct tri_surveyor *visitor);

/* The `nursery_words` hook: returns the capacity of eden. */
size_t tri_generations_get_nursery_words(const void *self);

/* The `is_allocated` hook: returns whether `object` is in the used part of a young space, or is an object of
 * old. */
bool tri_generations_is_allocated(const void *self, tri_ref object);

/* The `is_remembered` hook: returns false for a reference from old to young whose card is clean. */
bool tri_generations_is_remembered(const void *self, const tri_slot *slot, tri_ref target);

/* The `check` hook: verifies the structure of old. */
TRI_NODISCARD bool tri_generations_check(const void *self, struct tri_error *error);

/* Designated initialisers for the hooks that do not depend on policy. The collector sets `refill`,
 * `allocate`, `allocated` and `collect`. */
#define TRI_GENERATIONS_HOOKS                                                                       \
    .attach = tri_generations_attach_mutator, .usage = tri_generations_get_usage,                   \
    .survey = tri_generations_report_occupancy, .nursery_words = tri_generations_get_nursery_words, \
    .is_allocated = tri_generations_is_allocated, .is_remembered = tri_generations_is_remembered,   \
    .check = tri_generations_check

/* ---- Predictions ---- */

/* Returns whether an object of `size_words` is below PretenureSizeThreshold and fits in an empty eden. */
bool tri_generations_belongs_in_eden(const struct tri_generations *generations, size_t size_words);

/* Returns the average promotion of a scavenge, padded with its deviation. */
size_t tri_generations_predict_promotion_words(const struct tri_generations *generations);

/* The promotion guarantee. Returns whether old, at its maximum size, has free memory for all objects in young
 * or, under HandlePromotionFailure, for the predicted promotion. */
bool tri_generations_can_promote(const struct tri_generations *generations);

/* Returns whether a scavenge may be attempted: the to-space is empty, and the promotion guarantee is met.
 * After a compaction that could not empty young, the prediction does not count. */
bool tri_generations_can_scavenge(const struct tri_generations *generations);

/* ---- Resizing. Except for resizing old, the world must be stopped. ---- */

/* Resizes old according to MinHeapFreeRatio and MaxHeapFreeRatio. Call it after collecting old. */
void tri_generations_resize_old(struct tri_generations *generations);

/* As tri_generations_resize_old, on the cycle thread. It calls tri_yield after each TRI_COMMIT_STEP_WORDS,
 * and returns false if the cycle has been aborted. */
bool tri_generations_resize_old_yielding(struct tri_generations *generations);

/* Resizes the young spaces according to NewRatio, SurvivorRatio and the capacity of old. */
void tri_generations_resize_young(struct tri_generations *generations);

/* Moves the boundaries between the young spaces. The addresses must be multiples of `sizes.unit_words`. The
 * start of a space that is not empty must not change. */
void tri_generations_set_young_bounds(struct tri_generations *generations, size_t survivor_0_start,
                                      size_t survivor_1_start);

/* Gives eden its largest possible capacity, for when old is full. */
void tri_generations_maximize_eden(struct tri_generations *generations);

/* ---- The steps of a policy. The world must be stopped. ---- */

/* Runs a young collection of the default policy. If the scavenge is impossible or fails, it runs a full
 * collection inside the young one and returns false. */
bool tri_generations_collect_young(struct tri_generations *generations, const char *cause);

/* Runs `body` as one collection with the phase "young", and logs the change of each generation. */
void tri_generations_run_young_collection(struct tri_generations *generations, const char *cause,
                                          tri_phase_fn *body, void *context);

/* The same with the phase "full". */
void tri_generations_run_full_collection(struct tri_generations *generations, const char *cause,
                                         tri_phase_fn *body, void *context);

/* Scavenges the young generation and stores the statistics in `*totals`. Requires
 * tri_generations_can_scavenge.
 *
 * Returns false if a promotion fails. Any young space may then contain live objects between dead ones that
 * cannot be parsed, so tri_generations_compact must follow. */
TRI_NODISCARD bool tri_generations_scavenge(struct tri_generations *generations,
                                            struct tri_evacuation_totals *totals);

/* As tri_generations_scavenge. On success it also sets the tenuring threshold from the survivors' ages. */
TRI_NODISCARD bool tri_generations_scavenge_and_update_tenuring(struct tri_generations *generations);

/* Marks and compacts both generations. `marks` must be clear. Young objects are not moved into the last
 * `reserved_old_words` of old, so that a pending allocation of that size can succeed. */
void tri_generations_compact(struct tri_generations *generations, size_t reserved_old_words);

/* Marks the live objects of both generations in `marks`, which must be clear, and processes references. This
 * is for a full collection that does not compact. The caller must clear the marks afterwards. */
void tri_generations_mark(struct tri_generations *generations);

/* Allocates `request->memory` in eden, or else in old, which may grow. Returns whether that succeeded. */
TRI_NODISCARD bool tri_generations_retry_allocation(struct tri_generations *generations,
                                                    struct tri_request *request);

/* The last attempt after a compaction: maximises eden and allocates `request->memory` there, regardless of
 * PretenureSizeThreshold. Sets `request->exhausted` on failure. */
void tri_generations_retry_in_maximal_eden(struct tri_generations *generations, struct tri_request *request);

TRI_END_DECLS

#endif
