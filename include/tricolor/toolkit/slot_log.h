/* The coalescing barrier (Levanoni and Petrank 2001), at slot granularity (Blackburn 2019). However often a
 * slot changes between two pauses, only its first and last values matter. The first store therefore logs the
 * value that it overwrites and clears the slot's bit in `unlogged`, and the pause reads the last value from
 * the slot.
 *
 * Several threads may race to make the first store. Each reads the slot before it tries to clear the bit, and
 * no thread stores before it sees the bit clear, so the thread that clears the bit has read the first value.
 * In the opposite order:
 *
 *     thread 1: clears the bit    thread 2: sees it clear; a.f = y    thread 1: logs y; the old value leaks
 *
 * The bits of a new object's slots are clear, so stores into it are not logged. */
#ifndef TRICOLOR_TOOLKIT_SLOT_LOG_H
#define TRICOLOR_TOOLKIT_SLOT_LOG_H

#include <tricolor/toolkit/bitmap.h>
#include <tricolor/toolkit/lockfree_stack.h>

TRI_BEGIN_DECLS

/* The log of all mutators. A collector may read its fields. */
struct tri_slot_log {
    struct tri_heap *heap;                       /* The heap whose slots are logged. */
    const tri_slot *base;                        /* The slot that has index 0 in `unlogged`. */
    struct tri_bitmap unlogged;                  /* One bit per slot, set if the next store must be logged. */
    struct tri_lockfree_stack completed_buffers; /* Mutators push, and a pause pops. */
    bool is_incomplete; /* Atomic. A store was not logged; see tri_slot_log_take_changes. */
};

/* Initialises a log in which every bit of `unlogged` is clear. Its memory is freed with the heap. */
TRI_NODISCARD bool tri_slot_log_init(struct tri_slot_log *log, struct tri_heap *heap,
                                     struct tri_error *error);

/* Sets up the barrier of a new mutator. Call it from the collector's `attach` hook. */
void tri_slot_log_attach(struct tri_slot_log *log, struct tri_mutator *m);

/* Enqueues the buffer of `m`. Call it from the collector's `detach` hook. */
void tri_slot_log_detach(struct tri_slot_log *log, struct tri_mutator *m);

/* In a pause, sets whether the next store to `slot` is logged. */
TRI_INLINE void tri_slot_log_set_unlogged(const struct tri_slot_log *log, const tri_slot *slot,
                                          bool is_unlogged) {
    const size_t index = (size_t)(slot - log->base);
    uint64_t *const word = &log->unlogged.words[index / TRI_BITS_PER_BITMAP_WORD];
    *word = is_unlogged ? *word | tri_get_bit_mask(index) : *word & ~tri_get_bit_mask(index);
}

/* In a pause, disables logging for the slots in `words`, rounded outwards to whole words of `unlogged`. */
TRI_INLINE void tri_slot_log_clear_range(const struct tri_slot_log *log, struct tri_range words) {
    tri_bitmap_wipe(log->unlogged,
                    tri_range(words.start * TRI_SLOTS_PER_WORD, words.end * TRI_SLOTS_PER_WORD));
}

/* One log entry. */
struct tri_slot_change {
    tri_slot *slot;       /* The modified slot. */
    tri_slot first_value; /* Its value before the first store since the previous pause. */
};

/* One buffer of log entries. */
struct tri_slot_changes {
    struct tri_lockfree_node link;    /* Links to the next buffer. */
    size_t count;                     /* The number of entries in `changes`. */
    struct tri_slot_change changes[]; /* The entries. */
};

/* In a pause, moves all buffers to the list `buffers`. Returns false if some changes were not logged because
 * memory was exhausted, or because a pause interrupted the initialisation of a large object with slots. */
TRI_NODISCARD bool tri_slot_log_take_changes(struct tri_slot_log *log, struct tri_slot_changes **buffers);

/* Frees a list from tri_slot_log_take_changes. */
void tri_slot_log_free_changes(const struct tri_slot_log *log, struct tri_slot_changes *buffers);

/* Runs the following statement with `change` pointing to each entry in the list `buffers`. */
#define TRI_EACH_SLOT_CHANGE(change, buffers)                           \
    for (const struct tri_slot_changes *buffer_ = (buffers); buffer_;   \
         buffer_ = (const struct tri_slot_changes *)buffer_->link.next) \
        for (const struct tri_slot_change *change = buffer_->changes;   \
             (change) < buffer_->changes + buffer_->count; (change)++)

TRI_END_DECLS

#endif
