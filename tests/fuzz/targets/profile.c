/* Parses and compiles a profile, for the smallest and the largest workload plan. */
#include "fuzz/fuzz.h"

#include "profile/profile.h"

static void check_phase(const struct compiled_phase *phase) {
    uint64_t max_threshold = 0;
    for (size_t i = 0; i < PROFILE_MAX_LIFETIMES; i++)
        max_threshold = tri_max(max_threshold, phase->lifetimes[i].threshold);
    TRI_CHECK(max_threshold == FIXED_POINT_ONE,
              "the probabilities of a phase's lifetimes do not add up to 1");
    TRI_CHECK(phase->step_count && phase->structures_per_step, "a phase does nothing");
}

bool fuzz_parse(char *, size_t, struct tri_error *error) {
    static const struct workload_plan plans[] = {
        {.threads = WORKLOAD_MAX_THREADS, .scale = 1, .length = 1},
        {.threads = 1, .scale = WORKLOAD_MAX_SCALE, .length = WORKLOAD_MAX_LENGTH}};
    static struct compiled_profile profile;
    for (size_t i = 0; i < TRI_COUNT(plans); i++) {
        if (!fuzz_check_message(INPUT_FILE, profile_load(INPUT_FILE, &plans[i], &profile, error), error))
            return false;
        for (size_t phase = 0; phase < profile.phase_count; phase++)
            check_phase(&profile.phases[phase]);
    }
    return true;
}
