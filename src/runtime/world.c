/* The safepoint protocol. The requester is the thread that holds the world lock. It runs a handshake, which
 * calls a function once for each mutator. To stop the world it runs a handshake after which every mutator
 * stays suspended.
 *
 * Mutator states. Each mutator has one atomic word, `state`:
 *
 *     From       To         Made by    When
 *     RUNNING    BLOCKED    mutator    it enters a blocking region
 *     BLOCKED    RUNNING    mutator    it leaves the blocking region
 *     RUNNING    REQUESTED  requester  a handshake starts; the mutator will run the callback
 *     REQUESTED  RUNNING    mutator    it acknowledges a handshake
 *     REQUESTED  SUSPENDED  mutator    it acknowledges a request to stop the world
 *     BLOCKED    SUSPENDED  requester  a handshake starts; the requester will run the callback
 *     SUSPENDED  RESUMING   mutator    it is ready to run, and waits for the requester
 *     SUSPENDED  BLOCKED    requester  it resumes a mutator that is not waiting
 *     RESUMING   RUNNING    requester  it resumes a mutator that is waiting
 *
 * Only the mutator can leave REQUESTED, and every other transition is a compare-and-swap, so both threads
 * always agree on which of them runs the callback. A mutator cannot block with a request unacknowledged, and
 * cannot run while it is SUSPENDED. The compare-and-swaps both acquire and release, which transfers ownership
 * of the mutator's roots and buffers to the requester and back.
 *
 * RESUMING prevents starvation. The requester itself makes a waiting mutator RUNNING, so that mutator runs
 * before the next pause, however soon that pause is requested.
 *
 * Polling. The requester interrupts a running mutator by zeroing its allocation limit, which the allocation
 * fast path already compares. The mutator may store a new limit concurrently and overwrite the zero, so it
 * rechecks `state` after each such store:
 *
 *     requester: state = REQUESTED; limit = 0
 *     mutator:   limit = tlab.end;  if (state == REQUESTED) limit = 0
 *
 * The requester's two stores, and the mutator's first store and load, are sequentially consistent, so `limit`
 * ends as 0 in every interleaving. A zero that arrives after the acknowledgement only costs one slow path.
 *
 * Concurrent GC workers. A pause also stops the workers that have joined the suspendible set (as in HotSpot's
 * SuspendibleThreadSet). One atomic word, `suspendible_set`, contains the count of running workers, the count
 * of workers that wait to join, a stop bit and a phase bit. To resume the workers, the requester turns the
 * waiting count into the running count, and toggles the phase bit to tell the waiters.
 *
 * Freezing for a fork. The forking thread cannot be a requester, because the current requester may be waiting
 * for the forking thread's mutator, for which fork is not a safepoint. It holds `fork_lock` instead, so a
 * requester cannot go beyond its wait. It sets a freeze bit in `suspendible_set`, which makes workers leave
 * the set, and it interrupts the other mutators through their `freeze_request`. Those block until the bit is
 * clear. A mutator that was already blocked cannot run unnoticed, because these are sequentially consistent:
 *
 *     forking thread: freeze_request = FREEZE_REQUESTED; wait until state >= BLOCKED
 *     mutator:        state = RUNNING;                   if (freeze_request) block again */
#include "runtime/heap.h"

/* The order matters: a mutator may use the heap only in the states below BLOCKED. */
enum mutator_state : uint32_t { RUNNING, REQUESTED, BLOCKED, SUSPENDED, RESUMING };

/* FREEZE_TIMED_OUT means that the mutator has not polled since a fork stopped waiting for it. */
enum freeze_request : uint32_t { NO_FREEZE, FREEZE_REQUESTED, FREEZE_TIMED_OUT };

/* The layout of `suspendible_set`: 14 bits of running count, 14 bits of waiting count, and three flags. */
static constexpr uint32_t ONE_RUNNING_WORKER = 1;
static constexpr uint32_t ONE_WAITING_WORKER = 1 << 14;
static constexpr uint32_t RUNNING_WORKERS_MASK = ONE_WAITING_WORKER - 1;
static constexpr uint32_t STOP_BIT = 1 << 28;
static constexpr uint32_t PHASE_BIT = 1 << 29;
static constexpr uint32_t FREEZE_BIT = 1 << 30;

/* The timeout of yield_cpu grows by about one scheduler time slice for each mutator. A longer timeout suits a
 * busier machine, but leaves a CPU unused for longer when one mutator is slow to poll. */
