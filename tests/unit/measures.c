/* Checks the timers, counters and utilisation curves against independent measurements and computations. */
#include "support/cli_harness.h"
#include "support/each_collector.h"
#include "util/random.h"

#include "analysis/utilisation.h"

#include <time.h>

TestSuite(measures, .timeout = TRI_TEST_SECONDS);

static uint64_t read_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1'000'000'000 + (uint64_t)now.tv_nsec;
}

static struct tri_statistics get_statistics(struct fixture *fixture) {
    struct tri_statistics statistics;
    tri_heap_statistics(fixture->heap, &statistics);
    return statistics;
}

/* ---- Timers ---- */

static const struct tri_phase SLEEP_STEP = {.name = "sleep"};
static const struct tri_phase SLEEP_PAUSE = {.name = "sleep-pause"};

static constexpr long SLEEP_NS = 30'000'000;

static void sleep_fixed_time(void *) {
    nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, nullptr);
}

static void run_sleep_step(void *heap) {
    tri_step(heap, &SLEEP_STEP, sleep_fixed_time, nullptr);
}

static void run_sleep_pause(void *heap) {
    tri_collection(heap, &SLEEP_PAUSE, "Test", run_sleep_step, heap);
}

struct pause_observation {
    bool is_polling;         /* Release store by thread 1, acquire load by thread 0. */
    bool is_finished;        /* Release store by thread 0, acquire load by thread 1. */
    uint64_t longest_gap_ns; /* The longest time between two polls. Thread 1 writes it. */
    uint64_t call_ns;        /* The duration of the call that pauses. Thread 0 writes it. */
};

/* Thread 0 requests the pause, and thread 1 polls until it has ended. */
static void pause_or_poll(struct fixture *fixture, struct tri_mutator *m, unsigned thread_index,
                          void *context) {
    struct pause_observation *const observation = context;
    if (thread_index == 0) {
        while (!__atomic_load_n(&observation->is_polling, __ATOMIC_ACQUIRE))
            tri_poll(m);
        const uint64_t start_ns = read_clock_ns();
        tri_stop_world_for_request(&(struct tri_request){.mutator = m}, "Test", run_sleep_pause,
                                   fixture->heap);
        observation->call_ns = read_clock_ns() - start_ns;
        __atomic_store_n(&observation->is_finished, true, __ATOMIC_RELEASE);
        return;
    }
    for (uint64_t last_ns = read_clock_ns(); !__atomic_load_n(&observation->is_finished, __ATOMIC_ACQUIRE);) {
        __atomic_store_n(&observation->is_polling, true, __ATOMIC_RELEASE);
        tri_poll(m);
        const uint64_t now_ns = read_clock_ns();
        observation->longest_gap_ns = tri_max(observation->longest_gap_ns, now_ns - last_ns);
        last_ns = now_ns;
    }
}

Test(measures, phase_time_is_between_its_sleep_time_and_the_pause_that_mutators_observe) {
    struct fixture *const fixture = fixture_open_unverified(tri_collectors[0]->name, TRI_MIB, "");
    struct pause_observation observation = {};
    fixture_run_threads(fixture, 2, pause_or_poll, &observation);
    const struct tri_statistics statistics = get_statistics(fixture);
    cr_assert_eq(statistics.phase_count, 3);

    /* The phases are the time to safepoint, the pause and its step. */
    const struct tri_phase_timing *const phases = statistics.phases;
    cr_assert_str_eq(phases[2].name, "sleep");
    cr_assert_geq(phases[2].timing.total_ns, SLEEP_NS);
    cr_assert_geq(phases[1].timing.total_ns, phases[2].timing.total_ns);
    cr_assert_geq(statistics.pauses.total_ns, phases[1].timing.total_ns + phases[0].timing.total_ns);
    cr_assert_leq(statistics.pauses.total_ns, observation.call_ns);
    cr_assert_leq(statistics.pauses.total_ns - phases[0].timing.total_ns, observation.longest_gap_ns);
    fixture_close(fixture);
}

/* ---- Counters ---- */

