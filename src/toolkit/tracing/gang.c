/* `task_state` packs the id of the current task, an OPEN bit that lets threads join it, and the count of
 * threads that have joined and not yet left. Worker 0 is not counted. A thread joins by compare-and-swap on
 * the whole word, so it can neither join a task that has closed nor mistake the next task for the one that it
 * observed.
 *
 * The release with which tri_gang_run sets OPEN pairs with the acquire in try_join_task, and publishes the
 * task. The release with which a thread decrements the count pairs with the acquire at the end of
 * tri_gang_run, and publishes the thread's results. */
#include <tricolor/toolkit/gang.h>

static constexpr uint64_t ACTIVE_COUNT_MASK = 0xFF'FFFF;
static constexpr uint64_t OPEN = UINT64_C(1) << 24;
static constexpr uint64_t SHUT_DOWN = UINT64_C(1) << 25;
static constexpr unsigned TASK_ID_SHIFT = 26;

enum join_result { NO_TASK, JOINED, TERMINATE };

static enum join_result try_join_task(struct tri_gang *gang, uint64_t *last_task_id) {
    uint64_t state = __atomic_load_n(&gang->task_state, __ATOMIC_RELAXED);
    while ((state & OPEN) && state >> TASK_ID_SHIFT != *last_task_id)
        if (__atomic_compare_exchange_n(&gang->task_state, &state, state + 1, true, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED)) {
            *last_task_id = state >> TASK_ID_SHIFT;
            return JOINED;
        }
    return state & SHUT_DOWN ? TERMINATE : NO_TASK;
}

static void run_task(const struct tri_gang *gang, unsigned worker_id, tri_task_fn *task, void *context) {
    tri_run_task(gang->heap, gang->kind == TRI_GANG_OF_CYCLES ? TRI_SPAN_CONCURRENT : TRI_SPAN_PAUSE,
                 worker_id, task, context);
}

static void run_joined_task(struct tri_gang *gang, unsigned worker_id) {
    const bool is_concurrent = gang->kind == TRI_GANG_OF_CYCLES;
    if (!is_concurrent || tri_join_suspendible_set(gang->heap))
        run_task(gang, worker_id, gang->task, gang->context);
    if (is_concurrent)
        tri_leave_suspendible_set(gang->heap);
}

static void run_worker_thread(void *context) {
    struct tri_gang *const gang = context;
    const unsigned worker_id = __atomic_add_fetch(&gang->last_worker_id, 1, __ATOMIC_RELAXED);
    for (uint64_t last_task_id = 0;;) {
        enum join_result result;
        TRI_AWAIT(&gang->task_opened, (result = try_join_task(gang, &last_task_id)) != NO_TASK);
        if (result == TERMINATE)
            return;
        if (worker_id < gang->worker_count)
            run_joined_task(gang, worker_id);
        if (!(__atomic_sub_fetch(&gang->task_state, 1, __ATOMIC_RELEASE) & (OPEN | ACTIVE_COUNT_MASK)))
            tri_signal_raise(&gang->task_finished);
    }
}

static void shut_down_gang(void *context) {
    struct tri_gang *const gang = context;
    __atomic_store_n(&gang->task_state, SHUT_DOWN, __ATOMIC_RELAXED);
    tri_signal_raise(&gang->task_opened);
    for (unsigned i = 0; i < gang->started_thread_count; i++)
        tri_thread_join(&gang->threads[i]);
}

static bool start_missing_threads(struct tri_gang *gang, struct tri_error *error) {
    const char *const name = gang->kind == TRI_GANG_OF_PAUSES ? "gc worker" : "gc concurrent";
    for (; gang->started_thread_count < gang->size - 1; gang->started_thread_count++)
        if (!tri_thread_start_masked(&gang->threads[gang->started_thread_count], name, run_worker_thread,
                                     gang, error))
            return false;
    return true;
}

static void reset_gang_in_child(void *context) {
    struct tri_gang *const gang = context;
    *gang = (struct tri_gang){
        .heap = gang->heap, .kind = gang->kind, .size = gang->size, .threads = gang->threads};
}

bool tri_gang_init(struct tri_gang *gang, struct tri_heap *heap, enum tri_gang_kind kind, size_t size,
                   struct tri_error *error) {
    *gang = (struct tri_gang){.heap = heap, .kind = kind, .size = (unsigned)size};
    if (size == 1)
        return true;
    gang->threads = tri_heap_allocate_table(heap, (size - 1) * sizeof *gang->threads, error);
    return gang->threads && tri_heap_add_cleanup(heap, shut_down_gang, gang, error) &&
           tri_heap_add_fork_reset(heap, reset_gang_in_child, gang, error) &&
           start_missing_threads(gang, error);
}

bool tri_gang_run(struct tri_gang *gang, unsigned worker_count, tri_task_fn *task, void *context) {
    const bool is_concurrent = gang->kind == TRI_GANG_OF_CYCLES;
    if (tri_min(worker_count, gang->size) == 1) {
        run_task(gang, 0, task, context);
        return !is_concurrent || tri_yield(gang->heap);
    }
    /* Threads are missing only after a fork. If one cannot start, the task runs on fewer workers. */
    struct tri_error ignored_error;
    start_missing_threads(gang, &ignored_error);
    gang->task = task;
    gang->context = context;
    gang->worker_count = worker_count;
    __atomic_fetch_add(&gang->task_state, (UINT64_C(1) << TASK_ID_SHIFT) | OPEN, __ATOMIC_RELEASE);
    tri_signal_raise(&gang->task_opened);
    run_task(gang, 0, task, context);
    __atomic_fetch_and(&gang->task_state, ~OPEN, __ATOMIC_RELAXED);

    if (is_concurrent)
        tri_leave_suspendible_set(gang->heap);
    TRI_AWAIT(&gang->task_finished,
              !(__atomic_load_n(&gang->task_state, __ATOMIC_ACQUIRE) & ACTIVE_COUNT_MASK));
    return !is_concurrent || tri_join_suspendible_set(gang->heap);
}

struct range_job {
    struct tri_dispenser cursor;
    size_t chunk_size;
    tri_range_fn *function;
    void *context;
};

static void process_chunks(void *context, unsigned) {
    struct range_job *const job = context;
    for (struct tri_range chunk; tri_dispense(&job->cursor, job->chunk_size, &chunk);)
        job->function(job->context, chunk);
}

void tri_gang_run_range(struct tri_gang *gang, unsigned worker_count, struct tri_range range,
                        size_t chunk_size, tri_range_fn *function, void *context) {
    const size_t chunk_count = tri_divide_up(tri_range_words(range), chunk_size);
    if (chunk_count)
        tri_gang_run(gang, (unsigned)tri_min(worker_count, chunk_count), process_chunks,
                     &(struct range_job){tri_dispenser(range), chunk_size, function, context});
}
