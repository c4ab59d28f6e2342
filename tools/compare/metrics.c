#include "metrics.h"

static constexpr unsigned TRICOLOR_ONLY = 1U << SOURCE_TRICOLOR;
static constexpr unsigned ALL_SOURCES = TRICOLOR_ONLY | 1U << SOURCE_HOTSPOT;

const struct metric metrics[METRIC_COUNT] = {
    [METRIC_WALL_TIME] = {"wall_ms", ALL_SOURCES, .title = "wall time", .unit = "ms",
                          .ranked_in = RANKED_IN_CLOSED_LOOP},
    [METRIC_CPU_TIME] = {"cpu_ms", TRICOLOR_ONLY, .ranked_in = RANKED_IN_CLOSED_LOOP},
    [METRIC_GC_CPU_TIME] = {"gc_cpu_ms", .required_sources = TRICOLOR_ONLY},
    [METRIC_PAUSE_COUNT] = {"pauses", .required_sources = TRICOLOR_ONLY},
    [METRIC_TOTAL_PAUSE] = {"pause_total_ms", ALL_SOURCES, .title = "total pause", .unit = "ms"},
    [METRIC_MAX_PAUSE] = {"pause_max_ms", TRICOLOR_ONLY, .title = "longest pause", .unit = "ms"},
    [METRIC_P50_LATENCY] = {"p50_us", TRICOLOR_ONLY, .ranked_in = RANKED_AT_FIXED_RATE},
    [METRIC_P99_LATENCY] = {"p99_us", TRICOLOR_ONLY, .ranked_in = RANKED_AT_FIXED_RATE},
    [METRIC_P999_LATENCY] = {"p999_us", TRICOLOR_ONLY, .ranked_in = RANKED_AT_FIXED_RATE},
    [METRIC_P9999_LATENCY] = {"p9999_us", TRICOLOR_ONLY, .ranked_in = RANKED_AT_FIXED_RATE},
    [METRIC_MAX_LATENCY] = {"max_us", TRICOLOR_ONLY, .ranked_in = RANKED_AT_FIXED_RATE},
    [METRIC_MAX_RSS] = {"max_rss_mib", .required_sources = TRICOLOR_ONLY},
    [METRIC_TOTAL_STALL] = {"stall_total_ms", .title = "total stall", .unit = "ms"},
    [METRIC_MAX_STALL] = {"stall_max_ms", .title = "longest stall", .unit = "ms"},
    [METRIC_METERED_P50_LATENCY] = {"metered_p50_us", .fixed_rate_key = "p50_us"},
    [METRIC_METERED_P99_LATENCY] = {"metered_p99_us", .title = "metered p99 latency", .unit = "us",
                                    .fixed_rate_key = "p99_us"},
    [METRIC_METERED_P999_LATENCY] = {"metered_p999_us", .fixed_rate_key = "p999_us"},
    [METRIC_METERED_P9999_LATENCY] = {"metered_p9999_us", .fixed_rate_key = "p9999_us"},
    [METRIC_METERED_MAX_LATENCY] = {"metered_max_us", .fixed_rate_key = "max_us"},
    [METRIC_MUTATOR_CPU_TIME] = {"mutator_cpu_ms", .required_sources = TRICOLOR_ONLY},
};

bool is_metric_ranked(enum metric_id id, size_t rate) {
    return metrics[id].ranked_in != (rate ? RANKED_IN_CLOSED_LOOP : RANKED_AT_FIXED_RATE);
}
