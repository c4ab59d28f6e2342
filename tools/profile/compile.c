/* Converts a profile's byte amounts and weights to per-thread counts and probabilities. */
#include "profile.h"

#include <math.h>

/* Bytes allocated per latency sample. With a smaller value, reading the clock would dominate the run time. */
static constexpr double STEP_BYTES = 4096;
/* Ratio of the default heap size to the live size. It is close to that of the reference workloads. */
static constexpr double HEAP_PER_LIVE = 3;
/* Added to the default heap size, so that a profile with little live data has space for a young generation.
 */
static constexpr double HEAP_SLACK_MIB = 32;
static constexpr double THREAD_SLACK_MIB = 1;

/* A structure's specification, and its size in the heap. */
struct sized_structure {
    struct structure_spec spec;
    double mean_bytes;
    double largest_object_bytes;
};

static uint64_t convert_to_fixed_point(double value) {
    return (uint64_t)(value * (double)FIXED_POINT_ONE);
}

static uint64_t round_to_positive_count(double count) {
    return (uint64_t)fmax(1, round(count));
}

static uint32_t count_extra_words(double bytes) {
    return (uint32_t)ceil((bytes - NODE_BYTES) / TRI_WORD_BYTES);
}

static struct sized_structure compile_structure(const struct profile_structure *structure) {
    struct sized_structure sized = {
        .spec = {.shape = structure->shape, .object_count = (uint32_t)structure->object_count}};
    double total_weight = 0;
    for (size_t i = 0; i < structure->size_count; i++)
        total_weight += structure->sizes[i].weight;
    double cumulative = 0; /* Ends exactly at `total_weight`, so the last threshold is 1. */
    for (size_t i = 0; i < structure->size_count; i++) {
        const struct profile_size *const size = &structure->sizes[i];
        const uint32_t min_words = count_extra_words(size->min_bytes);
        const uint32_t max_words = count_extra_words(size->max_bytes);
        cumulative += size->weight;
        sized.spec.sizes[i] = (struct size_choice){convert_to_fixed_point(cumulative / total_weight),
                                                   min_words, max_words - min_words + 1};
        const double mean_bytes = NODE_BYTES + (double)((min_words + max_words) * TRI_WORD_BYTES) / 2;
        sized.mean_bytes += structure->object_count * mean_bytes * size->weight / total_weight;
        if (size->weight > 0)
            sized.largest_object_bytes = fmax(sized.largest_object_bytes, size->max_bytes);
    }
    if (structure->shape == SHAPE_ARRAY || structure->shape == SHAPE_GRAPH)
        sized.mean_bytes +=
            (double)tri_round_up(sizeof(tri_header) + SLOT_BYTES * sized.spec.object_count, TRI_WORD_BYTES);
    return sized;
}

/* The memory that one thread keeps reachable. */
struct heap_demand {
    double live_bytes;   /* Throughout a phase. */
    double leaked_bytes; /* In addition, at the end of the phase. */
};

/* `thread_fraction` converts a quantity for all threads at scale 100 to one thread's part of it. */
static void compile_live_set(const struct profile_phase *source, double thread_fraction,
                             struct compiled_phase *compiled, struct heap_demand *demand) {
    if (source->live_bytes == 0)
        return;
    const struct profile_structure *structure = &source->structure;
    for (size_t i = 0; i < source->lifetime_count; i++)
        if (source->lifetimes[i].kind == LIFETIME_LIVE)
            structure = &source->lifetimes[i].structure;
    const struct sized_structure sized = compile_structure(structure);
    const double entry_bytes = sized.mean_bytes + ENTRY_BYTES + SLOT_BYTES;
    compiled->live_structure = sized.spec;
    /* One structure of the live set is the thread's spare, which has no entry. */
    compiled->live_entry_count =
        round_to_positive_count(source->live_bytes * thread_fraction / entry_bytes - 1);
    demand->live_bytes += (double)(compiled->live_entry_count + 1) * entry_bytes + sized.largest_object_bytes;
}

/* Returns the mean size of a structure in bytes. A weight is a fraction of the allocated bytes, whereas a
 * threshold is a fraction of the structure count. */
