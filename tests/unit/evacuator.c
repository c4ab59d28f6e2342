/* Seeded tests of the evacuator. The model decides which objects survive and in which space; only the address
 * of a copy within that space is taken from the evacuator. */
#include "support/object_graph.h"

#include <tricolor/toolkit/evacuator.h>

#include <criterion/criterion.h>

TestSuite(evacuator, .timeout = TRI_TEST_SECONDS);

static constexpr unsigned MAX_WORKER_COUNT = 4;
static constexpr size_t SPACE_WORDS = 16 * GRAPH_ALIGNMENT_WORDS;

/* The spaces, in address order. Objects start in the first four. */
enum space { OLD, TRACKED, YOUNG, TENURED, TO_SURVIVOR, TO_OLD, SPACE_COUNT };

static const unsigned SPACE_ATTRIBUTES[SPACE_COUNT] = {
    [TRACKED] = TRI_REGION_TRACKED,
    [YOUNG] = TRI_REGION_COLLECTED,
    [TENURED] = TRI_REGION_COLLECTED | TRI_REGION_TENURED,
    [TO_SURVIVOR] = TRI_REGION_SURVIVOR,
};

struct evacuation {
    struct object_graph *graph;
    struct tri_evacuator evacuator;
    struct tri_gang gang;
    struct tri_evacuation_options options;
    struct tri_evacuation_totals totals;
    struct tri_dispenser free_words[SPACE_COUNT]; /* Used for TO_SURVIVOR and TO_OLD. */
    size_t retained_words;     /* Atomic. Words that the evacuator has allocated and not retired. */
    size_t tracked_edge_count; /* Atomic. Calls of `record_edge`. */
};

static struct tri_range get_space_range(const struct evacuation *evacuation, enum space space) {
    const size_t start = evacuation->graph->range.start + space * SPACE_WORDS;
    return tri_range(start, start + SPACE_WORDS);
}

static enum space get_space(const struct evacuation *evacuation, size_t address) {
    return (enum space)((address - evacuation->graph->range.start) / SPACE_WORDS);
}

static bool is_collected(const struct evacuation *evacuation, size_t address) {
    return SPACE_ATTRIBUTES[get_space(evacuation, address)] & TRI_REGION_COLLECTED;
}

/* Returns whether `target` is non-null and is expected in `space`. */
static bool is_expected_in(const struct evacuation *evacuation, const struct model_object *target,
                           enum space space) {
    return target && get_space(evacuation, target->expected_address) == space;
}

static size_t get_slot_card(size_t address, size_t slot_index) {
    return (address + 1 + slot_index / TRI_SLOTS_PER_WORD) / TRI_CARD_WORDS;
}

/* ---- Hooks ---- */

static struct tri_range allocate_buffer(void *context, unsigned, enum tri_destination destination,
                                        size_t min_words, size_t max_words) {
    struct evacuation *const evacuation = context;
    struct tri_range buffer;
    if (!tri_dispense(&evacuation->free_words[tri_is_old_destination(destination) ? TO_OLD : TO_SURVIVOR],
                      max_words, &buffer) ||
        tri_range_words(buffer) < min_words)
        return tri_range(0, 0);
    __atomic_fetch_add(&evacuation->retained_words, tri_range_words(buffer), __ATOMIC_RELAXED);
    return buffer;
}

static void retire_buffer(void *context, unsigned, enum tri_destination, struct tri_range unused) {
    struct evacuation *const evacuation = context;
    __atomic_fetch_sub(&evacuation->retained_words, tri_range_words(unused), __ATOMIC_RELAXED);
    tri_write_filler(evacuation->graph->heap_objects, unused);
}

static void record_edge(void *context, const tri_slot *slot, tri_ref target) {
    struct evacuation *const evacuation = context;
    TRI_CHECK(get_space(evacuation, target.bits) == TRACKED && slot->bits == target.bits,
              "seed %zu: record_edge received target %zu for a slot that contains %zu",
              (size_t)evacuation->graph->seed, (size_t)target.bits, (size_t)slot->bits);
    __atomic_fetch_add(&evacuation->tracked_edge_count, 1, __ATOMIC_RELAXED);
}

/* ---- Running an evacuation ---- */

/* Treats every uncollected object as live, and returns a walk over the cards that a remembered set would
 * contain. */
