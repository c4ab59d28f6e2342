#include "runtime/allocate.h"
#include "runtime/heap.h"

/* An allocating thread stops waiting if no finalizer completes within FINALIZER_TIMEOUT_NS, because the
 * finalizer may be blocked on that thread. A longer timeout tolerates slower finalizers but delays the
 * out-of-memory error. */
static constexpr uint64_t FINALIZER_TIMEOUT_NS = 500 * TRI_NS_PER_MS;

/* A collection suspends the finalizer thread, so a timed-out wait that overlapped one is retried. The retries
 * are limited because other threads may collect continuously. */
static constexpr unsigned MAX_TIMEOUT_COUNT = 8;

/* The longest delay of one call of tri_add_finalizer. It must be well below FINALIZER_TIMEOUT_NS, in case a
 * finalizer is blocked on the delayed thread. */
static constexpr uint64_t THROTTLE_TIMEOUT_NS = FINALIZER_TIMEOUT_NS / 5;

#define REFERENT TRI_FIELD(struct tri_finalizer, referent)
#define NEXT TRI_FIELD(struct tri_finalizer, next)
#define OLDER TRI_FIELD(struct tri_finalizer, older)
#define NEWER TRI_FIELD(struct tri_finalizer, newer)

void tri_finalizer_init(struct tri_finalizer_thread *finalizer) {
    tri_lock_init(&finalizer->start_lock);
}

static struct tri_mutator *get_finalizer_mutator(const struct tri_finalizer_thread *finalizer) {
    return __atomic_load_n(&finalizer->m, __ATOMIC_ACQUIRE);
}

/* ---- Throttling ---- */

void tri_finalizer_begin_throttling(struct tri_heap *heap) {
    __atomic_fetch_add(&heap->finalizer.waiting_allocation_count, 1, __ATOMIC_RELAXED);
}

void tri_finalizer_end_throttling(struct tri_heap *heap) {
    if (!__atomic_sub_fetch(&heap->finalizer.waiting_allocation_count, 1, __ATOMIC_RELAXED))
        tri_signal_raise(&heap->finalizer.throttling_ended);
}

static bool is_throttling(const struct tri_finalizer_thread *finalizer) {
    return __atomic_load_n(&finalizer->waiting_allocation_count, __ATOMIC_RELAXED);
}

static void throttle_registration(struct tri_mutator *m) {
    struct tri_finalizer_thread *const finalizer = &m->heap->finalizer;
    if (!is_throttling(finalizer) || get_finalizer_mutator(finalizer) == m)
        return;
    const uint64_t start_ns = tri_now_ns();
    tri_block(m);
    TRI_AWAIT_UNTIL(&finalizer->throttling_ended, !is_throttling(finalizer), start_ns + THROTTLE_TIMEOUT_NS);
    tri_unblock(m);
    tri_report_stall(m->heap, "finalizers", start_ns);
}

/* ---- The list of registered finalizers, which heap->references.lock guards ---- */

static void link_entry(struct tri_mutator *m, tri_ref entry) {
    const tri_ref older = tri_get_runtime_root(m, TRI_FINALIZERS);
    tri_init(m, entry, OLDER, older);
    if (!tri_is_null(older))
        tri_store(m, older, NEWER, entry);
    tri_set_runtime_root(m, TRI_FINALIZERS, entry);
}

static void unlink_entry(struct tri_mutator *m, tri_ref entry) {
    const tri_ref older = tri_exchange(m, entry, OLDER, tri_null());
    const tri_ref newer = tri_exchange(m, entry, NEWER, tri_null());
    if (!tri_is_null(older))
        tri_store(m, older, NEWER, newer);
    if (tri_is_null(newer))
        tri_set_runtime_root(m, TRI_FINALIZERS, older);
    else
        tri_store(m, newer, OLDER, older);
}

bool tri_add_finalizer(struct tri_mutator *m, tri_ref object, tri_finalizer_fn *finalizer, void *context) {
    if (tri_is_null(object) || !finalizer)
        return tri_fail(tri_get_mutator_error(m), TRI_BAD_INPUT, "tri_add_finalizer: %s must not be null",
                        finalizer ? "object" : "finalizer");
    const tri_root root = tri_push(m, object);
    throttle_registration(m);
    const tri_ref entry = tri_finalizer_start_thread(m) ? tri_new_builtin(m, TRI_TYPE_FINALIZER) : tri_null();
    object = tri_pop(m, root);
    if (tri_is_null(entry))
        return false;
    struct tri_finalizer *const fields = tri_payload(m, entry);
    fields->handle = m->handles ? entry.bits : 0;
    fields->function = finalizer;
    fields->context = context;
    tri_init(m, entry, REFERENT, object);
    tri_lock(&m->heap->references.lock);
    link_entry(m, entry);
    tri_unlock(&m->heap->references.lock);
    return true;
}

