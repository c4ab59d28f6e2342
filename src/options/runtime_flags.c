/* The flags that every heap has, whatever its collector. */
#include "options/catalog.h"

#include "telemetry/log_spec.h"

#define TEXT_FLAG(flag, ...) {.name = (flag), .type = TRI_FLAG_TEXT, .help = __VA_ARGS__}
#define REAL_PERCENT_FLAG(flag, ...) {.name = (flag), .type = TRI_FLAG_REAL, .max = 100, .help = __VA_ARGS__}
#define TABLE(heading, rows) {.title = (heading), .flags = (rows), .count = TRI_COUNT(rows)}

static const struct tri_flag heap_size[] = {
    TRI_SIZE_FLAG("MaxHeapSize", 0, "The maximum heap size. -Xmx also sets it.",
                  .derived = "MaxRAMPercentage of MaxRAM"),
    TRI_SIZE_FLAG("InitialHeapSize", 0, "The initial heap size. -Xms also sets it.",
                  .derived = "InitialRAMPercentage of MaxRAM, at least 8m"),
    TRI_SIZE_FLAG("MinHeapSize", 0, "The minimum size to which the heap may shrink. -Xms also sets it.",
                  .derived = "8m, at most InitialHeapSize"),
    TRI_SIZE_FLAG("MaxRAM", 0, "The memory size from which the default heap sizes are computed.",
                  .derived = "the physical memory, or the cgroup's limit if lower"),
    REAL_PERCENT_FLAG("MaxRAMPercentage", "The default MaxHeapSize, as a percentage of MaxRAM.",
                      .derived = "100 / MaxRAMFraction"),
    REAL_PERCENT_FLAG("MinRAMPercentage",
                      "Used instead of MaxRAMPercentage if this percentage of MaxRAM is under 125m.",
                      .derived = "100 / MinRAMFraction"),
    REAL_PERCENT_FLAG("InitialRAMPercentage", "The default InitialHeapSize, as a percentage of MaxRAM.",
                      .derived = "100 / InitialRAMFraction"),
    TRI_INT_FLAG("MaxRAMFraction", 4, 1, INT64_MAX, "MaxRAMPercentage expressed as a divisor of MaxRAM.",
                 .alias = "DefaultMaxRAMFraction"),
    TRI_INT_FLAG("MinRAMFraction", 2, 1, INT64_MAX, "MinRAMPercentage expressed as a divisor of MaxRAM."),
    TRI_INT_FLAG("InitialRAMFraction", 64, 1, INT64_MAX,
                 "InitialRAMPercentage expressed as a divisor of MaxRAM."),
};

static const struct tri_flag runtime[] = {
    TEXT_FLAG("Collector", "The name of the collector to use.", .derived = "the default collector"),
    TRI_INT_FLAG("ParallelGCThreads", 0, 1, 1024, "The number of GC worker threads in a pause.",
                 .derived = "one per CPU up to 8, plus 5/8 per further CPU; 1 if MaxHeapSize is under 1m"),
    TRI_INT_FLAG("ActiveProcessorCount", -1, -1, 1024,
                 "The CPU count from which defaults are computed. If it is less than 1, the count comes from "
                 "the affinity mask and the cgroup's quota."),
    TRI_BOOL_FLAG("UseTLAB", true, "Allocate from thread-local allocation buffers (TLABs).",
                  .stress = {.low = 0, .high = 1}),
    TRI_BOOL_FLAG("ResizeTLAB", true, "Adapt each thread's TLAB size to its allocation rate.",
                  .stress = {.low = 0, .high = 1}),
    TRI_SIZE_FLAG("TLABSize", 0, "The initial TLAB size, at least 2k. 0 selects the size automatically."),
    TRI_INT_FLAG("TLABRefillWasteFraction", 64, 1, INT32_MAX,
                 "A TLAB may be retired when its free space is at most its size divided by this value.",
                 .stress = {.low = 1, .high = 64}),
    TRI_INT_FLAG("TLABWasteTargetPercent", 1, 1, 100,
                 "The percentage of eden that may be unused in TLABs when a collection starts.",
                 .stress = {.low = 1, .high = 25}),
    TRI_BOOL_FLAG("AlwaysPreTouch", false, "Touch the heap's pages as they are committed."),
    TRI_BOOL_FLAG("UseTransparentHugePages", false, "Request transparent huge pages from the kernel."),
    TRI_BOOL_FLAG("DisableExplicitGC", false, "Ignore the program's requests for a collection."),
    TRI_BOOL_FLAG("UseGCOverheadLimit", true,
                  "Fail an allocation when the live data keeps growing although full collections free less "
                  "than 1% of the heap. Under parallel, also after five consecutive full collections that "
                  "violate both GCTimeLimit and GCHeapFreeLimit."),
    TRI_INT_FLAG("MaxThreadRoots", 4194304, 16, INT64_C(1) << 30,
                 "The capacity of each thread's root stack, in roots. Not a HotSpot flag."),
    TRI_BOOL_FLAG("KeepPhaseStatistics", true,
                  "Record a histogram of each phase's durations. Not a HotSpot flag."),
    TRI_BOOL_FLAG(
        "UsePerfData", false,
        "Maintain the PerfData file through which jstat monitors the heap. `tricolor run` turns it on."),
    TRI_BOOL_FLAG("PerfDisableSharedMem", false, "Do not create the PerfData file, even with UsePerfData."),
    TRI_INT_FLAG("PerfDataSamplingInterval", 50, 1, INT32_MAX,
                 "The interval between updates of the PerfData file, in milliseconds."),
    TRI_BOOL_FLAG("CollectGarbage", true,
                  "If off, the collector's barriers run but no collection does, so -Xmx must cover the "
                  "program's total allocation. Not a HotSpot flag."),
    TRI_BOOL_FLAG("MeasureFloatingGarbage", false,
                  "Measure the garbage that each concurrent marking retains. This adds a trace of the heap "
                  "to the remark pause. Not a HotSpot flag."),
    TRI_BOOL_FLAG("VerifyBeforeGC", false, "Verify the heap before each pause.", .lock = TRI_FLAG_DIAGNOSTIC),
    TRI_BOOL_FLAG("VerifyAfterGC", false, "Verify the heap after each pause.", .lock = TRI_FLAG_DIAGNOSTIC),
};

