/* The child of a fork goes on using the heap, and the parent is not disturbed. */
#include "support/each_collector.h"
#include "support/scratch.h"

#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* qemu and ThreadSanitizer abort if the forked child of a multithreaded process starts a thread. */
#ifdef TRI_THREAD_SANITIZER
#define IS_FORK_UNSUPPORTED true
#else
#define IS_FORK_UNSUPPORTED TRI_IS_CROSS_COMPILED
#endif

TestSuite(fork, .timeout = TRI_TEST_SECONDS, .disabled = IS_FORK_UNSUPPORTED, .init = enter_scratch_directory,
          .fini = remove_scratch_directory);

static constexpr size_t HEAP_BYTES = 8 * TRI_MIB;
static constexpr size_t LIST_LENGTH = 20'000;
static const char THREAD_OPTIONS[] = "-XX:ParallelGCThreads=3 -XX:ConcGCThreads=2";

static pid_t fork_child(void) {
    const pid_t pid = fork();
    TRI_CHECK(pid >= 0, "cannot fork");
    if (pid == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pid;
}

static void wait_for_success(pid_t pid, const char *label) {
    int status = -1;
    TRI_CHECK(waitpid(pid, &status, 0) == pid && status == 0, "%s: the child's wait status is %#x", label,
              (unsigned)status);
}

static size_t count_paths(const char *pattern) {
    glob_t found = {};
    glob(pattern, 0, nullptr, &found);
    const size_t path_count = found.gl_pathc;
    globfree(&found);
    return path_count;
}

static void count_finalizer(struct tri_mutator *, tri_root, void *finalized_count) {
    ++*(size_t *)finalized_count;
}

static void add_garbage_finalizer(struct fixture *fixture, tri_finalizer_fn *finalizer, void *context) {
    TRI_CHECK(tri_add_finalizer(fixture->m, fixture_new_node(fixture, fixture->m, 0), finalizer, context),
              "%s", tri_allocation_error(fixture->m)->message);
}

/* Allocates more than the heap's size, runs a cycle and a finalizer, and destroys the heap. */
static void exercise_and_close(struct fixture *fixture, tri_root list) {
    size_t finalized_count = 0;
    add_garbage_finalizer(fixture, count_finalizer, &finalized_count);
    for (size_t i = 0; i < 2 * HEAP_BYTES / TRI_KIB; i++)
        TRI_CHECK(!tri_is_null(tri_new_bytes(fixture->m, TRI_KIB)), "an allocation failed");
    tri_run_to(fixture->m, "remark");
    tri_run_to_idle(fixture->m);
    fixture_collect(fixture);
    TRI_CHECK(finalized_count == 1, "finalized_count is %zu; expected 1", finalized_count);
    fixture_expect_list(fixture, tri_get(list), LIST_LENGTH);
    fixture_close(fixture);
}

Test(fork, the_child_continues_from_each_phase_of_a_cycle) {
    static const char *const phases[] = {"initial-mark", "root-regions", "mark",    "preclean",
                                         "remark",       "rebuild",      "sweep",   "reset",
                                         "clear-marks",  "flip",         "evacuate"};
    FOR_EACH_COLLECTOR (collector, TRI_CONCURRENT) {
        struct fixture *const fixture = fixture_open(collector, HEAP_BYTES, THREAD_OPTIONS);
        const tri_root list = fixture_push_list(fixture, LIST_LENGTH);
        for (size_t i = 0; i < TRI_COUNT(phases); i++) {
            if (!tri_run_to(fixture->m, phases[i]))
                continue;
            const pid_t pid = fork_child();
            if (pid == 0) {
                exercise_and_close(fixture, list);
                _exit(0);
            }
            wait_for_success(pid, phases[i]);
            tri_run_to_idle(fixture->m);
        }
        exercise_and_close(fixture, list);
    }
}

/* ---- Other mutators ---- */

static constexpr unsigned FORK_COUNT = 6;

struct shared_state {
    tri_root list;            /* Belongs to fixture->m. */
    unsigned forking_count;   /* Atomic, relaxed. The threads that have not finished forking. */
    uint64_t operation_count; /* Atomic, relaxed. */
};

static void mutate_array(struct fixture *fixture, struct tri_mutator *m, tri_root array,
                         struct shared_state *state) {
    for (size_t i = 0; i < tri_length(m, tri_get(array)); i++) {
        const tri_ref node = fixture_new_node(fixture, m, i);
        tri_store(m, tri_get(array), tri_element(i), node);
    }
    if (__atomic_add_fetch(&state->operation_count, 1, __ATOMIC_RELAXED) % 8 == 0)
        tri_cycle_request(fixture->heap, "Test");
}

/* Thread 0 forks while it is running, thread 1 while it is blocked, and the others only mutate. The child
 * takes over fixture->m, whose thread it has lost, before any pause can detach it. */
static void fork_or_mutate(struct fixture *fixture, struct tri_mutator *m, unsigned thread_index,
                           void *context) {
    struct shared_state *const state = context;
    const tri_root array = tri_push(m, tri_new_refs(m, 2000));
    for (unsigned i = 0; thread_index < 2 && i < FORK_COUNT / 2; i++) {
        for (unsigned round = 0; round < 10; round++)
            mutate_array(fixture, m, array, state);
        if (thread_index)
            tri_block(m);
        const pid_t pid = fork_child();
        if (pid == 0) {
            TRI_CHECK(count_paths("/proc/self/task/*") == 1, "the child has started a thread");
            TRI_CHECK(tri_heap_info(fixture->heap).mutators == 1, "the child has other threads' mutators");
            tri_unblock(fixture->m);
            if (thread_index)
                tri_unblock(m);
            tri_detach(m);
            exercise_and_close(fixture, state->list);
            _exit(0);
        }
        if (!thread_index)
            tri_block(m);
        wait_for_success(pid, tri_heap_collector(fixture->heap)->name);
        tri_unblock(m);
    }
    __atomic_fetch_sub(&state->forking_count, thread_index < 2, __ATOMIC_RELAXED);
    while (thread_index >= 2 && __atomic_load_n(&state->forking_count, __ATOMIC_RELAXED))
        mutate_array(fixture, m, array, state);
}

Test(fork, threads_fork_while_others_allocate) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open_unverified(collector, HEAP_BYTES, THREAD_OPTIONS);
        struct shared_state state = {.list = fixture_push_list(fixture, LIST_LENGTH), .forking_count = 2};
        fixture_run_threads(fixture, 3, fork_or_mutate, &state);
        exercise_and_close(fixture, state.list);
    }
}

