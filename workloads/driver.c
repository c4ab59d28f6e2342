/* Runs a workload's threads through the set-up, warm-up, timed and finish stages, and sums their
 * measurements.
 *
 * The threads wait at a barrier between stages. A thread that fails never reaches the next barrier, so
 * setting `failed` ends every wait, and each other thread leaves the workload at its next call of next_step.
 */
#include "compiled_profile.h"
#include "completion_log.h"
#include "worker.h"

enum stage { STAGE_SET_UP, STAGE_WARM_UP, STAGE_TIMED, STAGE_FINISH };

static constexpr size_t SMALL_SCALE_SLACK_MIB = 32;

/* A latency sample of at least this length counts towards `stalled_ns`. */
static constexpr uint64_t STALL_NS = TRI_NS_PER_MS;

/* A sleep can end this much too late, which would count as latency, so a thread spins for the last part of a
 * wait. */
static constexpr uint64_t WAKEUP_MARGIN_NS = 200'000;

struct worker_group {
    struct tri_heap *heap;
    const struct workload *workload;
    const struct workload_plan *plan;
    tri_type types[WORKLOAD_MAX_TYPES];
    struct tri_global *shared;

    struct tri_signal state_changed; /* Notified after a change to `stage` or `failed`. */
    enum stage stage;                /* Release in begin_stage, acquire in wait_for_stage. */
    bool failed;                     /* Relaxed: `error` is read only after the threads are joined. */
    uint64_t started_count;          /* Relaxed: assigns the thread indexes. */

    struct tri_lock lock; /* Guards the fields below, except result->checksum, which is summed atomically. */
    uint64_t arrival_count; /* Arrivals at all barriers so far. */
    struct workload_result *result;
    struct tri_error *error;
};

const struct workload *workload_find(const char *name, const char *barrier) {
#ifdef TRI_CHECKED
    barrier = "generic";
#endif
    for (const struct workload *const *entry = workloads; *entry; entry++)
        if (strcmp((*entry)->name, name) == 0 && (!barrier || strcmp((*entry)->barrier, barrier) == 0))
            return *entry;
    return nullptr;
}

bool workload_is_listed(const struct workload *workload) {
    return workload->summary && workload == workload_find(workload->name, nullptr);
}

const struct workload *workload_find_for_plan(const struct workload_plan *plan, const char *barrier) {
    if (plan->workload)
        return plan->workload;
    const struct workload *const workload = workload_find(plan->profile ? "profile" : plan->name, barrier);
    return workload && (plan->profile || workload->summary) ? workload : nullptr;
}

size_t workload_get_default_heap_bytes(const struct workload *workload, const struct workload_plan *plan) {
    if (plan->profile)
        return plan->profile->default_heap_bytes;
    const size_t slack_mib = plan->scale < 100 ? SMALL_SCALE_SLACK_MIB * plan->threads : 0;
    return (workload->standard_heap_mib * plan->scale / 100 + slack_mib) * TRI_MIB;
}

static bool has_failed(const struct worker_group *group) {
    return __atomic_load_n(&group->failed, __ATOMIC_RELAXED);
}

/* Keeps only the first error. */
static void record_failure(struct worker_group *group, const struct tri_error *error) {
    tri_lock(&group->lock);
    if (!has_failed(group))
        *group->error = *error;
    __atomic_store_n(&group->failed, true, __ATOMIC_RELAXED);
    tri_unlock(&group->lock);
    tri_signal_raise(&group->state_changed);
}

void abort_workload(struct worker *w, const struct tri_error *error) {
    record_failure(w->group, error);
    longjmp(w->abort_target, 1);
}

void abort_out_of_memory(struct worker *w) {
    abort_workload(w, tri_allocation_error(w->m));
}

tri_ref new_struct_slow(struct worker *w, tri_type type) {
    return check_allocation(w, tri_new(w->m, type));
}

static uint64_t get_process_cpu_ns(void) {
    const struct tri_process_usage usage = tri_process_usage();
    return usage.user_ns + usage.system_ns;
}

static void notify_timing_boundary(const struct workload_plan *plan, const char *boundary, uint64_t time_ns) {
    if (plan->on_timing_boundary)
        plan->on_timing_boundary(plan->context, boundary, time_ns);
}

