/* G1's regions, barriers, cycle and failures. The fixture verifies the heap before and after every pause:
 * that cards and remembered sets cover every reference and, after remark, that marking missed no object. */
#include "support/each_collector.h"
#include "util/random.h"

#include "collectors/g1/remsets.h"

#include <signal.h>

TestSuite(g1, .timeout = TRI_TEST_SECONDS);

constexpr size_t HEAP_BYTES = 64 * TRI_MIB;

/* Marking never starts by itself, and the pause goal limits nothing. */
#define NO_HEURISTICS \
    "-XX:InitiatingHeapOccupancyPercent=100 -XX:-G1UseAdaptiveIHOP -XX:MaxGCPauseMillis=100000 "
#define EXPERIMENTAL NO_HEURISTICS "-XX:+UnlockExperimentalVMOptions "

/* ---- Events ---- */

constexpr size_t MAX_PHASE_KINDS = 64;

/* What the events of the heap under test have reported. Each test has one such heap at a time. G1 reports
 * four facts only as log messages, which the tests therefore parse: an evacuation failure, an aborted
 * marking, the marking threshold and the number of old regions in a collection set. */
static struct observer {
    struct tri_listener listener;
    size_t region_bytes;
    struct tri_lock lock; /* Guards the fields below, because GC threads emit events too. */
    struct phase_count {
        const struct tri_phase *phase;
        const char *cause;
        size_t count;
    } phase_counts[MAX_PHASE_KINDS];
    size_t phase_kind_count;
    struct tri_survey before_pause; /* Of the last pause. */
    struct tri_survey after_pause;
} observer;

static void record_phase(const struct tri_phase *phase, const char *cause) {
    size_t i = 0;
    while (i < observer.phase_kind_count &&
           (observer.phase_counts[i].phase != phase || observer.phase_counts[i].cause != cause))
        i++;
    if (i == observer.phase_kind_count) {
        TRI_CHECK(i < MAX_PHASE_KINDS, "more than %zu combinations of phase and cause", MAX_PHASE_KINDS);
        observer.phase_counts[observer.phase_kind_count++] = (struct phase_count){phase, cause, 0};
    }
    observer.phase_counts[i].count++;
}

static void record_event(void *, const struct tri_event *event) {
    tri_lock(&observer.lock);
    if (event->kind == TRI_EVENT_BEGIN && event->phase && event->span != TRI_SPAN_STEP) {
        record_phase(event->phase, event->cause ? event->cause : "");
    } else if (event->kind == TRI_EVENT_SURVEY) { /* Each pause emits two. */
        observer.before_pause = observer.after_pause;
        observer.after_pause = *event->survey;
    }
    tri_unlock(&observer.lock);
}

static struct fixture *observe_heap(struct fixture *fixture) {
    observer = (struct observer){.listener = {.hear = record_event, .wants_details = true},
                                 .region_bytes =
                                     tri_flag_size(tri_heap_settings(fixture->heap), "G1HeapRegionSize")};
    tri_lock_init(&observer.lock);
    tri_heap_listen(fixture->heap, &observer.listener);
    return fixture;
}

static struct fixture *open_g1(const char *options) {
    return observe_heap(fixture_open("g1", HEAP_BYTES, options));
}

/* Returns how often the phase `name` has begun. A null `cause` matches any. */
static size_t count_phases_with_cause(const char *name, const char *cause) {
    size_t count = 0;
    tri_lock(&observer.lock);
    for (size_t i = 0; i < observer.phase_kind_count; i++) {
        const struct phase_count *const entry = &observer.phase_counts[i];
        if (strcmp(entry->phase->name, name) == 0 && (!cause || strcmp(entry->cause, cause) == 0))
            count += entry->count;
    }
    tri_unlock(&observer.lock);
    return count;
}

static size_t count_phases(const char *name) {
    return count_phases_with_cause(name, nullptr);
}

static void reset_phase_counts(void) {
    tri_lock(&observer.lock);
    observer.phase_kind_count = 0;
    tri_unlock(&observer.lock);
}

static size_t count_regions(const struct tri_survey *survey, const char *kind_name) {
    tri_lock(&observer.lock);
    size_t i = 0;
    while (i < survey->kind_count && strcmp(survey->kinds[i].name, kind_name) != 0)
        i++;
    TRI_CHECK(i < survey->kind_count, "no pause has reported regions of kind '%s'", kind_name);
    const size_t region_count = survey->kinds[i].usage.capacity_bytes / observer.region_bytes;
    tri_unlock(&observer.lock);
    return region_count;
}

static size_t count_regions_before_pause(const char *kind_name) {
    return count_regions(&observer.before_pause, kind_name);
}

static size_t count_regions_after_pause(const char *kind_name) {
    return count_regions(&observer.after_pause, kind_name);
}

/* No event has the eden target, but G1 reports it to the runtime as its nursery size. */
static size_t get_eden_target_regions(const struct fixture *fixture) {
    const size_t nursery_words =
        tri_heap_collector(fixture->heap)->nursery_words(tri_heap_get_collector_state(fixture->heap));
    return nursery_words * TRI_WORD_BYTES / observer.region_bytes;
}

