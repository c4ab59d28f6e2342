/* A pacer decides when a concurrent cycle starts, and how fast mutators may allocate so that the cycle ends
 * before memory is exhausted. The runway is the amount that mutators are expected to allocate during one
 * cycle.
 *
 * The functions are pure arithmetic: the caller supplies the time, and serialises the calls. */
#ifndef TRICOLOR_TOOLKIT_PACER_H
#define TRICOLOR_TOOLKIT_PACER_H

#include <tricolor/base.h>

TRI_BEGIN_DECLS

/* Returns a conservative estimate after a new sample. It rises to a higher sample immediately, and decays
 * exponentially towards a lower one. */
TRI_INLINE double tri_update_peak_estimate(double estimate, double sample) {
    return sample > estimate ? sample : 0.7 * estimate + 0.3 * sample;
}

/* A zeroed struct is a valid initial state. A period is one cycle, or the interval between two cycles. */
struct tri_pacer {
    double words_per_ns;             /* Estimated allocation rate without throttling. */
    double cycle_ns;                 /* Predicted duration of the current or next cycle; 0 if unknown. */
    size_t headroom_words;           /* Free memory at the end of the last cycle. */
    bool is_cycle_active;            /* True from the time that a cycle is triggered until it ends. */
    uint64_t period_start_ns;        /* When `is_cycle_active` last changed. */
    uint64_t period_allocated_words; /* Allocated in the current period. */
    bool has_throttled;              /* Mutators have been throttled in the current period. */
    uint64_t throttle_deadline_ns;   /* When the allocations so far would have ended at the permitted rate. */
};

/* Returns the runway: `words_per_ns` times `cycle_ns`. */
size_t tri_pacer_get_runway_words(const struct tri_pacer *pacer);

/* Returns whether a cycle should start when `free_words` remain. */
bool tri_pacer_is_cycle_due(const struct tri_pacer *pacer, size_t free_words);

/* Records that a cycle has been triggered. Does nothing if one is already active. */
void tri_pacer_begin_cycle(struct tri_pacer *pacer, uint64_t now_ns);

/* Records that the cycle has ended with `free_words` free, and the predicted duration of the next one. */
void tri_pacer_end_cycle(struct tri_pacer *pacer, uint64_t now_ns, size_t free_words, double next_cycle_ns);

/* Records an allocation of `size_words` that leaves `free_words`. During a cycle it advances
 * `throttle_deadline_ns`, so that the free memory lasts for the cycle's remaining time. Between cycles
 * `now_ns` is ignored. */
void tri_pacer_record_allocation(struct tri_pacer *pacer, uint64_t now_ns, size_t size_words,
                                 size_t free_words);

/* Returns whether mutators are so far ahead of the permitted rate that they must sleep until
 * `throttle_deadline_ns`. */
bool tri_pacer_should_throttle(const struct tri_pacer *pacer, uint64_t now_ns);

TRI_END_DECLS

#endif
