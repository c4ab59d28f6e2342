/* A random object graph and a plain model of it, for direct tests of the mechanisms that move objects. The
 * objects are written directly into an unused range of an Epsilon heap, so no collector takes part. */
#ifndef TESTS_OBJECT_GRAPH_H
#define TESTS_OBJECT_GRAPH_H

#include "conformance/fixture.h"
#include "util/random.h"

#include <tricolor/toolkit/bitmap.h>

/* `range` starts at a multiple of this many words. */
static constexpr size_t GRAPH_ALIGNMENT_WORDS = 4096;
static constexpr size_t GRAPH_ROOT_COUNT = 40;

struct model_object {
    size_t address; /* The first word of the object when the graph was built. */
    size_t size_words;
    size_t slot_count; /* The slots are at the start of the payload, and random bytes follow them. */
    struct model_object **targets; /* By slot. An entry is null if the slot is. */
    bool is_live;
    struct model_object *next_grey; /* Links the stack of graph_mark_reachable. */

    /* The expected state after the mechanism has run. The test updates these; initially they are the original
     * values. */
    size_t expected_address;
    tri_header expected_header;
};

struct object_graph {
    uint64_t seed;
    struct tri_random random;
    struct fixture *fixture;
    struct tri_objects heap_objects;
    struct tri_range range;       /* The words that the test may use. */
    tri_header *snapshot;         /* A copy of `range` that graph_link_objects makes. */
    struct model_object *objects; /* In the order in which they were added. */
    size_t object_count;
    tri_root roots[GRAPH_ROOT_COUNT];
    struct model_object *root_targets[GRAPH_ROOT_COUNT];
};

#define GRAPH_EACH_OBJECT(object, graph)                 \
    for (struct model_object *object = (graph)->objects; \
         (object) < (graph)->objects + (graph)->object_count; (object)++)

/* Creates an empty graph whose `range` has `size_words`. */
struct object_graph *graph_create(uint64_t seed, size_t size_words);
void graph_destroy(struct object_graph *graph);

/* Fills `words` with structs, data arrays and reference arrays of random sizes and ages. */
void graph_add_objects(struct object_graph *graph, struct tri_range words);

/* Gives random targets to the roots and to about one slot in `slots_per_edge`, and sets `is_live` on every
 * object that the roots reach. Call it once, after all objects have been added. */
void graph_link_objects(struct object_graph *graph, uint32_t slots_per_edge);

/* Sets `is_live` on `object`, which may be null, and on every object that it reaches. */
void graph_mark_reachable(struct model_object *object);

/* Returns a clear bitmap with one bit per heap word. */
struct tri_bitmap graph_create_bitmap(const struct object_graph *graph);

/* Checks that each live object is at `expected_address` with `expected_header` and its original data, and
 * that its slots and the roots contain the expected addresses of their targets. */
void graph_verify_objects(const struct object_graph *graph);

/* Checks that the bitmaps are equal in the bitmap words that overlap `bits`. `name` is for the message. */
void graph_verify_bitmap(const struct object_graph *graph, const char *name, struct tri_bitmap actual,
                         struct tri_bitmap expected, struct tri_range bits);

#endif
