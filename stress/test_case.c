/* Generates test cases. Each flag declares, in its `stress` member, the range from which its values are
 * chosen. */
#include "test_case.h"

#include "options/catalog.h"
#include "util/random.h"

#include <stdio.h>

const char *const mode_names[MODE_COUNT] = {"simulate", "threads"};
const char *const memory_names[SIM_MEMORY_MODEL_COUNT] = {"sc", "tso", "weak"};

constexpr uint64_t ROOTS_PER_THREAD = 32;
constexpr uint32_t REAL_THREAD_ROUNDS = 2000;

const struct tri_collector *find_collector(const char *name) {
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
        if (strcmp((*collector)->name, name) == 0)
            return *collector;
    return nullptr;
}

static void add_setting(struct test_case *test_case, const char *flag, uint64_t value) {
    TRI_CHECK(test_case->setting_count < MAX_SETTINGS,
              "cannot set %s: a test case has at most %zu flag settings", flag, MAX_SETTINGS);
    struct setting *const setting = &test_case->settings[test_case->setting_count++];
    snprintf(setting->flag, sizeof setting->flag, "%s", flag);
    setting->value = value;
}

static void init_settings(struct test_case *test_case, size_t initial_heap_bytes, size_t max_heap_bytes,
                          uint32_t worker_count) {
    test_case->setting_count = 0;
    add_setting(test_case, "MinHeapSize", initial_heap_bytes);
    add_setting(test_case, "InitialHeapSize", initial_heap_bytes);
    add_setting(test_case, "MaxHeapSize", max_heap_bytes);
    add_setting(test_case, "ParallelGCThreads", worker_count);
}

static void randomise_flags(struct test_case *test_case, struct tri_random *random,
                            const struct tri_flag_table *const *tables, uint32_t worker_count) {
    for (; tables && *tables; tables++)
        for (const struct tri_flag *flag = (*tables)->flags; flag < (*tables)->flags + (*tables)->count;
             flag++) {
            if (!flag->stress.high || (!flag->stress.always && tri_random_one_in(random, 4)))
                continue;
            const uint32_t high = flag->stress.counts_workers ? worker_count : (uint32_t)flag->stress.high;
            const uint32_t low = (uint32_t)flag->stress.low;
            add_setting(test_case, flag->name,
                        (tri_random_one_in(random, 2) ? tri_random_between
                                                      : tri_random_log_uniform)(random, low, high));
        }
}

void generate_test_case(struct test_case *test_case, const struct test_target *target, enum mode mode,
                        enum sim_memory memory, uint64_t seed, uint64_t index) {
    static const uint32_t heap_sizes_kib[MODE_COUNT][4] = {{8, 12, 16, 32}, {32, 128, 512, 1024}};
    struct tri_random random = tri_random_create_stream(seed, index * MODE_COUNT + mode);
    const struct tri_collector *const collector = find_collector(target->collector);
    const size_t heap_bytes = heap_sizes_kib[mode][tri_random_below(&random, 4)] * TRI_KIB;
    const uint32_t worker_count = tri_random_between(&random, 1, 3);

    /* SIM_WEAK exposes the most bugs, so it is chosen for half of the runs. */
    const enum sim_memory random_memory = (enum sim_memory)tri_min(tri_random_below(&random, 4), SIM_WEAK);

    test_case->mode = mode;
    test_case->plan = (struct sim_plan){.memory = memory == SIM_MEMORY_MODEL_COUNT ? random_memory : memory,
                                        .seed = tri_random_next(&random) >> 16};
    test_case->uses_generic_barrier = tri_random_one_in(&random, 8);
    test_case->checks_reclamation = mode == MODE_THREADS || tri_random_one_in(&random, 4);
    test_case->failure_injection_period =
        tri_random_one_in(&random, 2) ? 0
                                      : (mode == MODE_SIMULATE ? 32U : 1024U) << tri_random_below(&random, 4);
    test_case->delay_period = 512U << tri_random_below(&random, 8);
    init_settings(test_case, tri_random_one_in(&random, 4) ? heap_bytes / 4 : heap_bytes, heap_bytes,
                  worker_count);
    randomise_flags(test_case, &random, tri_runtime_flags, worker_count);
    randomise_flags(test_case, &random, collector->flags, worker_count);

    const uint32_t real_thread_count = (uint32_t)tri_clamp(tri_machine().cpus + 1, 4, MAX_ACTORS - 1);
    generate_program(&test_case->program, &random,
                     mode == MODE_SIMULATE ? tri_random_between(&random, 1, 3) : real_thread_count,
                     heap_bytes);
    if (mode == MODE_THREADS)
        test_case->program.max_rounds = REAL_THREAD_ROUNDS;
}

void init_scenario_test_case(struct test_case *test_case, enum sim_memory memory) {
    *test_case = (struct test_case){.mode = MODE_SIMULATE, .plan = {.memory = memory, .is_scripted = true}};
    init_settings(test_case, 8 * TRI_KIB, 8 * TRI_KIB, 1);
}

static bool apply_user_options(struct tri_options *options, const struct test_target *target,
                               struct tri_error *error) {
    const char *words[MAX_OPTION_WORDS];
    for (size_t i = 0; i < target->option_count; i++)
        words[i] = target->options[i];
    return tri_options_add(options, target->option_count, words, error);
}

static bool is_heap_size_flag(const char *flag) {
    return strstr(flag, "HeapSize");
}

static bool apply_settings(struct tri_options *options, const struct test_case *test_case,
                           bool includes_heap_sizes, struct tri_error *error) {
    for (const struct setting *setting = test_case->settings;
         setting < test_case->settings + test_case->setting_count; setting++)
        if ((includes_heap_sizes || !is_heap_size_flag(setting->flag)) &&
            !tri_options_set(options, setting->flag, setting->value, error))
            return false;
    return tri_options_set(options, "MaxThreadRoots", ROOTS_PER_THREAD, error) &&
           tri_options_set(options, "KeepPhaseStatistics", false, error);
}

static struct tri_options *build_options(const struct test_case *test_case, const struct test_target *target,
                                         bool includes_heap_sizes, struct tri_error *error) {
    struct tri_options *const options = tri_options_new(error);
    if (options && apply_settings(options, test_case, includes_heap_sizes, error) &&
        apply_user_options(options, target, error) && tri_options_select(options, target->collector, error))
        return options;
    tri_options_free(options);
    return nullptr;
}

/* If the user's options size the heap, the test case's heap sizes are omitted, because they could conflict.
 */
struct tri_options *create_test_options(const struct test_case *test_case, const struct test_target *target,
                                        struct tri_error *error) {
    if (target->option_count) {
        struct tri_options *const options = build_options(test_case, target, false, error);
        if (!options || tri_options_size_heap(options))
            return options;
        tri_options_free(options);
    }
    return build_options(test_case, target, true, error);
}
