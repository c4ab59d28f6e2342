/* Ephemeron tracing. Iterating over the discovered ephemerons until no more keys become live usually ends
 * after one or two rounds. But a chain in which each value refers to the next key would need one round for
 * each link. From the second round on, the pending ephemerons are therefore hashed by key, and reaching a key
 * immediately moves its ephemerons to the ready list. The table is only an optimisation: if an ephemeron does
 * not fit in it, the next round finds that ephemeron. */
#include "ephemerons.h"

#include <tricolor/toolkit/bitmap.h>

static constexpr size_t MIN_BUCKET_COUNT = TRI_BATCH(1024, 2);
static constexpr size_t MAX_BUCKET_COUNT = 1 << 30;
static constexpr size_t ENTRIES_PER_BUCKET = 2;

/* Each link of an ephemeron chain causes a cache miss in the table, so entries are kept small. */
struct entry {
    tri_bits ephemeron;
    tri_bits key;  /* The key's address, not its handle or its coloured value. */
    uint32_t next; /* The id of the next entry, which is its index plus 1, or 0 at the end. */
};

struct tri_pending_ephemerons {
    const struct tri_tracer *tracer;
    struct tri_heap *heap;
    struct tri_objects objects;
    unsigned bucket_bits;
    struct entry *entries; /* Follows `buckets` in the same allocation. */
    uint32_t count;
    uint32_t ready; /* The id of the first entry whose key has been reached, or 0. */
    uint32_t buckets[];
};

/* Only the key's card is hashed, so objects that are traced consecutively mostly probe the same cache lines.
 */
static uint32_t *get_bucket(struct tri_pending_ephemerons *table, tri_ref key) {
    const size_t card_hash =
        key.bits / TRI_CARD_WORDS * UINT64_C(0x9E3779B97F4A7C15) >> (64 - table->bucket_bits);
    return &table->buckets[(card_hash + key.bits % TRI_CARD_WORDS) & (((size_t)1 << table->bucket_bits) - 1)];
}

struct tri_pending_ephemerons *tri_pending_ephemerons_create(const struct tri_tracer *tracer, size_t count) {
    struct tri_heap *const heap = tracer->discovery->heap;
    const unsigned bucket_bits = tri_log2(tri_clamp(2 * count, MIN_BUCKET_COUNT, MAX_BUCKET_COUNT));
    const size_t bucket_count = (size_t)1 << bucket_bits;
    const size_t bucket_bytes = sizeof(uint32_t) + ENTRIES_PER_BUCKET * sizeof(struct entry);
    struct tri_pending_ephemerons *const table =
        TRI_FAILPOINT() ? nullptr
                        : tri_resize_metadata(heap, nullptr, sizeof *table + bucket_count * bucket_bytes);
    if (!table)
        return nullptr;
    *table = (struct tri_pending_ephemerons){.tracer = tracer,
                                             .heap = heap,
                                             .objects = tracer->discovery->objects,
                                             .bucket_bits = bucket_bits,
                                             .entries = (struct entry *)(table->buckets + bucket_count)};
    memset(table->buckets, 0, bucket_count * sizeof *table->buckets);
    return tracer->discovery->pending_ephemerons = table;
}

void tri_pending_ephemerons_destroy(struct tri_pending_ephemerons *table) {
    table->tracer->discovery->pending_ephemerons = nullptr;
    tri_free_metadata(table->heap, table);
}

bool tri_pending_ephemerons_pop_ready(struct tri_pending_ephemerons *table, tri_ref *ephemeron) {
    if (!table->ready)
        return false;
    const struct entry *const entry = &table->entries[table->ready - 1];
    table->ready = entry->next;
    *ephemeron = tri_ref_at(entry->ephemeron);
    return true;
}

bool tri_pending_ephemerons_add(struct tri_pending_ephemerons *table, tri_ref ephemeron) {
    const tri_ref key_value = tri_slot_read(tri_get_first_slot(table->objects, ephemeron));
    if (tri_is_null(key_value) || table->tracer->is_live(table->tracer->context, key_value))
        return false;
    if (table->count < (size_t)ENTRIES_PER_BUCKET << table->bucket_bits) {
        const tri_ref key = tri_heap_locate_object(table->heap, key_value);
        table->entries[table->count++] = (struct entry){ephemeron.bits, key.bits, *get_bucket(table, key)};
        *get_bucket(table, key) = table->count;
    }
    return true;
}

void tri_notify_reached_slow(struct tri_pending_ephemerons *table, tri_ref object) {
    for (uint32_t *link = get_bucket(table, object); *link;) {
        const uint32_t entry_id = *link;
        struct entry *const entry = &table->entries[entry_id - 1];
        if (entry->key == object.bits) {
            __builtin_prefetch(tri_get_first_slot(table->objects, tri_ref_at(entry->ephemeron)));
            *link = entry->next;
            entry->next = table->ready;
            table->ready = entry_id;
        } else {
            link = &entry->next;
        }
    }
}

static void keep_key_and_value(const struct tri_tracer *tracer, tri_ref ephemeron) {
    tri_scan_slots(tri_get_first_slot(tracer->discovery->objects, ephemeron), 0, 2, tracer->keep_alive,
                   tracer->context);
}

/* Runs one round. Returns whether any ephemeron had a live key. */
static bool keep_ephemerons_with_live_keys(const struct tri_tracer *tracer) {
    const struct tri_objects objects = tracer->discovery->objects;
    bool has_kept = false;
    TRI_EACH_DISCOVERY (discovery, tracer->discovery) {
        struct tri_vector *const list = &discovery->references;
        size_t remaining_count = 0;
        for (size_t i = 0; i < list->count; i++) {
            const tri_ref object = tri_get_discovered_reference(discovery, i);
            const tri_ref key = tri_is_ephemeron(objects, object)
                                    ? tri_slot_read(tri_get_first_slot(objects, object))
                                    : tri_null();
            if (!tri_is_null(key) && tracer->is_live(tracer->context, key)) {
                keep_key_and_value(tracer, object);
                has_kept = true;
            } else {
                list->items[remaining_count++] = object.bits;
            }
        }
        list->count = remaining_count;
    }
    return has_kept;
}

/* A round examines every discovered reference, so the table is sized for that many chain links. */
static void drain_with_table(const struct tri_tracer *tracer) {
    size_t reference_count = 0;
    TRI_EACH_DISCOVERY (discovery, tracer->discovery)
        reference_count += discovery->references.count;
    struct tri_pending_ephemerons *const table = tri_pending_ephemerons_create(tracer, reference_count);
    if (!table) {
        tracer->drain_work(tracer->context);
        return;
    }
    TRI_EACH_DISCOVERY (discovery, tracer->discovery)
        for (size_t i = 0; i < discovery->references.count; i++) {
            const tri_ref object = tri_get_discovered_reference(discovery, i);
            if (tri_is_ephemeron(table->objects, object) && !tri_pending_ephemerons_add(table, object))
                keep_key_and_value(tracer, object);
        }
    for (tracer->drain_work(tracer->context); table->ready; tracer->drain_work(tracer->context))
        for (tri_ref ready; tri_pending_ephemerons_pop_ready(table, &ready);)
            keep_key_and_value(tracer, ready);
    tri_pending_ephemerons_destroy(table);
}

void tri_trace_ephemerons(const struct tri_tracer *tracer) {
    if (!keep_ephemerons_with_live_keys(tracer))
        return;
    tracer->drain_work(tracer->context);
    while (keep_ephemerons_with_live_keys(tracer))
        drain_with_table(tracer);
}
