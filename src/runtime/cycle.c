/* The cycle thread is in the suspendible set from before it calls `cycle_due` until the cycle ends, and
 * leaves the set only inside the phase runners. So a collector's code between phases never overlaps a pause.
 */
#include "runtime/heap.h"

void tri_cycle_init(struct tri_cycle *cycle) {
    tri_lock_init(&cycle->lock);
    cycle->check_interval_ns = TRI_NEVER;
}

static void unlock_and_notify(struct tri_cycle *cycle) {
    tri_unlock(&cycle->lock);
    tri_signal_raise(&cycle->changed);
}

/* Reads one of the flags that cycle->lock guards. */
static bool read_flag(struct tri_cycle *cycle, const bool *flag) {
    tri_lock(&cycle->lock);
    const bool value = *flag;
    tri_unlock(&cycle->lock);
    return value;
}

/* Returns whether a cycle is running and has not been aborted. The caller holds cycle->lock. */
static bool is_cycle_active(const struct tri_cycle *cycle) {
    return cycle->started_count > cycle->ended_count && !tri_cycle_is_aborted(cycle);
}

/* ---- The cycle thread ---- */

static bool consume_notification(struct tri_cycle *cycle) {
    return __atomic_exchange_n(&cycle->is_notified, false, __ATOMIC_ACQUIRE);
}

static bool try_start_cycle(struct tri_heap *heap) {
    struct tri_cycle *const cycle = &heap->cycle;
    tri_lock(&cycle->lock);
    const bool should_start =
        !cycle->is_terminating &&
        (cycle->started_count < cycle->requested_count ||
         (!cycle->is_breakpoint_controlled && heap->collector->cycle_due(heap->collector_state)));
    if (should_start) {
        cycle->started_count++;
        cycle->is_partial = false;
        cycle->gc.number = heap->next_gc_id++;
        __atomic_store_n(&cycle->is_aborted, false, __ATOMIC_RELAXED);
    }
    tri_unlock(&cycle->lock);
    return should_start;
}

static void end_cycle(struct tri_cycle *cycle) {
    tri_lock(&cycle->lock);
    cycle->ended_count++;
    if (cycle->started_count < cycle->requested_count)
        __atomic_store_n(&cycle->is_notified, true, __ATOMIC_RELAXED);
    unlock_and_notify(cycle);
}

static void run_cycle_thread(void *context) {
    struct tri_heap *const heap = context;
    struct tri_cycle *const cycle = &heap->cycle;
    while (!read_flag(cycle, &cycle->is_terminating)) {
        const uint64_t deadline_ns =
            cycle->check_interval_ns == TRI_NEVER ? TRI_NEVER : tri_now_ns() + cycle->check_interval_ns;
        TRI_AWAIT_UNTIL(&cycle->changed, consume_notification(cycle), deadline_ns);
        tri_join_suspendible_set(heap);
        if (try_start_cycle(heap)) {
            heap->collector->cycle(heap->collector_state);
            end_cycle(cycle);
        }
        tri_leave_suspendible_set(heap);
    }
}

bool tri_cycle_start_thread(struct tri_heap *heap, struct tri_error *error) {
    if (!heap->collector->cycle)
        return true;
    heap->cycle.has_thread =
        tri_thread_start_masked(&heap->cycle.thread, "gc cycle", run_cycle_thread, heap, error);
    return heap->cycle.has_thread;
}

void tri_cycle_reset_in_child(struct tri_heap *heap) {
    struct tri_cycle *const cycle = &heap->cycle;
    cycle->has_thread = cycle->is_parked = false;
    cycle->breakpoint = nullptr;
}

bool tri_cycle_is_interrupted(struct tri_cycle *cycle) {
    tri_lock(&cycle->lock);
    const bool is_interrupted = !cycle->has_thread && is_cycle_active(cycle);
    tri_unlock(&cycle->lock);
    return is_interrupted;
}

/* The parent's cycle thread may have consumed a notification without acting on it, so this repeats it. */
bool tri_cycle_restart_thread(struct tri_heap *heap, struct tri_error *error) {
    struct tri_cycle *const cycle = &heap->cycle;
    if (cycle->has_thread)
        return true;
    tri_lock(&cycle->lock);
    cycle->ended_count = cycle->started_count;
    tri_unlock(&cycle->lock);
    tri_cycle_nudge(heap);
    return tri_cycle_start_thread(heap, error);
}

void tri_cycle_stop_thread(struct tri_heap *heap) {
    struct tri_cycle *const cycle = &heap->cycle;
    if (!cycle->has_thread)
        return;
    tri_world_lock(heap);
    tri_world_stop(heap, nullptr);
    tri_lock(&cycle->lock);
    cycle->is_terminating = true;
    tri_unlock(&cycle->lock);
    tri_cycle_abandon(heap);
    tri_world_resume(heap);
    tri_world_unlock(heap);
    tri_cycle_nudge(heap);
    tri_thread_join(&cycle->thread);
}

/* ---- The interface for collectors ---- */

void tri_cycle_set_check_interval(struct tri_heap *heap, uint64_t interval_ns) {
    heap->cycle.check_interval_ns = interval_ns;
}

void tri_cycle_nudge(struct tri_heap *heap) {
    __atomic_store_n(&heap->cycle.is_notified, true, __ATOMIC_RELEASE);
    tri_signal_raise(&heap->cycle.changed);
}

tri_gc_id tri_get_cycle_id(const struct tri_heap *heap) {
    return heap->cycle.gc;
}

