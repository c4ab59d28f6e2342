/* Seeded tests of the compactor. The model computes each new address by summing the sizes of live objects. */
#include "support/object_graph.h"

#include <tricolor/toolkit/compactor.h>

#include <criterion/criterion.h>

TestSuite(compactor, .timeout = TRI_TEST_SECONDS);

static constexpr unsigned MAX_WORKER_COUNT = 4;

struct compaction {
    struct object_graph *graph;
    struct tri_range source;
    struct tri_compactor compactor;
    struct tri_gang gang;
};

/* Builds a graph in the last `source_words` of `size_words`, and records its live objects as a marker would.
 */
static void begin_compaction(struct compaction *compaction, uint64_t seed, size_t size_words,
                             size_t source_words) {
    struct object_graph *const graph = graph_create(seed, size_words);
    struct tri_heap *const heap = graph->fixture->heap;
    struct tri_compactor *const compactor = &compaction->compactor;
    struct tri_error error;
    compaction->graph = graph;
    compaction->source = tri_range(graph->range.end - source_words, graph->range.end);
    cr_assert(
        tri_compactor_init(compactor, heap, graph_create_bitmap(graph), graph_create_bitmap(graph), &error) &&
            tri_gang_init(&compaction->gang, heap, TRI_GANG_OF_PAUSES, MAX_WORKER_COUNT, &error),
        "%s", error.message);
    graph_add_objects(graph, compaction->source);
    graph_link_objects(graph, 1 + (uint32_t)(seed % 5) * 3);

    /* Runs of live objects give odd seeds a dense prefix, and every seed adjacent objects that move together.
     */
    bool is_in_live_run = seed % 2;
    GRAPH_EACH_OBJECT (object, graph) {
        if (is_in_live_run)
            graph_mark_reachable(object);
        is_in_live_run ^= tri_random_one_in(&graph->random, is_in_live_run ? 100 : 300);
    }
    GRAPH_EACH_OBJECT (object, graph) {
        if (!object->is_live)
            continue;
        tri_bitmap_set(compactor->marks, object->address);
        /* A marker records an object again when it rescans a grey card. */
        for (uint32_t count = tri_random_between(&graph->random, 1, 2); count; count--)
            tri_compactor_record_object(compactor, tri_ref_at(object->address), object->size_words, seed % 2);
    }
}

/* Plans that the objects of `source` slide to its start, and gives the model the same plan. */
static void plan_slide(const struct compaction *compaction, struct tri_range source) {
    size_t expected_end = source.start;
    GRAPH_EACH_OBJECT (object, compaction->graph)
        if (object->is_live && tri_range_contains(source, object->address)) {
            object->expected_address = expected_end;
            expected_end += object->size_words;
        }
    struct tri_range destination = compaction->source;
    cr_assert(tri_compactor_plan_range(&compaction->compactor, &source, &destination));
    cr_assert(source.start == source.end && destination.start == expected_end,
              "seed %zu: the plan ends at word %zu; expected %zu", (size_t)compaction->graph->seed,
              destination.start, expected_end);
}

/* Verifies the graph, the starts of the objects that were in `moved_source`, and that a reset clears the
 * tables. */
static void end_compaction(const struct compaction *compaction, struct tri_range moved_source) {
    struct object_graph *const graph = compaction->graph;
    const struct tri_compactor *const compactor = &compaction->compactor;
    graph_verify_objects(graph);
    const struct tri_bitmap expected_starts = graph_create_bitmap(graph);
    GRAPH_EACH_OBJECT (object, graph)
        if (object->is_live && tri_range_contains(moved_source, object->address))
            tri_bitmap_set(expected_starts, object->expected_address);
    graph_verify_bitmap(graph, "starts", compactor->starts, expected_starts, graph->range);

    tri_compactor_reset_range(compactor, compaction->source);
    graph_verify_bitmap(graph, "marks", compactor->marks, graph_create_bitmap(graph), graph->range);
    for (size_t card = 0; card < tri_cards_over(graph->range).end; card++)
        TRI_CHECK(!compactor->plans[card].live_mask && !compactor->plans[card].destination,
                  "seed %zu: the plan of card %zu is not zero after the reset", (size_t)graph->seed, card);
    graph_destroy(graph);
}

