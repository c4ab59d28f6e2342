/* The flags of CMS. */
#include "cms.h"

static const struct tri_flag flags[] = {
    TRI_BOOL_FLAG("UseParNewGC", true, "Collect the young generation in parallel.",
                  .stress = {.low = 0, .high = 1}),
    TRI_INT_FLAG(
        "CMSInitiatingOccupancyFraction", -1, INT32_MIN, 100,
        "Occupancy of the old generation, in percent, above which a cycle starts. A negative value means "
        "(100 - MinHeapFreeRatio) + CMSTriggerRatio * MinHeapFreeRatio / 100, which is 92 by default.",
        .stress = {.low = 0, .high = 60}),
    TRI_PERCENT_FLAG("CMSTriggerRatio", 80,
                     "Percentage of MinHeapFreeRatio that may be allocated before a cycle starts, if "
                     "CMSInitiatingOccupancyFraction is negative."),
    TRI_BOOL_FLAG("UseCMSInitiatingOccupancyOnly", false,
                  "Do not start a cycle because the old generation has grown or is predicted to fill.",
                  .stress = {.low = 0, .high = 1}),
    TRI_PERCENT_FLAG("CMSBootstrapOccupancy", 50,
                     "Occupancy of the old generation, in percent, above which a cycle starts until there "
                     "are statistics for a prediction."),
    TRI_INT_FLAG("CMSWaitDuration", 2000, 1, INT32_MAX,
                 "Maximum interval between checks whether to start a cycle, in milliseconds. A check also "
                 "follows each young collection."),
    TRI_BOOL_FLAG("CMSParallelInitialMarkEnabled", true, "Use all ParallelGCThreads for the initial mark.",
                  .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG("CMSParallelRemarkEnabled", true, "Use all ParallelGCThreads for the remark.",
                  .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG("CMSPrecleaningEnabled", true, "Rescan dirty cards concurrently, to shorten the remark.",
                  .stress = {.low = 0, .high = 1}),
    TRI_INT_FLAG("CMSMaxAbortablePrecleanTime", 5000, 0, INT32_MAX,
                 "Maximum duration of the abortable preclean, in milliseconds.",
                 .stress = {.low = 0, .high = 3, .always = true}),
    TRI_SIZE_FLAG("CMSScheduleRemarkEdenSizeThreshold", 2 * TRI_MIB,
                  "The abortable preclean runs only if more than this amount of eden is in use.",
                  .stress = {.low = 1, .high = 4096}),
    TRI_PERCENT_FLAG("CMSScheduleRemarkEdenPenetration", 50,
                     "Occupancy of eden, in percent, at which the abortable preclean ends.",
                     .stress = {.low = 10, .high = 90}),
    TRI_BOOL_FLAG("CMSClassUnloadingEnabled", true,
                  "Unload types at remark, and not only in full collections."),
    TRI_BOOL_FLAG("CMSScavengeBeforeRemark", false, "Begin the remark with a young collection.",
                  .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG("UseCMSCompactAtFullCollection", true,
                  "Compact in a full collection. If off, a full collection sweeps, and compacts only if "
                  "sweeping is insufficient.",
                  .stress = {.low = 0, .high = 1}),
    TRI_INT_FLAG("CMSFullGCsBeforeCompaction", 0, 0, INT32_MAX,
                 "Number of sweeping full collections between two compacting ones.",
                 .stress = {.low = 0, .high = 2}),
};

const struct tri_flag_table tri_cms_flags = {"CMS", flags, TRI_COUNT(flags)};

/* HotSpot's defaults for CMS: objects are promoted earlier, and the young generation is limited to a size
 * that its workers can collect quickly. */
static constexpr size_t MAX_TENURING_THRESHOLD = 6;
static constexpr size_t YOUNG_WORDS_PER_WORKER = 64 * TRI_MIB * 13 / 10 / TRI_WORD_BYTES;

struct tri_generations_config tri_cms_read_flags(struct cms *cms, struct tri_settings *settings) {
    const unsigned worker_count = (unsigned)tri_flag_size(settings, "ParallelGCThreads");
    if (!tri_flag_size(settings, "ConcGCThreads"))
        tri_flag_set_ergonomic(settings, "ConcGCThreads", (worker_count + 3) / 4);
    tri_flag_get_or_set_ergonomic(settings, "MaxTenuringThreshold", MAX_TENURING_THRESHOLD);

    cms->options = (struct cms_options){
        .initial_mark_worker_count =
            tri_flag_bool(settings, "CMSParallelInitialMarkEnabled") ? worker_count : 1,
        .remark_worker_count = tri_flag_bool(settings, "CMSParallelRemarkEnabled") ? worker_count : 1,
        .explicit_is_concurrent = tri_flag_bool(settings, "ExplicitGCInvokesConcurrent"),
        .root_scope =
            tri_flag_bool(settings, "CMSClassUnloadingEnabled") ? TRI_TRUE_ROOTS : TRI_ROOTS_AND_TYPES,
        .precleans = tri_flag_bool(settings, "CMSPrecleaningEnabled"),
        .scavenges_before_remark = tri_flag_bool(settings, "CMSScavengeBeforeRemark"),
        .max_preclean_ns = tri_flag_size(settings, "CMSMaxAbortablePrecleanTime") * TRI_NS_PER_MS,
        .preclean_eden_words = tri_flag_size(settings, "CMSScheduleRemarkEdenSizeThreshold") / TRI_WORD_BYTES,
        .remark_eden_percent = tri_flag_size(settings, "CMSScheduleRemarkEdenPenetration"),
        .full_compacts = tri_flag_bool(settings, "UseCMSCompactAtFullCollection"),
        .sweeps_between_compactions = tri_flag_size(settings, "CMSFullGCsBeforeCompaction"),
    };
    cms->trigger = (struct cms_trigger){
        .initiating_percent = tri_cms_compute_initiating_percent(
            tri_flag_int(settings, "CMSInitiatingOccupancyFraction"),
            tri_flag_size(settings, "MinHeapFreeRatio"), tri_flag_size(settings, "CMSTriggerRatio")),
        .bootstrap_percent = tri_flag_size(settings, "CMSBootstrapOccupancy"),
        .occupancy_only = tri_flag_bool(settings, "UseCMSInitiatingOccupancyOnly"),
    };
    tri_cycle_set_check_interval(cms->heap, tri_flag_size(settings, "CMSWaitDuration") * TRI_NS_PER_MS);

    const bool uses_parnew = tri_flag_bool(settings, "UseParNewGC");
    const unsigned young_worker_count = uses_parnew ? worker_count : 1;
    return (struct tri_generations_config){
        .young_name = uses_parnew ? "ParNew" : "DefNew",
        .old_name = "CMS",
        .young_worker_count = young_worker_count,
        .old_worker_count = 1,
        .logs_worker_count = uses_parnew,
        .default_max_young_words = young_worker_count * YOUNG_WORDS_PER_WORKER,
    };
}
