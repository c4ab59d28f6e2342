/* Runs one workload on a C allocator, and prints the JSON line of scripts/hotspot. */
#include "plain.h"

#include "common/arguments.h"
#include "util/text.h"

#include <tricolor/platform.h>

#include <inttypes.h>

static const struct workload {
    const char *name;
    uint64_t standard_heap_mib;
    workload_fn *run;
} workloads[] = {
    {"trees", 384, run_trees}, {"window", 576, run_window}, {"cache", 832, run_cache},
    {"splay", 288, run_splay}, {"graph", 320, run_graph},   {"fragment", 288, run_fragment},
};

struct request {
    const struct workload *workload;
    struct plan plan;
    uint64_t heap_mib;
};

static const struct workload *find_workload(const char *name, struct tri_error *error) {
    for (size_t i = 0; i < TRI_COUNT(workloads); i++)
        if (tri_is_same_string(workloads[i].name, name))
            return &workloads[i];
    tri_fail(error, TRI_BAD_INPUT, "name a workload: trees, window, cache, splay, graph or fragment");
    return nullptr;
}

static bool parse_request(const char *const *words, struct request *request, struct tri_error *error) {
    struct plan *const plan = &request->plan;
    struct tri_strings jvm_options = {};
    const char *name = nullptr;
    const struct argument arguments[] = {
        {"workload", .text = &name},
        {"--threads", .integer = &plan->threads, .min = 1, .max = MAX_THREADS},
        {"--scale", .integer = &plan->scale, .min = 1, .max = 10000},
        {"--seed", .integer = &plan->seed, .max = UINT64_MAX},
        {"--length", .integer = &plan->length, .min = 1, .max = 1000000},
        {"--heap-mib", .integer = &request->heap_mib, .min = 1, .max = tri_machine().memory_bytes / TRI_MIB},
        {.list = &jvm_options},
    };
    if (!parse_arguments(words, arguments, nullptr, error))
        return false;
    if (jvm_options.count)
        return tri_fail(error, TRI_BAD_INPUT, "'%s' is an option for a JVM", jvm_options.items[0]);
    request->workload = find_workload(name, error);
    if (request->workload && !request->heap_mib)
        request->heap_mib = request->workload->standard_heap_mib * plan->scale / 100 +
                            (plan->scale < 100 ? 32 * plan->threads : 0);
    return request->workload;
}

static void print_count(const char *key, uint64_t count) {
    printf(",\"%s\":%" PRIu64, key, count);
}

static void print_amount(const char *key, uint64_t amount, double unit) {
    printf(",\"%s\":%.3f", key, (double)amount / unit);
}

static void print_result(const struct request *request, const struct result *result) {
    static const struct {
        const char *key;
        unsigned parts_per_10000;
    } ranks[] = {
        {"p50_us", 5000}, {"p99_us", 9900}, {"p999_us", 9990}, {"p9999_us", 9999}, {"max_us", 10000}};
    const struct stats *const threads = &result->threads;
    printf("{\"workload\":\"%s\",\"collector\":\"%s\",\"checksum\":\"%016" PRIx64 "\"",
           request->workload->name, allocator_name, result->checksum);
    print_count("threads", request->plan.threads);
    print_count("scale", request->plan.scale);
    print_count("seed", request->plan.seed);
    print_count("length", request->plan.length);
    print_amount("wall_ms", result->end_ns - result->start_ns, 1e6);
    print_count("ops", threads->ops);
    print_count("samples", threads->latency.count);
    for (size_t i = 0; i < TRI_COUNT(ranks); i++)
        print_amount(ranks[i].key, tri_histogram_percentile_ns(&threads->latency, ranks[i].parts_per_10000),
                     1e3);
    print_amount("stalled_ms", threads->stalled_ns, 1e6);
    print_amount("cpu_ms", result->cpu_ns, 1e6);
    print_amount("mutator_cpu_ms", threads->cpu_ns, 1e6);
    print_count("start_ns", result->start_ns);
    print_count("end_ns", result->end_ns);
    print_count("heap_mib", request->heap_mib);
    print_amount("max_rss_mib", tri_process_usage().peak_resident_bytes, TRI_MIB);
    print_count("pauses", result->pauses.count);
    print_amount("pause_total_ms", result->pauses.total_ns, 1e6);
    print_amount("pause_max_ms", result->pauses.max_ns, 1e6);
    puts("}");
}

static bool run_command_line(const char *const *words, struct tri_error *error) {
    struct request request = {.plan = {.threads = 1, .scale = 100, .seed = 1, .length = 1}};
    struct result result = {};
    if (!parse_request(words, &request, error))
        return false;
    allocator_start(request.heap_mib * TRI_MIB);
    run_thread_group(request.workload->run, request.plan, &result);
    if (allocator_get_leaked_bytes())
        return tri_fail(error, TRI_VIOLATION, "%" PRId64 " bytes were never freed",
                        allocator_get_leaked_bytes());
    print_result(&request, &result);
    return true;
}

int main(int, char **words) {
    struct tri_error error;
    if (run_command_line((const char *const *)words + 1, &error))
        return TRI_OK;
    fprintf(stderr, "%s: %s\n", allocator_name, error.message);
    return (int)error.status;
}