/* The source is large enough for many parallel chunks, and for moves that use non-temporal stores. */
Test(compactor, live_objects_slide_together_in_address_order) {
    constexpr size_t SOURCE_WORDS = 1 << 19;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct compaction compaction;
        const unsigned worker_count = 1 + seed % MAX_WORKER_COUNT;
        begin_compaction(&compaction, seed, SOURCE_WORDS, SOURCE_WORDS);
        plan_slide(&compaction, compaction.source);
        tri_compactor_adjust_roots(&compaction.compactor, &compaction.gang, worker_count);
        tri_compactor_move_range_parallel(&compaction.compactor, &compaction.gang, worker_count,
                                          compaction.source);
        end_compaction(&compaction, compaction.source);
    }
}

/* Returns the total size of the live objects that start in the card of `first`, from `first` on. */
static size_t sum_card_words(const struct object_graph *graph, const struct model_object *first) {
    size_t size_words = 0;
    for (const struct model_object *object = first;
         object < graph->objects + graph->object_count &&
         object->address / TRI_CARD_WORDS == first->address / TRI_CARD_WORDS;
         object++)
        size_words += object->is_live ? object->size_words : 0;
    return size_words;
}

Test(compactor, a_card_that_does_not_fit_starts_the_next_destination) {
    constexpr size_t REGION_WORDS = GRAPH_ALIGNMENT_WORDS;
    constexpr size_t SOURCE_WORDS = 8 * REGION_WORDS;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct compaction compaction;
        begin_compaction(&compaction, seed, 3 * SOURCE_WORDS, SOURCE_WORDS);
        const struct object_graph *const graph = compaction.graph;
        size_t next_address = graph->range.start;
        GRAPH_EACH_OBJECT (object, graph) {
            if (!object->is_live)
                continue;
            if (next_address % REGION_WORDS + sum_card_words(graph, object) > REGION_WORDS)
                next_address = tri_round_up(next_address, REGION_WORDS);
            object->expected_address = next_address;
            next_address += object->size_words;
        }

        struct tri_range source = compaction.source;
        struct tri_range region = tri_range(graph->range.start, graph->range.start + REGION_WORDS);
        while (!tri_compactor_plan_range(&compaction.compactor, &source, &region))
            region = tri_range(region.end, region.end + REGION_WORDS);
        tri_compactor_adjust_roots(&compaction.compactor, &compaction.gang, 1);
        tri_compactor_move_range(&compaction.compactor, compaction.source);
        end_compaction(&compaction, compaction.source);
    }
}

/* It also covers adjusting and sliding as separate steps. */
Test(compactor, pinned_objects_keep_their_addresses) {
    constexpr size_t SOURCE_WORDS = 1 << 14;
    for (uint64_t seed = 0; seed < 50; seed++) {
        struct compaction compaction;
        begin_compaction(&compaction, seed, SOURCE_WORDS, SOURCE_WORDS);
        const struct tri_compactor *const compactor = &compaction.compactor;
        const struct tri_range movable =
            tri_range(compaction.source.start, compaction.source.end - SOURCE_WORDS / 4);
        plan_slide(&compaction, movable);
        GRAPH_EACH_OBJECT (object, compaction.graph)
            if (object->is_live && object->address >= movable.end)
                tri_compactor_pin_object(compactor, tri_ref_at(object->address));
        tri_compactor_adjust_roots(compactor, &compaction.gang, 1);
        GRAPH_EACH_OBJECT (object, compaction.graph)
            if (object->is_live)
                tri_compactor_adjust_object(compactor, tri_ref_at(object->address));
        tri_compactor_slide_range(compactor, movable);
        end_compaction(&compaction, movable);
    }
}
