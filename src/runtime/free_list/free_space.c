#include <tricolor/toolkit/free_space.h>

#include "platform/pages.h"

/* One sweep step holds the lock, and delays a safepoint, for some tens of microseconds. */
static constexpr size_t SWEEP_STEP_WORDS = TRI_BATCH(32768, 128);

/* A smaller remainder of a promotion buffer is not listed until the next sweep. Reusing it immediately would
 * save little memory, and would scatter small objects among large ones. */
static constexpr size_t MIN_REMAINDER_WORDS = TRI_BATCH(32, 6);

void tri_free_space_init(struct tri_free_space *space, struct tri_heap *heap, struct tri_range reserved,
                         struct tri_bitmap starts, struct tri_bitmap marks, size_t growth_words) {
    *space = (struct tri_free_space){.heap = heap,
                                     .objects = tri_heap_objects(heap),
                                     .reserved = reserved,
                                     .starts = starts,
                                     .marks = marks,
                                     .growth_words = growth_words,
                                     .top = reserved.start,
                                     .end = reserved.start};
    tri_lock_init(&space->lock);
    TRI_IN_USE();
}

static void store_relaxed(size_t *field, size_t value) {
    __atomic_store_n(field, value, __ATOMIC_RELAXED);
}

static void record_allocation(struct tri_free_space *space, size_t size_words) {
    store_relaxed(&space->used_words, space->used_words + size_words);
    __atomic_store_n(&space->total_allocated_words, space->total_allocated_words + size_words,
                     __ATOMIC_RELAXED);
}

/* Formats `words` as free chunks, and adds those of at least `min_words` to `bins`. Returns the total size
 * added. The header is written before the bit in `starts` is set, because another worker may be scanning the
 * card: its acquire load of the bit then makes the header visible. */
static size_t make_free_chunks(struct tri_free_space *space, struct tri_bins *bins, struct tri_range words,
                               size_t min_words) {
    size_t listed_words = 0;
    for (struct tri_range chunk = words; chunk.start < words.end; chunk.start = chunk.end) {
        chunk.end = tri_min(words.end, chunk.start + TRI_MAX_LENGTH);
        tri_write_filler(space->objects, chunk);
        if (!tri_bitmap_test(space->starts, chunk.start))
            tri_bitmap_set(space->starts, chunk.start);
        if (tri_range_words(chunk) >= min_words) {
            tri_bins_add(bins, space->objects, chunk);
            listed_words += tri_range_words(chunk);
        }
    }
    return listed_words;
}

/* Returns the first `max_words` of `chunk` and adds the remainder to `bins`. Increases `*allocated_words` by
 * the size returned, and by the remainder if that is too small to list. */
static struct tri_range split_chunk(struct tri_free_space *space, struct tri_bins *bins,
                                    struct tri_range chunk, size_t max_words, size_t *allocated_words) {
    const size_t end = tri_min(chunk.end, chunk.start + max_words);
    *allocated_words += tri_range_words(chunk) -
                        make_free_chunks(space, bins, tri_range(end, chunk.end), TRI_MIN_CHUNK_WORDS);
    return tri_range(chunk.start, end);
}

/* ---- The caller holds `lock` ---- */

static void resize_locked(struct tri_free_space *space, size_t capacity_words) {
    const size_t requested_words = tri_max(capacity_words, space->top - space->reserved.start);
    const size_t end = tri_min(space->reserved.start + tri_round_up(requested_words, space->growth_words),
                               space->reserved.end);
    if (end > space->end)
        tri_heap_commit(space->heap, tri_range(space->end, end));
    else if (end < space->end)
        tri_heap_uncommit(space->heap, tri_range(end, space->end));
    store_relaxed(&space->end, end);
}

/* The sweep cannot distinguish old free chunks from garbage. It attributes the first `unswept_free_words`
 * that it finds to old chunks, and subtracts only the excess from `used_words`. */
static void record_swept_words(struct tri_free_space *space, size_t size_words) {
    const size_t already_free_words = tri_min(size_words, space->unswept_free_words);
    space->unswept_free_words -= already_free_words;
    store_relaxed(&space->used_words, space->used_words - (size_words - already_free_words));
}

