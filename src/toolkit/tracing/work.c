/* No task is lost, regardless of `busy_worker_count` and `idle_worker_count`: a worker steals back whatever
 * remains in its own queue before it becomes idle, so all of its tasks are done once it and the thieves have
 * returned. The counts only keep idle workers from terminating while tasks may still be shared, which is why
 * relaxed accesses suffice for them. */
#include <tricolor/toolkit/work.h>

#include "util/error.h"

static void free_stacks(void *context) {
    const struct tri_work_pool *const pool = context;
    for (unsigned i = 0; i < pool->list_count; i++)
        tri_vector_free(&pool->lists[i]->stack, pool->heap);
}

/* Gives every stack some capacity. Without any, a tracer that recovers from overflow by rescanning would need
 * one pass for each node of a linked list. Returns false if an allocation failed. */
static bool allocate_stacks(const struct tri_work_pool *pool) {
    bool all_allocated = true;
    for (unsigned i = 0; i < pool->list_count; i++) {
        struct tri_vector *const stack = &pool->lists[i]->stack;
        all_allocated &= stack->capacity || tri_vector_grow(stack, pool->heap, pool->max_tasks);
    }
    return all_allocated;
}

static void reset_worker_counts(void *context) {
    struct tri_work_pool *const pool = context;
    pool->busy_worker_count = pool->idle_worker_count = 0;
}

void *tri_work_pool_init(struct tri_work_pool *pool, struct tri_heap *heap,
                         struct tri_work_pool_config config, struct tri_error *error) {
    const unsigned worker_count = config.worker_count;
    char *const workers = tri_heap_allocate_table(
        heap, worker_count * (config.worker_bytes + sizeof(struct tri_worklist *)), error);
    if (!workers)
        return nullptr;
    TRI_IN_USE();
    *pool = (struct tri_work_pool){
        .heap = heap, .max_tasks = config.max_tasks, .on_overflow = config.on_overflow};
    pool->lists = (struct tri_worklist **)(workers + worker_count * config.worker_bytes);
    pool->list_count = worker_count;
    for (unsigned i = 0; i < worker_count; i++) {
        pool->lists[i] = (struct tri_worklist *)(workers + i * config.worker_bytes);
        pool->lists[i]->pool = pool;
        pool->lists[i]->worker_id = i;
    }
    return tri_heap_add_cleanup(heap, free_stacks, pool, error) &&
                   tri_heap_add_fork_reset(heap, reset_worker_counts, pool, error) &&
                   (allocate_stacks(pool) || tri_fail_native_memory(error))
               ? workers
               : nullptr;
}

void tri_work_pool_reset(struct tri_work_pool *pool) {
    for (unsigned i = 0; i < pool->list_count; i++) {
        struct tri_worklist *const list = pool->lists[i];
        tri_vector_reset(&list->stack, pool->heap);
        list->bottom = 0;
        list->prefetch_head = list->prefetch_tail;
        __atomic_store_n(&list->queue.head, __atomic_load_n(&list->queue.tail, __ATOMIC_RELAXED),
                         __ATOMIC_RELAXED);
    }
    allocate_stacks(pool);
}

static bool ensure_stack_capacity(struct tri_worklist *list) {
    struct tri_vector *const stack = &list->stack;
    if (stack->count < stack->capacity)
        return true;
    if (list->bottom <= stack->capacity / 2 &&
        tri_vector_grow(stack, list->pool->heap, list->pool->max_tasks))
        return true;
    if (!list->bottom)
        return false;
    TRI_COVER("a work stack reuses the entries of tasks that it shared");
    stack->count -= list->bottom;
    memmove(stack->items, stack->items + list->bottom, stack->count * sizeof *stack->items);
    list->bottom = 0;
    return true;
}

void tri_work_push_slow(struct tri_worklist *list, tri_task task) {
    if (ensure_stack_capacity(list))
        list->stack.items[list->stack.count++] = task.bits;
    else if (list->pool->on_overflow)
        list->pool->on_overflow(list, task);
    else
        tri_exit_native_memory("a work list, in the middle of a collection");
}

void tri_work_reverse_stack(struct tri_worklist *list) {
    uint64_t *const items = list->stack.items;
    for (size_t low = list->bottom, high = list->stack.count; low + 1 < high; low++) {
        const uint64_t item = items[--high];
        items[high] = items[low];
        items[low] = item;
    }
}

/* ---- Stealing ---- */

static bool is_queue_empty(const struct tri_work_queue *queue) {
    /* The acquire pairs with the compare-and-swap in steal_tasks. It orders the thieves' reads of `tasks`
     * before the owner overwrites those entries. */
    return __atomic_load_n(&queue->head, __ATOMIC_ACQUIRE) == __atomic_load_n(&queue->tail, __ATOMIC_RELAXED);
}

void tri_work_share_tasks_slow(struct tri_worklist *list) {
    struct tri_work_queue *const queue = &list->queue;
    const size_t count = tri_min((list->stack.count - list->bottom) / 2, TRI_STEAL_QUEUE_TASKS);
    if (!count || !is_queue_empty(queue))
        return;
    const size_t tail = __atomic_load_n(&queue->tail, __ATOMIC_RELAXED);
    for (size_t i = 0; i < count; i++)
        __atomic_store_n(&queue->tasks[(tail + i) % TRI_STEAL_QUEUE_TASKS], list->stack.items[list->bottom++],
                         __ATOMIC_RELAXED);
    __atomic_store_n(&queue->tail, tail + count, __ATOMIC_RELEASE);
    tri_signal_raise(&list->pool->work_changed);
}

