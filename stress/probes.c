#include "probes.h"

#include "coverage.h"
#include "delay.h"
#include "test_result.h"

constexpr size_t MAX_PHASE_DEPTH = 8;

static struct {
    const char *fault; /* Null if no fault is injected. */
    uint32_t failure_injection_period;
    /* Used only in simulation; real threads use their thread-local generators. */
    struct tri_random failure_random;
    struct tri_listener listener;

    /* The concurrent phases in progress, in the order in which they began. Only the listener accesses them.
     */
    const struct tri_phase *concurrent_phases[MAX_PHASE_DEPTH];
    size_t concurrent_phase_count;

    uint64_t cycle_count; /* Changes only while the world is stopped. */
} probes;

void configure_probes(const struct test_case *test_case, const struct test_target *target) {
    probes = (typeof(probes)){.fault = target->fault[0] ? target->fault : nullptr,
                              .failure_injection_period = test_case->failure_injection_period,
                              .failure_random = tri_random_create_stream(test_case->plan.seed, 1)};
}

uint64_t get_cycle_count(void) {
    return probes.cycle_count;
}

void run_inspection(enum inspection_kind kind) {
    coverage_add(&coverage->inspection_count, 1);
    oracle_inspect_heap(kind);
}

/* ---- Probes ---- */

bool tri_probe_fault(const char *name) {
    if (!sim_is_available()) /* A sanitizer build lacks the hooks in sim/hooks.c, which otherwise inject the
                                delays. */
        maybe_inject_delay();
    return probes.fault && probes.fault[0] == name[0] && strcmp(probes.fault, name) == 0;
}

bool tri_probe_failpoint(void) {
    return probes.failure_injection_period &&
           tri_random_one_in(sim_is_running() ? &probes.failure_random : get_thread_random(),
                             probes.failure_injection_period);
}

void tri_probe_milestone(struct tri_heap *heap, enum tri_milestone milestone) {
    if (heap != current_test.heap)
        return;
    run_inspection(milestone == TRI_MARKING_BEGAN ? INSPECT_MARKING_BEGAN : INSPECT_MARKING_ENDED);
    probes.cycle_count += milestone == TRI_MARKING_ENDED;
}

/* ---- Events ---- */

static void handle_pause_event(const struct tri_event *event) {
    if (event->parent)
        return;
    __atomic_store_n(&current_test.pause_phase, event->phase, __ATOMIC_RELAXED);
    run_inspection(event->kind == TRI_EVENT_END && event->phase->is_complete
                       ? INSPECT_AFTER_COMPLETE_COLLECTION
                       : INSPECT_DEFAULT);
    if (event->kind == TRI_EVENT_END) {
        __atomic_store_n(&current_test.pause_phase, nullptr, __ATOMIC_RELAXED);
        probes.cycle_count += !(current_test.collector->traits & TRI_CONCURRENT);
    }
}

/* Phases on different threads need not end in reverse order, so an ending phase is removed from any index. */
static void handle_concurrent_event(const struct tri_event *event) {
    const struct tri_phase **const phases = probes.concurrent_phases;
    size_t count = probes.concurrent_phase_count;
    if (event->kind == TRI_EVENT_BEGIN && count < MAX_PHASE_DEPTH)
        phases[count++] = event->phase;
    for (size_t i = 0; event->kind == TRI_EVENT_END && i < count; i++)
        if (phases[i] == event->phase)
            memmove(&phases[i], &phases[i + 1],
                    (--count - i) * sizeof *phases); // NOLINT(bugprone-sizeof-expression)
    probes.concurrent_phase_count = count;
    __atomic_store_n(&current_test.concurrent_phase, count ? phases[count - 1] : nullptr, __ATOMIC_RELAXED);
    if (event->kind == TRI_EVENT_BEGIN)
        sim_wake(&current_test.concurrent_phase);
}

static void handle_event(void *, const struct tri_event *event) {
    if (event->kind == TRI_EVENT_VIOLATION)
        stress_fail(&(struct violation){.kind = "verification"}, "%s", event->text);
    if (event->kind > TRI_EVENT_END || event->span == TRI_SPAN_SAFEPOINT || event->span == TRI_SPAN_STEP)
        return;
    if (event->kind == TRI_EVENT_BEGIN)
        coverage_record_phase(event->phase, event->span == TRI_SPAN_CONCURRENT);
    if (event->span == TRI_SPAN_PAUSE)
        handle_pause_event(event);
    else if (event->span == TRI_SPAN_CONCURRENT)
        handle_concurrent_event(event);
}

void add_heap_listener(struct tri_heap *heap) {
    probes.listener = (struct tri_listener){.hear = handle_event};
    tri_heap_listen(heap, &probes.listener);
}
