/* Creates and verifies each kind of payload. The contents are immutable, so any thread may verify them. */
#include "soak.h"

#include <inttypes.h>

static constexpr uint32_t MAX_NODES = 128;
static constexpr uint32_t MAX_DATA_WORDS = 128;
static constexpr uint32_t MAX_PINNED_BYTES = 1024;
static constexpr uint32_t MAX_NATIVE_BYTES = 512;
static constexpr uint32_t MAX_MEDIUM_WORDS = 8192;
static constexpr size_t LARGE_STRIDE = 500;
static constexpr uint64_t RECURRING_STRING_COUNT = 20000;
static constexpr size_t TEXT_BYTES = 24;

struct builder {
    struct soak *soak;
    struct tri_mutator *m;
    struct tri_random *random;
    tri_root payload;
    uint64_t id;
};

/* Several kinds have two variants, and the id selects one. */
static bool is_odd_variant(uint64_t id) {
    return id / KIND_COUNT % 2;
}

static tri_ref create_node(const struct builder *builder, uint64_t id) {
    const tri_ref node = tri_new(builder->m, builder->soak->fixture->node_type);
    if (!tri_is_null(node))
        *(struct node *)tri_payload(builder->m, node) = (struct node){.id = id, .check = ~id};
    return node;
}

static tri_ref create_words(struct tri_mutator *m, uint64_t id, size_t length) {
    const tri_ref array = tri_new_words(m, length);
    uint64_t *const words = tri_is_null(array) ? nullptr : tri_payload(m, array);
    for (size_t i = 0; words && i < length; i++)
        words[i] = id + i * length;
    return array;
}

static tri_ref create_data_with_id(const struct builder *builder, uint64_t id) {
    return create_words(builder->m, id, tri_random_log_uniform(builder->random, 2, MAX_DATA_WORDS));
}

static tri_ref create_data(const struct builder *builder) {
    return create_data_with_id(builder, builder->id);
}

static void check_data(struct tri_mutator *m, tri_ref array, uint64_t id) {
    TRI_CHECK(!tri_is_null(array) && tri_type_id(m, array) == TRI_TYPE_WORDS,
              "the array of payload %" PRIu64 " is null or is not a word array", id);
    const uint64_t *const words = tri_payload(m, array);
    for (size_t i = 0, length = tri_length(m, array); i < length; i++)
        TRI_CHECK(words[i] == id + i * length, "word %zu of the %zu of payload %" PRIu64 " has changed", i,
                  length, id);
}

static size_t get_list_length(uint64_t id) {
    return tri_random_log_uniform(&(struct tri_random){id}, 1, MAX_NODES);
}

static tri_ref create_list(const struct builder *builder) {
    const tri_root list = tri_push(builder->m, tri_null());
    for (size_t i = get_list_length(builder->id); i-- > 0;) {
        const tri_ref node = create_node(builder, builder->id + i);
        if (tri_is_null(node))
            return node;
        tri_init(builder->m, node, NEXT, tri_get(list));
        tri_set(list, node);
    }
    return tri_get(list);
}

static void check_list(struct tri_mutator *m, tri_ref list, uint64_t id) {
    for (size_t i = 0, length = get_list_length(id); i < length; i++, list = tri_load(m, list, NEXT))
        TRI_CHECK(fixture_get_node_id(m, list) == id + i,
                  "the node at index %zu of list %" PRIu64 " has an unexpected id", i, id);
    TRI_CHECK(tri_is_null(list), "list %" PRIu64 " is longer than expected", id);
}

/* The odd variant also references its referent strongly, as its attachment, so it must never be cleared. */
static tri_ref create_reference(const struct builder *builder) {
    static const enum tri_strength strengths[] = {TRI_SOFT, TRI_WEAK, TRI_PHANTOM};
    const tri_ref data = create_data(builder);
    if (tri_is_null(data))
        return data;
    return tri_new_reference(builder->m, strengths[tri_random_below(builder->random, TRI_COUNT(strengths))],
                             data, tri_global_get(builder->m, builder->soak->queue),
                             is_odd_variant(builder->id) ? data : tri_null());
}

static void check_reference(struct tri_mutator *m, tri_ref reference, uint64_t id) {
    const tri_ref referent = tri_referent(m, reference);
    if (!tri_is_null(referent))
        check_data(m, referent, id);
    if (!is_odd_variant(id))
        return;
    check_data(m, tri_attachment(m, reference), id);
    TRI_CHECK(tri_type_id(m, reference) == TRI_TYPE_PHANTOM ||
                  tri_same(m, referent, tri_attachment(m, reference)),
              "reference %" PRIu64 " has lost a referent that is strongly reachable", id);
}