static void begin_stage(struct worker_group *group, enum stage stage) {
    struct workload_result *const result = group->result;
    if (stage == STAGE_TIMED) {
        tri_heap_reset_statistics(group->heap);
        result->cpu_ns = get_process_cpu_ns();
        result->start_ns = tri_now_ns();
        notify_timing_boundary(group->plan, "timed-start", result->start_ns);
    } else if (stage == STAGE_FINISH) {
        result->end_ns = tri_now_ns();
        result->cpu_ns = get_process_cpu_ns() - result->cpu_ns;
        tri_heap_statistics(group->heap, &result->gc);
        notify_timing_boundary(group->plan, "timed-end", result->end_ns);
    }
    __atomic_store_n(&group->stage, stage, __ATOMIC_RELEASE);
    tri_signal_raise(&group->state_changed);
}

static void log_completions(struct worker *w) {
    __atomic_fetch_add(&w->completions->counts[w->bin], w->latency.count - w->logged_count, __ATOMIC_RELAXED);
    w->logged_count = w->latency.count;
}

static TRI_NOINLINE void advance_completion_bin(struct worker *w, uint64_t now_ns) {
    const uint64_t start_ns = w->group->result->start_ns;
    log_completions(w);
    w->bin = get_completion_bin(now_ns - start_ns);
    w->bin_end_ns = start_ns + get_completion_bin_start_ns(w->bin + 1);
}

static void flush_measurements(struct worker *w, struct workload_result *result) {
    if (w->completions)
        log_completions(w);
    w->completions = nullptr;
    result->ops += w->ops;
    result->mutator_cpu_ns += w->cpu_ns;
    result->stalled_ns += w->stalled_ns;
    tri_histogram_merge(&result->latency, &w->latency);
}

void begin_child_worker(struct worker *child, const struct worker *w, struct tri_mutator *m) {
    *child = (struct worker){.m = m,
                             .plan = w->plan,
                             .group = w->group,
                             .completions = w->completions,
                             .cpu_ns = tri_thread_cpu_ns(),
                             .last_tick_ns = tri_now_ns()};
}

/* `stage` cannot change while a child runs, because the parent's step ends only after its children do. */
void end_child_worker(struct worker *child) {
    struct worker_group *const group = child->group;
    child->cpu_ns = tri_thread_cpu_ns() - child->cpu_ns;
    tri_lock(&group->lock);
    if (group->stage == STAGE_TIMED)
        flush_measurements(child, group->result);
    tri_unlock(&group->lock);
}

void exclude_wait_from_latency(struct worker *w, uint64_t ns) {
    w->last_tick_ns += ns;
}

static void wait_for_stage(struct worker *w, enum stage stage) {
    struct worker_group *const group = w->group;
    tri_block(w->m);
    tri_lock(&group->lock);
    if (stage == STAGE_FINISH)
        flush_measurements(w, group->result);
    if (++group->arrival_count % group->plan->threads == 0)
        begin_stage(group, stage);
    tri_unlock(&group->lock);
    TRI_AWAIT(&group->state_changed,
              __atomic_load_n(&group->stage, __ATOMIC_ACQUIRE) == stage || has_failed(group));
    tri_unblock(w->m);
    if (has_failed(group))
        longjmp(w->abort_target, 1);
}

/* Returns the count that the rate limit applies to. That is batches, except that a profile's batch size
 * varies between phases, so a profile is paced by operations. */
static uint64_t get_issued_count(const struct worker *w) {
    return w->plan->profile ? w->ops : w->latency.count;
}

/* `period_ns` assumes that a batch has the same mean operation count as during the warm-up. */
static void start_timing(struct worker *w) {
    if (w->plan->rate)
        w->period_ns = (double)TRI_NS_PER_S * (double)w->plan->threads / (double)w->plan->rate *
                       (double)w->ops / (double)tri_max(get_issued_count(w), 1);
    w->ops = 0;
    w->stalled_ns = 0;
    w->latency = (struct tri_histogram){};
    wait_for_stage(w, STAGE_TIMED);
    w->last_tick_ns = w->group->result->start_ns;
    w->completions = w->plan->completions;
    w->cpu_ns = tri_thread_cpu_ns();
}

