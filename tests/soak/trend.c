#include "trend.h"

#include "analysis/median.h"

void trend_add_sample(struct trend *trend, double progress, double sample) {
    if (progress >= 0.75)
        trend->late[trend->late_count++ % TREND_SAMPLES] = sample;
    else if (progress >= 0.25 && progress < 0.5 && trend->early_count < TREND_SAMPLES)
        trend->early[trend->early_count++] = sample;
}

struct growth trend_estimate_growth(struct trend trend, double tolerance) {
    if (tri_min(trend.early_count, trend.late_count) < MIN_SAMPLES_FOR_CONFIDENCE)
        return (struct growth){.verdict = TOO_FEW_SAMPLES};
    const struct estimate early = estimate_median(trend.early, trend.early_count);
    const struct estimate late = estimate_median(trend.late, tri_min(trend.late_count, TREND_SAMPLES));
    return (struct growth){late.low > early.high + tolerance ? GROWING : STEADY, early.median, late.median};
}
