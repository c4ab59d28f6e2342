/* Internal. The out-of-line functions that the inline fast paths call. */
#ifndef TRICOLOR_INTERNAL_SLOW_PATHS_H
#define TRICOLOR_INTERNAL_SLOW_PATHS_H

#include <tricolor/toolkit/mutator_state.h>
#include <tricolor/toolkit/object_header.h>

TRI_BEGIN_DECLS

/* Implements tri_attach. `barrier` is the TRI_BARRIER_NAME that the caller was compiled with. */
struct tri_mutator *tri_attach_with_barrier(struct tri_heap *heap, const char *barrier,
                                            struct tri_error *error);

/* Acknowledges a pending handshake, waits for the end of a pause, and restores the allocation limit. */
void tri_poll_slow(struct tri_mutator *m);

/* Aborts the process because the root stack of `m` is full. */
void tri_report_root_overflow(const struct tri_mutator *m) __attribute__((noreturn, cold));

/* Allocates a zeroed object, and refills the TLAB or collects if necessary. A safepoint. On failure it sets
 * the mutator's allocation error and returns null. */
tri_ref tri_allocate_slow(struct tri_mutator *m, tri_header header, size_t size_words);

/* Zeroes the payload of the new, uninitialised `object`, writes its `header`, and returns its reference. A
 * safepoint if `size_words` exceeds TRI_PIECE_WORDS. */
tri_ref tri_initialise_object(struct tri_mutator *m, tri_ref object, tri_header header, size_t size_words);

/* Sets the mutator's allocation error for a `length` above TRI_MAX_LENGTH, and returns null. */
tri_ref tri_fail_array_length(struct tri_mutator *m, size_t length);

/* Zeroes `count` words without loading them into the cache. */
void tri_zero_words_nontemporal(uint64_t *words, size_t count);

/* Calls the collector's `heal` for `value`, which was loaded from `slot` and has a stale colour. Returns the
 * bits of the reference. */
tri_bits tri_heal_slow(struct tri_mutator *m, const tri_slot *slot, tri_bits value);

/* The generic pre-store barrier of a mutator that has `hooks` and no slot log. */
void tri_before_store_slow(struct tri_mutator *m, tri_slot *slot);

TRI_END_DECLS

#endif
