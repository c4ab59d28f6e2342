#include "runtime/heap.h"

/* The start, top and end of an empty TLAB. It is not 0, because a `limit` of 0 requests a handshake. */
static constexpr size_t EMPTY_TLAB_WORD = 1;

/* Each allocation outside a TLAB raises its waste limit by this much, so that it is eventually replaced. */
static constexpr size_t WASTE_INCREMENT_WORDS = 4;

/* A smaller TLAB needs more refills. A very small nursery overrides this minimum. */
static constexpr size_t MIN_TLAB_WORDS = 256;

/* The weight of a new sample in `allocation_fraction`. A higher weight follows both a change in allocation
 * rate and noise more closely. */
static constexpr double FRACTION_WEIGHT = 0.35;

struct tri_tlab_policy tri_read_tlab_policy(const struct tri_settings *settings) {
    /* A TLAB is half empty on average when a collection starts, so n refills waste 1 / 2n of the nursery. */
    const size_t target_refills = 100 / (2 * tri_flag_size(settings, "TLABWasteTargetPercent"));
    return (struct tri_tlab_policy){
        .is_enabled = tri_flag_bool(settings, "UseTLAB"),
        .should_resize = tri_flag_bool(settings, "ResizeTLAB"),
        .initial_words = tri_flag_size(settings, "TLABSize") / TRI_WORD_BYTES,
        .target_refills = tri_max(target_refills, 2),
        .waste_divisor = tri_flag_size(settings, "TLABRefillWasteFraction"),
    };
}

static size_t compute_desired_words(const struct tri_heap *heap, double allocation_fraction) {
    const size_t nursery_words = heap->collector->nursery_words(heap->collector_state);
    const size_t single_thread_words = nursery_words / heap->tlab_policy.target_refills;
    return tri_clamp((size_t)(allocation_fraction * (double)single_thread_words),
                     tri_min(MIN_TLAB_WORDS, single_thread_words), TRI_MAX_LENGTH);
}

static void reset_tlab(struct tri_mutator_thread *thread) {
    thread->m.top = thread->tlab.start = thread->tlab.end = EMPTY_TLAB_WORD;
    __atomic_store_n(&thread->m.limit, 0, __ATOMIC_RELAXED); /* The next slow path restores the limit. */
}

void tri_tlab_init(struct tri_mutator_thread *thread, size_t mutator_count) {
    const struct tri_heap *const heap = thread->m.heap;
    thread->tlab.desired_words = heap->tlab_policy.initial_words
                                     ? heap->tlab_policy.initial_words
                                     : compute_desired_words(heap, 1.0 / (double)mutator_count);
    reset_tlab(thread);
}

static void add_allocated_words(struct tri_tlab *tlab, size_t size_words) {
    __atomic_store_n(&tlab->allocated_words, tlab->allocated_words + size_words, __ATOMIC_RELAXED);
}

void tri_tlab_count_outside_allocation(struct tri_mutator_thread *thread, size_t size_words) {
    add_allocated_words(&thread->tlab, size_words);
    thread->tlab.outside_allocation_count++;
}

void tri_tlab_retire(struct tri_mutator_thread *thread) {
    struct tri_tlab *const tlab = &thread->tlab;
    tri_write_filler(thread->m.heap->objects, tri_range(thread->m.top, tlab->end));
    add_allocated_words(tlab, thread->m.top - tlab->start);
    tlab->wasted_words += tlab->end - thread->m.top;
    reset_tlab(thread);
}

static void install_tlab(struct tri_mutator_thread *thread, struct tri_range words) {
    thread->m.top = thread->tlab.start = words.start;
    thread->tlab.end = words.end;
    thread->tlab.refill_count++;
    tri_restore_allocation_limit(thread);
}

static bool exchange_tlab(struct tri_mutator_thread *thread, size_t size_words) {
    const struct tri_heap *const heap = thread->m.heap;
    struct tri_tlab *const tlab = &thread->tlab;
    const struct tri_range words = heap->collector->exchange_tlab(
        heap->collector_state, &thread->m, tri_range(thread->m.top, tlab->end), size_words);
    add_allocated_words(tlab, thread->m.top - tlab->start);
    install_tlab(thread, words.start ? words : tri_range(EMPTY_TLAB_WORD, EMPTY_TLAB_WORD));
    return words.start;
}

/* Returns whether the mutator now has a TLAB of at least `size_words`. */
static bool refill_tlab(struct tri_mutator_thread *thread, size_t size_words) {
    const struct tri_heap *const heap = thread->m.heap;
    struct tri_tlab *const tlab = &thread->tlab;
    if (heap->collector->exchange_tlab)
        return exchange_tlab(thread, size_words);
    if (tlab->end - thread->m.top > tlab->waste_limit_words) {
        TRI_COVER("an object is allocated outside a TLAB that is kept");
        tlab->waste_limit_words += WASTE_INCREMENT_WORDS;
        return false;
    }
    const struct tri_range words =
        heap->collector->refill(heap->collector_state, size_words, size_words + tlab->desired_words);
    if (!tri_range_words(words))
        return false;
    tri_tlab_retire(thread);
    tlab->waste_limit_words =
        tri_min(tlab->desired_words, tri_range_words(words)) / heap->tlab_policy.waste_divisor;
    install_tlab(thread, words);
    return true;
}

tri_ref tri_tlab_allocate(struct tri_mutator_thread *thread, size_t size_words) {
    const bool fits = thread->m.top + size_words <= thread->tlab.end;
    if (!fits && !(thread->m.heap->tlab_policy.is_enabled && refill_tlab(thread, size_words)))
        return tri_null();
    thread->m.top += size_words;
    return tri_ref_at(thread->m.top - size_words);
}

void tri_tlabs_resize(struct tri_heap *heap) {
    uint64_t total_words = 0;
    for (const struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread))
        total_words += thread->tlab.allocated_words - thread->tlab.allocated_words_at_resize;

    for (struct tri_mutator_thread *thread = tri_get_first_mutator(heap); thread;
         thread = tri_get_next_mutator(thread)) {
        struct tri_tlab *const tlab = &thread->tlab;
        const uint64_t thread_words = tlab->allocated_words - tlab->allocated_words_at_resize;
        if (!thread_words)
            continue;
        tri_log(heap, tri_get_pause_id(heap), TRI_LOG_TRACE, "gc,tlab",
                "TLAB: desired_size: %zuKB refills: %zu slow allocs: %zu waste: %zuB",
                tlab->desired_words * TRI_WORD_BYTES / TRI_KIB, tlab->refill_count,
                tlab->outside_allocation_count, tlab->wasted_words * TRI_WORD_BYTES);
        tri_average_add(&tlab->allocation_fraction, (double)thread_words / (double)total_words,
                        FRACTION_WEIGHT);
        if (heap->tlab_policy.should_resize)
            tlab->desired_words = compute_desired_words(heap, tlab->allocation_fraction.mean);
        tlab->allocated_words_at_resize = tlab->allocated_words;
        tlab->refill_count = tlab->outside_allocation_count = tlab->wasted_words = 0;
    }
}
