/* Contracts on soft, weak and phantom references, ephemerons, finalizers and the intern table. */
#include "contract.h"

/* ---- Weak and phantom ---- */

static void test_weak_references(const struct candidate *candidate) {
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "") {
        struct tri_mutator *const m = fixture->m;
        const tri_root queue = tri_push(m, tri_new_queue(m));
        const tri_root strong = fixture_push_list(fixture, 3);
        const tri_root attachment = fixture_push_list(fixture, 1);
        const tri_root weak =
            tri_push(m, tri_new_reference(m, TRI_WEAK, tri_get(strong), tri_get(queue), tri_get(attachment)));
        const tri_root cancelled = fixture_push_reference(fixture, TRI_WEAK, strong, queue);
        const tri_root dropped = fixture_push_reference(fixture, TRI_WEAK, strong, queue);
        tri_set(attachment, tri_null());
        tri_set(dropped, tri_null());
        tri_reference_clear(m, tri_get(cancelled));
        fixture_collect(fixture);
        TRI_CHECK(tri_same(m, tri_weak_get(m, tri_get(weak)), tri_get(strong)),
                  "a weak reference does not refer to its live referent");
        TRI_CHECK(fixture_drain_queue(fixture, queue) == 0,
                  "a reference was enqueued while its referent was live");

        tri_set(strong, tri_null());
        fixture_collect(fixture);
        TRI_CHECK(fixture_is_cleared(fixture, weak), "a weak reference to garbage was not cleared");
        const tri_ref queued = tri_queue_take(m, tri_get(queue), 0);
        TRI_CHECK(tri_same(m, queued, tri_get(weak)), "a cleared reference was not enqueued");
        fixture_expect_list(fixture, tri_attachment(m, queued), 1);
        fixture_collect(fixture);
        TRI_CHECK(fixture_drain_queue(fixture, queue) == 0,
                  "a reference was enqueued twice, or after tri_reference_clear, or when it was unreachable");
    }
}

static void wait_or_collect(struct fixture *, struct tri_mutator *m, unsigned thread_index, void *context) {
    struct tri_global **const shared = context;
    if (thread_index == 0) {
        const tri_ref queued = tri_queue_take(m, tri_global_get(m, shared[0]), TRI_NEVER);
        tri_global_set(m, shared[0], queued);
    } else {
        tri_global_set(m, shared[1], tri_null());
        tri_collect(m);
    }
}

static void test_queue_wakeup(const struct candidate *candidate) {
    struct fixture *const fixture = candidate_open(candidate, 4 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_root queue = tri_push(m, tri_new_queue(m));
    const tri_root referent = fixture_push_list(fixture, 1);
    const tri_root phantom = fixture_push_reference(fixture, TRI_PHANTOM, referent, queue);
    TRI_CHECK(fixture_is_cleared(fixture, phantom),
              "tri_referent returned the referent of a phantom reference");
    TRI_CHECK(tri_is_null(tri_queue_take(m, tri_get(queue), tri_now_ns() + TRI_NS_PER_MS)),
              "a reference was enqueued while its referent was live");
    struct tri_global *shared[] = {tri_global_new(m, tri_get(queue)), tri_global_new(m, tri_get(referent))};
    tri_set(referent, tri_null());
    fixture_run_threads(fixture, 2, wait_or_collect, shared);
    TRI_CHECK(tri_same(m, tri_global_get(m, shared[0]), tri_get(phantom)),
              "tri_queue_take did not return the phantom reference");
    fixture_close(fixture);
}

/* ---- Soft ---- */

static void test_soft_policy(const struct candidate *candidate) {
    for (unsigned should_keep = 0; should_keep <= 1; should_keep++)
        FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB,
                                  should_keep ? "-XX:SoftRefLRUPolicyMSPerMB=1000000"
                                              : "-XX:SoftRefLRUPolicyMSPerMB=0") {
            const tri_root queue = tri_push(fixture->m, tri_new_queue(fixture->m));
            const tri_root referent = fixture_push_list(fixture, 2);
            const tri_root soft = fixture_push_reference(fixture, TRI_SOFT, referent, queue);
            const tri_root weak = fixture_push_reference(fixture, TRI_WEAK, referent, queue);
            tri_set(referent, tri_null());
            fixture_collect(fixture);
            TRI_CHECK(fixture_is_cleared(fixture, soft) == !should_keep, "a soft reference was %s",
                      should_keep ? "cleared before its SoftRefLRUPolicyMSPerMB interval had elapsed"
                                  : "kept with SoftRefLRUPolicyMSPerMB=0");
            TRI_CHECK(fixture_is_cleared(fixture, weak) == !should_keep,
                      "a weak and a soft reference to the same object were not cleared together");
            TRI_CHECK(fixture_drain_queue(fixture, queue) == (should_keep ? 0 : 2),
                      "the queue does not contain exactly the cleared references");
        }
}