static struct tri_card_walk make_remembered_set_walk(const struct evacuation *evacuation) {
    const struct object_graph *const graph = evacuation->graph;
    const struct tri_bitmap cards = graph_create_bitmap(graph);
    GRAPH_EACH_OBJECT (object, graph) {
        if (is_collected(evacuation, object->address))
            continue;
        graph_mark_reachable(object);
        tri_bitmap_set(evacuation->options.starts, object->address);
        for (size_t i = 0; i < object->slot_count; i++)
            if (object->targets[i] && !is_expected_in(evacuation, object->targets[i], OLD))
                tri_bitmap_set(cards, get_slot_card(object->address, i));
    }
    return tri_make_card_walk(graph->heap_objects, cards, evacuation->options.starts,
                              tri_range(graph->range.start, get_space_range(evacuation, TRACKED).end));
}

/* Frees the work stacks, and makes their growth beyond `max_tasks` fail. */
static void limit_work_stacks(struct tri_work_pool *pool, size_t max_tasks) {
    pool->max_tasks = max_tasks;
    for (unsigned i = 0; i < pool->list_count; i++)
        tri_vector_free(&pool->lists[i]->stack, pool->heap);
}

/* Builds a graph and evacuates it into destination spaces of the given capacities. Each work stack has room
 * for at most `max_tasks`. */
static void run_evacuation(struct evacuation *evacuation, uint64_t seed, size_t survivor_words,
                           size_t old_words, size_t max_tasks) {
    struct object_graph *const graph = graph_create(seed, SPACE_COUNT * SPACE_WORDS);
    struct tri_heap *const heap = graph->fixture->heap;
    *evacuation = (struct evacuation){.graph = graph,
                                      .options = {.starts = graph_create_bitmap(graph),
                                                  .survivor_lab_words = 512,
                                                  .old_lab_words = 1024,
                                                  .tenuring_threshold = (unsigned)(seed % (TRI_MAX_AGE + 2)),
                                                  .marks = graph_create_bitmap(graph),
                                                  .grey_cards = graph_create_bitmap(graph)}};
    const struct tri_evacuator_config config = {
        .region_words = GRAPH_ALIGNMENT_WORDS,
        .worker_count = MAX_WORKER_COUNT,
        .hooks = {evacuation, allocate_buffer, retire_buffer, record_edge},
        .card_state = TRI_CARD_REMEMBERED};
    struct tri_error error;
    cr_assert(tri_evacuator_init(&evacuation->evacuator, heap, &config, &error) &&
                  tri_cards_init(&evacuation->options.cards, heap, &error) &&
                  tri_gang_init(&evacuation->gang, heap, TRI_GANG_OF_PAUSES, MAX_WORKER_COUNT, &error),
              "%s", error.message);
    limit_work_stacks(&evacuation->evacuator.pool, max_tasks);

    const size_t used_words[SPACE_COUNT] = {[OLD] = SPACE_WORDS / 8,        [TRACKED] = SPACE_WORDS / 32,
                                            [YOUNG] = SPACE_WORDS / 2,      [TENURED] = SPACE_WORDS / 8,
                                            [TO_SURVIVOR] = survivor_words, [TO_OLD] = old_words};
    for (enum space space = OLD; space < SPACE_COUNT; space++) {
        const struct tri_range range = get_space_range(evacuation, space);
        const struct tri_range used = tri_range(range.start, range.start + used_words[space]);
        tri_evacuator_set_attributes(&evacuation->evacuator, range, SPACE_ATTRIBUTES[space]);
        if (space < TO_SURVIVOR)
            graph_add_objects(graph, used);
        else
            evacuation->free_words[space] = tri_dispenser(used);
    }
    graph_link_objects(graph, 1 + (uint32_t)(seed % 3));
    evacuation->totals =
        tri_evacuate_regions(&evacuation->evacuator, &evacuation->gang, 1 + seed % MAX_WORKER_COUNT,
                             make_remembered_set_walk(evacuation), &evacuation->options);
}

/* ---- Verification ---- */

/* Checks the forwarding state of a collected `object`, updates its model, and adds it to `expected`.
 * `may_overflow` allows promotion before the threshold, and evacuation failure. */
