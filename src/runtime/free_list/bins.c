#include <tricolor/toolkit/bins.h>

#include <string.h>

/* Each size below EXACT_BIN_COUNT has a separate bin. Above that, each power of two is divided into two bins,
 * and the last bin contains all remaining sizes. */
static constexpr unsigned EXACT_BIN_COUNT_LOG2 = 5;
static constexpr unsigned EXACT_BIN_COUNT = 1U << EXACT_BIN_COUNT_LOG2;

static constexpr size_t CACHE_LINE_WORDS = TRI_CACHE_LINE_BYTES / TRI_WORD_BYTES;

/* tri_bins_pop prefetches at most this much of the bin's next chunk. It assumes that the next chunk is about
 * as large as the one that it pops. */
static constexpr size_t MAX_PREFETCH_WORDS = 8 * CACHE_LINE_WORDS;

/* Stored after the header of a listed chunk. */
struct chunk_links {
    tri_bits next_chunk;
    tri_bits next_batch; /* Valid only in the first chunk of a batch in `full_batches`. */
};

static struct chunk_links *get_links(struct tri_objects objects, tri_bits chunk) {
    return (struct chunk_links *)(objects.base + chunk + 1);
}

static struct tri_range get_chunk_range(struct tri_objects objects, tri_bits chunk) {
    return tri_range(chunk, chunk + 1 + tri_get_header_length(tri_header_at(objects, tri_ref_at(chunk))));
}

unsigned tri_get_bin_index(size_t size_words) {
    if (size_words < EXACT_BIN_COUNT)
        return (unsigned)size_words;
    const unsigned exponent = tri_log2(size_words);
    const size_t upper_half = size_words >> (exponent - 1) & 1;
    return (unsigned)tri_min(EXACT_BIN_COUNT + 2 * (exponent - EXACT_BIN_COUNT_LOG2) + upper_half,
                             TRI_BIN_COUNT - 1);
}

static uint64_t load_nonempty_mask(const struct tri_bins *bins) {
    return __atomic_load_n(&bins->nonempty_mask, __ATOMIC_RELAXED);
}

static void update_nonempty_mask(struct tri_bins *bins, unsigned bin_index) {
    const struct tri_bin *const bin = &bins->bins[bin_index];
    const uint64_t bit = UINT64_C(1) << bin_index;
    const uint64_t old_mask = load_nonempty_mask(bins);
    const uint64_t new_mask = bin->current_batch || bin->full_batches ? old_mask | bit : old_mask & ~bit;
    if (new_mask != old_mask)
        __atomic_store_n(&bins->nonempty_mask, new_mask, __ATOMIC_RELAXED);
}

unsigned tri_bins_find_fit(const struct tri_bins *bins, size_t size_words) {
    const uint64_t candidates = load_nonempty_mask(bins) & ~UINT64_C(1) << tri_get_bin_index(size_words - 1);
    return candidates ? (unsigned)__builtin_ctzll(candidates) : TRI_NO_BIN;
}

static void push_batch(struct tri_bin *bin, struct tri_objects objects, tri_bits batch) {
    get_links(objects, batch)->next_batch = bin->full_batches;
    bin->full_batches = batch;
}

/* Removes a full batch if there is one, and otherwise the current batch. */
static tri_bits pop_batch(struct tri_bin *bin, struct tri_objects objects) {
    tri_bits batch = bin->full_batches;
    if (batch) {
        bin->full_batches = get_links(objects, batch)->next_batch;
    } else {
        batch = bin->current_batch;
        *bin = (struct tri_bin){};
    }
    return batch;
}

void tri_bins_add(struct tri_bins *bins, struct tri_objects objects, struct tri_range chunk) {
    const unsigned bin_index = tri_get_bin_index(tri_range_words(chunk));
    struct tri_bin *const bin = &bins->bins[bin_index];
    if (bin->current_batch && bin->current_batch_words >= TRI_BIN_BATCH_WORDS) {
        push_batch(bin, objects, bin->current_batch);
        bin->current_batch = 0;
    }
    get_links(objects, (tri_bits)chunk.start)->next_chunk = bin->current_batch;
    bin->current_batch_words = (bin->current_batch ? bin->current_batch_words : 0) + tri_range_words(chunk);
    bin->current_batch = (tri_bits)chunk.start;
    update_nonempty_mask(bins, bin_index);
}

struct tri_range tri_bins_pop(struct tri_bins *bins, struct tri_objects objects, unsigned bin_index) {
    struct tri_bin *const bin = &bins->bins[bin_index];
    if (!bin->current_batch) {
        bin->current_batch = pop_batch(bin, objects);
        bin->current_batch_words = TRI_BIN_BATCH_WORDS;
    }
    const struct tri_range chunk = get_chunk_range(objects, bin->current_batch);
    bin->current_batch = get_links(objects, bin->current_batch)->next_chunk;
    bin->current_batch_words = tri_saturating_sub(bin->current_batch_words, tri_range_words(chunk));
    for (size_t i = 0; i < tri_min(tri_range_words(chunk), MAX_PREFETCH_WORDS); i += CACHE_LINE_WORDS)
        __builtin_prefetch(objects.base + bin->current_batch + i);
    update_nonempty_mask(bins, bin_index);
    return chunk;
}

void tri_bins_move_batch(struct tri_bins *destination, struct tri_bins *source, struct tri_objects objects,
                         unsigned bin_index) {
    push_batch(&destination->bins[bin_index], objects, pop_batch(&source->bins[bin_index], objects));
    update_nonempty_mask(source, bin_index);
    update_nonempty_mask(destination, bin_index);
}

void tri_bins_move_all(struct tri_bins *destination, struct tri_bins *source, struct tri_objects objects) {
    for (unsigned bin_index; (bin_index = tri_bins_find_fit(source, 1)) != TRI_NO_BIN;)
        tri_bins_move_batch(destination, source, objects, bin_index);
}

struct tri_range tri_bins_search(struct tri_bins *bins, struct tri_objects objects, size_t size_words) {
    const unsigned bin_index = tri_get_bin_index(size_words);
    struct tri_bins too_small = {};
    struct tri_range found = {};
    while (!found.start && (load_nonempty_mask(bins) >> bin_index & 1)) {
        const struct tri_range chunk = tri_bins_pop(bins, objects, bin_index);
        if (tri_range_words(chunk) >= size_words)
            found = chunk;
        else
            tri_bins_add(&too_small, objects, chunk);
    }
    tri_bins_move_all(bins, &too_small, objects);
    return found;
}

void tri_bins_clear(struct tri_bins *bins) {
    memset(bins->bins, 0, sizeof bins->bins);
    __atomic_store_n(&bins->nonempty_mask, 0, __ATOMIC_RELAXED);
}
