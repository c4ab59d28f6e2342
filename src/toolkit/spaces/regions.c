#include <tricolor/toolkit/regions.h>

enum region_state : uint8_t { UNCOMMITTED, FREE, ALLOCATED };

bool tri_regions_init(struct tri_regions *regions, struct tri_heap *heap, size_t region_words,
                      size_t region_count, struct tri_error *error) {
    const size_t region_bytes = region_words * TRI_WORD_BYTES;
    struct tri_range words;
    *regions = (struct tri_regions){.heap = heap, .shift = tri_log2(region_words)};
    if (!tri_heap_reserve(heap, region_count * region_bytes, region_bytes, &words, error))
        return false;
    regions->first = tri_regions_get_index(regions, words.start);
    regions->end = regions->first + region_count;
    regions->committed_end = regions->first;
    regions->states = tri_heap_allocate_table(heap, regions->end, error);
    if (!regions->states)
        return false;
    memset(regions->states, ALLOCATED, regions->first);
    return true;
}

bool tri_regions_is_allocated(const struct tri_regions *regions, size_t index) {
    return regions->states[index] == ALLOCATED;
}

bool tri_regions_is_committed(const struct tri_regions *regions, size_t index) {
    return regions->states[index] != UNCOMMITTED;
}

static size_t find_region(const struct tri_regions *regions, enum region_state state,
                          enum tri_region_end end) {
    const uint8_t *const found = end == TRI_LOWEST_REGION ? memchr(regions->states, state, regions->end)
                                                          : memrchr(regions->states, state, regions->end);
    return found ? (size_t)(found - regions->states) : 0;
}

static void record_commit(struct tri_regions *regions, size_t index) {
    regions->states[index] = FREE;
    __atomic_store_n(&regions->committed_count, regions->committed_count + 1, __ATOMIC_RELAXED);
    __atomic_store_n(&regions->committed_end, tri_max(regions->committed_end, index + 1), __ATOMIC_RELAXED);
}

static void commit_region(struct tri_regions *regions, size_t index) {
    tri_heap_commit(regions->heap, tri_regions_get_range(regions, index));
    record_commit(regions, index);
}

static void uncommit_region(struct tri_regions *regions, size_t index) {
    tri_heap_uncommit(regions->heap, tri_regions_get_range(regions, index));
    regions->states[index] = UNCOMMITTED;
    __atomic_store_n(&regions->committed_count, regions->committed_count - 1, __ATOMIC_RELAXED);
    size_t end = regions->committed_end;
    while (end > regions->first && regions->states[end - 1] == UNCOMMITTED)
        end--;
    __atomic_store_n(&regions->committed_end, end, __ATOMIC_RELAXED);
}

void tri_regions_set_allocated(struct tri_regions *regions, size_t index, bool is_allocated) {
    regions->allocated_count -= regions->states[index] == ALLOCATED;
    regions->allocated_count += is_allocated;
    regions->states[index] = is_allocated ? ALLOCATED : FREE;
}

/* Returns `first_index`. Does nothing if it is 0, the result of a failed search. */
static size_t allocate_regions_at(struct tri_regions *regions, size_t first_index, size_t region_count,
                                  void (*commit)(struct tri_regions *regions, size_t index)) {
    for (size_t index = first_index; first_index && index < first_index + region_count; index++) {
        if (regions->states[index] == UNCOMMITTED)
            commit(regions, index);
        tri_regions_set_allocated(regions, index, true);
    }
    return first_index;
}

size_t tri_regions_allocate(struct tri_regions *regions, enum tri_region_end end) {
    const size_t index = find_region(regions, FREE, end);
    return allocate_regions_at(regions, index ? index : find_region(regions, UNCOMMITTED, TRI_LOWEST_REGION),
                               1, commit_region);
}

size_t tri_regions_allocate_below(struct tri_regions *regions, size_t end_index) {
    const uint8_t *const found = memrchr(regions->states, FREE, tri_min(end_index, regions->end));
    return found ? allocate_regions_at(regions, (size_t)(found - regions->states), 1, commit_region)
                 : tri_regions_allocate(regions, TRI_LOWEST_REGION);
}

static size_t find_run(const struct tri_regions *regions, size_t region_count, bool may_commit) {
    for (size_t index = regions->first, run_length = 0; index < regions->end; index++) {
        const enum region_state state = regions->states[index];
        run_length = state == FREE || (may_commit && state == UNCOMMITTED) ? run_length + 1 : 0;
        if (run_length == region_count)
            return index + 1 - region_count;
    }
    return 0;
}

size_t tri_regions_allocate_run(struct tri_regions *regions, size_t region_count) {
    const size_t index = find_run(regions, region_count, false);
    return allocate_regions_at(regions, index ? index : find_run(regions, region_count, true), region_count,
                               record_commit);
}

void tri_regions_resize(struct tri_regions *regions, size_t committed_count) {
    for (size_t index = regions->first; index < regions->end && regions->committed_count < committed_count;
         index++)
        if (regions->states[index] == UNCOMMITTED)
            commit_region(regions, index);
    for (size_t index = regions->end - 1; index > 0 && regions->committed_count > committed_count; index--)
        if (regions->states[index] == FREE)
            uncommit_region(regions, index);
}
