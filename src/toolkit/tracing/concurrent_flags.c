/* The flags that all collectors with concurrent marking share. */
#include <tricolor/toolkit/marker.h>

static const struct tri_flag flags[] = {
    TRI_INT_FLAG("ConcGCThreads", 0, 0, 1024, "Workers of a concurrent cycle.",
                 .derived = "about a quarter of ParallelGCThreads", .alias = "ParallelCMSThreads",
                 .stress = {.low = 1, .high = 2, .counts_workers = true}),
    TRI_INT_FLAG("MarkStackSizeMax", 512 << 20, 1, INT32_MAX,
                 "Most entries on a worker's mark stack. Marking survives an overflow by rescanning.",
                 .stress = {.low = 1, .high = 16}),
    TRI_BOOL_FLAG("ExplicitGCInvokesConcurrent", false,
                  "An explicit collection is a concurrent cycle, which the caller waits for.",
                  .stress = {.low = 0, .high = 1}),
};

const struct tri_flag_table tri_concurrent_flags = {"Concurrent marking", flags, TRI_COUNT(flags)};
