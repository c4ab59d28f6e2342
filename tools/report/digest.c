#include "digest.h"

#include "memory.h"

static int compare_pauses_longest_first(const void *first, const void *second, void *recording) {
    const struct span *const a = *(const struct span *const *)first;
    const struct span *const b = *(const struct span *const *)second;
    if (get_timed_length_ns(recording, a) != get_timed_length_ns(recording, b))
        return get_timed_length_ns(recording, a) > get_timed_length_ns(recording, b) ? -1 : 1;
    return (a > b) - (a < b);
}

static void rank_pauses(struct reduction *reduction) {
    reduction->pauses = report_allocate_zeroed(reduction->recording->span_count, sizeof(struct span *));
    FOR_EACH_SPAN (span, reduction->recording)
        if (span->kind == SAFEPOINT && is_timed(reduction->recording, span))
            reduction->pauses[reduction->pause_count++] = span;
    qsort_r(reduction->pauses, reduction->pause_count, sizeof(struct span *), compare_pauses_longest_first,
            (void *)reduction->recording);
    reduction->worst_count = tri_min(reduction->pause_count, MAX_WORST_PAUSES);
}

size_t find_nearby_worst_pause(const struct reduction *reduction, struct interval time) {
    for (size_t rank = 0; rank < reduction->worst_count; rank++) {
        const struct interval pause = reduction->pauses[rank]->time;
        const uint64_t margin_ns = get_length_ns(pause) / 4;
        if (time.start_ns <= pause.end_ns + margin_ns && time.end_ns + margin_ns >= pause.start_ns)
            return rank;
    }
    return MAX_WORST_PAUSES;
}

size_t get_bin_index(const struct recording *recording, uint64_t time_ns, size_t bin_count) {
    return time_ns / (recording->length_ns / bin_count + 1);
}

json_t *digest_recording(const struct recording *recording, size_t span_budget) {
    struct reduction reduction = {.recording = recording, .span_budget = span_budget};
    rank_pauses(&reduction);
    json_t *const digest =
        json_pack("{sO sO? sO? sO sO sI sI sb s[II]}", "header", recording->header, "result",
                  recording->result, "ending", recording->end_event, "names", recording->names, "threads",
                  recording->threads, "events", JSON_INT(recording->event_count), "length",
                  JSON_INT(recording->length_ns), "reachedTimedPart", recording->reached_timed_part, "timed",
                  JSON_INT(recording->timed.start_ns), JSON_INT(recording->timed.end_ns));
    json_object_set_new(digest, "endsInPause", json_boolean(recording->ends_in_pause));
    json_object_set_new(digest, "tracks", digest_timeline(&reduction));
    json_object_set_new(digest, "heap", digest_heap(&reduction));
    json_object_set_new(digest, "spaces", digest_spaces(&reduction));
    json_object_set_new(digest, "maps", digest_maps(&reduction));
    json_object_set_new(digest, "pauses", digest_pause_buckets(&reduction));
    json_object_set_new(digest, "worst", digest_worst_pauses(&reduction));
    json_object_set_new(digest, "longestStall", digest_longest_stall(recording));
    json_object_update_new(digest, digest_utilisation(recording));
    json_object_set_new(digest, "predictions", digest_predictions(recording));
    json_object_set_new(digest, "phases", digest_phases(recording));
    json_object_set_new(digest, "workers", digest_workers(recording));
    free(reduction.pauses);
    return digest;
}
