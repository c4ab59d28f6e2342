#include <tricolor/toolkit/slot_log.h>

/* Larger buffers are allocated less often, but leave more memory unused in each thread. */
static constexpr size_t BUFFER_CAPACITY = TRI_BATCH(1023, 3);

static void enqueue_buffer(struct tri_slot_log *log, struct tri_mutator *m) {
    if (!m->slot_changes)
        return;
    tri_count(log->heap, &TRI_BARRIER_SLOW_PATHS, m->slot_changes->count);
    tri_lockfree_stack_push(&log->completed_buffers, &m->slot_changes->link);
    m->slot_changes = nullptr;
}

static bool ensure_buffer_capacity(struct tri_slot_log *log, struct tri_mutator *m) {
    if (m->slot_changes && m->slot_changes->count < BUFFER_CAPACITY)
        return true;
    enqueue_buffer(log, m);
    const size_t size_bytes =
        sizeof(struct tri_slot_changes) + BUFFER_CAPACITY * sizeof(struct tri_slot_change);
    m->slot_changes = TRI_FAILPOINT() ? nullptr : tri_resize_metadata(log->heap, nullptr, size_bytes);
    if (m->slot_changes)
        m->slot_changes->count = 0;
    return m->slot_changes;
}

static void invalidate_slot_log(struct tri_mutator *m) {
    __atomic_store_n(&m->slot_log->is_incomplete, true, __ATOMIC_RELAXED);
}

/* The load of the slot is an acquire that pairs with the release in tri_store. If it reads another thread's
 * store, this thread therefore sees the bit clear, and does not log that value. */
static void log_slot_slow(struct tri_mutator *m, tri_slot *slot) {
    struct tri_slot_log *const log = m->slot_log;
    const size_t index = (size_t)(slot - log->base);
    tri_ref first_value = tri_slot_read(slot);
    if (!(__atomic_fetch_and(&log->unlogged.words[index / TRI_BITS_PER_BITMAP_WORD], ~tri_get_bit_mask(index),
                             __ATOMIC_RELAXED) &
          tri_get_bit_mask(index))) {
        TRI_COVER("a thread loses the race to log a slot");
        return;
    }
    if (TRI_FAULT("log-reads-after-claim"))
        first_value = tri_slot_read(slot);
    if (ensure_buffer_capacity(log, m)) {
        m->slot_changes->changes[m->slot_changes->count++] =
            (struct tri_slot_change){slot, {first_value.bits}};
    } else {
        TRI_COVER("there is no memory to log a slot");
        invalidate_slot_log(m);
    }
}

void tri_slot_log_attach(struct tri_slot_log *log, struct tri_mutator *m) {
    static const struct tri_store_hooks no_hooks;
    m->hooks = m->hooks ? m->hooks : &no_hooks;
    m->slot_log = log;
    m->log_slot_slow = log_slot_slow;
    m->invalidate_slot_log = invalidate_slot_log;
    m->unlogged = log->unlogged.words;
}

void tri_slot_log_detach(struct tri_slot_log *log, struct tri_mutator *m) {
    if (!TRI_FAULT("exit-drops-barrier-buffer"))
        enqueue_buffer(log, m);
}

static void flush_mutator(void *log, struct tri_mutator *m) {
    enqueue_buffer(log, m);
}

bool tri_slot_log_take_changes(struct tri_slot_log *log, struct tri_slot_changes **buffers) {
    tri_visit_mutators(log->heap, flush_mutator, log);
    *buffers = (struct tri_slot_changes *)tri_lockfree_stack_pop_all(&log->completed_buffers);
    return !__atomic_exchange_n(&log->is_incomplete, false, __ATOMIC_RELAXED);
}

void tri_slot_log_free_changes(const struct tri_slot_log *log, struct tri_slot_changes *buffers) {
    while (buffers) {
        struct tri_slot_changes *const next = (struct tri_slot_changes *)buffers->link.next;
        tri_free_metadata(log->heap, buffers);
        buffers = next;
    }
}

static void destroy_log(void *context) {
    struct tri_slot_log *const log = context;
    tri_slot_log_free_changes(log,
                              (struct tri_slot_changes *)tri_lockfree_stack_pop_all(&log->completed_buffers));
}

bool tri_slot_log_init(struct tri_slot_log *log, struct tri_heap *heap, struct tri_error *error) {
    const size_t word_count =
        tri_divide_up(tri_heap_extent_words(heap) * TRI_SLOTS_PER_WORD, TRI_BITS_PER_BITMAP_WORD);
    TRI_IN_USE();
    *log =
        (struct tri_slot_log){.heap = heap,
                              .base = (tri_slot *)tri_heap_objects(heap).base,
                              .unlogged = {tri_heap_side_table(heap, word_count * sizeof(uint64_t), error)}};
    return log->unlogged.words && tri_heap_add_cleanup(heap, destroy_log, log, error);
}
