/* Contracts on multiple mutators: races, blocking regions, attaching and detaching. */
#include "contract.h"
#include "util/random.h"

#include <inttypes.h>

static constexpr size_t THREAD_COUNT = 6;
static constexpr size_t SHARED_SLOTS = 64;

/* Each thread has a private array of nodes whose ids it tracks, and exchanges nodes with the shared `array`.
 * Exchanges preserve the sum of all ids. */
struct shared_state {
    struct tri_global *array;
    uint64_t seed;
    uint64_t id_sum; /* Relaxed atomic. Read after the threads are joined. */
};

/* Most live data is slots, so sizing the heap in slots gives the same occupancy with either slot width. */
static constexpr size_t PRIVATE_SLOTS = 700;
static constexpr size_t STEP_COUNT = 60000;
static constexpr size_t HEAP_SLOTS = 320 * 1024;

static tri_ref copy_or_reload_node(struct fixture *fixture, struct tri_mutator *m, tri_root node,
                                   uint64_t choice) {
    switch (choice % 4) {
    case 0:
        return tri_clone(m, tri_get(node));
    case 1: {
        const tri_root extra_array =
            tri_push(m, choice % 64 == 1 ? tri_new_refs(m, choice % 3000) : tri_new_bytes(m, choice % 300));
        const tri_ref copy = fixture_new_node(fixture, m, fixture_get_node_id(m, tri_get(node)));
        tri_init(m, copy, OTHER, choice % 5 ? tri_null() : tri_get(extra_array));
        tri_pop(m, extra_array);
        return copy;
    }
    case 2: {
        const tri_ref weak = tri_new_weak(m, tri_get(node));
        tri_store(m, tri_get(node), NEXT, weak);
        return tri_weak_get(m, weak);
    }
    default:
        return tri_get(node);
    }
}

static void exchange_nodes(struct fixture *fixture, struct tri_mutator *m, unsigned thread_index,
                           void *context) {
    struct shared_state *const shared = context;
    struct tri_random random = {shared->seed * 1000 + thread_index};
    uint64_t ids[PRIVATE_SLOTS];
    const tri_root private_array = tri_push(m, tri_new_refs(m, PRIVATE_SLOTS));
    const tri_root current = tri_push(m, tri_null());
    for (size_t i = 0; i < PRIVATE_SLOTS; i++) {
        const tri_ref node = fixture_new_node(fixture, m, ids[i] = i);
        tri_store(m, tri_get(private_array), tri_element(i), node);
    }
    for (size_t step = 0; step < STEP_COUNT; step++) {
        const size_t i = tri_random_next(&random) % PRIVATE_SLOTS;
        tri_set(current, tri_exchange(m, tri_get(private_array), tri_element(i), tri_null()));
        TRI_CHECK(fixture_get_node_id(m, tri_get(current)) == ids[i],
                  "element %zu of a thread's private array has changed", i);
        tri_ref node = copy_or_reload_node(fixture, m, current, tri_random_next(&random));
        if (step % 3 == 0)
            node = tri_exchange(m, tri_global_get(m, shared->array),
                                tri_element(tri_random_next(&random) % SHARED_SLOTS), node);
        ids[i] = fixture_get_node_id(m, node);
        tri_store(m, tri_get(private_array), tri_element(i), node);
        if (step % 97 == 0) {
            tri_block(m);
            tri_unblock(m);
        }
        if (step % 20011 == thread_index * 3000)
            tri_collect(m);
    }
    for (size_t i = 0; i < PRIVATE_SLOTS; i++)
        __atomic_fetch_add(&shared->id_sum,
                           fixture_get_node_id(m, tri_load(m, tri_get(private_array), tri_element(i))),
                           __ATOMIC_RELAXED);
}

static void test_racing_mutators(const struct candidate *candidate) {
    static const char *const options[] = {
        "-XX:ParallelGCThreads=1",
        "-XX:ParallelGCThreads=4 -XX:ConcGCThreads=3 -XX:+ExplicitGCInvokesConcurrent",
        "-XX:ParallelGCThreads=3 -XX:MarkStackSizeMax=2 -XX:MaxTenuringThreshold=0 -XX:-UseTLAB",
        "-XX:ParallelGCThreads=2 -XX:ConcGCThreads=2 -XX:NewRatio=7 -XX:SurvivorRatio=2",
    };
    for (uint64_t seed = 0; seed < TRI_COUNT(options); seed++) {
        struct fixture *const fixture =
            candidate_open(candidate, HEAP_SLOTS * sizeof(tri_slot), options[seed]);
        struct tri_mutator *const m = fixture->m;
        struct shared_state shared = {.array = tri_global_new(m, tri_new_refs(m, SHARED_SLOTS)),
                                      .seed = seed};
        for (size_t i = 0; i < SHARED_SLOTS; i++) {
            const tri_ref node = fixture_new_node(fixture, m, 1000000);
            tri_store(m, tri_global_get(m, shared.array), tri_element(i), node);
        }
        fixture_run_threads(fixture, THREAD_COUNT, exchange_nodes, &shared);
        for (size_t i = 0; i < SHARED_SLOTS; i++)
            shared.id_sum +=
                fixture_get_node_id(m, tri_load(m, tri_global_get(m, shared.array), tri_element(i)));
        TRI_CHECK(shared.id_sum ==
                      SHARED_SLOTS * 1000000 + THREAD_COUNT * PRIVATE_SLOTS * (PRIVATE_SLOTS - 1) / 2,
                  "the sum of node ids changed: an exchanged node was lost or duplicated");
        fixture_close(fixture);
    }
}

