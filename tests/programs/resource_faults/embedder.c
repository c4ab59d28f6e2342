#include "embedder.h"

#include "injection.h"

#include <tricolor/collector.h>

#include <errno.h>

/* The counts exceed the initial capacity of each list that a collector keeps. */
static constexpr size_t NODE_COUNT = 1500;
static constexpr size_t REFERENCE_COUNT = 600;
static constexpr size_t EPHEMERON_COUNT = 4;
static constexpr size_t FINALIZER_COUNT = 4;

static constexpr size_t LARGE_BYTES = 600'000;
static constexpr size_t GARBAGE_BYTES = 2000;

struct node {
    tri_slot next;
    uint64_t id;
};

#define NEXT TRI_FIELD(struct node, next)
static const struct tri_layout NODE = {"node", sizeof(struct node),
                                       (const tri_field[]){{offsetof(struct node, next)}}, 1, false};

struct embedder {
    struct tri_heap *heap;
    struct tri_mutator *m;
    tri_type node;
    tri_root nodes; /* An array of nodes, each of which refers to a tail node with the same id. */
    tri_root weak;  /* An array of weak references. Those at odd indexes have live referents. */
    tri_root chain; /* An array of chained ephemerons, last first, and then the first key. */
    tri_root queue;
    tri_root text;
    tri_root pinned;
    struct tri_global *loaded;
    _Atomic size_t finalized_count;
    bool has_failed;
};

static bool is_injected_error(const struct tri_error *error) {
    const char *const text = error->message;
    return (has_injected_fault(REQUEST_MEMORY) &&
            ((strstr(text, "out of native memory") && error->status == TRI_OUT_OF_MEMORY) ||
             (strstr(text, "log file") && strstr(text, strerror(ENOMEM))))) ||
           (has_injected_fault(REQUEST_MAPPING) && strstr(text, "of address space for")) ||
           (has_injected_fault(REQUEST_THREAD) && strstr(text, "cannot start the thread"));
}

static void handle_failure(struct embedder *embedder, const struct tri_error *error) {
    TRI_CHECK(!embedder->has_failed, "a call failed after the faults were disabled: %s", error->message);
    TRI_CHECK(is_injected_error(error), "the error message does not name the injected fault: %s",
              error->message);
    embedder->has_failed = true;
    disable_faults();
}

#define RETRY_ON_FAILURE(embedder, succeeds, error) \
    while (!(succeeds))                             \
    handle_failure(embedder, error)

#define ALLOCATE(embedder, allocation)                                   \
    __extension__({                                                      \
        tri_ref object_;                                                 \
        RETRY_ON_FAILURE(embedder, !tri_is_null(object_ = (allocation)), \
                         tri_allocation_error((embedder)->m));           \
        object_;                                                         \
    })

static tri_ref new_node(struct embedder *embedder, tri_type type, uint64_t id) {
    const tri_ref node = ALLOCATE(embedder, tri_new(embedder->m, type));
    ((struct node *)tri_payload(embedder->m, node))->id = id;
    return node;
}

static void expect_node(const struct embedder *embedder, tri_ref node, uint64_t id) {
    TRI_CHECK(!tri_is_null(node) && ((struct node *)tri_payload(embedder->m, node))->id == id,
              "expected the node with id %zu", (size_t)id);
}

static tri_ref get_element(const struct embedder *embedder, tri_root array, size_t index) {
    return tri_load(embedder->m, tri_get(array), tri_element(index));
}

static void set_element(const struct embedder *embedder, tri_root array, size_t index, tri_ref value) {
    tri_store(embedder->m, tri_get(array), tri_element(index), value);
}

/* ---- Building ---- */

static void replace_tails(struct embedder *embedder) {
    for (size_t i = 0; i < NODE_COUNT; i++) {
        const tri_ref tail = new_node(embedder, embedder->node, i);
        tri_store(embedder->m, get_element(embedder, embedder->nodes, i), NEXT, tail);
    }
}

