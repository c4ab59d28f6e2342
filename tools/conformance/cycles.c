/* Contracts on concurrent cycles. A breakpoint suspends the cycle before each phase in turn, so no result
 * depends on timing. */
#include "contract.h"

static constexpr size_t MAX_PHASES = 32;

/* The phases at which a breakpoint can be set, in order of first occurrence. */
struct phase_list {
    struct tri_listener listener;
    const char *names[MAX_PHASES];
    size_t count;
};

static void record_phase(void *context, const struct tri_event *event) {
    struct phase_list *const phases = context;
    if (event->kind != TRI_EVENT_BEGIN || !event->phase || event->span == TRI_SPAN_STEP || event->cause ||
        event->gc.number < 0)
        return;
    size_t i = 0;
    while (i < phases->count && strcmp(phases->names[i], event->phase->name) != 0)
        i++;
    if (i == phases->count && i < MAX_PHASES)
        phases->names[phases->count++] = event->phase->name;
}

static struct phase_list discover_phases(const struct candidate *candidate) {
    struct phase_list phases = {.listener = {.hear = record_phase, .context = &phases}};
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "");
    tri_heap_listen(fixture->heap, &phases.listener);
    fixture_push_list(fixture, 1000);
    tri_collect(fixture->m);
    tri_cycle_await(fixture->m);
    fixture_close(fixture);
    TRI_CHECK(phases.count, "a cycle ran no phase through tri_pause, tri_concurrent or tri_handshake");
    return phases;
}

/* `prepare` builds an old object graph before the cycle. `mutate` runs while the cycle is suspended, and
 * `verify` after it ends. */
struct cycle_test {
    tri_root (*prepare)(struct fixture *fixture);
    tri_root (*mutate)(struct fixture *fixture, tri_root prepared);
    void (*verify)(struct fixture *fixture, tri_root result);
};

static void run_before_each_phase(const struct candidate *candidate, struct cycle_test test) {
    const struct phase_list phases = discover_phases(candidate);
    for (size_t i = 0; i < phases.count; i++) {
        struct fixture *const fixture = candidate_open(candidate, TRI_MIB, "");
        printf("%zu KiB, with the cycle suspended before '%s'\n",
               tri_heap_info(fixture->heap).max_bytes / TRI_KIB, phases.names[i]);
        fflush(stdout);
        const tri_root prepared = test.prepare(fixture);
        tri_run_to(fixture->m, phases.names[i]); /* This cycle may skip the phase. */
        const tri_root result = test.mutate(fixture, prepared);
        tri_run_to_idle(fixture->m);
        /* Overwrite the memory that the cycle freed. */
        for (size_t count = fixture_count_nodes_in(fixture, TRI_MIB); count; count--)
            fixture_new_node(fixture, fixture->m, 0);
        test.verify(fixture, result);
        fixture_close(fixture);
    }
}

/* ---- An edge moves from an object that may be grey to one that may be black ---- */

enum { BY_STORE, BY_EXCHANGE, BY_COMPARE_AND_SWAP, BY_ARRAY_COPY, METHOD_COUNT };

static tri_root push_old_array(struct fixture *fixture) {
    const tri_root array = fixture_push_array(fixture, METHOD_COUNT);
    tri_collect(fixture->m);
    return array;
}

static tri_root move_edges(struct fixture *fixture, tri_root array) {
    struct tri_mutator *const m = fixture->m;
    const tri_root nulls = tri_push(m, tri_new_refs(m, 1));
    const tri_ref destination = tri_new_refs(m, METHOD_COUNT);
    const tri_ref source = tri_get(array);
    for (size_t method = 0; method < METHOD_COUNT; method++)
        tri_store(m, destination, tri_element(method), tri_load(m, source, tri_element(method)));
    tri_ref expected = tri_load(m, source, tri_element(BY_COMPARE_AND_SWAP));
    tri_store(m, source, tri_element(BY_STORE), tri_null());
    tri_exchange(m, source, tri_element(BY_EXCHANGE), tri_null());
    TRI_CHECK(tri_compare_and_swap(m, source, tri_element(BY_COMPARE_AND_SWAP), &expected, tri_null()),
              "tri_compare_and_swap failed although `expected` had just been loaded from the slot");
    tri_array_copy(m, source, BY_ARRAY_COPY, tri_get(nulls), 0, 1);
    return tri_push(m, destination);
}

static void expect_array(struct fixture *fixture, tri_root array) {
    for (size_t method = 0; method < METHOD_COUNT; method++)
        TRI_CHECK(fixture_get_node_id(fixture->m,
                                      tri_load(fixture->m, tri_get(array), tri_element(method))) == method,
                  "the object in element %zu was freed and its memory reused", method);
}