static uint64_t get_counter_value(struct fixture *fixture, const char *name) {
    const struct tri_statistics statistics = get_statistics(fixture);
    for (size_t i = 0; i < statistics.reading_count; i++)
        if (strcmp(statistics.readings[i].counter->name, name) == 0)
            return statistics.readings[i].value;
    cr_assert_fail("there is no counter '%s'", name);
    return 0;
}

static size_t compute_node_bytes(const struct fixture *fixture, size_t node_count) {
    return node_count * fixture->node_type.size_words * TRI_WORD_BYTES;
}

Test(measures, a_list_is_counted_each_time_that_it_is_copied_and_once_when_promoted) {
    FOR_EACH_COLLECTOR (collector, TRI_GENERATIONAL) {
        struct fixture *const fixture =
            fixture_open(collector, 16 * TRI_MIB, "-XX:MaxTenuringThreshold=1 -XX:ParallelGCThreads=1");
        fixture_push_list(fixture, 1000);
        fixture_allocate_until(fixture, "young", 3);
        cr_assert_eq(get_counter_value(fixture, "copied"), 2 * compute_node_bytes(fixture, 1000), "%s",
                     collector);
        cr_assert_eq(get_counter_value(fixture, "promoted"), compute_node_bytes(fixture, 1000));
        fixture_close(fixture);
    }
}

Test(measures, allocation_fragmentation_and_metadata) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        const bool leaves_holes = !(get_collector_traits(collector) & (TRI_MOVES | TRI_CONCURRENT));
        /* With 64-bit slots nodes do not fill a TLAB, whose end would be a hole too. */
        const bool avoids_tlabs = leaves_holes && sizeof(tri_slot) == 8;
        struct fixture *const fixture =
            fixture_open(collector, 16 * TRI_MIB, avoids_tlabs ? "-XX:-UseTLAB" : "");
        const tri_root live_array = tri_push(fixture->m, tri_new_refs(fixture->m, 1000));
        tri_collect(fixture->m);
        tri_heap_reset_statistics(fixture->heap);
        for (size_t i = 0; i < 10000; i++) {
            const tri_ref node = fixture_new_node(fixture, fixture->m, i);
            tri_store(fixture->m, tri_get(live_array), tri_element(i / 10), node);
        }
        tri_collect(fixture->m);
        cr_assert_eq(get_counter_value(fixture, "allocated"), compute_node_bytes(fixture, 10000), "%s",
                     collector);
        cr_assert_gt(get_counter_value(fixture, "metadata"), 0);
        const struct tri_collector *const descriptor = tri_heap_collector(fixture->heap);
        if (leaves_holes)
            cr_assert_eq(get_counter_value(fixture, "fragmentation"), compute_node_bytes(fixture, 9000), "%s",
                         collector);
        if (strcmp(descriptor->barrier, "coalescing") == 0)
            cr_assert_eq(get_counter_value(fixture, "barrier-slow-paths"), 1000);
        fixture_close(fixture);
    }
}

Test(measures, objects_that_die_after_marking_are_floating_garbage) {
    FOR_EACH_COLLECTOR (collector, TRI_CONCURRENT) {
        struct fixture *const fixture = fixture_open(collector, 16 * TRI_MIB, "-XX:+MeasureFloatingGarbage");
        fixture_push_list(fixture, 500);
        const tri_root dying_list = fixture_push_list(fixture, 1000);
        tri_collect(fixture->m);
        cr_assert(tri_run_to(fixture->m, "remark"));
        tri_pop(fixture->m, dying_list);
        tri_run_to_idle(fixture->m);
        cr_assert_eq(get_counter_value(fixture, "floating-garbage"), compute_node_bytes(fixture, 1000), "%s",
                     collector);
        fixture_close(fixture);
    }
}

/* ---- Utilisation ---- */

static constexpr size_t TICK_NS = 10'000;
static constexpr size_t TICK_COUNT = 300;
static constexpr size_t THREAD_COUNT = 3;