static void free_run(struct tri_free_space *space, struct tri_range run) {
    if (run.end == space->top) {
        tri_bitmap_clear(space->starts, run);
        store_relaxed(&space->top, run.start);
        record_swept_words(space, tri_range_words(run));
    } else {
        tri_bitmap_clear(space->starts, tri_range(run.start + 1, run.end));
        record_swept_words(space, make_free_chunks(space, &space->bins, run, TRI_MIN_CHUNK_WORDS));
    }
}

static bool sweep_step(struct tri_free_space *space) {
    struct tri_range *const unswept = &space->unswept;
    if (unswept->start == unswept->end)
        return false;
    const size_t step_end = tri_min(unswept->start + SWEEP_STEP_WORDS, unswept->end);
    while (unswept->start < step_end) {
        const size_t run_start =
            tri_bitmap_find_first_except(space->starts, space->marks, tri_range(unswept->start, step_end));
        unswept->start = run_start == step_end
                             ? step_end
                             : tri_bitmap_find_first(space->marks, tri_range(run_start, unswept->end));
        if (run_start < step_end)
            free_run(space, tri_range(run_start, unswept->start));
    }
    return true;
}

static struct tri_range allocate_from_tail(struct tri_free_space *space, size_t min_words, size_t max_words) {
    if (space->end - space->top < min_words)
        return tri_range(0, 0);
    const struct tri_range allocated = tri_range(space->top, tri_min(space->end, space->top + max_words));
    store_relaxed(&space->top, allocated.end);
    return allocated;
}

/* Prefers small chunks to large ones, and both to the tail, to preserve contiguous memory for large objects.
 */
static struct tri_range find_chunk(struct tri_free_space *space, size_t min_words, size_t max_words,
                                   enum tri_growth growth) {
    struct tri_range chunk;
    if (tri_range_words(space->unswept))
        TRI_COVER("allocation in old during the sweep");
    do {
        const unsigned bin_index = tri_bins_find_fit(&space->bins, min_words);
        chunk = bin_index != TRI_NO_BIN ? tri_bins_pop(&space->bins, space->objects, bin_index)
                                        : allocate_from_tail(space, min_words, max_words);
    } while (!chunk.start && sweep_step(space));
    if (!chunk.start)
        chunk = tri_bins_search(&space->bins, space->objects, min_words);
    if (!chunk.start && growth == TRI_MAY_GROW && space->reserved.end - space->top >= min_words) {
        TRI_COVER("old grows for an allocation");
        /* The words of a large object bypass tri_heap_commit, because the caller touches them between polls.
         */
        if (min_words > TRI_PIECE_WORDS)
            store_relaxed(&space->end, space->top + min_words);
        resize_locked(space, space->top + max_words - space->reserved.start);
        chunk = allocate_from_tail(space, min_words, max_words);
    }
    return chunk;
}

static struct tri_range allocate_locked(struct tri_free_space *space, size_t min_words, size_t max_words,
                                        enum tri_growth growth) {
    size_t allocated_words = 0;
    const struct tri_range allocated = split_chunk(
        space, &space->bins, find_chunk(space, min_words, max_words, growth), max_words, &allocated_words);
    record_allocation(space, allocated_words);
    return allocated;
}

/* ---- Allocation ---- */

struct tri_range tri_free_space_allocate_run(struct tri_free_space *space, size_t min_words, size_t max_words,
                                             enum tri_growth growth) {
    tri_lock(&space->lock);
    const struct tri_range allocated = allocate_locked(space, min_words, max_words, growth);
    if (allocated.start)
        tri_bitmap_set(space->starts, allocated.start);
    tri_unlock(&space->lock);
    return allocated;
}

struct tri_range tri_free_space_allocate_buffer(struct tri_free_space *space, struct tri_chunk_cache *cache,
                                                size_t min_words, size_t max_words) {
    unsigned bin_index = tri_bins_find_fit(&cache->bins, min_words);
    if (bin_index == TRI_NO_BIN) {
        struct tri_range allocated = {0, 0};
        tri_lock(&space->lock);
        bin_index = tri_bins_find_fit(&space->bins, min_words);
        /* Large chunks stay in the shared bins, so that every worker can allocate from them. */
        const bool uses_batch = bin_index < tri_get_bin_index(TRI_BIN_BATCH_WORDS);
        if (uses_batch)
            tri_bins_move_batch(&cache->bins, &space->bins, space->objects, bin_index);
        else
            allocated = allocate_locked(space, min_words, max_words, TRI_MAY_GROW);
        tri_unlock(&space->lock);
        if (allocated.start)
            return allocated;
        if (!uses_batch)
            return split_chunk(space, &cache->bins, tri_bins_search(&cache->bins, space->objects, min_words),
                               max_words, &cache->allocated_words);
    }
    return split_chunk(space, &cache->bins, tri_bins_pop(&cache->bins, space->objects, bin_index), max_words,
                       &cache->allocated_words);
}

