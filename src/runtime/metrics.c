#include "platform/thread_account.h"
#include "runtime/heap.h"
#include "runtime/memory.h"
#include "runtime/verify.h"

#include <inttypes.h>

/* There may be very many shorter stalls, so they are summed and reported in batches of at least this length.
 */
static constexpr uint64_t MIN_STALL_NS = 10'000;

/* A longer interval between a thread's batches gives fewer events, but displaces each short stall further. */
static constexpr uint64_t MIN_BATCH_INTERVAL_NS = 100'000;

/* Reading a thread's CPU clock is a system call. Reusing a reading for longer saves calls, but can subtract
 * more of the thread's earlier waiting from an assist's CPU time. */
static constexpr uint64_t MAX_CPU_READING_AGE_NS = 200'000;

/* A sampled assist that took longer was interrupted, so only this much of it is extrapolated to others. */
static constexpr uint64_t MAX_EXTRAPOLATED_NS = 1'000;

const struct tri_counter TRI_COPIED = {"copied", "bytes",
                                       "Objects that were moved by copying or compaction."};
const struct tri_counter TRI_PROMOTED = {"promoted", "bytes",
                                         "Young objects that became old in a young collection."};
const struct tri_counter TRI_BARRIER_SLOW_PATHS = {"barrier-slow-paths", "calls",
                                                   "Calls of a barrier's slow path."};
static const struct tri_counter ALLOCATED = {"allocated", "bytes",
                                             "Allocated objects, accurate to one TLAB for each thread."};
static const struct tri_counter MUTATOR_GC_CPU = {
    "mutator-gc-cpu", "ns", "CPU time that mutator threads spent running pauses and assists."};
static const struct tri_counter FLOATING_GARBAGE = {
    "floating-garbage", "bytes",
    "The maximum of marked but unreachable objects after a concurrent marking. Only with "
    "-XX:+MeasureFloatingGarbage."};
static const struct tri_counter FRAGMENTATION = {"fragmentation", "bytes",
                                                 "The maximum of free memory between objects after a pause."};
static const struct tri_counter METADATA = {"metadata", "bytes",
                                            "Resident side tables, buffers and work lists, at the end."};

const struct tri_counter *const tri_common_counters[] = {
    &ALLOCATED, &TRI_PROMOTED,   &TRI_COPIED, &TRI_BARRIER_SLOW_PATHS, &FLOATING_GARBAGE, &FRAGMENTATION,
    &METADATA,  &MUTATOR_GC_CPU, nullptr};

bool tri_metrics_init(struct tri_heap *heap, struct tri_error *error) {
    struct tri_metrics *const metrics = &heap->metrics;
    const struct tri_counter *const *const lists[] = {tri_common_counters, heap->collector->counters};
    metrics->measures_floating_garbage = tri_flag_bool(heap->settings, "MeasureFloatingGarbage");
    for (size_t i = 0; i < TRI_COUNT(lists); i++)
        for (const struct tri_counter *const *counter = lists[i]; counter && *counter; counter++) {
            if (metrics->counter_count == TRI_MAX_COUNTERS)
                return tri_fail(
                    error, TRI_BAD_INPUT,
                    "the collector %s has too many counters; the limit is %d, including the common counters",
                    heap->collector->name, TRI_MAX_COUNTERS);
            metrics->counters[metrics->counter_count++].counter = *counter;
        }
    return true;
}

static uint64_t *find_counter_value(struct tri_heap *heap, const struct tri_counter *counter) {
    struct tri_reading *entry = heap->metrics.counters;
    for (const struct tri_reading *const end = entry + heap->metrics.counter_count; entry->counter != counter;
         entry++)
        TRI_CHECK(entry + 1 < end, "the counter '%s' is not in the collector's descriptor", counter->name);
    return &entry->value;
}

void tri_count(struct tri_heap *heap, const struct tri_counter *counter, uint64_t amount) {
    if (heap->phase_statistics)
        __atomic_fetch_add(find_counter_value(heap, counter), amount, __ATOMIC_RELAXED);
}

/* The load and the store need not be one atomic operation, because only a pause calls this. */
static void record_maximum(struct tri_heap *heap, const struct tri_counter *counter, uint64_t value) {
    if (value > __atomic_load_n(find_counter_value(heap, counter), __ATOMIC_RELAXED))
        __atomic_store_n(find_counter_value(heap, counter), value, __ATOMIC_RELAXED);
}

