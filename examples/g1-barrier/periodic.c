/* G1 with one policy changed: a cycle also starts after every CycleEveryBytes of allocation, regardless of
 * occupancy. */
#include <tricolor/derive.h>

TRI_ORIGINAL(g1);

struct period {
    struct tri_heap *heap;
    size_t length_words;
    size_t taken_words; /* atomic: total size of all TLABs */
};

static size_t period_offset_bytes;

static const struct tri_flag flags[] = {
    TRI_INT_FLAG("CycleEveryBytes", 256 << 20, TRI_WORD_BYTES, INT64_MAX,
                 "Ask for a cycle whenever TLABs of this size in all have been handed out.",
                 .stress = {.low = 1 << 10, .high = 1 << 16, .always = true}),
};
static const struct tri_flag_table table = {"Periodic cycles", flags, TRI_COUNT(flags)};
static const struct tri_counter PERIODS = {"periods", "periods", "How often CycleEveryBytes has run out."};

static struct period *get_period(void *self) {
    return (struct period *)((char *)self + period_offset_bytes);
}

static bool create_periodic(void *self, struct tri_heap *heap, struct tri_error *error) {
    const size_t length_bytes = tri_flag_size(tri_heap_settings(heap), "CycleEveryBytes");
    *get_period(self) = (struct period){.heap = heap, .length_words = length_bytes / TRI_WORD_BYTES};
    return tri_collector_g1.create(self, heap, error);
}

static struct tri_range refill(void *self, size_t min_words, size_t max_words) {
    struct period *const period = get_period(self);
    const struct tri_range tlab = tri_collector_g1.refill(self, min_words, max_words);
    const size_t size_words = tri_range_words(tlab);
    if (__atomic_add_fetch(&period->taken_words, size_words, __ATOMIC_RELAXED) % period->length_words <
            size_words &&
        !tri_cycle_is_steered(period->heap)) {
        tri_count(period->heap, &PERIODS, 1);
        tri_cycle_request(period->heap, "Periodic Collection");
    }
    return tlab;
}

TRI_DERIVE(periodic, g1) {
    collector->summary = "G1, with a cycle after every so many bytes";
    collector->create = create_periodic;
    collector->refill = refill;
    period_offset_bytes = tri_derive_state(collector, sizeof(struct period));
    tri_derive_flags(collector, &table);
    tri_derive_counter(collector, &PERIODS);
}
