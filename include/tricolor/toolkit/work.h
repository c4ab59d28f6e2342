/* Work lists for tracing, with work stealing and termination detection.
 *
 * A worker pushes and pops tasks on a private stack, without atomic operations. Only when another worker is
 * idle does it move its oldest tasks, which tend to lead to the most work, to a small queue from which any
 * worker may steal. A task whose object is probably not cached first passes through a short FIFO queue, which
 * gives its prefetch time to complete (Cher, Hosking and Vijaykumar 2004). */
#ifndef TRICOLOR_TOOLKIT_WORK_H
#define TRICOLOR_TOOLKIT_WORK_H

#include <tricolor/toolkit/gang.h>
#include <tricolor/toolkit/vector.h>

TRI_BEGIN_DECLS

/* A unit of tracing work. The tracer defines the meaning of even values of `bits`. An odd value is a slice of
 * a long reference array. */
typedef struct {
    uint64_t bits;
} tri_task;

/* Encodes `object` as a task, for a tracer whose tasks are objects. */
TRI_INLINE tri_task tri_make_object_task(tri_ref object) {
    return (tri_task){(uint64_t)object.bits << 1};
}

/* Decodes a task from tri_make_object_task. */
TRI_INLINE tri_ref tri_get_task_object(tri_task task) {
    return tri_ref_at(task.bits >> 1);
}

enum {
    /* The capacity of the prefetch queue: about the number of cache misses that a core can have in flight. */
    TRI_PREFETCH_QUEUE_TASKS = TRI_BATCH(16, 2),
    /* The capacity of the steal queue. One steal takes at most half of it. */
    TRI_STEAL_QUEUE_TASKS = TRI_BATCH(128, 4),
    /* How many tasks a worker runs between checks for idle workers and for pending pauses. */
    TRI_TASKS_PER_CHECK = TRI_BATCH(64, 2),
    /* A longer reference array is scanned in slices of this many slots. */
    TRI_SLICE_SLOTS = TRI_BATCH(512, 16),
};

/* Private: the ring buffer through which a worker shares tasks. */
struct tri_work_queue {
    size_t head; /* Atomic. Thieves advance it by compare-and-swap. */
    size_t tail; /* Atomic. The owner's release pairs with a thief's acquire, and publishes `tasks`. */
    uint64_t tasks[TRI_STEAL_QUEUE_TASKS];
};

/* The tasks of one worker. Other workers access only `queue`. A tracer may read `pool` and `worker_id`, and
 * the other fields are private. */
struct tri_worklist {
    struct tri_vector stack; /* The tasks are the items from index `bottom` up. */
    size_t bottom;
    size_t prefetch_tail; /* This index and `prefetch_head` only increase. */
    size_t prefetch_head;
    tri_task prefetch_queue[TRI_PREFETCH_QUEUE_TASKS];
    struct tri_work_pool *pool;
    unsigned worker_id; /* The index of this list in `pool->lists`. */
    TRI_CACHE_ALIGNED struct tri_work_queue queue;
};

/* The settings that are fixed for the life of a work pool. */
struct tri_work_pool_config {
    unsigned worker_count; /* The number of work lists. */
    size_t worker_bytes;   /* The size of the tracer's per-worker struct, whose first member is its list. */
    size_t max_tasks;      /* The capacity limit of each stack. */

    /* Receives a task that does not fit on the stack of `list`. Every tracer of the library sets it. If it is
     * null, an overflow ends the process, because the task can be neither stored nor dropped. */
    void (*on_overflow)(struct tri_worklist *list, tri_task task);
};

/* The work lists of all workers. Its fields are private. */
struct tri_work_pool {
    /* These fields are fixed at creation. */
    struct tri_heap *heap;
    struct tri_worklist **lists;
    unsigned list_count;
    size_t max_tasks;
    void (*on_overflow)(struct tri_worklist *list, tri_task task);

    TRI_CACHE_ALIGNED unsigned busy_worker_count; /* Atomic. Workers that may have tasks. */
    struct tri_signal work_changed;               /* Notified when tasks are shared or the count reaches 0. */

    /* Atomic. Workers that are waiting for tasks. It has its own cache line because busy workers poll it. */
    TRI_CACHE_ALIGNED unsigned idle_worker_count;
};

/* Initialises a pool. Returns an array of `config.worker_count` per-worker structs, which are zero apart from
 * their lists, or null on failure. The memory is freed with the heap. */
TRI_NODISCARD void *tri_work_pool_init(struct tri_work_pool *pool, struct tri_heap *heap,
                                       struct tri_work_pool_config config, struct tri_error *error);

/* Discards all tasks. No worker may be running. */
void tri_work_pool_reset(struct tri_work_pool *pool);

/* Counts the worker as busy. It must then alternate between draining its list and calling
 * tri_work_steal_or_terminate, until that returns false. */
void tri_work_enter(struct tri_worklist *list);

/* Stops counting the worker as busy. Call it only if the worker stops before tri_work_steal_or_terminate has
 * returned false. */
void tri_work_leave(struct tri_worklist *list);

/* Refills the empty `list` by stealing, and waits while a busy worker may still share tasks. A worker of a
 * TRI_GANG_OF_CYCLES leaves the suspendible thread set while it waits. Returns false, with the worker no
 * longer counted as busy, if no tasks remain or the cycle was aborted. */
bool tri_work_steal_or_terminate(struct tri_worklist *list, enum tri_gang_kind gang_kind);

/* Reverses the stack, so that its tasks are popped in the order in which they were pushed. */
void tri_work_reverse_stack(struct tri_worklist *list);

