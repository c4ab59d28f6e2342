/* G1's flags and ergonomics. */
#include "g1.h"

static const struct tri_flag flags[] = {
    TRI_INT_FLAG("MaxGCPauseMillis", 200, 1, INT32_MAX,
                 "Pause time goal, in milliseconds. It determines the size of each collection set.",
                 .stress = {.low = 1, .high = 50}),
    TRI_INT_FLAG("GCTimeRatio", 12, 0, INT32_MAX,
                 "The heap grows while pauses take more than 1 / (1 + GCTimeRatio) of the time, up to "
                 "GCTimeRatio / 2 times the live data or 256m."),
    {.name = "G1HeapRegionSize",
     .type = TRI_FLAG_SIZE,
     .max = 32 * TRI_MIB,
     .help = "Size of a region, rounded down to a power of two of at least 1m.",
     .derived = "1/2048 of the mean of -Xms and -Xmx",
     .stress = {.low = 512, .high = 2048}},
    TRI_PERCENT_FLAG("G1NewSizePercent", 5,
                     "Minimum young generation size, as a percentage of the heap. It overrides the pause "
                     "goal only if set explicitly.",
                     .lock = TRI_FLAG_EXPERIMENTAL),
    TRI_PERCENT_FLAG("G1MaxNewSizePercent", 60, "Maximum young generation size, as a percentage of the heap.",
                     .lock = TRI_FLAG_EXPERIMENTAL, .stress = {.low = 5, .high = 40}),
    TRI_PERCENT_FLAG("InitiatingHeapOccupancyPercent", 45,
                     "Marking starts when old and humongous regions exceed this percentage of the heap.",
                     .stress = {.low = 0, .high = 40}),
    TRI_BOOL_FLAG("G1UseAdaptiveIHOP", true,
                  "After three cycles, replace InitiatingHeapOccupancyPercent with a threshold predicted "
                  "from the marking time and the old allocation rate.",
                  .stress = {.low = 0, .high = 1}),
    TRI_PERCENT_FLAG(
        "G1MixedGCLiveThresholdPercent", 85,
        "An old region is a candidate for mixed pauses if less than this percentage of it is live.",
        .lock = TRI_FLAG_EXPERIMENTAL, .stress = {.low = 50, .high = 100}),
    TRI_INT_FLAG("G1MixedGCCountTarget", 8, 0, INT32_MAX,
                 "Target number of mixed pauses after each marking. It overrides the pause goal only if set "
                 "explicitly.",
                 .stress = {.low = 0, .high = 4}),
    TRI_PERCENT_FLAG("G1OldCSetRegionThresholdPercent", 10,
                     "Maximum number of old regions in one pause, as a percentage of the heap's regions.",
                     .lock = TRI_FLAG_EXPERIMENTAL, .stress = {.low = 1, .high = 100}),
    TRI_PERCENT_FLAG("G1HeapWastePercent", 5,
                     "Mixed pauses stop when the garbage remaining in candidate regions is at most this "
                     "percentage of the heap.",
                     .stress = {.low = 0, .high = 3}),
    TRI_INT_FLAG("G1ReservePercent", 10, 0, 50,
                 "Percentage of the heap that is kept free to prevent evacuation failure.",
                 .stress = {.low = 0, .high = 30}),
    TRI_PERCENT_FLAG("G1RSetUpdatingPauseTimePercent", 10,
                     "Percentage of the pause goal allowed for scanning unrefined cards. A lower value makes "
                     "refinement run more often.",
                     .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG("ClassUnloadingWithConcurrentMark", true,
                  "Unload types at remark as well as in full collections."),
    TRI_INT_FLAG("G1SATBBufferSize", 1024, 1, 1 << 20, "Number of entries in each thread's SATB buffer.",
                 .stress = {.low = 1, .high = 8}),
};

const struct tri_flag_table tri_g1_flags = {"G1", flags, TRI_COUNT(flags)};

/* The default region size divides the heap into about this many regions. */
constexpr size_t TARGET_REGIONS = 2048;
constexpr size_t TINY_HEAP_REGIONS = 64;

constexpr size_t MIN_REGIONS = 2;

/* Regions are at least 1 MiB, as in HotSpot. A heap below HotSpot's minimum of 2 MiB may have regions as
 * small as one card. */
static size_t choose_region_bytes(struct tri_settings *settings) {
    const size_t max_heap_bytes = tri_flag_size(settings, "MaxHeapSize");
    const bool is_tiny_heap = max_heap_bytes < 2 * TRI_MIB;
    size_t requested_bytes = tri_flag_size(settings, "G1HeapRegionSize");
    if (!requested_bytes)
        requested_bytes =
            is_tiny_heap ? max_heap_bytes / TINY_HEAP_REGIONS
                         : (tri_flag_size(settings, "InitialHeapSize") + max_heap_bytes) / 2 / TARGET_REGIONS;
    const size_t region_bytes =
        (size_t)1 << tri_log2(tri_clamp(
            requested_bytes, is_tiny_heap ? TRI_CARD_WORDS * TRI_WORD_BYTES : TRI_MIB, 32 * TRI_MIB));
    if (region_bytes != tri_flag_size(settings, "G1HeapRegionSize"))
        tri_flag_set_ergonomic(settings, "G1HeapRegionSize", (int64_t)region_bytes);
    return region_bytes;
}

/* Returns the size flag `name` in regions, or 0 if the user did not set it. */
static size_t get_user_flag_regions(const struct tri_settings *settings, const char *name,
                                    size_t region_bytes) {
    return tri_flag_is_set_by_user(settings, name) ? tri_max(tri_flag_size(settings, name) / region_bytes, 1)
                                                   : 0;
}

static bool configure_workers(struct tri_settings *settings, struct tri_error *error) {
    const size_t worker_count = tri_flag_size(settings, "ParallelGCThreads");
    if (!tri_flag_size(settings, "ConcGCThreads"))
        tri_flag_set_ergonomic(settings, "ConcGCThreads", (int64_t)tri_max((worker_count + 2) / 4, 1));
    return tri_flag_size(settings, "ConcGCThreads") <= worker_count ||
           tri_fail(error, TRI_BAD_INPUT,
                    "ConcGCThreads (%zu) must be less than or equal to ParallelGCThreads (%zu)",
                    tri_flag_size(settings, "ConcGCThreads"), worker_count);
}

bool tri_g1_configure(struct g1 *g1, struct tri_settings *settings, size_t *region_words,
                      struct tri_error *error) {
    const size_t region_bytes = choose_region_bytes(settings);
    *region_words = region_bytes / TRI_WORD_BYTES;
    struct g1_options *const options = &g1->options;
    *options = (struct g1_options){
        .pause_goal_ns = (double)(tri_flag_size(settings, "MaxGCPauseMillis") * TRI_NS_PER_MS),
        .gc_time_ratio = tri_flag_size(settings, "GCTimeRatio"),
        .fixed_min_young_regions = get_user_flag_regions(settings, "NewSize", region_bytes),
        .fixed_max_young_regions = get_user_flag_regions(settings, "MaxNewSize", region_bytes),
        .new_ratio = tri_flag_is_set_by_user(settings, "NewRatio") ? tri_flag_size(settings, "NewRatio") : 0,
        .min_young_percent = tri_flag_size(settings, "G1NewSizePercent"),
        .max_young_percent = tri_flag_size(settings, "G1MaxNewSizePercent"),
        .is_min_young_percent_set = tri_flag_is_set_by_user(settings, "G1NewSizePercent"),
        .survivor_ratio = tri_flag_size(settings, "SurvivorRatio"),
        .live_threshold_percent = tri_flag_size(settings, "G1MixedGCLiveThresholdPercent"),
        .mixed_count_target = tri_max(tri_flag_size(settings, "G1MixedGCCountTarget"), 1),
        .is_mixed_count_target_set = tri_flag_is_set_by_user(settings, "G1MixedGCCountTarget"),
        .max_old_percent = tri_flag_size(settings, "G1OldCSetRegionThresholdPercent"),
        .waste_percent = tri_flag_size(settings, "G1HeapWastePercent"),
        .reserve_percent = tri_flag_size(settings, "G1ReservePercent"),
        .refinement_percent = tri_flag_size(settings, "G1RSetUpdatingPauseTimePercent"),
        .explicit_is_concurrent = tri_flag_bool(settings, "ExplicitGCInvokesConcurrent"),
        .snapshot_roots = tri_flag_bool(settings, "ClassUnloadingWithConcurrentMark") ? TRI_TRUE_ROOTS
                                                                                      : TRI_ROOTS_AND_TYPES,
        .heap_bounds = tri_size_bounds_read(settings, *region_words, MIN_REGIONS),
    };
    g1->tenuring = tri_make_tenuring(settings);
    g1->model = tri_g1_make_model();
    g1->ihop = (struct g1_ihop){.initial_percent = tri_flag_size(settings, "InitiatingHeapOccupancyPercent"),
                                .is_adaptive = tri_flag_bool(settings, "G1UseAdaptiveIHOP"),
                                .margin_percent = options->reserve_percent + options->waste_percent};

    const size_t max_regions = options->heap_bounds.max_words / *region_words;
    if (options->fixed_min_young_regions >= max_regions) {
        tri_settings_warn(settings, "NewSize is not less than the whole heap, and is cut to %zuk",
                          (max_regions - 1) * region_bytes / TRI_KIB);
        options->fixed_min_young_regions = options->fixed_max_young_regions = max_regions - 1;
    }
    if (options->min_young_percent > options->max_young_percent)
        return tri_fail(error, TRI_BAD_INPUT,
                        "G1NewSizePercent (%zu) must be less than or equal to G1MaxNewSizePercent (%zu)",
                        options->min_young_percent, options->max_young_percent);
    return configure_workers(settings, error) && tri_free_ratios_read(&options->free_ratios, settings, error);
}
