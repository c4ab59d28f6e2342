/* Ends a test case when a check fails. The heap may be corrupt by then, so the process does not continue: it
 * fills a struct test_result, usually in memory that it shares with its parent, and exits. */
#ifndef STRESS_TEST_RESULT_H
#define STRESS_TEST_RESULT_H

#include "test_case.h"
#include "test_object.h"

/* What one thread was doing in a data race or a deadlock. */
struct thread_location {
    unsigned thread;
    const char *activity;
    uint32_t code_offset;
};

/* The details of a violation, from which the report is written. */
struct violation {
    const char *kind; /* One of the kinds that docs/stress.md lists. */
    object_id object; /* The affected object, or 0 if there is none. */
    object_id holder; /* With `slot`, the edge through which the violation was found. See format_slot_name. */
    uint32_t slot;
    bool is_about_slot_value; /* If set, the affected object is the expected value of that edge. */
    uintptr_t address;        /* If not 0, the affected object is the one that contains this address. */
    bool should_print_stack;
    size_t thread_count;
    struct thread_location threads[SIM_MAX_THREADS];
};

constexpr size_t MAX_GRAPH_BYTES = 32768;

struct test_result {
    /* TRI_OK until a failure; then TRI_VIOLATION, or TRI_BAD_INPUT if the test case could not be run. */
    enum tri_status status;
    char kind[32];
    char message[512];

    /* These three fields are meaningful only for a simulated run. */
    uint64_t step_count;
    uint64_t fingerprint;
    uint32_t completed_operations[MAX_ACTORS];

    /* These two fields are empty unless the report_policy asks for a report. */
    char report[8192];
    char graph[MAX_GRAPH_BYTES];
};

/* A report of a simulated run needs a trace, which slows the run, so it can be deferred to a replay. A run
 * with real threads cannot be replayed, so its report is always written. */
enum report_policy { REPORT_REAL_THREADS, REPORT_ALWAYS };

/* After this call, a failure or a crash fills `result` and calls `handler`, which must not return. */
void set_failure_handler(struct test_result *result, enum report_policy policy,
                         void (*handler)(const struct test_result *result));

/* Ends the test case with TRI_VIOLATION. Every violation passes through this function, so it suits a
 * breakpoint. */
[[noreturn]] void stress_fail(const struct violation *violation, const char *format, ...) TRI_PRINTF(2, 3);

/* Ends the test case with TRI_BAD_INPUT. */
[[noreturn]] void stress_reject(const char *format, ...) TRI_PRINTF(1, 2);

#endif
