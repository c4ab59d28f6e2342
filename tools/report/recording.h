/* A recording in memory. docs/recording.md specifies the file. */
#ifndef TRICOLOR_REPORT_RECORDING_H
#define TRICOLOR_REPORT_RECORDING_H

#include "analysis/utilisation.h"

#include <jansson.h>

enum span_kind { SAFEPOINT, PAUSE, STEP, CONCURRENT, HANDSHAKE, STALL, TASK, PART, SPAN_KIND_COUNT };

/* The `cat` member of the events of each kind. */
extern const char *const span_kind_names[SPAN_KIND_COUNT];

/* An index into `recording.names`. Index 0 is the empty string, and means no name. */
typedef uint32_t name_id;

static constexpr uint32_t NO_THREAD = UINT32_MAX;

struct span {
    struct interval time; /* Has zero length for a PART. */
    union {
        uint64_t stop_ns;      /* SAFEPOINT: the time to safepoint. */
        uint64_t predicted_ns; /* PAUSE: 0 if there was no prediction. */
        uint64_t busy_ns;      /* PART: the worker's busy time. */
    };
    uint64_t nested_ns; /* PAUSE: the total length of the pauses nested in it. */
    enum span_kind kind;
    name_id name;
    name_id parent;
    name_id cause;      /* PAUSE: the cause of the collection. SAFEPOINT: that of `main_pause`. */
    name_id main_pause; /* SAFEPOINT: the longest pause inside it. */
    uint32_t thread;    /* An index into `recording.threads`. */
    union {
        uint32_t last_thread; /* SAFEPOINT: the last thread to stop, or NO_THREAD. */
        uint32_t worker;      /* TASK and PART: the worker's id. */
    };
    int32_t gc; /* The GC id, or negative if the span belongs to no collection. */
    float before_bytes;
    float after_bytes;
};

/* A heap map encodes each kind of space as one letter. */
static constexpr size_t MAX_SERIES = 26;

struct sample {
    uint64_t time_ns;
    float bytes[MAX_SERIES];
};

struct samples {
    json_t *series; /* Maps each series name to its index in `sample.bytes`. */
    struct sample *items;
    size_t count;
};

static constexpr size_t MAX_MAP_BUCKETS = 256;

struct map {
    uint64_t time_ns;
    uint64_t bucket_bytes;
    json_t *names;
    char kinds[MAX_MAP_BUCKETS + 1];
    char fill[MAX_MAP_BUCKETS + 1];
};

struct recording {
    json_t *header;    /* The `args` of the first event. */
    json_t *result;    /* The `args` of "result". Null if the run failed or the file is truncated. */
    json_t *end_event; /* The `args` of "end". Null if the file is truncated. */
    json_t *names;     /* An array of strings, indexed by name_id. */
    json_t *threads;   /* An array of thread names. */
    size_t event_count;
    uint64_t length_ns;
    bool reached_timed_part;
    bool ends_in_pause;    /* The last safepoint has no event, and was inferred from the spans inside it. */
    struct interval timed; /* The recorded timed part, or the whole recording if it has none. */

    struct span *spans; /* In file order. */
    size_t span_count;
    struct samples heap;
    struct samples spaces;
    struct map *maps;
    size_t map_count;
};

/* The caller must call recording_free even if this function fails. */
[[nodiscard]] bool recording_read(struct recording *recording, const char *path, struct tri_error *error);
void recording_free(struct recording *recording);

TRI_INLINE uint64_t get_length_ns(struct interval time) {
    return time.end_ns - time.start_ns;
}

/* As in the output of `run`, a span is counted if it ends in the timed part, and only its overlap with that
 * part is measured. */
TRI_INLINE bool is_timed(const struct recording *recording, const struct span *span) {
    return span->time.end_ns >= recording->timed.start_ns && span->time.end_ns <= recording->timed.end_ns;
}

TRI_INLINE uint64_t get_timed_length_ns(const struct recording *recording, const struct span *span) {
    return span->time.end_ns - tri_max(span->time.start_ns, recording->timed.start_ns);
}

#define FOR_EACH_SPAN(span, recording)                                                               \
    for (const struct span *span = (recording)->spans, *const end_ = span + (recording)->span_count; \
         span < end_; span++)

#endif
