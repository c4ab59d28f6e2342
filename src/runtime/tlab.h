/* Thread-local allocation buffers, with HotSpot's sizing policy. */
#ifndef TRICOLOR_RUNTIME_TLAB_H
#define TRICOLOR_RUNTIME_TLAB_H

#include <tricolor/collector.h>
#include <tricolor/toolkit/average.h>

struct tri_mutator_thread;

struct tri_tlab_policy {
    bool is_enabled;
    bool should_resize;
    size_t initial_words;  /* 0 derives the size from the nursery's size. */
    size_t target_refills; /* For one thread between two collections. */
    size_t waste_divisor;  /* A TLAB's size divided by this is its initial `waste_limit_words`. */
};

/* Only the mutator's thread accesses these fields, unless the mutator is suspended. The TLAB's `top` and
 * `limit` are in struct tri_mutator. */
struct tri_tlab {
    size_t start;
    size_t end;
    size_t desired_words;
    size_t waste_limit_words; /* The TLAB is replaced only if at most this many words are free. */
    uint64_t
        allocated_words; /* Excludes the current TLAB. Atomic, relaxed, for tri_get_mutator_statistics. */
    uint64_t allocated_words_at_resize;
    struct tri_average allocation_fraction; /* This thread's part of all allocation between collections. */

    /* These count from the most recent collection. */
    size_t refill_count;
    size_t outside_allocation_count;
    size_t wasted_words;
};

struct tri_tlab_policy tri_read_tlab_policy(const struct tri_settings *settings);

/* Gives a new mutator an empty TLAB. `mutator_count` includes that mutator. */
void tri_tlab_init(struct tri_mutator_thread *thread, size_t mutator_count);

/* Allocates uninitialised words in the TLAB, and refills it first if it is nearly full. Returns their
 * location, or null if the caller must allocate outside the TLAB. */
[[nodiscard]] tri_ref tri_tlab_allocate(struct tri_mutator_thread *thread, size_t size_words);

void tri_tlab_count_outside_allocation(struct tri_mutator_thread *thread, size_t size_words);

/* Covers the TLAB's free words with a filler object, and leaves the mutator with an empty TLAB. */
void tri_tlab_retire(struct tri_mutator_thread *thread);

/* Recomputes each mutator's `desired_words`, at the end of a collection. */
void tri_tlabs_resize(struct tri_heap *heap);

#endif
