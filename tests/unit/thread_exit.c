/* Threads that exit while attached, and mutators that pass between threads. */
#include "support/each_collector.h"

TestSuite(thread_exit, .timeout = TRI_TEST_SECONDS);

static constexpr size_t HEAP_BYTES = 8 * TRI_MIB;

static void *run_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    void *result = nullptr;
    cr_assert_eq(pthread_create(&thread, nullptr, function, argument), 0);
    pthread_join(thread, &result);
    return result;
}

/* Returns a new mutator whose only root is a node with the id 7. */
static struct tri_mutator *attach_with_root(struct fixture *fixture) {
    struct tri_error error;
    struct tri_mutator *const m = tri_attach(fixture->heap, &error);
    TRI_CHECK(m, "%s", error.message);
    tri_push(m, fixture_new_node(fixture, m, 7));
    return m;
}

static void check_root_and_detach(struct tri_mutator *m) {
    tri_collect(m);
    TRI_CHECK(fixture_get_node_id(m, tri_get((tri_root){m->root_top - 1, m})) == 7, "the root has changed");
    tri_detach(m);
}

static size_t finalized_count;

static void count_finalizer(struct tri_mutator *, tri_root, void *) {
    finalized_count++;
}

/* Exits blocked in the first heap and running in the second, with a finalizable root in each. */
static void *exit_attached_to_two_heaps(void *context) {
    struct fixture **const fixtures = context;
    for (size_t i = 0; i < 2; i++) {
        struct tri_mutator *const m = attach_with_root(fixtures[i]);
        TRI_CHECK(tri_add_finalizer(m, tri_get((tri_root){m->root_top - 1, m}), count_finalizer, nullptr),
                  "%s", tri_allocation_error(m)->message);
        if (i == 0)
            tri_block(m);
    }
    pthread_exit(nullptr);
}

Test(thread_exit, detaches_running_and_blocked_mutators) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *fixtures[2];
        for (size_t i = 0; i < 2; i++) {
            fixtures[i] = fixture_open(collector, HEAP_BYTES, "");
            tri_block(fixtures[i]->m);
        }
        run_thread(exit_attached_to_two_heaps, fixtures);
        for (size_t i = 0; i < 2; i++) {
            finalized_count = 0;
            tri_unblock(fixtures[i]->m);
            cr_expect_eq(tri_heap_info(fixtures[i]->heap).mutators, 2, "%s", collector);
            fixture_collect(fixtures[i]);
            cr_expect_eq(finalized_count, 1, "%s", collector);
            fixture_close(fixtures[i]);
        }
    }
}

static void *return_running_mutator(void *fixture) {
    return attach_with_root(fixture);
}

static void *return_blocked_mutator(void *fixture) {
    struct tri_mutator *const m = attach_with_root(fixture);
    tri_block(m);
    return m;
}

Test(thread_exit, many_threads_exit_without_a_pause) {
    struct fixture *const fixture = fixture_open("epsilon", 64 * TRI_MIB, "-XX:-UseTLAB");
    const size_t initial_bytes = tri_heap_info(fixture->heap).metadata_bytes;
    for (size_t i = 0; i < 1000; i++)
        run_thread(return_running_mutator, fixture);
    cr_expect_lt(tri_heap_info(fixture->heap).metadata_bytes, initial_bytes + 512 * TRI_KIB);
    tri_detach(fixture->m);
    fixture->m = attach_with_root(fixture);
    fixture_close(fixture);
}

Test(thread_exit, a_joining_thread_takes_over_a_mutator) {
    struct fixture *const fixture = fixture_open("serial", HEAP_BYTES, "");
    tri_block(fixture->m);
    check_root_and_detach(run_thread(return_running_mutator, fixture));
    struct tri_mutator *const m = run_thread(return_blocked_mutator, fixture);
    tri_unblock(m);
    check_root_and_detach(m);
    tri_unblock(fixture->m);
    fixture_close(fixture);
}

static void *collect_running(void *m) {
    tri_collect(m);
    return nullptr;
}

static void *collect_between_blocking_regions(void *m) {
    tri_unblock(m);
    tri_collect(m);
    tri_block(m);
    return nullptr;
}

Test(thread_exit, a_borrowed_mutator_returns_to_its_creator) {
    struct fixture *const fixture = fixture_open("serial", HEAP_BYTES, "");
    tri_block(fixture->m);
    struct tri_mutator *const m = attach_with_root(fixture);
    run_thread(collect_running, m);
    cr_expect_eq(tri_heap_info(fixture->heap).mutators, 2);
    tri_block(m);
    run_thread(collect_between_blocking_regions, m);
    tri_unblock(fixture->m);
    tri_collect(fixture->m);
    tri_block(fixture->m);
    tri_unblock(m);
    check_root_and_detach(m);
    tri_unblock(fixture->m);
    fixture_close(fixture);
}

static pthread_key_t host_key;

static void detach_in_destructor(void *m) {
    TRI_CHECK(tri_heap_info(((struct tri_mutator *)m)->heap).mutators == 2, "the mutator is not attached");
    check_root_and_detach(m);
}

static void *store_mutator_in_key(void *fixture) {
    pthread_setspecific(host_key, attach_with_root(fixture));
    return nullptr;
}

Test(thread_exit, the_hosts_destructor_detaches_first) {
    struct fixture *const fixture = fixture_open("serial", HEAP_BYTES, "");
    cr_assert_eq(pthread_key_create(&host_key, detach_in_destructor), 0);
    tri_block(fixture->m);
    run_thread(store_mutator_in_key, fixture);
    tri_unblock(fixture->m);
    fixture_close(fixture);
}
