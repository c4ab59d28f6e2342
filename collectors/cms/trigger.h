/* The heuristic that starts a CMS cycle. The functions are pure arithmetic, so tests can call them without a
 * heap. */
#ifndef CMS_TRIGGER_H
#define CMS_TRIGGER_H

#include <tricolor/toolkit/average.h>

struct cms_trigger {
    size_t initiating_percent; /* A cycle starts when the occupancy of old exceeds this. */
    size_t
        bootstrap_percent; /* Replaces the prediction until a cycle and a young period have been measured. */
    bool occupancy_only;   /* UseCMSInitiatingOccupancyOnly. */

    struct tri_average fill_words_per_ns; /* The rate of promotion and direct allocation into old. */
    struct tri_average young_period_ns;   /* The interval between young collections. */
    struct tri_average cycle_ns;          /* The time from the start of a cycle to the end of its sweep. */
    uint64_t sampled_ns;                  /* The time of the last sample, or 0 before the first. */
    uint64_t sampled_words;               /* The `total_words` of the last sample. */
};

/* The current state of the old generation. */
struct cms_trigger_inputs {
    size_t used_words;
    size_t capacity_words;
    size_t expected_promotion_words; /* Of the next scavenge. */
    bool can_promote;                /* The promotion guarantee is met. */
    bool has_grown;                  /* An allocation or promotion has grown old since its last collection. */
};

/* Returns `occupancy_fraction` (CMSInitiatingOccupancyFraction). If it is negative, returns the value that
 * HotSpot derives from MinHeapFreeRatio and CMSTriggerRatio. */
size_t tri_cms_compute_initiating_percent(int64_t occupancy_fraction, size_t min_free_percent,
                                          size_t trigger_ratio);

/* Samples the fill rate after a young collection. `total_words` is the amount allocated in old since
 * creation. */
void tri_cms_trigger_record_sample(struct cms_trigger *trigger, uint64_t now_ns, uint64_t total_words);

/* Adds the duration of a cycle to `cycle_ns`. */
void tri_cms_trigger_record_cycle_time(struct cms_trigger *trigger, uint64_t duration_ns);

/* Returns the reason to start a cycle now, for the log, or null if there is none. */
const char *tri_cms_trigger_get_reason(const struct cms_trigger *trigger, struct cms_trigger_inputs old);

#endif
