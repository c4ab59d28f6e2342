/* The memory of side tables follows the committed heap, not MaxHeapSize. */
#include "support/each_collector.h"

#include <tricolor/toolkit/bitmap.h>

#include <limits.h>

TestSuite(side_tables, .timeout = TRI_TEST_SECONDS);

/* The counter includes the pages of a table that have only been read. */
static size_t get_metadata_bytes(const struct fixture *fixture) {
    struct tri_statistics statistics;
    tri_heap_statistics(fixture->heap, &statistics);
    size_t index = 0;
    while (index < statistics.reading_count &&
           strcmp(statistics.readings[index].counter->name, "metadata") != 0)
        index++;
    cr_assert_lt(index, statistics.reading_count);
    return statistics.readings[index].value;
}

/* Runs young collections and complete cycles with stores into old objects, and then a full collection. */
static void run_every_phase(struct fixture *fixture) {
    struct tri_mutator *const m = fixture->m;
    const tri_root list = fixture_push_list(fixture, 10'000);
    tri_push(m, tri_new_refs(m, TRI_MIB / sizeof(tri_slot)));
    for (unsigned round = 0; round < 3; round++) {
        for (size_t i = 0; i < fixture_count_nodes_in(fixture, 8 * TRI_MIB); i++) {
            const tri_ref node = fixture_new_node(fixture, m, i);
            tri_store(m, tri_get(list), OTHER, node);
        }
        tri_run_to(m, "mark");
        tri_run_to_idle(m);
    }
    tri_collect(m);
}

/* Excludes the marker's grey cards, of which each pass reads one bit for every card of the address space.
 * Reading them uses no memory. */
static size_t measure_table_bytes(const char *collector, size_t max_heap_mib) {
    char options[192];
    snprintf(options, sizeof options,
             "-Xms16m -Xmx%zum -XX:-ExplicitGCInvokesConcurrent -XX:GCTimeRatio=0 %s", max_heap_mib,
             strcmp(collector, "prism") == 0 ? "-XX:PrismYoungCycles=2" : "");
    struct fixture *const fixture = fixture_open_unverified(collector, 0, options);
    run_every_phase(fixture);
    const size_t grey_card_bytes = tri_heap_extent_words(fixture->heap) / TRI_CARD_WORDS / CHAR_BIT;
    const size_t table_bytes = tri_saturating_sub(get_metadata_bytes(fixture), grey_card_bytes);
    fixture_close(fixture);
    return table_bytes;
}

Test(side_tables, no_phase_touches_them_beyond_the_committed_heap) {
    const size_t max_heap_mib = tri_min(3072, tri_machine().memory_bytes / TRI_MIB / 2);
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        const size_t small_bytes = measure_table_bytes(collector, 64);
        const size_t large_bytes = measure_table_bytes(collector, max_heap_mib);
        cr_expect_leq(large_bytes, small_bytes + TRI_MIB, "%s: %zu bytes with -Xmx%zum, %zu with -Xmx64m",
                      collector, large_bytes, max_heap_mib, small_bytes);
    }
}

Test(side_tables, g1_uncommits_them_with_their_regions) {
    struct fixture *const fixture = fixture_open_unverified("g1", 0, "-Xms8m -Xmx256m");
    const tri_root list = fixture_push_list(fixture, fixture_count_nodes_in(fixture, 96 * TRI_MIB));
    tri_collect(fixture->m);
    const size_t peak_bytes = get_metadata_bytes(fixture);
    tri_pop(fixture->m, list);
    tri_collect(fixture->m);
    cr_assert_leq(get_metadata_bytes(fixture) + 4 * TRI_MIB, peak_bytes);
    fixture_close(fixture);
}
