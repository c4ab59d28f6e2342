/* Reference objects: their creation and accessors, their queues, and the soft reference policy. */
#include "runtime/allocate.h"
#include "runtime/heap.h"

/* A larger batch acquires the lock less often, but increases the time to safepoint. */
static constexpr size_t ENQUEUES_PER_POLL = TRI_BATCH(256, 2);

#define REFERENT TRI_FIELD(struct tri_reference, referent)
#define NEXT TRI_FIELD(struct tri_reference, next)
#define QUEUE TRI_FIELD(struct tri_reference, queue)
#define ATTACHMENT TRI_FIELD(struct tri_reference, attachment)
#define QUEUE_HEAD tri_element(0)

void tri_references_init(struct tri_heap *heap) {
    heap->references.soft_ms_per_mib = tri_flag_size(heap->settings, "SoftRefLRUPolicyMSPerMB");
    tri_lock_init(&heap->references.lock);
}

/* ---- The soft reference policy ---- */

static uint32_t convert_to_clock_ms(uint64_t time_ns) {
    return (uint32_t)(time_ns / TRI_NS_PER_MS);
}

static void record_soft_access(struct tri_reference *soft) {
    const uint32_t now_ms = convert_to_clock_ms(tri_now_ns());
    if (__atomic_load_n(&soft->last_access_ms, __ATOMIC_RELAXED) != now_ms)
        __atomic_store_n(&soft->last_access_ms, now_ms, __ATOMIC_RELAXED);
}

bool tri_heap_has_soft_references(const struct tri_heap *heap) {
    return __atomic_load_n(&heap->references.has_soft, __ATOMIC_RELAXED);
}

void tri_clear_soft_references(struct tri_heap *heap) {
    heap->references.collector_clears_soft = true;
}

void tri_references_begin_pause(struct tri_heap *heap, uint64_t now_ns) {
    struct tri_references *const references = &heap->references;
    const double free_mib = (double)tri_saturating_sub(heap->max_bytes, references->used_bytes) / TRI_MIB;
    references->clock_ms = convert_to_clock_ms(now_ns);
    references->max_soft_age_ms =
        references->request_clears_soft || references->collector_clears_soft
            ? INT32_MIN
            : (int32_t)tri_min((size_t)(free_mib * (double)references->soft_ms_per_mib), INT32_MAX);
    if (heap->pause.phase->is_complete)
        references->collector_clears_soft = false;
}

/* The age is signed because, during concurrent marking, `last_access_ms` may be later than `clock_ms`. */
bool tri_should_keep_soft_referent(const struct tri_heap *heap, const struct tri_reference *soft) {
    const struct tri_references *const references = &heap->references;
    const int32_t age_ms =
        (int32_t)(references->clock_ms - __atomic_load_n(&soft->last_access_ms, __ATOMIC_RELAXED));
    return age_ms < references->max_soft_age_ms;
}

/* ---- The results of reference processing ---- */

void tri_add_pending_reference(struct tri_heap *heap, tri_ref reference) {
    const struct tri_reference *const fields = (void *)tri_get_first_slot(heap->objects, reference);
    struct tri_slots *const pending = &heap->roots.tables[TRI_PENDING_REFERENCES];
    tri_slot_write(&pending->first[pending->count++], heap->handles ? tri_ref_at(fields->handle) : reference);
}

void tri_record_processed_references(struct tri_heap *heap, size_t scheduled_finalizer_count,
                                     size_t cleared_intern_count) {
    heap->references.unfinished_finalizer_count += scheduled_finalizer_count;
    heap->references.cleared_intern_count += cleared_intern_count;
}

void tri_references_end_pause(struct tri_heap *heap, size_t used_bytes) {
    struct tri_references *const references = &heap->references;
    references->used_bytes = used_bytes;
    references->has_pending_work = heap->roots.tables[TRI_PENDING_REFERENCES].count ||
                                   references->unfinished_finalizer_count ||
                                   tri_should_purge_intern_table(references);
    if (references->has_pending_work) {
        tri_finalizer_request_round(&heap->finalizer);
        tri_signal_raise(&references->work_available);
    }
}

/* ---- Creation and accessors ---- */

static bool check_reference_arguments(struct tri_mutator *m, enum tri_strength strength, tri_ref queue) {
    if (strength < TRI_SOFT || strength > TRI_PHANTOM)
        return tri_fail(tri_get_mutator_error(m), TRI_BAD_INPUT,
                        "tri_new_reference: invalid strength %d; expected TRI_SOFT, TRI_WEAK or TRI_PHANTOM",
                        (int)strength);
    if (!tri_is_null(queue) && tri_type_id(m, queue) != TRI_TYPE_QUEUE)
        return tri_fail(
            tri_get_mutator_error(m), TRI_BAD_INPUT,
            "tri_new_reference: queue has the type '%s'; expected null or a result of tri_new_queue",
            m->heap->objects.types[tri_type_id(m, queue)].name);
    return true;
}

