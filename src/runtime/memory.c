/* The tables, mappings and metadata that a heap owns, and their release when it is destroyed. */
#include "runtime/memory.h"

#include "runtime/heap.h"

/* A smaller table is cheaper to zero than to map. */
static constexpr size_t MIN_MAPPED_TABLE_BYTES = 64 * TRI_KIB;

/* One resource to release with the heap: a function to call, a mapping, or a small table. The members for the
 * other two kinds are zero. */
struct tri_cleanup {
    struct tri_cleanup *older;
    void (*function)(void *context);
    void *context;
    struct tri_pages pages;
    TRI_CACHE_ALIGNED char table[];
};

struct tri_arena *tri_heap_open_arena(struct tri_error *error) {
    struct tri_arena *const arena = tri_arena_open();
    if (!arena)
        tri_fail(error, TRI_OUT_OF_MEMORY,
                 "out of native memory, or of jemalloc's arenas, which suffice for about 2000 heaps at once");
    return arena;
}

static struct tri_cleanup *push_cleanup(struct tri_heap *heap, size_t table_bytes, struct tri_error *error) {
    struct tri_cleanup *const cleanup = tri_arena_allocate(heap->arena, sizeof *cleanup + table_bytes);
    if (!cleanup) {
        tri_fail_native_memory(error);
        return nullptr;
    }
    tri_lock(&heap->cleanups_lock);
    cleanup->older = heap->cleanups;
    heap->cleanups = cleanup;
    tri_unlock(&heap->cleanups_lock);
    return cleanup;
}

bool tri_heap_add_cleanup(struct tri_heap *heap, void (*function)(void *context), void *context,
                          struct tri_error *error) {
    struct tri_cleanup *const cleanup = push_cleanup(heap, 0, error);
    if (!cleanup) {
        function(context);
        return false;
    }
    cleanup->function = function;
    cleanup->context = context;
    return true;
}

void tri_heap_run_cleanups(struct tri_heap *heap) {
    for (const struct tri_cleanup *cleanup = heap->cleanups; cleanup; cleanup = cleanup->older)
        if (cleanup->function)
            cleanup->function(cleanup->context);
    while (heap->cleanups) {
        struct tri_cleanup *const cleanup = heap->cleanups;
        heap->cleanups = cleanup->older;
        tri_pages_release(cleanup->pages);
        tri_arena_free(heap->arena, cleanup);
    }
}

size_t tri_count_resident_table_bytes(struct tri_heap *heap) {
    size_t size_bytes = 0;
    tri_lock(&heap->cleanups_lock);
    for (const struct tri_cleanup *cleanup = heap->cleanups; cleanup; cleanup = cleanup->older)
        if (cleanup->pages.start != (char *)heap->objects.base)
            size_bytes += tri_pages_get_resident_bytes(cleanup->pages);
    tri_unlock(&heap->cleanups_lock);
    return size_bytes;
}

void *tri_heap_map_pages(struct tri_heap *heap, size_t size_bytes, bool uses_huge_pages, const char *purpose,
                         struct tri_error *error) {
    struct tri_cleanup *const cleanup = push_cleanup(heap, 0, error);
    struct tri_pages pages;
    if (!cleanup ||
        !tri_pages_reserve(&pages, size_bytes, uses_huge_pages ? TRI_HUGE_PAGE_BYTES : 0, purpose, error))
        return nullptr;
    if (uses_huge_pages)
        tri_pages_prefer_huge(pages);
    tri_lock(&heap->cleanups_lock);
    cleanup->pages = pages;
    tri_unlock(&heap->cleanups_lock);
    return pages.start;
}

void *tri_heap_allocate_table(struct tri_heap *heap, size_t size_bytes, struct tri_error *error) {
    if (size_bytes >= MIN_MAPPED_TABLE_BYTES)
        return tri_heap_map_pages(heap, size_bytes, false, "the heap's metadata", error);
    struct tri_cleanup *const cleanup = push_cleanup(heap, size_bytes, error);
    return cleanup ? cleanup->table : nullptr;
}

void *tri_heap_side_table(struct tri_heap *heap, size_t size_bytes, struct tri_error *error) {
    return heap->uses_huge_pages && size_bytes >= TRI_HUGE_PAGE_BYTES
               ? tri_heap_map_pages(heap, size_bytes, true, "a side table", error)
               : tri_heap_allocate_table(heap, size_bytes, error);
}

void tri_heap_commit_table(struct tri_heap *heap, void *table, size_t words_per_byte,
                           struct tri_range words) {
    if (heap->should_pretouch)
        tri_pages_touch((struct tri_pages){(char *)table + words.start / words_per_byte,
                                           tri_range_words(words) / words_per_byte});
}

void tri_zero_table(void *table, size_t size_bytes) {
    const size_t head_bytes = tri_min(-(uintptr_t)table % tri_get_page_bytes(), size_bytes);
    const struct tri_pages whole_pages = {(char *)table + head_bytes,
                                          tri_round_down(size_bytes - head_bytes, tri_get_page_bytes())};
    memset(table, 0, head_bytes);
    memset(whole_pages.start + whole_pages.size_bytes, 0, size_bytes - head_bytes - whole_pages.size_bytes);
    tri_pages_discard(whole_pages);
}

void *tri_resize_metadata(struct tri_heap *heap, void *memory, size_t size_bytes) {
    return tri_arena_resize(heap->arena, memory, size_bytes);
}

void tri_free_metadata(struct tri_heap *heap, void *memory) {
    tri_arena_free(heap->arena, memory);
}
