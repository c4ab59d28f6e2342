/* Tests that every workload gives the Java implementation's results under every collector, and exits cleanly
 * when the heap is exhausted. */
#include "support/cli_harness.h"

/* The expected results, printed by scripts/hotspot. */
static const struct reference {
    const char *workload;
    unsigned threads;
    unsigned scale;
    const char *seed;
    unsigned length;
    json_int_t ops;
    json_int_t samples;
    const char *checksum;
} references[] = {
    {"trees", 1, 3, "1", 1, 8371132, 7168, "eca3859b66c8c97e"},
    {"trees", 2, 2, "7", 2, 16742264, 14336, "ac68d18a3dbd4bec"},
    {"trees", 8, 4, "18446744073709551615", 1, 33484528, 28672, "d2dcef8920629000"},
    {"window", 1, 3, "1", 1, 192000, 12000, "cc2fd38d966c0802"},
    {"window", 2, 2, "7", 2, 256000, 16000, "e1897848a391098b"},
    {"window", 8, 4, "18446744073709551615", 1, 256000, 16000, "6b231520b8f71dc9"},
    {"cache", 1, 3, "1", 1, 76800, 4800, "52aab3a841df181b"},
    {"cache", 2, 2, "7", 2, 102400, 6400, "0435b3dfd5809466"},
    {"cache", 8, 4, "18446744073709551615", 1, 102400, 6400, "8b729fbd7c8b02d2"},
    {"splay", 1, 3, "1", 1, 14400, 3600, "8007f1c9f8957606"},
    {"splay", 2, 2, "7", 2, 19200, 4800, "8c39a93bd7854763"},
    {"splay", 8, 4, "18446744073709551615", 1, 19200, 4800, "100c3619163e7ec5"},
    {"graph", 1, 3, "1", 1, 60000, 7500, "0de2d6befe77543a"},
    {"graph", 2, 2, "7", 2, 80000, 10000, "4facab50f377d88b"},
    {"graph", 8, 4, "18446744073709551615", 1, 80000, 10000, "a58e5f3ea90e4993"},
    {"fragment", 1, 3, "1", 1, 239301, 5481, "3616d5fa1511bf5b"},
    {"fragment", 2, 2, "7", 2, 319032, 7380, "f1f90a1edc5f3c78"},
    {"fragment", 8, 4, "18446744073709551615", 1, 318816, 7416, "c245622719ea3613"},
    {"idle", 1, 3, "1", 1, 49152000, 12000, "0565f365ccdfd2b9"},
    {"idle", 2, 2, "7", 2, 65536000, 16000, "4ebc18554cbf783b"},
    {"idle", 8, 4, "18446744073709551615", 1, 65536000, 16000, "4e3d125193297d04"},
};

/* With 64-bit slots, half of the default heap is too small for `trees`. */
static const char *get_heap_option(const struct tri_collector *collector) {
    if (!(collector->traits & TRI_COLLECTS))
        return "-Xmx3g";
    return sizeof(tri_slot) == 8 && (collector->traits & TRI_HALF_EMPTY) ? "-Xmx768m" : "";
}

static void expect_reference(const struct reference *reference, const struct tri_collector *collector) {
    const struct cli_result run =
        run_cli("run %s --collector %s --threads %u --scale %u --seed %s --length %u --json %s",
                reference->workload, collector->name, reference->threads, reference->scale, reference->seed,
                reference->length, get_heap_option(collector));
    json_t *const json = parse_cli_json(&run);
    cr_expect_str_eq(get_json_string(json, "checksum"), reference->checksum, "%s: %s", run.command, run.out);
    cr_expect_eq(get_json_number(json, "ops"), (double)reference->ops, "%s: %s", run.command, run.out);
    cr_expect_eq(get_json_number(json, "samples"), (double)reference->samples, "%s: %s", run.command,
                 run.out);
    json_decref(json);
}

static void expect_references(const char *workload) {
    size_t match_count = 0;
    for (size_t i = 0; i < TRI_COUNT(references); i++) {
        if (strcmp(references[i].workload, workload) != 0)
            continue;
        match_count++;
        for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++)
            expect_reference(&references[i], *collector);
    }
    cr_assert_gt(match_count, 0);
}

static void expect_out_of_memory(const char *workload, const struct tri_collector *collector,
                                 const char *options) {
    const struct cli_result run =
        run_cli("run %s --collector %s --json %s", workload, collector->name, options);
    expect_failure(&run, TRI_OUT_OF_MEMORY, "-Xmx");
}

TestSuite(workloads, .timeout = TRI_TEST_SECONDS);

Test(workloads, trees_matches_java) {
    expect_references("trees");
}

Test(workloads, window_matches_java) {
    expect_references("window");
}

Test(workloads, cache_matches_java) {
    expect_references("cache");
}

Test(workloads, splay_matches_java) {
    expect_references("splay");
}

Test(workloads, graph_matches_java) {
    expect_references("graph");
}

Test(workloads, fragment_matches_java) {
    expect_references("fragment");
}

Test(workloads, idle_matches_java) {
    expect_references("idle");
}

Test(workloads, an_oversized_live_set_terminates_every_thread) {
    static const char *const names[] = {"trees", "window", "cache", "splay", "graph", "fragment"};
    for (const struct tri_collector *const *collector = tri_collectors; *collector; collector++) {
        for (size_t i = 0; i < TRI_COUNT(names); i++) {
            expect_out_of_memory(names[i], *collector, "-Xmx8m");
            expect_out_of_memory(names[i], *collector, "-Xmx8m --threads 8");
        }
    }
}

/* At this scale window allocates 20 MiB in set-up, 210 MiB in warm-up and 630 MiB in the timed part. */
Test(workloads, memory_may_run_out_at_any_stage) {
    const struct tri_collector *const non_collecting = find_collector_with_traits(TRI_COLLECTS, 0);
    expect_out_of_memory("window", non_collecting, "--scale 10 --threads 8 -Xmx16m");
    expect_out_of_memory("window", non_collecting, "--scale 10 --threads 8 -Xmx128m");
    expect_out_of_memory("window", non_collecting, "--scale 10 --threads 8 -Xmx320m");
}