bool dequeue_reference(const struct soak *soak, struct tri_mutator *m) {
    const tri_ref reference = tri_queue_take(m, tri_global_get(m, soak->queue), 0);
    TRI_CHECK(tri_is_null(reference) ||
                  (tri_is_null(tri_referent(m, reference)) && tri_is_null(tri_attachment(m, reference))),
              "a reference was enqueued while its referent is live");
    return !tri_is_null(reference);
}

/* In the odd variant the key is the payload. Otherwise the key is the value, which has no other reference. */
static tri_ref create_ephemeron(const struct builder *builder) {
    const tri_ref data = create_data(builder);
    if (tri_is_null(data))
        return data;
    return tri_new_ephemeron(builder->m, is_odd_variant(builder->id) ? tri_get(builder->payload) : data,
                             data);
}

static void check_ephemeron(struct tri_mutator *m, tri_ref ephemeron, uint64_t id) {
    const tri_ref value = tri_ephemeron_value(m, ephemeron);
    if (is_odd_variant(id) || !tri_is_null(value))
        check_data(m, value, id);
}

static void run_finalizer(struct tri_mutator *m, tri_root data, void *context) {
    struct soak *const soak = context;
    check_data(m, tri_get(data), *(const uint64_t *)tri_payload(m, tri_get(data)));
    __atomic_fetch_sub(&soak->pending_finalizer_count, 1, __ATOMIC_RELAXED);
}

static tri_ref create_finalized(const struct builder *builder) {
    const tri_root data = tri_push(builder->m, create_data(builder));
    if (tri_is_null(tri_get(data)) ||
        !tri_add_finalizer(builder->m, tri_get(data), run_finalizer, builder->soak))
        return tri_null();
    __atomic_fetch_add(&builder->soak->pending_finalizer_count, 1, __ATOMIC_RELAXED);
    return tri_get(data);
}

/* The strings of the odd variant recur, and the others are unique. */
static tri_ref intern_text(struct tri_mutator *m, uint64_t id) {
    char text[TEXT_BYTES];
    const int length =
        snprintf(text, sizeof text, "%" PRIu64, is_odd_variant(id) ? id % RECURRING_STRING_COUNT : id);
    return tri_intern(m, text, (size_t)length);
}

static tri_ref create_interned(const struct builder *builder) {
    return intern_text(builder->m, builder->id);
}

static void check_interned(struct tri_mutator *m, tri_ref text, uint64_t id) {
    const tri_root original = tri_push(m, text);
    const tri_ref reinterned = intern_text(m, id);
    TRI_CHECK(tri_same(m, reinterned, tri_pop(m, original)),
              "the text of payload %" PRIu64 " was interned twice", id);
}

/* The data depends on the pinned array's address, so verification fails if the array moves. */
static tri_ref create_pinned(const struct builder *builder) {
    struct tri_mutator *const m = builder->m;
    const size_t length = tri_random_log_uniform(builder->random, 8, MAX_PINNED_BYTES) / sizeof(tri_slot);
    const tri_root array = tri_push(m, tri_new_pinned_array(m, TRI_REFS, length));
    if (tri_is_null(tri_get(array)))
        return tri_null();
    const tri_ref data =
        create_data_with_id(builder, builder->id + (uintptr_t)tri_payload(m, tri_get(array)));
    tri_store(m, tri_get(array), tri_element(length - 1), data);
    return tri_is_null(data) ? data : tri_get(array);
}

static void check_pinned(struct tri_mutator *m, tri_ref array, uint64_t id) {
    check_data(m, tri_load(m, array, tri_element(tri_length(m, array) - 1)),
               id + (uintptr_t)tri_payload(m, array));
}

/* Returns an instance that is the only path to its loader, its type and the type's static field. */
static tri_ref create_loaded(const struct builder *builder) {
    static const struct tri_layout layout = {.name = "loaded", .size_bytes = 8};
    struct tri_mutator *const m = builder->m;
    const struct tri_type_extras extras = {1, tri_random_log_uniform(builder->random, 8, MAX_NATIVE_BYTES)};
    const tri_root loader = tri_push(m, tri_new_loader(m));
    tri_type type;
    if (tri_is_null(tri_get(loader)) || !tri_load_type(m, tri_get(loader), &layout, extras, &type))
        return tri_null();
    memcpy(tri_type_native(m, type.id), &builder->id, sizeof builder->id);
    const tri_ref data = create_data(builder);
    tri_store(m, tri_type_statics(m, type.id), tri_element(0), data);
    return tri_is_null(data) ? data : tri_new(m, type);
}

