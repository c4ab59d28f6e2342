/* A load phase. During a phase, each table slot and the NEXT field of its payload have one writer thread, so
 * the slot's expected id is known exactly. Any thread may read any slot. */
#include "soak.h"

#include <inttypes.h>

static constexpr uint32_t MAX_THREADS = 6;
static constexpr uint32_t MIN_STEPS = 10'000;
static constexpr uint32_t MAX_STEPS = 60'000;
static constexpr uint32_t MAX_WEIGHT = 16;
static constexpr uint32_t MAX_GARBAGE_BYTES = 4096;
static constexpr uint32_t MAX_STEPS_PER_ATTACHMENT = 4000;

/* The number of extra steps that a medium or large payload counts as. */
static constexpr size_t MEDIUM_STEPS = 30;
static constexpr size_t LARGE_STEPS = 200;

struct phase {
    struct soak *soak;
    uint64_t seed;
    uint32_t thread_count;
    uint32_t max_total_steps; /* The limit for all threads together. */
    uint32_t max_garbage_bytes;
    uint32_t cumulative_weights[KIND_COUNT];
};

struct worker {
    const struct phase *phase;
    struct soak *soak;
    struct tri_mutator *m;
    unsigned index;
    struct tri_random random;
    size_t step_count;
};

static tri_ref load_payload(const struct soak *soak, struct tri_mutator *m, size_t slot) {
    return tri_load(m, tri_global_get(m, soak->table), tri_element(slot));
}

static void check_slot(const struct soak *soak, struct tri_mutator *m, size_t slot) {
    const uint64_t id = payload_check(m, load_payload(soak, m, slot));
    TRI_CHECK(id == soak->expected_ids[slot],
              "table slot %zu contains payload %" PRIu64 "; expected %" PRIu64, slot, id,
              soak->expected_ids[slot]);
}

static void check_neighbour(const struct soak *soak, struct tri_mutator *m, size_t slot) {
    const tri_ref payload = load_payload(soak, m, slot);
    if (!tri_is_null(payload))
        payload_check(m, tri_load(m, payload, NEXT));
}

void load_check_table(const struct soak *soak) {
    for (size_t slot = 0; slot < TABLE_SLOTS; slot++) {
        check_slot(soak, soak->fixture->m, slot);
        check_neighbour(soak, soak->fixture->m, slot);
    }
}

static size_t choose_any_small_slot(struct worker *worker) {
    return tri_random_between(&worker->random, LARGE_SLOTS, TABLE_SLOTS - 1);
}

static size_t choose_owned_small_slot(struct worker *worker) {
    const size_t thread_count = worker->phase->thread_count;
    return LARGE_SLOTS +
           tri_random_below(&worker->random, (TABLE_SLOTS - LARGE_SLOTS) / thread_count) * thread_count +
           worker->index;
}

/* The live data of a phase is well under half of the heap. An allocation may therefore fail only if the
 * collector never collects, or through fragmentation under a non-moving collector. */
static void check_failure_allowed(const struct worker *worker, enum payload_kind kind) {
    const unsigned traits = worker->soak->traits;
    TRI_CHECK(!(traits & TRI_COLLECTS) || (kind >= MEDIUM && !(traits & TRI_MOVES)),
              "out of memory with less than half of the heap live: %s",
              tri_allocation_error(worker->m)->message);
}

/* Overwrites NEXT in the removed payload, because chains could otherwise grow without bound. One in four
 * removed payloads points to itself, which makes cyclic garbage. */
static void replace_payload(struct worker *worker, size_t slot, enum payload_kind kind) {
    struct tri_mutator *const m = worker->m;
    check_slot(worker->soak, m, slot);
    const tri_ref payload = payload_create(worker->soak, m, kind, &worker->random);
    if (tri_is_null(payload)) {
        check_failure_allowed(worker, kind);
        return;
    }
    worker->soak->expected_ids[slot] = fixture_get_node_id(m, payload);
    const tri_ref old = tri_exchange(m, tri_global_get(m, worker->soak->table), tri_element(slot), payload);
    if (!tri_is_null(old))
        tri_store(m, old, NEXT, tri_random_one_in(&worker->random, 4) ? old : tri_null());
}

static void replace_random_payload(struct worker *worker) {
    const uint32_t random_weight =
        tri_random_below(&worker->random, worker->phase->cumulative_weights[KIND_COUNT - 1]);
    enum payload_kind kind = 0;
    while (random_weight >= worker->phase->cumulative_weights[kind])
        kind++;
    if (kind < MEDIUM) {
        replace_payload(worker, choose_owned_small_slot(worker), kind);
        return;
    }
    const size_t slot = tri_random_below(&worker->random, LARGE_SLOTS);
    if (slot % worker->phase->thread_count == worker->index) {
        replace_payload(worker, slot, kind);
        worker->step_count += kind == LARGE ? LARGE_STEPS : MEDIUM_STEPS;
    }
}

