/* The machine's noise, from the calibration loops that preceded a group's runs. */
#ifndef TRICOLOR_COMPARE_NOISE_H
#define TRICOLOR_COMPARE_NOISE_H

#include "summary.h"

/* Sets `group->noise`. */
void estimate_noise(struct group *group);

/* Returns the difference that `noise` can cause in a time whose median is `median`, in the metric's unit. */
double scale_noise(struct noise noise, const struct metric *metric, double median);

#endif