void tri_free_space_retire_buffer(struct tri_free_space *space, struct tri_chunk_cache *cache,
                                  struct tri_range unused) {
    cache->allocated_words -= make_free_chunks(space, &cache->bins, unused, MIN_REMAINDER_WORDS);
}

void tri_free_space_flush_cache(struct tri_free_space *space, struct tri_chunk_cache *cache) {
    tri_lock(&space->lock);
    tri_bins_move_all(&space->bins, &cache->bins, space->objects);
    record_allocation(space, cache->allocated_words);
    cache->allocated_words = 0;
    tri_unlock(&space->lock);
}

/* ---- Uncommitted chunks ---- */

/* Uncommits up to `max_words`, rounded up to a page, of the whole pages in `chunk`. The chunk's header and
 * links precede those pages, and the remainders on both sides go to `remainders`. The caller holds `lock`. */
static void uncommit_chunk(struct tri_free_space *space, struct tri_range chunk, size_t max_words,
                           size_t page_words, struct tri_bins *remainders) {
    const size_t start = tri_round_up(chunk.start + TRI_MIN_CHUNK_WORDS, page_words);
    const size_t end = tri_round_down(tri_min(chunk.end, start + max_words + page_words - 1), page_words);
    if (start >= end) {
        tri_bins_add(remainders, space->objects, chunk);
        return;
    }
    const size_t header = start - TRI_MIN_CHUNK_WORDS;
    const size_t listed_words =
        make_free_chunks(space, remainders, tri_range(chunk.start, header), TRI_MIN_CHUNK_WORDS) +
        make_free_chunks(space, &space->uncommitted_chunks, tri_range(header, end), TRI_MIN_CHUNK_WORDS) +
        make_free_chunks(space, remainders, tri_range(end, chunk.end), TRI_MIN_CHUNK_WORDS);
    store_relaxed(&space->used_words, space->used_words + tri_range_words(chunk) - listed_words);
    store_relaxed(&space->uncommitted_words, space->uncommitted_words + end - start);
    tri_heap_uncommit(space->heap, tri_range(start, end));
}

static size_t count_excess_words(const struct tri_free_space *space, size_t max_committed_words) {
    return tri_saturating_sub(tri_free_space_get_committed_words(space), max_committed_words);
}

bool tri_free_space_uncommit_chunks(struct tri_free_space *space, size_t max_committed_words,
                                    enum tri_chunk_order order) {
    const size_t page_words = TRI_BATCH(tri_get_page_bytes() / TRI_WORD_BYTES, TRI_CARD_WORDS);
    const unsigned min_bin_index = tri_get_bin_index(page_words);
    struct tri_bins remainders = {};
    tri_lock(&space->lock);
    for (uint64_t candidates; count_excess_words(space, max_committed_words) &&
                              (candidates = space->bins.nonempty_mask >> min_bin_index << min_bin_index);) {
        const unsigned bin_index =
            order == TRI_LARGEST_FIRST ? tri_log2(candidates) : (unsigned)__builtin_ctzll(candidates);
        uncommit_chunk(space, tri_bins_pop(&space->bins, space->objects, bin_index),
                       count_excess_words(space, max_committed_words), page_words, &remainders);
    }
    tri_bins_move_all(&space->bins, &remainders, space->objects);
    const bool has_succeeded = !count_excess_words(space, max_committed_words);
    tri_unlock(&space->lock);
    return has_succeeded;
}

static void clear_uncommitted_chunks(struct tri_free_space *space) {
    tri_bins_clear(&space->uncommitted_chunks);
    store_relaxed(&space->uncommitted_words, 0);
}

