/* Parallel copying in a pause (Flood et al. 2001).
 *
 * The heap is divided into regions of equal size, and a table gives the attributes of each. A worker that
 * finds an object in a collected region allocates space for a copy, and then claims the object by replacing
 * its header with a forwarding header. The compare-and-swap expects the unforwarded header that the worker
 * read, so exactly one worker succeeds, and that worker makes the copy. The others need only the new address,
 * so no worker waits for a copy.
 *
 * If there is no space for a copy, the object is forwarded to itself (an evacuation failure). Its slots are
 * still updated, so every reference is valid when the evacuation ends. The collector must then call
 * tri_evacuator_restore_self_forwarded.
 *
 * An evacuation completes, with the same result, even if no native memory is available for its work lists. */
#ifndef TRICOLOR_TOOLKIT_EVACUATOR_H
#define TRICOLOR_TOOLKIT_EVACUATOR_H

#include <tricolor/toolkit/ages.h>
#include <tricolor/toolkit/cards.h>
#include <tricolor/toolkit/tracing.h>
#include <tricolor/toolkit/work.h>

TRI_BEGIN_DECLS

/* The attribute bits of a region. If a region has none, its objects do not move and edges into it are
 * ignored. */
enum tri_region_attribute {
    /* The region is in the collection set. */
    TRI_REGION_COLLECTED = 1 << 0,
    /* The region receives survivors. An edge into it from a non-survivor region has its card marked. */
    TRI_REGION_SURVIVOR = 1 << 1,
    /* The region is not collected, and `record_edge` is called for each edge into it that is scanned. */
    TRI_REGION_TRACKED = 1 << 2,
    /* If the region is collected, its objects are copied to the old generation regardless of their age. */
    TRI_REGION_TENURED = 1 << 3,
};

/* Promoted objects with slots are divided among this many destinations by their type id. */
enum { TRI_OLD_SLOTS_DESTINATION_COUNT = 4 };

/* Each worker has one local allocation buffer (LAB) for each destination. Segregating objects by whether they
 * have slots, and by type, packs the few that a program keeps modifying into few cards and cache lines. */
enum tri_destination {
    TRI_TO_SURVIVOR_DATA,  /* Survivors without slots. */
    TRI_TO_SURVIVOR_SLOTS, /* Survivors with slots. */
    TRI_TO_OLD_DATA,       /* Promoted objects without slots. */
    TRI_TO_OLD_SLOTS,      /* The first destination for promoted objects with slots. */
    /* The number of destinations. */
    TRI_DESTINATION_COUNT = TRI_TO_OLD_SLOTS + TRI_OLD_SLOTS_DESTINATION_COUNT,
};

/* Returns whether `destination` is in the old generation. */
TRI_INLINE bool tri_is_old_destination(enum tri_destination destination) {
    return destination >= TRI_TO_OLD_DATA;
}

/* The collector's callbacks. Workers call them concurrently. */
struct tri_evacuation_hooks {
    void *context; /* The first argument of each callback. */

    /* Returns between `min_words` and `max_words` free words, or a range that starts at 0 on failure. */
    struct tri_range (*allocate_buffer)(void *context, unsigned worker_id, enum tri_destination destination,
                                        size_t min_words, size_t max_words);

    /* Receives the unused part of a buffer, which is never empty. */
    void (*retire_buffer)(void *context, unsigned worker_id, enum tri_destination destination,
                          struct tri_range unused);

    /* Reports an edge into a region that is TRI_REGION_TRACKED. May be null if there are no such regions. */
    void (*record_edge)(void *context, const tri_slot *slot, tri_ref target);
};

/* The settings that are fixed for the life of an evacuator. */
struct tri_evacuator_config {
    size_t region_words;               /* A power of two, at least TRI_CARD_WORDS. */
    unsigned worker_count;             /* The most workers that an evacuation will use. */
    struct tri_evacuation_hooks hooks; /* The collector's callbacks. */
    enum tri_card_state card_state;    /* The state for a card with an edge into a survivor region. */
};