static void run_cycle(struct fixture *fixture) {
    cr_assert(tri_run_to(fixture->m, "clear-marks"));
    tri_run_to_idle(fixture->m);
}

/* ---- Regions ---- */

Test(g1, is_the_default_and_sizes_its_regions) {
    static const struct {
        const char *options;
        size_t region_mib;
    } cases[] = {{"-Xmx64m", 1},
                 {"-Xms4g -Xmx4g", 2},
                 {"-Xms8m -Xmx8g", 2},
                 {"-Xmx64m -XX:G1HeapRegionSize=4k", 1},
                 {"-Xmx64m -XX:G1HeapRegionSize=3m", 2}};
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        struct tri_error error;
        struct tri_heap *const heap = tri_heap_create(cases[i].options, &error);
        cr_assert(heap, "%s", error.message);
        cr_expect_str_eq(tri_heap_info(heap).collector, "g1");
        cr_expect_eq(tri_flag_size(tri_heap_settings(heap), "G1HeapRegionSize"),
                     cases[i].region_mib * TRI_MIB, "%s", cases[i].options);
        tri_heap_destroy(heap);
    }
}

Test(g1, contradictory_flags_are_rejected) {
    static const char *const cases[][2] = {
        {"-XX:ParallelGCThreads=2 -XX:ConcGCThreads=3", "ConcGCThreads (3) must be"},
        {EXPERIMENTAL "-XX:G1NewSizePercent=70", "G1NewSizePercent (70) must be"},
        {"-XX:G1HeapRegionSize=64m", "outside the allowed range"},
    };
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        struct tri_error error;
        cr_assert_null(tri_heap_create(cases[i][0], &error));
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}

Test(g1, the_log_reports_the_same_region_counts_as_the_events) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-Xmn16m");
    tri_push(fixture->m, tri_new_bytes(fixture->m, 9 * TRI_MIB / 2));
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 10 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_scan_last_value(fixture, "Eden regions: %zu->"), count_regions_before_pause("eden"));
    cr_assert_eq(fixture_scan_last_value(fixture, "Eden regions: %*u->%*u(%zu)"),
                 get_eden_target_regions(fixture));
    cr_assert_eq(fixture_scan_last_value(fixture, "Survivor regions: %*u->%zu"),
                 count_regions_after_pause("survivor"));
    cr_assert_eq(fixture_scan_last_value(fixture, "Old regions: %*u->%zu"), count_regions_after_pause("old"));
    cr_assert_eq(fixture_scan_last_value(fixture, "Humongous regions: %*u->%zu"),
                 count_regions_after_pause("humongous"));
    fixture_close(fixture);
}

Test(g1, humongous_is_strictly_more_than_half_a_region) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    tri_push(fixture->m, tri_new_bytes(fixture->m, TRI_MIB / 2 - 8));
    const tri_root large = tri_push(fixture->m, tri_new_bytes(fixture->m, TRI_MIB / 2 - 7));
    tri_push(fixture->m, tri_new_refs(fixture->m, 2 * TRI_MIB / sizeof(tri_slot)));
    const tri_ref before = tri_get(large);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(count_regions_after_pause("humongous"), 1 + 3);
    tri_collect(fixture->m);
    cr_assert(tri_same(fixture->m, tri_get(large), before));
    fixture_close(fixture);
}

Test(g1, a_young_pause_reclaims_humongous_data_that_nothing_refers_to) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    struct tri_mutator *const m = fixture->m;
    const tri_root old = fixture_push_list(fixture, 1);
    tri_collect(m);
    const tri_ref from_old = tri_new_bytes(m, 3 * TRI_MIB / 2);
    tri_store(m, tri_get(old), OTHER, from_old);
    const tri_root weak = tri_push(m, tri_new_weak(m, tri_new_bytes(m, 7 * TRI_MIB / 2)));
    tri_new_bytes(m, 15 * TRI_MIB / 2);
    fixture_allocate_until(fixture, "young", 2);
    cr_assert_eq(count_regions_after_pause("humongous"), 2 + 4);
    tri_store(m, tri_get(old), OTHER, tri_null());
    tri_pop(m, weak);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(count_regions_after_pause("humongous"), 0);
    cr_assert_eq(count_phases("cycle"), 0);
    fixture_close(fixture);
}

Test(g1, humongous_data_may_be_reclaimed_while_it_is_grey) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    const tri_root array = tri_push(fixture->m, tri_new_bytes(fixture->m, 5 * TRI_MIB));
    cr_assert(tri_run_to(fixture->m, "mark"));
    tri_pop(fixture->m, array);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(count_regions_after_pause("humongous"), 0);
    const tri_root list = fixture_push_list(
        fixture, fixture_count_nodes_in(fixture, 20 * TRI_MIB)); /* Reuses the array's regions. */
    fixture_allocate_until(fixture, "young", 2);
    tri_run_to_idle(fixture->m);
    fixture_expect_list(fixture, tri_get(list), fixture_count_nodes_in(fixture, 20 * TRI_MIB));
    fixture_close(fixture);
}

