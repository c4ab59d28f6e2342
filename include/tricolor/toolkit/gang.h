/* A gang: a pool of GC worker threads that run one task at a time.
 *
 * The thread that calls tri_gang_run is worker 0, and starts the task immediately. The other workers join
 * only if they wake before worker 0 finishes, so a short task never waits for a sleeping or descheduled
 * thread. A task must therefore claim its work dynamically, and must be complete once the workers that joined
 * have returned. */
#ifndef TRICOLOR_TOOLKIT_GANG_H
#define TRICOLOR_TOOLKIT_GANG_H

#include <tricolor/collector.h>

TRI_BEGIN_DECLS

/* Whether a gang's tasks run while mutators do. */
enum tri_gang_kind {
    TRI_GANG_OF_PAUSES, /* The tasks run in a pause. */
    TRI_GANG_OF_CYCLES, /* The tasks run inside tri_concurrent, and must call tri_yield regularly. */
};

/* A gang. A collector may read the first three fields, which are fixed at creation. The rest is private. */
struct tri_gang {
    struct tri_heap *heap;   /* The heap that owns the threads. */
    enum tri_gang_kind kind; /* Whether the tasks are concurrent. */
    unsigned size;           /* The number of workers, including worker 0. */

    unsigned started_thread_count;
    struct tri_thread *threads;
    unsigned last_worker_id; /* Atomic. Each new thread increments it to obtain its id. */

    /* The current task. Worker 0 writes these fields, and publishes them through `task_state`. */
    tri_task_fn *task;
    void *context;
    unsigned worker_count;

    uint64_t task_state;             /* Atomic; gang.c describes the protocol. */
    struct tri_signal task_opened;   /* Notified when a task starts, and at shutdown. */
    struct tri_signal task_finished; /* Notified when the last thread leaves a closed task. */
};

/* Starts `size - 1` threads, which terminate when the heap is destroyed. */
bool tri_gang_init(struct tri_gang *gang, struct tri_heap *heap, enum tri_gang_kind kind, size_t size,
                   struct tri_error *error);

/* Runs `task` on at most `worker_count` workers and waits for them. Returns false if the gang is concurrent
 * and the cycle was aborted. */
bool tri_gang_run(struct tri_gang *gang, unsigned worker_count, tri_task_fn *task, void *context);

/* An atomic cursor from which workers claim disjoint chunks of a range of indexes. */
struct tri_dispenser {
    size_t next; /* Atomic. The first unclaimed index. */
    size_t end;  /* The end of the range, exclusive. */
};

/* Returns a cursor at the start of `range`. */
TRI_INLINE struct tri_dispenser tri_dispenser(struct tri_range range) {
    const struct tri_dispenser dispenser = {range.start, range.end};
    return dispenser;
}

/* Claims the next `chunk_size` indexes, or as many as remain, into `chunk`. Returns false if none remain. */
TRI_INLINE bool tri_dispense(struct tri_dispenser *dispenser, size_t chunk_size, struct tri_range *chunk) {
    const size_t start = __atomic_fetch_add(&dispenser->next, chunk_size, __ATOMIC_RELAXED);
    *chunk = tri_range(start, tri_min(start + chunk_size, dispenser->end));
    return start < dispenser->end;
}

/* Processes one chunk for tri_gang_run_range. */
typedef void tri_range_fn(void *context, struct tri_range chunk);

/* A parallel loop, for a pause. Calls `function` once for each chunk of `range`, on at most `worker_count`
 * workers. The chunks start at multiples of `chunk_size` from `range.start`. */
void tri_gang_run_range(struct tri_gang *gang, unsigned worker_count, struct tri_range range,
                        size_t chunk_size, tri_range_fn *function, void *context);

TRI_END_DECLS

#endif