static void test_soft_clearing_before_failure(const struct candidate *candidate) {
    constexpr size_t ENTRY_COUNT = 400;
    constexpr size_t ENTRY_BYTES = 32 * TRI_KIB;
    struct fixture *const fixture =
        candidate_open(candidate, 4 * TRI_MIB, "-XX:SoftRefLRUPolicyMSPerMB=1000000000");
    struct tri_mutator *const m = fixture->m;
    const tri_root cache = tri_push(m, tri_new_refs(m, ENTRY_COUNT));
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        const tri_ref data = tri_new_bytes(m, ENTRY_BYTES);
        const tri_ref soft =
            tri_is_null(data) ? data : tri_new_reference(m, TRI_SOFT, data, tri_null(), tri_null());
        TRI_CHECK(!tri_is_null(soft), "an allocation failed although all data is only softly reachable: %s",
                  tri_allocation_error(m)->message);
        tri_store(m, tri_get(cache), tri_element(i), soft);
    }
    TRI_CHECK(tri_is_null(tri_referent(m, tri_load(m, tri_get(cache), tri_element(0)))),
              "the oldest soft reference was never cleared");
    TRI_CHECK(!tri_is_null(tri_referent(m, tri_load(m, tri_get(cache), tri_element(ENTRY_COUNT - 1)))),
              "the newest soft reference was cleared");
    fixture_close(fixture);
}

/* ---- Ephemerons ---- */

static void test_ephemeron(const struct candidate *candidate) {
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "") {
        struct tri_mutator *const m = fixture->m;
        const tri_root key = fixture_push_list(fixture, 1);
        const tri_ref value = fixture_new_node(fixture, m, 2);
        tri_init(m, value, NEXT, tri_get(key));
        const tri_root ephemeron = tri_push(m, tri_new_ephemeron(m, tri_get(key), value));
        fixture_collect(fixture);
        fixture_expect_list(fixture, tri_ephemeron_value(m, tri_get(ephemeron)), 2);
        TRI_CHECK(tri_same(m, tri_ephemeron_key(m, tri_get(ephemeron)), tri_get(key)),
                  "an ephemeron does not refer to its live key");
        tri_set(key, tri_null());
        fixture_collect(fixture);
        TRI_CHECK(tri_is_null(tri_ephemeron_key(m, tri_get(ephemeron))) &&
                      tri_is_null(tri_ephemeron_value(m, tri_get(ephemeron))),
                  "an ephemeron was not cleared although only its value refers to its key");
    }
}

/* The table is shuffled, so iterating over it to a fixed point would take billions of steps. */
static void test_ephemeron_chain(const struct candidate *candidate) {
    constexpr size_t CHAIN_LENGTH = 100003;
    constexpr size_t STRIDE = 7919;
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 16 * TRI_MIB, "") {
        struct tri_mutator *const m = fixture->m;
        const tri_root table = tri_push(m, tri_new_refs(m, CHAIN_LENGTH));
        const tri_root key = tri_push(m, fixture_new_node(fixture, m, 0));
        for (size_t i = 1; i <= CHAIN_LENGTH; i++) {
            const tri_root value = tri_push(m, tri_get(key));
            tri_set(key, fixture_new_node(fixture, m, i));
            const tri_ref ephemeron = tri_new_ephemeron(m, tri_get(key), tri_pop(m, value));
            tri_store(m, tri_get(table), tri_element(i * STRIDE % CHAIN_LENGTH), ephemeron);
        }
        fixture_collect(fixture);
        TRI_CHECK(fixture_get_node_id(
                      m, tri_ephemeron_value(m, tri_load(m, tri_get(table), tri_element(STRIDE)))) == 0,
                  "the last value of a live ephemeron chain has changed");
        tri_set(key, tri_null());
        fixture_collect(fixture);
        TRI_CHECK(tri_is_null(tri_ephemeron_value(m, tri_load(m, tri_get(table), tri_element(STRIDE)))),
                  "the last value of a dead ephemeron chain was not cleared");
    }
}

/* ---- Finalizers ---- */

struct finalizer_state {
    struct tri_global *resurrected;
    struct tri_mutator *thread;
    size_t call_count;
};

static void finalize_object(struct tri_mutator *m, tri_root object, void *context) {
    struct finalizer_state *const state = context;
    state->call_count++;
    state->thread = m;
    if (state->resurrected)
        tri_global_set(m, state->resurrected, tri_get(object));
}

static void add_finalizer(struct tri_mutator *m, tri_ref object, struct finalizer_state *state) {
    TRI_CHECK(tri_add_finalizer(m, object, finalize_object, state), "%s", tri_allocation_error(m)->message);
}

