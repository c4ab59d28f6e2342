/* The phase runners of toolkit/phases.h. They stop and resume the world, and emit the events that time each
 * phase. */
#include "runtime/heap.h"
#include "runtime/verify.h"

static struct tri_event begin_span(struct tri_heap *heap, struct tri_event event) {
    event.kind = TRI_EVENT_BEGIN;
    event.time_ns = tri_now_ns();
    if (event.span != TRI_SPAN_SAFEPOINT)
        event.start_ns = event.time_ns;
    tri_stream_emit(&heap->stream, &event);
    return event;
}

static uint64_t end_span_at(struct tri_heap *heap, struct tri_event *event, uint64_t time_ns) {
    event->kind = TRI_EVENT_END;
    event->time_ns = time_ns;
    tri_stream_emit(&heap->stream, event);
    return time_ns - event->start_ns;
}

static uint64_t end_span(struct tri_heap *heap, struct tri_event *event) {
    return end_span_at(heap, event, tri_now_ns());
}

/* ---- Safepoints. The caller holds the world lock. ---- */

static struct tri_event begin_safepoint(struct tri_heap *heap, struct tri_mutator *caller, const char *name) {
    struct tri_event safepoint = {
        .span = TRI_SPAN_SAFEPOINT, .gc = tri_make_null_gc_id(), .cause = name, .start_ns = tri_now_ns()};
    tri_world_stop(heap, caller);
    safepoint.stopped_ns = tri_now_ns();
    safepoint.last_thread = __atomic_load_n(&heap->world.last_thread_id, __ATOMIC_RELAXED);
    return begin_span(heap, safepoint);
}

/* The clock is read first, because a resumed thread may preempt the caller. */
static void end_safepoint(struct tri_heap *heap, struct tri_event *safepoint) {
    const uint64_t resumed_ns = tri_now_ns();
    tri_world_resume(heap);
    end_span_at(heap, safepoint, resumed_ns);
}

void tri_stop_world_for_request(struct tri_request *request, const char *safepoint_name, tri_phase_fn *body,
                                void *context) {
    struct tri_heap *const heap = request->mutator->heap;
    tri_world_lock_for_mutator(request->mutator);
    if (request->size_words == 0 || request->clears_soft ||
        request->collection_count == heap->collection_count) {
        struct tri_event event = begin_safepoint(heap, request->mutator, safepoint_name);
        heap->references.request_clears_soft = request->clears_soft;
        body(context);
        heap->references.request_clears_soft = false;
        if (request->before_resume)
            request->before_resume(request->context);
        end_safepoint(heap, &event);
    } else {
        TRI_COVER("another thread collected first");
    }
    tri_world_unlock(heap);
}

bool tri_heap_verify(struct tri_mutator *m, struct tri_error *error) {
    tri_world_lock_for_mutator(m);
    struct tri_event safepoint = begin_safepoint(m->heap, m, "Verify");
    const bool is_valid = tri_verify_reachable_objects(m->heap, &(struct tri_reachability){}, error);
    end_safepoint(m->heap, &safepoint);
    tri_world_unlock(m->heap);
    return is_valid;
}

/* ---- With the world stopped ---- */

static void verify_or_abort(struct tri_heap *heap, const char *when, const struct tri_phase *phase,
                            tri_gc_id gc) {
    struct tri_error error;
    tri_log(heap, gc, TRI_LOG_INFO, "gc,verify", "Verifying %s %s", when, phase->name);
    if (tri_verify_reachable_objects(heap, &(struct tri_reachability){}, &error))
        return;
    char text[sizeof error.message + 128];
    snprintf(text, sizeof text, "%s %s: %s", when, phase->name, error.message);
    const struct tri_event violation = {.kind = TRI_EVENT_VIOLATION,
                                        .time_ns = tri_now_ns(),
                                        .gc = gc,
                                        .level = TRI_LOG_ERROR,
                                        .tags = "gc,verify",
                                        .text = text};
    tri_stream_emit(&heap->stream, &violation);
    tri_fatal(__FILE__, __LINE__, "the heap is broken %s", text);
}

