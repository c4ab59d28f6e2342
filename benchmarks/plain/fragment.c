#include "plain.h"

enum { CLASSES = 4, STEPS = 9, STRIDE = 512, DROPS_PER_SAMPLE = 1024 };

static const struct size_class {
    size_t slots;
    size_t min_words;
    size_t max_words;
    size_t batch;
} classes[CLASSES] = {
    {262144, 0, 30, 64}, {32768, 32, 512, 16}, {512, 2048, 32768, 1}, {32, 65536, 524288, 1}};

struct blob {
    size_t length;
    uint64_t words[];
};

struct pool {
    const struct size_class *sizes;
    size_t length;
    struct blob **blobs;
};

static size_t get_blob_bytes(size_t length) {
    return sizeof(struct blob) + length * sizeof(uint64_t);
}

static void drop_blob(struct blob **slot) {
    if (MUST_FREE && *slot)
        free_object(*slot, get_blob_bytes((*slot)->length));
    *slot = nullptr;
}

static void replace_blob(struct worker *w, const struct pool *pool) {
    struct blob **const slot = &pool->blobs[random_below(w, pool->length)];
    if (*slot) {
        w->hash = fold_hash(w->hash, (*slot)->length);
        for (size_t i = 0; i < (*slot)->length; i += STRIDE)
            w->hash = fold_hash(w->hash, (*slot)->words[i]);
    }
    drop_blob(slot);
    const size_t length = random_between(w, pool->sizes->min_words, pool->sizes->max_words);
    const uint64_t stamp = next_random(w);
    struct blob *const blob = *slot = allocate_zeroes(get_blob_bytes(length));
    blob->length = length;
    for (size_t i = 0; i < length; i += STRIDE)
        blob->words[i] = stamp + i;
    w->stats.ops++;
}

static void replace_blobs(struct worker *w, const struct pool *pool) {
    for (size_t done = 0; done < 3 * pool->length; done += pool->sizes->batch) {
        for (size_t left = tri_min(3 * pool->length - done, pool->sizes->batch); left; left--)
            replace_blob(w, pool);
        record_latency(w);
    }
}

static void drop_most_blobs(struct worker *w, const struct pool *pool) {
    for (size_t i = 0; i < pool->length; i++) {
        if (random_below(w, 8) != 0)
            drop_blob(&pool->blobs[i]);
        if (i % DROPS_PER_SAMPLE == DROPS_PER_SAMPLE - 1)
            record_latency(w);
    }
}

static void consume_pool(struct worker *w, const struct pool *pool) {
    for (size_t i = 0; i < pool->length; i++) {
        if (pool->blobs[i])
            w->hash = fold_words(w->hash, pool->blobs[i]->words, pool->blobs[i]->length);
        drop_blob(&pool->blobs[i]);
    }
    free_pointers(pool->blobs, pool->length);
}

uint64_t run_fragment(struct worker *w) {
    static const size_t order[CLASSES] = {0, 2, 1, 3};
    struct pool pools[CLASSES];
    for (size_t i = 0; i < CLASSES; i++) {
        const size_t length = get_thread_share(w, classes[i].slots);
        pools[i] = (struct pool){&classes[i], length, new_pointers(length)};
    }
    while (next_step(w, STEPS))
        for (size_t i = 0; i < CLASSES; i++) {
            replace_blobs(w, &pools[order[i]]);
            drop_most_blobs(w, &pools[order[i]]);
        }
    for (size_t i = 0; i < CLASSES; i++)
        consume_pool(w, &pools[i]);
    return w->hash;
}
