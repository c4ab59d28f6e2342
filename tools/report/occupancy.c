/* Downsamples the occupancy samples and the heap maps. */
#include "digest.h"

#include "memory.h"

/* The limits on samples and maps are `span_budget` divided by these. */
static constexpr size_t SPANS_PER_SAMPLE = 6;
static constexpr size_t SPANS_PER_MAP = 60;

static constexpr size_t MAX_NEARBY_SAMPLES = 16;

/* Returns whether the sample at `time_ns` is among the first MAX_NEARBY_SAMPLES near one of the worst pauses.
 * `nearby_counts` counts the samples seen near each of those pauses. */
static bool should_keep_near_worst_pause(const struct reduction *reduction, uint64_t time_ns,
                                         size_t nearby_counts[MAX_WORST_PAUSES]) {
    const size_t rank = find_nearby_worst_pause(reduction, (struct interval){time_ns, time_ns});
    return rank < MAX_WORST_PAUSES && nearby_counts[rank]++ < MAX_NEARBY_SAMPLES;
}

static double sum_stacked_bytes(const struct sample *sample, size_t stacked_series_count) {
    double bytes = 0;
    for (size_t i = 0; i < stacked_series_count; i++)
        bytes += sample->bytes[i];
    return bytes;
}

static json_t *format_sample_row(const struct sample *sample, size_t series_count) {
    json_t *const row = json_pack("[I]", JSON_INT(sample->time_ns));
    for (size_t i = 0; i < series_count; i++)
        json_array_append_new(row, json_integer(JSON_INT(sample->bytes[i])));
    return row;
}

/* Keeps the minimum and the maximum of each time bin, so that no peak is lost. */
static json_t *downsample_series(const struct reduction *reduction, const struct samples *samples,
                                 size_t stacked_series_count) {
    const size_t limit = reduction->span_budget / SPANS_PER_SAMPLE;
    const size_t bin_count = limit / 2;
    struct {
        const struct sample *lowest;
        const struct sample *highest;
    } *const extremes = report_allocate_zeroed(bin_count, sizeof *extremes);
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *const sample = &samples->items[i];
        const size_t bin = get_bin_index(reduction->recording, sample->time_ns, bin_count);
        const double stacked_bytes = sum_stacked_bytes(sample, stacked_series_count);
        if (!extremes[bin].lowest ||
            stacked_bytes < sum_stacked_bytes(extremes[bin].lowest, stacked_series_count))
            extremes[bin].lowest = sample;
        if (!extremes[bin].highest ||
            stacked_bytes > sum_stacked_bytes(extremes[bin].highest, stacked_series_count))
            extremes[bin].highest = sample;
    }
    json_t *const rows = json_array();
    size_t nearby_counts[MAX_WORST_PAUSES] = {};
    for (size_t i = 0; i < samples->count; i++) {
        const struct sample *const sample = &samples->items[i];
        const size_t bin = get_bin_index(reduction->recording, sample->time_ns, bin_count);
        if (samples->count <= limit || sample == extremes[bin].lowest || sample == extremes[bin].highest ||
            should_keep_near_worst_pause(reduction, sample->time_ns, nearby_counts))
            json_array_append_new(rows, format_sample_row(sample, json_object_size(samples->series)));
    }
    free(extremes);

    json_t *const series = json_array();
    for (void *iterator = json_object_iter(samples->series); iterator;
         iterator = json_object_iter_next(samples->series, iterator))
        json_array_append_new(series, json_string(json_object_iter_key(iterator)));
    return json_pack("{so so sb}", "series", series, "rows", rows, "isThinned", samples->count > limit);
}

json_t *digest_heap(const struct reduction *reduction) {
    return downsample_series(reduction, &reduction->recording->heap, 1); /* Series 0 is `used`. */
}

json_t *digest_spaces(const struct reduction *reduction) {
    return downsample_series(reduction, &reduction->recording->spaces,
                             json_object_size(reduction->recording->spaces.series));
}

json_t *digest_maps(const struct reduction *reduction) {
    const struct recording *const recording = reduction->recording;
    const size_t stride = recording->map_count / (reduction->span_budget / SPANS_PER_MAP) + 1;
    json_t *const maps = json_array();
    size_t nearby_counts[MAX_WORST_PAUSES] = {};
    for (size_t i = 0; i < recording->map_count; i++) {
        const struct map *const map = &recording->maps[i];
        if (i % stride == 0 || i + 1 == recording->map_count ||
            should_keep_near_worst_pause(reduction, map->time_ns, nearby_counts))
            json_array_append_new(maps, json_pack("{sI sI sO ss ss}", "time", JSON_INT(map->time_ns),
                                                  "cellBytes", JSON_INT(map->bucket_bytes), "names",
                                                  map->names, "kinds", map->kinds, "fill", map->fill));
    }
    return maps;
}