static void test_finalization_order(const struct candidate *candidate) {
    FOR_EACH_COLLECTION_MODE (fixture, candidate, 4 * TRI_MIB, "") {
        struct tri_mutator *const m = fixture->m;
        struct finalizer_state state = {.resurrected = tri_global_new(m, tri_null())};
        const tri_root queue = tri_push(m, tri_new_queue(m));
        const tri_root object = fixture_push_list(fixture, 3);
        const tri_root weak = fixture_push_reference(fixture, TRI_WEAK, object, queue);
        const tri_root phantom = fixture_push_reference(fixture, TRI_PHANTOM, object, queue);
        add_finalizer(m, tri_get(object), &state);
        fixture_collect(fixture);
        TRI_CHECK(state.call_count == 0, "a live object was finalized");

        tri_set(object, tri_null());
        fixture_collect(fixture);
        TRI_CHECK(state.call_count == 1, "a dead object's finalizer ran %zu times; expected once",
                  state.call_count);
        TRI_CHECK(state.thread != m, "a finalizer ran on the mutator thread that requested the collection");
        fixture_expect_list(fixture, tri_global_get(m, state.resurrected), 3);
        TRI_CHECK(fixture_is_cleared(fixture, weak), "a weak reference was not cleared before finalization");
        TRI_CHECK(fixture_drain_queue(fixture, queue) == 1,
                  "expected the queue to contain only the weak reference");

        tri_global_set(m, state.resurrected, tri_null());
        fixture_collect(fixture);
        TRI_CHECK(state.call_count == 1, "a resurrected object was finalized again");
        const tri_ref queued = tri_queue_take(m, tri_get(queue), 0);
        TRI_CHECK(tri_same(m, queued, tri_get(phantom)), "the phantom reference was not enqueued");
    }
}

static void test_finalizer_backlog(const struct candidate *candidate) {
    constexpr size_t OBJECT_COUNT = 100000;
    struct fixture *const fixture = candidate_open_unverified(candidate, 512 * TRI_KIB, "");
    struct finalizer_state state = {};
    for (size_t i = 0; i < OBJECT_COUNT; i++)
        add_finalizer(fixture->m, fixture_new_node(fixture, fixture->m, i), &state);
    fixture_collect(fixture);
    TRI_CHECK(state.call_count == OBJECT_COUNT, "%zu of %zu finalizers ran", state.call_count, OBJECT_COUNT);
    fixture_close(fixture);
}

/* ---- The intern table ---- */

static void intern_all_strings(struct fixture *, struct tri_mutator *m, unsigned thread_index, void *arrays) {
    fixture_intern_indexes(m, ((struct tri_global **)arrays)[thread_index]);
}

static void test_intern_table(const struct candidate *candidate) {
    constexpr size_t STRING_COUNT = 3000;
    struct fixture *const fixture = candidate_open(candidate, TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    struct tri_global *arrays[4];
    for (size_t i = 0; i < TRI_COUNT(arrays); i++)
        arrays[i] = tri_global_new(m, tri_new_refs(m, STRING_COUNT));
    fixture_run_threads(fixture, TRI_COUNT(arrays), intern_all_strings, arrays);
    tri_collect(m);
    for (uint32_t i = 0; i < STRING_COUNT; i++) {
        const tri_ref string = tri_intern(m, &i, sizeof i);
        TRI_CHECK(tri_length(m, string) == sizeof i && memcmp(tri_payload(m, string), &i, sizeof i) == 0,
                  "interned string %u has changed", i);
        for (size_t j = 0; j < TRI_COUNT(arrays); j++)
            TRI_CHECK(tri_same(m, string, tri_load(m, tri_global_get(m, arrays[j]), tri_element(i))),
                      "string %u was interned as two objects", i);
    }
    for (size_t i = 0; i < TRI_COUNT(arrays); i++)
        tri_global_free(m, arrays[i]);
    fixture_collect(fixture);
    fixture_collect(fixture);
    TRI_CHECK(fixture_get_used_bytes(fixture) == 0, "%zu bytes of dead strings are still in use",
              fixture_get_used_bytes(fixture));
    fixture_close(fixture);
}

const struct contract reference_contracts[] = {
    {"references/weak", TRI_COLLECTS, test_weak_references,
     "A weak reference is cleared and enqueued exactly once, when its referent dies. A trace must scan with "
     "tri_trace_part and end with tri_settle_heap or tri_marker_process_references."},
    {"references/queue", TRI_COLLECTS, test_queue_wakeup,
     "A thread that waits on a queue receives a phantom reference when another thread's collection clears "
     "it."},
    {"references/soft", TRI_COLLECTS, test_soft_policy,
     "A soft reference keeps its referent alive until it has been unused for longer than "
     "SoftRefLRUPolicyMSPerMB allows."},
    {"references/last-resort", TRI_COLLECTS, test_soft_clearing_before_failure,
     "Soft references are cleared before an allocation fails: `collect` honours `clears_soft`, as "
     "tri_stop_world_for_request "
     "does."},
    {"references/ephemeron", TRI_COLLECTS, test_ephemeron,
     "An ephemeron keeps its value alive exactly as long as its key is reachable."},
    {"references/ephemeron-chain", TRI_COLLECTS, test_ephemeron_chain,
     "A long chain of ephemerons is traced completely, in linear time. A trace must call "
     "tri_notify_reached."},
    {"references/finalizer", TRI_COLLECTS, test_finalization_order,
     "A finalizer runs once, after weak references are cleared and before phantom references are, and may "
     "resurrect its object."},
    {"references/finalizer-backlog", TRI_COLLECTS, test_finalizer_backlog,
     "Objects that are only awaiting finalization never exhaust the heap."},
    {"references/intern", TRI_COLLECTS, test_intern_table,
     "All threads get the same object for an interned string, and the intern table does not keep it alive."},
    {},
};
