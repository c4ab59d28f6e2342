/* Reduces a recording to the data that its page shows. Statistics are computed from every event; only plotted
 * data is downsampled. page/types.d.ts declares the JSON structure. Times are in nanoseconds, and names and
 * threads are indexes into the recording's arrays. */
#ifndef TRICOLOR_REPORT_DIGEST_H
#define TRICOLOR_REPORT_DIGEST_H

#include "recording.h"

static constexpr size_t MAX_WORST_PAUSES = 10;

struct reduction {
    const struct recording *recording;
    size_t span_budget;         /* Approximate limit on individually drawn spans. */
    const struct span **pauses; /* The safepoints of the timed part, longest first. */
    size_t pause_count;
    size_t worst_count; /* The first `worst_count` pauses keep the spans and samples near them. */
};

json_t *digest_recording(const struct recording *recording, size_t span_budget);

/* Returns the rank of the longest worst pause that `time` overlaps, with a margin of a quarter of the pause's
 * length, or MAX_WORST_PAUSES if there is none. */
size_t find_nearby_worst_pause(const struct reduction *reduction, struct interval time);

/* Divides the recording into `bin_count` equal intervals, and returns the index of the one with `time_ns`. */
size_t get_bin_index(const struct recording *recording, uint64_t time_ns, size_t bin_count);

json_t *digest_timeline(const struct reduction *reduction);

json_t *digest_heap(const struct reduction *reduction);
json_t *digest_spaces(const struct reduction *reduction);
json_t *digest_maps(const struct reduction *reduction);

json_t *digest_pause_buckets(const struct reduction *reduction);
json_t *digest_worst_pauses(const struct reduction *reduction);
json_t *digest_longest_stall(const struct recording *recording);

/* Returns an object with the members "utilisation" and "stalls". */
json_t *digest_utilisation(const struct recording *recording);

json_t *digest_predictions(const struct recording *recording);

json_t *digest_phases(const struct recording *recording);
json_t *digest_workers(const struct recording *recording);

/* Converts `value` to the type that json_pack's "I" format expects. */
#define JSON_INT(value) ((json_int_t)(value))

#endif