Test(g1, remark_frees_dead_regions_and_humongous_arrays_of_references) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, 10 * TRI_MIB));
    tri_push(fixture->m, tri_new_refs(fixture->m, TRI_MIB));
    tri_collect(fixture->m);
    tri_pop(fixture->m, list);
    cr_assert(tri_run_to(fixture->m, "remark"));
    cr_assert_gt(fixture_get_used_bytes(fixture), 13 * TRI_MIB);
    cr_assert(tri_run_to(fixture->m, "rebuild"));
    cr_assert_eq(fixture_get_used_bytes(fixture), 0);
    fixture_close(fixture);
}

/* ---- The snapshot ---- */

/* A heap whose cycle is stopped before the mark phase. `grey` is an old array that has not been scanned, and
 * it has the only reference to a white, old list. */
struct marking_setup {
    struct fixture *fixture;
    tri_root grey;
};

static struct marking_setup run_to_marking(const char *options) {
    struct fixture *const fixture = open_g1(options);
    const tri_root grey = tri_push(fixture->m, tri_new_refs(fixture->m, 2));
    const tri_ref white_list = tri_pop(fixture->m, fixture_push_list(fixture, 3));
    tri_store(fixture->m, tri_get(grey), tri_element(0), white_list);
    tri_collect(fixture->m);
    cr_assert(tri_run_to(fixture->m, "mark"));
    return (struct marking_setup){fixture, grey};
}

enum store_kind { STORE, EXCHANGE, COMPARE_AND_SWAP, ARRAY_COPY, STORE_KIND_COUNT };

static tri_ref unlink_white_list(struct tri_mutator *m, tri_ref grey, enum store_kind store_kind) {
    tri_ref white_list = tri_load(m, grey, tri_element(0));
    if (store_kind == STORE)
        tri_store(m, grey, tri_element(0), tri_null());
    else if (store_kind == EXCHANGE)
        tri_exchange(m, grey, tri_element(0), tri_null());
    else if (store_kind == COMPARE_AND_SWAP)
        tri_compare_and_swap(m, grey, tri_element(0), &white_list, tri_null());
    else
        tri_array_copy(m, grey, 0, grey, 1, 1);
    return white_list;
}

Test(g1, every_kind_of_store_logs_the_overwritten_reference) {
    for (enum store_kind store_kind = 0; store_kind < STORE_KIND_COUNT; store_kind++) {
        const struct marking_setup setup =
            run_to_marking(store_kind % 2 ? NO_HEURISTICS : NO_HEURISTICS "-XX:G1SATBBufferSize=1");
        const tri_root white_list =
            tri_push(setup.fixture->m, unlink_white_list(setup.fixture->m, tri_get(setup.grey), store_kind));
        fixture_allocate_until(setup.fixture, "young", 1);
        tri_run_to_idle(setup.fixture->m);
        fixture_expect_list(setup.fixture, tri_get(white_list), 3);
        fixture_close(setup.fixture);
    }
}

Test(g1, verification_fails_if_a_store_skips_the_barrier, .signal = SIGABRT) {
    const struct marking_setup setup = run_to_marking(NO_HEURISTICS);
    struct tri_mutator *const m = setup.fixture->m;
    cr_assert(freopen("/dev/null", "w", stderr));
    tri_push(m, tri_load(m, tri_get(setup.grey), tri_element(0)));
    tri_init(m, tri_get(setup.grey), tri_element(0), tri_null());
    tri_run_to_idle(m);
}

static void move_white_list(struct fixture *, struct tri_mutator *m, unsigned, void *global) {
    tri_global_set(m, global, unlink_white_list(m, tri_global_get(m, global), STORE));
}

Test(g1, a_thread_that_attaches_and_detaches_during_marking_enqueues_its_buffer) {
    const struct marking_setup setup = run_to_marking(NO_HEURISTICS);
    struct tri_global *const global = tri_global_new(setup.fixture->m, tri_get(setup.grey));
    fixture_run_threads(setup.fixture, 1, move_white_list, global);
    tri_run_to_idle(setup.fixture->m);
    fixture_expect_list(setup.fixture, tri_global_get(setup.fixture->m, global), 3);
    fixture_close(setup.fixture);
}

Test(g1, a_weak_load_keeps_its_referent_and_remark_clears_the_others) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    struct tri_mutator *const m = fixture->m;
    const tri_root weak[] = {tri_push(m, tri_null()), tri_push(m, tri_null())};
    const tri_root lists[] = {fixture_push_list(fixture, 3), fixture_push_list(fixture, 3)};
    for (size_t i = 0; i < 2; i++)
        tri_set(weak[i], tri_new_weak(m, tri_get(lists[i])));
    tri_collect(m);
    tri_pop(m, lists[0]);
    cr_assert(tri_run_to(m, "remark"));
    const tri_root referent = tri_push(m, tri_weak_get(m, tri_get(weak[0])));
    tri_run_to_idle(m);
    fixture_expect_list(fixture, tri_get(referent), 3);
    cr_assert(tri_is_null(tri_weak_get(m, tri_get(weak[1]))));
    fixture_close(fixture);
}

