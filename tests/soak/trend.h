/* Detects growth of a noisy measurement between the second and the last quarter of a run. The first quarter
 * is warm-up. A trend has a fixed size, so that it does not itself cause memory growth. */
#ifndef SOAK_TREND_H
#define SOAK_TREND_H

#include <tricolor/base.h>

static constexpr size_t TREND_SAMPLES = 100;

/* A zero-initialised trend is empty. */
struct trend {
    double early[TREND_SAMPLES]; /* The first samples of the second quarter. */
    double late[TREND_SAMPLES];  /* The last samples of the last quarter. */
    size_t early_count;
    size_t late_count;
};

struct growth {
    enum { TOO_FEW_SAMPLES, STEADY, GROWING } verdict;
    double early_median;
    double late_median;
};

/* `progress` goes from 0 to 1 over the run. */
void trend_add_sample(struct trend *trend, double progress, double sample);

/* The verdict is GROWING if the 95% confidence interval of the late median lies more than `tolerance` above
 * that of the early median. */
struct growth trend_estimate_growth(struct trend trend, double tolerance);

#endif