static const struct tri_flag life_cycle[] = {
    TRI_INT_FLAG("SoftRefLRUPolicyMSPerMB", 1000, 0, INT32_MAX,
                 "A soft reference keeps its referent alive after its last access for this many milliseconds "
                 "per free MiB of the heap.",
                 .stress = {.low = 0, .high = 1000}),
    TRI_SIZE_FLAG("MetaspaceSize", 21 * TRI_MIB, "The metaspace occupancy that first triggers a collection.",
                  .stress = {.low = 0, .high = 4096}),
    TRI_SIZE_FLAG("MaxMetaspaceSize", 0, "The maximum metaspace that types may use. 0 means no limit."),
    TRI_BOOL_FLAG("ClassUnloading", true,
                  "Unload the types of unreachable loaders. -Xnoclassgc turns it off."),
    TRI_SIZE_FLAG(
        "MaxPinnedSize", 0,
        "The capacity of the space for pinned objects, in addition to MaxHeapSize. Not a HotSpot flag.",
        .derived = "a quarter of MaxHeapSize"),
    TRI_BOOL_FLAG("DoEscapeAnalysis", true, "Allocate scoped objects outside the heap.",
                  .stress = {.low = 0, .high = 1}),
};

static const struct tri_flag option_handling[] = {
    TRI_BOOL_FLAG("PrintFlagsFinal", false,
                  "Print each flag's final value and its origin at startup, then continue."),
    TRI_BOOL_FLAG("IgnoreUnrecognizedVMOptions", false,
                  "Skip options that no JVM has, whether they come before or after this flag."),
    TRI_BOOL_FLAG("UnlockDiagnosticVMOptions", false, "Allow diagnostic flags after this one."),
    TRI_BOOL_FLAG("UnlockExperimentalVMOptions", false, "Allow experimental flags after this one."),
    TEXT_FLAG("VMOptionsFile", "A file of options, which are inserted at the position of this flag."),
    TEXT_FLAG("Flags", "A file of flags without their -XX: prefix. All other options override it."),
};

static const struct tri_flag jdk8_logging[] = {
    TRI_BOOL_FLAG("PrintGC", false, "Enable the log selector gc. -verbose:gc also sets it."),
    TRI_BOOL_FLAG("PrintGCDetails", false,
                  "Enable the log selector gc*, which matches every tag set that contains gc."),
    TRI_BOOL_FLAG("PrintTenuringDistribution", false, "Enable the log selector gc+age=trace."),
    TRI_BOOL_FLAG("PrintPromotionFailure", false, "Enable the log selector gc+promotion=debug."),
    TRI_BOOL_FLAG("PrintGCApplicationStoppedTime", false, "Enable the log selector safepoint."),
    TRI_BOOL_FLAG("PrintGCApplicationConcurrentTime", false, "Enable the log selector safepoint."),
    TRI_BOOL_FLAG("PrintGCDateStamps", false,
                  "Prefix the lines that these flags enable with the date instead of the uptime."),
    TRI_BOOL_FLAG("PrintGCTimeStamps", false,
                  "Print the uptime in addition to the date. -Xloggc implies it."),
    TRI_BOOL_FLAG("UseGCLogFileRotation", false, "Rotate the -Xloggc file when it reaches GCLogFileSize."),
    TRI_INT_FLAG("NumberOfGCLogFiles", 5, 0, TRI_MAX_LOG_FILES,
                 "The number of archived log files that rotation keeps."),
    TRI_SIZE_FLAG("GCLogFileSize", 20 * TRI_MIB, "The size at which the log file is rotated."),
};

const struct tri_flag_table tri_heap_size_flags = TABLE("Heap size", heap_size);

const struct tri_flag_table *const tri_runtime_flags[] = {
    &tri_heap_size_flags,
    &(const struct tri_flag_table)TABLE("Runtime", runtime),
    &(const struct tri_flag_table)TABLE("Life cycle", life_cycle),
    &(const struct tri_flag_table)TABLE("Option handling", option_handling),
    &(const struct tri_flag_table)TABLE("JDK 8 logging", jdk8_logging),
    nullptr,
};
