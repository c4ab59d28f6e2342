/* Occupancy snapshots: totals for each kind of space, and a map that divides the address range into equal
 * buckets. */
#include "runtime/heap.h"

struct tri_surveyor {
    struct tri_survey *survey;
    struct tri_range words; /* The range that the map covers. It is empty if there is no map. */
    size_t bucket_words;
    struct {
        size_t used_words;
        size_t max_overlap_words; /* The largest overlap with one space. The bucket has that space's kind. */
    } buckets[TRI_MAP_CELLS];
};

static size_t find_or_add_kind(struct tri_survey *survey, struct tri_space space) {
    for (size_t i = 0; i < survey->kind_count; i++)
        if (survey->kinds[i].name == space.name || strcmp(survey->kinds[i].name, space.name) == 0)
            return i;
    TRI_CHECK(survey->kind_count < TRI_MAX_SPACE_KINDS,
              "tri_survey_add_space: the space '%s' exceeds the limit of %d kinds of space", space.name,
              TRI_MAX_SPACE_KINDS);
    survey->kinds[survey->kind_count] = (struct tri_space_kind){.name = space.name, .role = space.role};
    return survey->kind_count++;
}

static size_t count_overlap_words(struct tri_range a, struct tri_range b) {
    return tri_saturating_sub(tri_min(a.end, b.end), tri_max(a.start, b.start));
}

/* The map assumes that `space.used_words` are distributed evenly below `space.top`. */
static void add_to_map(struct tri_surveyor *surveyor, struct tri_space space, size_t kind) {
    const struct tri_range occupied = tri_range(space.words.start, space.top);
    const double density = (double)space.used_words / (double)tri_max(tri_range_words(occupied), 1);
    for (size_t i = (space.words.start - surveyor->words.start) / surveyor->bucket_words; i < TRI_MAP_CELLS;
         i++) {
        const size_t start = surveyor->words.start + i * surveyor->bucket_words;
        const struct tri_range bucket = tri_range(start, start + surveyor->bucket_words);
        const size_t overlap_words = count_overlap_words(bucket, space.words);
        if (!overlap_words)
            break;
        surveyor->buckets[i].used_words += (size_t)(density * (double)count_overlap_words(bucket, occupied));
        if (overlap_words > surveyor->buckets[i].max_overlap_words ||
            (space.used_words && !surveyor->survey->cells[i].percent_used)) {
            surveyor->buckets[i].max_overlap_words = overlap_words;
            surveyor->survey->cells[i].kind = (uint8_t)(kind + 1);
        }
        surveyor->survey->cells[i].percent_used = (uint8_t)tri_min(
            tri_divide_up(100 * surveyor->buckets[i].used_words, surveyor->bucket_words), 100);
    }
}

bool tri_survey_has_map(const struct tri_surveyor *surveyor) {
    return tri_range_words(surveyor->words);
}

void tri_survey_add_space(struct tri_surveyor *surveyor, struct tri_space space) {
    struct tri_survey *const survey = surveyor->survey;
    const size_t kind = find_or_add_kind(survey, space);
    const size_t span_words = space.top - space.words.start;
    survey->kinds[kind].usage.used_bytes += space.used_words * TRI_WORD_BYTES;
    survey->kinds[kind].usage.capacity_bytes += tri_range_words(space.words) * TRI_WORD_BYTES;
    survey->scattered_bytes += tri_saturating_sub(span_words, space.used_words) * TRI_WORD_BYTES;
    if (tri_range_contains(surveyor->words, space.words.start))
        add_to_map(surveyor, space, kind);
}

void tri_snapshot_occupancy(struct tri_heap *heap, struct tri_survey *survey, bool includes_map) {
    const struct tri_range words = tri_range(heap->first_word, heap->extent_words);
    struct tri_surveyor surveyor = {.survey = survey,
                                    .words = includes_map ? words : tri_range(0, 0),
                                    .bucket_words = tri_divide_up(tri_range_words(words), TRI_MAP_CELLS)};
    *survey = (struct tri_survey){.cell_bytes = includes_map ? surveyor.bucket_words * TRI_WORD_BYTES : 0};
    if (heap->collector->survey) {
        heap->collector->survey(heap->collector_state, &surveyor);
        return;
    }
    const struct tri_usage usage = heap->collector->usage(heap->collector_state);
    const size_t used_words = usage.used_bytes / TRI_WORD_BYTES;
    tri_survey_add_space(
        &surveyor,
        (struct tri_space){"heap", TRI_SPACE_OLD,
                           tri_range(words.start, words.start + usage.capacity_bytes / TRI_WORD_BYTES),
                           words.start + used_words, used_words});
}

void tri_heap_survey(struct tri_heap *heap, struct tri_survey *survey) {
    tri_join_suspendible_set(heap);
    tri_snapshot_occupancy(heap, survey, true);
    tri_leave_suspendible_set(heap);
}
