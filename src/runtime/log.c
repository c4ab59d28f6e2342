/* Log lines from the runtime and the collector, which reach the log as events. */
#include "runtime/heap.h"

#include <stdarg.h>
#include <stdio.h>

void tri_log(struct tri_heap *heap, tri_gc_id gc, enum tri_log_level level, const char *tags,
             const char *format, ...) {
    if (!__atomic_load_n(&heap->stream.has_message_listener, __ATOMIC_RELAXED))
        return;
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const struct tri_event event = {.kind = TRI_EVENT_NOTE,
                                    .time_ns = tri_now_ns(),
                                    .gc = gc,
                                    .level = level,
                                    .tags = tags,
                                    .text = text};
    tri_stream_emit(&heap->stream, &event);
}

void tri_log_space(struct tri_heap *heap, tri_gc_id gc, const char *name, size_t before_words,
                   size_t after_words, size_t capacity_words) {
    constexpr size_t WORDS_PER_KIB = TRI_KIB / TRI_WORD_BYTES;
    tri_log(heap, gc, TRI_LOG_INFO, "gc,heap", "%s: %zuK->%zuK(%zuK)", name, before_words / WORDS_PER_KIB,
            after_words / WORDS_PER_KIB, capacity_words / WORDS_PER_KIB);
}
