#include "test_context.h"

#include "runtime/heap.h"

struct test_context current_test;

void reset_test_context(void) {
    for (struct operation_log *log = current_test.logs; log < current_test.logs + LOG_COUNT; log++) {
        const typeof(log->entries) entries = {.items = log->entries.items, .capacity = log->entries.capacity};
        *log = (struct operation_log){.entries = entries};
    }
    current_test.heap = nullptr;
    current_test.reference_queue = current_test.interned_string = nullptr;
    current_test.extent_words = current_test.live_bytes = current_test.finalized_count = 0;
    current_test.pause_phase = current_test.concurrent_phase = nullptr;
    memset(current_test.globals, 0, sizeof current_test.globals);
}

size_t get_object_word(tri_ref ref) {
    /* This branch calls instrumented code. Only the oracle passes a coloured reference, and it runs with the
     * instrumentation suspended. */
    if (ref.bits & tri_heap_get_colour_mask(current_test.heap))
        return tri_heap_locate_object(current_test.heap, ref).bits;
    return current_test.heap->handles ? current_test.heap->handles[ref.bits].bits : ref.bits;
}
