/* G1's pause model, driven by simulated pauses. */
#include "support/each_collector.h"
#include "util/random.h"

#include "collectors/g1/model.h"

TestSuite(g1_model, .timeout = TRI_TEST_SECONDS);

constexpr size_t REGION_WORDS = 1 << 17;
constexpr double BUDGET_NS = 10e6;

struct simulation {
    double survival_rate;
    double copy_unit_ns;
    double noise; /* Each pause is slower by a random fraction of at most this. */
    struct tri_random random;
};

static const struct g1_eden_limits AMPLE_LIMITS = {
    .budget_ns = BUDGET_NS, .region_words = REGION_WORDS, .free_regions = 10000, .max_young_regions = 5000};

/* Runs one pause of the size that the model chooses, and returns its duration in nanoseconds. */
static double simulate_pause(struct g1_model *model, struct simulation *simulation) {
    const size_t young_words = tri_g1_compute_eden_regions(model, AMPLE_LIMITS) * REGION_WORDS;
    const double slowdown =
        1 + simulation->noise * (double)(tri_random_next(&simulation->random) % 1000) / 1000;
    const struct g1_work work = {(double)young_words / 1000,
                                 2 * simulation->survival_rate * (double)young_words};
    struct g1_sample sample = {.young_words = young_words,
                               .survived_words = (size_t)(simulation->survival_rate * (double)young_words),
                               .young_work = work,
                               .total_work = work,
                               .card_ns = 150 * work.cards * slowdown,
                               .copy_ns = simulation->copy_unit_ns * work.copy_units * slowdown};
    sample.pause_ns = 300e3 + sample.card_ns + sample.copy_ns;
    tri_g1_record_sample(model, &sample);
    return sample.pause_ns;
}

static double simulate_until_steady(struct g1_model *model, struct simulation *simulation) {
    for (unsigned i = 0; i < 30; i++)
        simulate_pause(model, simulation);
    return simulate_pause(model, simulation);
}

Test(g1_model, steady_pauses_fill_the_budget) {
    struct g1_model model = tri_g1_make_model();
    struct simulation simulation = {.survival_rate = 0.5, .copy_unit_ns = 0.7};
    cr_assert_leq(simulate_pause(&model, &simulation), BUDGET_NS, "the initial model must be conservative");
    const double pause_ns = simulate_until_steady(&model, &simulation);
    cr_assert(pause_ns <= BUDGET_NS && pause_ns > 0.95 * BUDGET_NS, "%f", pause_ns);
    cr_assert_float_eq(tri_g1_predict_survival_rate(&model), 0.5, 0.01);
}

Test(g1_model, adapts_to_a_step_in_survival_rate_within_two_pauses) {
    struct g1_model model = tri_g1_make_model();
    struct simulation simulation = {.survival_rate = 0.2, .copy_unit_ns = 1};
    simulate_until_steady(&model, &simulation);
    simulation.survival_rate = 0.9;
    cr_assert_gt(simulate_pause(&model, &simulation), BUDGET_NS);
    simulate_pause(&model, &simulation);
    for (unsigned i = 0; i < 20; i++)
        cr_assert_leq(simulate_pause(&model, &simulation), BUDGET_NS);
}

Test(g1_model, noise_adds_a_bounded_safety_margin) {
    struct g1_model model = tri_g1_make_model();
    struct simulation simulation = {.survival_rate = 0.5, .copy_unit_ns = 1, .noise = 0.5, .random = {42}};
    simulate_until_steady(&model, &simulation);
    double total_ns = 0;
    for (unsigned i = 0; i < 1000; i++) {
        const double pause_ns = simulate_pause(&model, &simulation);
        cr_assert_leq(pause_ns, BUDGET_NS / 0.75, "a pause exceeds the policy's safety margin");
        total_ns += pause_ns;
    }
    cr_assert(total_ns / 1000 > 0.85 * BUDGET_NS && total_ns / 1000 < 0.97 * BUDGET_NS, "%f",
              total_ns / 1000);
}

Test(g1_model, eden_leaves_free_regions_for_survivors_and_the_reserve) {
    const struct g1_model model = tri_g1_make_model(); /* Its survival rate is 1. */
    struct g1_eden_limits limits = {.budget_ns = 1e12,
                                    .region_words = REGION_WORDS,
                                    .free_regions = 100,
                                    .reserve_regions = 20,
                                    .max_young_regions = 1000};
    cr_assert_eq(tri_g1_compute_eden_regions(&model, limits), 40);
    limits.survivor_regions = 10;
    cr_assert_eq(tri_g1_compute_eden_regions(&model, limits), 35);
    limits = (struct g1_eden_limits){.budget_ns = 1e12,
                                     .region_words = REGION_WORDS,
                                     .free_regions = 16,
                                     .reserve_regions = 20,
                                     .soft_min_young_regions = 9,
                                     .max_young_regions = 99};
    cr_assert_eq(tri_g1_compute_eden_regions(&model, limits), 4, "a nearly full heap must use the reserve");
    limits.budget_ns = 1;
    cr_assert_eq(tri_g1_compute_eden_regions(&model, limits), 1);
    limits.hard_min_young_regions = 6;
    cr_assert_eq(tri_g1_compute_eden_regions(&model, limits), 6);
}