bool tri_cycle_sleep(struct tri_heap *heap, uint64_t deadline_ns) {
    struct tri_cycle *const cycle = &heap->cycle;
    tri_leave_suspendible_set(heap);
    TRI_AWAIT_UNTIL(&cycle->changed, tri_cycle_is_aborted(cycle) || consume_notification(cycle), deadline_ns);
    return tri_join_suspendible_set(heap);
}

bool tri_cycle_abandon(struct tri_heap *heap) {
    struct tri_cycle *const cycle = &heap->cycle;
    tri_lock(&cycle->lock);
    const bool was_active = is_cycle_active(cycle);
    __atomic_store_n(&cycle->is_aborted, true, __ATOMIC_RELAXED);
    cycle->is_parked = false;
    unlock_and_notify(cycle);
    return was_active;
}

static bool is_wait_over(struct tri_cycle *cycle, uint64_t cycle_count, bool stops_at_breakpoint) {
    tri_lock(&cycle->lock);
    const bool is_over = cycle->ended_count >= cycle_count || (stops_at_breakpoint && cycle->is_parked);
    tri_unlock(&cycle->lock);
    return is_over;
}

/* Requests cycles until `cycle_count` have started, and blocks until that many have ended. If
 * `stops_at_breakpoint` is set, it also returns when the cycle thread parks. The caller holds cycle->lock,
 * which this function releases. */
static void request_cycles_and_wait(struct tri_mutator *m, uint64_t cycle_count, bool stops_at_breakpoint) {
    struct tri_cycle *const cycle = &m->heap->cycle;
    if (cycle_count > tri_max(cycle->requested_count, cycle->started_count))
        cycle->cause = "System.gc()";
    cycle->requested_count = tri_max(cycle->requested_count, cycle_count);
    tri_unlock(&cycle->lock);
    tri_cycle_nudge(m->heap);
    tri_block(m);
    TRI_AWAIT(&cycle->changed, is_wait_over(cycle, cycle_count, stops_at_breakpoint));
    tri_unblock(m);
}

void tri_cycle_request(struct tri_heap *heap, const char *cause) {
    struct tri_cycle *const cycle = &heap->cycle;
    if (!heap->collector->cycle)
        return;
    tri_lock(&cycle->lock);
    const bool needs_new_cycle = !is_cycle_active(cycle) || cycle->is_partial;
    cycle->cause = cause;
    cycle->requested_count = tri_max(cycle->requested_count, cycle->started_count + needs_new_cycle);
    tri_unlock(&cycle->lock);
    tri_cycle_nudge(heap);
}

bool tri_cycle_make_partial(struct tri_heap *heap) {
    struct tri_cycle *const cycle = &heap->cycle;
    tri_lock(&cycle->lock);
    const bool is_partial = cycle->is_partial = cycle->requested_count < cycle->started_count;
    tri_unlock(&cycle->lock);
    return is_partial;
}

const char *tri_get_cycle_cause(struct tri_heap *heap) {
    tri_lock(&heap->cycle.lock);
    const char *const cause = heap->cycle.cause;
    tri_unlock(&heap->cycle.lock);
    return cause;
}

void tri_cycle_await(struct tri_mutator *m) {
    tri_lock(&m->heap->cycle.lock);
    request_cycles_and_wait(m, m->heap->cycle.started_count + 1, false);
}

/* ---- Phase breakpoints ---- */

bool tri_cycle_is_steered(struct tri_heap *heap) {
    return read_flag(&heap->cycle, &heap->cycle.is_breakpoint_controlled);
}

bool tri_cycle_enter_phase(struct tri_heap *heap, const struct tri_phase *phase) {
    struct tri_cycle *const cycle = &heap->cycle;
    tri_lock(&cycle->lock);
    const bool should_park =
        is_cycle_active(cycle) && cycle->breakpoint && strcmp(cycle->breakpoint, phase->name) == 0;
    cycle->is_parked = should_park;
    tri_unlock(&cycle->lock);
    if (!should_park)
        return tri_yield(heap);
    tri_signal_raise(&cycle->changed);
    tri_leave_suspendible_set(heap);
    TRI_AWAIT(&cycle->changed, !read_flag(cycle, &cycle->is_parked));
    return tri_join_suspendible_set(heap);
}

bool tri_run_to(struct tri_mutator *m, const char *phase) {
    struct tri_cycle *const cycle = &m->heap->cycle;
    if (!m->heap->collector->cycle || !tri_restart_threads_after_fork(m))
        return false;
    tri_lock(&cycle->lock);
    cycle->is_breakpoint_controlled = true;
    cycle->breakpoint = phase;
    cycle->is_parked = false;
    request_cycles_and_wait(m, cycle->started_count + !is_cycle_active(cycle), true);

    tri_lock(&cycle->lock);
    cycle->breakpoint = nullptr;
    const bool is_parked = cycle->is_parked;
    tri_unlock(&cycle->lock);
    return is_parked;
}

void tri_run_to_idle(struct tri_mutator *m) {
    struct tri_cycle *const cycle = &m->heap->cycle;
    if (!tri_restart_threads_after_fork(m))
        return;
    tri_lock(&cycle->lock);
    cycle->is_parked = false;
    request_cycles_and_wait(m, tri_max(cycle->started_count, cycle->requested_count), false);

    tri_lock(&cycle->lock);
    cycle->is_breakpoint_controlled = false;
    tri_unlock(&cycle->lock);
    tri_cycle_nudge(m->heap); /* A cycle may have become due while the test was in control. */
}