static void *fork_and_use_heaps(void *context) {
    struct fixture **const fixtures = context;
    const pid_t pid = fork_child();
    if (pid == 0) {
        for (size_t i = 0; i < 2; i++) {
            struct tri_error error;
            fixtures[i]->m = tri_attach(fixtures[i]->heap, &error);
            exercise_and_close(fixtures[i], fixture_push_list(fixtures[i], LIST_LENGTH));
        }
        _exit(0);
    }
    wait_for_success(pid, "two heaps");
    return nullptr;
}

/* The second heap's mutator waits for the forking thread without blocking, so the freeze times out. */
Test(fork, an_unattached_thread_forks_beside_two_heaps_and_a_mutator_that_never_polls) {
    struct fixture *fixtures[] = {fixture_open_unverified("g1", HEAP_BYTES, THREAD_OPTIONS),
                                  fixture_open_unverified("prism", HEAP_BYTES, THREAD_OPTIONS)};
    tri_block(fixtures[0]->m);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, nullptr, fork_and_use_heaps, fixtures), 0);
    pthread_join(thread, nullptr);
    fixture_close(fixtures[1]);
    tri_unblock(fixtures[0]->m);
    fixture_close(fixtures[0]);
}

static void *collect_heap(void *heap) {
    struct tri_error error;
    struct tri_mutator *const m = tri_attach(heap, &error);
    tri_collect(m);
    tri_detach(m);
    return nullptr;
}

