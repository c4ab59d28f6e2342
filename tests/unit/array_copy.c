/* tri_array_copy on reference arrays, which copies blocks of slots and runs its barriers in bulk, and
 * tri_array_copy_rooted, which also divides the copy into pieces. */
#include "support/each_collector.h"
#include "util/random.h"

TestSuite(array_copy, .timeout = TRI_TEST_SECONDS);

static constexpr size_t LENGTH = 300;
static constexpr unsigned ROUND_COUNT = 40;
static constexpr unsigned COPIES_PER_ROUND = 5;

static void replace_random_elements(struct fixture *fixture, tri_root array, uint64_t *ids,
                                    struct tri_random *random) {
    for (size_t i = 0; i < LENGTH / 4; i++) {
        const size_t index = tri_random_next(random) % LENGTH;
        const tri_ref node = fixture_new_node(fixture, fixture->m, ids[index] = tri_random_next(random));
        tri_store(fixture->m, tri_get(array), tri_element(index), node);
    }
}

/* In half of the copies, `to` is within five elements of `from`, so that the blocks overlap. */
static void copy_random_range(struct fixture *fixture, tri_root array, uint64_t *ids,
                              struct tri_random *random) {
    const size_t from = tri_random_next(random) % LENGTH;
    const size_t to =
        (from + LENGTH - 5 + tri_random_next(random) % (tri_random_next(random) % 2 ? 11 : LENGTH)) % LENGTH;
    const size_t count = tri_random_next(random) % (LENGTH - tri_max(from, to) + 1);
    cr_assert(tri_array_copy(fixture->m, tri_get(array), to, tri_get(array), from, count));
    memmove(ids + to, ids + from, count * sizeof *ids);
}

Test(array_copy, agrees_with_memmove_between_collections) {
    FOR_EACH_COLLECTOR (collector, TRI_COLLECTS) {
        struct fixture *const fixture = fixture_open(collector, TRI_MIB, "");
        const tri_root array = fixture_push_array(fixture, LENGTH);
        struct tri_random random = {1};
        uint64_t ids[LENGTH];
        for (size_t i = 0; i < LENGTH; i++)
            ids[i] = i;
        for (unsigned round = 0; round < ROUND_COUNT; round++) {
            replace_random_elements(fixture, array, ids, &random);
            for (unsigned i = 0; i < COPIES_PER_ROUND; i++)
                copy_random_range(fixture, array, ids, &random);
            for (size_t remaining = fixture_count_nodes_in(fixture, TRI_MIB / 4); remaining; remaining--)
                fixture_new_node(fixture, fixture->m, 0);
            size_t matching_count = 0;
            for (size_t i = 0; i < LENGTH; i++)
                matching_count += fixture_get_node_id(fixture->m, tri_load(fixture->m, tri_get(array),
                                                                           tri_element(i))) == ids[i];
            cr_assert_eq(matching_count, LENGTH, "%s, round %u", collector, round);
        }
        fixture_close(fixture);
    }
}

Test(array_copy, rooted_copy_of_overlapping_data_agrees_with_memmove) {
    constexpr size_t WORD_COUNT = 3 * TRI_PIECE_WORDS + 5;
    static const size_t indexes[][2] = {
        {0, 1}, {1, 0}, {0, TRI_PIECE_WORDS + 1}, {TRI_PIECE_WORDS + 1, 0}, {7, 7}};
    static uint64_t expected[WORD_COUNT];
    struct fixture *const fixture = fixture_open("semispace", 4 * TRI_MIB, "");
    struct tri_mutator *const m = fixture->m;
    const tri_root array = tri_push(m, tri_new_words(m, WORD_COUNT));
    const tri_root alias = tri_push(m, tri_get(array));
    for (size_t i = 0; i < WORD_COUNT; i++)
        ((uint64_t *)tri_payload(m, tri_get(array)))[i] = expected[i] = i;
    for (size_t i = 0; i < TRI_COUNT(indexes); i++) {
        const size_t to = indexes[i][0];
        const size_t from = indexes[i][1];
        const size_t count = WORD_COUNT - tri_max(to, from);
        cr_assert(tri_array_copy_rooted(m, array, to, alias, from, count));
        memmove(expected + to, expected + from, count * sizeof *expected);
        cr_assert_eq(memcmp(tri_payload(m, tri_get(array)), expected, sizeof expected), 0, "case %zu", i);
    }
    cr_expect(tri_array_copy_rooted(m, array, WORD_COUNT, alias, 0, 0));
    cr_expect_not(tri_array_copy_rooted(m, array, 1, alias, 0, WORD_COUNT));
    cr_expect_not(tri_array_copy_rooted(m, array, 0, alias, 1, SIZE_MAX));
    const tri_root bytes = tri_push(m, tri_new_bytes(m, 1));
    cr_expect_not(tri_array_copy_rooted(m, array, 0, bytes, 0, 1));
    cr_expect_eq(memcmp(tri_payload(m, tri_get(array)), expected, sizeof expected), 0);
    fixture_close(fixture);
}

static constexpr size_t SHIFTED_LENGTH = 20'000;
static constexpr size_t SHIFT_COUNT = 20;

/* Thread 0 shifts the array up and then down again, while thread 1 collects. */
static void shift_or_collect(struct fixture *, struct tri_mutator *m, unsigned thread_index, void *global) {
    const tri_root array = tri_push(m, tri_global_get(m, global));
    for (size_t i = 0; thread_index == 0 && i < 2 * SHIFT_COUNT; i++)
        TRI_CHECK(
            tri_array_copy_rooted(m, array, i < SHIFT_COUNT, array, i >= SHIFT_COUNT, SHIFTED_LENGTH - 1),
            "tri_array_copy_rooted rejected shift %zu", i);
    for (size_t i = 0; thread_index == 1 && i < 3; i++)
        tri_collect(m);
    tri_pop(m, array);
}

Test(array_copy, rooted_copy_keeps_references_during_collections) {
    FOR_EACH_COLLECTOR (collector, 0) {
        struct fixture *const fixture = fixture_open(collector, 4 * TRI_MIB, "");
        struct tri_mutator *const m = fixture->m;
        const tri_root array = fixture_push_array(fixture, SHIFTED_LENGTH);
        fixture_run_threads(fixture, 2, shift_or_collect, tri_global_new(m, tri_get(array)));
        size_t matching_count = 0;
        for (size_t i = 0; i < SHIFTED_LENGTH; i++)
            matching_count += fixture_get_node_id(m, tri_load(m, tri_get(array), tri_element(i))) ==
                              tri_min(i, SHIFTED_LENGTH - 1 - SHIFT_COUNT);
        cr_expect_eq(matching_count, SHIFTED_LENGTH, "%s", collector);
        fixture_close(fixture);
    }
}