static constexpr uint64_t YIELD_TIMEOUT_PER_MUTATOR_NS = TRI_NS_PER_MS;

/* Counting the CPUs can take a system call for each thread. A longer interval between counts is cheaper, but
 * follows a change of affinity later. */
static constexpr uint64_t CPU_COUNT_LIFETIME_NS = TRI_NS_PER_S;

static bool try_change_state(struct tri_mutator_thread *thread, uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&thread->state, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

void tri_world_init(struct tri_world *world) {
    tri_lock_init(&world->lock);
    tri_lock_init(&world->fork_lock);
    tri_lock_init(&world->ownership_lock);
}

void tri_world_lock(struct tri_heap *heap) {
    tri_lock(&heap->world.lock);
    tri_lock(&heap->world.fork_lock);
}

void tri_world_unlock(struct tri_heap *heap) {
    tri_unlock(&heap->world.fork_lock);
    tri_unlock(&heap->world.lock);
}

bool tri_is_mutator_running(const struct tri_mutator_thread *thread) {
    return __atomic_load_n(&thread->state, __ATOMIC_SEQ_CST) < BLOCKED;
}

static bool has_freeze_request(const struct tri_mutator_thread *thread) {
    return __atomic_load_n(&thread->freeze_request, __ATOMIC_SEQ_CST) != NO_FREEZE;
}

static bool is_freezing(const struct tri_world *world) {
    return __atomic_load_n(&world->suspendible_set, __ATOMIC_SEQ_CST) & FREEZE_BIT;
}

/* ---- On a mutator ---- */

void tri_restore_allocation_limit(struct tri_mutator_thread *thread) {
    __atomic_store_n(&thread->m.limit, thread->tlab.end, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&thread->state, __ATOMIC_SEQ_CST) == REQUESTED || has_freeze_request(thread))
        __atomic_store_n(&thread->m.limit, 0, __ATOMIC_RELAXED);
}

bool tri_has_handshake_request(struct tri_mutator *m) {
    struct tri_mutator_thread *const thread = tri_get_mutator_thread(m);
    return __atomic_load_n(&thread->state, __ATOMIC_RELAXED) == REQUESTED || has_freeze_request(thread);
}

/* Runs the callback and leaves the REQUESTED state. Returns whether the mutator is now SUSPENDED. The
 * decrement of `pending_count` releases the callback's effects and the new state to the requester. */
static bool acknowledge_handshake(struct tri_mutator_thread *thread) {
    struct tri_world *const world = &thread->m.heap->world;
    const bool is_stopping = world->is_stopping;
    if (world->callback)
        world->callback(world->context, &thread->m);
    __atomic_store_n(&world->last_thread_id, tri_thread_id(), __ATOMIC_RELAXED);
    __atomic_store_n(&thread->state, is_stopping ? SUSPENDED : RUNNING, __ATOMIC_RELAXED);
    if (__atomic_sub_fetch(&world->pending_count, 1, __ATOMIC_RELEASE) == 0)
        tri_signal_raise(&world->acknowledged);
    return is_stopping;
}

void tri_enter_blocked_state(struct tri_mutator_thread *thread) {
    while (!try_change_state(thread, RUNNING, BLOCKED)) {
        TRI_CHECK(__atomic_load_n(&thread->state, __ATOMIC_RELAXED) == REQUESTED,
                  "tri_block: the mutator is already in a blocking region");
        TRI_COVER("a mutator acknowledges a handshake as it blocks");
        if (acknowledge_handshake(thread))
            return;
    }
}

/* The acquire load of `state` pairs with the compare-and-swap in resume_mutator. */
static void enter_running_state(struct tri_mutator_thread *thread) {
    TRI_CHECK(__atomic_load_n(&thread->state, __ATOMIC_RELAXED) >= BLOCKED,
              "tri_unblock: the mutator is not in a blocking region");
    while (!try_change_state(thread, BLOCKED, RUNNING))
        if (try_change_state(thread, SUSPENDED, RESUMING)) {
            TRI_COVER("a mutator waits for a pause to end");
            TRI_AWAIT(&thread->m.heap->world.resumed,
                      __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) != RESUMING);
            return;
        }
}

