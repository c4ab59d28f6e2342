#include "telemetry/phase_statistics.h"

#include <string.h>

static const struct tri_phase time_to_safepoint = {.name = "time-to-safepoint"};

static struct tri_histogram *find_or_add_histogram(struct tri_phase_statistics *recorder,
                                                   const struct tri_phase *phase,
                                                   const struct tri_phase *parent,
                                                   enum tri_phase_row_kind kind) {
    for (size_t i = 0; i < recorder->row_count; i++)
        if (recorder->rows[i].phase == phase && recorder->rows[i].parent == parent)
            return &recorder->rows[i].durations;
    TRI_CHECK(recorder->row_count < TRI_MAX_PHASES,
              "cannot record the phase '%s': the collector has more than %d phases", phase->name,
              TRI_MAX_PHASES);
    struct tri_phase_row *const row = &recorder->rows[recorder->row_count++];
    row->phase = phase;
    row->parent = parent;
    row->kind = kind;
    return &row->durations;
}

static void on_event(void *context, const struct tri_event *event) {
    struct tri_phase_statistics *const recorder = context;
    if (event->kind == TRI_EVENT_WORKER)
        tri_histogram_add(
            find_or_add_histogram(recorder, event->phase, event->parent, TRI_PHASE_ROW_PER_WORKER),
            event->busy_ns);
    if (event->kind != TRI_EVENT_BEGIN && event->kind != TRI_EVENT_END)
        return;
    /* A row is added when its phase begins, so that the rows of steps follow the row of their pause. */
    struct tri_histogram *const durations =
        event->span == TRI_SPAN_SAFEPOINT
            ? find_or_add_histogram(recorder, &time_to_safepoint, nullptr, TRI_PHASE_ROW_STOPPED)
            : find_or_add_histogram(
                  recorder, event->phase, event->span == TRI_SPAN_STEP ? event->parent : nullptr,
                  event->span == TRI_SPAN_PAUSE || event->span == TRI_SPAN_STEP ? TRI_PHASE_ROW_STOPPED
                                                                                : TRI_PHASE_ROW_CONCURRENT);
    if (event->kind == TRI_EVENT_BEGIN || event->time_ns < recorder->reset_ns)
        return;

    const uint64_t start_ns = tri_max(event->start_ns, recorder->reset_ns);
    const uint64_t duration_ns = event->time_ns - start_ns;
    if (event->span == TRI_SPAN_SAFEPOINT) {
        tri_histogram_add(&recorder->pauses, duration_ns);
        tri_histogram_add(durations, tri_saturating_sub(event->stopped_ns, start_ns));
    } else {
        tri_histogram_add(durations, tri_saturating_sub(duration_ns, event->nested_ns));
    }
}

struct tri_listener *tri_phase_statistics_init_listener(struct tri_phase_statistics *recorder) {
    recorder->listener = (struct tri_listener){.hear = on_event, .context = recorder};
    return &recorder->listener;
}

static struct tri_timing summarize_durations(const struct tri_histogram *durations) {
    return (struct tri_timing){
        .count = durations->count,
        .total_ns = durations->total_ns,
        .median_ns = tri_histogram_percentile_ns(durations, 5000),
        .p99_ns = tri_histogram_percentile_ns(durations, 9900),
        .max_ns = durations->max_ns,
    };
}

void tri_phase_statistics_read(const struct tri_phase_statistics *recorder,
                               struct tri_statistics *statistics) {
    statistics->pauses = summarize_durations(&recorder->pauses);
    statistics->phase_count = 0;
    for (const struct tri_phase_row *row = recorder->rows; row < recorder->rows + recorder->row_count; row++)
        if (row->durations.count)
            statistics->phases[statistics->phase_count++] = (struct tri_phase_timing){
                .name = row->phase->name,
                .parent = row->parent ? row->parent->name : nullptr,
                .stw = row->kind != TRI_PHASE_ROW_CONCURRENT,
                .per_worker = row->kind == TRI_PHASE_ROW_PER_WORKER,
                .timing = summarize_durations(&row->durations),
            };
}

void tri_phase_statistics_reset(struct tri_phase_statistics *recorder, uint64_t now_ns) {
    recorder->reset_ns = now_ns;
    memset(&recorder->pauses, 0, sizeof recorder->pauses);
    for (size_t i = 0; i < recorder->row_count; i++)
        memset(&recorder->rows[i].durations, 0, sizeof recorder->rows[i].durations);
}