/* Moves the only reference to each of two payloads, which a concurrent marker must not miss. */
static void swap_payloads(struct worker *worker) {
    struct tri_mutator *const m = worker->m;
    const size_t a = choose_owned_small_slot(worker);
    const size_t b = choose_owned_small_slot(worker);
    const tri_ref table = tri_global_get(m, worker->soak->table);
    tri_store(m, table, tri_element(a),
              tri_exchange(m, table, tri_element(b), load_payload(worker->soak, m, a)));
    const uint64_t id = worker->soak->expected_ids[a];
    worker->soak->expected_ids[a] = worker->soak->expected_ids[b];
    worker->soak->expected_ids[b] = id;
}

static void link_random_payloads(struct worker *worker) {
    const tri_ref payload = load_payload(worker->soak, worker->m, choose_owned_small_slot(worker));
    if (!tri_is_null(payload))
        tri_store(worker->m, payload, NEXT,
                  load_payload(worker->soak, worker->m, choose_any_small_slot(worker)));
}

static void check_random_payload(struct worker *worker) {
    const size_t slot = tri_random_below(&worker->random, TABLE_SLOTS);
    payload_check(worker->m, load_payload(worker->soak, worker->m, slot));
    check_neighbour(worker->soak, worker->m, slot);
}

static void drain_reference_queue(struct worker *worker) {
    while (dequeue_reference(worker->soak, worker->m))
        continue;
}

static void allocate_garbage(struct worker *worker) {
    if (tri_is_null(
            tri_new_bytes(worker->m, tri_random_below(&worker->random, worker->phase->max_garbage_bytes))))
        check_failure_allowed(worker, DATA);
}

static void run_attachment(struct worker *worker, size_t end_step) {
    static void (*const operations[])(struct worker *) = {
        replace_random_payload, replace_random_payload, replace_random_payload,
        allocate_garbage,       allocate_garbage,       swap_payloads,
        link_random_payloads,   check_random_payload,   drain_reference_queue};
    struct tri_error error;
    worker->m = tri_attach(worker->soak->fixture->heap, &error);
    TRI_CHECK(worker->m, "%s", error.message);
    __atomic_fetch_add(&worker->soak->attach_count, 1, __ATOMIC_RELAXED);
    for (; worker->step_count < end_step; worker->step_count++)
        operations[tri_random_below(&worker->random, TRI_COUNT(operations))](worker);
    if (tri_random_one_in(&worker->random, 100))
        fixture_verify_heap(worker->m);
    if (tri_random_one_in(&worker->random, 400))
        tri_collect(worker->m);
    tri_detach(worker->m);
}

/* The thread's initial mutator `m` stays blocked throughout, as it would in a long system call. */
static void run_thread(struct fixture *, struct tri_mutator *m, unsigned index, void *context) {

    const struct phase *const phase = context;
    struct worker worker = {phase, phase->soak, .index = index,
                            .random = tri_random_create_stream(phase->seed, index)};
    const uint32_t max_steps = phase->max_total_steps / phase->thread_count;
    const size_t end_step = tri_random_between(&worker.random, max_steps / 4, max_steps);
    tri_block(m);
    while (worker.step_count < end_step)
        run_attachment(&worker, worker.step_count +
                                    tri_random_log_uniform(&worker.random, 1, MAX_STEPS_PER_ATTACHMENT));
    tri_unblock(m);
}

void load_run_phase(struct soak *soak, struct tri_random *random) {
    struct phase phase = {.soak = soak, .seed = tri_random_next(random)};
    phase.thread_count = tri_random_between(random, 1, MAX_THREADS);
    phase.max_total_steps = tri_random_between(random, MIN_STEPS, MAX_STEPS);
    phase.max_garbage_bytes = MAX_GARBAGE_BYTES >> tri_random_below(random, 6);
    const enum payload_kind required_kind = tri_random_below(random, KIND_COUNT);
    uint32_t total_weight = 0;
    for (enum payload_kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind == required_kind || tri_random_one_in(random, 2))
            total_weight += tri_random_between(random, 1, MAX_WEIGHT);
        phase.cumulative_weights[kind] = total_weight;
    }
    fixture_run_threads(soak->fixture, phase.thread_count, run_thread, &phase);
}