/* ---- The finalizer thread ---- */

static bool is_terminating(const struct tri_finalizer_thread *finalizer) {
    return __atomic_load_n(&finalizer->is_terminating, __ATOMIC_RELAXED);
}

static void end_finalizer(struct tri_heap *heap) {
    heap->finalizer.is_in_finalizer = false;
    heap->references.unfinished_finalizer_count--;
    __atomic_fetch_add(&heap->finalizer.finalized_count, 1, __ATOMIC_RELAXED);
}

/* Removes the first entry from `ready_list` and calls its function. It clears the entry's slots, because a
 * partial collection may treat the dead entry as live, and the entry would then keep its object alive. */
static void run_next_finalizer(struct tri_mutator *m, tri_root ready_list) {
    struct tri_references *const references = &m->heap->references;
    const tri_ref entry = tri_get(ready_list);
    const struct tri_finalizer *const fields = tri_payload(m, entry);
    tri_lock(&references->lock);
    unlink_entry(m, entry);
    tri_unlock(&references->lock);
    tri_set(ready_list, tri_exchange(m, entry, NEXT, tri_null()));
    const tri_root object = tri_push(m, tri_exchange(m, entry, REFERENT, tri_null()));
    m->heap->finalizer.is_in_finalizer = true;
    fields->function(m, object, fields->context);
    tri_pop(m, object);
    end_finalizer(m->heap);
}

static void run_ready_finalizers(struct tri_mutator *m, tri_root ready_list) {
    for (; !tri_is_null(tri_get(ready_list)) && !is_terminating(&m->heap->finalizer); tri_poll(m))
        run_next_finalizer(m, ready_list);
}

static void run_round(struct tri_mutator *m) {
    const tri_root ready_list = m->heap->finalizer.ready_list;
    run_ready_finalizers(m, ready_list); /* These remain from a round that a fork interrupted. */
    tri_enqueue_pending_references(m);
    tri_lock(&m->heap->references.lock);
    tri_set(ready_list, tri_get_runtime_root(m, TRI_READY_FINALIZERS));
    tri_set_runtime_root(m, TRI_READY_FINALIZERS, tri_null());
    tri_unlock(&m->heap->references.lock);
    run_ready_finalizers(m, ready_list);
    tri_purge_intern_table(m);
}

/* `context` is the thread's mutator, which start_thread_locked has attached and blocked. */
static void run_finalizer_thread(void *context) {
    struct tri_mutator *const m = context;
    struct tri_finalizer_thread *const finalizer = &m->heap->finalizer;
    tri_metrics_mark_gc_thread();
    tri_emit_attach_event(m->heap);
    for (uint64_t completed = 0, requested;; completed = requested) {
        TRI_AWAIT(&finalizer->changed,
                  (requested = __atomic_load_n(&finalizer->requested_round, __ATOMIC_ACQUIRE)) != completed ||
                      is_terminating(finalizer));
        tri_unblock(m);
        if (is_terminating(finalizer))
            break;
        run_round(m);
        tri_block(m);
        __atomic_store_n(&finalizer->completed_round, requested, __ATOMIC_RELEASE);
        tri_signal_raise(&finalizer->changed);
    }
    tri_detach(m);
}

static bool spawn_thread(struct tri_mutator *m, struct tri_error *error) {
    return tri_thread_start_masked(&m->heap->finalizer.thread, "finalizer", run_finalizer_thread, m, error);
}

static bool start_thread_locked(struct tri_heap *heap, struct tri_error *error) {
    struct tri_mutator *const m = tri_attach(heap, error);
    if (!m)
        return false;
    /* A reference becomes pending at most once, so the table needs one slot for each that fits in the heap.
     */
    struct tri_slots *const pending = &heap->roots.tables[TRI_PENDING_REFERENCES];
    if (!pending->first)
        pending->first = tri_heap_allocate_table(
            heap, heap->max_bytes / sizeof(struct tri_reference) * sizeof(tri_slot), error);
    heap->finalizer.ready_list = tri_push(m, tri_null());
    tri_block(m);
    tri_disown_mutator(tri_get_mutator_thread(m));
    if (pending->first && spawn_thread(m, error)) {
        __atomic_store_n(&heap->finalizer.m, m, __ATOMIC_RELEASE);
        return true;
    }
    tri_unblock(m);
    tri_detach(m);
    return false;
}

bool tri_finalizer_start_thread(struct tri_mutator *m) {
    struct tri_finalizer_thread *const finalizer = &m->heap->finalizer;
    if (get_finalizer_mutator(finalizer))
        return true;
    tri_block(m);
    tri_lock(&finalizer->start_lock);
    const bool is_started =
        get_finalizer_mutator(finalizer) || start_thread_locked(m->heap, tri_get_mutator_error(m));
    tri_unlock(&finalizer->start_lock);
    tri_unblock(m);
    return is_started;
}

