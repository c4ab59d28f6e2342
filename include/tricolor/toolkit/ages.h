/* The age table, and the adaptive tenuring threshold (Ungar and Jackson 1988). */
#ifndef TRICOLOR_TOOLKIT_AGES_H
#define TRICOLOR_TOOLKIT_AGES_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* The age table of one young collection. */
struct tri_ages {
    size_t words[TRI_MAX_AGE + 1]; /* The surviving words, by age after the collection. */
};

/* Returns the surviving words of all ages. */
TRI_INLINE size_t tri_ages_sum_words(const struct tri_ages *ages) {
    size_t words = 0;
    for (size_t age = 0; age <= TRI_MAX_AGE; age++)
        words += ages->words[age];
    return words;
}

/* The tenuring policy. A collector with a policy of its own may set `threshold` in a pause. */
struct tri_tenuring {
    unsigned threshold;     /* Objects of at least this age are promoted. */
    unsigned max_threshold; /* MaxTenuringThreshold. */
    size_t target_percent;  /* TargetSurvivorRatio: the desired occupancy of the survivor space. */
};

/* Reads the flags, and returns a policy whose `threshold` is `max_threshold`. */
struct tri_tenuring tri_make_tenuring(const struct tri_settings *settings);

/* Returns the lowest age at which the cumulative size in `ages` exceeds `desired_words`, or `max_threshold`
 * if that is lower. */
unsigned tri_compute_tenuring_threshold(const struct tri_ages *ages, size_t desired_words,
                                        unsigned max_threshold);

/* Logs the threshold and the desired survivor size, under the tags "gc,age". */
void tri_tenuring_log_threshold(const struct tri_tenuring *tenuring, struct tri_heap *heap,
                                size_t desired_words);

/* After a young collection, sets `threshold` for the next one and logs the age table. */
void tri_tenuring_update_threshold(struct tri_tenuring *tenuring, struct tri_heap *heap,
                                   const struct tri_ages *ages, size_t survivor_capacity_words);

TRI_END_DECLS

#endif
