/* The address space of a heap's objects:
 *
 *     0           pinned_space        first_word                          extent_words
 *     | null card | pinned | padding | the collector's words | extra address space |
 */
#include "options/ergonomics.h"
#include "runtime/heap.h"
#include "runtime/memory.h"

/* The first card contains word 0, which is null, so no object starts in it. */
static constexpr size_t NULL_CARD_BYTES = 1 << TRI_CARD_SHIFT;

/* The heap's size is divided by these to give the default MaxPinnedSize, and the pinned occupancy that
 * triggers the first collection. */
static constexpr size_t PINNED_SIZE_DIVISOR = 4;
static constexpr size_t PINNED_THRESHOLD_DIVISOR = 16;

static bool check_heap_size(const struct tri_heap *heap, size_t size_bytes, size_t alignment_bytes,
                            struct tri_error *error) {
    /* If the size is not addressable, its alignment may not be either, and subtracting it could wrap. */
    const size_t padding_bytes =
        size_bytes > tri_get_addressable_bytes(heap->collector) ? 0 : 3 * alignment_bytes;
    const size_t limit_bytes = (tri_get_addressable_bytes(heap->collector) - padding_bytes) /
                               tri_get_address_factor(heap->collector);
    if (size_bytes > limit_bytes)
        return tri_fail(
            error, TRI_BAD_INPUT,
            "MaxHeapSize (%zu MiB) exceeds the %zu MiB addressable by %zu-bit slots under %s. %s",
            size_bytes / TRI_MIB, limit_bytes / TRI_MIB, 8 * sizeof(tri_slot), heap->collector->name,
            sizeof(tri_slot) == 4 ? "Lower -Xmx, or build with -DTRICOLOR_WIDE_SLOTS=ON" : "Lower -Xmx");
    const size_t memory_bytes = tri_machine().memory_bytes;
    if (size_bytes > memory_bytes)
        return tri_fail(
            error, TRI_BAD_INPUT,
            "MaxHeapSize (%zu MiB) exceeds the %zu MiB of memory that this process may use. Lower -Xmx",
            size_bytes / TRI_MIB, memory_bytes / TRI_MIB);
    return true;
}

/* Sets heap->pinned_space, its quota and heap->first_word. */
static bool configure_pinned_space(struct tri_heap *heap, size_t heap_bytes, size_t alignment_bytes,
                                   struct tri_error *error) {
    const size_t available_bytes = tri_get_addressable_bytes(heap->collector) -
                                   heap_bytes * tri_get_address_factor(heap->collector) -
                                   2 * alignment_bytes - NULL_CARD_BYTES;
    const size_t requested_bytes = tri_flag_get_or_set_ergonomic(
        heap->settings, "MaxPinnedSize", tri_min(heap_bytes / PINNED_SIZE_DIVISOR, available_bytes));
    if (requested_bytes > available_bytes)
        return tri_fail(error, TRI_BAD_INPUT,
                        "MaxPinnedSize (%zu MiB) exceeds the %zu MiB addressable by %zu-bit slots with "
                        "MaxHeapSize=%zu MiB",
                        requested_bytes / TRI_MIB, available_bytes / TRI_MIB, 8 * sizeof(tri_slot),
                        heap_bytes / TRI_MIB);
    const size_t pinned_bytes = tri_round_up(requested_bytes, NULL_CARD_BYTES);
    const size_t end_bytes = NULL_CARD_BYTES + pinned_bytes;
    heap->pinned_space = tri_range(NULL_CARD_BYTES / TRI_WORD_BYTES, end_bytes / TRI_WORD_BYTES);
    heap->first_word = tri_round_up(end_bytes, alignment_bytes) / TRI_WORD_BYTES;
    tri_quota_init(&heap->pinned_quota, "Pinned Space GC Threshold", heap_bytes / PINNED_THRESHOLD_DIVISOR,
                   pinned_bytes);
    return true;
}

void tri_heap_reserve_extra_address_space(struct tri_heap *heap, size_t extra_bytes) {
    heap->extra_address_bytes = extra_bytes;
}

bool tri_heap_reserve(struct tri_heap *heap, size_t size_bytes, size_t alignment_bytes,
                      struct tri_range *words, struct tri_error *error) {
    alignment_bytes = tri_max(alignment_bytes, NULL_CARD_BYTES);
    if (!check_heap_size(heap, size_bytes, alignment_bytes, error) ||
        !configure_pinned_space(heap, size_bytes, alignment_bytes, error))
        return false;
    const size_t extent_bytes = tri_min(heap->first_word * TRI_WORD_BYTES + size_bytes +
                                            tri_round_up(heap->extra_address_bytes, alignment_bytes),
                                        tri_get_addressable_bytes(heap->collector) - alignment_bytes);
    heap->objects.base = tri_heap_map_pages(heap, extent_bytes, heap->uses_huge_pages, "the heap", error);
    heap->max_bytes = size_bytes;
    heap->extent_words = extent_bytes / TRI_WORD_BYTES;
    *words = tri_range(heap->first_word, heap->extent_words);
    return heap->objects.base;
}

struct tri_objects tri_heap_objects(const struct tri_heap *heap) {
    return heap->objects;
}

size_t tri_heap_extent_words(const struct tri_heap *heap) {
    return heap->extent_words;
}

struct tri_range tri_heap_get_pinned_space(const struct tri_heap *heap) {
    return heap->pinned_space;
}

static struct tri_pages get_pages(const struct tri_heap *heap, struct tri_range words) {
    return (struct tri_pages){(char *)(heap->objects.base + words.start),
                              tri_range_words(words) * TRI_WORD_BYTES};
}

void tri_heap_commit(struct tri_heap *heap, struct tri_range words) {
    if (heap->should_pretouch)
        tri_pages_touch(get_pages(heap, words));
}

void tri_heap_uncommit(struct tri_heap *heap, struct tri_range words) {
    tri_pages_discard(get_pages(heap, words));
}

void tri_heap_zero_range(struct tri_heap *heap, struct tri_range words) {
    tri_zero_table(heap->objects.base + words.start, tri_range_words(words) * TRI_WORD_BYTES);
}

void tri_heap_set_zeroed_range(struct tri_heap *heap, struct tri_range words) {
    heap->zeroed_range = words;
}
