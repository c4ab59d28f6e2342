#include "telemetry/stream.h"

#include "util/saved_errno.h"

void tri_stream_init(struct tri_stream *stream) {
    tri_lock_init(&stream->lock);
}

void tri_stream_add_listener(struct tri_stream *stream, struct tri_listener *listener) {
    tri_lock(&stream->lock);
    struct tri_listener **tail = &stream->listeners;
    while (*tail)
        tail = &(*tail)->next;
    listener->next = nullptr;
    *tail = listener;
    if (listener->wants_notes)
        __atomic_store_n(&stream->has_message_listener, true, __ATOMIC_RELAXED);
    if (listener->wants_details)
        __atomic_store_n(&stream->has_detail_listener, true, __ATOMIC_RELAXED);
    tri_unlock(&stream->lock);
}

void tri_stream_emit(struct tri_stream *stream, const struct tri_event *event) {
    TRI_PRESERVE_ERRNO();
    const bool is_detail = event->kind == TRI_EVENT_TASK || event->kind == TRI_EVENT_SURVEY;
    tri_lock(&stream->lock);
    for (const struct tri_listener *listener = stream->listeners; listener; listener = listener->next)
        if (event->kind == TRI_EVENT_NOTE ? listener->wants_notes : !is_detail || listener->wants_details)
            listener->hear(listener->context, event);
    tri_unlock(&stream->lock);
}
