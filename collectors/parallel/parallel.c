/* Parallel Scavenge with Parallel Old: ParallelGCThreads workers copy the young generation and compact the
 * heap, and the sizes of the spaces adapt to the measured cost of the collections. collect.c has the
 * collection policy, and resize.c the sizing. */
#include "barrier.h"

#include "parallel.h"

static const struct tri_flag flag_definitions[] = {
    TRI_BOOL_FLAG("UseParallelOldGC", true, "Compact the old generation in parallel.",
                  .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG(
        "UseAdaptiveSizePolicy", true,
        "Adapt the sizes of the spaces and the tenuring threshold to meet MaxGCPauseMillis and GCTimeRatio.",
        .stress = {.low = 0, .high = 1}),
    TRI_INT_FLAG("MaxGCPauseMillis", INT32_MAX, 1, INT32_MAX,
                 "Pause time goal, which has the highest priority. If a pause is longer, the generation with "
                 "the longer pauses shrinks."),
    TRI_INT_FLAG("GCTimeRatio", 99, 0, INT32_MAX,
                 "Throughput goal. The generations grow while pauses take more than 1 / (1 + GCTimeRatio) of "
                 "the time.",
                 .stress = {.low = 0, .high = 3}),
    TRI_INT_FLAG("InitialTenuringThreshold", 7, 0, 16, "Initial value of the tenuring threshold."),
    TRI_INT_FLAG("GCTimeLimit", 98, 0, 100,
                 "The overhead limit applies only if pauses take more than this percentage of the time."),
    TRI_INT_FLAG("GCHeapFreeLimit", 2, 0, 100,
                 "The overhead limit applies only if less than this percentage of the heap is free."),
};

static const struct tri_flag_table parallel_flags = {"Parallel", flag_definitions,
                                                     TRI_COUNT(flag_definitions)};

/* As in HotSpot, each survivor space starts as an eighth of the young generation. */
static constexpr size_t INITIAL_SURVIVOR_RATIO = 6;

static const struct tri_phase PARALLEL_OLD_STEPS[TRI_COMPACTION_STEP_COUNT] = {
    [TRI_COMPACTION_MARK] = {.name = "mark", .title = "Marking Phase"},
    [TRI_COMPACTION_PLAN] = {.name = "plan", .title = "Summary Phase"},
    [TRI_COMPACTION_ADJUST_ROOTS] = {.name = "adjust-roots", .title = "Adjust Roots"},
    [TRI_COMPACTION_MOVE] = {.name = "move", .title = "Compaction Phase"},
    [TRI_COMPACTION_RESET] = {.name = "reset", .title = "Post Compact"},
};

/* An object of at least half the size of eden does not justify a collection. If eden is full, it is allocated
 * in old. */
static tri_ref allocate_object(void *self, size_t size_words) {
    struct tri_generations *const generations = self;
    const tri_ref object = tri_generations_allocate(self, size_words);
    return tri_is_null(object) && size_words >= tri_generations_get_nursery_words(self) / 2
               ? tri_free_space_allocate(&generations->old, size_words, TRI_MAY_GROW)
               : object;
}

static bool create_parallel(void *self, struct tri_heap *heap, struct tri_error *error) {
    struct parallel *const gc = self;
    struct tri_generations *const generations = &gc->generations;
    struct tri_settings *const settings = tri_heap_settings(heap);
    const unsigned worker_count = (unsigned)tri_flag_size(settings, "ParallelGCThreads");
    const bool old_is_parallel = tri_flag_bool(settings, "UseParallelOldGC");
    gc->uses_adaptive_sizes = tri_flag_bool(settings, "UseAdaptiveSizePolicy");
    gc->has_overhead_limit = tri_flag_bool(settings, "UseGCOverheadLimit");
    gc->ergonomics = (struct ps_ergonomics){
        .pause_goal_ns = (double)(tri_flag_size(settings, "MaxGCPauseMillis") * TRI_NS_PER_MS),
        .time_fraction_goal = 1 / (1 + (double)tri_flag_size(settings, "GCTimeRatio")),
        .overhead_time_fraction = (double)tri_flag_size(settings, "GCTimeLimit") / 100,
        .overhead_free_fraction = (double)tri_flag_size(settings, "GCHeapFreeLimit") / 100,
        .young.last_end_ns = tri_now_ns(),
        .full.last_end_ns = tri_now_ns(),
    };
    tri_flag_get_or_set_ergonomic(settings, "SurvivorRatio", INITIAL_SURVIVOR_RATIO);
    if (tri_flag_size(settings, "PretenureSizeThreshold"))
        tri_settings_warn(settings, "PretenureSizeThreshold has no effect under parallel");
    tri_flag_set_ergonomic(settings, "PretenureSizeThreshold", 0);

    const struct tri_generations_config config = {
        .young_name = "PSYoungGen",
        .old_name = old_is_parallel ? "ParOldGen" : "PSOldGen",
        .default_max_young_words = SIZE_MAX,
        .young_worker_count = worker_count,
        .old_worker_count = old_is_parallel ? worker_count : 1,
        .compaction_steps = old_is_parallel ? PARALLEL_OLD_STEPS : nullptr,
    };
    if (!tri_generations_init(generations, heap, &config, error))
        return false;
    gc->target_eden_words = tri_generations_get_nursery_words(generations);
    if (generations->tenuring.max_threshold <= TRI_MAX_AGE)
        generations->tenuring.threshold = (unsigned)tri_min(
            tri_flag_size(settings, "InitialTenuringThreshold"), generations->tenuring.max_threshold);
    return true;
}

static const char *const faults[] = {"bulk-copy-no-barrier", "init-card-deferred-too-long", "forward-twice",
                                     nullptr};

static const struct tri_flag_table *const flags[] = {TRI_GENERATIONS_FLAGS, &parallel_flags, nullptr};

const struct tri_collector tri_collector_parallel = {
    .name = "parallel",
    .summary = "copies young and compacts old in parallel, and sizes both for throughput",
    .log_name = "Parallel",
    .selected_by = "UseParallelGC",
    .barrier = TRI_BARRIER_NAME,
    .traits = TRI_COLLECTS | TRI_MOVES | TRI_GENERATIONAL,
    .flags = flags,
    .state_bytes = sizeof(struct parallel),
    .create = create_parallel,
    .refill = tri_generations_refill_tlab,
    .allocate = allocate_object,
    .allocated = tri_generations_on_allocated,
    .collect = tri_ps_collect,
    .faults = faults,
    TRI_GENERATIONS_HOOKS,
};