/* The settings of one evacuation. An optional field is disabled if it is zero. */
struct tri_evacuation_options {
    struct tri_bitmap starts;    /* Receives the starts of promoted and self-forwarded objects. */
    struct tri_cards cards;      /* Records the edges into survivor regions. */
    size_t survivor_lab_words;   /* The maximum size of a LAB for survivors. */
    size_t old_lab_words;        /* The maximum size of a LAB in the old generation. */
    unsigned tenuring_threshold; /* Objects of at least this age are promoted. */

    /* Optional, for a concurrent marking that is in progress. Each promoted object is marked in `marks`. If
     * it has slots, its card is also set in `grey_cards`, which is optional by itself. */
    struct tri_bitmap marks;
    struct tri_bitmap grey_cards;

    /* Optional, for a concurrent sweep that is in progress. An object in `unswept` that has no bit in
     * `unswept_marks` is dead, and card scanning skips it. */
    struct tri_range unswept;
    struct tri_bitmap unswept_marks;
};

/* The activities among which a worker's time is divided. */
enum tri_evacuation_subphase {
    TRI_EVACUATION_ROOTS,         /* Scanning roots. */
    TRI_EVACUATION_CARDS,         /* Scanning cards. */
    TRI_EVACUATION_COPYING,       /* Copying objects and scanning the copies. */
    TRI_EVACUATION_TERMINATION,   /* Stealing tasks and waiting for other workers. */
    TRI_EVACUATION_SUBPHASE_COUNT /* The number of subphases. */
};

/* The result of an evacuation, summed over its workers. */
struct tri_evacuation_totals {
    struct tri_ages ages;  /* Words copied to survivor regions. */
    size_t promoted_words; /* Words copied to the old generation. */
    size_t tenured_words;  /* The part of `promoted_words` that came from tenured regions. */
    size_t failed_words;   /* Words of self-forwarded objects. */
    size_t object_count;   /* Objects that were copied or self-forwarded. */
    uint64_t subphase_ns[TRI_EVACUATION_SUBPHASE_COUNT]; /* Worker time in each subphase. */
};

/* An evacuator. A collector may read `region_attributes`, and the other fields are private. */
struct tri_evacuator {
    /* These fields are fixed at creation. */
    struct tri_heap *heap;
    struct tri_objects objects;
    size_t extent_words;
    uint8_t *region_attributes; /* By region. The entries are atomic. */
    unsigned region_shift;
    struct tri_evacuation_worker *workers;
    struct tri_evacuation_hooks hooks;
    enum tri_card_state card_state;

    /* tri_evacuate_regions sets these fields before it starts the workers. */
    struct tri_evacuation_options options;
    bool is_parallel;
    struct tri_root_cursor roots;
    struct tri_card_walk walk;

    struct tri_work_pool pool;
};

/* Initialises an evacuator, whose memory is freed with the heap. No region has any attributes. */
TRI_NODISCARD bool tri_evacuator_init(struct tri_evacuator *evacuator, struct tri_heap *heap,
                                      const struct tri_evacuator_config *config, struct tri_error *error);

/* Sets the attributes of the whole regions in `words` to a combination of enum tri_region_attribute. The
 * `allocate_buffer` hook may call it during an evacuation, for a new region. */
void tri_evacuator_set_attributes(struct tri_evacuator *evacuator, struct tri_range words,
                                  unsigned attributes);

/* Copies every object in a collected region that is reachable from the roots or from the slots in the cards
 * of `walk`, and updates the references to it. It also processes the reference objects that it copies, and
 * reports each worker's times. */
struct tri_evacuation_totals tri_evacuate_regions(struct tri_evacuator *evacuator, struct tri_gang *gang,
                                                  unsigned worker_count, struct tri_card_walk walk,
                                                  const struct tri_evacuation_options *options);

/* After an evacuation failure, restores the headers of the self-forwarded objects in the collected range
 * `words`, and clears all other bits of that range in the evacuation's `starts`. The words between these
 * objects are dead and not parsable. Returns the objects' total size in words. */
size_t tri_evacuator_restore_self_forwarded(const struct tri_evacuator *evacuator, struct tri_range words);

TRI_END_DECLS

#endif
