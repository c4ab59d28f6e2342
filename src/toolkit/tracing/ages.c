#include <tricolor/toolkit/ages.h>

struct tri_tenuring tri_make_tenuring(const struct tri_settings *settings) {
    const unsigned max_threshold = (unsigned)tri_flag_size(settings, "MaxTenuringThreshold");
    return (struct tri_tenuring){max_threshold, max_threshold,
                                 tri_flag_size(settings, "TargetSurvivorRatio")};
}

unsigned tri_compute_tenuring_threshold(const struct tri_ages *ages, size_t desired_words,
                                        unsigned max_threshold) {
    size_t total_words = 0;
    for (unsigned age = 1; age < max_threshold; age++) {
        total_words += ages->words[age];
        if (total_words > desired_words)
            return age;
    }
    return max_threshold;
}

void tri_tenuring_log_threshold(const struct tri_tenuring *tenuring, struct tri_heap *heap,
                                size_t desired_words) {
    tri_log(heap, tri_get_pause_id(heap), TRI_LOG_DEBUG, "gc,age",
            "Desired survivor size %zu bytes, new threshold %u (max threshold %u)",
            desired_words * TRI_WORD_BYTES, tenuring->threshold, tenuring->max_threshold);
}

void tri_tenuring_update_threshold(struct tri_tenuring *tenuring, struct tri_heap *heap,
                                   const struct tri_ages *ages, size_t survivor_capacity_words) {
    const size_t desired_words = survivor_capacity_words * tenuring->target_percent / 100;
    /* A `max_threshold` above TRI_MAX_AGE disables promotion by age, so the threshold does not adapt. */
    if (tenuring->max_threshold <= TRI_MAX_AGE)
        tenuring->threshold = tri_compute_tenuring_threshold(ages, desired_words, tenuring->max_threshold);

    const tri_gc_id gc_id = tri_get_pause_id(heap);
    tri_tenuring_log_threshold(tenuring, heap, desired_words);
    tri_log(heap, gc_id, TRI_LOG_TRACE, "gc,age", "Age table with threshold %u (max threshold %u)",
            tenuring->threshold, tenuring->max_threshold);
    size_t total_words = 0;
    for (unsigned age = 1; age <= TRI_MAX_AGE; age++) {
        total_words += ages->words[age];
        if (ages->words[age])
            tri_log(heap, gc_id, TRI_LOG_TRACE, "gc,age", "- age %3u: %10zu bytes, %10zu total", age,
                    ages->words[age] * TRI_WORD_BYTES, total_words * TRI_WORD_BYTES);
    }
}
