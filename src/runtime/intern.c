/* The intern table is a heap array of weak entries, so a collector needs no special code for it. It uses
 * linear probing and is at most half full.
 *
 * A lookup needs no lock, because a filled slot never changes: growing or purging the table replaces the
 * whole array. A lookup that misses is repeated under heap->references.lock before a string is inserted. */
#include "runtime/allocate.h"
#include "runtime/heap.h"

/* A new table's capacity is this multiple of its live entries, rounded down to a power of two. A larger
 * factor means fewer rebuilds and more memory. */
static constexpr size_t CAPACITY_FACTOR = 4;

struct key {
    const void *bytes;
    size_t length;
    uint32_t hash;
};

/* 64-bit FNV-1a, folded to 32 bits so that the better-mixed high half affects the index. */
static uint32_t hash_bytes(const uint8_t *bytes, size_t length) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ bytes[i]) * UINT64_C(0x100000001B3);
    return (uint32_t)(hash ^ hash >> 32);
}

static size_t get_capacity(const struct tri_mutator *m, tri_ref table) {
    return tri_is_null(table) ? 0 : tri_length(m, table);
}

static struct tri_intern_entry *get_entry_fields(const struct tri_mutator *m, tri_ref entry) {
    return tri_payload(m, entry);
}

static tri_field get_bucket(const struct tri_mutator *m, tri_ref table, size_t probe) {
    return tri_element(probe & (tri_length(m, table) - 1));
}

static tri_ref find_string(struct tri_mutator *m, struct key key) {
    const tri_ref table = tri_get_runtime_root(m, TRI_INTERN_TABLE);
    for (size_t probe = key.hash; !tri_is_null(table); probe++) {
        const tri_ref entry = tri_load(m, table, get_bucket(m, table, probe));
        if (tri_is_null(entry))
            break;
        const tri_ref string =
            get_entry_fields(m, entry)->hash == key.hash ? tri_weak_get(m, entry) : tri_null();
        if (!tri_is_null(string) && tri_length(m, string) == key.length &&
            (!key.length || memcmp(tri_payload(m, string), key.bytes, key.length) == 0))
            return string;
    }
    return tri_null();
}

/* ---- The caller holds heap->references.lock ---- */

static void add_entry(struct tri_mutator *m, tri_ref table, tri_ref entry) {
    size_t probe = get_entry_fields(m, entry)->hash;
    while (!tri_is_null(tri_load(m, table, get_bucket(m, table, probe))))
        probe++;
    tri_store(m, table, get_bucket(m, table, probe), entry);
    m->heap->references.intern_entry_count++;
}

static size_t count_live_entries(const struct tri_references *references) {
    return references->intern_entry_count - references->cleared_intern_count;
}

/* Moves the live entries to `new_table`, which may be null if there are none, and makes it the table. */
static void replace_table(struct tri_mutator *m, tri_ref new_table) {
    const tri_ref table = tri_get_runtime_root(m, TRI_INTERN_TABLE);
    m->heap->references.intern_entry_count = m->heap->references.cleared_intern_count = 0;
    for (size_t i = 0; i < get_capacity(m, table); i++) {
        const tri_ref entry = tri_load(m, table, tri_element(i));
        if (!tri_is_null(entry) && !tri_is_null(tri_slot_read(&get_entry_fields(m, entry)->referent)))
            add_entry(m, new_table, entry);
    }
    tri_set_runtime_root(m, TRI_INTERN_TABLE, new_table);
}

/* Rehashes the table with capacity for `extra_count` more entries. Returns false if the allocation fails.
 *
 * It releases the lock while it allocates, so the number of entries may change, and the new array is dropped
 * if it is then too small. A purge (`extra_count` is 0) never triggers a collection, because that collection
 * would only request another purge. */
static bool rebuild_table(struct tri_mutator *m, size_t extra_count) {
    struct tri_references *const references = &m->heap->references;
    const size_t expected_count = count_live_entries(references) + extra_count;
    tri_ref new_table = tri_null();
    if (expected_count) {
        tri_unlock(&references->lock);
        const size_t length = (size_t)1 << tri_log2(CAPACITY_FACTOR * expected_count);
        new_table = extra_count ? tri_new_refs(m, length)
                                : tri_allocate_without_collecting(m, tri_make_header(TRI_TYPE_REFS, length),
                                                                  tri_array_words(TRI_REFS, length));
        tri_lock(&references->lock);
        if (tri_is_null(new_table))
            return false;
    }
    const size_t required_count = count_live_entries(references) + extra_count;
    if (2 * required_count <= get_capacity(m, new_table))
        replace_table(m, required_count ? new_table : tri_null());
    return true;
}

static tri_ref find_or_insert_string(struct tri_mutator *m, struct key key, tri_root string, tri_root entry) {
    for (;;) {
        const tri_ref existing = find_string(m, key);
        const tri_ref table = tri_get_runtime_root(m, TRI_INTERN_TABLE);
        if (!tri_is_null(existing))
            return existing;
        if (2 * (m->heap->references.intern_entry_count + 1) <= get_capacity(m, table)) {
            /* The referent is set only now, so every entry that a collection clears is in the table and is
             * included in `intern_entry_count`. */
            tri_store(m, tri_get(entry), TRI_FIELD(struct tri_intern_entry, referent), tri_get(string));
            add_entry(m, table, tri_get(entry));
            return tri_get(string);
        }
        if (!rebuild_table(m, 1))
            return tri_null();
    }
}

/* ---- The entry points, which acquire the lock ---- */

void tri_purge_intern_table(struct tri_mutator *m) {
    tri_lock(&m->heap->references.lock);
    if (tri_should_purge_intern_table(&m->heap->references))
        rebuild_table(m, 0);
    tri_unlock(&m->heap->references.lock);
}

tri_ref tri_intern(struct tri_mutator *m, const void *bytes, size_t length) {
    tri_poll(m);
    if (length > TRI_MAX_LENGTH)
        return tri_fail_array_length(m, length);
    const struct key key = {bytes, length, hash_bytes(bytes, length)};
    tri_ref result = find_string(m, key);
    if (!tri_is_null(result) || !tri_finalizer_start_thread(m))
        return result;
    const tri_root string = tri_push(m, tri_new_bytes(m, length));
    const tri_root entry =
        tri_push(m, tri_is_null(tri_get(string)) ? tri_null() : tri_new_builtin(m, TRI_TYPE_INTERN_ENTRY));
    if (!tri_is_null(tri_get(entry))) {
        if (length)
            memcpy(tri_payload(m, tri_get(string)), bytes, length);
        get_entry_fields(m, tri_get(entry))->hash = key.hash;
        tri_lock(&m->heap->references.lock);
        result = find_or_insert_string(m, key, string, entry);
        tri_unlock(&m->heap->references.lock);
    }
    tri_pop(m, string);
    return result;
}
