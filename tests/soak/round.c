/* A round has three stages: load, exhaustion and release. Memory is measured in the two states that every
 * round reaches: with the heap full, and then with it empty. */
#include "soak.h"

#include <inttypes.h>
#include <stdlib.h>

static constexpr int HEAP_MIB = 32;
static constexpr unsigned PHASE_COUNT = 4;
static constexpr uint32_t MAX_LONG_LIVED_PAYLOADS = 6000;
static constexpr uint32_t MAX_EXHAUSTION_THREADS = 3;

/* A list of payloads, linked through NEXT. */
struct chain {
    struct tri_global *head;
    size_t count;
    uint64_t checksum;
};

struct exhaustion {
    struct soak *soak;
    uint64_t seed;
    struct chain chains[MAX_EXHAUSTION_THREADS];
};

static size_t read_resident_bytes(void) {
    static const char label[] = "Rss:";
    FILE *const file = fopen("/proc/self/smaps_rollup", "re");
    TRI_CHECK(file, "cannot read /proc/self/smaps_rollup: %m");
    size_t kib = 0;
    for (char line[256]; !kib && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtoull(line + strlen(label), nullptr, 10);
    fclose(file);
    TRI_CHECK(kib, "/proc/self/smaps_rollup has no resident size");
    return kib * TRI_KIB;
}

static struct tri_global *create_global(struct tri_mutator *m, tri_ref ref) {
    struct tri_global *const global = tri_global_new(m, ref);
    TRI_CHECK(global, "%s", tri_allocation_error(m)->message);
    return global;
}

/* The initial heap is small, so that it grows and shrinks. The pinned space and the metaspace are exhausted
 * before the heap is. */
void soak_open(struct soak *soak) {
    char sizes[128];
    snprintf(sizes, sizeof sizes, "-Xms8m -Xmx%zum -XX:MaxPinnedSize=2m -XX:MaxMetaspaceSize=2m",
             HEAP_MIB * get_heap_size_factor(soak->collector));
    soak->fixture = fixture_open_with(soak->collector, 0, sizes, soak->options, soak->verifies_pauses);
    struct tri_mutator *const m = soak->fixture->m;
    soak->fixture->collects_concurrently = true; /* `options` may enable concurrent collection. */
    soak->traits = tri_heap_collector(soak->fixture->heap)->traits;
    soak->queue = create_global(m, tri_new_queue(m));
    soak->table = create_global(m, tri_new_refs(m, TABLE_SLOTS));
}

static bool extend_chain(struct chain *chain, struct soak *soak, struct tri_mutator *m,
                         enum payload_kind kind, struct tri_random *random) {
    const tri_ref payload = payload_create(soak, m, kind, random);
    if (tri_is_null(payload))
        return false;
    tri_store(m, payload, NEXT, tri_global_get(m, chain->head));
    tri_global_set(m, chain->head, payload);
    chain->count++;
    chain->checksum += fixture_get_node_id(m, payload);
    return true;
}

static void check_and_free_chain(struct chain chain, struct tri_mutator *m) {
    const tri_root rest = tri_push(m, tri_global_get(m, chain.head));
    tri_global_free(m, chain.head);
    for (; chain.count && !tri_is_null(tri_get(rest)); chain.count--) {
        chain.checksum -= payload_check(m, tri_get(rest));
        tri_set(rest, tri_load(m, tri_get(rest), NEXT));
    }
    TRI_CHECK(tri_is_null(tri_pop(m, rest)) && !chain.count && !chain.checksum,
              "a chain's length or checksum does not match the payloads that were added to it");
}

/* Fills the pinned space, then the metaspace, then the heap, and at last its small holes. */
static void allocate_until_full(struct fixture *, struct tri_mutator *m, unsigned thread_index,
                                void *context) {
    static const enum payload_kind stages[][2] = {
        {PINNED, PINNED}, {LOADED, LOADED}, {LIST, MEDIUM}, {LIST, INTERNED}};

    struct exhaustion *const exhaustion = context;
    struct tri_random random = tri_random_create_stream(exhaustion->seed, thread_index);
    struct chain *const chain = &exhaustion->chains[thread_index];
    chain->head = create_global(m, tri_null());
    for (size_t i = 0; i < TRI_COUNT(stages); i++)
        while (extend_chain(chain, exhaustion->soak, m,
                            tri_random_between(&random, stages[i][0], stages[i][1]), &random))
            continue;
}

/* Returns the resident size while the heap was full. */
static size_t exhaust_heap(struct soak *soak, struct tri_random *random) {
    struct exhaustion exhaustion = {.soak = soak, .seed = tri_random_next(random)};
    const unsigned thread_count = tri_random_between(random, 1, MAX_EXHAUSTION_THREADS);
    fixture_run_threads(soak->fixture, thread_count, allocate_until_full, &exhaustion);
    const size_t full_bytes = read_resident_bytes();
    const size_t used_bytes = fixture_get_used_bytes(soak->fixture);
    TRI_CHECK(used_bytes >= HEAP_MIB * TRI_MIB * 3 / 4, "out of memory with only %zu KiB of %d MiB in use",
              used_bytes / TRI_KIB, HEAP_MIB);
    fixture_verify_heap(soak->fixture->m);
    load_check_table(soak);
    for (unsigned i = 0; i < thread_count; i++)
        check_and_free_chain(exhaustion.chains[i], soak->fixture->m);
    return full_bytes;
}

/* The first collection schedules the finalizers, and the second frees the objects that they kept alive. */
static void release_payloads(struct soak *soak, size_t permanent_type_count) {
    struct tri_mutator *const m = soak->fixture->m;
    for (size_t slot = 0; slot < TABLE_SLOTS; slot++)
        tri_store(m, tri_global_get(m, soak->table), tri_element(slot), tri_null());
    fixture_collect(soak->fixture);
    while (dequeue_reference(soak, m))
        continue;
    fixture_collect(soak->fixture);
    fixture_verify_heap(m);
    const struct tri_heap_info info = tri_heap_info(soak->fixture->heap);
    const int64_t pending_count = (int64_t)__atomic_load_n(&soak->pending_finalizer_count, __ATOMIC_RELAXED);
    TRI_CHECK(!pending_count,
              "every payload is unreachable, but %" PRId64 " more finalizers were added than have run",
              pending_count);
    TRI_CHECK(info.types == permanent_type_count && !info.pinned_bytes,
              "every payload is unreachable, but %zu of their types and %zu pinned bytes remain",
              info.types - permanent_type_count, info.pinned_bytes);
}

void soak_run_round(struct soak *soak, struct tri_random random, size_t samples_bytes[GAUGE_COUNT]) {
    struct tri_mutator *const m = soak->fixture->m;
    const size_t permanent_type_count = tri_heap_info(soak->fixture->heap).types;
    struct chain long_lived = {.head = create_global(m, tri_null())};
    for (size_t count = tri_random_below(&random, MAX_LONG_LIVED_PAYLOADS); count; count--)
        TRI_CHECK(extend_chain(&long_lived, soak, m, LIST, &random), "out of memory in an empty heap: %s",
                  tri_allocation_error(m)->message);
    for (unsigned i = 0; i < PHASE_COUNT; i++) {
        load_run_phase(soak, &random);
        fixture_verify_heap(m);
        load_check_table(soak);
    }
    samples_bytes[RESIDENT_WHEN_FULL] = exhaust_heap(soak, &random);
    check_and_free_chain(long_lived, m);
    soak->collection_count += __atomic_exchange_n(&soak->fixture->collection_count, 0, __ATOMIC_RELAXED);
    if (soak->traits & TRI_COLLECTS) {
        release_payloads(soak, permanent_type_count);
    } else {
        fixture_close(soak->fixture);
        soak_open(soak);
    }
    memset(soak->expected_ids, 0, sizeof soak->expected_ids);
    fixture_clear_log(soak->fixture);

    const struct tri_heap_info info = tri_heap_info(soak->fixture->heap);
    samples_bytes[RESIDENT_WHEN_EMPTY] = read_resident_bytes();
    samples_bytes[HEAP_WHEN_EMPTY] = info.usage.used_bytes;
    samples_bytes[METADATA_WHEN_EMPTY] = info.metadata_bytes + info.metaspace_bytes;
}
