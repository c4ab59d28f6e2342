#include "object_graph.h"

#include <stdlib.h>
#include <string.h>

static void *allocate_zeroed(size_t count, size_t item_bytes) {
    void *const items = calloc(tri_max(count, 1), item_bytes);
    TRI_CHECK(items, "cannot allocate %zu items of %zu bytes", count, item_bytes);
    return items;
}

struct object_graph *graph_create(uint64_t seed, size_t size_words) {
    struct object_graph *const graph = allocate_zeroed(1, sizeof *graph);
    graph->seed = seed;
    graph->random = (struct tri_random){seed};
    graph->fixture = fixture_open("epsilon", (size_words + 4 * GRAPH_ALIGNMENT_WORDS) * TRI_WORD_BYTES, "");
    graph->heap_objects = tri_heap_objects(graph->fixture->heap);
    const size_t start =
        tri_round_down(tri_heap_extent_words(graph->fixture->heap) - size_words, GRAPH_ALIGNMENT_WORDS);
    graph->range = tri_range(start, start + size_words);
    graph->snapshot = allocate_zeroed(size_words, sizeof *graph->snapshot);
    graph->objects = allocate_zeroed(size_words, sizeof *graph->objects);
    return graph;
}

void graph_destroy(struct object_graph *graph) {
    /* fixture_close verifies the heap, and Epsilon did not allocate the objects that the roots refer to. */
    for (size_t i = 0; i < GRAPH_ROOT_COUNT; i++)
        tri_set(graph->roots[i], tri_null());
    fixture_close(graph->fixture);
    GRAPH_EACH_OBJECT (object, graph)
        free((void *)object->targets);
    free(graph->objects);
    free(graph->snapshot);
    free(graph);
}

/* Some arrays span several cards, and some reference arrays are long enough to be scanned in slices. */
static struct model_object generate_object(struct object_graph *graph, size_t address) {
    struct tri_random *const random = &graph->random;
    struct model_object object = {.address = address, .expected_address = address};
    switch (tri_random_below(random, 3)) {
    case 0:
        object.slot_count = offsetof(struct node, id) / sizeof(tri_slot);
        object.expected_header = tri_make_header(graph->fixture->node_type.id, 0);
        break;
    case 1:
        object.slot_count = tri_random_below(random, tri_random_one_in(random, 300) ? 1500 : 8);
        object.expected_header = tri_make_header(TRI_TYPE_REFS, object.slot_count);
        break;
    default:
        object.expected_header = tri_make_header(TRI_TYPE_WORDS, tri_random_log_uniform(random, 0, 300));
    }
    object.expected_header.bits |= (uint64_t)tri_random_between(random, 0, TRI_MAX_AGE) << TRI_AGE_SHIFT;
    object.size_words = tri_size_words(graph->heap_objects, object.expected_header);
    return object;
}

void graph_add_objects(struct object_graph *graph, struct tri_range words) {
    for (size_t address = words.start; address < words.end;) {
        struct model_object object = generate_object(graph, address);
        if (address + object.size_words > words.end)
            return;
        graph->heap_objects.base[address] = object.expected_header;
        for (size_t i = 1; i < object.size_words; i++)
            graph->heap_objects.base[address + i].bits = tri_random_next(&graph->random);
        object.targets = (struct model_object **)allocate_zeroed(object.slot_count, sizeof *object.targets);
        graph->objects[graph->object_count++] = object;
        address += object.size_words;
    }
}

static size_t get_expected_address(const struct model_object *object) {
    return object ? object->expected_address : 0;
}

/* Half of the targets are near their source, because tracers treat those differently. */
static struct model_object *select_target(struct object_graph *graph, const struct model_object *source) {
    const size_t offset =
        tri_random_below(&graph->random, tri_random_one_in(&graph->random, 2) ? 5 : graph->object_count);
    return &graph->objects[((size_t)(source - graph->objects) + offset) % graph->object_count];
}

