/* Tests the effect of each profile key on the heap. This file replaces the workload driver with one that runs
 * a worker on the calling thread, and calls `inspect_heap` between steps. */
#include "support/profile_harness.h"

#include "profile/profile.h"
#include "workloads/worker.h"

#include <math.h>

TestSuite(profile_effects, .timeout = TRI_TEST_SECONDS);

extern const struct workload workload_profile_generic;

/* Slot indexes in the workload's entries and nodes. */
static constexpr size_t STRUCTURE = 0;
static constexpr size_t LEFT = 0;
static constexpr size_t RIGHT = 1;
static constexpr size_t DATA = 2;

static constexpr size_t MAX_ENTRIES = 4096;

static struct compiled_profile compiled_profile;
static struct workload_plan plan;
static struct tri_heap *heap;
static struct tri_global *tables;
static struct worker first_worker;

/* Called before each timed step of thread 0 and after its last, with the number of steps taken. */
static void (*inspect_heap)(uint64_t step);

bool next_step(struct worker *w, uint64_t steps) {
    const uint64_t step = w->step_count++;
    if (step >= get_warm_up_steps(steps) && w->index == 0)
        inspect_heap(step - get_warm_up_steps(steps));
    return step < get_warm_up_steps(steps) + steps * w->plan->length;
}

void tick(struct worker *w) {
    tri_poll(w->m);
}

void abort_out_of_memory(struct worker *w) {
    tri_fatal(__FILE__, __LINE__, "%s", tri_allocation_error(w->m)->message);
}

tri_ref new_struct_slow(struct worker *w, tri_type type) {
    return check_allocation(w, tri_new(w->m, type));
}

static void run_profile(const char *profile, uint64_t threads, uint64_t length,
                        void (*inspector)(uint64_t step)) {
    struct tri_error error;
    plan = (struct workload_plan){
        .profile = &compiled_profile, .threads = threads, .scale = 100, .length = length};
    cr_assert(profile_load(write_profile_file(profile), &plan, &compiled_profile, &error), "%s",
              error.message);
    heap = tri_heap_create("-Xmx64m -XX:Collector=markcompact", &error);
    first_worker =
        (struct worker){.m = tri_attach(heap, &error), .plan = &plan, .shared = &tables, .state = 1};
    cr_assert(workload_profile_generic.define_types(heap, first_worker.types, &error));
    inspect_heap = inspector;
    workload_profile_generic.run(&first_worker);
    tri_detach(first_worker.m);
    tri_heap_destroy(heap);
}

static tri_ref load_slot(tri_ref object, size_t index) {
    return tri_load(first_worker.m, object, tri_element(index));
}

static size_t count_entries(void) {
    return tri_length(first_worker.m, load_slot(tri_global_get(first_worker.m, tables), 0));
}

/* Returns the structure at `index` in thread 0's live set. */
static tri_ref get_structure(size_t index) {
    return load_slot(load_slot(load_slot(tri_global_get(first_worker.m, tables), 0), index), STRUCTURE);
}

static double reachable_mib[4];
static double allocated_mib;

static void measure_each_phase(uint64_t step) {
    uint64_t end = 0;
    for (size_t i = 0; i < compiled_profile.phase_count * plan.length; i++) {
        end += compiled_profile.phases[i % compiled_profile.phase_count].step_count;
        if (step != end && step != 0)
            continue;
        tri_collect(first_worker.m);
        const struct tri_heap_info info = tri_heap_info(heap);
        const double total_mib = (double)info.allocated_bytes / TRI_MIB;
        static double at_start_mib;
        at_start_mib = step == 0 ? total_mib : at_start_mib;
        allocated_mib = total_mib - at_start_mib;
        reachable_mib[i] = (double)info.usage.used_bytes / TRI_MIB;
    }
}