/* A thief copies the tasks before it claims them. If the owner has overwritten those entries in the meantime,
 * then `head` has changed, because it only increases, and the compare-and-swap fails. */
static bool steal_tasks(struct tri_worklist *thief, struct tri_work_queue *queue) {
    uint64_t stolen_tasks[TRI_STEAL_QUEUE_TASKS / 2];
    size_t count;
    size_t head = __atomic_load_n(&queue->head, __ATOMIC_ACQUIRE);
    do {
        count = tri_min(tri_divide_up(__atomic_load_n(&queue->tail, __ATOMIC_ACQUIRE) - head, 2),
                        TRI_COUNT(stolen_tasks));
        if (!count)
            return false;
        for (size_t i = 0; i < count; i++)
            stolen_tasks[i] =
                __atomic_load_n(&queue->tasks[(head + i) % TRI_STEAL_QUEUE_TASKS], __ATOMIC_RELAXED);
    } while (!__atomic_compare_exchange_n(&queue->head, &head, head + count, true, __ATOMIC_ACQ_REL,
                                          __ATOMIC_ACQUIRE));
    if (queue != &thief->queue)
        TRI_COVER("a worker steals");
    for (size_t i = 0; i < count; i++)
        tri_work_push(thief, (tri_task){stolen_tasks[i]});
    return true;
}

/* A worker tries its own queue first and then the following ones, so that thieves do not all contend for the
 * same queue. */
static bool steal_from_any_queue(struct tri_worklist *thief) {
    const struct tri_work_pool *const pool = thief->pool;
    for (unsigned i = 0; i < pool->list_count; i++)
        if (steal_tasks(thief, &pool->lists[(thief->worker_id + i) % pool->list_count]->queue))
            return true;
    return false;
}

/* ---- Termination ---- */

void tri_work_enter(struct tri_worklist *list) {
    __atomic_fetch_add(&list->pool->busy_worker_count, 1, __ATOMIC_RELAXED);
}

void tri_work_leave(struct tri_worklist *list) {
    if (__atomic_sub_fetch(&list->pool->busy_worker_count, 1, __ATOMIC_RELAXED) == 0)
        tri_signal_raise(&list->pool->work_changed);
}

static bool are_all_workers_idle(const struct tri_work_pool *pool) {
    return __atomic_load_n(&pool->busy_worker_count, __ATOMIC_RELAXED) == 0;
}

static bool has_shared_tasks(const struct tri_work_pool *pool) {
    for (unsigned i = 0; i < pool->list_count; i++)
        if (!is_queue_empty(&pool->lists[i]->queue))
            return true;
    return false;
}

bool tri_work_steal_or_terminate(struct tri_worklist *list, enum tri_gang_kind gang_kind) {
    struct tri_work_pool *const pool = list->pool;
    list->stack.count = list->bottom = 0;
    while (!steal_from_any_queue(list)) {
        tri_work_leave(list);
        if (are_all_workers_idle(pool))
            return false;
        __atomic_fetch_add(&pool->idle_worker_count, 1, __ATOMIC_RELAXED);
        const bool is_concurrent = gang_kind == TRI_GANG_OF_CYCLES;
        if (is_concurrent)
            tri_leave_suspendible_set(pool->heap);
        TRI_AWAIT(&pool->work_changed, are_all_workers_idle(pool) || has_shared_tasks(pool));
        __atomic_fetch_sub(&pool->idle_worker_count, 1, __ATOMIC_RELAXED);
        if ((is_concurrent && !tri_join_suspendible_set(pool->heap)) || are_all_workers_idle(pool))
            return false;
        tri_work_enter(list);
    }
    return true;
}

/* ---- Long arrays ----
 *
 * A slice is an aligned run of 2^k chunks, each of TRI_SLICE_SLOTS slots. Its position is encoded as `2 *
 * first_chunk + chunk_count`. Because of the alignment, the lowest set bit of that value is `chunk_count`. */

static tri_task make_slice_task(tri_ref array, size_t first_chunk, size_t chunk_count) {
    return (tri_task){(uint64_t)array.bits << TRI_SLICE_BITS | (2 * first_chunk + chunk_count) << 1 | 1};
}

tri_task tri_make_array_task(tri_ref array, size_t length) {
    return make_slice_task(array, 0, (size_t)2 << tri_log2((length - 1) / TRI_SLICE_SLOTS));
}

struct tri_range tri_work_split_slice(struct tri_worklist *list, tri_task slice, size_t length) {
    const size_t position = (slice.bits & ((UINT64_C(1) << TRI_SLICE_BITS) - 1)) >> 1;
    size_t chunk_count = position & -position;
    const size_t first_chunk = (position - chunk_count) / 2;
    while (chunk_count > 1 && ensure_stack_capacity(list)) {
        TRI_COVER("a long array is split");
        chunk_count /= 2;
        if ((first_chunk + chunk_count) * TRI_SLICE_SLOTS < length)
            tri_work_push(
                list, make_slice_task(tri_get_slice_array(slice), first_chunk + chunk_count, chunk_count));
    }
    return tri_range(first_chunk * TRI_SLICE_SLOTS,
                     tri_min((first_chunk + chunk_count) * TRI_SLICE_SLOTS, length));
}
