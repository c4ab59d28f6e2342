/* The child of a fork has a copy of the heap, and only the forking thread. So that the copy is consistent,
 * the forking thread first freezes the heap:
 *
 *  1. It acquires world.fork_lock, which excludes pauses, handshakes and changes to the list of mutators.
 *  2. It waits until the other threads' mutators are blocked and the suspendible set is empty (world.c).
 *  3. It acquires the locks that a thread may hold while it is blocked or not attached.
 *
 * Every other thread is then where a pause could have stopped it. The forking thread's own mutators do not
 * change state, and no pause can complete while one of them is running, so fork is not a safepoint.
 *
 * A thread may be waiting for the forking thread: a mutator that neither polls nor blocks, or a listener. The
 * waits for those time out, so that fork never deadlocks. Such a mutator is outside the library, so the copy
 * is still consistent. A listener may be inside a pause, and the child then cannot use that heap.
 *
 * The child only resets synchronisation state, so exec stays cheap. To its collector, the lost threads look
 * like threads that are never scheduled. When the child first needs them, a full collection aborts the cycle
 * that was running, as it may at any yield, and new threads start. */
#include "runtime/heap.h"

/* A thread that enters a blocking region does not notify the forking thread, which therefore polls. */
static constexpr uint64_t POLL_INTERVAL_NS = 200'000;

struct tri_fork_reset {
    struct tri_fork_reset *next;
    void (*function)(void *context);
    void *context;
};

bool tri_heap_add_fork_reset(struct tri_heap *heap, void (*function)(void *context), void *context,
                             struct tri_error *error) {
    struct tri_fork_reset *const reset = tri_heap_allocate_table(heap, sizeof *reset, error);
    if (!reset)
        return false;
    *reset = (struct tri_fork_reset){heap->fork.resets, function, context};
    heap->fork.resets = reset;
    return true;
}

/* ---- Before the fork ---- */

static bool is_listener_stalled(struct tri_heap *heap) {
    if (!tri_try_lock_until(&heap->stream.lock, tri_now_ns() + TRI_FORK_TIMEOUT_NS))
        return true;
    tri_unlock(&heap->stream.lock);
    return false;
}

/* A pause may take any time, so only a stalled listener ends the wait for one. */
static void request_freeze(void *context) {
    struct tri_heap *const heap = context;
    do
        heap->fork.is_frozen = tri_try_lock_until(&heap->world.fork_lock, tri_now_ns() + TRI_NS_PER_MS);
    while (!heap->fork.is_frozen && !is_listener_stalled(heap));
    if (heap->fork.is_frozen)
        tri_world_request_freeze(heap);
}

static void wait_until_frozen(void *context, uint64_t deadline_ns) {
    struct tri_heap *const heap = context;
    if (heap->fork.is_frozen)
        tri_world_wait_until_frozen(heap, deadline_ns, POLL_INTERVAL_NS);
}

/* Returns the locks of step 3 in their lock order, and then null. */
static struct tri_lock *get_unfrozen_lock(struct tri_heap *heap, unsigned index) {
    struct tri_lock *const locks[] = {&heap->roots.globals_lock,   &heap->world.ownership_lock,
                                      &heap->cycle.lock,           &heap->stream.lock,
                                      &heap->types.metaspace.lock, &heap->cleanups_lock};
    return index < TRI_COUNT(locks) ? locks[index] : nullptr;
}

static void acquire_locks(void *context, uint64_t deadline_ns) {
    struct tri_heap *const heap = context;
    heap->fork.held_lock_count = 0;
    for (struct tri_lock *lock; heap->fork.is_frozen &&
                                (lock = get_unfrozen_lock(heap, heap->fork.held_lock_count)) &&
                                tri_try_lock_until(lock, deadline_ns);)
        heap->fork.held_lock_count++;
}

/* ---- After the fork ---- */

static void release_locks(struct tri_heap *heap) {
    while (heap->fork.held_lock_count)
        tri_unlock(get_unfrozen_lock(heap, --heap->fork.held_lock_count));
    if (heap->fork.is_frozen)
        tri_unlock(&heap->world.fork_lock);
}

static void resume_parent(void *context) {
    struct tri_heap *const heap = context;
    if (heap->fork.is_frozen)
        tri_world_end_freeze(heap);
    release_locks(heap);
}

static void reset_child(void *context, int parent_thread_id) {
    struct tri_heap *const heap = context;
    const bool is_consistent = !get_unfrozen_lock(heap, heap->fork.held_lock_count);
    release_locks(heap);
    tri_perf_data_reset_in_child(heap);
    if (!is_consistent)
        return;
    tri_world_reset_in_child(heap);
    const struct tri_mutator *const idle_finalizer = tri_finalizer_reset_in_child(heap, parent_thread_id);
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        if (&thread->m != idle_finalizer)
            tri_reset_ownership_in_child(thread, parent_thread_id);
    tri_cycle_reset_in_child(heap);
    tri_background_task_reset_in_child(heap);
    for (const struct tri_fork_reset *reset = heap->fork.resets; reset; reset = reset->next)
        reset->function(reset->context);
    tri_lock_init(&heap->fork.restart_lock);
    __atomic_store_n(&heap->fork.needs_restart, true, __ATOMIC_RELAXED);
}

static void release_thread(void *heap) {
    tri_orphan_own_mutators(heap);
}

void tri_fork_add_listener(struct tri_heap *heap) {
    static const struct tri_process_hooks hooks = {.request_freeze = request_freeze,
                                                   .wait_until_frozen = wait_until_frozen,
                                                   .acquire_locks = acquire_locks,
                                                   .resume_parent = resume_parent,
                                                   .reset_child = reset_child,
                                                   .release_thread = release_thread};
    heap->fork.listener = (struct tri_process_listener){.hooks = &hooks, .context = heap};
    tri_add_process_listener(&heap->fork.listener);
}

/* ---- Restarting the threads ---- */

static bool needs_restart(const struct tri_heap *heap) {
    return __atomic_load_n(&heap->fork.needs_restart, __ATOMIC_ACQUIRE);
}

static bool restart_threads(struct tri_mutator *m) {
    struct tri_heap *const heap = m->heap;
    struct tri_error *const error = tri_get_mutator_error(m);
    if (tri_cycle_is_interrupted(&heap->cycle))
        heap->collector->collect(heap->collector_state, &(struct tri_request){.mutator = m, .cause = "Fork"});
    return tri_cycle_restart_thread(heap, error) && tri_background_task_start_thread(heap, error) &&
           tri_finalizer_restart_thread(heap, error);
}

bool tri_restart_threads_after_fork(struct tri_mutator *m) {
    struct tri_heap *const heap = m->heap;
    if (!needs_restart(heap))
        return true;
    tri_block(m);
    tri_lock(&heap->fork.restart_lock);
    tri_unblock(m);
    const bool has_threads = !needs_restart(heap) || restart_threads(m);
    __atomic_store_n(&heap->fork.needs_restart, !has_threads, __ATOMIC_RELEASE);
    tri_unlock(&heap->fork.restart_lock);
    return has_threads;
}
