#include "plain.h"

enum { MESSAGE_WORDS = 128, BATCH = 16 };

uint64_t run_window(struct worker *w) {
    const size_t length = get_thread_share(w, 200000);
    uint64_t **const ring = new_pointers(length);
    for (size_t i = 0; i < length; i++)
        ring[i] = new_filled_words(MESSAGE_WORDS, next_random(w));

    size_t oldest = 0;
    for (const size_t steps = get_thread_share(w, 400000); next_step(w, steps); record_latency(w)) {
        for (unsigned i = 0; i < BATCH; i++) {
            w->hash = fold_hash(w->hash, ring[oldest][0] + ring[oldest][MESSAGE_WORDS - 1]);
            free_words(ring[oldest], MESSAGE_WORDS);
            ring[oldest] = new_filled_words(MESSAGE_WORDS, next_random(w));
            oldest = oldest + 1 == length ? 0 : oldest + 1;
        }
        w->stats.ops += BATCH;
    }

    for (size_t i = 0; i < length; i++) {
        w->hash = fold_words(w->hash, ring[i], MESSAGE_WORDS);
        free_words(ring[i], MESSAGE_WORDS);
    }
    free_pointers(ring, length);
    return w->hash;
}