tri_ref tri_new_reference(struct tri_mutator *m, enum tri_strength strength, tri_ref referent, tri_ref queue,
                          tri_ref attachment) {
    if (!check_reference_arguments(m, strength, queue))
        return tri_null();
    const tri_root referent_root = tri_push(m, referent);
    const tri_root queue_root = tri_push(m, queue);
    const tri_root attachment_root = tri_push(m, attachment);
    const tri_ref reference = tri_new_builtin(m, (enum tri_builtin_type)strength);
    if (!tri_is_null(reference)) {
        struct tri_reference *const fields = tri_payload(m, reference);
        tri_init(m, reference, REFERENT, tri_get(referent_root));
        tri_init(m, reference, QUEUE, tri_get(queue_root));
        tri_init(m, reference, ATTACHMENT, tri_get(attachment_root));
        fields->handle = m->handles ? reference.bits : 0;
        if (strength == TRI_SOFT) {
            record_soft_access(fields);
            if (!tri_heap_has_soft_references(m->heap))
                __atomic_store_n(&m->heap->references.has_soft, true, __ATOMIC_RELAXED);
        }
    }
    tri_pop(m, referent_root);
    return reference;
}

tri_ref tri_referent(struct tri_mutator *m, tri_ref reference) {
    if (tri_type_id(m, reference) == TRI_TYPE_PHANTOM)
        return tri_null();
    if (tri_type_id(m, reference) == TRI_TYPE_SOFT)
        record_soft_access(tri_payload(m, reference));
    return tri_weak_get(m, reference);
}

tri_ref tri_attachment(struct tri_mutator *m, tri_ref reference) {
    return tri_load(m, reference, ATTACHMENT);
}

void tri_reference_clear(struct tri_mutator *m, tri_ref reference) {
    tri_store(m, reference, REFERENT, tri_null());
}

tri_ref tri_new_ephemeron(struct tri_mutator *m, tri_ref key, tri_ref value) {
    if (tri_is_null(key)) {
        tri_fail(tri_get_mutator_error(m), TRI_BAD_INPUT, "tri_new_ephemeron: key must not be null");
        return tri_null();
    }
    const tri_root key_root = tri_push(m, key);
    const tri_root value_root = tri_push(m, value);
    const tri_ref ephemeron = tri_new_builtin(m, TRI_TYPE_EPHEMERON);
    if (!tri_is_null(ephemeron)) {
        tri_init(m, ephemeron, tri_element(0), tri_get(key_root));
        tri_init(m, ephemeron, tri_element(1), tri_get(value_root));
    }
    tri_pop(m, key_root);
    return ephemeron;
}

/* ---- Queues ---- */

tri_ref tri_new_queue(struct tri_mutator *m) {
    return tri_finalizer_start_thread(m) ? tri_new_builtin(m, TRI_TYPE_QUEUE) : tri_null();
}

/* The caller holds heap->references.lock. */
static void enqueue_reference(struct tri_mutator *m, tri_ref reference) {
    if (tri_type_id(m, reference) == TRI_TYPE_FINALIZER) {
        tri_store(m, reference, NEXT, tri_get_runtime_root(m, TRI_READY_FINALIZERS));
        tri_set_runtime_root(m, TRI_READY_FINALIZERS, reference);
        return;
    }
    const tri_ref queue = tri_exchange(m, reference, QUEUE, tri_null());
    tri_store(m, reference, NEXT, tri_load(m, queue, QUEUE_HEAD));
    tri_store(m, queue, QUEUE_HEAD, reference);
}

void tri_enqueue_pending_references(struct tri_mutator *m) {
    struct tri_slots *const pending = &m->heap->roots.tables[TRI_PENDING_REFERENCES];
    for (bool has_more = true; has_more;) {
        tri_poll(m);
        tri_lock(&m->heap->references.lock);
        for (size_t remaining = tri_min(pending->count, ENQUEUES_PER_POLL); remaining; remaining--)
            enqueue_reference(m, tri_global_get(m, (struct tri_global *)&pending->first[--pending->count]));
        has_more = pending->count;
        tri_unlock(&m->heap->references.lock);
    }
}

static tri_ref pop_reference(struct tri_mutator *m, tri_ref queue) {
    tri_lock(&m->heap->references.lock);
    const tri_ref reference = tri_load(m, queue, QUEUE_HEAD);
    if (!tri_is_null(reference))
        tri_store(m, queue, QUEUE_HEAD, tri_exchange(m, reference, NEXT, tri_null()));
    tri_unlock(&m->heap->references.lock);
    return reference;
}

/* If `queue` is empty, the caller enqueues the pending references itself, so that a queue never depends on
 * the progress of the finalizer thread. */
static tri_ref poll_queue(struct tri_mutator *m, tri_root queue) {
    tri_poll(m);
    const tri_ref reference = pop_reference(m, tri_get(queue));
    if (!tri_is_null(reference))
        return reference;
    tri_enqueue_pending_references(m);
    return pop_reference(m, tri_get(queue));
}

tri_ref tri_queue_take(struct tri_mutator *m, tri_ref queue, uint64_t deadline_ns) {
    struct tri_signal *const work_available = &m->heap->references.work_available;
    const tri_root root = tri_push(m, queue);
    for (;;) {
        const uint32_t event_count = tri_signal_ticket(work_available);
        const tri_ref reference = poll_queue(m, root);
        if (!tri_is_null(reference) || !deadline_ns || tri_now_ns() >= deadline_ns) {
            tri_pop(m, root);
            return reference;
        }
        tri_block(m);
        tri_signal_wait(work_available, event_count, deadline_ns);
        tri_unblock(m);
    }
}