static void make_nodes(struct embedder *embedder) {
    struct tri_error error;
    RETRY_ON_FAILURE(embedder, tri_define_type(embedder->heap, &NODE, &embedder->node, &error), &error);
    embedder->nodes = tri_push(embedder->m, ALLOCATE(embedder, tri_new_refs(embedder->m, NODE_COUNT)));
    for (size_t i = 0; i < NODE_COUNT; i++)
        set_element(embedder, embedder->nodes, i, new_node(embedder, embedder->node, i));
    replace_tails(embedder);
    embedder->pinned =
        tri_push(embedder->m, ALLOCATE(embedder, tri_new_pinned_array(embedder->m, TRI_REFS, 1)));
    set_element(embedder, embedder->pinned, 0, new_node(embedder, embedder->node, NODE_COUNT));
    embedder->text = tri_push(embedder->m, ALLOCATE(embedder, tri_intern(embedder->m, "text", 4)));
}

/* Only the type's instance keeps the loader reachable. */
static void load_type(struct embedder *embedder) {
    const tri_root loader = tri_push(embedder->m, ALLOCATE(embedder, tri_new_loader(embedder->m)));
    tri_type type;
    RETRY_ON_FAILURE(
        embedder, tri_load_type(embedder->m, tri_get(loader), &NODE, (struct tri_type_extras){1, 64}, &type),
        tri_allocation_error(embedder->m));
    tri_set(loader, new_node(embedder, type, 1));
    RETRY_ON_FAILURE(embedder, embedder->loaded = tri_global_new(embedder->m, tri_get(loader)),
                     tri_allocation_error(embedder->m));
    tri_pop(embedder->m, loader);
}

static void count_finalization(struct tri_mutator *, tri_root, void *context) {
    ((struct embedder *)context)->finalized_count++;
}

static void make_references(struct embedder *embedder) {
    struct tri_mutator *const m = embedder->m;
    embedder->queue = tri_push(m, ALLOCATE(embedder, tri_new_queue(m)));
    embedder->weak = tri_push(m, ALLOCATE(embedder, tri_new_refs(m, REFERENCE_COUNT)));
    embedder->chain = tri_push(m, ALLOCATE(embedder, tri_new_refs(m, EPHEMERON_COUNT + 1)));
    const tri_root temporary = tri_push(m, tri_null());
    for (size_t i = 0; i < REFERENCE_COUNT; i++) {
        tri_set(temporary,
                i % 2 ? get_element(embedder, embedder->nodes, i) : new_node(embedder, embedder->node, i));
        set_element(embedder, embedder->weak, i,
                    ALLOCATE(embedder, tri_new_reference(m, TRI_WEAK, tri_get(temporary),
                                                         tri_get(embedder->queue), tri_null())));
    }
    for (size_t i = 0; i < FINALIZER_COUNT; i++) {
        tri_set(temporary, new_node(embedder, embedder->node, i));
        RETRY_ON_FAILURE(embedder, tri_add_finalizer(m, tri_get(temporary), count_finalization, embedder),
                         tri_allocation_error(m));
    }
    tri_set(temporary, new_node(embedder, embedder->node, 0));
    for (size_t i = 0; i < EPHEMERON_COUNT; i++) {
        set_element(embedder, embedder->chain, EPHEMERON_COUNT, new_node(embedder, embedder->node, i + 1));
        set_element(
            embedder, embedder->chain, i,
            ALLOCATE(embedder, tri_new_ephemeron(m, get_element(embedder, embedder->chain, EPHEMERON_COUNT),
                                                 tri_get(temporary))));
        tri_set(temporary, get_element(embedder, embedder->chain, EPHEMERON_COUNT));
    }
    tri_pop(m, temporary);
}

/* ---- Collecting ---- */

static void attach_second_mutator(struct embedder *embedder) {
    struct tri_error error;
    struct tri_mutator *second_mutator;
    tri_block(embedder->m);
    RETRY_ON_FAILURE(embedder, second_mutator = tri_attach(embedder->heap, &error), &error);
    tri_detach(second_mutator);
    tri_unblock(embedder->m);
}

