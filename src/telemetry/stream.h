/* Delivers a heap's events to its listeners, one event at a time. */
#ifndef TRICOLOR_TELEMETRY_STREAM_H
#define TRICOLOR_TELEMETRY_STREAM_H

#include <tricolor/events.h>
#include <tricolor/platform.h>

struct tri_stream {
    struct tri_lock lock; /* Guards `listeners` and the state of every listener. */
    struct tri_listener *listeners;

    /* These two are written under `lock` and read without it. They are hints, so the accesses are relaxed. */
    bool has_message_listener;
    bool has_detail_listener;
};

void tri_stream_init(struct tri_stream *stream);
void tri_stream_add_listener(struct tri_stream *stream, struct tri_listener *listener);
void tri_stream_emit(struct tri_stream *stream, const struct tri_event *event);

static inline bool tri_stream_has_detail_listener(const struct tri_stream *stream) {
    return __atomic_load_n(&stream->has_detail_listener, __ATOMIC_RELAXED);
}

#endif
