#include "model.h"

/* The per-object cost of copying (a cache miss and a compare-and-swap), relative to copying one word. */
constexpr double UNITS_PER_OBJECT = 16.0;

/* The weight of a new sample in each average. A higher weight adapts faster but amplifies noise. */
constexpr double SAMPLE_WEIGHT = 0.3;

/* The number of deviations that a prediction adds to the mean. More padding gives fewer pauses over the goal,
 * but more pauses in total. Unit costs vary with machine load. Amounts of work vary with the program's
 * phases, which change more abruptly. */
constexpr double COST_PADDING = 1.0;
constexpr double WORK_PADDING = 2.0;

/* A pause with less work than this does not update the unit cost, because fixed overhead would dominate it.
 */
constexpr double MIN_SAMPLE_CARDS = 256.0;
constexpr double MIN_SAMPLE_UNITS = 50'000.0;

/* The adaptive threshold replaces the initial one after this many samples. */
constexpr size_t MIN_IHOP_SAMPLES = 3;

/* However little space is free, a mixed pause may promote this fraction of what it reclaims, and eden is at
 * least a region divided by MAX_EDEN_DIVISOR. A smaller eden frees space sooner, but gives mutators less
 * time. */
constexpr double MIN_PROMOTED_FRACTION = 0.5;
constexpr size_t MAX_EDEN_DIVISOR = 8;

/* A heap expansion commits this percentage of the uncommitted regions, as in HotSpot. */
constexpr size_t GROWTH_PERCENT = 20;

/* Pause time grows the heap to at most GCTimeRatio divided by this, times the live data: 6 times by default.
 * The cost of tracing is proportional to live data divided by free space, so the limit follows the ratio. */
constexpr size_t TIME_RATIO_PER_LIVE_MULTIPLE = 2;

/* The heap shrinks, by 1 / SHRINK_DIVISOR in each pause, while pauses take less than this fraction of the
 * time that GCTimeRatio allows. A higher fraction saves memory, but makes growing and shrinking alternate. */
constexpr double MAX_SHRINKING_COST = 0.25;
constexpr size_t SHRINK_DIVISOR = 8;

double tri_g1_compute_copy_units(size_t size_words, size_t object_count) {
    return (double)size_words + UNITS_PER_OBJECT * (double)object_count;
}

static struct tri_average make_initial_average(double value) {
    return (struct tri_average){.mean = value, .sample_count = 1};
}

struct g1_model tri_g1_make_model(void) {
    return (struct g1_model){
        .fixed_ns = make_initial_average(200e3),
        .card_ns = {make_initial_average(100), make_initial_average(300)},
        .copy_unit_ns = make_initial_average(1),
        .cards_per_young_word = make_initial_average(1.0 / 64),
        .units_per_young_word = make_initial_average(tri_g1_compute_copy_units(3, 1) / 3),
        .survival_rate = make_initial_average(1),
    };
}

void tri_g1_record_sample(struct g1_model *model, const struct g1_sample *sample) {
    double fixed_ns = sample->pause_ns;
    if (sample->total_work.cards >= MIN_SAMPLE_CARDS) {
        tri_average_add(&model->card_ns[model->is_tracking], sample->card_ns / sample->total_work.cards,
                        SAMPLE_WEIGHT);
        fixed_ns -= sample->card_ns;
    }
    if (sample->total_work.copy_units >= MIN_SAMPLE_UNITS) {
        tri_average_add(&model->copy_unit_ns, sample->copy_ns / sample->total_work.copy_units, SAMPLE_WEIGHT);
        fixed_ns -= sample->copy_ns;
    }
    tri_average_add(&model->fixed_ns, fixed_ns, SAMPLE_WEIGHT);
    if (!sample->young_words)
        return;
    const double young_words = (double)sample->young_words;
    tri_average_add(&model->cards_per_young_word, sample->young_work.cards / young_words, SAMPLE_WEIGHT);
    tri_average_add(&model->units_per_young_word, sample->young_work.copy_units / young_words, SAMPLE_WEIGHT);
    tri_average_add(&model->survival_rate, (double)sample->survived_words / young_words, SAMPLE_WEIGHT);
}

struct g1_work tri_g1_predict_young_work(const struct g1_model *model, size_t young_words) {
    return (struct g1_work){
        (double)young_words * tri_average_get_padded(&model->cards_per_young_word, WORK_PADDING),
        (double)young_words * tri_average_get_padded(&model->units_per_young_word, WORK_PADDING)};
}

double tri_g1_predict_work_ns(const struct g1_model *model, struct g1_work work) {
    return work.cards * tri_average_get_padded(&model->card_ns[model->is_tracking], COST_PADDING) +
           work.copy_units * tri_average_get_padded(&model->copy_unit_ns, COST_PADDING);
}

double tri_g1_predict_pause_ns(const struct g1_model *model, struct g1_work work) {
    return tri_average_get_padded(&model->fixed_ns, COST_PADDING) + tri_g1_predict_work_ns(model, work);
}

double tri_g1_predict_survival_rate(const struct g1_model *model) {
    const double survival_rate = tri_average_get_padded(&model->survival_rate, WORK_PADDING);
    return survival_rate < 1 ? survival_rate : 1;
}