static void stop_timing(struct worker *w) {
    w->cpu_ns = tri_thread_cpu_ns() - w->cpu_ns;
    w->period_ns = 0;
    wait_for_stage(w, STAGE_FINISH);
}

bool next_step(struct worker *w, uint64_t steps) {
    const uint64_t step = w->step_count++;
    if (has_failed(w->group))
        longjmp(w->abort_target, 1);
    if (step == 0) {
        wait_for_stage(w, STAGE_WARM_UP);
    } else if (step == get_warm_up_steps(steps)) {
        start_timing(w);
    } else if (step == get_warm_up_steps(steps) + steps * w->plan->length) {
        stop_timing(w);
        return false;
    }
    return true;
}

/* The next latency sample starts at the batch's scheduled time, even if the batch starts late. */
static void wait_for_next_batch(struct worker *w) {
    w->last_tick_ns = w->group->result->start_ns + (uint64_t)(w->period_ns * (double)get_issued_count(w));
    if (tri_now_ns() + WAKEUP_MARGIN_NS < w->last_tick_ns) {
        tri_block(w->m);
        TRI_AWAIT_UNTIL(&w->group->state_changed, has_failed(w->group), w->last_tick_ns - WAKEUP_MARGIN_NS);
        tri_unblock(w->m);
    }
    while (tri_now_ns() < w->last_tick_ns && !has_failed(w->group))
        tri_poll(w->m);
}

/* The poll comes first, so that a pause at the thread's last tick is included in a sample. */
void tick(struct worker *w) {
    tri_poll(w->m);
    const uint64_t now_ns = tri_now_ns();
    const uint64_t sample_ns = now_ns - w->last_tick_ns;
    w->last_tick_ns = now_ns;
    w->stalled_ns += sample_ns >= STALL_NS ? sample_ns : 0;
    if (TRI_UNLIKELY(w->completions && now_ns >= w->bin_end_ns))
        advance_completion_bin(w, now_ns);
    tri_histogram_add(&w->latency, sample_ns);
    if (w->period_ns > 0)
        wait_for_next_batch(w);
}

static uint64_t run_until_aborted(struct worker *w) {
    if (setjmp(w->abort_target))
        return 0;
    return w->group->workload->run(w);
}

static void run_worker_thread(void *context) {
    struct worker_group *const group = context;
    struct worker w = {
        .group = group, .plan = group->plan, .shared = &group->shared, .last_tick_ns = tri_now_ns()};
    memcpy(w.types, group->types, sizeof w.types);
    w.index = __atomic_fetch_add(&group->started_count, 1, __ATOMIC_RELAXED);
    w.state = mix(group->plan->seed + (w.index + 1) * GAMMA);

    struct tri_error error;
    w.m = tri_attach(group->heap, &error);
    if (!w.m) {
        record_failure(group, &error);
        return;
    }
    __atomic_fetch_add(&group->result->checksum, run_until_aborted(&w), __ATOMIC_RELAXED);
    tri_detach(w.m);
}

bool workload_run(struct tri_heap *heap, const struct workload_plan *plan, struct workload_result *result,
                  struct tri_error *error) {
    const char *const barrier = plan->is_generic ? "generic" : tri_heap_info(heap).barrier;
    const struct workload *const workload = workload_find_for_plan(plan, barrier);
    if (!workload)
        return tri_fail(error, TRI_BAD_INPUT, "no workload '%s' was built for the barrier '%s'", plan->name,
                        barrier);

    struct worker_group group = {
        .heap = heap, .workload = workload, .plan = plan, .result = result, .error = error};
    if (workload->define_types && !workload->define_types(heap, group.types, error))
        return false;
    tri_lock_init(&group.lock);
    *result = (struct workload_result){};

    struct tri_thread threads[WORKLOAD_MAX_THREADS];
    size_t thread_count = 0;
    struct tri_error start_error;
    while (thread_count < plan->threads &&
           tri_thread_start(&threads[thread_count], "mutator", run_worker_thread, &group, &start_error))
        thread_count++;
    if (thread_count < plan->threads)
        record_failure(&group, &start_error);
    for (size_t i = 0; i < thread_count; i++)
        tri_thread_join(&threads[i]);
    return !has_failed(&group);
}
