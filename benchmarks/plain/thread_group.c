/* Runs a workload's threads through the stages of a run, and aggregates their measurements. */
#include "plain.h"

#include <tricolor/platform.h>

#include <stdio.h>
#include <stdlib.h>

enum stage { SET_UP, WARM_UP, TIMED, FINISH };

struct thread_group {
    workload_fn *workload;
    struct plan plan;
    uint64_t next_index; /* atomic: the next worker's index */
    enum stage stage;    /* atomic: release in begin_stage, acquire in wait_for_stage */
    struct tri_signal stage_changed;
    struct tri_lock lock; /* guards the rest */
    uint64_t arrival_count;
    struct result *result;
};

void fail_out_of_memory(void) {
    fprintf(stderr, "%s: out of memory\n", allocator_name);
    _Exit(TRI_OUT_OF_MEMORY);
}

static void begin_stage(struct thread_group *group, enum stage stage) {
    struct result *const result = group->result;
    const struct tri_process_usage usage = tri_process_usage();
    result->cpu_ns = usage.user_ns + usage.system_ns - (stage == FINISH ? result->cpu_ns : 0);
    *(stage == FINISH ? &result->end_ns : &result->start_ns) = tri_now_ns();
    allocator_record_pauses(stage == TIMED ? &result->pauses : nullptr);
    __atomic_store_n(&group->stage, stage, __ATOMIC_RELEASE);
    tri_signal_raise(&group->stage_changed);
}

static void add_stats(struct stats *sum, const struct stats *part) {
    sum->ops += part->ops;
    sum->cpu_ns += part->cpu_ns;
    sum->stalled_ns += part->stalled_ns;
    tri_histogram_merge(&sum->latency, &part->latency);
}

static void wait_for_stage(const struct worker *w, enum stage stage) {
    struct thread_group *const group = w->group;
    tri_lock(&group->lock);
    if (stage == FINISH)
        add_stats(&group->result->threads, &w->stats);
    if (++group->arrival_count % group->plan.threads == 0)
        begin_stage(group, stage);
    tri_unlock(&group->lock);
    TRI_AWAIT(&group->stage_changed, __atomic_load_n(&group->stage, __ATOMIC_ACQUIRE) == stage);
}

bool next_step(struct worker *w, uint64_t steps) {
    const uint64_t step = w->step_count++;
    const uint64_t warm_up_steps = (steps + 2) / 3;
    if (step == 0) {
        wait_for_stage(w, WARM_UP);
    } else if (step == warm_up_steps) {
        w->stats = (struct stats){};
        wait_for_stage(w, TIMED);
        w->last_sample_ns = w->group->result->start_ns;
        w->stats.cpu_ns = tri_thread_cpu_ns();
    } else if (step == warm_up_steps + steps * w->plan.length) {
        w->stats.cpu_ns = tri_thread_cpu_ns() - w->stats.cpu_ns;
        wait_for_stage(w, FINISH);
        return false;
    }
    return true;
}

void record_latency(struct worker *w) {
    const uint64_t sample_ns = tri_now_ns() - w->last_sample_ns;
    w->last_sample_ns += sample_ns;
    w->stats.stalled_ns += sample_ns >= TRI_NS_PER_MS ? sample_ns : 0;
    tri_histogram_add(&w->stats.latency, sample_ns);
}

static void run_worker(void *context) {
    struct thread_group *const group = context;
    struct worker w = {.group = group, .plan = group->plan, .last_sample_ns = tri_now_ns()};
    w.index = __atomic_fetch_add(&group->next_index, 1, __ATOMIC_RELAXED);
    w.state = mix_bits(w.plan.seed + (w.index + 1) * GAMMA);
    allocator_enter_thread();
    __atomic_fetch_add(&group->result->checksum, group->workload(&w), __ATOMIC_RELAXED);
    allocator_leave_thread();
}

void run_thread_group(workload_fn *workload, struct plan plan, struct result *result) {
    struct thread_group group = {.workload = workload, .plan = plan, .result = result};
    struct tri_thread threads[MAX_THREADS];
    struct tri_error error;
    tri_lock_init(&group.lock);
    for (size_t i = 0; i < plan.threads; i++)
        if (!tri_thread_start(&threads[i], "mutator", run_worker, &group, &error)) {
            fprintf(stderr, "%s: %s\n", allocator_name, error.message);
            _Exit((int)error.status); /* the others would wait for it for ever */
        }
    for (size_t i = 0; i < plan.threads; i++)
        tri_thread_join(&threads[i]);
}