static void verify_forwarding(const struct evacuation *evacuation, struct model_object *object,
                              bool may_overflow, struct tri_evacuation_totals *expected) {
    const size_t seed = evacuation->graph->seed;
    const tri_header header = tri_header_at(evacuation->graph->heap_objects, tri_ref_at(object->address));
    if (!object->is_live) {
        TRI_CHECK(header.bits == object->expected_header.bits,
                  "seed %zu: the dead object at word %zu was forwarded", seed, object->address);
        return;
    }
    expected->object_count++;
    if (may_overflow && header.bits == (object->expected_header.bits | TRI_SELF_FORWARDED)) {
        expected->failed_words += object->size_words;
        return;
    }
    TRI_CHECK(header.bits & TRI_FORWARDED, "seed %zu: the live object at word %zu was not copied", seed,
              object->address);
    object->expected_address = tri_get_forwardee(header).bits;
    const enum space space = get_space(evacuation, object->expected_address);
    const unsigned age = tri_get_header_age(object->expected_header);
    const bool is_tenured = get_space(evacuation, object->address) == TENURED;
    const bool must_promote = is_tenured || age >= evacuation->options.tenuring_threshold;
    TRI_CHECK(space == (must_promote ? TO_OLD : TO_SURVIVOR) || (may_overflow && space == TO_OLD),
              "seed %zu: the object of age %u at word %zu was copied to space %d", seed, age, object->address,
              space);
    if (space == TO_OLD) {
        expected->promoted_words += object->size_words;
        expected->tenured_words += is_tenured ? object->size_words : 0;
    } else {
        const size_t new_age = tri_min(age + 1, TRI_MAX_AGE);
        object->expected_header.bits += (new_age - age) << TRI_AGE_SHIFT;
        expected->ages.words[new_age] += object->size_words;
    }
}

static void verify_count(const struct evacuation *evacuation, const char *name, size_t actual,
                         size_t expected) {
    TRI_CHECK(actual == expected, "seed %zu: %s is %zu; expected %zu", (size_t)evacuation->graph->seed, name,
              actual, expected);
}

static void verify_totals(const struct evacuation *evacuation, const struct tri_evacuation_totals *expected) {
    const struct tri_evacuation_totals *const actual = &evacuation->totals;
    verify_count(evacuation, "object_count", actual->object_count, expected->object_count);
    verify_count(evacuation, "promoted_words", actual->promoted_words, expected->promoted_words);
    verify_count(evacuation, "tenured_words", actual->tenured_words, expected->tenured_words);
    verify_count(evacuation, "failed_words", actual->failed_words, expected->failed_words);
    for (size_t age = 0; age <= TRI_MAX_AGE; age++)
        verify_count(evacuation, "ages.words[age]", actual->ages.words[age], expected->ages.words[age]);
    verify_count(evacuation, "retained_words", evacuation->retained_words,
                 expected->promoted_words + tri_ages_sum_words(&expected->ages));
}

static void verify_bitmaps(const struct evacuation *evacuation) {
    const struct object_graph *const graph = evacuation->graph;
    const struct tri_bitmap starts = graph_create_bitmap(graph);
    const struct tri_bitmap marks = graph_create_bitmap(graph);
    const struct tri_bitmap grey_cards = graph_create_bitmap(graph);
    GRAPH_EACH_OBJECT (object, graph) {
        if (object->is_live && !is_expected_in(evacuation, object, TO_SURVIVOR))
            tri_bitmap_set(starts, object->expected_address);
        if (!is_expected_in(evacuation, object, TO_OLD))
            continue;
        tri_bitmap_set(marks, object->expected_address);
        if (tri_get_header_type(object->expected_header) != TRI_TYPE_WORDS)
            tri_bitmap_set(grey_cards, object->expected_address / TRI_CARD_WORDS);
    }
    graph_verify_bitmap(graph, "starts", evacuation->options.starts, starts, graph->range);
    graph_verify_bitmap(graph, "marks", evacuation->options.marks, marks, graph->range);
    graph_verify_bitmap(graph, "grey_cards", evacuation->options.grey_cards, grey_cards,
                        tri_cards_over(graph->range));
}

/* Checks that exactly the cards with an edge into the survivor space are marked, and that each edge into the
 * tracked space was reported once. */
