/* Fairness between mutators. The conformance suite covers races, blocking, attaching and detaching. */
#include "support/each_collector.h"

TestSuite(mutators, .timeout = TRI_TEST_SECONDS);

struct shared_state {
    uint64_t poll_count; /* Atomic, relaxed. The iterations of thread 1, which only polls. */
    bool is_done;        /* Atomic, relaxed. Thread 0, which collects, has finished. */
};

static void poll_or_collect(struct fixture *, struct tri_mutator *m, unsigned thread_index, void *context) {
    struct shared_state *const state = context;
    if (thread_index) {
        for (; !__atomic_load_n(&state->is_done, __ATOMIC_RELAXED); tri_poll(m))
            __atomic_fetch_add(&state->poll_count, 1, __ATOMIC_RELAXED);
        return;
    }
    while (!__atomic_load_n(&state->poll_count, __ATOMIC_RELAXED))
        tri_poll(m);
    for (unsigned round = 0; round < 20; round++)
        for (const uint64_t previous_count = __atomic_load_n(&state->poll_count, __ATOMIC_RELAXED);
             __atomic_load_n(&state->poll_count, __ATOMIC_RELAXED) == previous_count;)
            tri_collect(m);
    __atomic_store_n(&state->is_done, true, __ATOMIC_RELAXED);
}

Test(mutators, consecutive_pauses_starve_no_thread) {
    struct fixture *const fixture =
        fixture_open_unverified(find_next_collector(nullptr, TRI_COLLECTS), 8 * TRI_MIB, "");
    fixture_push_list(fixture, 50000);
    struct shared_state state = {};
    fixture_run_threads(fixture, 2, poll_or_collect, &state);
    cr_assert_lt(fixture_count_log_lines(fixture, "full"), 200);
    fixture_close(fixture);
}
