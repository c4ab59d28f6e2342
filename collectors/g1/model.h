/* The pause-time model and the initiating heap occupancy (IHOP). Both are pure arithmetic, so they can be
 * tested without a heap. */
#ifndef G1_MODEL_H
#define G1_MODEL_H

#include <tricolor/toolkit/average.h>

/* An amount of pause work. */
struct g1_work {
    double cards;      /* Cards to scan. */
    double copy_units; /* See tri_g1_compute_copy_units. */
};

/* Returns the cost of copying: one unit for each word, and a fixed overhead for each object. */
double tri_g1_compute_copy_units(size_t size_words, size_t object_count);

struct g1_model {
    /* A card costs much more while old regions are tracked, because its references into them must be added to
     * remembered sets. The caller sets `is_tracking` before it predicts or records a pause, to select the
     * element of `card_ns`. */
    bool is_tracking;
    struct tri_average card_ns[2];

    struct tri_average fixed_ns; /* The part of a pause that does not depend on its work. */
    struct tri_average copy_unit_ns;
    struct tri_average cards_per_young_word;
    struct tri_average units_per_young_word;
    struct tri_average survival_rate; /* The fraction of young words that a pause copies. */
};

/* The measurements of one pause. */
struct g1_sample {
    size_t young_words;
    size_t survived_words;
    struct g1_work young_work;
    struct g1_work total_work;
    double card_ns;
    double copy_ns;
    double pause_ns;
};

/* Returns a pessimistic initial model, in which all young objects are small and survive. */
struct g1_model tri_g1_make_model(void);

void tri_g1_record_sample(struct g1_model *model, const struct g1_sample *sample);

/* Predictions are conservative: each adds a multiple of the deviation to the mean. */
struct g1_work tri_g1_predict_young_work(const struct g1_model *model, size_t young_words);
double tri_g1_predict_work_ns(const struct g1_model *model, struct g1_work work);
double tri_g1_predict_pause_ns(const struct g1_model *model, struct g1_work work);
double tri_g1_predict_survival_rate(const struct g1_model *model);

struct g1_eden_limits {
    double budget_ns;
    size_t region_words;
    size_t survivor_regions;
    size_t free_regions;
    size_t reserve_regions;
    size_t soft_min_young_regions; /* Takes priority over `reserve_regions`, but not over `budget_ns`. */
    size_t hard_min_young_regions; /* Takes priority over both. */
    size_t max_young_regions;
};

/* Returns the largest eden, of at least 1 region, whose pause fits in `budget_ns` and whose survivors fit in
 * the free regions outside the reserve. */
size_t tri_g1_compute_eden_regions(const struct g1_model *model, struct g1_eden_limits limits);

/* The inputs of the old-generation occupancy at which marking starts. */
struct g1_ihop {
    size_t initial_percent; /* InitiatingHeapOccupancyPercent. */
    bool is_adaptive;
    size_t margin_percent;         /* G1ReservePercent + G1HeapWastePercent. */
    struct tri_average marking_ns; /* Mutator time from a concurrent start until mixed pauses can begin. */
    struct tri_average old_words_per_ns; /* The rate of promotion and humongous allocation. */
};

void tri_g1_ihop_record_marking(struct g1_ihop *ihop, uint64_t mutator_ns);
void tri_g1_ihop_record_allocation(struct g1_ihop *ihop, size_t old_words, uint64_t mutator_ns);
size_t tri_g1_ihop_compute_threshold_words(const struct g1_ihop *ihop, size_t capacity_words,
                                           size_t young_words);

/* Returns the old-generation growth, in words, from a concurrent start until mixed pauses can begin. */
double tri_g1_ihop_predict_growth_words(const struct g1_ihop *ihop);

/* The progress of a series of mixed pauses. */
struct g1_mixed_progress {
    size_t region_words;
    size_t reclaimed_words;     /* The garbage in the old regions that the last pause evacuated. */
    size_t garbage_words;       /* The garbage that the remaining pauses will reclaim. */
    size_t free_words;          /* The free space now. */
    double required_free_words; /* The free space that the next cycle needs at its start. */
    double promoted_per_eden_word;
};

/* Returns the largest eden with which the remaining mixed pauses leave `required_free_words`. It may be less
 * than a region, which keeps pauses within the goal even if each has time for only one old region. */
size_t tri_g1_compute_mixed_eden_words(struct g1_mixed_progress progress);

/* The inputs of the heap's capacity. Sizes are in regions. */
struct g1_capacity_inputs {
    size_t committed_regions;
    size_t initial_regions;    /* InitialHeapSize. */
    size_t max_regions;        /* MaxHeapSize. */
    size_t small_heap_regions; /* A capacity that is acceptable for any amount of live data. */
    size_t live_regions;       /* An estimate of the live data. */
    size_t min_ratio_regions;  /* The capacity at which `live_regions` leave MinHeapFreeRatio free. */
    size_t max_ratio_regions;  /* The capacity at which the allocated regions leave MaxHeapFreeRatio free. */
    size_t gc_time_ratio;      /* GCTimeRatio. */
    double pause_time_fraction;
};

/* Returns the largest capacity that the live data justifies. */
size_t tri_g1_compute_capacity_limit(struct g1_capacity_inputs inputs);

/* Returns the capacity after a young or mixed pause. It grows up to the limit while pauses take more than
 * 1 / (1 + GCTimeRatio) of the time. It shrinks if it exceeds the limit, or if pauses take far less. */
size_t tri_g1_compute_capacity(struct g1_capacity_inputs inputs);

#endif