static void verify_edges(const struct evacuation *evacuation) {
    const struct object_graph *const graph = evacuation->graph;
    const struct tri_bitmap expected_cards = graph_create_bitmap(graph);
    size_t tracked_edge_count = 0;
    for (size_t i = 0; i < GRAPH_ROOT_COUNT; i++)
        tracked_edge_count += is_expected_in(evacuation, graph->root_targets[i], TRACKED);
    GRAPH_EACH_OBJECT (object, graph)
        for (size_t i = 0; object->is_live && i < object->slot_count; i++) {
            tracked_edge_count += is_expected_in(evacuation, object->targets[i], TRACKED);
            if (is_expected_in(evacuation, object->targets[i], TO_SURVIVOR) &&
                !is_expected_in(evacuation, object, TO_SURVIVOR))
                tri_bitmap_set(expected_cards, get_slot_card(object->expected_address, i));
        }
    verify_count(evacuation, "tracked_edge_count", evacuation->tracked_edge_count, tracked_edge_count);
    for (size_t word = graph->range.start; word < graph->range.end; word += TRI_CARD_WORDS)
        verify_count(evacuation, "the state of a card", tri_cards_get_state(evacuation->options.cards, word),
                     tri_bitmap_test(expected_cards, word / TRI_CARD_WORDS) ? TRI_CARD_REMEMBERED
                                                                            : TRI_CARD_CLEAN);
}

static void verify_evacuation(const struct evacuation *evacuation, bool may_overflow) {
    struct tri_evacuation_totals expected = {};
    GRAPH_EACH_OBJECT (object, evacuation->graph)
        if (is_collected(evacuation, object->address))
            verify_forwarding(evacuation, object, may_overflow, &expected);
    verify_totals(evacuation, &expected);
    if (may_overflow) {
        const struct tri_range collected =
            tri_range(get_space_range(evacuation, YOUNG).start, get_space_range(evacuation, TENURED).end);
        /* A collector's `starts` may also contain the starts of dead and copied objects. */
        GRAPH_EACH_OBJECT (object, evacuation->graph)
            if (get_space(evacuation, object->address) == TENURED)
                tri_bitmap_set(evacuation->options.starts, object->address);
        verify_count(evacuation, "the restored size in words",
                     tri_evacuator_restore_self_forwarded(&evacuation->evacuator, collected),
                     expected.failed_words);
    }
    graph_verify_objects(evacuation->graph);
    verify_bitmaps(evacuation);
    verify_edges(evacuation);
}

Test(evacuator, reachable_objects_are_copied_once_to_the_space_for_their_age) {
    for (uint64_t seed = 0; seed < 68; seed++) {
        struct evacuation evacuation;
        run_evacuation(&evacuation, seed, SPACE_WORDS, SPACE_WORDS, SIZE_MAX);
        cr_assert_gt(evacuation.totals.object_count, 0, "seed %zu", (size_t)seed);
        verify_evacuation(&evacuation, false);
        graph_destroy(evacuation.graph);
    }
}

Test(evacuator, survivor_overflow_is_promoted) {
    for (uint64_t seed = 0; seed < 34; seed++) {
        struct evacuation evacuation;
        run_evacuation(&evacuation, seed, seed * 32, SPACE_WORDS, SIZE_MAX);
        cr_assert_eq(evacuation.totals.failed_words, 0, "seed %zu", (size_t)seed);
        verify_evacuation(&evacuation, true);
        graph_destroy(evacuation.graph);
    }
}

Test(evacuator, objects_that_cannot_be_copied_are_self_forwarded_and_restored) {
    for (uint64_t seed = 0; seed < 68; seed++) {
        struct evacuation evacuation;
        run_evacuation(&evacuation, seed, seed * 8, seed * 16, SIZE_MAX);
        cr_assert_gt(evacuation.totals.failed_words, 0, "seed %zu", (size_t)seed);
        verify_evacuation(&evacuation, true);
        graph_destroy(evacuation.graph);
    }
}

/* With odd `seed / 4` the destinations are also too small, so that self-forwarded objects are deferred. */
Test(evacuator, work_stack_overflow_does_not_change_the_result) {
    for (uint64_t seed = 0; seed < 56; seed++) {
        const bool is_space_limited = seed / MAX_WORKER_COUNT % 2;
        struct evacuation evacuation;
        run_evacuation(&evacuation, seed, is_space_limited ? seed * 8 : SPACE_WORDS,
                       is_space_limited ? seed * 16 : SPACE_WORDS, seed % 7);
        verify_evacuation(&evacuation, is_space_limited);
        graph_destroy(evacuation.graph);
    }
}
