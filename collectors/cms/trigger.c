#include "trigger.h"

/* The weight of a new sample in the averages. A higher weight reacts sooner, both to a change of rate and to
 * noise. */
static constexpr double SAMPLE_WEIGHT = 0.5;

/* Margins on the cycle time and on the memory needed. Higher values start cycles earlier, which gives more
 * cycles and fewer concurrent mode failures. */
static constexpr double PADDING_DEVIATIONS = 2.0;
static constexpr double SAFETY_FACTOR = 1.1;

size_t tri_cms_compute_initiating_percent(int64_t occupancy_fraction, size_t min_free_percent,
                                          size_t trigger_ratio) {
    return occupancy_fraction >= 0 ? (size_t)occupancy_fraction
                                   : 100 - min_free_percent + trigger_ratio * min_free_percent / 100;
}

void tri_cms_trigger_record_sample(struct cms_trigger *trigger, uint64_t now_ns, uint64_t total_words) {
    if (trigger->sampled_ns && now_ns > trigger->sampled_ns) {
        const double period_ns = (double)(now_ns - trigger->sampled_ns);
        tri_average_add(&trigger->young_period_ns, period_ns, SAMPLE_WEIGHT);
        tri_average_add(&trigger->fill_words_per_ns,
                        (double)(total_words - trigger->sampled_words) / period_ns, SAMPLE_WEIGHT);
    }
    trigger->sampled_ns = now_ns;
    trigger->sampled_words = total_words;
}

void tri_cms_trigger_record_cycle_time(struct cms_trigger *trigger, uint64_t duration_ns) {
    tri_average_add(&trigger->cycle_ns, (double)duration_ns, SAMPLE_WEIGHT);
}

/* Returns whether old would fill if the cycle were postponed until after the next young collection. The last
 * promotion before that cycle ends must also fit. */
static bool is_predicted_to_fill(const struct cms_trigger *trigger, struct cms_trigger_inputs old) {
    const double horizon_ns =
        trigger->young_period_ns.mean + tri_average_get_padded(&trigger->cycle_ns, PADDING_DEVIATIONS);
    const double needed_words =
        trigger->fill_words_per_ns.mean * horizon_ns + (double)old.expected_promotion_words;
    return (double)old.used_words + SAFETY_FACTOR * needed_words > (double)old.capacity_words;
}

static bool is_occupancy_above(struct cms_trigger_inputs old, size_t percent) {
    return old.used_words * 100 > old.capacity_words * percent;
}

const char *tri_cms_trigger_get_reason(const struct cms_trigger *trigger, struct cms_trigger_inputs old) {
    if (is_occupancy_above(old, trigger->initiating_percent))
        return "occupancy is over the initiating fraction";
    if (!old.can_promote)
        return "the promotion guarantee is about to fail";
    if (trigger->occupancy_only)
        return nullptr;
    if (old.has_grown)
        return "old had to grow";
    if (!trigger->cycle_ns.sample_count || !trigger->young_period_ns.sample_count)
        return is_occupancy_above(old, trigger->bootstrap_percent)
                   ? "occupancy is over the bootstrap fraction"
                   : nullptr;
    return is_predicted_to_fill(trigger, old) ? "old is predicted to fill before a cycle could end" : nullptr;
}
