#include <tricolor/toolkit/pacer.h>

/* A cycle starts when the free memory falls to TRIGGER_RUNWAYS runways, and at the latest when it falls to
 * 1 / MIN_TRIGGER_DIVISOR of the headroom. An earlier start gives more cycles and less throttling. */
static constexpr double TRIGGER_RUNWAYS = 1.5;
static constexpr size_t MIN_TRIGGER_DIVISOR = 5;

/* A cycle starts only after 1 / MIN_ALLOCATED_DIVISOR of the headroom has been allocated. An earlier cycle
 * would find little more garbage than the previous one. */
static constexpr size_t MIN_ALLOCATED_DIVISOR = 16;

/* The remaining time of a cycle is assumed to be at least this fraction of its elapsed time, so that
 * throttling continues when the cycle takes longer than predicted. */
static constexpr double MIN_REMAINING_FRACTION = 0.5;

/* Mutators may run this far ahead of the permitted rate without sleeping. It is about the cost of one sleep.
 */
static constexpr uint64_t BURST_NS = 100'000;

/* A shorter period is too noisy to be a sample of the allocation rate. */
static constexpr uint64_t MIN_SAMPLE_NS = 500'000;

size_t tri_pacer_get_runway_words(const struct tri_pacer *pacer) {
    return (size_t)(pacer->words_per_ns * pacer->cycle_ns);
}

bool tri_pacer_is_cycle_due(const struct tri_pacer *pacer, size_t free_words) {
    const size_t headroom_words = pacer->headroom_words;
    const double runway_words = (double)tri_pacer_get_runway_words(pacer);
    /* Without a prediction, start halfway. Do the same if the runway exceeds the headroom: mutators will then
     * be throttled in any case, and a later cycle frees more for the same work. */
    if (pacer->cycle_ns == 0 || runway_words > (double)headroom_words)
        return free_words <= headroom_words / 2;
    return free_words <= tri_clamp((size_t)(TRIGGER_RUNWAYS * runway_words),
                                   headroom_words / MIN_TRIGGER_DIVISOR,
                                   headroom_words - headroom_words / MIN_ALLOCATED_DIVISOR);
}

/* Samples the allocation rate and starts a new period. Throttled mutators could have allocated faster, so a
 * period with throttling can only raise the estimate. */
static void end_period(struct tri_pacer *pacer, uint64_t now_ns) {
    const uint64_t period_ns = tri_saturating_sub(now_ns, pacer->period_start_ns);
    const double words_per_ns = (double)pacer->period_allocated_words / (double)tri_max(period_ns, 1);
    if (period_ns >= MIN_SAMPLE_NS && pacer->period_allocated_words &&
        (!pacer->has_throttled || words_per_ns > pacer->words_per_ns))
        pacer->words_per_ns = tri_update_peak_estimate(pacer->words_per_ns, words_per_ns);
    pacer->period_start_ns = pacer->throttle_deadline_ns = now_ns;
    pacer->period_allocated_words = 0;
    pacer->has_throttled = false;
}

void tri_pacer_begin_cycle(struct tri_pacer *pacer, uint64_t now_ns) {
    if (!pacer->is_cycle_active)
        end_period(pacer, now_ns);
    pacer->is_cycle_active = true;
}

void tri_pacer_end_cycle(struct tri_pacer *pacer, uint64_t now_ns, size_t free_words, double next_cycle_ns) {
    end_period(pacer, now_ns);
    pacer->is_cycle_active = false;
    pacer->headroom_words = free_words;
    pacer->cycle_ns = next_cycle_ns;
}

void tri_pacer_record_allocation(struct tri_pacer *pacer, uint64_t now_ns, size_t size_words,
                                 size_t free_words) {
    pacer->period_allocated_words += size_words;
    if (!pacer->is_cycle_active)
        return;
    const double elapsed_ns = (double)tri_saturating_sub(now_ns, pacer->period_start_ns);
    const double remaining_ns = pacer->cycle_ns - elapsed_ns > MIN_REMAINING_FRACTION * elapsed_ns
                                    ? pacer->cycle_ns - elapsed_ns
                                    : MIN_REMAINING_FRACTION * elapsed_ns;
    /* The allocation advances the deadline by its share of the remaining time. Unused time, for example from
     * a sleep that ended late, carries over only up to BURST_NS. */
    pacer->throttle_deadline_ns =
        tri_max(pacer->throttle_deadline_ns + BURST_NS, now_ns) - BURST_NS +
        (uint64_t)(remaining_ns * (double)size_words / (double)(free_words + size_words + 1));
    pacer->has_throttled |= tri_pacer_should_throttle(pacer, now_ns);
}

bool tri_pacer_should_throttle(const struct tri_pacer *pacer, uint64_t now_ns) {
    return pacer->throttle_deadline_ns > now_ns + BURST_NS;
}
