/* The no-GC wrapper behind -XX:-CollectGarbage. The selected collector is created and sets up each mutator's
 * barrier, but never allocates or collects: the wrapper fills the heap with a bump pointer. Comparing such a
 * run with epsilon isolates the cost of the barrier's inline code. */
#include "runtime/heap.h"

/* The wrapper has no nursery, so TLABs are sized as if it had one of at most this size. */
static constexpr size_t MAX_NURSERY_WORDS = 64 * TRI_MIB / TRI_WORD_BYTES;

/* Every hook receives the wrapped collector's state as `self`, so the wrapper's state directly precedes it.
 */
struct no_gc_wrapper {
    struct tri_collector descriptor;
    struct tri_heap *heap;
    size_t used_words; /* Atomic, relaxed. */
    TRI_CACHE_ALIGNED char collector_state[];
};

static struct no_gc_wrapper *get_wrapper(const void *self) {
    return (struct no_gc_wrapper *)((char *)self - offsetof(struct no_gc_wrapper, collector_state));
}

static size_t get_capacity_words(const struct no_gc_wrapper *wrapper) {
    return wrapper->heap->max_bytes / TRI_WORD_BYTES;
}

static size_t get_used_words(const struct no_gc_wrapper *wrapper) {
    return __atomic_load_n(&wrapper->used_words, __ATOMIC_RELAXED);
}

static struct tri_range refill_tlab(void *self, size_t min_words, size_t max_words) {
    struct no_gc_wrapper *const wrapper = get_wrapper(self);
    struct tri_range offsets = {.start = get_used_words(wrapper)};
    do {
        offsets.end = tri_min(offsets.start + max_words, get_capacity_words(wrapper));
        if (tri_range_words(offsets) < min_words)
            return tri_range(0, 0);
    } while (!__atomic_compare_exchange_n(&wrapper->used_words, &offsets.start, offsets.end, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return tri_range(wrapper->heap->first_word + offsets.start, wrapper->heap->first_word + offsets.end);
}

static tri_ref allocate_object(void *self, size_t size_words) {
    return tri_ref_at(refill_tlab(self, size_words, size_words).start);
}

static void reject_collection(void *, struct tri_request *request) {
    request->exhausted = true;
    request->failure_reason = "collection is off";
}

static struct tri_usage get_usage(const void *self) {
    const struct no_gc_wrapper *const wrapper = get_wrapper(self);
    return (struct tri_usage){get_used_words(wrapper) * TRI_WORD_BYTES, wrapper->heap->max_bytes};
}

static size_t get_nursery_words(const void *self) {
    return tri_min(get_capacity_words(get_wrapper(self)), MAX_NURSERY_WORDS);
}

static bool is_allocated(const void *self, tri_ref object) {
    const struct no_gc_wrapper *const wrapper = get_wrapper(self);
    return object.bits - wrapper->heap->first_word < get_used_words(wrapper);
}

bool tri_create_no_gc_wrapper(struct tri_heap *heap, struct tri_error *error) {
    const struct tri_collector *const wrapped = heap->collector;
    struct no_gc_wrapper *const wrapper =
        tri_heap_allocate_table(heap, sizeof *wrapper + wrapped->state_bytes, error);
    if (!wrapper || !wrapped->create(wrapper->collector_state, heap, error))
        return false;
    wrapper->heap = heap;
    wrapper->descriptor = (struct tri_collector){
        .name = wrapped->name,
        .log_name = wrapped->log_name,
        .barrier = wrapped->barrier,
        .counters = wrapped->counters,
        .mutator_bytes = wrapped->mutator_bytes,
        .store_hooks = wrapped->store_hooks,
        .slot_bits = wrapped->slot_bits,
        .locate = wrapped->locate,
        .attach = wrapped->attach,
        .detach = wrapped->detach,
        .refill_handles = wrapped->refill_handles,
        .refill = refill_tlab,
        .allocate = allocate_object,
        .collect = reject_collection,
        .usage = get_usage,
        .nursery_words = get_nursery_words,
        .is_allocated = is_allocated,
    };
    heap->collector = &wrapper->descriptor;
    heap->collector_state = wrapper->collector_state;
    tri_heap_commit(heap, tri_range(heap->first_word, heap->first_word + get_capacity_words(wrapper)));
    return true;
}