Test(g1, a_young_pause_finishes_the_root_regions) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    const tri_root young = tri_push(fixture->m, tri_null());
    const tri_root old = fixture_push_list(fixture, 3);
    tri_collect(fixture->m);
    tri_set(young, fixture_new_node(fixture, fixture->m, 0));
    tri_init(fixture->m, tri_get(young), OTHER, tri_pop(fixture->m, old));
    cr_assert(tri_run_to(fixture->m, "root-regions"));
    fixture_allocate_until(fixture, "young", 1);
    tri_run_to_idle(fixture->m);
    fixture_expect_list(fixture, tri_load(fixture->m, tri_get(young), OTHER), 3);
    fixture_close(fixture);
}

Test(g1, mutators_shade_their_own_buffers_when_the_marker_lags) {
    constexpr size_t ELEMENT_COUNT = 5000;
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-XX:G1SATBBufferSize=2 -XX:MarkStackSizeMax=1");
    struct tri_mutator *const m = fixture->m;
    const tri_root source = tri_push(m, tri_new_refs(m, ELEMENT_COUNT));
    for (size_t i = 0; i < ELEMENT_COUNT; i++) {
        const tri_ref list = tri_pop(m, fixture_push_list(fixture, 2));
        tri_store(m, tri_get(source), tri_element(i), list);
    }
    tri_collect(m);
    cr_assert(tri_run_to(m, "mark"));
    const tri_root destination = tri_push(m, tri_new_refs(m, ELEMENT_COUNT));
    for (size_t i = 0; i < ELEMENT_COUNT; i++)
        tri_store(m, tri_get(destination), tri_element(i),
                  tri_exchange(m, tri_get(source), tri_element(i), tri_null()));
    tri_run_to_idle(m);
    for (size_t i = 0; i < ELEMENT_COUNT; i++)
        fixture_expect_list(fixture, tri_load(m, tri_get(destination), tri_element(i)), 2);
    fixture_close(fixture);
}

/* ---- Mixed pauses ---- */

constexpr size_t SPARSE_REGIONS = 24;

/* Fills old regions with nodes, of which every `keep_one_in`th stays alive in an array. */
static tri_root fill_sparse_regions(struct fixture *fixture, size_t keep_one_in) {
    struct tri_mutator *const m = fixture->m;
    const size_t count = fixture_count_nodes_in(fixture, SPARSE_REGIONS * TRI_MIB);
    const tri_root kept = tri_push(m, tri_new_refs(m, count / keep_one_in));
    const tri_root list = fixture_push_list(fixture, count);
    tri_collect(m);
    for (tri_ref node = tri_pop(m, list); !tri_is_null(node); node = tri_exchange(m, node, NEXT, tri_null()))
        if (fixture_get_node_id(m, node) % keep_one_in == 0)
            tri_store(m, tri_get(kept), tri_element(fixture_get_node_id(m, node) / keep_one_in - 1), node);
    return kept;
}

struct mixed_outcome {
    size_t pause_count;
    size_t max_old_regions_per_pause;
    size_t final_old_regions;
};

static struct mixed_outcome run_mixed_pauses(const char *options, size_t keep_one_in) {
    struct fixture *const fixture = open_g1(options);
    const tri_root kept = fill_sparse_regions(fixture, keep_one_in);
    run_cycle(fixture);
    reset_phase_counts();
    struct mixed_outcome outcome = {};
    while (!count_phases("young")) {
        fixture_allocate_until(fixture, "young", 1);
        if (count_phases("young-mixed") > outcome.pause_count) {
            outcome.pause_count++;
            outcome.max_old_regions_per_pause =
                tri_max(outcome.max_old_regions_per_pause,
                        fixture_scan_last_value(fixture, "Old regions chosen: %zu"));
        }
    }
    cr_assert_eq(count_phases("young-prepare-mixed"), outcome.pause_count > 0);
    cr_assert_eq(count_phases("full"), 0);
    outcome.final_old_regions = count_regions_after_pause("old");
    for (size_t i = 0; i < tri_length(fixture->m, tri_get(kept)); i++)
        TRI_CHECK(fixture_get_node_id(fixture->m, tri_load(fixture->m, tri_get(kept), tri_element(i))) ==
                      (i + 1) * keep_one_in,
                  "node %zu", i);
    fixture_close(fixture);
    return outcome;
}

Test(g1, mixed_pauses_compact_sparse_regions_a_tenth_of_the_heap_at_a_time) {
    const struct mixed_outcome outcome = run_mixed_pauses(NO_HEURISTICS, 8);
    cr_assert_eq(outcome.max_old_regions_per_pause, 7);
    cr_assert_leq(outcome.final_old_regions, SPARSE_REGIONS / 2);
    cr_assert_eq(
        run_mixed_pauses(EXPERIMENTAL "-XX:G1OldCSetRegionThresholdPercent=3", 8).max_old_regions_per_pause,
        2);
}

