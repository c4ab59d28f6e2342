/* Summarises the pauses and stalls of the timed part: their lengths, causes and predicted lengths. */
#include "digest.h"

#include "memory.h"

static constexpr size_t RANKS_PER_BUCKET = 64; /* The longest 128 pauses get one bucket each. */
static constexpr size_t MAX_CONTENTS_PER_KIND = 4000;
static constexpr size_t MAX_PREDICTIONS = 1500;

json_t *digest_pause_buckets(const struct reduction *reduction) {
    json_t *const buckets = json_array();
    for (size_t rank = 0, count; rank < reduction->pause_count; rank += count) {
        count = tri_clamp(rank / RANKS_PER_BUCKET, 1, reduction->pause_count - rank);
        json_array_insert_new(
            buckets, 0,
            json_pack("[II]", JSON_INT(get_timed_length_ns(reduction->recording, reduction->pauses[rank])),
                      JSON_INT(count)));
    }
    return buckets;
}

static json_t *describe_span(const struct span *span) {
    json_t *const description =
        json_pack("{ss si sI sI sI}", "kind", span_kind_names[span->kind], "gc", span->gc, "name",
                  JSON_INT(span->name), "parent", JSON_INT(span->parent), "length",
                  JSON_INT(span->kind == PART ? span->busy_ns : get_length_ns(span->time) - span->nested_ns));
    if (span->kind == PAUSE)
        json_object_update_new(description,
                               json_pack("{sI sI sI sI}", "cause", JSON_INT(span->cause), "before",
                                         JSON_INT(span->before_bytes), "after", JSON_INT(span->after_bytes),
                                         "predicted", JSON_INT(span->predicted_ns)));
    return description;
}

static json_t *describe_spans_within(const struct recording *recording, struct interval time) {
    json_t *const contents = json_array();
    size_t counts[SPAN_KIND_COUNT] = {};
    FOR_EACH_SPAN (span, recording) {
        /* Tests the midpoint, because the start and end times were rounded separately. */
        const uint64_t middle_ns = span->time.start_ns + get_length_ns(span->time) / 2;
        if (middle_ns >= time.start_ns && middle_ns <= time.end_ns &&
            (span->kind == PAUSE ||
             ((span->kind == STEP || span->kind == PART) && counts[span->kind]++ < MAX_CONTENTS_PER_KIND)))
            json_array_append_new(contents, describe_span(span));
    }
    return contents;
}

json_t *digest_worst_pauses(const struct reduction *reduction) {
    json_t *const worst = json_array();
    for (size_t rank = 0; rank < reduction->worst_count; rank++) {
        const struct span *const pause = reduction->pauses[rank];
        json_array_append_new(
            worst, json_pack("{sI sI sI sI sI so? so}", "name", JSON_INT(pause->main_pause), "cause",
                             JSON_INT(pause->cause), "start",
                             JSON_INT(pause->time.end_ns - get_timed_length_ns(reduction->recording, pause)),
                             "length", JSON_INT(get_timed_length_ns(reduction->recording, pause)), "stop",
                             JSON_INT(pause->stop_ns), "last",
                             pause->last_thread == NO_THREAD ? nullptr : json_integer(pause->last_thread),
                             "contents", describe_spans_within(reduction->recording, pause->time)));
    }
    return worst;
}

json_t *digest_longest_stall(const struct recording *recording) {
    const struct span *longest = nullptr;
    FOR_EACH_SPAN (span, recording)
        if (span->kind == STALL && is_timed(recording, span) &&
            (!longest || get_timed_length_ns(recording, span) > get_timed_length_ns(recording, longest)))
            longest = span;
    if (!longest)
        return json_null();
    return json_pack("{sI sI sI sI}", "name", JSON_INT(longest->name), "thread", JSON_INT(longest->thread),
                     "start", JSON_INT(longest->time.end_ns - get_timed_length_ns(recording, longest)),
                     "length", JSON_INT(get_timed_length_ns(recording, longest)));
}

/* Computed from the events, because a truncated recording has no result. */
json_t *digest_utilisation(const struct recording *recording) {
    struct stall_interval *const stalls = report_allocate_zeroed(recording->span_count, sizeof *stalls);
    size_t count = 0;
    FOR_EACH_SPAN (span, recording)
        if (span->kind == SAFEPOINT || span->kind == STALL)
            stalls[count++] =
                (struct stall_interval){span->time, span->kind == STALL ? span->thread : ALL_THREADS};
    struct utilisation curve;
    if (!compute_utilisation(&curve, stalls, count, recording->timed))
        report_exit_out_of_memory();
    free(stalls);
    json_t *const points = json_array();
    for (size_t i = 0; i < curve.window_count; i++)
        json_array_append_new(points, json_pack("[If]", JSON_INT(curve.windows_ns[i]), curve.minimums[i]));
    return json_pack("{so s{sI sI}}", "utilisation", points, "stalls", "max", JSON_INT(curve.max_stall_ns),
                     "total", JSON_INT(curve.total_stall_ns));
}

struct prediction {
    const struct span *pause;
    double ratio; /* The actual length divided by the predicted length. */
};

static int compare_ratios(const void *first, const void *second) {
    const double a = ((const struct prediction *)first)->ratio;
    const double b = ((const struct prediction *)second)->ratio;
    return (a > b) - (a < b);
}

json_t *digest_predictions(const struct recording *recording) {
    struct prediction *const predictions = report_allocate_zeroed(recording->span_count, sizeof *predictions);
    size_t count = 0;
    uint64_t longest_ns = 0;
    FOR_EACH_SPAN (span, recording)
        if (span->kind == PAUSE && span->predicted_ns && is_timed(recording, span)) {
            predictions[count++] =
                (struct prediction){span, (double)get_length_ns(span->time) / (double)span->predicted_ns};
            longest_ns = tri_max(longest_ns, get_length_ns(span->time));
        }
    qsort(predictions, count, sizeof *predictions, compare_ratios);

    /* A constant stride through the sorted predictions preserves their distribution. The largest errors in
     * both directions and the longest pause are also kept. */
    const size_t stride = count / MAX_PREDICTIONS + 1;
    json_t *const points = json_array();
    size_t overrun_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct span *const pause = predictions[i].pause;
        const bool is_longest = get_length_ns(pause->time) == longest_ns;
        longest_ns += is_longest; /* Only the first of equally long pauses is kept. */
        overrun_count += predictions[i].ratio > 1;
        if (i % stride == 0 || tri_min(i, count - 1 - i) < MAX_WORST_PAUSES || is_longest)
            json_array_append_new(points,
                                  json_pack("[III]", JSON_INT(pause->predicted_ns),
                                            JSON_INT(get_length_ns(pause->time)), JSON_INT(pause->name)));
    }
    json_t *const summary =
        json_pack("{sI sI sf so}", "count", JSON_INT(count), "overruns", JSON_INT(overrun_count),
                  "medianRatio", count ? predictions[(count - 1) / 2].ratio : 0, "points", points);
    free(predictions);
    return summary;
}
