#include "noise.h"

#include "util/text.h"

#include <math.h>

/* One sample in this many is discarded at each end, so that a single outlier does not determine the noise, as
 * it does not determine a median. */
static constexpr size_t TRIM_DIVISOR = 10;

static constexpr double US_PER_MS = 1e3;

struct sample_list {
    LIST_MEMBERS(double);
};

/* Returns the median with the 10th and 90th percentiles as its bounds. Sorts `samples`. */
static struct estimate compute_trimmed_range(struct sample_list samples) {
    const double median = estimate_median(samples.items, samples.count).median;
    const size_t trimmed_count = samples.count / TRIM_DIVISOR;
    return (struct estimate){.median = median,
                             .low = samples.items[trimmed_count],
                             .high = samples.items[samples.count - 1 - trimmed_count]};
}

void estimate_noise(struct group *group) {
    SCOPED_ARENA(arena);
    struct sample_list wall_times = {};
    struct sample_list stalls = {};
    FOR_EACH_ITEM (combination, group->combinations) {
        FOR_EACH_ITEM (run, combination->runs) {
            if (run->calibration.wall_ms <= 0)
                continue;
            APPEND_ITEM(&arena, wall_times, run->calibration.wall_ms);
            APPEND_ITEM(&arena, stalls, run->calibration.stall_max_ms);
        }
    }
    if (wall_times.count < 2)
        return;
    const struct estimate wall_time = compute_trimmed_range(wall_times);
    group->noise = (struct noise){.sample_count = wall_times.count,
                                  .spread = (wall_time.high - wall_time.low) / wall_time.median,
                                  .stall_ms = compute_trimmed_range(stalls).high};
}

double scale_noise(struct noise noise, const struct metric *metric, double median) {
    const double units_per_ms = tri_is_same_string(metric->unit, "us") ? US_PER_MS : 1;
    return fmax(noise.spread * median, noise.stall_ms * units_per_ms);
}