/* A profile's sizes are those of a build with 32-bit slots. */
static void expect_mib(double mib, double expected) {
    const double max_mib = expected * (sizeof(tri_slot) == SLOT_BYTES ? 1.05 : 1.5) + 0.02;
    cr_expect(mib >= expected * 0.95 && mib <= max_mib, "measured %.3f MiB; expected %.3f", mib, expected);
}

Test(profile_effects, the_live_size_and_the_work_are_as_stated_for_every_shape) {
    static const char *const shapes[] = {"list", "tree", "array", "graph"};
    for (size_t i = 0; i < TRI_COUNT(shapes); i++) {
        char profile[256];
        snprintf(profile, sizeof profile,
                 "{'live': '4m', 'allocate': '16m', 'lifetimes': 'live', 'shape': '%s', 'objects': 5,"
                 " 'sizes': [{'size': 24, 'weight': 3}, {'min': 32, 'max': 500}]}",
                 shapes[i]);
        run_profile(profile, 1, 1, measure_each_phase);
        expect_mib(reachable_mib[0], 4);
        expect_mib(allocated_mib, 16);
    }
}

Test(profile_effects, live_size_is_weight_times_lifetime) {
    run_profile("{'allocate': '32m', 'lifetimes': 0}", 1, 1, measure_each_phase);
    expect_mib(reachable_mib[0], 0);
    run_profile(
        "{'allocate': '32m', 'lifetimes': [{'lifetime': 0, 'weight': 5}, {'lifetime': '8m', 'weight': 2},"
        " {'lifetime': '16m', 'weight': 1, 'sizes': '1k'}]}",
        1, 1, measure_each_phase);
    expect_mib(reachable_mib[0], 8 * 0.25 + 16 * 0.125);
}

Test(profile_effects, a_leak_grows_with_the_timed_work) {
    run_profile("{'allocate': '16m', 'lifetimes': [{'lifetime': 0, 'weight': 3}, {'lifetime': 'forever'}]}",
                1, 3, measure_each_phase);
    for (size_t i = 0; i < 3; i++)
        expect_mib(reachable_mib[i], 4.0 * (double)(i + 1));
}

Test(profile_effects, phases_grow_shrink_and_rebuild_the_live_set) {
    run_profile("{'allocate': '1m', 'live': '2m', 'phases': [{'live': '6m'}, {}, {'sizes': '1k'},"
                " {'live': 0, 'lifetimes': '512k'}]}",
                1, 1, measure_each_phase);
    static const double expected[] = {6, 2, 2, 0.5};
    for (size_t i = 0; i < TRI_COUNT(expected); i++)
        expect_mib(reachable_mib[i], expected[i]);
}

static void count_sizes(uint64_t step) {
    if (step > 0)
        return;
    double node_only_count = 0;
    double with_data_count = 0;
    size_t min_bytes = SIZE_MAX;
    size_t max_bytes = 0;
    for (size_t i = 0; i < count_entries(); i++) {
        const tri_ref data = load_slot(get_structure(i), DATA);
        if (tri_is_null(data)) {
            node_only_count++;
            continue;
        }
        const size_t bytes =
            NODE_BYTES + sizeof(tri_header) + tri_length(first_worker.m, data) * TRI_WORD_BYTES;
        with_data_count++;
        min_bytes = tri_min(min_bytes, bytes);
        max_bytes = tri_max(max_bytes, bytes);
    }
    cr_expect_float_eq(node_only_count / (node_only_count + with_data_count), 0.75, 0.02);
    cr_expect(min_bytes == 200 && max_bytes == 400, "sizes range from %zu to %zu bytes; expected 200 to 400",
              min_bytes, max_bytes);
}

Test(profile_effects, sizes_follow_their_weights_and_cover_their_range) {
    run_profile(
        "{'allocate': '1k', 'live': '1m', 'objects': 1,"
        " 'sizes': [{'size': 24, 'weight': 3}, {'min': 200, 'max': 400}, {'size': '1m', 'weight': 0}]}",
        1, 1, count_sizes);
}