static double compute_utilisation_by_brute_force(bool is_stalled[THREAD_COUNT][TICK_COUNT], size_t window) {
    size_t max_stalled_ticks = 0;
    for (size_t thread = 0; thread < THREAD_COUNT; thread++)
        for (size_t start = 0; start + window <= TICK_COUNT; start++) {
            size_t count = 0;
            for (size_t tick = start; tick < start + window; tick++)
                count += is_stalled[thread][tick];
            max_stalled_ticks = tri_max(max_stalled_ticks, count);
        }
    return 1 - (double)max_stalled_ticks / (double)window;
}

Test(measures, utilisation_matches_brute_force) {
    constexpr size_t MARGIN_TICKS = 20; /* Stalls may lie this far outside the run. */
    for (uint64_t seed = 0; seed < 200; seed++) {
        struct tri_random random = {seed};
        bool is_stalled[THREAD_COUNT][TICK_COUNT] = {};
        struct stall_interval stalls[24];
        const size_t count = tri_random_next(&random) % TRI_COUNT(stalls);
        for (size_t i = 0; i < count; i++) {
            const size_t start = tri_random_next(&random) % (TICK_COUNT + 2 * MARGIN_TICKS);
            const size_t end = start + tri_random_next(&random) % 30;
            const uint32_t thread_id = tri_random_next(&random) % (THREAD_COUNT + 1);
            stalls[i] = (struct stall_interval){{start * TICK_NS, end * TICK_NS},
                                                thread_id < THREAD_COUNT ? thread_id : ALL_THREADS};
            for (size_t thread = 0; thread < THREAD_COUNT; thread++)
                for (size_t tick = tri_max(start, MARGIN_TICKS);
                     tick < tri_min(end, MARGIN_TICKS + TICK_COUNT); tick++)
                    is_stalled[thread][tick - MARGIN_TICKS] |=
                        thread_id == thread || thread_id == THREAD_COUNT;
        }
        struct utilisation curve;
        cr_assert(compute_utilisation(
            &curve, stalls, count,
            (struct interval){MARGIN_TICKS * TICK_NS, (MARGIN_TICKS + TICK_COUNT) * TICK_NS}));
        cr_assert_eq(curve.window_count, 8);
        for (size_t i = 0; i < curve.window_count; i++)
            cr_assert_float_eq(curve.minimums[i],
                               compute_utilisation_by_brute_force(is_stalled, curve.windows_ns[i] / TICK_NS),
                               1e-9, "seed %d, window %zu", (int)seed, i);
    }
}

/* ---- --rate and -XX:-CollectGarbage ---- */

Test(measures, rate_is_never_exceeded_and_backlog_counts_as_latency) {
    const struct cli_result rate_limited = run_cli("run window --scale 1 --rate 200000 --json");
    json_t *json = parse_cli_json(&rate_limited);
    cr_expect_geq(get_json_number(json, "wall_ms"), 0.999 * get_json_number(json, "ops") / 200);
    json_decref(json);

    const struct cli_result overloaded = run_cli("run window --scale 1 --rate 2000000000 --json");
    json = parse_cli_json(&overloaded);
    cr_expect_gt(get_json_number(json, "p50_us"), get_json_number(json, "max_us") / 1000,
                 "half of the batches wait for half of the run");
    cr_expect_gt(get_json_number(json, "stalled_ms"), get_json_number(json, "wall_ms"));
    json_decref(json);
}

Test(measures, every_barrier_runs_with_collection_off) {
    const struct cli_result reference_run = run_cli("run splay --scale 2 --threads 2 --json");
    json_t *const expected = parse_cli_json(&reference_run);
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        const struct cli_result run =
            run_cli("run splay --scale 2 --threads 2 --json --collector %s -XX:-CollectGarbage -Xmx64m",
                    (*collector)->name);
        json_t *const json = parse_cli_json(&run);
        cr_expect_str_eq(get_json_string(json, "checksum"), get_json_string(expected, "checksum"));
        cr_expect_eq(get_json_number(json, "pauses"), 0);
        json_decref(json);
    }
    json_decref(expected);
    const struct cli_result small_heap_run = run_cli("run splay --scale 2 -XX:-CollectGarbage -Xmx4m");
    expect_failure(&small_heap_run, TRI_OUT_OF_MEMORY, "collection is off");
}
