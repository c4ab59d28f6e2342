#include <tricolor/toolkit/satb.h>

#include "toolkit/tracing/marker_private.h"

/* When this many buffers are queued, mutators shade their entries themselves, which bounds the memory in
 * buffers. */
static constexpr size_t MAX_COMPLETED_BUFFERS = TRI_BATCH(256, 2);

/* Only loads from weak references can create work indefinitely. After this many rounds, the final pause
 * completes the marking. */
static constexpr unsigned MAX_ROUNDS = 16;

/* A shorter run of roots is faster to shade than to copy. */
static constexpr size_t MIN_COPIED_ROOTS = TRI_BATCH(256, 4);

static const struct tri_phase FLUSH_PHASE = {.name = "flush-snapshot-buffers"};

struct buffer {
    struct tri_lockfree_node node;
    size_t count; /* Set when the buffer is enqueued. */
    tri_slot slots[];
};

static struct buffer *get_mutator_buffer(const struct tri_satb *satb, const struct tri_mutator *m) {
    return (struct buffer *)((char *)(m->log_end - satb->buffer_slots) - offsetof(struct buffer, slots));
}

static struct buffer *allocate_buffer(const struct tri_satb *satb, size_t slot_count) {
    return TRI_FAILPOINT() ? nullptr
                           : tri_resize_metadata(satb->marker->heap, nullptr,
                                                 sizeof(struct buffer) + slot_count * sizeof(tri_slot));
}

static void enqueue_buffer(struct tri_satb *satb, struct buffer *buffer, size_t count) {
    buffer->count = count;
    __atomic_fetch_add(&satb->completed_count, 1, __ATOMIC_RELAXED);
    tri_lockfree_stack_push(&satb->completed_buffers, &buffer->node);
}

static void count_flush(struct tri_satb *satb) {
    __atomic_fetch_add(&satb->flush_count, 1, __ATOMIC_RELAXED);
}

/* Removes the entries that are not white from the buffer of `m`, and returns how many remain. */
static size_t filter_buffer(const struct tri_satb *satb, struct tri_mutator *m) {
    tri_slot *const first = get_mutator_buffer(satb, m)->slots;
    m->log_top = first + tri_marker_filter_unmarked(satb->marker, first, (size_t)(m->log_top - first), false);
    return (size_t)(m->log_top - first);
}

static void flush_white_entries(struct tri_satb *satb, struct tri_mutator *m, size_t count) {
    struct buffer *const buffer = get_mutator_buffer(satb, m);
    if (__atomic_load_n(&satb->completed_count, __ATOMIC_RELAXED) < MAX_COMPLETED_BUFFERS) {
        TRI_COVER("a snapshot buffer is enqueued");
        enqueue_buffer(satb, buffer, count);
        m->log_top = m->log_end = nullptr;
    } else {
        TRI_COVER("a mutator shades its own snapshot buffer");
        while (m->log_top > buffer->slots)
            tri_shade_object(satb->marker, tri_ref_at((--m->log_top)->bits));
    }
    count_flush(satb);
}

static void log_ref_slow(struct tri_mutator *m, tri_ref ref) {
    struct tri_satb *const satb = m->satb;
    const uint64_t start_ns = tri_begin_assist();
    const size_t white_count = m->log_end ? filter_buffer(satb, m) : 0;
    if (white_count > satb->buffer_slots / 2)
        flush_white_entries(satb, m, white_count);
    tri_count(m->heap, &TRI_BARRIER_SLOW_PATHS, 1);
    tri_report_assist(m->heap, "snapshot-buffer", start_ns);
    if (!m->log_end) {
        struct buffer *const buffer = allocate_buffer(satb, satb->buffer_slots);
        if (!buffer) {
            TRI_COVER("there is no memory for a snapshot buffer");
            tri_shade_object(satb->marker, ref);
            count_flush(satb);
            return;
        }
        m->log_top = buffer->slots;
        m->log_end = buffer->slots + satb->buffer_slots;
    }
    m->log_top++->bits = ref.bits;
}

void tri_satb_log_roots(struct tri_satb *satb, enum tri_root_scope scope) {
    struct tri_root_cursor cursor = {.scope = scope};
    for (struct tri_slots roots; tri_roots_claim(satb->marker->heap, &cursor, &roots);) {
        struct buffer *const buffer =
            roots.count < MIN_COPIED_ROOTS ? nullptr : allocate_buffer(satb, roots.count);
        if (buffer) {
            memcpy(buffer->slots, roots.first, roots.count * sizeof(tri_slot));
            enqueue_buffer(satb, buffer, roots.count);
        } else {
            tri_shade_slots(satb->marker, roots);
        }
    }
}

void tri_satb_flush_buffer(void *satb, struct tri_mutator *m) {
    const size_t white_count = m->log_end ? filter_buffer(satb, m) : 0;
    if (white_count)
        flush_white_entries(satb, m, white_count);
}