/* Only the outermost pause is verified, because the heap need not be consistent around a nested one. `cause`
 * is null for a pause of a concurrent cycle. */
static void run_pause(struct tri_heap *heap, const struct tri_phase *phase, tri_gc_id gc, const char *cause,
                      tri_phase_fn *body, void *context) {
    const struct tri_pause_frame outer = heap->pause;
    if (heap->should_verify_before && !outer.phase)
        verify_or_abort(heap, "before", phase, gc);
    heap->pause = (struct tri_pause_frame){.phase = phase, .gc = gc};
    struct tri_event pause =
        begin_span(heap, (struct tri_event){.span = TRI_SPAN_PAUSE,
                                            .gc = gc,
                                            .phase = phase,
                                            .parent = outer.phase,
                                            .cause = cause,
                                            .before = heap->collector->usage(heap->collector_state)});
    const size_t metaspace_bytes = tri_quota_get_used_bytes(&heap->types.metaspace);
    if (!outer.phase)
        tri_metrics_begin_pause(heap);
    tri_references_begin_pause(heap, pause.time_ns);
    body(context);
    if (cause && !outer.phase) {
        tri_tlabs_resize(heap);
        tri_log_metaspace(heap, metaspace_bytes);
    }
    if (!outer.phase)
        tri_metrics_end_pause(heap);
    pause.after = heap->collector->usage(heap->collector_state);
    tri_references_end_pause(heap, pause.after.used_bytes);
    if (phase->is_complete)
        tri_overhead_record_collection(&heap->overhead_limit, pause.before.used_bytes,
                                       pause.after.used_bytes);
    pause.nested_ns = heap->pause.nested_ns;
    pause.predicted_ns = heap->pause.predicted_ns;
    heap->pause = outer;
    heap->pause.nested_ns += end_span(heap, &pause);
    if (heap->should_verify_after && !outer.phase)
        verify_or_abort(heap, "after", phase, gc);
}

void tri_collection(struct tri_heap *heap, const struct tri_phase *phase, const char *cause,
                    tri_phase_fn *body, void *context) {
    heap->collection_count++;
    run_pause(heap, phase, (tri_gc_id){heap->next_gc_id++}, cause, body, context);
}

uint64_t tri_step(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context) {
    struct tri_event step = begin_span(
        heap, (struct tri_event){
                  .span = TRI_SPAN_STEP, .gc = heap->pause.gc, .phase = phase, .parent = heap->pause.phase});
    body(context);
    return end_span(heap, &step);
}

void tri_report_worker(struct tri_heap *heap, const struct tri_phase *subphase, unsigned worker_id,
                       uint64_t busy_ns) {
    const struct tri_event event = {.kind = TRI_EVENT_WORKER,
                                    .time_ns = tri_now_ns(),
                                    .gc = heap->pause.gc,
                                    .phase = subphase,
                                    .parent = heap->pause.phase,
                                    .worker = worker_id,
                                    .busy_ns = busy_ns};
    tri_stream_emit(&heap->stream, &event);
}

void tri_run_task(struct tri_heap *heap, enum tri_span span, unsigned worker_id, tri_task_fn *task,
                  void *context) {
    const uint64_t start_ns = tri_stream_has_detail_listener(&heap->stream) ? tri_now_ns() : 0;
    task(context, worker_id);
    if (start_ns)
        tri_stream_emit(&heap->stream, &(struct tri_event){.kind = TRI_EVENT_TASK,
                                                           .time_ns = tri_now_ns(),
                                                           .gc = tri_make_null_gc_id(),
                                                           .span = span,
                                                           .start_ns = start_ns,
                                                           .worker = worker_id});
}

