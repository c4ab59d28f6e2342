/* Chooses the kind of the next cycle and the minimum hole size. This is pure arithmetic, so it can be tested
 * without a heap. */
#ifndef PRISM_POLICY_H
#define PRISM_POLICY_H

#include <tricolor/toolkit/pacer.h>

/* A zeroed struct is a valid initial state. */
struct prism_policy {
    /* The predicted duration of each kind of cycle. */
    double full_ns;
    double young_ns;

    /* Totals of the young cycles since the last full one. */
    double young_total_ns;
    double young_freed_words;

    size_t full_free_words;  /* The free memory after the last full cycle. */
    size_t free_words;       /* The free memory after the last cycle of either kind. */
    unsigned backoff_cycles; /* The number of full cycles that must run before the next young one. */
    unsigned failure_count; /* Consecutive young cycles that were less efficient than a full one, weighted. */
};

/* Records a completed cycle. `free_words` is the memory that was free or garbage at its snapshot. */
void tri_prism_record_cycle(struct prism_policy *policy, bool was_full, double cycle_ns, size_t free_words,
                            size_t freed_words);

/* Returns whether to enable the card barrier at this snapshot, which allows the next cycle to be young.
 * `words_per_ns` is the allocation rate. */
bool tri_prism_should_enable_cards(const struct prism_policy *policy, double words_per_ns);

/* Returns whether enough of `full_free_words` is still free for another young cycle. */
bool tri_prism_has_enough_free_memory(const struct prism_policy *policy);

/* Returns whether the next cycle should be young, given that the card barrier is enabled. */
bool tri_prism_should_run_young_cycle(const struct prism_policy *policy);

/* Class n contains the holes of [2^n, 2^(n+1)) words. The last class also contains all larger holes. */
constexpr size_t PRISM_HOLE_CLASS_COUNT = 8;

/* Returns the minimum hole size for the next sweep. The smallest holes have the highest allocation cost per
 * word, so the sweep skips them if they are a small part of the free memory. */
size_t tri_prism_compute_min_hole_words(const size_t hole_words[PRISM_HOLE_CLASS_COUNT]);

#endif
