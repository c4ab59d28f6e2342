/* Segregated free lists: free chunks in bins by size, with the links stored in the chunks.
 *
 * The chunks of a bin are grouped in batches of a few tens of kilobytes. A batch moves between two sets of
 * bins in constant time, so a worker can take many small chunks in one short critical section.
 *
 * The functions do not lock: the caller must serialise access to a set of bins. */
#ifndef TRICOLOR_TOOLKIT_BINS_H
#define TRICOLOR_TOOLKIT_BINS_H

#include <tricolor/toolkit/layout.h>

TRI_BEGIN_DECLS

enum {
    TRI_BIN_COUNT = 64,         /* One bin for each bit of `nonempty_mask`. */
    TRI_NO_BIN = TRI_BIN_COUNT, /* The result of a search that finds no bin. */
};

/* The size of the smallest chunk that can be listed: a header and two links. */
#define TRI_MIN_CHUNK_WORDS (1 + 2 / TRI_SLOTS_PER_WORD)

/* A batch is full when its chunks total at least this many words. */
#define TRI_BIN_BATCH_WORDS ((size_t)TRI_BATCH(4096, 64))

/* One size class. A chunk is identified by the index of its first word, and 0 means none. */
struct tri_bin {
    tri_bits current_batch; /* First chunk of the batch that single chunks are added to and popped from. */
    tri_bits full_batches;  /* Top of the stack of the other batches. */
    size_t current_batch_words; /* Approximate total size of the chunks in `current_batch`. */
};

/* A set of bins. A zeroed struct is empty. */
struct tri_bins {
    /* Bit `i` is set if `bins[i]` has a chunk. Accesses are relaxed atomics, so that other threads can read
     * it as a hint. */
    uint64_t nonempty_mask;
    struct tri_bin bins[TRI_BIN_COUNT]; /* Indexed by tri_get_bin_index. */
};

/* Returns the index of the bin for chunks of `size_words`. The index never decreases as the size increases.
 */
unsigned tri_get_bin_index(size_t size_words);

/* Returns the lowest non-empty bin whose size class starts at or above `size_words`, or TRI_NO_BIN. Every
 * chunk in that bin is large enough. `size_words` must not be 0. */
unsigned tri_bins_find_fit(const struct tri_bins *bins, size_t size_words);

/* Adds `chunk`, which must already have a filler header and be at least TRI_MIN_CHUNK_WORDS long. */
void tri_bins_add(struct tri_bins *bins, struct tri_objects objects, struct tri_range chunk);

/* Removes and returns one chunk of the bin `bin_index`, which must not be empty. */
struct tri_range tri_bins_pop(struct tri_bins *bins, struct tri_objects objects, unsigned bin_index);

/* Removes and returns a chunk of at least `size_words` from the bin for that size, whose chunks may be
 * smaller or larger. Returns an empty range if there is none. This is a linear search: try tri_bins_find_fit
 * first. */
struct tri_range tri_bins_search(struct tri_bins *bins, struct tri_objects objects, size_t size_words);

/* Moves one batch of the bin `bin_index`, which must not be empty, from `source` to `destination`. */
void tri_bins_move_batch(struct tri_bins *destination, struct tri_bins *source, struct tri_objects objects,
                         unsigned bin_index);

/* Moves every chunk from `source` to `destination`. */
void tri_bins_move_all(struct tri_bins *destination, struct tri_bins *source, struct tri_objects objects);

/* Empties all bins without accessing the chunks. */
void tri_bins_clear(struct tri_bins *bins);

TRI_END_DECLS

#endif
