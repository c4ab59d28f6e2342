/* A test case describes one run completely: the collector's flags, the program and the schedule. These
 * structs contain no pointers, so processes can share them. */
#ifndef STRESS_TEST_CASE_H
#define STRESS_TEST_CASE_H

#include "program.h"
#include "sim/sim.h"

#include <tricolor/collector.h>

enum mode { MODE_SIMULATE, MODE_THREADS, MODE_COUNT };

constexpr size_t MAX_NAME_BYTES = 48;
constexpr size_t MAX_SETTINGS = 64;
constexpr size_t MAX_OPTION_WORDS = 64;
constexpr size_t MAX_OPTION_BYTES = 256;

extern const char *const mode_names[MODE_COUNT];
extern const char *const memory_names[SIM_MEMORY_MODEL_COUNT];

/* The user's choices, which apply to every test case of a campaign. */
struct test_target {
    char collector[MAX_NAME_BYTES];
    char fault[MAX_NAME_BYTES];    /* Empty if no fault is injected. */
    char scenario[MAX_NAME_BYTES]; /* Empty for random programs. */
    uint32_t option_count;
    /* JVM-style options, which override a test case's settings. */
    char options[MAX_OPTION_WORDS][MAX_OPTION_BYTES];
};

struct setting {
    char flag[MAX_NAME_BYTES];
    uint64_t value;
};

struct test_case {
    enum mode mode;
    /* `plan.seed` also seeds the injected failures and, with real threads, the delays. */
    struct sim_plan plan;
    bool uses_generic_barrier;
    bool checks_reclamation; /* Whether the run ends by checking that all garbage is reclaimed. */
    /* A failpoint fails with probability 1 / this period; never if it is 0. */
    uint32_t failure_injection_period;
    uint32_t delay_period; /* See configure_delays. */
    uint32_t setting_count;
    struct setting settings[MAX_SETTINGS];
    struct program program;
};

/* Returns null if no collector has this name. */
const struct tri_collector *find_collector(const char *name);

/* Generates test case `index` of the campaign with this `seed`. If `memory` is SIM_MEMORY_MODEL_COUNT, the
 * memory model is chosen at random. */
void generate_test_case(struct test_case *test_case, const struct test_target *target, enum mode mode,
                        enum sim_memory memory, uint64_t seed, uint64_t index);

/* Initialises a test case with the smallest heap, one GC worker and the default scripted schedule. */
void init_scenario_test_case(struct test_case *test_case, enum sim_memory memory);

/* Returns the test case's settings followed by the user's options, or null on error. The caller frees the
 * result. */
[[nodiscard]] struct tri_options *create_test_options(const struct test_case *test_case,
                                                      const struct test_target *target,
                                                      struct tri_error *error);

#endif