/* Stops at `limit`, so that it terminates on a cycle. */
static size_t measure_depth(tri_ref node, size_t side, size_t limit) {
    size_t count = 0;
    for (; !tri_is_null(node) && count < limit; count++)
        node = load_slot(node, side);
    return count;
}

static size_t dimensions[3];

static void measure_shape(uint64_t) {
    dimensions[0] = tri_length(first_worker.m, get_structure(0));
    const tri_ref node = dimensions[0] ? load_slot(get_structure(0), 0) : get_structure(0);
    dimensions[1] = measure_depth(node, LEFT, 1000);
    dimensions[2] = measure_depth(node, RIGHT, 1000);
}

Test(profile_effects, shapes_differ_in_width_depth_and_cycles) {
    static const struct {
        const char *shape;
        size_t dimensions[3];
    } cases[] = {
        {"list", {0, 63, 1}}, {"tree", {0, 6, 6}}, {"array", {63, 1, 1}}, {"graph", {63, 1000, 1000}}};
    for (size_t i = 0; i < TRI_COUNT(cases); i++) {
        char profile[128];
        snprintf(profile, sizeof profile, "{'allocate': '1k', 'live': '64k', 'objects': 63, 'shape': '%s'}",
                 cases[i].shape);
        run_profile(profile, 1, 1, measure_shape);
        cr_expect_arr_eq(dimensions, cases[i].dimensions, sizeof dimensions, "%s: %zu, %zu, %zu",
                         cases[i].shape, dimensions[0], dimensions[1], dimensions[2]);
    }
}

/* Returns how many entries refer to a different structure than at the previous call. The heap is large enough
 * that no collection occurs, so an address identifies a structure. */
static size_t count_changed_entries(void) {
    static tri_bits before[MAX_ENTRIES];
    size_t count = 0;
    cr_assert_leq(count_entries(), MAX_ENTRIES);
    for (size_t i = 0; i < count_entries(); i++) {
        count += before[i] != get_structure(i).bits;
        before[i] = get_structure(i).bits;
    }
    return count;
}

static size_t change_count;

static void count_changes(uint64_t step) {
    change_count = (step == 0 ? 0 : change_count) + count_changed_entries() * (step > 0);
}

Test(profile_effects, mutations_store_into_the_live_set_at_their_rate) {
    run_profile("{'allocate': '1m', 'live': '1m'}", 1, 1, count_changes);
    cr_expect_eq(change_count, 0);
    run_profile("{'allocate': '1m', 'live': '1m', 'mutations_per_kib': 0.1}", 1, 1, count_changes);
    cr_expect_float_eq((double)change_count, 102, 2);
    run_profile("{'allocate': '1m', 'live': '1m', 'mutations_per_kib': 3}", 1, 1, count_changes);
    cr_expect_float_eq((double)change_count, 3072, 30);
}

/* Thread 1 runs from start to finish between two steps of thread 0. */
static void run_second_thread(uint64_t step) {
    if (step > 0)
        return;
    struct worker second_worker = first_worker;
    second_worker.index = 1;
    second_worker.step_count = 0;
    count_changed_entries();
    workload_profile_generic.run(&second_worker);
    change_count = count_changed_entries();
}

/* Each thread builds 400 structures, including its warm-up, and has about 3,000 entries. */
Test(profile_effects, sharing_sends_that_fraction_of_stores_to_another_thread) {
    static const double fractions[] = {0, 0.25, 1};
    for (size_t i = 0; i < TRI_COUNT(fractions); i++) {
        char profile[160];
        snprintf(profile, sizeof profile,
                 "{'allocate': '600k', 'live': '6m', 'sizes': '1k', 'objects': 1, 'lifetimes': 'live',"
                 " 'sharing': %g}",
                 fractions[i]);
        run_profile(profile, 2, 1, run_second_thread);
        cr_expect(fabs((double)change_count - 400 * fractions[i]) <= 60 * sqrt(fractions[i]),
                  "%zu entries changed with sharing=%g", change_count, fractions[i]);
    }
}