static void allocate_garbage(struct embedder *embedder, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes / GARBAGE_BYTES; i++)
        ALLOCATE(embedder, tri_new_bytes(embedder->m, GARBAGE_BYTES));
    const tri_ref large = ALLOCATE(embedder, tri_new_bytes(embedder->m, LARGE_BYTES));
    char *const bytes = tri_payload(embedder->m, large);
    TRI_CHECK(!bytes[LARGE_BYTES / 2], "a new object is not zeroed");
    bytes[LARGE_BYTES / 2] = 1;
}

static void run_collections(struct embedder *embedder) {
    allocate_garbage(embedder, 3 * TRI_MIB);
    replace_tails(embedder);
    tri_collect(embedder->m);
    tri_run_to(embedder->m, "remark");
    replace_tails(embedder);
    attach_second_mutator(embedder);
    tri_run_to_idle(embedder->m);
    allocate_garbage(embedder, TRI_MIB);
}

/* ---- Checking ---- */

static void expect_live_objects_intact(struct embedder *embedder) {
    struct tri_mutator *const m = embedder->m;
    struct tri_error error;
    RETRY_ON_FAILURE(embedder, tri_heap_verify(m, &error), &error);
    for (size_t i = 0; i < NODE_COUNT; i++)
        expect_node(embedder, tri_load(m, get_element(embedder, embedder->nodes, i), NEXT), i);
    for (size_t i = 1; i < REFERENCE_COUNT; i += 2)
        expect_node(embedder, tri_weak_get(m, get_element(embedder, embedder->weak, i)), i);
    for (size_t i = 0; i < EPHEMERON_COUNT; i++)
        expect_node(embedder, tri_ephemeron_value(m, get_element(embedder, embedder->chain, i)), i);
    expect_node(embedder, get_element(embedder, embedder->pinned, 0), NODE_COUNT);
    expect_node(embedder, tri_global_get(m, embedder->loaded), 1);
    TRI_CHECK(tri_heap_info(embedder->heap).types == 2, "a type in use has been unloaded");
    const tri_ref text = ALLOCATE(embedder, tri_intern(m, "text", 4));
    TRI_CHECK(tri_same(m, text, tri_get(embedder->text)), "a string has been interned twice");
}

/* A collection that ran out of native memory may retain garbage, but the next one must reclaim it. */
static void expect_garbage_reclaimed(struct embedder *embedder) {
    tri_collect(embedder->m);
    tri_await_finalizers(embedder->m);
    size_t queued_count = 0;
    while (!tri_is_null(tri_queue_take(embedder->m, tri_get(embedder->queue), 0)))
        queued_count++;
    TRI_CHECK(queued_count == REFERENCE_COUNT / 2 && embedder->finalized_count == FINALIZER_COUNT,
              "%zu references were queued, and %zu finalizers ran", queued_count,
              (size_t)embedder->finalized_count);
}

static void exercise_heap(struct embedder *embedder) {
    struct tri_error error;
    RETRY_ON_FAILURE(embedder, embedder->m = tri_attach(embedder->heap, &error), &error);
    make_nodes(embedder);
    load_type(embedder);
    make_references(embedder);
    run_collections(embedder);
    expect_live_objects_intact(embedder);
    disable_faults();
    if (tri_heap_collector(embedder->heap)->traits & TRI_COLLECTS)
        expect_garbage_reclaimed(embedder);
    tri_global_free(embedder->m, embedder->loaded);
    tri_detach(embedder->m);
}

bool run_embedder(const char *options) {
    struct embedder embedder = {};
    struct tri_error error;
    RETRY_ON_FAILURE(&embedder, embedder.heap = tri_heap_create(options, &error), &error);
    /* If creation was retried, the faults are already disabled and using the heap would test nothing new. */
    if (!embedder.has_failed)
        exercise_heap(&embedder);
    tri_heap_destroy(embedder.heap);
    return embedder.has_failed;
}