void tri_report_prediction(struct tri_heap *heap, uint64_t predicted_ns) {
    heap->pause.predicted_ns = predicted_ns;
}

tri_gc_id tri_get_pause_id(const struct tri_heap *heap) {
    return heap->pause.gc;
}

/* ---- On the cycle thread and the background task thread ---- */

/* The caller is outside the suspendible set from here until unlock_world. Otherwise a pause would wait for it
 * while it waits for the lock, and it could not stop the world itself. */
static void lock_world(struct tri_heap *heap) {
    tri_leave_suspendible_set(heap);
    tri_world_lock(heap);
}

static void unlock_world(struct tri_heap *heap) {
    tri_join_suspendible_set(heap);
    tri_world_unlock(heap);
}

/* Returns true with the world lock held, or false without it if the cycle has been aborted. */
static bool lock_world_for_cycle(struct tri_heap *heap, const struct tri_phase *phase) {
    if (!tri_cycle_enter_phase(heap, phase))
        return false;
    lock_world(heap);
    if (!tri_cycle_is_aborted(&heap->cycle))
        return true;
    unlock_world(heap);
    return false;
}

void tri_cycle_stop_world(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body,
                          void *context) {
    if (!lock_world_for_cycle(heap, phase))
        return;
    struct tri_event safepoint =
        begin_safepoint(heap, nullptr, phase->safepoint ? phase->safepoint : phase->name);
    body(context);
    end_safepoint(heap, &safepoint);
    unlock_world(heap);
}

struct cycle_pause {
    struct tri_heap *heap;
    const struct tri_phase *phase;
    tri_phase_fn *body;
    void *context;
};

static void run_cycle_pause(void *context) {
    const struct cycle_pause *const pause = context;
    run_pause(pause->heap, pause->phase, pause->heap->cycle.gc, nullptr, pause->body, pause->context);
}

void tri_pause(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context) {
    tri_cycle_stop_world(heap, phase, run_cycle_pause, &(struct cycle_pause){heap, phase, body, context});
}

static void handshake_and_unlock(struct tri_heap *heap, const struct tri_phase *phase, tri_gc_id gc,
                                 tri_handshake_fn *visit, void *context) {
    struct tri_event handshake =
        begin_span(heap, (struct tri_event){.span = TRI_SPAN_HANDSHAKE, .gc = gc, .phase = phase});
    tri_world_run_handshake(heap, visit, context);
    end_span(heap, &handshake);
    unlock_world(heap);
    tri_world_wake_yielded_mutators(heap);
}

bool tri_handshake(struct tri_heap *heap, const struct tri_phase *phase, tri_handshake_fn *visit,
                   void *context) {
    if (!lock_world_for_cycle(heap, phase))
        return false;
    handshake_and_unlock(heap, phase, tri_get_cycle_id(heap), visit, context);
    return true;
}

void tri_run_background_handshake(struct tri_heap *heap, const struct tri_phase *phase,
                                  tri_handshake_fn *visit, void *context) {
    lock_world(heap);
    handshake_and_unlock(heap, phase, tri_make_null_gc_id(), visit, context);
}

static void run_concurrent(struct tri_heap *heap, const struct tri_phase *phase, tri_gc_id gc,
                           tri_phase_fn *body, void *context) {
    struct tri_event span =
        begin_span(heap, (struct tri_event){.span = TRI_SPAN_CONCURRENT, .gc = gc, .phase = phase});
    body(context);
    end_span(heap, &span);
}

void tri_concurrent(struct tri_heap *heap, const struct tri_phase *phase, tri_phase_fn *body, void *context) {
    if (tri_cycle_enter_phase(heap, phase))
        run_concurrent(heap, phase, tri_get_cycle_id(heap), body, context);
}

void tri_run_background_task(struct tri_heap *heap) {
    run_concurrent(heap, heap->collector->background_phase, tri_make_null_gc_id(),
                   heap->collector->background_task, heap->collector_state);
}