static constexpr size_t ATTACH_COUNT = 150;
static constexpr size_t NODES_PER_ATTACH = 300;

static void attach_repeatedly(struct fixture *fixture, struct tri_mutator *outer_mutator,
                              unsigned thread_index, void *context) {
    struct tri_global *const *const lists = context;
    tri_block(outer_mutator);
    for (size_t round = 1; round <= ATTACH_COUNT; round++) {
        struct tri_error error;
        struct tri_mutator *const m = tri_attach(fixture->heap, &error);
        TRI_CHECK(m, "%s", error.message);
        for (size_t i = 1; i < NODES_PER_ATTACH; i++)
            fixture_new_node(fixture, m, 0);
        const tri_ref node = fixture_new_node(fixture, m, round);
        tri_init(m, node, NEXT, tri_global_get(m, lists[thread_index]));
        tri_global_set(m, lists[thread_index], node);
        TRI_CHECK(tri_heap_info(fixture->heap).mutators >= 3,
                  "tri_heap_info reports fewer than the 3 mutators that must be attached");
        tri_detach(m);
    }
    tri_unblock(outer_mutator);
}

static void test_attach_and_detach(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 256 * TRI_KIB, "");
    struct tri_global *lists[THREAD_COUNT];
    for (size_t i = 0; i < THREAD_COUNT; i++)
        lists[i] = tri_global_new(fixture->m, tri_null());
    fixture_run_threads(fixture, THREAD_COUNT, attach_repeatedly, lists);
    for (size_t i = 0; i < THREAD_COUNT; i++)
        fixture_expect_list(fixture, tri_global_get(fixture->m, lists[i]), ATTACH_COUNT);
    const struct tri_heap_info info = tri_heap_info(fixture->heap);
    TRI_CHECK(info.mutators == 1, "%zu mutators are attached; expected 1", info.mutators);
    TRI_CHECK(info.allocated_bytes == TRI_WORD_BYTES * THREAD_COUNT * ATTACH_COUNT * NODES_PER_ATTACH *
                                          fixture->node_type.size_words,
              "`allocated_bytes` (%" PRIu64 ") is not the total size of the allocated nodes",
              info.allocated_bytes);
    fixture_close(fixture);
}

static void poll_or_collect(struct fixture *fixture, struct tri_mutator *m, unsigned thread_index,
                            void *context) {
    unsigned *const explicit_count = context;
    const tri_root node = tri_push(m, fixture_new_node(fixture, m, thread_index));
    while (__atomic_load_n(explicit_count, __ATOMIC_RELAXED) < 50) {
        if (thread_index == 0) {
            tri_collect(m);
            __atomic_fetch_add(explicit_count, 1, __ATOMIC_RELAXED);
        }
        tri_poll(m);
        TRI_CHECK(fixture_get_node_id(m, tri_get(node)) == thread_index,
                  "a polling thread's root does not refer to its node");
    }
}

static void test_polling_threads(const struct candidate *candidate) {
    struct fixture *const fixture =
        candidate_open(candidate, 256 * TRI_KIB, "-XX:-ExplicitGCInvokesConcurrent");
    unsigned explicit_count = 0;
    fixture_run_threads(fixture, 4, poll_or_collect, &explicit_count);
    TRI_CHECK(__atomic_load_n(&fixture->collection_count, __ATOMIC_RELAXED) >= explicit_count ||
                  (candidate->collector->traits & TRI_CONCURRENT),
              "there were fewer collections than calls of tri_collect");
    fixture_close(fixture);
}

const struct contract thread_contracts[] = {
    {"threads/racing", TRI_COLLECTS, test_racing_mutators,
     "Mutators may allocate, block, collect and race on slots concurrently. `refill` and `allocate` must be "
     "thread-safe."},
    {"threads/attaching", TRI_COLLECTS, test_attach_and_detach,
     "A thread may attach or detach at any time. `attach` initialises its barrier state, and `detach` "
     "flushes its buffers."},
    {"threads/polling", TRI_COLLECTS, test_polling_threads,
     "Every thread's roots are traced and updated, even if the thread only polls."},
    {},
};