static void check_loaded(struct tri_mutator *m, tri_ref instance, uint64_t id) {
    const uint32_t type_id = tri_type_id(m, instance);
    const void *const native = tri_type_native(m, type_id);
    TRI_CHECK(native && memcmp(native, &id, sizeof id) == 0,
              "the type of payload %" PRIu64 " has missing or incorrect native data", id);
    check_data(m, tri_load(m, tri_type_statics(m, type_id), tri_element(0)), id);
}

static tri_ref create_medium(const struct builder *builder) {
    return create_words(builder->m, builder->id,
                        tri_random_between(builder->random, MAX_DATA_WORDS, MAX_MEDIUM_WORDS));
}

/* Creates an array of 4 KiB to 1 MiB: words, or references with a node in every LARGE_STRIDE-th element. */
static tri_ref create_large(const struct builder *builder) {
    struct tri_mutator *const m = builder->m;
    const uint32_t min_bytes = 4096U << tri_random_below(builder->random, 8);
    const size_t size_bytes = tri_random_between(builder->random, min_bytes, 2 * min_bytes);
    if (is_odd_variant(builder->id))
        return create_words(m, builder->id, size_bytes / TRI_WORD_BYTES);
    const tri_root array = tri_push(m, tri_new_refs(m, size_bytes / sizeof(tri_slot)));
    for (size_t i = 0; !tri_is_null(tri_get(array)) && i < size_bytes / sizeof(tri_slot); i += LARGE_STRIDE) {
        const tri_ref node = create_node(builder, builder->id + i);
        if (tri_is_null(node))
            return node;
        tri_store(m, tri_get(array), tri_element(i), node);
    }
    return tri_get(array);
}

static void check_large(struct tri_mutator *m, tri_ref array, uint64_t id) {
    if (is_odd_variant(id)) {
        check_data(m, array, id);
        return;
    }
    for (size_t i = 0; i < tri_length(m, array); i++) {
        const tri_ref node = tri_load(m, array, tri_element(i));
        TRI_CHECK(i % LARGE_STRIDE ? tri_is_null(node) : fixture_get_node_id(m, node) == id + i,
                  "element %zu of payload %" PRIu64 " has changed", i, id);
    }
}

/* `create` may leave roots on the root stack; payload_create pops them. */
static const struct {
    tri_ref (*create)(const struct builder *builder);
    void (*check)(struct tri_mutator *m, tri_ref contents, uint64_t id);
} kinds[KIND_COUNT] = {
    [LIST] = {create_list, check_list},
    [DATA] = {create_data, check_data},
    [REFERENCE] = {create_reference, check_reference},
    [EPHEMERON] = {create_ephemeron, check_ephemeron},
    [FINALIZED] = {create_finalized, check_data},
    [INTERNED] = {create_interned, check_interned},
    [PINNED] = {create_pinned, check_pinned},
    [LOADED] = {create_loaded, check_loaded},
    [MEDIUM] = {create_medium, check_data},
    [LARGE] = {create_large, check_large},
};

tri_ref payload_create(struct soak *soak, struct tri_mutator *m, enum payload_kind kind,
                       struct tri_random *random) {
    const uint64_t id = (1 + (tri_random_next(random) >> 16)) * KIND_COUNT + kind;
    const struct builder builder = {soak, m, random, tri_push(m, tri_null()), id};
    tri_set(builder.payload, create_node(&builder, id));
    const tri_ref contents =
        tri_is_null(tri_get(builder.payload)) ? tri_null() : kinds[kind].create(&builder);
    const tri_ref payload = tri_pop(m, builder.payload);
    if (tri_is_null(contents)) {
        const struct tri_error *const error = tri_allocation_error(m);
        TRI_CHECK(error->status == TRI_OUT_OF_MEMORY,
                  "an allocation failed with a status other than TRI_OUT_OF_MEMORY: %s", error->message);
        return contents;
    }
    tri_store(m, payload, OTHER, contents);
    return payload;
}

uint64_t payload_check(struct tri_mutator *m, tri_ref payload) {
    if (tri_is_null(payload))
        return 0;
    const uint64_t id = fixture_get_node_id(m, payload);
    const tri_ref contents = tri_load(m, payload, OTHER);
    TRI_CHECK(!tri_is_null(contents), "the contents of payload %" PRIu64 " are null", id);
    kinds[id % KIND_COUNT].check(m, contents, id);
    return id;
}