void tri_metrics_read(struct tri_heap *heap, struct tri_statistics *statistics) {
    const struct tri_metrics *const metrics = &heap->metrics;
    for (const struct tri_reading *entry = metrics->counters;
         entry < metrics->counters + metrics->counter_count; entry++) {
        uint64_t value = __atomic_load_n(&entry->value, __ATOMIC_RELAXED);
        if (entry->counter == &ALLOCATED) {
            const uint64_t reset_words =
                __atomic_load_n(&metrics->allocated_words_at_reset, __ATOMIC_RELAXED);
            value = tri_saturating_sub(tri_get_mutator_statistics(heap).allocated_words, reset_words) *
                    TRI_WORD_BYTES;
        } else if (entry->counter == &METADATA) {
            value = tri_arena_get_used_bytes(heap->arena) + tri_count_resident_table_bytes(heap);
        }
        if (entry->counter != &FLOATING_GARBAGE || metrics->measures_floating_garbage)
            statistics->readings[statistics->reading_count++] = (struct tri_reading){entry->counter, value};
    }
}

void tri_metrics_reset(struct tri_heap *heap) {
    for (size_t i = 0; i < heap->metrics.counter_count; i++)
        __atomic_store_n(&heap->metrics.counters[i].value, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&heap->metrics.allocated_words_at_reset,
                     tri_get_mutator_statistics(heap).allocated_words, __ATOMIC_RELAXED);
}

/* ---- Pauses ---- */

static void snapshot_and_emit_occupancy(struct tri_heap *heap, struct tri_survey *snapshot) {
    const bool has_listener = tri_stream_has_detail_listener(&heap->stream);
    /* The pauses of a concurrent, non-generational collector only start and end concurrent phases. They do
     * not change the address map, and computing one would take longer than they do. */
    const bool has_short_pauses =
        (heap->collector->traits & (TRI_CONCURRENT | TRI_GENERATIONAL)) == TRI_CONCURRENT;
    tri_snapshot_occupancy(heap, snapshot, has_listener && !has_short_pauses);
    if (has_listener)
        tri_stream_emit(&heap->stream, &(struct tri_event){.kind = TRI_EVENT_SURVEY,
                                                           .time_ns = tri_now_ns(),
                                                           .gc = heap->pause.gc,
                                                           .survey = snapshot});
}

void tri_metrics_begin_pause(struct tri_heap *heap) {
    struct tri_survey snapshot;
    if (tri_stream_has_detail_listener(&heap->stream))
        snapshot_and_emit_occupancy(heap, &snapshot);
}

void tri_metrics_end_pause(struct tri_heap *heap) {
    struct tri_survey snapshot;
    if (!heap->phase_statistics && !tri_stream_has_detail_listener(&heap->stream))
        return;
    snapshot_and_emit_occupancy(heap, &snapshot);
    record_maximum(heap, &FRAGMENTATION, snapshot.scattered_bytes);
    for (const struct tri_counter *const *counter = heap->collector->counters; counter && *counter; counter++)
        tri_log(heap, heap->pause.gc, TRI_LOG_DEBUG, "gc,stats", "%s: %" PRIu64 " %s", (*counter)->name,
                __atomic_load_n(find_counter_value(heap, *counter), __ATOMIC_RELAXED), (*counter)->unit);
}

bool tri_should_measure_floating_garbage(const struct tri_heap *heap) {
    return heap->metrics.measures_floating_garbage;
}

void tri_measure_floating_garbage(struct tri_heap *heap, size_t marked_words) {
    struct tri_reachability reachability;
    struct tri_error error;
    TRI_CHECK(tri_verify_reachable_objects(heap, &reachability, &error),
              "cannot measure floating garbage: %s", error.message);
    const size_t floating_bytes = (marked_words - reachability.marked_words) * TRI_WORD_BYTES;
    record_maximum(heap, &FLOATING_GARBAGE, floating_bytes);
    tri_log(heap, heap->pause.gc, TRI_LOG_INFO, "gc,stats", "Floating garbage: %zuK of %zuK marked",
            floating_bytes / TRI_KIB, marked_words * TRI_WORD_BYTES / TRI_KIB);
}

/* ---- Stalls and assists ----
 *
 * An assist shorter than MIN_STALL_NS leaves no time to sleep, so its length is its CPU time. A longer one
 * may have waited for a lock or a CPU, so it ends with a reading of the CPU clock. The clock's value at its
 * start is extrapolated from the previous reading, as if the thread had run ever since. That can only
 * underestimate the assist, and never reaches back before that reading, so no CPU time is counted twice. */

static void read_cpu_clock(struct tri_thread_account *account) {
    account->cpu_ns = tri_thread_cpu_ns();
    account->cpu_read_ns = tri_now_ns();
}

