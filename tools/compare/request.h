/* Converts the command line of `tricolor compare` to a plan. */
#ifndef TRICOLOR_COMPARE_REQUEST_H
#define TRICOLOR_COMPARE_REQUEST_H

#include "plan.h"

#include "util/text.h"
#include "workloads/driver.h"

/* The prefix of the only argument of a configuration from --collectors. */
#define COLLECTOR_ARGUMENT_PREFIX "--collector="

enum request_list {
    REQUEST_OPTIONS, /* JVM-style options for every run. */
    REQUEST_COLLECTORS,
    REQUEST_CONFIGS,
    REQUEST_FLAGS,
    REQUEST_WORKLOADS,
    REQUEST_PROFILES,
    REQUEST_HEAPS,
    REQUEST_THREADS,
    REQUEST_RATES,
    REQUEST_WORKERS,
    REQUEST_LIST_COUNT
};

struct request {
    struct tri_strings lists[REQUEST_LIST_COUNT]; /* The unparsed values of the repeatable options. */
    uint64_t scale;
    uint64_t length;
    uint64_t seed;
    uint64_t round_count;
    uint64_t warmup_count;
    uint64_t timeout_s;
};

void free_request(struct request *request);

/* The plan refers to the user's original input files; see copy_plan_inputs. */
[[nodiscard]] bool build_plan(struct arena *arena, const struct request *request, struct plan *plan,
                              struct tri_error *error);

/* Names appear in tables and JSON, so they must be non-empty UTF-8 without control characters. `option` is
 * for the error message. */
[[nodiscard]] bool validate_name(const char *option, const char *name, struct tri_error *error);

constexpr uint64_t REQUEST_MAX_WARMUPS = 100;
constexpr uint64_t REQUEST_MAX_TIMEOUT_S = 10'000'000;

/* Expands to the `struct argument` entries that fill `request`. The seed is at most INT64_MAX because
 * Jansson's integers are signed. */
// clang-format off
#define REQUEST_ARGUMENTS(request) \
    {"--collectors", .list = &(request).lists[REQUEST_COLLECTORS]}, \
    {"--config", .list = &(request).lists[REQUEST_CONFIGS]}, \
    {"--flag", .list = &(request).lists[REQUEST_FLAGS]}, \
    {"--workloads", .list = &(request).lists[REQUEST_WORKLOADS]}, \
    {"--profiles", .list = &(request).lists[REQUEST_PROFILES]}, \
    {"--heaps", .list = &(request).lists[REQUEST_HEAPS]}, \
    {"--threads", .list = &(request).lists[REQUEST_THREADS]}, \
    {"--rates", .list = &(request).lists[REQUEST_RATES]}, \
    {"--workers", .list = &(request).lists[REQUEST_WORKERS]}, \
    {"--scale", .integer = &(request).scale, .min = 1, .max = WORKLOAD_MAX_SCALE}, \
    {"--length", .integer = &(request).length, .min = 1, .max = WORKLOAD_MAX_LENGTH}, \
    {"--seed", .integer = &(request).seed, .max = INT64_MAX}, \
    {"--runs", .integer = &(request).round_count, .min = 1, .max = PLAN_MAX_ROUNDS}, \
    {"--warmup", .integer = &(request).warmup_count, .max = REQUEST_MAX_WARMUPS}, \
    {"--timeout", .integer = &(request).timeout_s, .max = REQUEST_MAX_TIMEOUT_S}
// clang-format on

#endif
