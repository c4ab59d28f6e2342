/* The sizes of a heap and of its generations, computed from HotSpot's flags. All sizes are in words. */
#ifndef TRICOLOR_TOOLKIT_SIZING_H
#define TRICOLOR_TOOLKIT_SIZING_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* The flags of every generational collector: the young and survivor sizes, and tenuring. */
extern const struct tri_flag_table tri_generational_flags;

/* MinHeapFreeRatio and MaxHeapFreeRatio. */
extern const struct tri_flag_table tri_resizing_flags;

/* The limits on the capacity of a heap, a generation or a space. */
struct tri_size_bounds {
    size_t min_words;     /* It does not shrink below this. */
    size_t initial_words; /* Its capacity at creation. */
    size_t max_words;     /* It does not grow above this. */
};

/* Returns MinHeapSize, InitialHeapSize and MaxHeapSize, each rounded up to a multiple of `unit_words` and to
 * at least `min_unit_count` units. Stores the rounded values in the flags. */
struct tri_size_bounds tri_size_bounds_read(struct tri_settings *settings, size_t unit_words,
                                            size_t min_unit_count);

/* The percentage of the capacity that should be free after a collection. */
struct tri_free_ratios {
    size_t min_percent; /* MinHeapFreeRatio. */
    size_t max_percent; /* MaxHeapFreeRatio. */
};

/* Reads the two flags. Fails if MinHeapFreeRatio exceeds MaxHeapFreeRatio. */
TRI_NODISCARD bool tri_free_ratios_read(struct tri_free_ratios *ratios, const struct tri_settings *settings,
                                        struct tri_error *error);

/* Returns the capacity nearest to `capacity_words` at which the free percentage is within `ratios`, clamped
 * to `bounds`. */
size_t tri_capacity_for(struct tri_free_ratios ratios, size_t used_words, size_t capacity_words,
                        struct tri_size_bounds bounds);

/* The sizes of two contiguous generations. */
struct tri_generation_sizes {
    size_t unit_words;                  /* A power of two. The size of every space is a multiple of it. */
    struct tri_size_bounds young;       /* Eden and both survivor spaces. */
    struct tri_size_bounds old;         /* The old generation. */
    size_t new_ratio;                   /* NewRatio. */
    size_t survivor_ratio;              /* SurvivorRatio. */
    struct tri_free_ratios free_ratios; /* Applied to the old generation. */
};

/* Computes `*sizes` from the flags, and stores the results in NewSize, MaxNewSize and OldSize.
 * `default_max_young_words` limits the young generation unless the user has set MaxNewSize or NewRatio, or a
 * larger NewSize. */
TRI_NODISCARD bool tri_generation_sizes_read(struct tri_generation_sizes *sizes,
                                             struct tri_settings *settings, size_t default_max_young_words,
                                             struct tri_error *error);

/* Returns the size of each survivor space in a young generation of `young_words`. */
size_t tri_compute_survivor_words(const struct tri_generation_sizes *sizes, size_t young_words);

/* Returns the young generation size that NewRatio gives for `old_capacity_words`, within `sizes->young`. */
size_t tri_compute_young_words(const struct tri_generation_sizes *sizes, size_t old_capacity_words);

TRI_END_DECLS

#endif