static size_t clamp_to_size(double value, size_t max_value) {
    return value <= 0 ? 0 : value >= (double)max_value ? max_value : (size_t)value;
}

size_t tri_g1_compute_eden_regions(const struct g1_model *model, struct g1_eden_limits limits) {
    const double variable_ns = limits.budget_ns - tri_g1_predict_pause_ns(model, (struct g1_work){0, 0});
    const double region_ns =
        tri_g1_predict_work_ns(model, tri_g1_predict_young_work(model, limits.region_words)) + 1;
    const size_t time_limit_regions = tri_max(
        clamp_to_size(variable_ns / region_ns, limits.max_young_regions), limits.hard_min_young_regions);

    /* In a nearly full heap eden may use the reserve. Otherwise it would be so small that pauses would run
     * almost continuously. */
    const double survival_rate = tri_g1_predict_survival_rate(model);
    const double max_fit_regions =
        (double)(limits.free_regions + limits.survivor_regions) / (1 + survival_rate);
    const double unreserved_fit_regions =
        max_fit_regions - (double)limits.reserve_regions / (1 + survival_rate);
    const size_t space_limit_regions =
        tri_max(tri_max(clamp_to_size(unreserved_fit_regions, limits.max_young_regions),
                        clamp_to_size(max_fit_regions / 2, limits.soft_min_young_regions)),
                clamp_to_size(max_fit_regions, limits.hard_min_young_regions));

    const size_t young_regions = tri_min(time_limit_regions, space_limit_regions);
    return young_regions > limits.survivor_regions ? young_regions - limits.survivor_regions : 1;
}

void tri_g1_ihop_record_marking(struct g1_ihop *ihop, uint64_t mutator_ns) {
    tri_average_add(&ihop->marking_ns, (double)mutator_ns, SAMPLE_WEIGHT);
}

void tri_g1_ihop_record_allocation(struct g1_ihop *ihop, size_t old_words, uint64_t mutator_ns) {
    tri_average_add(&ihop->old_words_per_ns, (double)old_words / (double)(mutator_ns + 1), SAMPLE_WEIGHT);
}

double tri_g1_ihop_predict_growth_words(const struct g1_ihop *ihop) {
    return tri_average_get_padded(&ihop->marking_ns, COST_PADDING) *
           tri_average_get_padded(&ihop->old_words_per_ns, COST_PADDING);
}

size_t tri_g1_ihop_compute_threshold_words(const struct g1_ihop *ihop, size_t capacity_words,
                                           size_t young_words) {
    if (!ihop->is_adaptive || ihop->marking_ns.sample_count < MIN_IHOP_SAMPLES ||
        ihop->old_words_per_ns.sample_count < MIN_IHOP_SAMPLES)
        return capacity_words * ihop->initial_percent / 100;
    const double usable_words = (double)capacity_words * (100 - (double)ihop->margin_percent) / 100;
    return clamp_to_size(usable_words - tri_g1_ihop_predict_growth_words(ihop) - (double)young_words,
                         capacity_words);
}

/* The promotion that the free space allows is divided among the pauses in proportion to what they reclaim. */
size_t tri_g1_compute_mixed_eden_words(struct g1_mixed_progress progress) {
    if (!progress.garbage_words || progress.promoted_per_eden_word <= 0)
        return SIZE_MAX;
    const double surplus_words = (double)progress.free_words - progress.required_free_words;
    const double promoted_fraction = 1 + surplus_words / (double)progress.garbage_words;
    const double promoted_words =
        (double)progress.reclaimed_words *
        (promoted_fraction > MIN_PROMOTED_FRACTION ? promoted_fraction : MIN_PROMOTED_FRACTION);
    return tri_max(clamp_to_size(promoted_words / progress.promoted_per_eden_word, SIZE_MAX),
                   progress.region_words / MAX_EDEN_DIVISOR);
}

size_t tri_g1_compute_capacity_limit(struct g1_capacity_inputs inputs) {
    const size_t live_limit_regions = tri_max(
        inputs.live_regions * inputs.gc_time_ratio / TIME_RATIO_PER_LIVE_MULTIPLE, inputs.min_ratio_regions);
    return tri_min(tri_max(live_limit_regions, tri_max(inputs.initial_regions, inputs.small_heap_regions)),
                   inputs.max_regions);
}

size_t tri_g1_compute_capacity(struct g1_capacity_inputs inputs) {
    const size_t committed_regions = inputs.committed_regions;
    const size_t limit_regions = tri_g1_compute_capacity_limit(inputs);
    const double relative_cost = inputs.pause_time_fraction * (double)(1 + inputs.gc_time_ratio);
    if (relative_cost > 1 && committed_regions < limit_regions) {
        const size_t step_regions =
            tri_clamp((inputs.max_regions - committed_regions) * GROWTH_PERCENT / 100, 1, committed_regions);
        return tri_min(committed_regions + step_regions, limit_regions);
    }
    const size_t target_regions =
        relative_cost < MAX_SHRINKING_COST
            ? tri_min(committed_regions - committed_regions / SHRINK_DIVISOR, limit_regions)
            : limit_regions;
    return tri_min(tri_max(target_regions, tri_max(inputs.initial_regions, inputs.max_ratio_regions)),
                   committed_regions);
}