/* The slow paths of tri_work_push and tri_work_share_tasks. Do not call them directly. */
void tri_work_push_slow(struct tri_worklist *list, tri_task task);
void tri_work_share_tasks_slow(struct tri_worklist *list);

/* Pushes `task` on the stack. If the stack cannot grow, it calls the pool's `on_overflow`. */
TRI_INLINE void tri_work_push(struct tri_worklist *list, tri_task task) {
    if (TRI_UNLIKELY(list->stack.count == list->stack.capacity))
        tri_work_push_slow(list, task);
    else
        list->stack.items[list->stack.count++] = task.bits;
}

/* Prefetches `target`, and adds `task`, which will read it, to the prefetch queue. The cache lines before
 * `target` are prefetched too, because an object's children were often allocated just before it. */
TRI_INLINE void tri_work_push_prefetched(struct tri_worklist *list, tri_task task, struct tri_objects objects,
                                         tri_ref target) {
    enum { LINE_WORDS = TRI_CACHE_LINE_BYTES / TRI_WORD_BYTES };
    const tri_header *const object = objects.base + target.bits;
    __builtin_prefetch(object);
    __builtin_prefetch(object + LINE_WORDS);
    __builtin_prefetch(object - LINE_WORDS);
    __builtin_prefetch(object - LINE_WORDS - LINE_WORDS);
    if (list->prefetch_tail - list->prefetch_head == TRI_PREFETCH_QUEUE_TASKS)
        tri_work_push(list, list->prefetch_queue[list->prefetch_head++ % TRI_PREFETCH_QUEUE_TASKS]);
    list->prefetch_queue[list->prefetch_tail++ % TRI_PREFETCH_QUEUE_TASKS] = task;
}

/* Prefetches `target` and returns true if it lies near `source`, the object that refers to it. Such a target
 * can bypass the prefetch queue, and depth-first order then keeps the two objects adjacent. The target is
 * usually cached or in flight already, because each call prefetches ahead in both directions. */
TRI_INLINE bool tri_prefetch_if_near(struct tri_objects objects, tri_ref source, tri_ref target) {
    enum { NEAR_WORDS = TRI_BATCH(128, 16), AHEAD_WORDS = 32 };
    if ((size_t)target.bits - source.bits + NEAR_WORDS >= 2 * (size_t)NEAR_WORDS)
        return false;
    __builtin_prefetch(objects.base + target.bits);
    __builtin_prefetch(objects.base + target.bits - AHEAD_WORDS);
    __builtin_prefetch(objects.base + target.bits + AHEAD_WORDS);
    return true;
}

/* Pushes `task`, which will read `target`, a child of `source`. The task goes through the prefetch queue
 * unless the two objects are near each other. */
TRI_INLINE void tri_work_push_edge(struct tri_worklist *list, tri_task task, struct tri_objects objects,
                                   tri_ref source, tri_ref target) {
    if (tri_prefetch_if_near(objects, source, target))
        tri_work_push(list, task);
    else
        tri_work_push_prefetched(list, task, objects, target);
}

/* Returns whether the stack has any tasks. The prefetch queue is not considered. */
TRI_INLINE bool tri_work_has_stack_tasks(const struct tri_worklist *list) {
    return list->stack.count > list->bottom;
}

/* Pops a task into `task`, or returns false if there is none. A worker that is about to push more tasks
 * passes false for `include_prefetch_queue`, which gives the prefetches more time. */
TRI_INLINE bool tri_work_pop(struct tri_worklist *list, bool include_prefetch_queue, tri_task *task) {
    if (tri_work_has_stack_tasks(list))
        task->bits = list->stack.items[--list->stack.count];
    else if (include_prefetch_queue && list->prefetch_head != list->prefetch_tail)
        *task = list->prefetch_queue[list->prefetch_head++ % TRI_PREFETCH_QUEUE_TASKS];
    else
        return false;
    return true;
}

/* Moves some tasks to the steal queue if another worker is idle. Call it about every TRI_TASKS_PER_CHECK
 * tasks. */
TRI_INLINE void tri_work_share_tasks(struct tri_worklist *list) {
    if (TRI_UNLIKELY(__atomic_load_n(&list->pool->idle_worker_count, __ATOMIC_RELAXED)))
        tri_work_share_tasks_slow(list);
}

/* ---- Long arrays ---- */

/* A slice task stores its position in this many low bits, and the array's reference above them. */
enum { TRI_SLICE_BITS = 25 };

/* Returns whether the object with this `type` and `header` should be scanned in slices. */
TRI_INLINE bool tri_is_long_array(const struct tri_type_info *type, tri_header header) {
    return tri_get_header_length(header) > TRI_SLICE_SLOTS && type->shape == TRI_SHAPE_REFS;
}

/* Returns whether `task` is a slice of a long array. */
TRI_INLINE bool tri_task_is_slice(tri_task task) {
    return task.bits & 1;
}

/* Returns the array that `slice` belongs to. */
TRI_INLINE tri_ref tri_get_slice_array(tri_task slice) {
    return tri_ref_at(slice.bits >> TRI_SLICE_BITS);
}

/* Returns a slice that covers all of `array`, whose `length` must exceed TRI_SLICE_SLOTS. */
tri_task tri_make_array_task(tri_ref array, size_t length);

/* Repeatedly halves `slice` and pushes the upper half, until at most TRI_SLICE_SLOTS slots remain. Returns
 * the indexes of those slots, for the caller to scan. `length` is the length of the array. If the stack is
 * full, it returns a longer range instead, so splitting never overflows the stack. */
struct tri_range tri_work_split_slice(struct tri_worklist *list, tri_task slice, size_t length);

TRI_END_DECLS

#endif