void tri_free_space_recommit_chunks(struct tri_free_space *space) {
    tri_lock(&space->lock);
    tri_bins_move_all(&space->bins, &space->uncommitted_chunks, space->objects);
    clear_uncommitted_chunks(space);
    tri_unlock(&space->lock);
}

/* ---- Collection ---- */

void tri_free_space_begin_sweep(struct tri_free_space *space) {
    if (!TRI_FAULT("alloc-white-during-sweep"))
        tri_bins_clear(&space->bins);
    clear_uncommitted_chunks(space);
    space->unswept = tri_free_space_span(space);
    space->unswept_free_words = tri_range_words(space->unswept) - space->used_words;
}

bool tri_free_space_sweep(struct tri_free_space *space) {
    tri_lock(&space->lock);
    const bool has_swept = sweep_step(space);
    tri_unlock(&space->lock);
    return has_swept;
}

void tri_free_space_sweep_all(struct tri_free_space *space) {
    tri_free_space_begin_sweep(space);
    while (tri_free_space_sweep(space))
        continue;
}

void tri_free_space_reset(struct tri_free_space *space, size_t used_words) {
    tri_bins_clear(&space->bins);
    clear_uncommitted_chunks(space);
    space->unswept = tri_range(0, 0);
    space->unswept_free_words = 0;
    store_relaxed(&space->used_words, used_words);
    store_relaxed(&space->top, space->reserved.start + used_words);
    /* The compaction may have moved objects beyond `end`. Those pages are already resident, and
     * tri_heap_commit could overwrite them. */
    store_relaxed(&space->end, tri_max(space->end, space->top));
}

void tri_free_space_resize(struct tri_free_space *space, size_t capacity_words) {
    tri_lock(&space->lock);
    resize_locked(space, capacity_words);
    tri_unlock(&space->lock);
}

void tri_free_space_survey(const struct tri_free_space *space, const char *name,
                           struct tri_surveyor *visitor) {
    const size_t start = space->reserved.start;
    tri_survey_add_space(
        visitor, (struct tri_space){name, TRI_SPACE_OLD,
                                    tri_range(start, start + tri_free_space_capacity_words(space)),
                                    tri_free_space_span(space).end, tri_free_space_used_words(space)});
}

/* ---- Verification ---- */

bool tri_free_space_has_object(const struct tri_free_space *space, tri_ref object) {
    return tri_range_contains(tri_free_space_span(space), object.bits) &&
           tri_bitmap_test(tri_range_contains(space->unswept, object.bits) ? space->marks : space->starts,
                           object.bits);
}

/* The nearest start at or below `object` is that of the object, of its TLAB, or of a free chunk that contains
 * it. */
bool tri_free_space_has_in_use(const struct tri_free_space *space, tri_ref object) {
    if (!tri_range_contains(tri_free_space_span(space), object.bits))
        return false;
    const size_t start =
        tri_bitmap_find_last(space->starts, tri_range(space->reserved.start, object.bits + 1));
    return tri_free_space_has_object(space, tri_ref_at(start)) &&
           tri_get_header_type(tri_header_at(space->objects, tri_ref_at(start))) != TRI_TYPE_FILLER;
}

bool tri_free_space_check(const struct tri_free_space *space, struct tri_error *error) {
    if (tri_range_words(space->unswept))
        return true;
    size_t filler_words = 0;
    for (size_t word = space->reserved.start, next_start; word < space->top; word = next_start) {
        const tri_header header = tri_header_at(space->objects, tri_ref_at(word));
        next_start = tri_bitmap_find_first(space->starts, tri_range(word + 1, space->top));
        if (!tri_bitmap_test(space->starts, word) ||
            word + tri_size_words(space->objects, header) != next_start)
            return tri_fail(error, TRI_VIOLATION,
                            "free-list space: the object or chunk at word %zu has no start bit, or does not "
                            "end at the next start bit (word %zu)",
                            word, next_start);
        filler_words += tri_get_header_type(header) == TRI_TYPE_FILLER ? next_start - word : 0;
    }
    const size_t free_words = space->top - space->reserved.start - space->used_words;
    return free_words <= filler_words ||
           tri_fail(error, TRI_VIOLATION,
                    "free-list space: used_words (%zu) implies %zu free words, but the free chunks total %zu",
                    space->used_words, free_words, filler_words);
}