Test(g1, the_live_threshold_decides_what_is_a_candidate) {
    cr_assert_gt(run_mixed_pauses(NO_HEURISTICS, 2).pause_count, 0);
    const struct mixed_outcome outcome =
        run_mixed_pauses(EXPERIMENTAL "-XX:G1MixedGCLiveThresholdPercent=40", 2);
    cr_assert(outcome.pause_count == 0 && outcome.final_old_regions >= SPARSE_REGIONS);
}

Test(g1, the_waste_percent_counts_the_garbage_that_is_left) {
    /* 21 of the 64 MiB are garbage. */
    cr_assert_eq(run_mixed_pauses(NO_HEURISTICS "-XX:G1HeapWastePercent=40", 8).pause_count, 0);
    cr_assert_eq(run_mixed_pauses(NO_HEURISTICS "-XX:G1HeapWastePercent=30", 8).pause_count, 1);
    cr_assert_leq(run_mixed_pauses(NO_HEURISTICS "-XX:G1HeapWastePercent=0", 8).final_old_regions,
                  SPARSE_REGIONS / 8 + 2);
}

Test(g1, a_count_target_that_is_set_overrides_the_goal) {
    const char *const options = EXPERIMENTAL "-XX:MaxGCPauseMillis=1 -XX:G1OldCSetRegionThresholdPercent=100 "
                                             "-XX:G1HeapWastePercent=0 -XX:G1MixedGCCountTarget=2";
    const struct mixed_outcome outcome = run_mixed_pauses(options, 2);
    cr_assert(outcome.pause_count <= 2 && outcome.max_old_regions_per_pause >= SPARSE_REGIONS / 2);
}

/* ---- Sizing ---- */

static size_t measure_steady_eden_regions(size_t heap_bytes, const char *options) {
    struct fixture *const fixture = observe_heap(fixture_open_unverified("g1", heap_bytes, options));
    fixture_allocate_until(fixture, "young", 25);
    const size_t target = get_eden_target_regions(fixture);
    fixture_close(fixture);
    return target;
}

Test(g1, flags_bound_the_young_generation) {
    cr_assert_eq(measure_steady_eden_regions(HEAP_BYTES, NO_HEURISTICS), 64 * 60 / 100);
    cr_assert_eq(measure_steady_eden_regions(HEAP_BYTES, EXPERIMENTAL "-XX:G1MaxNewSizePercent=25"), 16);
    cr_assert_eq(measure_steady_eden_regions(HEAP_BYTES, NO_HEURISTICS "-Xmn10m"), 10);
    cr_assert_eq(measure_steady_eden_regions(HEAP_BYTES, NO_HEURISTICS "-XX:NewRatio=7"), 8);
    cr_assert_leq(measure_steady_eden_regions(HEAP_BYTES, NO_HEURISTICS "-XX:G1ReservePercent=50"), 32);
}

/* The first eden is sized from the model's initial values, so it does not depend on the machine's speed. */
static size_t measure_first_eden_regions(const char *options) {
    struct fixture *const fixture = observe_heap(fixture_open_unverified("g1", 512 * TRI_MIB, options));
    fixture_allocate_until(fixture, "young", 1);
    const size_t regions = count_regions_before_pause("eden");
    fixture_close(fixture);
    return regions;
}

Test(g1, the_pause_goal_sizes_eden_unless_a_minimum_is_set) {
    const size_t regions = measure_first_eden_regions("-XX:MaxGCPauseMillis=10");
    cr_assert_lt(regions, 512 * 5 / 100);
    cr_assert_geq(measure_first_eden_regions("-XX:MaxGCPauseMillis=40"), 4 * regions);
    cr_assert_eq(measure_first_eden_regions(EXPERIMENTAL "-XX:MaxGCPauseMillis=10 -XX:G1NewSizePercent=25"),
                 128);
}

Test(g1, survivors_are_limited_by_their_ratio_and_promoted_by_age) {
    struct fixture *fixture = open_g1(NO_HEURISTICS "-Xmn16m -XX:SurvivorRatio=4");
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 10 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(count_regions_after_pause("survivor"), 4);
    fixture_close(fixture);

    fixture = open_g1(NO_HEURISTICS "-Xmn16m -XX:MaxTenuringThreshold=2");
    fixture_push_list(fixture, 100);
    fixture_allocate_until(fixture, "young", 2);
    cr_assert_eq(count_regions_after_pause("old"), 0);
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(count_regions_after_pause("old"), 1);
    fixture_close(fixture);
}

static size_t measure_capacity_bytes(const char *options) {
    struct fixture *const fixture = fixture_open_unverified("g1", 0, options);
    fixture_push_list(fixture, 1000);
    fixture_allocate_until(fixture, "young", 10);
    const size_t capacity_bytes = tri_heap_info(fixture->heap).usage.capacity_bytes;
    fixture_close(fixture);
    return capacity_bytes;
}

Test(g1, the_time_ratio_grows_the_heap) {
    cr_assert_eq(measure_capacity_bytes(NO_HEURISTICS "-Xms16m -Xmx128m -XX:GCTimeRatio=0"), 16 * TRI_MIB);
    cr_assert_gt(measure_capacity_bytes(NO_HEURISTICS "-Xms16m -Xmx128m -XX:GCTimeRatio=1000000000"),
                 64 * TRI_MIB);
}