Test(fork, is_not_a_safepoint_even_if_a_pause_is_waiting) {
    struct fixture *const fixture = fixture_open_unverified("serial", HEAP_BYTES, "");
    const tri_root list = fixture_push_list(fixture, LIST_LENGTH);
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, nullptr, collect_heap, fixture->heap), 0);
    while (__atomic_load_n(&fixture->m->limit, __ATOMIC_RELAXED))
        sched_yield();
    const pid_t pid = fork_child();
    TRI_CHECK(fixture->collection_count == 0, "a collection ran during fork");
    if (pid == 0) {
        exercise_and_close(fixture, list);
        _exit(0);
    }
    wait_for_success(pid, "a pending pause");
    tri_block(fixture->m);
    pthread_join(thread, nullptr);
    tri_unblock(fixture->m);
    fixture_close(fixture);
}

/* ---- Finalizers ---- */

struct blocked_finalizers {
    struct tri_signal changed;
    size_t started_count; /* Atomic. */
    bool is_released;     /* Atomic. */
};

static void block_first_finalizer(struct tri_mutator *m, tri_root, void *context) {
    struct blocked_finalizers *const state = context;
    if (__atomic_fetch_add(&state->started_count, 1, __ATOMIC_SEQ_CST))
        return;
    tri_signal_raise(&state->changed);
    tri_block(m);
    TRI_AWAIT(&state->changed, __atomic_load_n(&state->is_released, __ATOMIC_SEQ_CST));
    tri_unblock(m);
}

Test(fork, the_child_runs_the_rest_of_an_interrupted_round_of_finalizers) {
    constexpr size_t FINALIZER_COUNT = 10;
    struct fixture *const fixture = fixture_open("g1", HEAP_BYTES, "");
    struct blocked_finalizers state = {};
    for (size_t i = 0; i < FINALIZER_COUNT; i++)
        add_garbage_finalizer(fixture, block_first_finalizer, &state);
    tri_collect(fixture->m);
    TRI_AWAIT(&state.changed, __atomic_load_n(&state.started_count, __ATOMIC_SEQ_CST));
    const pid_t pid = fork_child();
    __atomic_store_n(&state.is_released, true, __ATOMIC_SEQ_CST);
    tri_signal_raise(&state.changed);
    tri_await_finalizers(fixture->m);
    TRI_CHECK(state.started_count == FINALIZER_COUNT, "started_count is %zu", state.started_count);
    fixture_close(fixture);
    if (pid == 0)
        _exit(0);
    wait_for_success(pid, "finalizers");
}

/* ---- The parent's files ---- */

Test(fork, the_child_leaves_the_parents_log_and_jstat_file) {
    struct fixture *const fixture = fixture_open("g1", HEAP_BYTES, "-Xlog:gc:file=gc.log -XX:+UsePerfData");
    size_t finalized_count = 0;
    add_garbage_finalizer(fixture, count_finalizer, &finalized_count);
    char perf_pattern[64];
    snprintf(perf_pattern, sizeof perf_pattern, "/tmp/hsperfdata_*/%d",
             tri_heap_info(fixture->heap).jstat_id);
    for (size_t collection_count = 0; collection_count < 2; collection_count++) {
        const pid_t pid = fork_child();
        if (pid == 0) {
            TRI_CHECK(tri_thread_id() == getpid(), "the child has its parent's thread id");
            if (collection_count)
                tri_collect(fixture->m);
            fixture_close(fixture);
            _exit(0);
        }
        wait_for_success(pid, "files");
    }
    cr_expect_eq(count_paths(perf_pattern), 1);
    cr_expect_eq(count_paths("gc.log*"), 2);
    run_shell("! grep -q Pause gc.log && grep -q 'Pause Full' gc.log.pid*");
    fixture_close(fixture);
}
