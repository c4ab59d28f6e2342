#include "runtime/heap.h"

/* The bits of `pending_requests`. */
enum request : unsigned { RUN_TASK = 1 << 0, EXIT_THREAD = 1 << 1 };

static void run_service_thread(void *context) {
    struct tri_heap *const heap = context;
    struct tri_background_task *const task = &heap->background_task;
    for (;;) {
        unsigned requests;
        TRI_AWAIT(&task->requested,
                  requests = __atomic_exchange_n(&task->pending_requests, 0, __ATOMIC_RELAXED));
        if (requests & EXIT_THREAD)
            return;
        tri_join_suspendible_set(heap);
        tri_run_background_task(heap);
        tri_leave_suspendible_set(heap);
    }
}

static void post_request(struct tri_background_task *task, enum request request) {
    __atomic_fetch_or(&task->pending_requests, request, __ATOMIC_RELAXED);
    tri_signal_raise(&task->requested);
}

void tri_notify_background_task(struct tri_heap *heap) {
    post_request(&heap->background_task, RUN_TASK);
}

bool tri_background_task_start_thread(struct tri_heap *heap, struct tri_error *error) {
    struct tri_background_task *const task = &heap->background_task;
    if (!heap->collector->background_task || task->has_thread)
        return true;
    task->has_thread =
        tri_thread_start_masked(&task->thread, "gc background", run_service_thread, heap, error);
    return task->has_thread;
}

void tri_background_task_reset_in_child(struct tri_heap *heap) {
    heap->background_task.has_thread = false;
    post_request(&heap->background_task, RUN_TASK);
}

void tri_background_task_stop_thread(struct tri_heap *heap) {
    struct tri_background_task *const task = &heap->background_task;
    if (!task->has_thread)
        return;
    post_request(task, EXIT_THREAD);
    tri_thread_join(&task->thread);
}