void graph_link_objects(struct object_graph *graph, uint32_t slots_per_edge) {
    GRAPH_EACH_OBJECT (object, graph) {
        tri_slot *const slots = tri_get_first_slot(graph->heap_objects, tri_ref_at(object->address));
        for (size_t i = 0; i < object->slot_count; i++) {
            object->targets[i] =
                tri_random_one_in(&graph->random, slots_per_edge) ? select_target(graph, object) : nullptr;
            tri_slot_write(&slots[i], tri_ref_at(get_expected_address(object->targets[i])));
        }
    }
    for (size_t i = 0; i < GRAPH_ROOT_COUNT; i++) {
        struct model_object *const target =
            i % 10 ? &graph->objects[tri_random_below(&graph->random, graph->object_count)] : nullptr;
        graph->root_targets[i] = target;
        graph->roots[i] = tri_push(graph->fixture->m, tri_ref_at(get_expected_address(target)));
        graph_mark_reachable(target);
    }
    memcpy(graph->snapshot, graph->heap_objects.base + graph->range.start,
           tri_range_words(graph->range) * TRI_WORD_BYTES);
}

static void push_if_unmarked(struct model_object **stack, struct model_object *object) {
    if (!object || object->is_live)
        return;
    object->is_live = true;
    object->next_grey = *stack;
    *stack = object;
}

void graph_mark_reachable(struct model_object *object) {
    struct model_object *stack = nullptr;
    push_if_unmarked(&stack, object);
    while (stack) {
        const struct model_object *const source = stack;
        stack = source->next_grey;
        for (size_t i = 0; i < source->slot_count; i++)
            push_if_unmarked(&stack, source->targets[i]);
    }
}

struct tri_bitmap graph_create_bitmap(const struct object_graph *graph) {
    struct tri_bitmap bitmap;
    struct tri_error error;
    TRI_CHECK(tri_bitmap_of_words(&bitmap, graph->fixture->heap, &error), "%s", error.message);
    return bitmap;
}

static void verify_object(const struct object_graph *graph, const struct model_object *object) {
    const tri_ref moved = tri_ref_at(object->expected_address);
    const tri_header header = tri_header_at(graph->heap_objects, moved);
    TRI_CHECK(header.bits == object->expected_header.bits,
              "seed %zu: the object from word %zu has header %#zx at word %zu; expected %#zx",
              (size_t)graph->seed, object->address, (size_t)header.bits, object->expected_address,
              (size_t)object->expected_header.bits);
    const tri_slot *const slots = tri_get_first_slot(graph->heap_objects, moved);
    for (size_t i = 0; i < object->slot_count; i++)
        TRI_CHECK(slots[i].bits == get_expected_address(object->targets[i]),
                  "seed %zu: slot %zu of the object from word %zu is %zu; expected %zu", (size_t)graph->seed,
                  i, object->address, (size_t)slots[i].bits, get_expected_address(object->targets[i]));
    const tri_slot *const original_slots =
        (const tri_slot *)&graph->snapshot[object->address - graph->range.start + 1];
    const size_t data_bytes = (object->size_words - 1) * TRI_WORD_BYTES - object->slot_count * sizeof *slots;
    TRI_CHECK(memcmp(slots + object->slot_count, original_slots + object->slot_count, data_bytes) == 0,
              "seed %zu: the data of the object from word %zu has changed", (size_t)graph->seed,
              object->address);
}

void graph_verify_objects(const struct object_graph *graph) {
    GRAPH_EACH_OBJECT (object, graph)
        if (object->is_live)
            verify_object(graph, object);
    for (size_t i = 0; i < GRAPH_ROOT_COUNT; i++) {
        const size_t actual = tri_get(graph->roots[i]).bits;
        const size_t expected = get_expected_address(graph->root_targets[i]);
        TRI_CHECK(actual == expected, "seed %zu: root %zu is %zu; expected %zu", (size_t)graph->seed, i,
                  actual, expected);
    }
}

void graph_verify_bitmap(const struct object_graph *graph, const char *name, struct tri_bitmap actual,
                         struct tri_bitmap expected, struct tri_range bits) {
    for (size_t i = bits.start / TRI_BITS_PER_BITMAP_WORD;
         i < tri_divide_up(bits.end, TRI_BITS_PER_BITMAP_WORD); i++)
        TRI_CHECK(actual.words[i] == expected.words[i], "seed %zu: word %zu of %s is %#zx; expected %#zx",
                  (size_t)graph->seed, i, name, (size_t)actual.words[i], (size_t)expected.words[i]);
}
