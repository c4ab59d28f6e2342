/* Assigns spans to the timeline's tracks. If there are more than `span_budget`, each track keeps its longest
 * spans and those near the worst pauses, and merges the others into one aggregate per time bin. */
#include "digest.h"

#include "memory.h"

#include <tricolor/histogram.h>

#include <string.h>

static constexpr size_t TRACKS_PER_KIND = 16; /* Any less busy sources share one more track. */
static constexpr size_t MAX_TRACKS = PART * (TRACKS_PER_KIND + 1);
static constexpr size_t MAX_NEARBY_SPANS = 200; /* The limit per span kind and worst pause. */
static constexpr size_t MAX_BINS = 4000;
static constexpr size_t MAX_PART_DISTANCE = 8192; /* In spans. Bounds the search in a damaged file. */

struct aggregate {
    struct interval time;
    size_t count;
    uint64_t busy_ns;
    const struct span *longest;
};

struct track {
    enum span_kind kind;
    json_t *label;
    struct tri_histogram lengths;
    uint64_t max_aggregated_ns;   /* Spans up to this length are aggregated. */
    struct aggregate *aggregates; /* One per bin, or null if the track keeps every span. */
    bool kept_longest;
    json_t *marks;
};

/* The spans of one phase or one thread. */
struct source {
    const struct span *first;
    uint64_t busy_ns;
    struct track *track;
};

struct timeline {
    const struct reduction *reduction;
    struct source *sources;
    size_t source_count;
    uint32_t *span_source_indexes;
    struct track tracks[MAX_TRACKS];
    size_t track_count;
    size_t bin_count;
    size_t nearby_counts[MAX_WORST_PAUSES][SPAN_KIND_COUNT];
};

static bool is_grouped_by_thread(enum span_kind kind) {
    return kind == STALL || kind == TASK;
}

static bool is_grouped_by_name(enum span_kind kind) {
    return kind == PAUSE || kind == CONCURRENT || kind == HANDSHAKE;
}

static void find_sources(struct timeline *timeline, const struct recording *recording) {
    json_t *const index = json_object();
    FOR_EACH_SPAN (span, recording) {
        const uint32_t key[] = {span->kind, is_grouped_by_thread(span->kind) ? span->thread : 0,
                                is_grouped_by_name(span->kind) ? span->name : 0};
        const size_t source = intern_key(index, key, sizeof key);
        if (source >= timeline->source_count)
            APPEND(timeline->sources, timeline->source_count, (struct source){.first = span});
        timeline->sources[source].busy_ns += get_length_ns(span->time);
        timeline->span_source_indexes[span - recording->spans] = (uint32_t)source;
    }
    json_decref(index);
}

static struct source *find_busiest_unassigned_source(const struct timeline *timeline, enum span_kind kind) {
    struct source *busiest = nullptr;
    for (size_t i = 0; i < timeline->source_count; i++) {
        struct source *const source = &timeline->sources[i];
        if (source->first->kind == kind && !source->track && (!busiest || source->busy_ns > busiest->busy_ns))
            busiest = source;
    }
    return busiest;
}

static struct track *add_track(struct timeline *timeline, enum span_kind kind, json_t *label) {
    struct track *const track = &timeline->tracks[timeline->track_count++];
    track->kind = kind;
    track->label = label;
    track->marks = json_array();
    return track;
}

static void add_tracks(struct timeline *timeline, enum span_kind kind) {
    struct source *source;
    for (size_t i = 0; i < TRACKS_PER_KIND && (source = find_busiest_unassigned_source(timeline, kind)); i++)
        source->track = add_track(
            timeline, kind,
            is_grouped_by_thread(kind) ? json_pack("{sI}", "thread", JSON_INT(source->first->thread))
            : is_grouped_by_name(kind) ? json_pack("{sI}", "name", JSON_INT(source->first->name))
                                       : json_object());
    if (!find_busiest_unassigned_source(timeline, kind))
        return;
    struct track *const shared = add_track(timeline, kind, json_object());
    json_int_t shared_source_count = 0;
    for (size_t i = 0; i < timeline->source_count; i++)
        if (timeline->sources[i].first->kind == kind && !timeline->sources[i].track) {
            timeline->sources[i].track = shared;
            shared_source_count++;
        }
    json_object_set_new(shared->label, "others", json_integer(shared_source_count));
}

/* Returns null for a PART, which has zero length and no track. */
static struct track *get_track(const struct timeline *timeline, const struct span *span) {
    return timeline->sources[timeline->span_source_indexes[span - timeline->reduction->recording->spans]]
        .track;
}

static size_t count_kept_spans(const struct timeline *timeline, size_t quota) {
    size_t kept_count = 0;
    for (size_t i = 0; i < timeline->track_count; i++)
        kept_count += tri_min(timeline->tracks[i].lengths.count, quota);
    return kept_count;
}

/* Every track gets the same quota, so that a frequent phase cannot use up the budget of a rare one. */
static void distribute_budget(struct timeline *timeline) {
    const size_t span_budget = timeline->reduction->span_budget;
    size_t quota = span_budget;
    while (count_kept_spans(timeline, quota) > span_budget)
        quota = quota * 7 / 8;
    timeline->bin_count = tri_clamp(quota / 2, 1, MAX_BINS);
    for (struct track *track = timeline->tracks; track < timeline->tracks + timeline->track_count; track++)
        if (track->lengths.count > quota) {
            const size_t kept_per_10000 = quota * 10000 / track->lengths.count;
            track->max_aggregated_ns =
                tri_histogram_percentile_ns(&track->lengths, (unsigned)(10000 - kept_per_10000));
            track->aggregates = report_allocate_zeroed(timeline->bin_count, sizeof *track->aggregates);
        }
}