/* The request is cleared before the freeze bit is read, so the request of a later fork is not lost. */
static void block_while_frozen(struct tri_mutator_thread *thread) {
    struct tri_world *const world = &thread->m.heap->world;
    while (TRI_UNLIKELY(has_freeze_request(thread))) {
        __atomic_store_n(&thread->freeze_request, NO_FREEZE, __ATOMIC_SEQ_CST);
        tri_enter_blocked_state(thread);
        tri_signal_raise(&world->acknowledged);
        TRI_AWAIT(&world->resumed, !is_freezing(world));
        enter_running_state(thread);
    }
}

/* Records the state for the precondition checks of the checked build. */
static void record_blocked([[maybe_unused]] struct tri_mutator *m, [[maybe_unused]] bool is_blocked) {
#ifdef TRI_CHECKED
    m->is_blocked = is_blocked;
#endif
}

void tri_block(struct tri_mutator *m) {
    tri_invalidate_refs(m);
    tri_claim_mutator(tri_get_mutator_thread(m), false);
    record_blocked(m, true);
    tri_enter_blocked_state(tri_get_mutator_thread(m));
}

void tri_unblock(struct tri_mutator *m) {
    tri_claim_mutator(tri_get_mutator_thread(m), true);
    if (TRI_FAULT("native-return-no-poll"))
        __atomic_store_n(&tri_get_mutator_thread(m)->state, RUNNING, __ATOMIC_SEQ_CST);
    else
        enter_running_state(tri_get_mutator_thread(m));
    block_while_frozen(tri_get_mutator_thread(m));
    record_blocked(m, false);
}

/* If `pending_count` is at least the CPU count, some mutator that has not acknowledged is waiting for a CPU.
 * Were each mutator to finish its time slice after acknowledging, the handshake would take one time slice per
 * mutator. So the caller sleeps until the handshake ends, or until `yield_deadline_ns` in case another
 * mutator is slow to poll. `event_count` was read from `handshake_ended` before the acknowledgement. */
static void yield_cpu(struct tri_world *world, uint32_t event_count) {
    const uint32_t pending_count = __atomic_load_n(&world->pending_count, __ATOMIC_RELAXED);
    if (pending_count &&
        pending_count >= TRI_BATCH(__atomic_load_n(&world->cpu_count, __ATOMIC_RELAXED), 1)) {
        TRI_COVER("a mutator yields its CPU during a handshake");
        tri_signal_wait(&world->handshake_ended, event_count,
                        __atomic_load_n(&world->yield_deadline_ns, __ATOMIC_RELAXED));
    }
}

/* The acquire load of `state` pairs with the compare-and-swap in request_handshake. */
void tri_poll_slow(struct tri_mutator *m) {
    struct tri_mutator_thread *const thread = tri_get_mutator_thread(m);
    tri_claim_mutator(thread, false);
    const uint32_t state = __atomic_load_n(&thread->state, __ATOMIC_ACQUIRE);
    TRI_CHECK(state < BLOCKED, "the mutator polled or allocated inside a blocking region");
    if (state == REQUESTED) {
        const uint64_t start_ns = tri_now_ns();
        const uint32_t event_count = tri_signal_ticket(&m->heap->world.handshake_ended);
        if (acknowledge_handshake(thread))
            enter_running_state(thread);
        else
            yield_cpu(&m->heap->world, event_count);
        tri_report_stall(m->heap, "handshake", start_ns);
    }
    block_while_frozen(thread);
    tri_restore_allocation_limit(thread);
}

void tri_world_lock_for_mutator(struct tri_mutator *m) {
    tri_block(m);
    tri_world_lock(m->heap);
    tri_unblock(m);
}

/* ---- On a concurrent GC worker ---- */

/* Returns whether a stop has been requested and no worker is running. */
static bool is_suspendible_set_stopped(uint32_t state) {
    return (state & (STOP_BIT | RUNNING_WORKERS_MASK)) == STOP_BIT;
}

/* The release pairs with the acquire load in is_acknowledged. */
void tri_leave_suspendible_set(struct tri_heap *heap) {
    struct tri_world *const world = &heap->world;
    if (is_suspendible_set_stopped(
            __atomic_sub_fetch(&world->suspendible_set, ONE_RUNNING_WORKER, __ATOMIC_RELEASE)))
        tri_signal_raise(&world->acknowledged);
}