static size_t get_capacity_bytes(const struct fixture *fixture) {
    return tri_heap_info(fixture->heap).usage.capacity_bytes;
}

Test(g1, eden_reuses_its_regions_when_the_heap_expands) {
    struct fixture *const fixture =
        fixture_open_unverified("g1", 0, NO_HEURISTICS "-Xms16m -Xmx256m -Xmn4m -XX:GCTimeRatio=1000000000");
    fixture_allocate_until(fixture, "young", 12);
    cr_assert_gt(get_capacity_bytes(fixture), 128 * TRI_MIB);
    const size_t heap_start = tri_heap_get_pinned_space(fixture->heap).end;
    cr_assert_leq((tri_new_bytes(fixture->m, 8).bits - heap_start) * TRI_WORD_BYTES, 17 * TRI_MIB);
    fixture_close(fixture);
}

/* The roots make every pause expensive, however large eden is. */
Test(g1, expensive_pauses_do_not_expand_a_heap_with_little_live_data) {
    struct fixture *const fixture = fixture_open_unverified("g1", 0, "-Xms16m -Xmx1g");
    for (size_t i = 0; i < 1'000'000; i++)
        tri_push(fixture->m, tri_new_words(fixture->m, 1));
    fixture_allocate_until(fixture, "young", 8);
    cr_assert_leq(get_capacity_bytes(fixture), 256 * TRI_MIB);
    fixture_close(fixture);
}

Test(g1, the_heap_shrinks_after_old_data_dies_although_nothing_is_promoted) {
    constexpr size_t ARRAY_COUNT = 40;
    struct fixture *const fixture = fixture_open_unverified(
        "g1", 0, "-Xms16m -Xmx128m -XX:GCTimeRatio=0 -XX:InitiatingHeapOccupancyPercent=100");
    struct tri_mutator *const m = fixture->m;
    const tri_root first_array = tri_push(m, tri_null());
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        tri_push(m, tri_new_refs(m, 3 * TRI_MIB / 4 / sizeof(tri_slot)));
    tri_collect(m);
    cr_assert_geq(get_capacity_bytes(fixture), 64 * TRI_MIB);
    tri_pop(m, first_array);
    for (unsigned i = 0; i < 100 && get_capacity_bytes(fixture) > 16 * TRI_MIB; i++) {
        fixture_clear_log(fixture);
        fixture_allocate_until(fixture, "young", 1);
        tri_run_to_idle(m);
    }
    cr_assert_leq(get_capacity_bytes(fixture), 16 * TRI_MIB);
    fixture_close(fixture);
}

Test(g1, occupancy_starts_marking_after_a_pause_or_before_a_humongous_allocation) {
    struct fixture *fixture = open_g1(NO_HEURISTICS "-XX:InitiatingHeapOccupancyPercent=25");
    tri_push(fixture->m, tri_new_bytes(fixture->m, 15 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 2);
    cr_assert_eq(count_phases("young-concurrent-start"), 0);
    tri_new_bytes(fixture->m, TRI_MIB);
    cr_assert_eq(count_phases_with_cause("young-concurrent-start", "G1 Humongous Allocation"), 1);
    fixture_close(fixture);

    fixture = open_g1(NO_HEURISTICS "-XX:InitiatingHeapOccupancyPercent=25");
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 18 * TRI_MIB));
    const size_t earlier_start_count =
        count_phases_with_cause("young-concurrent-start", "G1 Evacuation Pause");
    while (count_phases_with_cause("young-concurrent-start", "G1 Evacuation Pause") == earlier_start_count)
        fixture_allocate_until(fixture, "young", 1);
    fixture_allocate_until(fixture, "cleanup", 1);
    fixture_close(fixture);
}

static size_t measure_threshold_bytes(const char *options) {
    struct fixture *const fixture = fixture_open_unverified("g1", HEAP_BYTES, options);
    tri_push(fixture->m, tri_new_bytes(fixture->m, 40 * TRI_MIB));
    for (unsigned cycle = 0; cycle < 4; cycle++) {
        run_cycle(fixture);
        fixture_allocate_until(fixture, "young", 1);
    }
    tri_run_to_idle(fixture->m);
    tri_new_bytes(fixture->m, 15 * TRI_MIB); /* Exceeds any threshold. */
    const size_t threshold_bytes = fixture_scan_last_value(
        fixture, "Request concurrent cycle initiation: occupancy %*uB, threshold %zuB");
    fixture_close(fixture);
    return threshold_bytes;
}

Test(g1, the_marking_threshold_adapts_unless_adaptive_ihop_is_disabled) {
    const size_t initial_bytes = HEAP_BYTES / TRI_WORD_BYTES * 45 / 100 * TRI_WORD_BYTES;
    cr_assert_eq(measure_threshold_bytes("-XX:-G1UseAdaptiveIHOP"), initial_bytes);
    cr_assert_neq(measure_threshold_bytes(""), initial_bytes);
}