static struct tri_lockfree_node *free_completed_buffer(struct tri_satb *satb,
                                                       struct tri_lockfree_node *node) {
    struct tri_lockfree_node *const next = node->next;
    tri_free_metadata(satb->marker->heap, node);
    __atomic_fetch_sub(&satb->completed_count, 1, __ATOMIC_RELAXED);
    return next;
}

void tri_satb_mark_buffers(void *context, struct tri_mark_worker *worker) {
    struct tri_satb *const satb = context;
    bool should_mark = true;
    for (struct tri_lockfree_node *node = tri_lockfree_stack_pop_all(&satb->completed_buffers); node;
         node = free_completed_buffer(satb, node)) {
        struct buffer *const buffer = (struct buffer *)node;
        should_mark = should_mark && tri_mark_slots(worker, (struct tri_slots){buffer->slots, buffer->count});
    }
}

static uint64_t get_flush_count(const struct tri_satb *satb) {
    return __atomic_load_n(&satb->flush_count, __ATOMIC_RELAXED);
}

/* Returns false if the cycle was aborted. */
static bool trace_in_rounds(struct tri_satb *satb, struct tri_gang *gang) {
    for (unsigned round = 0; round < MAX_ROUNDS; round++) {
        const uint64_t previous_flush_count = get_flush_count(satb);
        if (!tri_handshake(satb->marker->heap, &FLUSH_PHASE, tri_satb_flush_buffer, satb) ||
            !tri_marker_trace(satb->marker, gang, gang->size, tri_satb_mark_buffers, satb))
            return false;
        if ((round && get_flush_count(satb) == previous_flush_count) || TRI_FAULT("termination-no-recheck"))
            break;
    }
    return true;
}

/* Precleaning can take a long time, during which mutators keep logging, so the rounds are repeated after it.
 * Freeing a deep mark stack can be slow too, so the pool is reset here, outside the pause. */
void tri_satb_converge(struct tri_satb *satb, struct tri_gang *gang) {
    struct tri_marker *const marker = satb->marker;
    if (trace_in_rounds(satb, gang) &&
        (!tri_has_discovered_references(&marker->workers[0].discovery) ||
         (tri_marker_preclean_references(marker, gang) && trace_in_rounds(satb, gang))))
        tri_work_pool_reset(&marker->pool);
}

static void scan_final_roots(void *context, struct tri_mark_worker *worker) {
    const struct tri_satb *const satb = context;
    tri_satb_mark_buffers(context, worker);
    if (worker == satb->marker->workers)
        tri_mark_slots(worker, tri_marker_get_new_pinned(satb->marker));
}

void tri_satb_finish(struct tri_satb *satb, struct tri_gang *gang) {
    struct tri_heap *const heap = satb->marker->heap;
    if (!TRI_FAULT("termination-no-recheck"))
        tri_visit_mutators(heap, tri_satb_flush_buffer, satb);
    tri_marker_trace(satb->marker, gang, gang->size, scan_final_roots, satb);
    TRI_MILESTONE(heap, TRI_MARKING_ENDED);
    tri_marker_process_references(satb->marker, gang);
}

void tri_satb_attach(struct tri_satb *satb, struct tri_mutator *m) {
    m->satb_log_slow = log_ref_slow;
    m->satb = satb->active ? satb : nullptr;
}

static void reset_mutator(void *context, struct tri_mutator *m) {
    struct tri_satb *const satb = context;
    if (m->log_end)
        tri_free_metadata(m->heap, get_mutator_buffer(satb, m));
    m->log_top = m->log_end = nullptr;
    tri_satb_attach(satb, m);
}

void tri_satb_detach(struct tri_satb *satb, struct tri_mutator *m) {
    if (!TRI_FAULT("exit-drops-barrier-buffer"))
        tri_satb_flush_buffer(satb, m);
    reset_mutator(satb, m);
}

void tri_satb_start(struct tri_satb *satb) {
    satb->active = true;
    tri_visit_mutators(satb->marker->heap, reset_mutator, satb);
}

void tri_satb_stop(struct tri_satb *satb) {
    satb->active = false;
    tri_visit_mutators(satb->marker->heap, reset_mutator, satb);
    for (struct tri_lockfree_node *node = tri_lockfree_stack_pop_all(&satb->completed_buffers); node;)
        node = free_completed_buffer(satb, node);
}

static void destroy_satb(void *satb) {
    tri_satb_stop(satb);
}

/* The workers that a fork has removed never free the buffers that they had popped. */
static void recount_completed_buffers(void *context) {
    struct tri_satb *const satb = context;
    satb->completed_count = 0;
    for (const struct tri_lockfree_node *node = satb->completed_buffers.top; node; node = node->next)
        satb->completed_count++;
}

bool tri_satb_init(struct tri_satb *satb, struct tri_marker *marker, size_t buffer_slots,
                   struct tri_error *error) {
    TRI_IN_USE();
    *satb = (struct tri_satb){.marker = marker, .buffer_slots = buffer_slots};
    return tri_heap_add_cleanup(marker->heap, destroy_satb, satb, error) &&
           tri_heap_add_fork_reset(marker->heap, recount_completed_buffers, satb, error);
}
