/* `tricolor-soak` runs rounds on one heap until a time or round limit, and then checks for memory growth. */
#include "soak.h"
#include "trend.h"

#include "common/arguments.h"
#include "util/text.h"

#include <inttypes.h>

/* The upper bound of --milliseconds and --rounds. */
static constexpr uint64_t MAX_LENGTH = 1'000'000'000;

/* The tolerances allow for a GC worker's vectors, which retain up to 256 KiB each and may first grow late in
 * the run. */
static const struct {
    const char *name;
    double tolerance_bytes;
} gauges[GAUGE_COUNT] = {
    [RESIDENT_WHEN_FULL] = {"resident, heap full", TRI_MIB},
    [RESIDENT_WHEN_EMPTY] = {"resident, heap empty", TRI_MIB},
    [HEAP_WHEN_EMPTY] = {"used in the empty heap", 16 * TRI_KIB},
    [METADATA_WHEN_EMPTY] = {"metadata, heap empty", 512 * TRI_KIB},
};

struct settings {
    uint64_t seed;
    uint64_t duration_ms;
    uint64_t max_rounds; /* If nonzero, overrides `duration_ms`. */
};

/* The fixture aborts on an invalid option, so this function validates the options first, on a temporary
 * heap. */
static bool check_options(struct soak *soak, size_t option_count, struct tri_error *error) {
    if (!soak->collector)
        return tri_fail(error, TRI_BAD_INPUT,
                        "usage: tricolor-soak --collector NAME [--milliseconds N | --rounds N] [--seed N] "
                        "[--verify] [JVM-STYLE OPTIONS]");
    struct tri_options *const options = tri_options_new(error);
    struct tri_heap *heap = nullptr;
    if (options && tri_options_add(options, option_count, soak->options, error) &&
        tri_options_select(options, soak->collector, error) &&
        (!tri_options_size_heap(options) ||
         tri_fail(error, TRI_BAD_INPUT,
                  "the soak test uses a fixed heap size; remove the heap size options")) &&
        tri_options_set(options, "MaxHeapSize", 32 * TRI_MIB, error)) {
        tri_options_silence(options);
        heap = tri_heap_create_with(options, error);
    }
    tri_options_free(options);
    if (heap) {
        soak->collector = tri_heap_info(heap).collector; /* The option may be in another case. */
        tri_heap_destroy(heap);
    }
    return heap != nullptr;
}

static bool check_memory_growth(const struct trend trends[GAUGE_COUNT], struct tri_error *error) {
    bool is_steady = true;
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        const struct growth growth = trend_estimate_growth(trends[gauge], gauges[gauge].tolerance_bytes);
        if (growth.verdict == TOO_FEW_SAMPLES) {
            puts("  too few rounds to tell whether memory grows");
            break;
        }
        printf("  %-24s%8.0f KiB early,%8.0f KiB late%s\n", gauges[gauge].name, growth.early_median / TRI_KIB,
               growth.late_median / TRI_KIB, growth.verdict == GROWING ? "  GROWING" : "");
        is_steady = is_steady && growth.verdict == STEADY;
    }
    return is_steady || tri_fail(error, TRI_VIOLATION, "memory has grown");
}

static bool run_rounds(struct soak *soak, const struct settings *settings, struct tri_error *error) {
    struct trend trends[GAUGE_COUNT] = {};
    soak_open(soak);
    const uint64_t start_ns = tri_now_ns();
    uint64_t round_count = 0;
    double progress = 0;
    while (progress < 1) {
        size_t samples_bytes[GAUGE_COUNT];
        soak_run_round(soak, tri_random_create_stream(settings->seed, round_count++), samples_bytes);
        progress = settings->max_rounds
                       ? (double)round_count / (double)settings->max_rounds
                       : (double)(tri_now_ns() - start_ns) / (double)(settings->duration_ms * TRI_NS_PER_MS);
        for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
            trend_add_sample(&trends[gauge], progress, (double)samples_bytes[gauge]);
            tri_log(soak->fixture->heap, tri_make_null_gc_id(), TRI_LOG_INFO, "gc",
                    "Round %" PRIu64 ": %s: %zuK", round_count, gauges[gauge].name,
                    samples_bytes[gauge] / TRI_KIB);
        }
    }
    fixture_close(soak->fixture);
    printf("%s: %" PRIu64 " rounds, %" PRIu64 " collections, %" PRIu64 " attachments, nothing lost\n",
           soak->collector, round_count, soak->collection_count, soak->attach_count);
    return check_memory_growth(trends, error);
}

int main(int, char **argv) {

    struct soak soak = {};
    struct settings settings = {.seed = 1, .duration_ms = 10000};
    struct tri_strings jvm_options = {};
    const struct argument arguments[] = {
        {"--collector", .text = &soak.collector},
        {"--milliseconds", .integer = &settings.duration_ms, .min = 1, .max = MAX_LENGTH},
        {"--rounds", .integer = &settings.max_rounds, .min = 1, .max = MAX_LENGTH},
        {"--seed", .integer = &settings.seed, .max = UINT64_MAX},
        {"--verify", .flag = &soak.verifies_pauses},
        {.list = &jvm_options},
    };
    struct tri_error error;
    bool passed = parse_arguments((const char *const *)argv + 1, arguments, nullptr, &error);
    soak.options = tri_strings_get_items(&jvm_options);
    passed =
        passed && check_options(&soak, jvm_options.count, &error) && run_rounds(&soak, &settings, &error);
    tri_strings_free(&jvm_options);
    if (passed)
        return TRI_OK;
    fflush(stdout);
    fprintf(stderr, "tricolor-soak: %s\n", error.message);
    return (int)error.status;
}