static bool should_keep_span(struct timeline *timeline, struct track *track, const struct span *span) {
    if (!track->aggregates || get_length_ns(span->time) > track->max_aggregated_ns)
        return true;
    if (get_length_ns(span->time) == track->lengths.max_ns && !track->kept_longest)
        return track->kept_longest = true;
    const size_t rank = find_nearby_worst_pause(timeline->reduction, span->time);
    return rank < MAX_WORST_PAUSES && timeline->nearby_counts[rank][span->kind]++ < MAX_NEARBY_SPANS;
}

static void add_to_aggregate(struct aggregate *aggregate, const struct span *span) {
    if (!aggregate->count++)
        *aggregate = (struct aggregate){.time = span->time, .count = 1, .longest = span};
    aggregate->time.start_ns = tri_min(aggregate->time.start_ns, span->time.start_ns);
    aggregate->time.end_ns = tri_max(aggregate->time.end_ns, span->time.end_ns);
    aggregate->busy_ns += get_length_ns(span->time);
    if (get_length_ns(span->time) > get_length_ns(aggregate->longest->time))
        aggregate->longest = span;
}

/* Returns the name and busy time of each part of `task`, or null if it has none. The parts of every worker
 * follow a parallel task's spans, and precede the end of the enclosing step or pause. */
static json_t *list_task_parts(const struct recording *recording, const struct span *task) {
    if (strcmp(json_string_value(json_array_get(recording->names, task->name)), "pause") != 0)
        return nullptr;
    json_t *parts = nullptr;
    const size_t end_index =
        tri_min((size_t)(task - recording->spans) + MAX_PART_DISTANCE, recording->span_count);
    for (const struct span *span = task + 1; span < recording->spans + end_index; span++) {
        if (span->kind == SAFEPOINT || span->kind == PAUSE || span->kind == STEP ||
            (span->kind == TASK && span->name == task->name && span->worker == task->worker))
            break;
        if (span->kind != PART || span->worker != task->worker)
            continue;
        parts = parts ? parts : json_array();
        json_array_append_new(parts, json_pack("[II]", JSON_INT(span->name), JSON_INT(span->busy_ns)));
    }
    return parts;
}

static void add_mark(const struct recording *recording, struct track *track, const struct aggregate *spans) {
    const struct span *const span = spans->longest;
    json_t *const mark =
        json_pack("[IIIi]", JSON_INT(spans->time.start_ns), JSON_INT(get_length_ns(spans->time)),
                  JSON_INT(span->kind == SAFEPOINT ? span->main_pause : span->name), span->gc);
    json_t *const parts = span->kind == TASK ? list_task_parts(recording, span) : nullptr;
    if (spans->count > 1)
        json_array_append_new(mark, json_pack("[III]", JSON_INT(spans->count), JSON_INT(spans->busy_ns),
                                              JSON_INT(get_length_ns(span->time))));
    else if (parts || span->cause)
        json_array_append_new(mark, json_null());
    if (parts)
        json_array_append_new(mark, json_pack("{sI so}", "worker", JSON_INT(span->worker), "parts", parts));
    else if (span->cause)
        json_array_append_new(mark, json_pack("{sI}", "cause", JSON_INT(span->cause)));
    json_array_append_new(track->marks, mark);
}

static json_t *finish_track(const struct recording *recording, struct track *track, size_t bin_count) {
    for (size_t i = 0; track->aggregates && i < bin_count; i++)
        if (track->aggregates[i].count)
            add_mark(recording, track, &track->aggregates[i]);
    free(track->aggregates);
    json_object_set_new(track->label, "kind", json_string(span_kind_names[track->kind]));
    json_object_set_new(track->label, "marks", track->marks);
    return track->label;
}

json_t *digest_timeline(const struct reduction *reduction) {
    const struct recording *const recording = reduction->recording;
    struct timeline *const timeline = report_allocate_zeroed(1, sizeof *timeline);
    timeline->reduction = reduction;
    timeline->span_source_indexes =
        report_allocate_zeroed(recording->span_count, sizeof *timeline->span_source_indexes);
    find_sources(timeline, recording);
    for (enum span_kind kind = 0; kind < PART; kind++)
        add_tracks(timeline, kind);
    FOR_EACH_SPAN (span, recording)
        if (span->kind != PART)
            tri_histogram_add(&get_track(timeline, span)->lengths, get_length_ns(span->time));
    distribute_budget(timeline);
    FOR_EACH_SPAN (span, recording) {
        struct track *const track = get_track(timeline, span);
        if (track && should_keep_span(timeline, track, span))
            add_mark(recording, track, &(struct aggregate){.time = span->time, .count = 1, .longest = span});
        else if (track)
            add_to_aggregate(
                &track->aggregates[get_bin_index(recording, span->time.start_ns, timeline->bin_count)], span);
    }
    json_t *const tracks = json_array();
    for (size_t i = 0; i < timeline->track_count; i++)
        json_array_append_new(tracks, finish_track(recording, &timeline->tracks[i], timeline->bin_count));
    free(timeline->sources);
    free(timeline->span_source_indexes);
    free(timeline);
    return tracks;
}