/* Returns the current time. */
static uint64_t refresh_cpu_reading(struct tri_thread_account *account) {
    const uint64_t now_ns = tri_now_ns();
    if (now_ns - account->cpu_read_ns <= MAX_CPU_READING_AGE_NS)
        return now_ns;
    read_cpu_clock(account);
    return account->cpu_read_ns;
}

void tri_metrics_attach_thread(void) {
    refresh_cpu_reading(tri_get_thread_account());
}

void tri_metrics_mark_gc_thread(void) {
    tri_get_thread_account()->is_in_collector = true;
}

static void emit_stall(struct tri_heap *heap, const char *cause, uint64_t start_ns, uint64_t end_ns) {
    tri_stream_emit(&heap->stream, &(struct tri_event){.kind = TRI_EVENT_STALL,
                                                       .time_ns = end_ns,
                                                       .gc = tri_make_null_gc_id(),
                                                       .cause = cause,
                                                       .start_ns = start_ns});
}

/* A batch is reported as one stall that has the total length of its members, and ends with the last. The
 * totals include extrapolated samples, so they are limited to the elapsed time. */
static void add_to_batch(struct tri_heap *heap, uint64_t now_ns, uint64_t stall_ns, uint64_t assist_ns) {
    struct tri_thread_account *const account = tri_get_thread_account();
    if (account->is_in_collector)
        return;
    account->batch_stall_ns += stall_ns;
    account->batch_assist_ns += assist_ns;
    const uint64_t elapsed_ns = now_ns - account->batch_start_ns;
    if (account->batch_stall_ns < MIN_STALL_NS || elapsed_ns < MIN_BATCH_INTERVAL_NS)
        return;
    tri_count(heap, &MUTATOR_GC_CPU, tri_min(account->batch_assist_ns, elapsed_ns));
    emit_stall(heap, "short-stalls", now_ns - tri_min(account->batch_stall_ns, elapsed_ns), now_ns);
    account->batch_start_ns = now_ns;
    account->batch_stall_ns = account->batch_assist_ns = 0;
}

void tri_report_stall(struct tri_heap *heap, const char *cause, uint64_t start_ns) {
    const uint64_t now_ns = tri_now_ns();
    if (now_ns - start_ns < MIN_STALL_NS) {
        add_to_batch(heap, now_ns, now_ns - start_ns, 0);
        return;
    }
    emit_stall(heap, cause, start_ns, now_ns);
    refresh_cpu_reading(tri_get_thread_account()); /* The thread has probably slept. */
}

uint64_t tri_begin_assist(void) {
    return refresh_cpu_reading(tri_get_thread_account());
}

void tri_report_sampled_assist(struct tri_heap *heap, const char *cause, uint64_t start_ns,
                               size_t sample_period) {
    const uint64_t now_ns = tri_now_ns();
    const uint64_t length_ns = now_ns - start_ns;
    if (length_ns < MIN_STALL_NS) {
        const uint64_t total_ns = length_ns + (sample_period - 1) * tri_min(length_ns, MAX_EXTRAPOLATED_NS);
        add_to_batch(heap, now_ns, total_ns, total_ns);
        return;
    }
    struct tri_thread_account *const account = tri_get_thread_account();
    if (!account->is_in_collector) {
        const uint64_t start_cpu_ns = account->cpu_ns + tri_saturating_sub(start_ns, account->cpu_read_ns);
        read_cpu_clock(account);
        tri_count(heap, &MUTATOR_GC_CPU, tri_saturating_sub(account->cpu_ns, start_cpu_ns));
    }
    emit_stall(heap, cause, start_ns, now_ns);
}

void tri_report_assist(struct tri_heap *heap, const char *cause, uint64_t start_ns) {
    tri_report_sampled_assist(heap, cause, start_ns, 1);
}

/* `is_in_collector` keeps the assists within the hook from being counted again. */
void tri_call_collector(struct tri_request *request) {
    struct tri_heap *const heap = request->mutator->heap;
    struct tri_thread_account *const account = tri_get_thread_account();
    const bool was_in_collector = account->is_in_collector;
    const uint64_t start_ns = tri_now_ns();
    const uint64_t start_cpu_ns = tri_thread_cpu_ns();
    account->is_in_collector = true;
    if (tri_restart_threads_after_fork(request->mutator)) {
        heap->collector->collect(heap->collector_state, request);
    } else {
        request->exhausted = true;
        request->failure_reason = "a GC thread cannot start after fork";
    }
    account->is_in_collector = was_in_collector;
    read_cpu_clock(account);
    if (!was_in_collector)
        tri_count(heap, &MUTATOR_GC_CPU, account->cpu_ns - start_cpu_ns);
    tri_report_stall(heap, "collection", start_ns);
}