Test(g1, an_explicit_collection_can_be_a_cycle) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-XX:+ExplicitGCInvokesConcurrent");
    tri_new_refs(fixture->m, 2 * TRI_MIB);
    tri_collect(fixture->m);
    cr_assert_eq(count_phases_with_cause("young-concurrent-start", "System.gc()"), 1);
    cr_assert_eq(count_phases("full"), 0);
    cr_assert_eq(fixture_get_used_bytes(fixture), 0);
    fixture_close(fixture);
}

/* ---- Refinement and remembered sets ---- */

Test(g1, concurrent_refinement_loses_no_reference) {
    constexpr size_t ELEMENT_COUNT = 200'000;
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-Xmn8m -XX:G1RSetUpdatingPauseTimePercent=0");
    struct tri_mutator *const m = fixture->m;
    const tri_root array = tri_push(m, tri_new_refs(m, ELEMENT_COUNT));
    for (struct tri_random random = {1}; count_phases("swap-card-tables") < 20;)
        for (unsigned i = 0; i < 1000; i++) {
            const size_t index = tri_random_next(&random) % ELEMENT_COUNT;
            const tri_ref node = fixture_new_node(fixture, m, index);
            tri_store(m, tri_get(array), tri_element(index), node);
        }
    for (size_t i = 0; i < ELEMENT_COUNT; i++) {
        const tri_ref node = tri_load(m, tri_get(array), tri_element(i));
        TRI_CHECK(tri_is_null(node) || fixture_get_node_id(m, node) == i, "element %zu", i);
    }
    fixture_close(fixture);
}

Test(g1, a_remembered_set_stores_every_card_in_fixed_memory) {
    struct tri_remsets remsets;
    struct tri_bitmap merged;
    struct tri_error error;
    struct fixture *const fixture = fixture_open("epsilon", 257 * TRI_MIB, "");
    const struct tri_regions regions = {.heap = fixture->heap, .shift = 17, .end = 257};
    cr_assert(tri_remsets_init(&remsets, &regions, &error) &&
              tri_bitmap_init_for_cards(&merged, fixture->heap, &error));
    const size_t metadata_bytes = tri_heap_info(fixture->heap).metadata_bytes;
    const struct tri_range cards = tri_range(1, remsets.card_count);
    /* The strides go from a sparse set to one with every card. */
    for (size_t stride = 4099; stride > 0; stride /= 16) {
        size_t count = 0;
        size_t missing_count = 0;
        for (size_t card = cards.start; card < cards.end; card += stride, count++)
            tri_remset_add_card(&remsets, 7, card);
        const size_t added_count = tri_remset_merge_cards(&remsets, 7, merged);
        for (size_t card = cards.start; card < cards.end; card += stride)
            missing_count += !tri_remset_has_card(&remsets, 7, card) || !tri_bitmap_test(merged, card);
        cr_assert_eq(missing_count, 0);
        cr_assert(added_count >= count && added_count <= tri_remset_count_cards(&remsets, 7));
        cr_assert(stride < 4099 || added_count == count, "a sparse set is exact");
        cr_assert_eq(tri_remset_count_cards(&remsets, 6) + tri_remset_count_cards(&remsets, 8), 0);
        tri_remset_clear(&remsets, 7);
        tri_bitmap_wipe(merged, cards);
        cr_assert_not(tri_remset_has_card(&remsets, 7, cards.start));
    }
    cr_assert_eq(tri_heap_info(fixture->heap).metadata_bytes, metadata_bytes);
    fixture_close(fixture);
}

Test(g1, a_region_that_everything_refers_to_can_be_evacuated) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-XX:G1HeapWastePercent=0 -XX:ParallelGCThreads=1");
    struct tri_mutator *const m = fixture->m;
    const tri_root padding = fixture_push_list(fixture, fixture_count_nodes_in(fixture, TRI_MIB / 2));
    const tri_root target = tri_push(m, fixture_new_node(fixture, m, 77));
    tri_collect(m);
    const size_t length = 30 * TRI_MIB / sizeof(tri_slot);
    const tri_root array = tri_push(m, tri_new_refs(m, length));
    for (size_t i = 0; i < length; i += 16)
        tri_store(m, tri_get(array), tri_element(i), tri_get(target));
    tri_set(padding, tri_null());
    const tri_ref before = tri_get(target);
    run_cycle(fixture);
    fixture_allocate_until(fixture, "young-mixed", 1);
    cr_assert_not(tri_same(m, tri_get(target), before));
    for (size_t i = 0; i < length; i += 16)
        TRI_CHECK(tri_same(m, tri_load(m, tri_get(array), tri_element(i)), tri_get(target)), "element %zu",
                  i);
    fixture_close(fixture);
}

/* ---- Evacuation failure and full GC ---- */