struct tri_mutator *tri_finalizer_reset_in_child(struct tri_heap *heap, int parent_thread_id) {
    struct tri_finalizer_thread *const finalizer = &heap->finalizer;
    struct tri_mutator *const m = get_finalizer_mutator(finalizer);
    tri_lock_init(&finalizer->start_lock);
    __atomic_store_n(&finalizer->waiting_allocation_count, 0, __ATOMIC_RELAXED);
    if (!m || tri_get_mutator_thread(m)->ownership.owner_id == parent_thread_id)
        return nullptr;
    struct tri_mutator_thread *const thread = tri_get_mutator_thread(m);
    if (tri_is_mutator_running(thread))
        tri_enter_blocked_state(thread);
    tri_disown_mutator(thread);
    m->root_top = finalizer->ready_list.slot + 1;
    if (finalizer->is_in_finalizer)
        end_finalizer(heap);
    finalizer->is_thread_lost = true;
    return m;
}

bool tri_finalizer_restart_thread(struct tri_heap *heap, struct tri_error *error) {
    struct tri_finalizer_thread *const finalizer = &heap->finalizer;
    if (finalizer->is_thread_lost)
        finalizer->is_thread_lost = !spawn_thread(get_finalizer_mutator(finalizer), error);
    return !finalizer->is_thread_lost;
}

void tri_finalizer_stop_thread(struct tri_heap *heap) {
    struct tri_mutator *const m = get_finalizer_mutator(&heap->finalizer);
    if (!m)
        return;
    if (heap->finalizer.is_thread_lost) {
        tri_unblock(m);
        tri_detach(m);
        return;
    }
    __atomic_store_n(&heap->finalizer.is_terminating, true, __ATOMIC_RELAXED);
    tri_signal_raise(&heap->finalizer.changed);
    tri_thread_join(&heap->finalizer.thread);
}

/* ---- Waiting for the finalizer thread ---- */

uint64_t tri_finalizer_request_round(struct tri_finalizer_thread *finalizer) {
    const uint64_t round = __atomic_add_fetch(&finalizer->requested_round, 1, __ATOMIC_RELEASE);
    tri_signal_raise(&finalizer->changed);
    return round;
}

static bool is_round_complete(const struct tri_finalizer_thread *finalizer, uint64_t round) {
    return __atomic_load_n(&finalizer->completed_round, __ATOMIC_ACQUIRE) >= round;
}

/* Requests a round and returns whether it completed. Returns false immediately if the finalizer thread does
 * not exist or is the caller. */
static bool wait_for_round(struct tri_mutator *m, bool has_timeout) {
    struct tri_finalizer_thread *const finalizer = &m->heap->finalizer;
    if (!get_finalizer_mutator(finalizer) || get_finalizer_mutator(finalizer) == m ||
        !tri_restart_threads_after_fork(m))
        return false;
    const uint64_t round = tri_finalizer_request_round(finalizer);
    for (unsigned timeout_count = 0;
         timeout_count < MAX_TIMEOUT_COUNT && !is_round_complete(finalizer, round);) {
        const uint64_t deadline_ns = has_timeout ? tri_now_ns() + FINALIZER_TIMEOUT_NS : TRI_NEVER;
        const uint64_t finalized_count = __atomic_load_n(&finalizer->finalized_count, __ATOMIC_RELAXED);
        const uint64_t collection_count = m->heap->collection_count;
        tri_block(m);
        TRI_AWAIT_UNTIL(&finalizer->changed, is_round_complete(finalizer, round), deadline_ns);
        tri_unblock(m);
        if (__atomic_load_n(&finalizer->finalized_count, __ATOMIC_RELAXED) != finalized_count)
            continue;
        if (m->heap->collection_count == collection_count)
            break;
        timeout_count++;
    }
    return is_round_complete(finalizer, round);
}

void tri_await_finalizers(struct tri_mutator *m) {
    tri_poll(m);
    wait_for_round(m, false);
}

bool tri_finalizer_wait_for_pending_work(struct tri_mutator *m) {
    const uint64_t *const finalized_count = &m->heap->finalizer.finalized_count;
    const uint64_t initial_count = __atomic_load_n(finalized_count, __ATOMIC_RELAXED);
    const uint64_t start_ns = tri_now_ns();
    const bool is_complete = wait_for_round(m, true);
    tri_report_stall(m->heap, "finalizers", start_ns);
    return is_complete || __atomic_load_n(finalized_count, __ATOMIC_RELAXED) != initial_count;
}