/* Both acquires pair with the release in resume_workers. */
bool tri_join_suspendible_set(struct tri_heap *heap) {
    struct tri_world *const world = &heap->world;
    uint32_t state = __atomic_load_n(&world->suspendible_set, __ATOMIC_RELAXED);
    while ((state & FREEZE_BIT) ||
           !__atomic_compare_exchange_n(&world->suspendible_set, &state,
                                        state + (state & STOP_BIT ? ONE_WAITING_WORKER : ONE_RUNNING_WORKER),
                                        true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        if (state & FREEZE_BIT)
            TRI_AWAIT(&world->resumed,
                      !((state = __atomic_load_n(&world->suspendible_set, __ATOMIC_RELAXED)) & FREEZE_BIT));
    if (state & STOP_BIT)
        TRI_AWAIT(&world->resumed,
                  (__atomic_load_n(&world->suspendible_set, __ATOMIC_ACQUIRE) ^ state) & PHASE_BIT);
    return !tri_cycle_is_aborted(&heap->cycle);
}

bool tri_yield(struct tri_heap *heap) {
    if (!(__atomic_load_n(&heap->world.suspendible_set, __ATOMIC_RELAXED) & (STOP_BIT | FREEZE_BIT)))
        return !tri_cycle_is_aborted(&heap->cycle);
    TRI_COVER("a concurrent worker yields to a pause");
    tri_leave_suspendible_set(heap);
    return tri_join_suspendible_set(heap);
}

/* ---- On the requester ---- */

/* Has no effect on a mutator that is neither SUSPENDED nor RESUMING, such as the requester itself. */
static void resume_mutator(struct tri_mutator_thread *thread) {
    if (!try_change_state(thread, SUSPENDED, BLOCKED))
        try_change_state(thread, RESUMING, RUNNING);
}

/* Interrupts a running mutator, or suspends a blocked one and runs the callback on its behalf.
 * `pending_count` is incremented first, because a running mutator may acknowledge immediately. */
static void request_handshake(struct tri_world *world, struct tri_mutator_thread *thread) {
    __atomic_fetch_add(&world->pending_count, 1, __ATOMIC_RELAXED);
    while (!try_change_state(thread, BLOCKED, SUSPENDED))
        if (try_change_state(thread, RUNNING, REQUESTED)) {
            __atomic_store_n(&thread->m.limit, 0, __ATOMIC_SEQ_CST);
            return;
        }
    __atomic_fetch_sub(&world->pending_count, 1, __ATOMIC_RELAXED);
    if (world->callback)
        world->callback(world->context, &thread->m);
    if (!world->is_stopping) {
        TRI_COVER("a handshake is run for a blocked thread");
        resume_mutator(thread);
        tri_signal_raise(&world->resumed);
    }
}

static bool is_acknowledged(const struct tri_world *world) {
    return __atomic_load_n(&world->pending_count, __ATOMIC_ACQUIRE) == 0 &&
           (!world->is_stopping ||
            is_suspendible_set_stopped(__atomic_load_n(&world->suspendible_set, __ATOMIC_ACQUIRE)));
}

/* Waits for every mutator, and in a pause for every concurrent worker too. */
static void wait_for_acknowledgements(struct tri_world *world, struct tri_mutator *caller) {
    if (is_acknowledged(world))
        return;
    world->waiting_requester = caller;
    tri_unlock(&world->fork_lock);
    TRI_AWAIT(&world->acknowledged, is_acknowledged(world));
    tri_lock(&world->fork_lock);
    world->waiting_requester = nullptr;
}

static void handshake_all_mutators(struct tri_heap *heap, struct tri_mutator *caller,
                                   tri_handshake_fn *callback, void *context, bool is_stopping) {
    struct tri_world *const world = &heap->world;
    world->callback = callback;
    world->context = context;
    world->is_stopping = is_stopping;
    __atomic_store_n(&world->last_thread_id, 0, __ATOMIC_RELAXED);
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        if (&thread->m == caller)
            callback(context, caller);
        else
            request_handshake(world, thread);
    wait_for_acknowledgements(world, caller);
}

void tri_world_run_handshake(struct tri_heap *heap, tri_handshake_fn *callback, void *context) {
    struct tri_world *const world = &heap->world;
    const uint64_t now_ns = tri_now_ns();
    if (now_ns >= world->cpu_count_expiry_ns) {
        __atomic_store_n(&world->cpu_count, tri_machine().cpus, __ATOMIC_RELAXED);
        world->cpu_count_expiry_ns = now_ns + CPU_COUNT_LIFETIME_NS;
    }
    __atomic_store_n(&world->yield_deadline_ns, now_ns + world->mutator_count * YIELD_TIMEOUT_PER_MUTATOR_NS,
                     __ATOMIC_RELAXED);
    handshake_all_mutators(heap, nullptr, callback, context, false);
}

void tri_world_wake_yielded_mutators(struct tri_heap *heap) {
    tri_signal_raise(&heap->world.handshake_ended);
}

static void retire_tlab(void *, struct tri_mutator *m) {
    tri_tlab_retire(tri_get_mutator_thread(m));
}

void tri_world_stop(struct tri_heap *heap, struct tri_mutator *caller) {
    struct tri_world *const world = &heap->world;
    tri_detach_orphans(heap, false);
    __atomic_fetch_or(&world->suspendible_set, STOP_BIT, __ATOMIC_RELAXED);
    handshake_all_mutators(heap, caller, retire_tlab, nullptr, true);
}

/* Clears the stop bit, toggles the phase bit, and counts every waiting worker as running. */
static void resume_workers(struct tri_world *world) {
    uint32_t state = __atomic_load_n(&world->suspendible_set, __ATOMIC_RELAXED);
    uint32_t waiting_count;
    do
        waiting_count = state % STOP_BIT / ONE_WAITING_WORKER;
    while (!__atomic_compare_exchange_n(&world->suspendible_set, &state, (~state & PHASE_BIT) | waiting_count,
                                        true, __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

void tri_world_resume(struct tri_heap *heap) {
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        resume_mutator(thread);
    resume_workers(&heap->world);
    tri_signal_raise(&heap->world.resumed);
}

/* ---- On the forking thread ---- */

static bool try_change_freeze_request(struct tri_mutator_thread *thread, uint32_t from, uint32_t to) {
    return __atomic_compare_exchange_n(&thread->freeze_request, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

static int get_owner_id(const struct tri_mutator_thread *thread) {
    return __atomic_load_n(&thread->ownership.owner_id, __ATOMIC_RELAXED);
}

void tri_world_request_freeze(struct tri_heap *heap) {
    __atomic_fetch_or(&heap->world.suspendible_set, FREEZE_BIT, __ATOMIC_SEQ_CST);
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread)) {
        try_change_freeze_request(thread, NO_FREEZE, FREEZE_REQUESTED);
        __atomic_store_n(&thread->m.limit, 0, __ATOMIC_SEQ_CST);
    }
}

static bool is_mutator_frozen(const struct tri_world *world, const struct tri_mutator_thread *thread) {
    return !tri_is_mutator_running(thread) || &thread->m == world->waiting_requester ||
           get_owner_id(thread) == tri_thread_id() ||
           __atomic_load_n(&thread->freeze_request, __ATOMIC_SEQ_CST) == FREEZE_TIMED_OUT ||
           tri_is_waiting_for_fork(get_owner_id(thread));
}

void tri_world_wait_until_frozen(struct tri_heap *heap, uint64_t deadline_ns, uint64_t poll_interval_ns) {
    struct tri_world *const world = &heap->world;
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap);;) {
        const uint32_t event_count = tri_signal_ticket(&world->acknowledged);
        const bool has_timed_out = tri_now_ns() >= deadline_ns;
        for (; thread && (is_mutator_frozen(world, thread) || has_timed_out);
             thread = tri_get_next_mutator(thread))
            if (has_timed_out && !is_mutator_frozen(world, thread))
                try_change_freeze_request(thread, FREEZE_REQUESTED, FREEZE_TIMED_OUT);
        if (!thread && (has_timed_out ||
                        !(__atomic_load_n(&world->suspendible_set, __ATOMIC_ACQUIRE) & RUNNING_WORKERS_MASK)))
            return;
        tri_signal_wait(&world->acknowledged, event_count, tri_now_ns() + poll_interval_ns);
    }
}

void tri_world_end_freeze(struct tri_heap *heap) {
    __atomic_fetch_and(&heap->world.suspendible_set, ~FREEZE_BIT, __ATOMIC_SEQ_CST);
    tri_signal_raise(&heap->world.resumed);
}

void tri_world_reset_in_child(struct tri_heap *heap) {
    struct tri_world *const world = &heap->world;
    tri_lock_init(&world->lock);
    world->waiting_requester = nullptr;
    world->pending_count = world->suspendible_set = 0;
    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread)) {
        thread->state = tri_is_mutator_running(thread) ? RUNNING : BLOCKED;
        thread->freeze_request = NO_FREEZE;
    }
}