Test(g1, a_failed_evacuation_completes_with_or_without_marking) {
    for (unsigned is_marking = 0; is_marking < 2; is_marking++) {
        struct fixture *const fixture =
            open_g1(NO_HEURISTICS "-Xmn40m -XX:G1ReservePercent=0 -XX:ParallelGCThreads=3");
        fixture_allocate_until(fixture, "young", 20); /* Lowers the predicted survival rate to about 0. */
        cr_assert(!is_marking || tri_run_to(fixture->m, "remark"));
        const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, 30 * TRI_MIB));
        fixture_allocate_until(fixture, "young", 1);
        cr_assert_eq(fixture_count_log_lines(fixture, "To-space exhausted"), 1);
        cr_assert_eq(count_phases("full"), 0);
        tri_run_to_idle(fixture->m);
        fixture_expect_list(fixture, tri_get(list), fixture_count_nodes_in(fixture, 30 * TRI_MIB));
        fixture_close(fixture);
    }
}

Test(g1, a_humongous_allocation_may_need_a_compaction) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    const tri_root kept = fill_sparse_regions(fixture, 8);
    reset_phase_counts();
    cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, 50 * TRI_MIB)));
    cr_assert_geq(count_phases_with_cause("full", "G1 Humongous Allocation"), 1);
    cr_assert_eq(fixture_get_node_id(fixture->m, tri_load(fixture->m, tri_get(kept), tri_element(9))), 80);
    fixture_close(fixture);
}

/* The last array fits only after remark has freed `garbage`. The list makes it likely that marking is still
 * running by then, but the expected result is the same if it has ended. */
Test(g1, a_failed_allocation_finishes_the_cycle_instead_of_a_full_collection) {
    struct fixture *const fixture = observe_heap(fixture_open_unverified(
        "g1", HEAP_BYTES, NO_HEURISTICS "-XX:InitiatingHeapOccupancyPercent=0 -XX:ParallelGCThreads=1"));
    struct tri_mutator *const m = fixture->m;
    const tri_root garbage = tri_push(m, tri_new_refs(m, 25 * TRI_MIB / sizeof(tri_slot)));
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 20 * TRI_MIB));
    tri_collect(m);
    tri_set(garbage, tri_null());
    reset_phase_counts();
    tri_new_bytes(m, TRI_MIB / 2);
    cr_assert_eq(count_phases("young-concurrent-start"), 1);
    cr_assert_not(tri_is_null(tri_new_bytes(m, 22 * TRI_MIB)));
    cr_assert_eq(count_phases("full"), 0);
    fixture_close(fixture);
}

Test(g1, eden_leaves_space_for_evacuation_after_a_humongous_allocation) {
    struct fixture *const fixture = open_g1(NO_HEURISTICS);
    tri_push(fixture->m, tri_new_bytes(fixture->m, 30 * TRI_MIB));
    fixture_push_list(fixture, fixture_count_nodes_in(fixture, 22 * TRI_MIB));
    fixture_allocate_until(fixture, "young", 1);
    cr_assert_eq(fixture_count_log_lines(fixture, "To-space exhausted"), 0);
    fixture_close(fixture);
}

Test(g1, maximal_compaction_moves_humongous_objects) {
    constexpr size_t ARRAY_COUNT = 20;
    struct fixture *const fixture = open_g1(NO_HEURISTICS "-XX:G1ReservePercent=0");
    struct tri_mutator *const m = fixture->m;
    const size_t length = 5 * TRI_MIB / 2 / sizeof(tri_slot);
    tri_root arrays[ARRAY_COUNT];
    for (size_t i = 0; i < ARRAY_COUNT; i++) {
        arrays[i] = tri_push(m, tri_new_refs(m, length));
        const tri_ref node = fixture_new_node(fixture, m, i);
        tri_store(m, tri_get(arrays[i]), tri_element(length - 1), node);
    }
    for (size_t i = 0; i < ARRAY_COUNT; i += 2)
        tri_set(arrays[i], tri_null());
    cr_assert_not(tri_is_null(tri_new_bytes(m, 30 * TRI_MIB)));
    cr_assert_eq(count_phases("full"), 2);
    for (size_t i = 1; i < ARRAY_COUNT; i += 2)
        cr_assert_eq(fixture_get_node_id(m, tri_load(m, tri_get(arrays[i]), tri_element(length - 1))), i);
    fixture_close(fixture);
}

Test(g1, a_full_collection_aborts_the_cycle_in_any_phase) {
    static const char *const phases[] = {"root-regions", "mark",    "preclean",   "remark",
                                         "rebuild",      "cleanup", "clear-marks"};
    for (size_t i = 0; i < TRI_COUNT(phases); i++) {
        struct fixture *const fixture = open_g1(NO_HEURISTICS "-XX:ParallelGCThreads=3 -XX:ConcGCThreads=2");
        const tri_root kept = fill_sparse_regions(fixture, 16);
        cr_assert(tri_run_to(fixture->m, phases[i]));
        cr_assert_not(tri_is_null(tri_new_bytes(fixture->m, 50 * TRI_MIB)));
        run_cycle(fixture);
        cr_assert_eq(fixture_count_log_lines(fixture, "Concurrent Mark Abort"), 1, "%s", phases[i]);
        cr_assert_eq(fixture_get_node_id(fixture->m, tri_load(fixture->m, tri_get(kept), tri_element(0))),
                     16);
        fixture_close(fixture);
    }
}
