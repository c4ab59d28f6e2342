/* An LRU cache with a skewed key distribution and values of 32 B to 24 KiB. Its entries have medium
 * lifetimes. */
#include "worker.h"

struct entry {
    tri_slot chain;
    tri_slot newer;
    tri_slot older;
    tri_slot value;
    uint64_t key;
};

#define CHAIN TRI_FIELD(struct entry, chain)
#define NEWER TRI_FIELD(struct entry, newer)
#define OLDER TRI_FIELD(struct entry, older)
#define VALUE TRI_FIELD(struct entry, value)

enum { entry_type };
static constexpr int BATCH = 16;
static constexpr int REPLY_WORDS = 16;

struct cache {
    size_t capacity;
    tri_root buckets;
    tri_root
        head; /* Sentinel of a circular list: `older` is the most recently used entry, `newer` the least. */
    tri_root reply;
};

static bool define_types(struct tri_heap *heap, tri_type types[WORKLOAD_MAX_TYPES], struct tri_error *error) {
    return DEFINE_TYPE(heap, types, error, entry, CHAIN, NEWER, OLDER, VALUE);
}

static struct entry *get_entry_payload(const struct tri_mutator *m, tri_ref entry) {
    return tri_payload(m, entry);
}

static size_t get_bucket_index(const struct cache *cache, uint64_t key) {
    return scale_to_range(mix(key), 2 * cache->capacity);
}

static tri_ref new_value(struct worker *w) {
    const size_t kind = below(w, 100);
    const size_t length = kind < 70   ? between(w, 4, 32)
                          : kind < 98 ? between(w, 33, 256)
                                      : between(w, 257, 3072);
    return filled(w, length, next(w));
}

static void unlink_entry(struct tri_mutator *m, tri_ref entry) {
    const tri_ref newer = tri_load(m, entry, NEWER);
    const tri_ref older = tri_load(m, entry, OLDER);
    tri_store(m, newer, OLDER, older);
    tri_store(m, older, NEWER, newer);
}

static void push_front(struct tri_mutator *m, const struct cache *cache, tri_ref entry) {
    const tri_ref head = tri_get(cache->head);
    const tri_ref first = tri_load(m, head, OLDER);
    tri_store(m, entry, NEWER, head);
    tri_store(m, entry, OLDER, first);
    tri_store(m, first, NEWER, entry);
    tri_store(m, head, OLDER, entry);
}

static tri_ref insert_entry(struct worker *w, const struct cache *cache, uint64_t key) {
    struct tri_mutator *const m = w->m;
    tri_ref value = new_value(w);
    const tri_ref entry = NEW(w, m, entry, &value, nullptr);
    const size_t bucket = get_bucket_index(cache, key);
    get_entry_payload(m, entry)->key = key;
    tri_init(m, entry, VALUE, value);
    tri_init(m, entry, CHAIN, element(m, cache->buckets, bucket));
    set_element(m, cache->buckets, bucket, entry);
    push_front(m, cache, entry);
    return entry;
}

static void evict_oldest_entry(struct tri_mutator *m, const struct cache *cache) {
    const tri_ref evicted = tri_load(m, tri_get(cache->head), NEWER);
    unlink_entry(m, evicted);

    tri_ref predecessor = tri_get(cache->buckets);
    tri_field link = tri_element(get_bucket_index(cache, get_entry_payload(m, evicted)->key));
    for (tri_ref entry; !tri_same(m, entry = tri_load(m, predecessor, link), evicted); link = CHAIN)
        predecessor = entry;
    tri_store(m, predecessor, link, tri_load(m, evicted, CHAIN));

    tri_store(m, evicted, OLDER, tri_null());
    tri_store(m, evicted, NEWER, tri_null());
    tri_store(m, evicted, CHAIN, tri_null());
}

static tri_ref find_entry(struct tri_mutator *m, const struct cache *cache, uint64_t key) {
    tri_ref entry = element(m, cache->buckets, get_bucket_index(cache, key));
    while (!tri_is_null(entry) && get_entry_payload(m, entry)->key != key)
        entry = tri_load(m, entry, CHAIN);
    return entry;
}

static void serve_request(struct worker *w, const struct cache *cache) {
    struct tri_mutator *const m = w->m;
    const uint64_t key = below(w, below(w, below(w, 16 * cache->capacity) + 1) + 1);
    tri_ref entry = find_entry(m, cache, key);
    if (tri_is_null(entry)) {
        evict_oldest_entry(m, cache);
        entry = insert_entry(w, cache, key);
    } else {
        unlink_entry(m, entry);
        push_front(m, cache, entry);
        if (below(w, 8) == 0) {
            const tri_root entry_root = tri_push(m, entry);
            set_field(m, entry_root, VALUE, new_value(w));
            entry = tri_pop(m, entry_root);
        }
    }
    const tri_ref value = tri_load(m, entry, VALUE);
    const uint64_t first = *(const uint64_t *)tri_payload(m, value);
    w->hash = fold(w->hash, first + tri_length(m, value));
    tri_set(cache->reply, filled(w, REPLY_WORDS, first));
}

static uint64_t compute_checksum(struct tri_mutator *m, const struct cache *cache, uint64_t hash) {
    const tri_root cursor = tri_push(m, tri_get(cache->head));
    for (tri_ref entry; !tri_same(m, entry = tri_load(m, tri_get(cursor), OLDER), tri_get(cache->head));) {
        hash = fold_all(m, fold(hash, get_entry_payload(m, entry)->key), tri_load(m, entry, VALUE));
        tri_set(cursor, entry);
        tri_poll(m);
    }
    return fold_all(m, hash, tri_get(cache->reply));
}

static uint64_t run_cache(struct worker *w) {
    struct tri_mutator *const m = w->m;
    struct cache cache = {.capacity = share(w, 400000)};
    cache.buckets = tri_push(m, new_refs(w, 2 * cache.capacity));
    cache.head = tri_push(m, NEW(w, m, entry, nullptr, nullptr));
    cache.reply = tri_push(m, tri_null());
    set_field(m, cache.head, OLDER, tri_get(cache.head));
    set_field(m, cache.head, NEWER, tri_get(cache.head));
    for (uint64_t key = cache.capacity; key > 0; key--)
        insert_entry(w, &cache, key - 1);

    for (const size_t steps = share(w, 160000); next_step(w, steps);) {
        for (int i = 0; i < BATCH; i++)
            serve_request(w, &cache);
        w->ops += BATCH;
        tick(w);
    }

    return compute_checksum(m, &cache, w->hash);
}

DEFINE_WORKLOAD(cache, .summary = "an LRU cache whose entries have medium lifetimes",
                .standard_heap_mib = 832, .define_types = define_types, .run = run_cache);