Test(g1_model, ihop_subtracts_the_promotion_predicted_during_marking) {
    struct g1_ihop ihop = {.initial_percent = 45, .is_adaptive = true, .margin_percent = 15};
    for (unsigned i = 0; i < 3; i++) {
        cr_assert_eq(tri_g1_ihop_compute_threshold_words(&ihop, 10000, 1000), 4500);
        tri_g1_ihop_record_marking(&ihop, 1000);
        tri_g1_ihop_record_allocation(&ihop, 1000, 499);
    }
    cr_assert_eq(tri_g1_ihop_compute_threshold_words(&ihop, 10000, 1000), 8500 - 2000 - 1000);
    tri_g1_ihop_record_marking(&ihop, 100000);
    cr_assert_eq(tri_g1_ihop_compute_threshold_words(&ihop, 10000, 1000), 0);
    ihop.is_adaptive = false;
    cr_assert_eq(tri_g1_ihop_compute_threshold_words(&ihop, 10000, 1000), 4500);
}

/* ---- Mixed pauses ---- */

/* Runs a series of mixed pauses that each evacuate one region with `garbage_fraction`, while all of eden is
 * promoted. Eden is at most one region. Returns the free regions at the end. */
static double simulate_mixed_pauses(size_t free_regions, size_t required_regions, double garbage_fraction) {
    constexpr size_t CANDIDATE_COUNT = 200;
    struct g1_mixed_progress progress = {.region_words = REGION_WORDS,
                                         .reclaimed_words = (size_t)(garbage_fraction * REGION_WORDS),
                                         .free_words = free_regions * REGION_WORDS,
                                         .required_free_words = (double)(required_regions * REGION_WORDS),
                                         .promoted_per_eden_word = 1};
    for (size_t remaining_count = CANDIDATE_COUNT; remaining_count; remaining_count--) {
        progress.garbage_words = remaining_count * progress.reclaimed_words;
        const size_t eden_words = tri_min(tri_g1_compute_mixed_eden_words(progress), REGION_WORDS);
        cr_assert_geq(eden_words, REGION_WORDS / 8);
        cr_assert_leq(eden_words, progress.free_words, "the heap is exhausted");
        progress.free_words += progress.reclaimed_words - eden_words;
    }
    return (double)progress.free_words / REGION_WORDS;
}

Test(g1_model, mixed_pauses_leave_the_free_space_that_the_next_cycle_needs) {
    cr_assert_float_eq(simulate_mixed_pauses(70, 60, 0.4), 60, 0.1);
    cr_assert_float_eq(simulate_mixed_pauses(20, 60, 0.6), 60, 0.1);
    cr_assert_float_eq(simulate_mixed_pauses(5, 500, 0.4), 5 + 40, 0.1, "mutators keep half of the garbage");
    cr_assert_float_eq(simulate_mixed_pauses(300, 60, 0.5), 300 - 100, 0.1,
                       "ample space must not limit eden");
}

/* ---- Capacity ---- */

static struct g1_capacity_inputs make_capacity_inputs(size_t committed_regions, size_t live_regions,
                                                      double pause_time_fraction) {
    return (struct g1_capacity_inputs){.committed_regions = committed_regions,
                                       .initial_regions = 100,
                                       .max_regions = 6000,
                                       .small_heap_regions = 256,
                                       .live_regions = live_regions,
                                       .min_ratio_regions = live_regions * 100 / 60,
                                       .max_ratio_regions = live_regions * 100 / 30,
                                       .gc_time_ratio = 12,
                                       .pause_time_fraction = pause_time_fraction};
}

static size_t compute_steady_capacity(struct g1_capacity_inputs inputs) {
    for (unsigned i = 0; i < 100; i++)
        inputs.committed_regions = tri_g1_compute_capacity(inputs);
    return inputs.committed_regions;
}

Test(g1_model, pause_time_grows_the_heap_only_in_proportion_to_live_data) {
    cr_assert_eq(tri_g1_compute_capacity(make_capacity_inputs(100, 61, 0.9)), 200);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(100, 61, 0.9)), 6 * 61);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(100, 1, 0.9)), 256);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(100, 2000, 0.9)), 6000);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(300, 61, 0.05)), 300);
    struct g1_capacity_inputs inputs = make_capacity_inputs(100, 61, 0.9);
    inputs.gc_time_ratio = 40;
    cr_assert_eq(compute_steady_capacity(inputs), 20 * 61);
}

Test(g1_model, the_heap_shrinks_if_live_data_or_pause_time_falls) {
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(6000, 61, 0.9)), 6 * 61);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(6000, 60, 0.001)), 200);
    cr_assert_eq(compute_steady_capacity(make_capacity_inputs(6000, 0, 0.001)), 100);
    struct g1_capacity_inputs fixed_heap = make_capacity_inputs(6000, 0, 0.001);
    fixed_heap.initial_regions = 6000;
    cr_assert_eq(compute_steady_capacity(fixed_heap), 6000);
}