static double compile_lifetimes(const struct profile_phase *source, double thread_fraction,
                                struct compiled_phase *compiled, struct heap_demand *demand) {
    double total_weight = 0;
    for (size_t i = 0; i < source->lifetime_count; i++)
        total_weight += source->lifetimes[i].weight;
    double structures_per_byte = 0;
    double cumulative[PROFILE_MAX_LIFETIMES];
    for (size_t i = 0; i < source->lifetime_count; i++) {
        const struct profile_lifetime *const lifetime = &source->lifetimes[i];
        const struct sized_structure sized = compile_structure(&lifetime->structure);
        const double share = lifetime->weight / total_weight;
        cumulative[i] = structures_per_byte += share / sized.mean_bytes;

        /* Little's law: the live count is the arrival rate times the lifetime. */
        const size_t ring_length = (size_t)ceil(share * lifetime->bytes * thread_fraction / sized.mean_bytes);
        const bool lacks_live_set = lifetime->kind == LIFETIME_LIVE && compiled->live_entry_count == 0;
        compiled->lifetimes[i] =
            (struct compiled_lifetime){.kind = lacks_live_set ? LIFETIME_TIMED : lifetime->kind,
                                       .ring_length = ring_length,
                                       .structure = sized.spec};
        const double kept_bytes = sized.mean_bytes + SLOT_BYTES;
        if (share > 0)
            demand->live_bytes += (double)(ring_length + 1) * kept_bytes + sized.largest_object_bytes;
        if (lifetime->kind == LIFETIME_FOREVER)
            demand->leaked_bytes +=
                share * source->allocate_bytes * thread_fraction / sized.mean_bytes * kept_bytes;
    }
    for (size_t i = 0; i < source->lifetime_count; i++)
        compiled->lifetimes[i].threshold = convert_to_fixed_point(cumulative[i] / structures_per_byte);
    return 1 / structures_per_byte;
}

static struct heap_demand compile_phase(const struct profile_phase *source, const struct workload_plan *plan,
                                        struct compiled_phase *compiled) {
    const double thread_fraction = (double)plan->scale / 100 / (double)plan->threads;
    struct heap_demand demand = {};
    compile_live_set(source, thread_fraction, compiled, &demand);
    const double structure_bytes = compile_lifetimes(source, thread_fraction, compiled, &demand);
    compiled->structures_per_step = round_to_positive_count(STEP_BYTES / structure_bytes);
    const double step_bytes = (double)compiled->structures_per_step * structure_bytes;
    compiled->step_count = round_to_positive_count(source->allocate_bytes * thread_fraction / step_bytes);
    if (compiled->live_entry_count > 0) {
        compiled->mutations_per_step =
            convert_to_fixed_point(fmin(source->mutations_per_kib * step_bytes / TRI_KIB, INT32_MAX));
        compiled->sharing = plan->threads > 1 ? convert_to_fixed_point(source->sharing) : 0;
    }
    return demand;
}

static uint32_t find_live_version(const struct compiled_profile *compiled,
                                  const struct structure_spec *spec) {
    uint32_t first = 0;
    while (memcmp(&compiled->phases[first].live_structure, spec, sizeof *spec) != 0)
        first++;
    return first;
}

static void compile_profile(const struct profile *profile, const struct workload_plan *plan,
                            struct compiled_profile *compiled) {
    memset(compiled, 0, sizeof *compiled);
    memcpy(compiled->name, profile->name, sizeof compiled->name);
    compiled->phase_count = profile->phase_count;
    struct heap_demand peak = {};
    for (size_t i = 0; i < profile->phase_count; i++) {
        struct compiled_phase *const phase = &compiled->phases[i];
        const struct heap_demand demand = compile_phase(&profile->phases[i], plan, phase);
        phase->live_version = find_live_version(compiled, &phase->live_structure);
        compiled->step_count += phase->step_count;
        compiled->has_sharing |= phase->sharing > 0;
        peak.live_bytes = fmax(peak.live_bytes, demand.live_bytes);
        peak.leaked_bytes += demand.leaked_bytes * (double)plan->length;
    }
    const double thread_mib =
        HEAP_PER_LIVE * (peak.live_bytes + peak.leaked_bytes) / TRI_MIB + THREAD_SLACK_MIB;
    const double heap_mib = ceil(thread_mib * (double)plan->threads) + HEAP_SLACK_MIB;
    compiled->default_heap_bytes = (size_t)fmin(heap_mib, UINT32_MAX) * TRI_MIB;
}

bool profile_load(const char *path, const struct workload_plan *plan, struct compiled_profile *compiled,
                  struct tri_error *error) {
    struct profile profile;
    if (!profile_read(path, &profile, error))
        return false;
    compile_profile(&profile, plan, compiled);
    return true;
}
