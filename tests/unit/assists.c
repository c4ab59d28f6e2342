/* Tests how the time that mutators spend on GC work counts as stalls and as the collector's CPU time. */
#include "support/each_collector.h"

#include <time.h>

TestSuite(assists, .timeout = TRI_TEST_SECONDS);

static constexpr uint64_t WORK_NS = 5 * TRI_NS_PER_MS;

/* Assists are measured from a recent reading of the CPU clock, and short ones are reported in batches. */
static constexpr uint64_t TOLERANCE_NS = 250'000;

static uint64_t get_gc_cpu_ns(struct tri_heap *heap) {
    static struct tri_statistics statistics;
    tri_heap_statistics(heap, &statistics);
    size_t i = 0;
    while (strcmp(statistics.readings[i].counter->name, "mutator-gc-cpu") != 0)
        i++;
    return statistics.readings[i].value;
}

static void consume_cpu(uint64_t duration_ns) {
    for (const uint64_t end_ns = tri_thread_cpu_ns() + duration_ns; tri_thread_cpu_ns() < end_ns;)
        continue;
}

static void sleep_for(uint64_t duration_ns) {
    nanosleep(&(struct timespec){.tv_nsec = (long)duration_ns}, nullptr);
}

Test(assists, only_the_cpu_time_within_an_assist_counts) {
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    consume_cpu(WORK_NS);
    sleep_for(WORK_NS);
    const uint64_t start_cpu_ns = tri_thread_cpu_ns();
    const uint64_t start_ns = tri_begin_assist();
    consume_cpu(WORK_NS);
    sleep_for(WORK_NS);
    tri_report_assist(fixture->heap, "test", start_ns);
    const uint64_t cpu_ns = tri_thread_cpu_ns() - start_cpu_ns;
    cr_expect_geq(get_gc_cpu_ns(fixture->heap), WORK_NS - TOLERANCE_NS);
    cr_expect_leq(get_gc_cpu_ns(fixture->heap), cpu_ns);
    fixture_close(fixture);
}

/* A listener must not call into its own heap, so this one reports to `other_heap`. */
static void assist_at_safepoint(void *other_heap, const struct tri_event *event) {
    if (event->kind != TRI_EVENT_BEGIN || event->span != TRI_SPAN_SAFEPOINT)
        return;
    const uint64_t start_ns = tri_begin_assist();
    consume_cpu(WORK_NS);
    tri_report_assist(other_heap, "test", start_ns);
}

Test(assists, an_assist_within_a_collection_counts_once) {
    struct fixture *const other = fixture_open("epsilon", TRI_MIB, "");
    struct fixture *const fixture = fixture_open("semispace", TRI_MIB, "");
    struct tri_listener listener = {.hear = assist_at_safepoint, .context = other->heap};
    tri_heap_listen(fixture->heap, &listener);
    const uint64_t start_cpu_ns = tri_thread_cpu_ns();
    tri_collect(fixture->m);
    const uint64_t cpu_ns = tri_thread_cpu_ns() - start_cpu_ns;
    const uint64_t counted_ns = get_gc_cpu_ns(fixture->heap) + get_gc_cpu_ns(other->heap);
    cr_expect_geq(counted_ns, WORK_NS);
    cr_expect_leq(counted_ns, cpu_ns);
    fixture_close(fixture);
    fixture_close(other);
}

struct stall_totals {
    uint64_t event_count;
    uint64_t total_ns;
};

static void add_stall(void *context, const struct tri_event *event) {
    struct stall_totals *const totals = context;
    if (event->kind == TRI_EVENT_STALL) {
        totals->event_count++;
        totals->total_ns += event->time_ns - event->start_ns;
    }
}

Test(assists, short_assists_are_reported_in_batches) {
    constexpr uint64_t ASSIST_NS = 500;
    struct fixture *const fixture = fixture_open("epsilon", TRI_MIB, "");
    struct stall_totals totals = {};
    struct tri_listener listener = {.hear = add_stall, .context = &totals};
    tri_heap_listen(fixture->heap, &listener);
    const uint64_t first_ns = tri_now_ns();
    for (uint64_t i = 0; i < WORK_NS / ASSIST_NS; i++) {
        const uint64_t start_ns = tri_begin_assist();
        while (tri_now_ns() < start_ns + ASSIST_NS)
            continue;
        tri_report_assist(fixture->heap, "test", start_ns);
    }
    const uint64_t elapsed_ns = tri_now_ns() - first_ns;
    cr_expect_geq(totals.total_ns, WORK_NS - TOLERANCE_NS);
    cr_expect_leq(totals.total_ns, elapsed_ns);
    cr_expect_leq(totals.event_count, elapsed_ns / 10'000);
    fixture_close(fixture);
}