static void test_moved_edges(const struct candidate *candidate) {
    run_before_each_phase(candidate, (struct cycle_test){push_old_array, move_edges, expect_array});
}

/* ---- A weak load returns an object that has no strong reference ---- */

static constexpr size_t LIST_NODES = 1000;

static tri_root push_old_weak_reference(struct fixture *fixture) {
    const tri_root weak = tri_push(fixture->m, tri_null());
    const tri_root list = fixture_push_list(fixture, LIST_NODES);
    tri_set(weak, tri_new_weak(fixture->m, tri_get(list)));
    tri_collect(fixture->m);
    tri_pop(fixture->m, list);
    return weak;
}

static tri_root load_referent(struct fixture *fixture, tri_root weak) {
    return tri_push(fixture->m, tri_weak_get(fixture->m, tri_get(weak)));
}

static void expect_list(struct fixture *fixture, tri_root list) {
    fixture_expect_list(fixture, tri_get(list), LIST_NODES);
}

static void expect_list_unless_cleared(struct fixture *fixture, tri_root list) {
    if (!tri_is_null(tri_get(list)))
        expect_list(fixture, list);
}

static void test_weak_load(const struct candidate *candidate) {
    run_before_each_phase(
        candidate, (struct cycle_test){push_old_weak_reference, load_referent, expect_list_unless_cleared});
}

/* ---- Allocation and full collection during a cycle ---- */

/* Leaves holes on both sides of the sweep's position. */
static tri_root push_sparse_old_array(struct fixture *fixture) {
    const tri_root array = fixture_push_array(fixture, LIST_NODES);
    tri_collect(fixture->m);
    for (size_t i = 0; i < LIST_NODES; i++)
        if (i % 8)
            tri_store(fixture->m, tri_get(array), tri_element(i), tri_null());
    return array;
}

static tri_root allocate_list(struct fixture *fixture, tri_root) {
    return fixture_push_list(fixture, LIST_NODES);
}

static void test_new_objects(const struct candidate *candidate) {
    run_before_each_phase(candidate, (struct cycle_test){push_sparse_old_array, allocate_list, expect_list});
}

struct interruption {
    struct tri_signal finished;
    bool is_finished; /* Relaxed atomic. Thread 0 sets it and then notifies `finished`. */
};

/* Thread 0 requests a collection. A collector may wait for the suspended cycle instead of aborting it, so
 * thread 1 resumes the cycle after a timeout. */
static void collect_or_resume_cycle(struct fixture *, struct tri_mutator *m, unsigned thread_index,
                                    void *context) {
    struct interruption *const interruption = context;
    if (thread_index == 0) {
        tri_collect(m);
        __atomic_store_n(&interruption->is_finished, true, __ATOMIC_RELAXED);
        tri_signal_raise(&interruption->finished);
        return;
    }
    const uint64_t deadline_ns = tri_now_ns() + 50 * TRI_NS_PER_MS;
    tri_block(m);
    TRI_AWAIT_UNTIL(&interruption->finished, __atomic_load_n(&interruption->is_finished, __ATOMIC_RELAXED),
                    deadline_ns);
    tri_unblock(m);
    tri_run_to_idle(m);
}

static tri_root allocate_and_collect(struct fixture *fixture, tri_root prepared) {
    const tri_root list = allocate_list(fixture, prepared);
    fixture_run_threads(fixture, 2, collect_or_resume_cycle, &(struct interruption){});
    return list;
}

static void test_interruption(const struct candidate *candidate) {
    run_before_each_phase(candidate,
                          (struct cycle_test){push_sparse_old_array, allocate_and_collect, expect_list});
}

const struct contract cycle_contracts[] = {
    {"cycles/hidden-object", TRI_CONCURRENT, test_moved_edges,
     "An object survives if its only edge is moved during a cycle by a store, an exchange, a "
     "compare-and-swap or an array copy. `attach` and `store_hooks` configure the generic barrier for this."},
    {"cycles/weak-load", TRI_CONCURRENT, test_weak_load,
     "An object that is loaded from a weak reference during a cycle survives, with everything reachable from "
     "it."},
    {"cycles/new-object", TRI_CONCURRENT, test_new_objects,
     "An object that is allocated during a cycle survives that cycle."},
    {"cycles/interruption", TRI_CONCURRENT, test_interruption,
     "A full collection can be requested before any phase of a cycle, and later cycles still run."},
    {},
};
