#include "plain.h"

enum { REPLY_WORDS = 16, BATCH = 16 };

struct entry {
    struct entry *chain;
    struct entry *newer;
    struct entry *older;
    uint64_t *value;
    size_t length;
    uint64_t key;
};

struct cache {
    struct worker *w;
    size_t capacity;
    struct entry **buckets;
    struct entry *head;
    uint64_t *reply;
};

static struct entry **get_bucket(const struct cache *cache, uint64_t key) {
    return &cache->buckets[((mix_bits(key) >> 32) * 2 * cache->capacity) >> 32];
}

static void allocate_value(struct worker *w, struct entry *entry) {
    const size_t kind = random_below(w, 100);
    entry->length = kind < 70   ? random_between(w, 4, 32)
                    : kind < 98 ? random_between(w, 33, 256)
                                : random_between(w, 257, 3072);
    entry->value = new_filled_words(entry->length, next_random(w));
}

static void unlink_entry(const struct entry *entry) {
    entry->newer->older = entry->older;
    entry->older->newer = entry->newer;
}

static void push_front(struct entry *head, struct entry *entry) {
    entry->newer = head;
    entry->older = head->older;
    head->older->newer = entry;
    head->older = entry;
}

static struct entry *insert_entry(const struct cache *cache, uint64_t key) {
    struct entry *const entry = allocate_object(sizeof *entry);
    struct entry **const bucket = get_bucket(cache, key);
    allocate_value(cache->w, entry);
    entry->key = key;
    entry->chain = *bucket;
    *bucket = entry;
    push_front(cache->head, entry);
    return entry;
}

/* The links are cleared so that a stale pointer found by a conservative collector retains no other
 * objects. */
static void free_entry(struct entry *entry) {
    unlink_entry(entry);
    entry->chain = entry->newer = entry->older = nullptr;
    free_words(entry->value, entry->length);
    free_object(entry, sizeof *entry);
}

static void evict_oldest(const struct cache *cache) {
    struct entry *const victim = cache->head->newer;
    struct entry **link = get_bucket(cache, victim->key);
    while (*link != victim) // NOLINT(clang-analyzer-core.NullDereference): every entry is in its chain
        link = &(*link)->chain;
    *link = victim->chain;
    free_entry(victim);
}

static void serve_request(struct cache *cache) {
    struct worker *const w = cache->w;
    const uint64_t key = random_below(w, random_below(w, random_below(w, 16 * cache->capacity) + 1) + 1);
    struct entry *entry = *get_bucket(cache, key);
    while (entry && entry->key != key)
        entry = entry->chain;
    if (entry) {
        unlink_entry(entry);
        push_front(cache->head, entry);
        if (random_below(w, 8) == 0) {
            free_words(entry->value, entry->length);
            allocate_value(w, entry);
        }
    } else {
        evict_oldest(cache);
        entry = insert_entry(cache, key);
    }
    w->hash = fold_hash(w->hash, entry->value[0] + entry->length);
    free_words(cache->reply, REPLY_WORDS);
    cache->reply = new_filled_words(REPLY_WORDS, entry->value[0]);
}

static uint64_t consume_cache(const struct cache *cache, uint64_t hash) {
    for (struct entry *entry; (entry = cache->head->older) != cache->head; free_entry(entry))
        hash = fold_words(fold_hash(hash, entry->key), entry->value, entry->length);
    hash = fold_words(hash, cache->reply, REPLY_WORDS);
    free_words(cache->reply, REPLY_WORDS);
    free_object(cache->head, sizeof *cache->head);
    free_pointers(cache->buckets, 2 * cache->capacity);
    return hash;
}

uint64_t run_cache(struct worker *w) {
    struct cache cache = {
        .w = w, .capacity = get_thread_share(w, 400000), .head = allocate_object(sizeof(struct entry))};
    cache.buckets = new_pointers(2 * cache.capacity);
    cache.reply = new_filled_words(REPLY_WORDS, 0); /* for the first request to replace */
    *cache.head = (struct entry){.newer = cache.head, .older = cache.head};
    for (uint64_t key = cache.capacity; key-- > 0;)
        insert_entry(&cache, key);

    for (const size_t steps = get_thread_share(w, 160000); next_step(w, steps); record_latency(w)) {
        for (unsigned i = 0; i < BATCH; i++)
            serve_request(&cache);
        w->stats.ops += BATCH;
    }
    return consume_cache(&cache, w->hash);
}
